#!/usr/bin/env bash
# Checks the page's sources, and the scripts that test it. With --fix, formats them instead.
set -euo pipefail
cd "$(dirname "$0")/../../.."

page=src/view/page
$page/install-packages.sh $page
PATH=$PWD/$page/node_modules/.bin:$PATH
scripts=("$page"/*.js "$page"/scripts/*.js tests/view/*.js bench/page/*.js)
prettier=(prettier --print-width 100 --log-level warn "${scripts[@]}" "$page"/*.html "$page"/styles)

if [[ ${1:-} == --fix ]]; then
    exec "${prettier[@]}" --write
fi
"${prettier[@]}" --check
tsc --project $page
eslint --config $page/eslint.config.js "${scripts[@]}"
