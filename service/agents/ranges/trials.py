"""Judges each need of one file on each stretch of a range."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from service.agents.files.definition import Definition
from service.agents.hit import Hit
from service.agents.needs import needs_of
from service.agents.needs.loads import Loads
from service.agents.needs.need import Judgement, Need, Outcome, judge
from service.agents.profile.types import Profile
from service.agents.ranges.stretches import Stretch
from service.agents.workspace import Workspace
from service.settings.audit import SessionKind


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

    def failing_sessions(self, stretch: Stretch) -> tuple[SessionKind, ...]:
        return tuple(trial.profile.session for trial in self.with_outcome(Outcome.FAILS) if trial.stretch is stretch)

    def losses(self) -> Iterator[Loss]:
        """Yield where it fails though it need not. What counts as a break is the need's to say, as in an upgrade."""
        others = self.with_outcome(Outcome.HOLDS) or self.with_outcome(Outcome.UNTRIED)
        newest_other = {trial.profile.session: trial for trial in others}
        for failed in self.with_outcome(Outcome.FAILS):
            other = newest_other.get(failed.profile.session)
            hit = other and self.need.hit(other.profile, failed.profile)
            if other and hit and hit.breaks and not self.need.doubt(other.profile):
                yield Loss(failed, other, hit)


class FileOnStretch(NamedTuple):
    """A file's needs on one stretch, and its profile in each kind of session. One that is not read has neither."""

    file: Definition
    stretch: Stretch
    needs: list[Need]
    profiles: list[Profile]


def files_on(workspace: Workspace, stretch: Stretch) -> list[FileOnStretch]:
    return [
        FileOnStretch(profiled.file, stretch, needs_of(profiled), profiled.profiles if profiled.is_read else [])
        for profiled in workspace.profiled_files(stretch.knowledge)
    ]


def needs_across(versions: Sequence[FileOnStretch]) -> Iterator[NeedAcrossRange]:
    """Yield each need that one file has on any stretch. Where the file doesn't load, only that is judged."""
    needs = dict.fromkeys(need for version in versions for need in version.needs)
    profiles = [(version.stretch, profile) for version in versions for profile in version.profiles]
    loading = [(stretch, profile) for stretch, profile in profiles if profile.loads is not False]
    for need in needs:
        judged_on = profiles if isinstance(need, Loads) else loading
        if judged_on:
            yield NeedAcrossRange(
                need, [Trial(stretch, profile, judge(need, profile)) for stretch, profile in judged_on]
            )
