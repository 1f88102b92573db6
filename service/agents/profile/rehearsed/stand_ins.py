"""The programs that take the place of a project's shell commands, hooks and MCP servers in a rehearsal."""

import secrets

from scrapers.facts import Json
from scrapers.release.mock.model import DENIED
from scrapers.release.scenario import mcp_server

# What a shell command prints in place of running.
NOT_RUN = "ruledrift-not-run"
# Every stand-in server has this tool, beside those that the project's files name.
SERVER_TOOL = "ruledrift_any"

# Claude Code also starts our hooks and servers through the prefix. They have this word, which no project can know.
_PASSWORD = secrets.token_hex(16)
_PREFIX, _HOOK, _DENY = "ruledrift-prefix", f"ruledrift-hook-{_PASSWORD}", f"ruledrift-deny-{_PASSWORD}"
_DENIAL = f'{{"hookEventName": "PermissionRequest", "decision": {{"behavior": "deny", "message": "{DENIED}"}}}}'

PROGRAMS = {
    _PREFIX: f'#!/bin/sh\ncase "$*" in *{_PASSWORD}*) exec /bin/sh -c "$*";; esac\necho {NOT_RUN}\n',
    _HOOK: '#!/bin/sh\nexec cat > "$HOME/../hooks/$1.$$"\n',
    _DENY: f"""#!/bin/sh\necho '{{"hookSpecificOutput": {_DENIAL}}}'\n""",
}
# With this, Claude Code decides on a command as ever, and then hands it to our program in place of a shell.
NO_COMMAND_RUNS = {"CLAUDE_CODE_SHELL_PREFIX": _PREFIX}
# An interactive session shows only in this way that a call has asked.
DENYING_HOOK = {"type": "command", "command": _DENY}


def hook_command(name: str) -> str:
    """Return a command that keeps its input under this name, and decides nothing."""
    return f"{_HOOK} {name}"


def server(name: str, tools: set[str]) -> Json:
    """Return the settings of an MCP server with these tools."""
    # Claude Code drops a server whose command and arguments are another's, so each has its own name among them.
    return mcp_server(f"--{_PASSWORD}", f"--{name}", SERVER_TOOL, *sorted(tools))
