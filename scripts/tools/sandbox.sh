# shellcheck shell=bash
# Needed by: sandbox::a_story sandbox::neither under_bubblewrap a_full_disk
: "${tools:?run scripts/install-tools}"

[ "$(uname)" = Linux ] && ! command -v bwrap >/dev/null || return 0
from_conda_forge sandbox "bubblewrap" bubblewrap
ln -sf "$tools/sandbox/bin/bwrap" "$tools/bin/"
