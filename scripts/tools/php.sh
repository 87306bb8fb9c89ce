# shellcheck shell=bash
# Needed by: gates::command
: "${tools:?run scripts/install-tools}"

# A real test tool in a language that provegreen does not parse.
from_debian phpunit php-pcov
