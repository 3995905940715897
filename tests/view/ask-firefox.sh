#!/usr/bin/env bash
# Loads a file in Mozilla's profiler-cli, offline, and prints its answers to the queries as one JSON
# array: ask-firefox.sh FILE QUERY...
set -euo pipefail

PATH=$PATH:$(dirname "$0")/node_modules/.bin
export PROFILER_CLI_NO_SYMBOLICATE=1 PROFILER_CLI_SESSION_DIR=$PWD/sessions
cli() {
    profiler-cli "$@" --session test
}

# Even a failed load leaves a daemon running.
trap 'cli stop >&2' EXIT
if ! cli load "$1" >load.log 2>&1; then
    cat load.log >&2
    # `load` gives the daemon only half a second to start; on a busy machine it gets there later.
    grep -q 'did not become ready' load.log
    until cli status >/dev/null 2>&1; do
        ((SECONDS < 100))
        sleep 0.5
    done
fi

separator=[
for query in "${@:2}"; do
    echo "$separator"
    read -ra words <<<"$query"
    cli "${words[@]}" --json
    separator=,
done
echo ']'
