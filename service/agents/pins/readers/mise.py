"""The tools of mise's files and of `.tool-versions`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from service.agents.files.json_files import table_in
from service.agents.pins.pin import Pin, Product, Role
from service.agents.pins.readers.formats import parse_toml
from service.agents.pins.trees import Tree

# `npm:claude` is another package.
_TOOL = re.compile(rf"(?:http:)?claude(?:-code)?|\w+:anthropics/claude-code|npm:{Product.CLAUDE_CODE}")
# The files of one folder that mise always reads. A later one beats an earlier.
_BY_PRECEDENCE = (
    ".tool-versions",
    ".config/mise/config.toml",
    ".config/mise/mise.toml",
    ".config/mise.toml",
    ".mise/config.toml",
    "mise/config.toml",
    "mise.toml",
    ".mise.toml",
    ".config/mise/config.local.toml",
    ".config/mise/mise.local.toml",
    ".config/mise.local.toml",
    ".mise/config.local.toml",
    "mise/config.local.toml",
    "mise.local.toml",
    ".mise.local.toml",
)


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    for written in _versions_in(path, tree):
        pin = Pin(path, written, role=_role_of(path, tree))
        lock = _lock_of(path)
        if pin.version is None and (locked := _versions_in(lock, tree)):
            yield replace(pin, locked=locked[0], lock=lock)
        else:
            yield replace(pin, also_in=(lock,))


def _versions_in(path: Path, tree: Tree) -> list[str]:
    """Read a file of mise's, or its lock, which has the same shape. Of several versions, the first is the one used."""
    text = tree.text(path)
    if path.name == ".tool-versions":
        rows = (line.partition("#")[0].split() for line in text.splitlines())
        return [words[1] for words in rows if len(words) > 1 and _TOOL.fullmatch(words[0])]
    versions = []
    for name, value in table_in(tree.parsed(path, parse_toml), "tools").items():
        first = value[0] if isinstance(value, list) and value else value
        version = first.get("version") if isinstance(first, dict) else first
        if _TOOL.fullmatch(name) and isinstance(version, str):
            versions.append(version)
    return versions


def _role_of(path: Path, tree: Tree) -> Role:
    """Return whether a file decides, is beaten by another, or is one that mise reads only in some environment."""
    name = max((name for name in _BY_PRECEDENCE if path.match(name)), key=len, default=None)
    if name is None:
        return Role.SIDE
    folder = path.parents[name.count("/")]
    stronger = _BY_PRECEDENCE[_BY_PRECEDENCE.index(name) + 1 :]
    return Role.UNUSED if any(_versions_in(folder / other, tree) for other in stronger) else Role.MAIN


def _lock_of(path: Path) -> Path:
    """Return the lock file's path: `mise.lock` beside it, or `mise.ci.lock` for `mise.ci.toml`."""
    if path.parent.name == "conf.d":
        return path.parents[1] / "mise.lock"
    return path.with_name(".".join(["mise", *path.name.lstrip(".").split(".")[1:-1], "lock"]))
