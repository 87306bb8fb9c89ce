# shellcheck shell=bash
# Needed by: report::a_story_is_told_in_every_form
: "${tools:?run scripts/install-tools}"

from_npm browser
[ -x "$tools/browser/chromium" ] && [ -z "${CHROMIUM:-}" ] && return
find_browser() { command -v "${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome; }
find_browser >/dev/null || from_debian chromium
browser=$(find_browser)
ln -sf "$browser" "$tools/browser/chromium"
