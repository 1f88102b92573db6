"""The calls that a file may count on and doesn't spell out as orders. Nothing tries them, and the answer says so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scrapers.text.phrasing import clip, first_few
from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Action, Profile
from service.agents.reliance import CallKind
from service.agents.terms import Aspect
from storage.grounds import Case, Column, Grounds

# The tools that ask for permission, besides those that write or run commands.
_ASKING_TOOLS = ("mcp__", "WebFetch", "WebSearch")


@dataclass(frozen=True)
class LooseCalls(Need):
    """All such calls of one file. `sources` says where they are, in words."""

    kind = Aspect.CALLS

    sources: tuple[str, ...]

    @property
    def subject(self) -> str:
        return f"any other calls that come of {first_few(self.sources, 5)}"

    @property
    def as_untried(self) -> str:
        return f"may make calls that were not tried, since it doesn't spell them out: see {first_few(self.sources, 5)}"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return None, "Only a call that it orders, and spells out whole, can be tried"

    def grounds(self, profile: Profile) -> Grounds:
        is_in_worktree = profile.frontmatter.get("isolation") == "worktree"
        return frozenset({Case(Column.CALLS, "worktree")} if is_in_worktree else ())

    def loss(self, before: Profile, after: Profile) -> Hit:
        raise AssertionError("a need that never holds can't be lost")


def read(profiled: ProfiledFile) -> Iterator[Need]:
    if sources := tuple(dict.fromkeys(_sources(profiled))):
        yield LooseCalls(profiled.file.line_for("tools"), sources, is_implied=True)


def _sources(profiled: ProfiledFile) -> Iterator[str]:
    file, reliance = profiled.file, profiled.reliance
    actions = profiled.profile.subagent.calls
    possible = {CallKind.COMMAND: Action.COMMAND in actions, CallKind.WRITE: Action.WRITE in actions}
    for kind, spot in reliance.loose_calls:
        if possible[kind]:
            yield f"line {spot.line}" if spot.text is file else f"`{spot.text.location.path.name}`"
    if not file.runs_as_subagent:
        return
    for name in profiled.agent.skills if possible[CallKind.COMMAND] else ():
        skill = profiled.inventory.skill(name, file)
        if skill and profiled.profiler.profiled(skill).reliance.runs_commands:
            yield f"the skill `{clip(name, 60)}`"
    called = {call.target for call in reliance.calls}
    for tool in reliance.needed_tools:
        if tool.startswith(_ASKING_TOOLS) and tool not in called:
            yield f"`{clip(tool, 80)}`"
