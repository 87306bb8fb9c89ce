#!/bin/sh
# Cargo starts each test binary through this, so that each has a report and a status of its own.
binary=$1
shift
folder=${0%/*}/${binary##*/}
[ -d "$folder" ] || exit 0

# Only a binary that uses libtest has this file.
if [ -f "$folder/arguments" ]; then
  while IFS= read -r argument; do set -- "$@" "$argument"; done <"$folder/arguments"
  "$binary" "$@" --list --format terse >"$folder/list"
  set -- "$@" --logfile "$folder/results" --format pretty --show-output
fi

"$binary" "$@" >"$folder/output" 2>&1
status=$?
echo "$status" >"$folder/status"
exit "$status"
