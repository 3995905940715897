#!/usr/bin/env bash
# Profiles the example's maze game, prints the report and the hottest block, and writes the page.
# usage: demo.sh BUILD_DIR
set -euo pipefail

build=$(realpath "${1:?usage: demo.sh BUILD_DIR}")
PATH=$build/bin:$PATH
if [[ ! -x $build/bin/mips ]]; then
    echo "demo: $build has no bin/mips, which is built on x86-64 only" >&2
    exit 1
fi
mkdir -p "$build/demo"
cd "$build/demo"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show jitprof record --quiet -- mips --screenshot maze.ppm ../guests/maze.elf 3000
show jitprof report --top 12
show jitprof annotate --top 1
show jitprof html -o profile.html
printf "\nOpen %s/profile.html in a browser. The recording and a screenshot are beside it.\n" "$PWD"
