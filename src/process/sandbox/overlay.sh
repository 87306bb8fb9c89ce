#!/bin/sh
# overlay.sh FOLDER SCRATCH USER GROUP [SOCKET...] -- COMMAND...
# In namespaces of its own: throws away what COMMAND writes to FOLDER, and hides the sockets.
set -eu
folder=$1 scratch=$2 user=$3 group=$4 here=$PWD
shift 4

mount -n -t tmpfs tmpfs "$scratch"
cd "$scratch"
mkdir lower upper work
# The options have no way to quote a folder's name.
mount -n --bind "$folder" lower
mount -n -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr overlay "$folder"
umount -n lower

while [ "$1" != -- ]; do
  if [ -S "$1" ]; then mount -n --bind /dev/null "$1"; fi
  shift
done
# A network of its own starts with no loopback. A test that misses it fails in another way.
PATH=$PATH:/usr/sbin:/sbin ip link set lo up 2>/dev/null || true

cd "$here"
# This gives up the right to undo the mounts.
exec unshare --map-user="$user" --map-group="$group" "$@"
