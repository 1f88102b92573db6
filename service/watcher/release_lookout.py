"""A release's turn: record it, and hand on how it differs from the last that people heard of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from scrapers.errors import MeasureError, RuledriftError
from scrapers.release.measurement import Measurement, partial_error
from scrapers.release.program import Program
from scrapers.release_number import Release
from scrapers.text.phrasing import counted
from service.watcher import news
from service.watcher.runner import Lookout, Turn
from storage.change_key import is_among
from storage.changes import Change, keys_meant_by
from storage.db import marks
from storage.diff.ranges import lasting_changes
from storage.history import upkeep
from storage.history.releases import steps_between
from storage.history.versions import History
from storage.records import to_json
from storage.watch import RECORDING, Batch, ReleaseState, load_mark

# A release that can't be recorded is a large download, so once that is announced it is tried less often.
_RETRY_DOWNLOAD_AFTER = timedelta(hours=12)
_ANY_RELEASE = "*"


@dataclass
class ReleaseLookout(Lookout[ReleaseState]):
    """Watches the program that RULEDRIFT_MEASURE names."""

    # What a failure is charged to. A process that was killed left no word of its release.
    _trying: str | None = _ANY_RELEASE

    failing = "release.failing"
    recovered = "release.recovered"
    is_slow = True

    @property
    def name(self) -> str:
        return RECORDING

    def load(self, connection: Connection) -> ReleaseState:
        return load_mark(connection, ReleaseState, ReleaseState.mark())

    def save(self, connection: Connection, state: ReleaseState) -> None:
        marks.save(connection, ReleaseState.mark(), to_json(state))

    def look(self, state: ReleaseState, now: datetime) -> Turn[ReleaseState]:
        settings, self._trying = self.installation.settings, None
        source, state = settings.measure or "", replace(state, checked_at=now)
        program = Program(source, stop=self.stop, needs_sandbox=settings.sandbox)
        release = program.release
        with self.installation.history() as store:
            recorded = [measurement.release for measurement in store.releases.all]
            old = baseline(state, source, release, store.releases.newest_bundled, recorded)
            is_known = release in state.announced and store.releases.is_recorded(release)
        if is_known:
            changes = self._changes(old, release)
            detail = f"v{release} again, with {counted(len(changes), 'change')}" if old else f"still v{release}"
            return self._turn(having_seen(state, source, release), detail, Batch(old or release, release, now, changes))
        if program.is_download and is_resting(state, release, now):
            return Turn(state, f"v{release} is not tried again yet")

        self._trying = release
        found, changes = self._record(program, old)
        told = keys_meant_by(self._partly_told(state, old, release), changes)
        changes = tuple(change for change in changes if not is_among(change.key, told))
        batch = Batch(old or found.release, found.release, now, changes)
        with self.installation.history() as store:
            lost = store.releases.lost_by(found)
        if lost:
            # What it did see is told now, and the rest once a try has seen it.
            partly = replace(state, partly_told=(*state.partly_told, *(change.key or "" for change in changes)))
            batch = batch if changes else replace(batch, old=found.release)
            return replace(self._turn(partly, "", batch, found), failure=partial_error(found, lost))
        detail = (
            f"measured v{found.release}, with {counted(len(changes), 'change')}"
            if old
            else f"measured v{found.release}"
        )
        detail += f", under {program.sandbox.name}" if program.sandbox else ", with no sandbox"
        return self._turn(having_seen(state, source, found.release), detail, batch, found)

    def failed(self, state: ReleaseState, error: RuledriftError, now: datetime) -> Turn[ReleaseState]:
        return Turn(replace(state, checked_at=now, tried=self._trying, tried_at=now), f"failed: {error}")

    def _turn(
        self, state: ReleaseState, detail: str, batch: Batch, found: Measurement | None = None
    ) -> Turn[ReleaseState]:
        # A project can break where no rule of ours moved.
        batch = replace(batch, needs_verdicts=bool(self.installation.settings.agents))

        def write(store: History) -> None:
            if found:
                upkeep.save_recording(store, found)
            if batch.old != batch.new and (batch.changes or batch.needs_verdicts):
                news.add(store, batch)

        return Turn(state, detail, write=write)

    def _record(self, program: Program, old: Release | None) -> tuple[Measurement, tuple[Change, ...]]:
        """Record the program, twice if it differs from the old release, and return it with how it does."""
        with program.fetched() as path:
            found = program.record(path)
            changes = self._changes(old, found.release, found)
            if any(change.is_material for change in changes):
                found = confirmed(found, program.record(path), changes)
                changes = self._changes(old, found.release, found)
        return found, changes

    def _partly_told(self, state: ReleaseState, old: Release | None, release: Release) -> list[str]:
        """Return the keys that earlier tries have told of.

        Release 1.3 had other keys for statements. Where the state has those, the stored try shows what they meant.
        """
        stored = [change.key or "" for change in self._changes(old, release)] if state.partly_told else []
        has_other_keys = any(key.endswith(f"@{release}") and key not in stored for key in state.partly_told)
        return [*state.partly_told, *(stored if has_other_keys else ())]

    def _changes(self, old: Release | None, new: Release, *unsaved: Measurement) -> tuple[Change, ...]:
        if old is None:
            return ()
        with self.installation.history() as store:
            return tuple(lasting_changes(steps_between(old, new, store.releases.steps_with(*unsaved))))


def baseline(
    state: ReleaseState, source: str, release: Release, newest_bundled: Release | None, recorded: Sequence[Release]
) -> Release | None:
    """Return the release to compare this one with. None where people have heard all that it could tell them."""
    if not state.announced:
        earlier = [own for own in recorded if own < release]
        if newest_bundled:
            return newest_bundled if newest_bundled in earlier else None
        return max(earlier, default=None)
    # An older program on another host is no downgrade, so each source has its own last release.
    last = state.by_source.get(source) if state.by_source else state.release
    if last and release <= last:
        return last if release < last else None
    heard = max(filter(None, [state.went_back_to or max(state.announced), last]))
    return heard if heard < release else None


def having_seen(state: ReleaseState, source: str, release: Release) -> ReleaseState:
    """Return the state after a whole recording of the release has been announced."""
    announced, last = tuple(sorted({*state.announced, release})), state.by_source.get(source)
    went_back_to = state.went_back_to
    if last and last != release and (release < last or (went_back_to and release > went_back_to)):
        went_back_to = release if release < announced[-1] else None
    return replace(
        state,
        release=release,
        outage=None,
        announced=announced,
        by_source=state.by_source | {source: release},
        went_back_to=went_back_to,
        partly_told=(),
    )


def is_resting(state: ReleaseState, release: Release, now: datetime) -> bool:
    """Whether the release has failed so often, and so lately, that it is not fetched again yet."""
    is_known_to_fail = state.outage and state.outage.announced_at and state.tried in {release, _ANY_RELEASE}
    return bool(is_known_to_fail and timedelta(0) <= now - (state.tried_at or now) < _RETRY_DOWNLOAD_AFTER)


def confirmed(first: Measurement, second: Measurement, changes: Sequence[Change]) -> Measurement:
    """Keep only what both runs show. Raises MeasureError if they differ on a rule that has changed."""
    assert first.recording and second.recording
    agreed = first.with_recording(first.recording.agreed_with(second.recording))
    unsure = [
        change.rule for change in changes if change.rule and agreed.value(change.rule) != first.value(change.rule)
    ]
    if unsure:
        raise MeasureError(f"two runs of v{first.release} gave different results for {', '.join(unsure)}")
    return agreed
