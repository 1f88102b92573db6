"""A check: the page, and then what is known of releases."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from scrapers.errors import NoAnswerError
from scrapers.http import exchange, status_line
from service.answers.blindness import blind_witnesses
from service.watcher.announcing import announce
from service.watcher.notes_lookout import NotesLookout
from service.watcher.page_lookout import PageLookout, PageTurn
from service.watcher.runner import Runner, Turn
from storage.changes import Change
from storage.history.pages import CheckOutcome
from storage.watch import RECORDING, Hold, NotesState, ReleaseState, WatchState, load_mark, load_state

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckResult:
    """What came of one check of the page."""

    page: str
    outcome: CheckOutcome
    detail: str
    version_id: int | None = None
    # What was announced.
    changes: tuple[Change, ...] = ()
    alerts: tuple[str, ...] = ()
    held: Hold | None = None


@dataclass(frozen=True)
class ReleaseResult:
    """What came of the notes' turn and of the release's, in words. None where there was none."""

    notes: str | None
    release: str | None


class Watcher(Runner):
    """Checks the three witnesses."""

    def check(self) -> CheckResult:
        result = self.check_if(None)
        assert result is not None
        return result

    def check_if(self, is_due: Callable[[WatchState], bool] | None) -> CheckResult | None:
        """Check the page. Checks take turns, and `is_due` is asked of a scheduled one when its turn has come."""
        turn = self.run(PageLookout(self.installation, self.stop, is_scheduled=is_due is not None), is_due)
        if not isinstance(turn, PageTurn):
            return None
        check, types = turn.check, tuple(alert.event["type"] for alert in turn.alerts)
        fields = {"outcome": check.outcome, "version_id": turn.version_id, "alerts": types, "seconds": check.seconds}
        level = logging.WARNING if check.outcome is CheckOutcome.FAILED else logging.INFO
        log.log(level, "check %s: %s", check.outcome, check.detail, extra={"fields": fields})
        address, hold = self.installation.settings.address, turn.state.flapping.hold
        return CheckResult(address, check.outcome, check.detail, turn.version_id, turn.changes, types, hold)

    def check_releases(self, unless_within: timedelta = timedelta(0), *, records: bool = True) -> ReleaseResult:
        """Read the notes and then record the program, so that what both say of a release is one alert."""
        installation, settings, now = self.installation, self.installation.settings, self.clock()

        def is_due(state: NotesState | ReleaseState) -> bool:
            return not (state.checked_at and timedelta(0) <= now - state.checked_at < unless_within)

        with installation.database.read() as connection:
            is_paused = load_state(connection, installation.page).paused_until(now) and not settings.changelog_url
            reads = settings.changelog and not is_paused
            records &= bool(settings.measure)
            is_reading_due = reads and is_due(load_mark(connection, NotesState, NotesState.mark(installation.page)))
            is_recording_due = records and is_due(load_mark(connection, ReleaseState, ReleaseState.mark()))
        notes = release = None
        if reads and (is_reading_due or is_recording_due):
            notes = _logged(
                "notes", self.run(NotesLookout(installation, self.stop), None if is_recording_due else is_due)
            )
        if records and (is_reading_due or is_recording_due):
            from service.watcher.release_lookout import ReleaseLookout

            release = _logged("release", self.run(ReleaseLookout(installation, self.stop), None if notes else is_due))
        # A process that is recording announces when it is done.
        if not (settings.measure and installation.database.is_locked(RECORDING)):
            look_within = timedelta(0) if notes or release else unless_within
            announce(installation, self.clock(), self.stop, look_within, may_rehearse=records)
        return ReleaseResult(notes, release)

    def send_heartbeat(self) -> None:
        """Tell the monitor that all is well, unless the notes or the releases have long been out of sight."""
        url = self.installation.settings.heartbeat_url
        if url and not blind_witnesses(self.installation):
            try:
                response = exchange(
                    lambda client: client.send(client.build_request("GET", url), stream=True), 10, self.stop
                )
                problem = None if response.is_success else status_line(response)
            except NoAnswerError as error:
                problem = str(error)
            if problem:
                log.warning("heartbeat failed: %s", problem)


def _logged(witness: str, turn: Turn[NotesState] | Turn[ReleaseState] | None) -> str | None:
    if turn:
        log.log(logging.WARNING if turn.state.outage else logging.INFO, "%s: %s", witness, turn.detail)
    return turn.detail if turn else None
