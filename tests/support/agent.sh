#!/bin/sh
# A scripted `cmd:` agent. It plays the role's next step from the folder $1, and logs the call there.
set -u
steps=$1/steps/$PROVEGREEN_ROLE
[ -d "$steps@$PROVEGREEN_TASK" ] && steps=$steps@$PROVEGREEN_TASK
mkdir -p "$steps" "$1/calls"

# The last step repeats.
echo >>"$steps/played"
number=$(($(wc -l <"$steps/played")))
while [ "$number" -gt 0 ] && [ ! -d "$steps/$number" ]; do number=$((number - 1)); done

serial=100
until mkdir "$1/calls/$serial" 2>/dev/null; do serial=$((serial + 1)); done
call=$1/calls/$serial
cat >"$call/prompt"
cp "$PROVEGREEN_INPUT" "$call/input"
printf '%s\n' "$PROVEGREEN_ROLE" "$PROVEGREEN_TASK" "$PWD" >"$call/facts"

[ "$number" -eq 0 ] || STEP=$steps/$number exec sh "$steps/$number/script"
