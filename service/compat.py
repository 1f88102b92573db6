"""Names from the storage and the watcher of release 1.0, over today's code. `scrapers.compat` leads here."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from scrapers.errors import PageError
from scrapers.fetch import Fetched
from scrapers.snapshot import Snapshot
from service.alerts.events import new_alert_ref
from service.audit.impact import Impact, bounded_impact
from service.audit.toolbox import known_tools
from service.settings import Settings
from service.watcher import commit
from service.watcher.check import CheckResult, alerts_for, result_of
from service.watcher.decide import Seen, decide
from service.watcher.flapping import Verdict, weigh
from service.watcher.state import AlertRef, Flapping, Sighting, WatchState, load_state, save_state
from storage import outbox
from storage.changes import Change
from storage.database import Database
from storage.differ import diff
from storage.outbox import Delivery, State
from storage.pages import Check, Page
from storage.recording import Capture
from storage.versions import Versions

Memory, load_memory, save_memory = WatchState, load_state, save_state


def same_state(old: Snapshot, new: Snapshot) -> bool:
    return not any(change.is_material for change in diff(old, new))


def impact_for_alert(settings: Settings, store: Versions, old: Snapshot, new: Snapshot) -> Impact:
    return bounded_impact(settings, known_tools(store), old, new)


def attempt_next(
    database: Database, page: Page, destination: str, now: datetime, attempt: Callable[[Delivery], Delivery]
) -> Delivery | None:
    with database.exclusive_if_free(f"deliver {destination}") as is_ours:
        with database.read() as connection:
            due = outbox.next_due(connection, destination, now) if is_ours else None
        if done := due and attempt(due):
            with database.write() as connection:
                outbox.save(connection, done)
        return done


def cancel_others(connection: Connection, page: Page, destinations: Collection[str]) -> int:
    states = {State.WAITING, State.FAILED} if destinations else {State.WAITING}
    others = [d for d in _deliveries(connection, page) if d.state in states and d.destination not in destinations]
    outbox.dismiss(connection, others)
    return len(others)


def being_retried(connection: Connection, page: Page) -> dict[str, str]:
    return {d.destination: d.detail for d in _deliveries(connection, page) if d.state is State.WAITING and d.attempts}


def _deliveries(connection: Connection, page: Page) -> list[Delivery]:
    return [delivery for alert in outbox.list_alerts(connection, page) for delivery in alert.deliveries]


@dataclass(frozen=True)
class Judge:
    settle: timedelta
    reread: Callable[[str], Snapshot | None]
    is_wanted: Callable[[Change], bool]

    def weigh(
        self, flapping: Flapping, announced: Snapshot, current: Snapshot, seen: Sighting, alert: AlertRef
    ) -> Verdict:
        changes = diff(announced, current)
        return weigh(flapping, seen, changes, list(filter(self.is_wanted, changes)), alert, self.settle)


@dataclass(frozen=True)
class PageRead:
    fetched: Fetched
    digest: str
    capture: Capture | None


class Ledger:
    def __init__(self, settings: Settings, store: Versions, memory: WatchState, now: datetime) -> None:
        self._settings, self._store, self._alert = settings, store, new_alert_ref(now)
        self._stored = replace(commit.load(settings, store, now), state=memory)

    def failure(self, error: PageError) -> CheckResult:
        return self._decide(error, None)

    def success(self, read: PageRead) -> CheckResult:
        old, announced = self._stored.latest_page, self._stored.announced_page
        page = read.capture.snapshot.following(old) if read.capture else old
        assert page is not None
        fetched = replace(read.fetched, body=read.capture.body) if read.capture else read.fetched
        since_latest, since_announced = (diff(side, page) if side else [] for side in (old, announced))
        seen = Seen(fetched, read.digest, page, bool(read.capture), since_latest, since_announced)
        has_agents = announced and since_announced and self._settings.agents
        result = self._decide(
            seen, impact_for_alert(self._settings, self._store, announced or page, page) if has_agents else None
        )
        if self._decision.version_id:
            commit.record_page(self._store, seen, self._decision, self._alert.timestamp)
        return result

    def finish(self, check: Check) -> None:
        commit.record_check(self._settings, self._store, self._decision, self._alerts, check)

    def _decide(self, seen: Seen | PageError, impact: Impact | None) -> CheckResult:
        self._decision = decide(self._stored, seen, self._alert)
        self._alerts = alerts_for(self._stored.settings, self._decision, self._alert, impact)
        return result_of(self._settings, self._decision, self._alerts)
