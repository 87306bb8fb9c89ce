# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

from_npm node
# Install scripts are off, so the program is linked from its platform's package.
claude=("$tools"/node/node_modules/@anthropic-ai/claude-code-*/claude)
mkdir -p "$tools/agents"
ln -sf "${claude[0]}" "$tools/agents/claude"
