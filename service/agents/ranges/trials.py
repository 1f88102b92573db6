"""Judges each need of one file on each stretch of a range."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from service.agents.hit import Hit
from service.agents.needs import needs_of
from service.agents.needs.loads import Loads
from service.agents.needs.need import Judgement, Need, Outcome, judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile
from service.agents.ranges.stretches import Stretch


class Trial(NamedTuple):
    """How a need fares on one stretch, in one kind of session."""

    stretch: Stretch
    profile: Profile
    judgement: Judgement


class Loss(NamedTuple):
    """A trial that fails, one on another stretch that doesn't, and what a move from that one would break."""

    failed: Trial
    other: Trial
    hit: Hit


@dataclass(frozen=True)
class NeedAcrossRange:
    """One need, with all its trials."""

    need: Need
    trials: list[Trial]

    def with_outcome(self, outcome: Outcome) -> list[Trial]:
        return [trial for trial in self.trials if trial.judgement.outcome is outcome]

    def losses(self) -> Iterator[Loss]:
        """Yield where it fails though it need not. What counts as a break is the need's to say, as in an upgrade."""
        others = self.with_outcome(Outcome.HOLDS) or self.with_outcome(Outcome.UNTRIED)
        newest_other = {trial.profile.session: trial for trial in others}
        for failed in self.with_outcome(Outcome.FAILS):
            other = newest_other.get(failed.profile.session)
            hit = other and self.need.hit(other.profile, failed.profile)
            if other and hit and hit.breaks and not self.need.doubt(other.profile):
                yield Loss(failed, other, hit)


def needs_across(file_on: Mapping[Stretch, ProfiledFile]) -> Iterator[NeedAcrossRange]:
    """Yield each need that the file has on any stretch. Where the file doesn't load, only that is judged."""
    needs = dict.fromkeys(need for profiled in file_on.values() for need in needs_of(profiled))
    read_on = {stretch: profiled for stretch, profiled in file_on.items() if profiled.is_read}
    profiles = [(stretch, profile) for stretch, profiled in read_on.items() for profile in profiled.profiles]
    loading = [(stretch, profile) for stretch, profile in profiles if profile.loads is not False]
    for need in needs:
        judged_on = profiles if isinstance(need, Loads) else loading
        if judged_on:
            yield NeedAcrossRange(
                need, [Trial(stretch, profile, judge(need, profile)) for stretch, profile in judged_on]
            )
