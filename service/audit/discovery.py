"""Finds the files in which a project delegates, and tells their kinds apart."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from scrapers.errors import UsageError
from service.audit._project import absolute, folders_up_from, project_of, read_json
from service.settings.parsers import file_text

_NEVER_SEARCHED = {".git", ".venv", "venv", "node_modules", "__pycache__", "worktrees"}
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")


class FileKind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"
    COMMAND = "command"
    INSTRUCTIONS = "instructions"


# In `.claude`, or in a plugin.
_FOLDERS = {
    "agents": FileKind.AGENT,
    "skills": FileKind.SKILL,
    "commands": FileKind.COMMAND,
    "rules": FileKind.INSTRUCTIONS,
}


@dataclass(frozen=True)
class AgentFile:
    path: Path
    # The folder within which names must be unique.
    scope: Path
    plugin: Path | None
    kind: FileKind = FileKind.AGENT
    # Whether it lies where Claude Code looks.
    is_in_place: bool = True

    @property
    def main_agent(self) -> str | None:
        """The agent that the settings beside it run as the main conversation."""
        return project_of(self.path, self.plugin).main_agent


def default_paths() -> list[Path]:
    """What a session that starts here reads, nearest first."""
    return [*_project_paths(Path()), *_paths_in(Path.home() / ".claude")]


def discover(paths: Iterable[Path], kinds: Iterable[FileKind] = (FileKind.AGENT,)) -> list[AgentFile]:
    found: dict[str, AgentFile] = {}
    for given in paths:
        if not os.path.exists(given):  # noqa: PTH110 - unlike Path.exists, it never raises
            raise UsageError(f"{given}: no such file or folder")
        for path in _files_under(given) if given.is_dir() else [given]:
            found.setdefault(os.path.realpath(path), locate(path, given))
    return [file for file in found.values() if file.kind in kinds]


def locate(path: Path, given: Path) -> AgentFile:
    folders = absolute(path).parents
    by_name = FileKind.INSTRUCTIONS if path.name in _INSTRUCTIONS else None
    for folder, child in zip(folders, [None, *folders], strict=False):
        if folder.name in _FOLDERS and folder.parent.name == ".claude":
            return AgentFile(path, folder, None, by_name or _FOLDERS[folder.name])
        if _is_plugin(folder):
            if any(item in folders or item == folders[0] / path.name for item in _plugin_agents(folder)):
                return AgentFile(path, folder, folder, by_name or FileKind.AGENT)
            if child and child.name in _FOLDERS:
                return AgentFile(path, folder, folder, by_name or _FOLDERS[child.name])
    kind = by_name or _kind_out_of_place(path)
    return AgentFile(path, given if given.is_dir() else folders[0], None, kind, is_in_place=bool(by_name))


def _kind_out_of_place(path: Path) -> FileKind:
    """In a collection of files to copy from, the nearest folder with a telling name decides."""
    if path.name.upper() == "SKILL.MD":
        return FileKind.SKILL
    for folder in folders_up_from(absolute(path).parent)[:3]:
        if (folder / "SKILL.md").is_file():
            return FileKind.SKILL
        if folder.name in {"agents", "commands"}:
            return _FOLDERS[folder.name]
    return FileKind.AGENT


def _project_paths(start: Path) -> list[Path]:
    folders = (Path(os.path.relpath(folder)) for folder in folders_up_from(start))
    return [path for folder in folders for path in (*_paths_in(folder / ".claude"), *_instructions_in(folder))]


def _paths_in(home: Path) -> list[Path]:
    return [*(home / name for name in _FOLDERS if (home / name).is_dir()), *_instructions_in(home)]


def _instructions_in(folder: Path) -> list[Path]:
    return [folder / name for name in _INSTRUCTIONS if (folder / name).is_file()]


def _files_under(root: Path) -> list[Path]:
    """In a repository, only what Claude Code would look at; in any other folder, every Markdown file."""
    if absolute(root).name in _FOLDERS and absolute(root).parent.name == ".claude":
        return _markdown_in([root])
    walked = dict(_walk(root))
    homes, plugins = [f for f in walked if absolute(f).name == ".claude"], list(filter(_is_plugin, walked))
    agents = [home / "agents" for home in homes if (home / "agents").is_dir()]
    agents += [place for plugin in plugins for place in _plugin_agents(plugin)]
    if not (agents or homes or (root / ".git").exists()):
        files = _markdown_in([root])
        # A subfolder with no agents in it stands for its project.
        is_own = ".claude" in absolute(root).parts or any(map(_has_name, files))
        return files if is_own or not (project := _project_paths(root)) else _markdown_in(project)
    others = [home / name for home in (*homes, *plugins) for name in _FOLDERS if name != "agents"]
    others += [
        folder / name for folder, names in walked.items() for name in names if name in {*_INSTRUCTIONS, "SKILL.md"}
    ]
    return _markdown_in([*(agents or (folder for folder in walked if absolute(folder).name == "agents")), *others])


def _has_name(path: Path) -> bool:
    with suppress(UsageError):
        return path.is_file() and bool(re.search(r"(?m)^name:", file_text(str(path))))
    return True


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
    declared = []
    with suppress(UsageError):
        declared = read_json(plugin / ".claude-plugin/plugin.json").get("agents", [])
    names = [name for name in (declared if isinstance(declared, list) else [declared]) if isinstance(name, str)]
    return [plugin / "agents", *(plugin / name for name in names if name.startswith("./") and ".." not in name)]
