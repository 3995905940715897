#!/usr/bin/env bash
# run.sh [TARGET [SECONDS]]: runs libFuzzer on one target, or on "all" in turn, for 120 s each.
# What it learns stays in build/fuzz/corpus for the next run. An input that fails goes to
# build/fuzz/failures, and `run.sh TARGET FILE` runs it again. Once it is fixed, copy it to
# tests/fuzz/regressions/TARGET-CAUSE.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$root/build/fuzz
wanted=${1:-all}
amount=${2:-120}

CC=clang CXX=clang++ cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING \
    -DJITPROF_DEVELOP=ON -DJITPROF_SANITIZE=fuzzer-no-link,address,undefined \
    -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -gline-tables-only -w' >/dev/null
cmake --build "$build" --target fuzzer

targets=$("$build/bin/fuzzer")
if [[ $wanted != all ]]; then
    if ! grep -qxF -- "$wanted" <<<"$targets"; then
        echo "run.sh: the targets are: all $(xargs <<<"$targets")" >&2
        exit 2
    fi
    targets=$wanted
fi
[[ $amount =~ ^[0-9]+$ ]] || amount=$(realpath -e "$amount")

# In memory where possible, since every input is written to a file.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0
for target in $targets; do
    mkdir -p "$scratch/$target" "$build/corpus/$target" "$build/failures"
    cd "$scratch/$target"
    inputs=("$amount")
    [[ $amount == /* ]] || inputs=(-max_total_time="$amount" "$build/corpus/$target" seeds)
    # Inputs are small, so these limits mean time or memory out of all proportion.
    FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 "$build/bin/fuzzer" -dict=words \
        -max_len=16384 -timeout=10 -malloc_limit_mb=64 -rss_limit_mb=1024 -print_final_stats=1 \
        -artifact_prefix="$build/failures/$target-" "${inputs[@]}" || status=1
done
exit $status
