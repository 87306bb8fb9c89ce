#!/bin/sh
# nextest lists and starts tests through this, so that each has a report and a status of its own.
binary=$1
shift
folder=${0%/*}/${binary##*/}
[ -d "$folder" ] || exit 0

case " $* " in
*" --list "*"--ignored "*) "$binary" "$@" >"$folder/ignored" && exec cat "$folder/ignored" || exit ;;
*" --list "*) exec "$binary" "$@" ;;
esac

previous=
own=$(mktemp -d "$folder/test.XXXXXXXX") || exit
for argument; do
  shift
  [ "$previous" = --exact ] && printf '%s: test\n' "$argument" >"$own/list"
  previous=$argument
  [ "$argument" = --nocapture ] && [ -f "$folder/arguments" ] || set -- "$@" "$argument"
done
# Only a binary that uses libtest has this file.
[ -f "$folder/arguments" ] && set -- "$@" --logfile "$own/results" --format pretty --show-output

"$binary" "$@" >"$own/output" 2>&1
status=$?
echo "$status" >"$own/status"
[ "$status" = 0 ] || cat "$own/output"
exit "$status"
