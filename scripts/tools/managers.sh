# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

from_npm managers
# Install scripts are off, so Bun is linked from its platform's package.
bun=("$tools"/managers/node_modules/@oven/*/bin/bun)
ln -sf "${bun[0]}" "$tools"/managers/node_modules/.bin/{pnpm,yarn} "$tools/bin/"
