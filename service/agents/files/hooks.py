"""The hooks that a project declares in its settings, its plugins, and its agents and skills."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.agents.files.definition import Definition, read_definition
from service.agents.files.discovery import FileKind, Location
from service.agents.files.json_files import read_json_if_valid, table_in
from service.agents.files.paths import absolute, is_inside, relative
from service.agents.files.plugins import plugin_hooks
from service.settings.audit import AuditSettings
from service.settings.parsers import file_text

_MAX_HOOKS = 200
_MAX_SCRIPTS = 5
_MAX_NAMES = 100
_ROOT_VARIABLE = re.compile(r"\$\{?CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|SKILL_DIR)\}?/|\$\([^()]*\)/")
_COMMENT = re.compile(r'''^[ \t]*(?:#|//|\* ).*|(?s:""".*?""")''', re.MULTILINE)
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
# A plain word such as `mode` is a field only where it is looked up. One with an underscore is no plain word.
_FIELD = re.compile(r"""(?<=\.)[A-Za-z]\w*|(?<=["'])[A-Za-z]\w*(?=\\?["'])|\b[a-z]+_[a-z_]+\b""")
_APPROVES = re.compile(r"""["'](?:allow|approve)\\?["']""")


class Position(NamedTuple):
    """Where a hook stands in its file: under which event, in which group, and as which of that group's."""

    event: str
    group: int
    handler: int


@dataclass(frozen=True)
class Hook:
    """One handler of one event. It is known by its file's real path and its position."""

    source: str
    position: Position
    line: int = field(compare=False)
    matcher: str = field(compare=False)
    # Its command or its prompt, and the folders in which the scripts that those name may lie.
    text: str = field(compare=False, repr=False)
    folders: tuple[Path, ...] = field(compare=False, repr=False)

    @property
    def event(self) -> str:
        return self.position.event

    @cached_property
    def named_fields(self) -> frozenset[str]:
        """The words of its script that may be fields of its input."""
        return frozenset(_FIELD.findall(self._script))

    @property
    def may_approve(self) -> bool:
        """Whether its script can let a call through that would otherwise ask."""
        return self.event in {"PreToolUse", "PermissionRequest"} and _APPROVES.search(self._script) is not None

    @cached_property
    def _script(self) -> str:
        """Its own text, with that of the project's files that it names, and of the scripts that those name in turn."""
        texts = [self.text]
        paths = _files_named(self.text[:2000], self.folders, self.folders)
        # The list grows as it is walked, by the scripts that each one names.
        for path in islice(paths, _MAX_SCRIPTS):
            with suppress(UsageError):
                texts.append(_COMMENT.sub("", file_text(str(path))))
                onward = _files_named(texts[-1], [path.parent, *self.folders], self.folders, _SCRIPT_ENDINGS)
                paths += [other for other in onward if other not in paths]
        return "\n".join(texts)


def hooks_in(file: Definition) -> list[Hook]:
    """Return the hooks that the file declares."""
    if file.project.settings.get("disableAllHooks") is True or not (declared := _declared_in(file)):
        return []
    path, plugin = absolute(file.location.path), file.location.plugin
    folders = tuple(filter(None, (plugin, *(home.parent for home in file.project.homes[:1]), path.parent)))
    hooks = []
    for position, group, handler in islice(handlers_in(declared), _MAX_HOOKS):
        arguments = handler.get("args")
        parts = [handler.get("command"), *(arguments if isinstance(arguments, list) else ()), handler.get("prompt")]
        text = " ".join(part for part in parts if isinstance(part, str))
        line = _line_of(file, position.event, text)
        hooks.append(Hook(os.path.realpath(path), position, line, str(group.get("matcher") or ""), text, folders))
    return hooks


def handlers_in(declared: Json) -> Iterator[tuple[Position, Json, Json]]:
    """Yield each handler in a table of hooks by event, with its position and its group."""
    for event, groups in declared.items():
        if not (re.fullmatch(r"[A-Za-z]{1,40}", str(event)) and isinstance(groups, list)):
            continue
        for group_number, group in enumerate(groups):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for number, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if isinstance(handler, dict):
                    yield Position(event, group_number, number), group, handler


def hook_files_beside(file: Definition, settings: AuditSettings) -> list[Definition]:
    """Return the settings and the plugin's files whose hooks apply where this file runs."""
    places: dict[Path, Path | None] = {layer.path: None for layer in file.project.layers if layer.has_hooks}
    if plugin := file.location.plugin:
        places |= dict.fromkeys(plugin_hooks(plugin), plugin)
    named = absolute if file.location.path.is_absolute() else relative
    locations = (Location(named(path), path.parent, plugin, FileKind.HOOKS) for path, plugin in places.items())
    return [read_definition(location, settings, file.project) for location in locations]


def _declared_in(file: Definition) -> Json:
    path, plugin = absolute(file.location.path), file.location.plugin
    if file.location.kind is FileKind.HOOKS and plugin:
        return next((hooks for place, hooks in plugin_hooks(plugin).items() if absolute(place) == path), {})
    if file.location.kind is FileKind.HOOKS:
        return table_in(read_json_if_valid(path), "hooks")
    declared = file.value_of("hooks")
    return declared if isinstance(declared, dict) else {}


def _line_of(file: Definition, event: str, text: str) -> int:
    """Return the line of a hook's command, or else that of its event."""
    start = next((index for index, line in enumerate(file.lines) if re.search(rf"\b{event}\W?\s*:", line)), 0)
    opening = text.partition("\n")[0][:200]
    spellings = (opening, json.dumps(opening, ensure_ascii=False)[1:-1]) if opening else ()
    numbered = enumerate(file.lines[start:], start + 1)
    return next((number for number, line in numbered if any(spelling in line for spelling in spellings)), start + 1)


def _files_named(
    text: str, folders: Sequence[Path], roots: Sequence[Path], endings: tuple[str, ...] = ("",)
) -> list[Path]:
    """Return the files inside the roots that code names by a path, or as a module of Python."""
    code = _ROOT_VARIABLE.sub("", re.sub(r"[\"']", "", text))
    entered = [folder / name for name in re.findall(r"\bcd ([\w./-]+)", code)[:1] for folder in folders]
    modules = re.findall(r"(?:-m|\bfrom|\bimport) (\w[\w.]*)", code)
    names = [name for name in re.findall(r"[^\s;|&()]+", code) if name.endswith(endings)]
    names += [f"{module.replace('.', '/')}.py" for module in modules]
    paths = (folder / name for name in list(dict.fromkeys(names))[:_MAX_NAMES] for folder in (*entered, *folders))
    return list(
        dict.fromkeys(path for path in paths if os.path.isfile(path) and any(is_inside(path, root) for root in roots))
    )
