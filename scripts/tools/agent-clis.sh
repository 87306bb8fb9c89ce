# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

from_npm agent-clis
# Install scripts are off, so each program is linked from the package that holds it.
packages=$tools/agent-clis/node_modules
claude=("$packages"/@anthropic-ai/claude-code-*/claude)
codex=("$packages"/@openai/codex-*/vendor/*/bin/codex)
opencode=("$packages"/opencode-*-*/bin/opencode)
mkdir -p "$tools/agents"
ln -sf "${claude[0]}" "$tools/agents/claude"
ln -sf "${codex[0]}" "$tools/agents/codex"
ln -sf "${opencode[0]}" "$tools/agents/opencode"
ln -sf "$packages/.bin/gemini" "$tools/agents/gemini"
