"""The profile's type."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from scrapers.facts import Value
from scrapers.release.recording import Result
from service.agents.reliance import covers

FOREGROUND, BACKGROUND = "foreground", "background"
CLAUDE_MD, GIT_STATUS = "CLAUDE.md", "git status"
# The marks by which a request shows that these have reached it.
MARKS = {CLAUDE_MD: "claude_md", GIT_STATUS: "git_status"}
# Stands for the tools of every MCP server.
ANY_MCP = "mcp__*"


class Aspect(StrEnum):
    """The fields of a profile."""

    LOADS = "loads"
    MODEL = "model"
    EFFORT = "effort"
    TOOLS = "tools"
    PLACE = "place"
    CALLS = "calls"
    CONTEXT = "context"


class Action(StrEnum):
    """What an agent is tried with."""

    WRITE = "write"
    COMMAND = "command"
    REPORT = "report"


class ToolCause(StrEnum):
    """Why an agent has a tool, or goes without it."""

    GIVEN = "given"
    NOT_LISTED = "not_listed"
    DISALLOWED = "disallowed"
    NO_SUCH_TOOL = "no_such_tool"
    RETIRED = "retired"
    # By a rule or by the settings, wherever it runs.
    REMOVED = "removed"
    NESTING_OFF = "nesting_off"
    BACKGROUND = "background"
    NOT_OFFERED = "not_offered"


class LoadFailureKind(StrEnum):
    """What keeps a file from running as written."""

    UNREADABLE = "unreadable"
    SKIPPED = "skipped"
    SHADOWED = "shadowed"
    DENIED = "denied"
    NO_TOOLS = "no_tools"


class Reason(NamedTuple):
    """Why a field has its value, or has none. `grounds` has the rules, members and scenarios that it rests on."""

    words: str
    grounds: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ToolFate:
    """Whether an agent has a tool in each place. None is unknown. `reason` goes on from the tool's name."""

    tool: str
    foreground: bool | None
    background: bool | None
    reason: str
    cause: ToolCause = ToolCause.GIVEN
    rule: str | None = None

    def kept_in(self, place: str | None) -> bool | None:
        if place is None and self.foreground != self.background:
            return None
        return self.background if place == BACKGROUND else self.foreground


@dataclass(frozen=True)
class Place:
    """Where an agent runs by default. In the background, also how its prompts and its result reach its caller."""

    runs: str | None = None
    can_wait: bool | None = None
    permission_prompts: str | None = None
    result: str | None = None


@dataclass(frozen=True)
class LoadFailure:
    """Why a file doesn't run. `cause` is a clause, `subject` the field at fault, and `since` reads "from v2.1.9"."""

    kind: LoadFailureKind
    cause: str
    fix: str
    line: int = 1
    subject: str = ""
    rule: str | None = None
    scenario: str | None = None
    since: str = ""


@dataclass(frozen=True)
class Profile:
    """What an agent gets in an interactive session. None is unknown, and `reasons` says why.

    The main conversation has one too, by which the skills and commands that run in it are judged.
    """

    loads: bool | None = None
    model: str | None = None
    # `none` where none is sent.
    effort: str | None = None
    tools: tuple[ToolFate, ...] = ()
    place: Place = Place()
    # Only for the calls that it has a tool for.
    calls: dict[Action, Result | None] = field(default_factory=dict)
    context: dict[str, bool | None] = field(default_factory=dict)
    reasons: dict[Aspect, Reason] = field(default_factory=dict)
    load_failure: LoadFailure | None = None
    # Whether each skill that it lists is preloaded; and by their rules, the limits on the subagents that it starts.
    skills: dict[str, bool | None] = field(default_factory=dict)
    limits: dict[str, Value] = field(default_factory=dict)
    # What a headless session gives it, where that differs.
    headless: Profile | None = None
    rehearsed: frozenset[Aspect] = frozenset()

    @cached_property
    def fates(self) -> dict[str, ToolFate]:
        return {fate.tool: fate for fate in self.tools}

    def fate(self, tool: str) -> ToolFate:
        """Return what becomes of a tool, also of one that only its server's entry stands for."""
        if tool in self.fates:
            return self.fates[tool]
        entries = sorted((name for name in self.fates if name.startswith("mcp__")), key=len, reverse=True)
        entry = next((name for name in entries if covers([name], tool)), None)
        return (
            self.fates[entry]
            if entry
            else ToolFate(
                tool, foreground=False, background=False, reason="is not in its `tools`", cause=ToolCause.NOT_LISTED
            )
        )

    def has(self, tool: str) -> bool | None:
        """Whether it has the tool where it runs by default."""
        return self.fate(tool).kept_in(self.place.runs)
