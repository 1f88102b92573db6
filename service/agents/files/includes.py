"""Follows a file's `@` imports, and the files that it names as a subagent's prompt, inside its project only."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scrapers.text.patterns import has
from scrapers.text.spelling import fold
from service.agents.files.definition import Definition, read_definition
from service.agents.files.discovery import FileKind, locate
from service.agents.files.paths import absolute, is_inside, relative, repository_of
from service.agents.prompts.handed_over import LAUNCHES
from service.agents.prompts.lines import prose_lines
from service.settings.audit import AuditSettings

_MAX_FILES = 50
_MAX_DEPTH = 5
_ROOTS = r"\$\{?CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR|PROJECT_DIR)\}?/|\{baseDir\}/"
_REFERENCE = re.compile(
    rf"(?<![\w/@])(@)?(?:{_ROOTS})?((?:[\w.-]{{1,100}}/){{0,12}}[\w.-]{{1,100}}\.(?:md|txt|prompt))\b"
)
# The reference is replaced by the word `file`. A link or a mention alone hands nothing over.
_FILE = r"\W{0,3}file\b"
_AS_PROMPT = (
    rf"\b(?:prompt|instructions|brief)(?: template)?(?: (?:is |are )?(?:in|at|from))?:? {_FILE}|"
    rf"{_FILE}\W{{0,3}} (?:as|for) (?:its|the|their|your) (?:\w+ )?(?:prompt|instructions|brief)|"
    rf"\b(?:read|load) {_FILE}\W{{0,3}},? (?:and|then) (?:follow|execute)\b|(?:^\W*|\band )follow {_FILE}"
)
_NOT_FOLLOWED = r"\b(?:write|save|create|update|edit|never|not)\b[^.,;]{0,60}$"


def with_includes(file: Definition, settings: AuditSettings) -> Definition:
    """Return the definition with the files that it imports, or takes a prompt from."""
    if next(_references(file), None) is None:
        return file
    root, seen, found = _root_of(file), {os.path.realpath(file.location.path)}, list[Definition]()
    level = [file]
    for _ in range(_MAX_DEPTH):
        references, level = [(source, *reference) for source in level for reference in _references(source)], []
        for source, name, kind in references:
            path = _resolved(name, source, file, root)
            if path and os.path.realpath(path) not in seen and len(seen) <= _MAX_FILES:
                seen.add(os.path.realpath(path))
                level.append(read_definition(replace(file.location, path=path, kind=kind), settings, file.project))
        found += level
    return replace(file, included=tuple(found)) if found else file


def _references(file: Definition) -> Iterator[tuple[str, FileKind]]:
    """Yield each file that it hands on, with how to read it: as a subagent's prompt, or like the importing file."""
    if not any(suffix in file.content for suffix in (b".md", b".txt", b".prompt")):
        return
    previous = ""
    for number, line in prose_lines(file.body):
        lead, previous = previous if previous.endswith(":") else "", line.strip()
        if not (".md" in line or ".txt" in line or ".prompt" in line):
            continue
        for found in _REFERENCE.finditer(line):
            words = fold(f"{lead} {line[: found.start()]}file{line[found.end() :]}")
            is_import = bool(found[1]) and line[: found.start()].count("`") % 2 == 0
            is_named = has(_AS_PROMPT, words) and not has(_NOT_FOLLOWED, fold(line[: found.start()]))
            is_told = bool(file.told[number - 1].strip(" #"))
            if (is_told and (is_import or is_named)) or (is_named and has(LAUNCHES, words)):
                yield found[2], FileKind.PROMPT
            elif is_import:
                yield found[2], file.location.kind


def _root_of(file: Definition) -> Path:
    folder = absolute(file.location.path).parent
    own = [
        home.parent for home in file.project.homes if folder.is_relative_to(home.parent) and home.parent != Path.home()
    ]
    return repository_of(folder) or file.location.plugin or next(reversed(own), None) or absolute(file.location.scope)


def _resolved(name: str, source: Definition, owner: Definition, root: Path) -> Path | None:
    """Find a named file from the source's folder, its plugin or its project. None if it is audited in its own right."""
    bases = [
        source.location.path.parent,
        owner.location.plugin,
        *(home.parent for home in owner.project.homes[:1]),
        root,
    ]
    for path in (absolute(base / name) for base in bases if base):
        if os.path.isfile(path) and is_inside(path, root):
            place = locate(path, path)
            is_audited = place.is_in_place and (place.kind is not FileKind.SKILL or path.name == "SKILL.md")
            is_audited &= place.kind is not FileKind.COMMAND or not has(r"(?i)prompt|template", path.as_posix()[-80:])
            if is_audited:
                return None
            return path if owner.location.path.is_absolute() else relative(path)
    return None
