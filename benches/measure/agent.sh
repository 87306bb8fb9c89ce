#!/bin/sh
# A scripted agent: it waits as long as it is told to, then writes this attempt's files.
sleep "${AGENT_WAITS:-0}"
step=$BENCH/steps/$PROVEGREEN_TASK/$PROVEGREEN_ROLE/$PROVEGREEN_ATTEMPT
[ ! -d "$step" ] || cp -R "$step/." .
