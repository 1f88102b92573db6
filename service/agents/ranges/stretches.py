"""Divides a range into stretches of releases that predict alike, so that each stretch is judged once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from scrapers.errors import UsageError
from scrapers.release_number import Release
from scrapers.text.phrasing import series
from service.agents.profile.knowledge import Knowledge, knowledge_at_each
from storage.history.known_releases import newest_release, releases_from_to
from storage.history.versions import History
from storage.views.project_rules import view_to_judge

_MAX_NAMES = 5


@dataclass(frozen=True, eq=False)
class Stretch:
    """Recorded releases that predict alike, with the knowledge of the last of them."""

    releases: tuple[Release, ...]
    knowledge: Knowledge


@dataclass(frozen=True)
class ReleaseRange:
    """Every release of a range, oldest first. Those in no stretch have no whole recording."""

    releases: list[Release]
    stretches: list[Stretch]
    newest_known: Release | None

    @cached_property
    def recorded(self) -> list[Release]:
        return [release for stretch in self.stretches for release in stretch.releases]

    def in_words(self, some: Collection[Release]) -> str:
        """Name some of its releases, such as "2.1.198 to 2.1.216 and 2.1.219". Many gaps are summed up."""
        names = [name for run in self.runs_of(some) for name in _names_of_run(run)]
        if len(names) <= _MAX_NAMES:
            return series(names)
        if not set(some) <= set(self.recorded):
            return f"{len(some)} of the releases from {min(some)} to {max(some)}"
        names = []
        for run in _runs(self.recorded, some):
            has_gaps = len(run) > 2 and len(self.runs_of(run)) > 1
            names += [f"the recorded releases from {run[0]} to {run[-1]}"] if has_gaps else _names_of_run(run)
        return series(names, len(names))

    def runs_of(self, some: Collection[Release]) -> list[list[Release]]:
        """Return some of its releases, in runs that no other release interrupts."""
        return _runs(self.releases, some)


def _runs(releases: Sequence[Release], some: Collection[Release]) -> list[list[Release]]:
    return [list(run) for is_among, run in groupby(releases, set(some).__contains__) if is_among]


def _names_of_run(run: Sequence[Release]) -> list[str]:
    return [f"{run[0]} to {run[-1]}"] if len(run) > 2 else list(run)


def range_of(store: History, first: Release, last: Release) -> ReleaseRange:
    if first > last:
        raise UsageError(f"a range goes from the older release to the newer, and v{first} comes after v{last}")
    releases = releases_from_to(store, first, last)
    if not releases:
        raise UsageError(f"no release from v{first} to v{last} is in the list of published releases")
    whole = {found.release for found in store.releases.all if found.is_whole}
    recorded = [release for release in releases if release in whole]
    views = (view_to_judge(store, release) for release in recorded)
    stretches: list[Stretch] = []
    for release, knowledge in zip(recorded, knowledge_at_each(store, views), strict=True):
        is_alike = bool(stretches) and knowledge.predicts_like(stretches[-1].knowledge)
        earlier = stretches.pop().releases if is_alike else ()
        stretches.append(Stretch((*earlier, release), knowledge))
    return ReleaseRange(releases, stretches, newest_release(store))
