#!/bin/sh
# Resumes a copy of this repository on the small disk $2 until its run ends, with a little more room
# each time, so that the disk runs full at many points. Prints each exit code, and copies it back.
set -u
program=$1 disk=$2 repo=$PWD room=24
cp -a . "$disk/repo" && cd "$disk/repo" || exit 1
while [ "$room" -lt 400 ]; do
  cat /dev/zero >>../filler 2>/dev/null
  truncate -s "-${room}K" ../filler
  "$program" resume >>"$repo/../resumed.log" 2>&1
  code=$?
  echo $code
  [ $code -eq 4 ] || break
  room=$((room + 4))
done
rm -rf "$repo" && cp -a . "$repo"
