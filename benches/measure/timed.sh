#!/bin/bash
# Runs a command, and notes when it began and ended. What it starts in turn is part of its time.
[ -z "${IS_TIMED:-}" ] || exec "$@"
began=$EPOCHREALTIME
IS_TIMED=1 "$@"
status=$?
echo "$began $EPOCHREALTIME ${PROVEGREEN_ROLE:-}" >>"$BENCH/spans"
exit $status
