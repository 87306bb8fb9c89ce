# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

# Tests copy all of this many times, so large packages belong in another group.
from_npm node
