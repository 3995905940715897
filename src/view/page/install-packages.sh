#!/usr/bin/env bash
# Installs what the package-lock.json in a folder lists, unless that is done already.
set -euo pipefail
cd "$1"

exec 9<package-lock.json
flock 9
if ! cmp -s package-lock.json node_modules/.installed; then
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    cp package-lock.json node_modules/.installed
fi
