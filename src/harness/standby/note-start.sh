#!/bin/sh
# A build tool starts this in place of a test binary, which is not run: it only notes how it was to be.
# The first argument says whether the binary `stays`, or `goes` when the tool ends.
set -e
note=$(mktemp -d "${0%/*}/start.XXXXXXXX")
[ "$1" = stays ] || cp "$2" "$note/"
shift
printf '%s\0' "$PWD" "$@" >"$note/words"
env -0 >"$note/variables"
