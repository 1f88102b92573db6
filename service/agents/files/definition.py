"""One agent definition, skill, command or file of instructions, read from its file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from scrapers.encoding import decode
from scrapers.errors import PageError, closest
from service.agents.files.discovery import FileKind, Location, is_named_by_its_skill, link_in_text
from service.agents.files.frontmatter import Field, FrontmatterError, plain_value, read_fields, top_level_fields
from service.agents.files.paths import matches
from service.agents.files.project import Project
from service.agents.prompts.handed_over import words_for_subagents
from service.settings.audit import AuditSettings

MAX_BYTES = 1024 * 1024
# A file with one of these was meant as an agent.
AGENT_FIELDS = {"description", "tools", "model"}
_MAX_NAMES = 1000

_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_MISPLACED = re.compile(r"^[ \t]*---[ \t]*\n(?:.+\n){0,5}?[ \t]*name:", re.MULTILINE)
DIRECTIVE = re.compile(r"(?:<!--|#) ?ruledrift: ?(main|teammate|ignore)\b([\w ,-]*?)(?:-->|$)", re.IGNORECASE)
TOOL_ENTRY = re.compile(r"([^\s,()\[\]'\"]+)(\([^()]*(?:\([^()]*\)[^()]*)*\)?)?")


class Role(StrEnum):
    SUBAGENT = "subagent"
    MAIN = "main"
    TEAMMATE = "teammate"


class Flaw(Enum):
    UNREADABLE = auto()
    NO_FRONTMATTER = auto()
    BAD_FRONTMATTER = auto()


@dataclass(frozen=True)
class Problem:
    flaw: Flaw
    cause: str
    line: int = 1


class ToolEntry(NamedTuple):
    """One item in a list of tools: `Bash`, and `(git:*)` if it has a specifier."""

    name: str
    specifier: str
    line: int


@dataclass(frozen=True, eq=False)
class Definition:
    """A file as it was read, with the project that it runs in."""

    location: Location
    lines: tuple[str, ...] = ()
    fields: dict[str, Field] = field(default_factory=dict)
    # The index in `lines` at which the prompt starts.
    prompt_start: int = 0
    problem: Problem | None = None
    wide_encoding: str | None = None
    role: Role = Role.SUBAGENT
    # Pairs of a check (or `*`) and a line (or None for the whole file).
    ignored: frozenset[tuple[str, int | None]] = frozenset()
    project: Project = field(default_factory=Project)
    content: bytes = field(default=b"", repr=False)
    # The files that it imports, or takes a prompt from.
    included: tuple[Definition, ...] = field(default=(), repr=False)

    @property
    def name(self) -> str:
        return self.text("name") or self.location.path.stem

    @property
    def runs_as_subagent(self) -> bool:
        return self.location.kind in {FileKind.AGENT, FileKind.PROMPT} or self.is_forked

    @cached_property
    def told(self) -> list[str]:
        """Its lines, blank where they don't speak to a subagent."""
        if self.runs_as_subagent or self.location.kind is FileKind.HOOKS:
            return self.body
        has_agents = self.location.kind is FileKind.INSTRUCTIONS and self.project.has_agents
        return words_for_subagents(self.lines, self.prompt_start, has_agents=has_agents)

    @cached_property
    def body(self) -> list[str]:
        """Its lines, blank where they are no text for a model."""
        if self.location.kind is FileKind.HOOKS:
            return [""] * len(self.lines)
        return [""] * self.prompt_start + list(self.lines[self.prompt_start :])

    @cached_property
    def path(self) -> str:
        """Its name in reports."""
        return self.location.path.as_posix()

    @property
    def is_agent(self) -> bool:
        return self.location.kind is FileKind.AGENT

    @property
    def is_built_in(self) -> bool:
        """Whether it stands for one of Claude Code's own agents, which have no file."""
        return self.is_agent and not self.lines and not self.problem

    @cached_property
    def is_unused_handout(self) -> bool:
        """Whether it lies in a skill's folder, where nothing leads to it."""
        folder = self.location.skill_folder_of_handout
        return folder is not None and not is_named_by_its_skill(self.location.path, folder)

    @property
    def is_documentation(self) -> bool:
        """Whether it lies outside Claude Code's folders, and is about agents or is another product's agent."""
        if not self.is_agent or self.location.is_in_place:
            return False
        folders, keys = [part.lower() for part in self.location.path.absolute().parts[-4:-1]], self.fields.keys()
        if any(name == "agents" and owner.startswith(".") and owner != ".agents" for owner, name in pairwise(folders)):
            return True
        if keys & {"tools", "model"}:
            return False
        is_nameless = not (self.has_name_line or self.misspelling_of("name"))
        return bool({"doc", "docs"}.intersection(folders) or (is_nameless and keys - AGENT_FIELDS))

    @property
    def has_name_line(self) -> bool:
        """Whether a line near its top gives a name, even if the frontmatter doesn't parse."""
        return any(re.match(r"\W*name\W*:", line[:40]) for line in self.lines[: max(self.prompt_start, 12)])

    def misspelling_of(self, key: str) -> str | None:
        """Return the field that was probably meant to be this one."""
        return closest(key, [other for other in self.fields if other != key])

    @property
    def texts(self) -> tuple[Definition, ...]:
        """The file itself, and those that it includes."""
        return self, *self.included

    def line_of(self, key: str) -> int:
        return self.fields[key].line if key in self.fields else 1

    def line_for(self, key: str) -> int:
        """Return the line of a field, or else the one that makes the file an agent or a forked skill."""
        return self.line_of(key if key in self.fields or self.is_agent else "context")

    def names_in(self, key: str) -> dict[str, int]:
        """Return the names in a field that is a list, each with its line."""
        names = re.findall(r"[^\s,]+", self.text(key))[:_MAX_NAMES]
        own = self.fields[key] if names else None
        lines = dict(enumerate(self.lines[own.line - 1 : own.last_line], own.line)) if own else {}
        places = {word: n for n, line in reversed(lines.items()) for word in re.findall(r"[^\s,\[\]'\"]+", line)}
        return {name: places.get(name, self.line_of(key)) for name in names}

    @property
    def cut_on_line(self) -> int | None:
        """The line on which a `---` ends the frontmatter before fields that were meant to be in it."""
        head = self.lines[1 : max(self.prompt_start - 1, 1)]
        cut = next((index for index, line in enumerate(head) if "---" in line), len(head))
        return cut + 2 if any(re.match(r"[\w-]+:", line) for line in head[cut + 1 :]) else None

    @property
    def is_unreadable(self) -> bool:
        return self.problem is not None and self.problem.flaw is Flaw.UNREADABLE

    @property
    def is_forked(self) -> bool:
        """Whether it is a skill or a command that runs in a subagent."""
        return self.location.kind in {FileKind.SKILL, FileKind.COMMAND} and self.text("context").lower() == "fork"

    def text(self, key: str) -> str:
        return self.fields[key].text if key in self.fields else ""

    def value_of(self, key: str) -> Any:
        """Return a field as data. None if it is not there, or is no plain YAML."""
        if key not in self.fields:
            return None
        onward = "\n".join(self.lines[self.line_of(key) - 1 : self.prompt_start - 1])
        return (plain_value(next(filter(None, top_level_fields(onward)), "")) or {}).get(key)

    def entries(self, key: str) -> list[ToolEntry]:
        """Return the items in a list of tools."""
        if (listed := self.fields.get(key)) is None:
            return []
        first_seen: dict[tuple[str, str], int] = {}
        for number, line in enumerate(self.lines[listed.line - 1 : listed.last_line], listed.line):
            for entry in TOOL_ENTRY.findall(line):
                first_seen.setdefault(entry, number)
        return [
            ToolEntry(entry[0], entry[1], first_seen.get(entry, listed.line))
            for entry in TOOL_ENTRY.findall(listed.text)
        ]

    def with_line(self, number: int, text: str) -> Definition:
        """Return the file as it would be parsed with other text on one line."""
        lines = (*self.lines[: number - 1], text, *self.lines[number:])
        fields, prompt_start, problem = _read_frontmatter("\n".join(lines))
        return replace(self, lines=lines, fields=fields, prompt_start=prompt_start, problem=problem)

    def ignores(self, check: str, line: int) -> bool:
        return any((name, place) in self.ignored for name in (check, "*") for place in (line, None))


def read_definition(
    file: Location, settings: AuditSettings, project: Project, content: bytes | None = None
) -> Definition:
    """Read a file, or this content as if it were the file's. It never raises: what is wrong is part of the result."""
    ignored: set[tuple[str, int | None]] = set()
    for entry in settings.ignore:
        check, _, glob = entry.partition(":")
        if matches(file.path, glob or "*"):
            ignored.add((check, None))
    try:
        content = _read_bytes(file) if content is None else content
        lines, marks = _without_directives(decode(content), ignored)
        fields, prompt_start, problem = _read_frontmatter("\n".join(lines))
    except (OSError, PageError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        return Definition(file, problem=Problem(Flaw.UNREADABLE, cause), ignored=frozenset(ignored), project=project)

    if file.skill_folder_of_handout:
        # Claude Code reads the frontmatter of a skill's own file alone.
        fields, problem = {}, None
    role = _role(file, fields, marks, project, settings) if file.kind is FileKind.AGENT else Role.SUBAGENT
    encoding = "UTF-16 or UTF-32" if b"\0" in content else None
    return Definition(
        file, tuple(lines), fields, prompt_start, problem, encoding, role, frozenset(ignored), project, content
    )


def _role(file: Location, fields: dict[str, Field], marks: set[str], project: Project, settings: AuditSettings) -> Role:
    name = fields["name"].text if "name" in fields else file.path.stem
    if "teammate" in marks or any(matches(file.path, glob) or glob == name for glob in settings.teammates):
        return Role.TEAMMATE
    is_declared = "main" in marks or any(matches(file.path, glob) or glob == name for glob in settings.main)
    description = fields["description"].text if "description" in fields else ""
    says_so = re.search(rf"--agent[ =]{re.escape(name[:300])}(?![\w-])", description)
    looks_main = says_so or project.main_agent == name or "initialPrompt" in fields
    return Role.MAIN if is_declared or looks_main else Role.SUBAGENT


def _read_bytes(file: Location) -> bytes:
    if os.path.isdir(file.path):
        raise ValueError("the folder can't be entered")
    if not os.path.exists(file.path):
        raise ValueError("it is a link that leads nowhere, or lies behind one")
    if not os.path.isfile(file.path):
        raise ValueError("it is not a regular file")
    if file.kind is not FileKind.INSTRUCTIONS and link_in_text(file.path):
        raise ValueError("it is a link that was checked out as text; set git's `core.symlinks`")
    if not file.path.suffix and file.is_in_place:
        raise ValueError("it is a file where Claude Code expects a folder")
    with file.path.open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError("it is larger than the limit of 1 MB")
    return content


def _without_directives(text: str, ignored: set[tuple[str, int | None]]) -> tuple[list[str], set[str]]:
    """Take out the `ruledrift:` comments, and return the lines with the marks that those gave.

    What they ignore is added to `ignored`. One on a line of its own speaks for the file, and any other for its line.
    """
    lines, marks = text.split("\n"), set[str]()
    if "ruledrift:" not in text.lower():
        return lines, marks
    for index, line in enumerate(lines):
        if "ruledrift:" in line.lower() and (directive := DIRECTIVE.search(line[:2000].rstrip())):
            lines[index] = line[: directive.start()].rstrip()
            marks.add(directive[1].lower())
            if directive[1].lower() == "ignore":
                checks = re.findall(r"\w[\w-]*", directive[2].lower()) or ["*"]
                ignored.update((check, index + 1 if lines[index] else None) for check in checks)
    return lines, marks


def _read_frontmatter(text: str) -> tuple[dict[str, Field], int, Problem | None]:
    if match := _FRONTMATTER.match(text):
        prompt_start = match[0].count("\n") + 1
        try:
            return read_fields(match[1].partition("---")[0]), prompt_start, None
        except FrontmatterError as error:
            return (
                {},
                prompt_start,
                Problem(Flaw.BAD_FRONTMATTER, f"its frontmatter doesn't parse: {error}", error.line),
            )
    if re.match(r"---[ \t]*\n", text):
        return {}, 0, Problem(Flaw.BAD_FRONTMATTER, "its frontmatter has no closing `---`")
    misplaced = _MISPLACED.search(text[:1000])
    if misplaced and text.count("\n", 0, misplaced.start()) < 5 and "```" not in text[: misplaced.start()]:
        return {}, 0, Problem(Flaw.BAD_FRONTMATTER, "its opening `---` is not at the very start of the file")
    return {}, 0, Problem(Flaw.NO_FRONTMATTER, "it has no frontmatter")
