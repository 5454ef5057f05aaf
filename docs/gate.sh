#!/bin/sh
# Usage: gate.sh BASE_PROGRAM HEAD_PROGRAM [OPTIONS FOR evstats compare]
#
# Records RUNS runs (5) of each build in turns, so that both meet the same luck, and compares them.
set -eu

base=$1
head=$2
shift 2
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
mkdir "$logs/base" "$logs/head"

record() {
    "$1" +RTS -l "-ol$logs/$2/$run.eventlog" -RTS >&2 || exit 2
}

for run in $(seq "${RUNS:-5}"); do
    if [ $((run % 2)) = 1 ]; then
        record "$base" base && record "$head" head
    else
        record "$head" head && record "$base" base
    fi
done
"${EVSTATS:-evstats}" compare "$@" "$logs/base" "$logs/head"
