"""What a change is about, and what a value of a profile rests on. Where the two meet, the change is its cause."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple


class Column(StrEnum):
    """What a recording holds for each scenario."""

    OUTCOME = "outcome"
    MODEL = "model"
    EFFORT = "effort"
    THINKING = "thinking"
    CACHE = "cache"
    SKILLS = "skills"
    CALLS = "calls"
    TOOLS = "tools"
    MARKS = "marks"
    AGENTS = "agents"
    # Those of a launch. They are recorded once for each session, which then stands in the scenario's place.
    PARAMETERS = "parameters"


class RulePart(NamedTuple):
    """A rule, or one member of it."""

    rule: str
    member: str = ""


class Case(NamedTuple):
    """One value of one scenario, or one member of that: a tool, a call or a marked file."""

    column: Column
    scenario: str
    member: str = ""

    @property
    def name(self) -> str:
        """Its name in a key, such as `name-colon.launch`. People commit these, so none may ever change."""
        if self == DEFAULT_MODEL:
            return "session.model"
        if self.column is Column.AGENTS:
            return f"built-in.{self.member}"
        if self.column is Column.PARAMETERS:
            return f"launch.{self.member}"
        if self.column in {Column.TOOLS, Column.MARKS}:
            return f"{self.scenario}.{_MEMBER_NAMES.get(self.member, self.member)}"
        return f"{self.scenario}.{'launch' if self.column is Column.OUTCOME else self.column}"


Ground = RulePart | Case
Grounds = frozenset[Ground]

# The model of a session that sets none, as the first scenario of such a session inherits it.
DEFAULT_MODEL = Case(Column.MODEL, "project-bypassPermissions")

# The tools of our own MCP servers, whose names would mean nothing to a reader.
OWN_SERVER, INLINE_SERVER, OTHER_SERVER = "mcp__probe__mark", "mcp__inline__mark", "mcp__probe__more__mark"
_MEMBER_NAMES = {OWN_SERVER: "server", INLINE_SERVER: "inline-server", OTHER_SERVER: "other-server"}


def narrowed(grounds: Iterable[Ground], member: str) -> Grounds:
    """Return the grounds as far as they are about one member. Those that name a member stay as they are."""
    return frozenset(ground if ground.member else ground._replace(member=member) for ground in grounds)


def have_in_common(some: Iterable[Ground], others: Collection[Ground]) -> bool:
    return any(_meet(one, other) for one in some for other in others)


def _meet(one: Ground, other: Ground) -> bool:
    """Whether the two are about the same thing. One that names no member is about them all."""
    if one.member and other.member:
        return one == other
    return one[:-1] == other[:-1]
