# shellcheck shell=bash
# Needed by: scripts/lint
: "${tools:?run scripts/install-tools}"

command -v actionlint >/dev/null && return
from_conda_forge actionlint actionlint actionlint=1.7
ln -sf "$tools/actionlint/bin/actionlint" "$tools/bin/"
