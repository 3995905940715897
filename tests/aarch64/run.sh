#!/usr/bin/env bash
# usage: run.sh SOURCE-FOLDER BUILD-FOLDER
set -euo pipefail

suites=(announce/calls announce/settings announce/files announce/threads
    sample/generated_frames sample/guest_stack sample/native_frames)

for program in aarch64-linux-gnu-gcc aarch64-linux-gnu-g++ qemu-aarch64; do
    if ! command -v $program >/dev/null; then
        echo "skipped: $program is not installed" >&2
        exit 77
    fi
done

# The warm-start library is configured, but not built: it would need two more libraries for AArch64.
cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING -DJITPROF_DEVELOP=ON -DJITPROF_TOOL=OFF \
    -DJITPROF_XXHASH_LIBRARY=unused -DJITPROF_ZLIB_LIBRARY=unused \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_CROSSCOMPILING_EMULATOR='qemu-aarch64;-L;/usr/aarch64-linux-gnu'
targets=("${suites[@]/\//_}")
cmake --build "$2" --target jitprof_static jitprof_shared "${targets[@]/#/test_}"
IFS='|'
ctest --test-dir "$2" --output-on-failure --no-tests=error -R "^(${suites[*]})\."
