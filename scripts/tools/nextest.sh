# shellcheck shell=bash
# Needed by: nextest::nextest_runs under_nextest
: "${tools:?run scripts/install-tools}"

from_conda_forge nextest cargo-nextest cargo-nextest=0.9
ln -sf "$tools/nextest/bin/cargo-nextest" "$tools/bin/"
