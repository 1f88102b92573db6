"""The one line that every witness takes: its turn, a look, one commit. Any failure is counted here."""

from __future__ import annotations

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import ClassVar, Generic, TypeVar

from sqlalchemy import Connection

from scrapers.errors import MeasureError, RuledriftError, StoppingError
from service.alerts import audience, events
from service.installation import Installation
from storage import times
from storage.db import marks
from storage.db.database import Lock, OvertakenError, StorageError
from storage.history.versions import History
from storage.outbox import Alert
from storage.watch import NotesState, Outage, ReleaseState, WatchState, begun_mark

log = logging.getLogger(__name__)

# How often a failure that lasts is announced again.
REMINDER = timedelta(days=1)

S = TypeVar("S", WatchState, ReleaseState, NotesState)


@dataclass(frozen=True)
class Turn(Generic[S]):
    """What follows from one look. `write` stores what was seen, in the transaction that stores the rest."""

    state: S
    detail: str
    alerts: Sequence[Alert] = ()
    write: Callable[[History], None] = lambda _: None
    # For a look that saw only a part: why. What it saw is stored, and it counts as a failure all the same.
    failure: RuledriftError | None = None


@dataclass
class Lookout(ABC, Generic[S]):
    """Watches one witness: it knows how to look, and what to remember."""

    installation: Installation
    stop: threading.Event

    # The event for a failure that lasts; and the one for its end, unless the look itself sends that.
    failing: ClassVar[str]
    recovered: ClassVar[str | None] = None
    # A turn that takes minutes is noted when it begins, so that a process that is killed in it is missed.
    is_slow: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str:
        """Its name, which is also that of its lock."""

    @abstractmethod
    def load(self, connection: Connection) -> S: ...

    @abstractmethod
    def save(self, connection: Connection, state: S) -> None: ...

    @abstractmethod
    def look(self, state: S, now: datetime) -> Turn[S]:
        """Fetch, observe, compare and decide, writing nothing. A good look ends the outage."""

    @abstractmethod
    def failed(self, state: S, error: RuledriftError, now: datetime) -> Turn[S]:
        """Return the turn that records a failure, which `state` has already counted."""


@dataclass(frozen=True)
class Runner:
    """Takes lookouts through their turns."""

    installation: Installation
    clock: Callable[[], datetime] = times.now
    stop: threading.Event = field(default_factory=threading.Event)

    def run(self, lookout: Lookout[S], is_due: Callable[[S], bool] | None = None) -> Turn[S] | None:
        """Take one turn. None if it was not due when the turn had come, or is slow and another process is at it."""
        database = self.installation.database
        with (database.exclusive_if_free if lookout.is_slow else database.exclusive)(lookout.name) as lock:
            if lock is None:
                return None
            with suppress(OvertakenError):
                return self._turn(lookout, lock, is_due)
            return None if lookout.is_slow else self._turn(lookout, lock, is_due)

    def _turn(self, lookout: Lookout[S], lock: Lock, is_due: Callable[[S], bool] | None) -> Turn[S] | None:
        """Look and commit, with the lock held. A look that fails is committed as a failure."""
        with self.installation.database.read() as connection:
            state, was_begun = lookout.load(connection), marks.load(connection, begun_mark(lookout.name))
        if was_begun:
            killed = MeasureError("the last try never ended: its process was killed, perhaps for lack of memory")
            state = self._commit(lookout, lock, state, self._failed(lookout, state, killed)).state
        elif is_due and not is_due(state):
            return None
        self._note_begun(lookout, is_begun=True)
        try:
            return self._commit(lookout, lock, state, self._looked(lookout, state))
        except StoppingError:
            self._note_begun(lookout, is_begun=False)
            raise
        except StorageError:
            raise
        except Exception as error:
            return self._commit(lookout, lock, state, self._failed(lookout, state, _explained(error)))

    def _looked(self, lookout: Lookout[S], state: S) -> Turn[S]:
        turn: Turn[S] = lookout.look(state, self.clock())
        if turn.failure:
            failed = self._failed(lookout, replace(turn.state, outage=state.outage), turn.failure)
            return replace(failed, write=turn.write)
        if lookout.recovered and state.outage and state.outage.announced_at and turn.state.outage is None:
            alert = self._alert(lookout.recovered, failures=state.outage.failures, since=state.outage.since)
            return replace(turn, alerts=[*turn.alerts, alert])
        return turn

    def _alert(self, kind: str, **facts: object) -> Alert:
        with self.installation.database.read() as connection:
            everyone = audience.with_everyone(self.installation.settings, connection, self.installation.page)
        return events.watcher_alert(everyone, events.new_alert_ref(self.clock()), kind, **facts)

    def _note_begun(self, lookout: Lookout[S], *, is_begun: bool) -> None:
        if lookout.is_slow:
            with self.installation.database.write() as connection:
                marks.save(connection, begun_mark(lookout.name), is_begun or None)

    def _failed(self, lookout: Lookout[S], state: S, error: RuledriftError) -> Turn[S]:
        now = self.clock()
        outage = Outage.after_failure(state.outage, str(error), now)
        if not outage.is_due(now, REMINDER):
            return lookout.failed(replace(state, outage=outage), error, now)
        facts = outage.facts() | ({"last_success_at": state.last_success_at} if isinstance(state, WatchState) else {})
        alert = self._alert(lookout.failing, **facts)
        return replace(
            lookout.failed(replace(state, outage=replace(outage, announced_at=now)), error, now), alerts=[alert]
        )

    def _commit(self, lookout: Lookout[S], lock: Lock, before: S, turn: Turn[S]) -> Turn[S]:
        installation = self.installation
        with installation.writing() as store:
            connection = store.connection
            if not lock.is_held(connection) or lookout.load(connection) != before:
                raise OvertakenError("another process took over while this one stood still, so its look was discarded")
            turn.write(store)
            lookout.save(connection, turn.state)
            if lookout.is_slow:
                marks.save(connection, begun_mark(lookout.name), None)
            audience.enqueue(installation.settings, connection, installation.page, turn.alerts, self.clock())
        return turn


def _explained(error: Exception) -> RuledriftError:
    """Return the error as one to show. A fault of ours blinds the watcher as surely as an outage."""
    if isinstance(error, RuledriftError):
        return error
    log.error("a look failed", exc_info=error)
    return RuledriftError(f"internal error ({type(error).__name__}); see the log")
