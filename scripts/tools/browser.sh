# shellcheck shell=bash
: "${tools:?run scripts/install-tools}"

from_npm browser
[ -x "$tools/browser/chromium" ] && [ -z "${CHROMIUM:-}" ] && return
find_browser() { command -v "${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome; }
if ! find_browser >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null
fi
if ! browser=$(find_browser); then
  echo "The tests need Chromium. Install it, or put its path in CHROMIUM, and run this again." >&2
  exit 1
fi
ln -sf "$browser" "$tools/browser/chromium"
