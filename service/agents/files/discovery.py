"""Finds the files in which a project delegates, and tells their kinds apart."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path

from scrapers.errors import UsageError
from service.agents.files.paths import absolute, folders_up_from, relative, repository_of, user_home
from service.agents.files.plugins import is_plugin, lists_plugins_below, plugin_hooks, plugin_places
from service.settings.audit import PROJECT_FILE
from service.settings.parsers import file_text

_NEVER_SEARCHED = {".git", ".venv", "venv", "node_modules", "__pycache__"}
_MAX_LINK = 1024
_COPIED = ("agents", "commands")
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")


class FileKind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"
    COMMAND = "command"
    INSTRUCTIONS = "instructions"
    # In a file of its own, to which one of the others leads.
    PROMPT = "prompt"
    # A plugin's `hooks.json`, or settings that have hooks.
    HOOKS = "hooks"


# In `.claude`, or in a plugin.
_FOLDERS = {
    "agents": FileKind.AGENT,
    "skills": FileKind.SKILL,
    "commands": FileKind.COMMAND,
    "rules": FileKind.INSTRUCTIONS,
}


@dataclass(frozen=True)
class Location:
    """A file in which a project delegates, and its place in the project."""

    path: Path
    # The folder within which names must be unique.
    scope: Path
    plugin: Path | None
    kind: FileKind = FileKind.AGENT
    # Whether it lies where Claude Code looks.
    is_in_place: bool = True
    # Whether it lies in a folder of a plugin that the plugin's manifest has replaced.
    is_undeclared: bool = False

    @cached_property
    def skill_folder_of_handout(self) -> Path | None:
        """The folder of the skill that it lies in, unless it is that skill's own file."""
        if self.kind is not FileKind.SKILL or self.path.name.upper() == "SKILL.MD":
            return None
        return next((folder for folder in absolute(self.path).parents[:6] if os.path.isfile(folder / "SKILL.md")), None)


def default_paths() -> list[Path]:
    """Return what a session that starts here reads, nearest first."""
    return [*_project_paths(Path()), *_paths_in(user_home())]


def discover(paths: Iterable[Path]) -> list[Location]:
    """Find the files to check under these paths. A project's settings file stands for the project."""
    found: dict[str, Location] = {}
    places_of = cache(_places_of)
    for given in paths:
        if not os.path.lexists(given):
            raise UsageError(f"{given}: no such file or folder")
        if given.is_file() and (given.suffix.lower() == ".json" or given.name == PROJECT_FILE):
            given = given.parent.parent if given.parent.name in {".claude", ".claude-plugin"} else given.parent
        paths_under = _files_under(given) if given.is_dir() else [given]
        for path in paths_under:
            found.setdefault(os.path.realpath(path), locate(path, given, places_of))
        if given.is_dir():
            found |= {os.path.realpath(file.path): file for file in _hook_files(found.values(), given)}
    return list(found.values())


def _hook_files(files: Iterable[Location], given: Path) -> list[Location]:
    """Return the files with the hooks of the plugins that have agents among these files."""
    plugins = dict.fromkeys(file.plugin for file in files if file.plugin and file.kind is FileKind.AGENT)
    return [
        Location(path if given.is_absolute() else relative(path), plugin, plugin, FileKind.HOOKS)
        for plugin in plugins
        for path in plugin_hooks(plugin)
    ]


def left_out_by_default() -> list[str]:
    """Name what a session doesn't read where it lies: folders that installers copy, and a marketplace's plugins."""
    top = relative(repository_of(Path()) or Path())
    folders = [] if is_plugin(top) else [f"{top / name}/" for name in _COPIED if markdown_in([top / name])]
    return [*folders, "Each plugin of this marketplace"] if lists_plugins_below(top) else folders


def _places_of(folder: Path) -> dict[str, list[Path]]:
    """Return where a plugin loads each kind of file from. Empty if the folder is no plugin."""
    return {name: plugin_places(folder, name) for name in _FOLDERS} if is_plugin(folder) else {}


def locate(path: Path, given: Path, places_of: Callable[[Path], dict[str, list[Path]]] = _places_of) -> Location:
    """Tell what kind of file this is, and whose. `given` is the path under which it was found."""
    # A folder that can't be entered stands for the files that it hides.
    folders = [absolute(path), *absolute(path).parents] if path.name in _FOLDERS else list(absolute(path).parents)
    by_name = FileKind.INSTRUCTIONS if path.name in _INSTRUCTIONS else None
    for folder in folders:
        if folder.name in _FOLDERS and (folder.parent.name == ".claude" or folder.parent == user_home()):
            return Location(path, folder, None, by_name or _FOLDERS[folder.name])
        for name, places in places_of(folder).items():
            if any(place in folders or place == absolute(path) for place in places):
                return Location(path, folder, folder, by_name or _FOLDERS[name])
            if folder / name in folders and not _is_declared(path, folder):
                return Location(path, folder, folder, _FOLDERS[name], is_undeclared=True)
    kind = by_name or _kind_out_of_place(path)
    return Location(path, given if given.is_dir() else folders[0], None, kind, is_in_place=bool(by_name))


def beside_claude_md(agents_md: Path) -> tuple[bool, bool]:
    """Return whether an AGENTS.md has no CLAUDE.md beside it, and whether one imports it or is a link to it."""
    folder = agents_md.parent
    others = [path for path in (folder / "CLAUDE.md", folder / ".claude/CLAUDE.md") if os.path.isfile(path)]
    for other in others:
        with suppress(UsageError):
            if os.path.samefile(other, agents_md) or re.search(r"(?<![\w`])@[./]*AGENTS\.md", file_text(str(other))):
                return False, True
    return not others, False


def is_named_by_its_skill(handout: Path, skill_folder: Path) -> bool:
    """Whether another text of the skill names the handout or a folder that holds it, and so may have it read."""
    inner = absolute(handout).relative_to(skill_folder)
    names = [inner.name, *(f"{folder.name}/" for folder in inner.parents[:-1])]
    mention = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-]+\.md)" for name in names))
    for other in dict.fromkeys([skill_folder / "SKILL.md", *markdown_in([skill_folder])]):
        with suppress(UsageError):
            if other != absolute(handout) and mention.search(file_text(str(other))):
                return True
    return False


def _is_declared(path: Path, plugin: Path) -> bool:
    places = (place for name in _FOLDERS for place in plugin_places(plugin, name))
    return any(absolute(path).is_relative_to(place) for place in places)


def _kind_out_of_place(path: Path) -> FileKind:
    """Guess the kind of a file in a collection to copy from, by the nearest folder with a telling name."""
    if path.name.upper() == "SKILL.MD":
        return FileKind.SKILL
    for folder in folders_up_from(absolute(path).parent)[:3]:
        if (folder / "SKILL.md").is_file():
            return FileKind.SKILL
        if folder.name in {"agents", "commands"}:
            return _FOLDERS[folder.name]
    return FileKind.AGENT


def _project_paths(start: Path) -> list[Path]:
    paths = []
    for folder in map(relative, folders_up_from(start)):
        paths += [*_paths_in(folder / ".claude"), *_instructions_in(folder), *_plugin_paths(folder)]
    return paths


def _paths_in(home: Path) -> list[Path]:
    if os.path.lexists(home) and not _can_enter(home):
        return [home / "agents"]
    return [*(home / name for name in _FOLDERS if os.path.lexists(home / name)), *_instructions_in(home)]


def _instructions_in(folder: Path) -> list[Path]:
    return [folder / name for name in _INSTRUCTIONS if os.path.isfile(folder / name)]


def _plugin_paths(folder: Path) -> list[Path]:
    names = _FOLDERS if is_plugin(folder) else ()
    return [
        place for name in names for place in (folder / name, *plugin_places(folder, name)) if os.path.lexists(place)
    ]


def _files_under(root: Path) -> list[Path]:
    """Return what Claude Code would look at in a project, or every Markdown file in any other folder."""
    if ".claude" in absolute(root).parts[-3:-1] and _FOLDERS.keys() & absolute(root).parts[-2:]:
        return markdown_in([root])
    walked = dict(walk(root))
    homes = (
        [root]
        if absolute(root).name == ".claude"
        else [f / ".claude" for f in walked if os.path.lexists(f / ".claude")]
    )
    places = [path for home in homes for path in _paths_in(home)]
    places += [path for folder in walked for path in _plugin_paths(folder)]
    if not (places or homes or (root / ".git").exists()):
        files = markdown_in([root])
        # A subfolder with no agents in it stands for its project.
        is_own = any(_has_name(file) or locate(file, root).plugin for file in files)
        return files if is_own or not (project := _project_paths(root)) else markdown_in(project)
    if not any(place.name == "agents" for place in places):
        places += [folder for folder in walked if absolute(folder).name == "agents"]
    places += [root / name for name in _COPIED if (root / name).is_dir()]
    places += [f / name for f, names in walked.items() for name in names if name in {*_INSTRUCTIONS, "SKILL.md"}]
    # A package in a larger repository also has what lies above it.
    top = folders_up_from(root)[-1]
    is_package = top != absolute(root) and (top / ".git").exists() and root not in homes and not is_plugin(root)
    return markdown_in(places + (_project_paths(absolute(root).parent) if is_package else []))


def _has_name(path: Path) -> bool:
    with suppress(UsageError):
        return path.is_file() and bool(re.match(r"\s*---.{0,20000}?\nname:", file_text(str(path)), re.DOTALL))
    return True


def markdown_in(places: list[Path]) -> list[Path]:
    """Return the Markdown files in these places, and whatever should be a folder of them but can't be entered."""
    found = []
    for place in places:
        if place.suffix.lower() == ".md" and not os.path.isdir(place):
            if os.path.lexists(place):
                found.append(place)
        elif not _can_enter(place):
            if place.name in _FOLDERS and (os.path.lexists(place) or _is_blocked(place.parent)):
                found.append(place)
        else:
            for folder, names in walk(place):
                found += [
                    folder / name for name in names if name.lower().endswith(".md") or _hides_files(folder / name)
                ]
    return found


def _can_enter(folder: Path) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)


def _is_blocked(folder: Path) -> bool:
    return os.path.lexists(folder) and not _can_enter(folder)


def _hides_files(path: Path) -> bool:
    """Whether something that is no Markdown file stands where a folder of them was meant."""
    if os.path.isdir(path):
        return not _can_enter(path)
    if path.suffix or path.name.startswith("."):
        return False
    return not os.path.exists(path) or link_in_text(path) is not None


def link_in_text(path: Path) -> str | None:
    """Return where a link leads, if git has checked it out as a text file, as it does where links are off."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) < _MAX_LINK:
            target = path.read_text(encoding="utf-8")
            if re.fullmatch(r"\S*/\S*|\S+\.md", target) and not target.startswith("@"):
                return target
    return None


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with the names of its files, and of the folders in it that can't be entered.

    It follows links, because people link shared agents in, but enters no folder twice.
    """
    if os.path.isdir(root) and not _can_enter(root):
        raise UsageError(f"{root}: Permission denied")
    entered: set[str] = set()
    for folder, children, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in entered:
            children.clear()
            continue
        entered.add(real)
        # Other checkouts of the same project, unless it is the name of a skill or a group of agents.
        copies = set() if _FOLDERS.keys() & absolute(Path(folder)).parts[-2:] else {"worktrees"}
        children[:] = sorted(set(children) - _NEVER_SEARCHED - copies)
        closed = [child for child in children if not _can_enter(Path(folder, child))]
        yield Path(folder), sorted([*names, *closed])
