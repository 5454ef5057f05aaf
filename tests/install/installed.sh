#!/bin/sh
# Usage: installed.sh STAGES.HS
# Tries the evstats on the PATH as a new user would, with nothing of the checkout but that program.
# It needs GHC 9.4 or later.
set -eu
cd "$(mktemp -d)"
cp "$1" Stages.hs

evstats instrument . >/dev/null
# shellcheck disable=SC2046
ghc -v0 -O -fexpose-internal-symbols Stages.hs evstats_probe.c $(evstats instrument --ghc-options) \
    -o stages

evstats run -- ./stages 100 | grep -E '^ *check +60 '
evstats run --profile --window check -- ./stages 1000 | grep churn
status=0
evstats compare --run './stages 100' './stages 300' >verdicts || status=$?
grep 'regressed.*check' verdicts
test $status = 1
echo "$(evstats --version) works"
