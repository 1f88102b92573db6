"""Which release the projects are judged on, and from which one each of them comes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scrapers.release_number import Release
from service.settings import Settings
from storage.history.known_releases import newest_release
from storage.history.versions import History
from storage.standings import Standing
from storage.watch import Batch, ReleaseState, load_mark


@dataclass(frozen=True)
class Course:
    """The last move of a Claude Code that updates itself: from `previous` to `release`."""

    previous: Release
    release: Release
    # Whether the watched program went back to `release`, so that whoever follows it does too.
    is_rollback: bool = False

    @classmethod
    def of(cls, batch: Batch) -> Course:
        return cls(batch.old, batch.new, is_rollback=batch.new < batch.old)

    def start_for(self, before: Standing | None) -> Release:
        """Return the release that a project with no pin comes from. No release since its last verdict is skipped."""
        if before is None:
            return self.previous
        has_moved_on = before.is_whole and before.release != self.release and not before.pin
        start = before.release if before.release and has_moved_on else before.start
        if start > self.release and not self.is_rollback:
            return self.previous
        return start


def current_course(store: History, settings: Settings, waiting: Sequence[Batch]) -> Course | None:
    """Return the move to the watched release, or else to the newest known one. None while no release is known."""
    state = ReleaseState()
    if settings.measure:
        state = load_mark(store.connection, ReleaseState, ReleaseState.mark())
    release = _watched_release(state) if settings.measure else newest_release(store)
    if release is None:
        return None
    unjudged = [batch.old for batch in waiting if batch.needs_verdicts and batch.old < release]
    announced = [other for other in state.announced if other < release]
    recorded = [found.release for found in store.releases.all if found.is_whole and found.release < release]
    previous = min(unjudged) if unjudged else max(announced or recorded or [release])
    return Course(previous, release, is_rollback=state.went_back_to == release)


def _watched_release(state: ReleaseState) -> Release | None:
    """Return the release that RULEDRIFT_MEASURE gives. A newer one counts even while its recording fails."""
    announced = state.went_back_to or max(state.announced, default=state.release)
    failing = Release.parse(state.tried or "") if state.outage else None
    return max(filter(None, (announced, failing)), default=None)
