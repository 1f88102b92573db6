"""Finds agent definitions, and tells a plugin's from a project's."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.snapshot import Json
from service.settings import parsers

_NEVER_SEARCHED = {".git", ".venv", "venv", "node_modules", "__pycache__", "worktrees"}


@dataclass(frozen=True)
class AgentFile:
    path: Path
    # The folder within which names must be unique.
    scope: Path
    plugin: Path | None

    @property
    def main_agent(self) -> str | None:
        """The agent that the settings beside it run as the main conversation."""
        folder = self.plugin or self.scope.parent
        for name in ("settings.local.json", "settings.json"):
            if isinstance(agent := _read_json(folder / name).get("agent"), str):
                return agent.rpartition(":")[2]
        return None


def default_paths() -> list[Path]:
    return [folder for folder in (Path(".claude/agents"), Path.home() / ".claude/agents") if folder.is_dir()]


def discover(paths: Iterable[Path]) -> list[AgentFile]:
    found: dict[str, AgentFile] = {}
    for given in paths:
        if not os.path.exists(given):  # noqa: PTH110 - unlike Path.exists, it never raises
            raise UsageError(f"{given}: no such file or folder")
        for path in _definitions_under(given) if given.is_dir() else [given]:
            found.setdefault(os.path.realpath(path), locate(path, given))
    return list(found.values())


def locate(path: Path, given: Path) -> AgentFile:
    folders = Path(os.path.abspath(path)).parents  # noqa: PTH100 - a linked file belongs where the link is
    for folder in folders:
        if folder.name == "agents" and folder.parent.name == ".claude":
            return AgentFile(path, folder, None)
        if _is_plugin(folder) and any(
            item in folders or item == folders[0] / path.name for item in _plugin_agents(folder)
        ):
            return AgentFile(path, folder, folder)
    return AgentFile(path, given if given.is_dir() else folders[0], None)


def _definitions_under(root: Path) -> list[Path]:
    """In a repository, only what Claude Code would look at; in any other folder, every Markdown file."""
    folders = [folder for folder, _ in _walk(root)]
    places = [folder for folder in folders if folder.name == "agents" and folder.absolute().parent.name == ".claude"]
    places += [place for folder in folders if _is_plugin(folder) for place in _plugin_agents(folder)]
    if not places and any((root / name).exists() for name in (".git", ".claude")):
        places = [folder for folder in folders if folder.name == "agents"]
        return _markdown_in(places or ([root] if root.absolute().name == "agents" else []))
    return _markdown_in(places or [root / "agents" if root.absolute().name == ".claude" else root])


def _markdown_in(places: list[Path]) -> list[Path]:
    files = [folder / name for place in places for folder, names in _walk(place) for name in names]
    return [path for path in [*files, *filter(Path.is_file, places)] if path.suffix.lower() == ".md"]


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Follows links, because people link shared agents in, but enters no folder twice."""

    def refuse(error: OSError) -> None:
        if isinstance(error, PermissionError) and Path(error.filename) == root:
            raise UsageError(f"{root}: {error.strerror}")

    entered: set[str] = set()
    for folder, children, names in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        children[:] = [] if real in entered else sorted(set(children) - _NEVER_SEARCHED)
        if real not in entered:
            entered.add(real)
            yield Path(folder), sorted(names)


def _is_plugin(folder: Path) -> bool:
    parent = folder.absolute().parent
    manifests = [folder / ".claude-plugin/plugin.json"]
    # A marketplace's plugins need no manifest of their own.
    manifests += [parent.parent / ".claude-plugin/marketplace.json"] if parent.name == "plugins" else []
    return any(map(os.path.isfile, manifests))


def _plugin_agents(plugin: Path) -> list[Path]:
    declared = _read_json(plugin / ".claude-plugin/plugin.json").get("agents", [])
    names = [name for name in (declared if isinstance(declared, list) else [declared]) if isinstance(name, str)]
    return [plugin / "agents", *(plugin / name for name in names if name.startswith("./") and ".." not in name)]


def _read_json(path: Path) -> Json:
    try:
        data = json.loads(parsers.file_text(str(path))) if path.is_file() else {}
    except (UsageError, ValueError, RecursionError, OSError):
        return {}
    return data if isinstance(data, dict) else {}
