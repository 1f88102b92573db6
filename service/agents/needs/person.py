"""A subagent that is told to ask the user needs a way to ask."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.needs.tools import grounds_of_tools
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile
from service.agents.terms import Aspect

ASK = "AskUserQuestion"
STOP_AND_REPORT = "Tell it to stop and report the open question, so that the main conversation can ask."


@dataclass(frozen=True)
class CanAsk(Need):
    """The subagent that this line speaks to can ask the user."""

    kind = Aspect.PERSON
    check = "asks-user"

    @property
    def subject(self) -> str:
        return "to ask the user"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return profile.subagent.has(ASK), f"`{ASK}` {profile.subagent.fate(ASK).reason}"

    def doubt(self, profile: Profile) -> str | None:
        return profile.subagent.guessed.get(Aspect.TOOLS)

    def remedy(self, profile: Profile) -> str:
        return STOP_AND_REPORT

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect = "has a subagent ask the user, which it no longer can"
        grounds = grounds_of_tools([ASK], before.subagent, after.subagent)
        return Hit(self.line, effect, STOP_AND_REPORT, breaks=True, grounds=grounds)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance = profiled.file, profiled.reliance
    if file.is_agent and profiled.profile.is_main:
        return
    for spot in reliance.questions:
        # Finding a question in prose can go wrong, and `ignore` is how a project says so.
        if not (spot.text.ignores("asks-user", spot.line) or file.ignores("asks-user", 0)):
            yield CanAsk(reliance.line_of(spot))
