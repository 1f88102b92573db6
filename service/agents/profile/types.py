"""The profile's type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from scrapers.facts import Value
from scrapers.release.recording import Result
from scrapers.release.scenarios import ALIASES
from service.agents.files.hooks import Hook
from service.agents.files.inventory import GENERAL_PURPOSE
from service.agents.reliance import OwnCall, covers
from service.agents.terms import Aspect
from service.settings.audit import SessionKind
from storage.grounds import Ground, Grounds
from storage.records import INTERNAL

FOREGROUND, BACKGROUND = "foreground", "background"
BYPASS = "bypassPermissions"
MODE_ALIASES = {"manual": "default"}
REPORT_RULE = "tools.report_files_refused"
INHERIT = "inherit"
# Stands for the tools of every MCP server.
ANY_MCP = "mcp__*"
SEARCH_TOOLS = frozenset({"Glob", "Grep"})
# Those that have a value and a reason of their own. Each hook has its own, and asking a person takes a tool.
FIELDS = tuple(aspect for aspect in Aspect if aspect not in {Aspect.HOOKS, Aspect.PERSON})


class Action(StrEnum):
    """The general calls that every agent is tried with."""

    WRITE = "write"
    COMMAND = "command"
    REPORT = "report"


class SkillFate(Enum):
    """What becomes of a skill that an agent lists."""

    PRELOADED = auto()
    # In another plugin, which may or may not be installed.
    ELSEWHERE = auto()
    # It has `paths`, and no recording has such a skill.
    CONDITIONAL = auto()
    MISSING = auto()
    MANUAL = auto()
    OVER_THE_LIMIT = auto()
    FOR_SUBAGENTS_ONLY = auto()
    # In a rehearsal, for no reason that is known.
    LEFT_OUT = auto()

    @property
    def is_preloaded(self) -> bool | None:
        if self in {SkillFate.ELSEWHERE, SkillFate.CONDITIONAL}:
            return None
        return self is SkillFate.PRELOADED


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
    """Why a field has its value, or has none. `grounds` has the rules and recorded cases that it rests on."""

    words: str
    grounds: Grounds = frozenset()


class Choice(NamedTuple):
    """A model or an effort, or None, and why."""

    value: str | None
    reason: Reason

    def because(self, words: str, *grounds: Ground) -> Choice:
        """Return the same value with another reason, which also rests on these grounds. Unknown keeps its own."""
        own = self.reason.grounds | set(grounds)
        return Choice(self.value, Reason(words if self.value else self.reason.words, own))


class Decision(NamedTuple):
    """How one of a file's own calls goes, or None, and why."""

    result: Result | None
    reason: Reason


@dataclass(frozen=True)
class Firing:
    """Whether a hook fires, or None, and why."""

    fires: bool | None
    reason: Reason
    # The fields that its input can have, by the tool that it fired for. An event without a tool has "".
    fields: dict[str, frozenset[str]] = field(default_factory=dict)
    # The arguments of a launch that this session doesn't offer, so that a hook on launches never gets them.
    withheld: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ToolFate:
    """Whether an agent has a tool in each place. None is unknown. `reason` goes on from the tool's name."""

    tool: str
    foreground: bool | None
    background: bool | None
    reason: str
    cause: ToolCause = ToolCause.GIVEN
    rule: str | None = None
    # The variable that brings it back, if one does.
    switch: str = field(default="", metadata=INTERNAL)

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

    @property
    def in_words(self) -> str:
        if self.runs is None:
            return "Unknown"
        if self.can_wait is None:
            return f"In the {self.runs}"
        waiting = "can be waited for" if self.can_wait else "can't be waited for"
        return f"In the {self.runs}, and {waiting}"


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
class Launching:
    """What becomes of the launches that a file makes. None is unknown."""

    # The profile of the agent that a name starts, and the model that an alias gives it.
    agent: Callable[[str], Profile]
    model: Callable[[str], Choice]
    # By their rules.
    limits: dict[str, Value] = field(default_factory=dict)
    # Whether it can wait for a subagent, and whether the result of one in the background reaches it in a later turn.
    can_wait: bool | None = None
    hears_later: bool | None = None
    # Whether a launch may set a `mode`, and since when it may not; and whether its `model` may be a full id.
    takes_mode: bool | None = None
    ignores_mode_since: str = ""
    takes_model_id: bool | None = None
    # Whether a plugin's agent is found by its bare name: in a launch, and in a forked skill's `agent`.
    takes_bare_name: bool | None = None
    takes_bare_name_in_skill: bool | None = None


@dataclass(frozen=True)
class Profile:
    """What an agent gets in one kind of session. None is unknown, and `reasons` says why.

    The main conversation has one too, by which the skills, commands and hooks that run in it are judged.
    """

    launching: Launching
    session: SessionKind = SessionKind.INTERACTIVE
    is_main: bool = False
    # A plugin's author can't change the settings of its users.
    is_in_plugin: bool = False
    # The built-in agent that it is, or runs in.
    built_in: str | None = None
    # The fields that take effect: a forked skill has some of its agent's, and a plugin's agent goes without some.
    frontmatter: dict[str, str] = field(default_factory=dict)
    loads: bool | None = None
    load_failure: LoadFailure | None = None
    model: str | None = None
    # `none` where none is sent.
    effort: str | None = None
    tools: tuple[ToolFate, ...] = ()
    place: Place = Place()
    # Only for the calls that it has a tool for.
    calls: dict[Action, Result | None] = field(default_factory=dict)
    own_call: Callable[[OwnCall], Decision] = lambda _: Decision(None, Reason("It was not tried"))
    hook: Callable[[Hook], Firing] = lambda _: Firing(None, Reason("It was not tried"))
    context: dict[str, bool | None] = field(default_factory=dict)
    # What decides whether one of those things reaches it. Only an upgrade that takes one away asks.
    context_grounds: Callable[[str], Grounds] = lambda _: frozenset()
    skills: dict[str, SkillFate] = field(default_factory=dict)
    reasons: dict[Aspect, Reason] = field(default_factory=dict)
    # Set where it asks to bypass permissions and its parent doesn't: since when that is refused.
    bypass_refused_since: str = ""
    rehearsed: frozenset[Aspect] = frozenset()
    # The values that are only a guess, each with why: a rehearsal didn't show them, or they are another release's.
    guessed: dict[Aspect, str] = field(default_factory=dict)

    @property
    def subagent(self) -> Profile:
        """Who carries out the file's words for a subagent: itself, or else an agent with no restrictions."""
        return self.launching.agent(GENERAL_PURPOSE) if self.is_main else self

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


def family_of(model: str) -> str | None:
    """Return the alias of the family that a model's id names."""
    return next((alias for alias in ALIASES if alias in model.lower()), None)
