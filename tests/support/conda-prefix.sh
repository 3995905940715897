#!/usr/bin/env bash
# Prints the folder of one conda-forge package, such as python=3.13, after installing it if need be.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/jitprof-dev
prefix=$cache/${1//[^a-zA-Z0-9.]/-}
mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$1" >&2
    touch "$prefix/.complete"
fi
echo "$prefix"
