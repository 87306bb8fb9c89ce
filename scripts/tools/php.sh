# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

# A real test tool in a language that provegreen does not parse.
from_debian phpunit php-pcov
