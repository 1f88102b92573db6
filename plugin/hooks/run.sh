#!/bin/sh
# Hands Claude Code's event to `ruledrift hook`. It always exits 0, because another code could block the session.

# pipx and uv install here, and a session that an editor starts often lacks this folder.
PATH="$PATH:$HOME/.local/bin"

if command -v ruledrift >/dev/null 2>&1; then
  ruledrift hook
  exit 0
fi

data="${CLAUDE_PLUGIN_DATA:-$HOME/.local/state/ruledrift}"
mkdir -p "$data" 2>/dev/null
# Only one `mkdir` of a folder succeeds, even if several sessions start at once.
if mkdir "$data/told-how-to-install" 2>/dev/null; then
  echo '{"systemMessage": "The ruledrift plugin checks nothing until the `ruledrift` command is installed. Run `pipx install git+URL` or `uv tool install git+URL`, with the git URL of the marketplace that the plugin came from."}'
fi
exit 0
