"""One reader for each kind of file that installs Claude Code. Each module has `read(path, tree)`, which yields pins."""

from __future__ import annotations

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from service.agents.pins.pin import Pin
from service.agents.pins.trees import Tree
from service.settings.audit import PROJECT_FILE


@dataclass(frozen=True)
class Reader:
    """`files` matches the end of a path. A file without the `cue` has no pin, and so costs no parser's import."""

    module: str
    files: str
    cue: str

    def is_worth_reading(self, text: str) -> bool:
        return bool(re.search(self.cue, text))

    def read(self, path: Path, tree: Tree) -> list[Pin]:
        return list(import_module(f"{__name__}.{self.module}").read(path, tree))


_INSTALLS = r"(?i)claude[-_](?:code|agent)|claude\.ai/install|claude install"
_READERS = (
    Reader("project_file", re.escape(PROJECT_FILE), r"(?i)at"),
    Reader("npm", r"package\.json", r"@anthropic-ai/claude-"),
    Reader("workflow", r"\.github/workflows/[^/]+\.ya?ml|action\.ya?ml", _INSTALLS),
    Reader("dev_container", r"\.?devcontainer\.json", r'(?i)"dockerfile"|claude'),
    Reader(
        "mise",
        r"\.tool-versions|\.?mise(?:\.[\w-]+){0,2}\.toml|\.?mise/(?:config(?:\.[\w-]+){0,2}|conf\.d/[^/]+)\.toml",
        r"claude",
    ),
    Reader(
        "python",
        r"pyproject\.toml|Pipfile(?:\.lock)?|(?:uv|poetry|pdm)\.lock|pylock(?:\.[\w-]+)?\.toml|"
        r"(?:[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in|lock)",
        r"(?i)claude[-_.]agent[-_.]sdk",
    ),
    Reader(
        "dockerfile",
        r"(?i:(?:[^/]+\.)?(?:Docker|Container)file(?:[._-][^/]+)?)"
        r"(?<!\.dockerignore)(?<!\.md)(?<!\.py)(?<!\.go)(?<!\.rs)(?<!\.ts)(?<!\.js)(?<!\.sh)",
        _INSTALLS,
    ),
)
_BY_PATH = re.compile("/(?:" + "|".join(f"(?P<{reader.module}>{reader.files})" for reader in _READERS) + ")$")


def reader_of(path: str) -> Reader | None:
    """Return the reader for a file, which is named with `/`."""
    found = _BY_PATH.search(f"/{path}")
    if found is None:
        return None
    return next(reader for reader in _READERS if reader.module == found.lastgroup)
