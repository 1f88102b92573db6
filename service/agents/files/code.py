"""Finds source files that define agents for the Agent SDK. Those can't be checked, so they are named."""

import os
import re
from contextlib import suppress
from pathlib import Path

from service.agents.files.discovery import walk

_SUFFIXES = (".py", ".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs")
_MAX_BYTES = 1024 * 1024
_IMPORTS_SDK = re.compile(rb"claude[-_](?:agent|code)[-_]sdk|(?:from|require\()\s*[\"']@anthropic-ai/claude-code[\"']")
_DEFINES_AGENTS = re.compile(rb"\bAgentDefinition\b|\bagents\s*[:=]\s*[{\w]|[{,]\s*agents\s*[,}]")


def files_defining_agents(root: Path) -> list[Path]:
    found = (folder / name for folder, names in walk(root) for name in names if name.endswith(_SUFFIXES))
    return list(filter(_defines_agents, found))


def _defines_agents(path: Path) -> bool:
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_BYTES:
            source = path.read_bytes()
            return b"claude" in source and bool(_IMPORTS_SDK.search(source) and _DEFINES_AGENTS.search(source))
    return False
