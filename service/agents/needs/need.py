"""What a need is, and the one function that judges it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import ClassVar

from service.agents.hit import Hit
from service.agents.profile.types import Profile
from service.agents.terms import Aspect
from storage.grounds import Grounds


class Outcome(StrEnum):
    """Worst first."""

    FAILS = "fails"
    UNTRIED = "untried"
    HOLDS = "holds"

    @classmethod
    def of(cls, holds: bool | None) -> Outcome:
        if holds is None:
            return cls.UNTRIED
        return cls.HOLDS if holds else cls.FAILS


@dataclass(frozen=True)
class Judgement:
    """How a need fares on one release, and why. An untried one may have the outcome that a guess gives it."""

    outcome: Outcome
    reason: str
    guess: Outcome | None = None

    @property
    def likely(self) -> Outcome:
        return self.guess or self.outcome

    @property
    def fails(self) -> bool:
        return self.outcome is Outcome.FAILS


@dataclass(frozen=True)
class Need(ABC):
    """One thing that one line of a file counts on."""

    kind: ClassVar[Aspect]
    # The check of the audit that reports it in words of its own, and offers a mend. Others are `unmet-need`.
    check: ClassVar[str | None] = None
    # Whether it is about a launch that the file's own reader makes.
    is_of_a_launch: ClassVar[bool] = False

    line: int
    # Whether it only follows from what the file is, and isn't written in it. It then matters only to an upgrade.
    is_implied: bool = field(default=False, kw_only=True)

    @property
    @abstractmethod
    def subject(self) -> str:
        """What is needed, in a few words, such as "to run `npm test`"."""

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells it from its file's other needs, on whichever line it stands. The watcher stores this."""
        values = (getattr(self, own.name) for own in fields(self) if own.name not in {"line", "is_implied"})
        parts = (part for value in values for part in (value if isinstance(value, tuple) else [value]))
        return (self.kind, *map(str, parts))

    @abstractmethod
    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        """Return whether the profile meets it, and why. Only `judge` calls this."""

    @abstractmethod
    def loss(self, before: Profile, after: Profile) -> Hit:
        """Return the hit for its holding on one release and failing on the other."""

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        """Return what an upgrade does to it, if anything."""
        if (judge(self, before).likely, judge(self, after).likely) == (Outcome.HOLDS, Outcome.FAILS):
            return self.loss(before, after)
        return None

    def remedy(self, profile: Profile) -> str:
        """Say what to do where it fails."""
        return ""

    def doubt(self, profile: Profile) -> str | None:
        """Say why the values that decide on it are only a guess, if they are."""
        return profile.guessed.get(self.kind)

    def grounds(self, profile: Profile) -> Grounds:
        """Return what could decide it where it is untried. A change of any of that concerns it."""
        return frozenset()

    def is_named_in(self, note: str) -> bool:
        """Whether a release note speaks of just this."""
        return False

    @property
    def as_unmet(self) -> str:
        """That it fails, in words that go on from the file's name and compare with no other release."""
        if self.subject.startswith("to "):
            return f"can't {self.subject.removeprefix('to ')}"
        return f"doesn't get {self.subject}"

    @property
    def as_untried(self) -> str:
        """That the file has this need and it was not tried, in words that go on from the file's name."""
        return f"needs {self.subject}, which was not tried"

    @property
    def never_tried(self) -> str:
        """The part of it that nothing can try, in words."""
        return ""


def judge(need: Need, profile: Profile) -> Judgement:
    """Return whether the need holds, fails or is untried. What rests on a guess is untried."""
    if need.is_of_a_launch and profile.has("Agent") is False:
        return Judgement(Outcome.UNTRIED, "It has no `Agent` tool, and so launches nothing")
    holds, reason = need.held_by(profile)
    doubt = need.doubt(profile)
    if holds is None or doubt is None:
        return Judgement(Outcome.of(holds), reason)
    return Judgement(Outcome.UNTRIED, doubt, guess=Outcome.of(holds))


def grounds_of(aspect: Aspect, *profiles: Profile) -> Grounds:
    """Return what a field rests on in any of these profiles."""
    return frozenset().union(*(profile.reasons[aspect].grounds for profile in profiles))
