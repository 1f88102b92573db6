"""Whether the watcher can see, and whether anyone would hear from it."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from service.destinations import NO_DESTINATION
from service.installation import Installation
from service.memory import Hold, Memory, load_memory
from storage import outbox, pages, times
from storage.outbox import Delivery, State
from storage.pages import Check
from storage.versions import Version


@dataclass(frozen=True)
class Status:
    """`ok` is false while there is any problem. `notes` need no action."""

    page: str
    ok: bool
    problems: list[str]
    notes: list[str]
    last_check: Check | None
    last_success_at: datetime | None
    failures_in_a_row: int
    checks_by_outcome: dict[str, int]
    version: Version | None
    rules_age_seconds: int | None
    rules_read: int
    unreadable: list[str]
    held: Hold | None
    from_html_address: bool
    destinations: list[str]
    deliveries: dict[State, int]


@dataclass(frozen=True)
class DeliverySummary:
    destination: str
    state: State
    attempts: int
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None
    detail: str


@dataclass(frozen=True)
class AlertSummary:
    id: str
    type: str
    created_at: datetime
    deliveries: list[DeliverySummary]


def alert_summaries(installation: Installation, limit: int | None, offset: int = 0) -> list[AlertSummary]:
    with installation.database.read() as connection:
        alerts = outbox.list_alerts(connection, installation.page, limit, offset)
    return [AlertSummary(a.id, a.event["type"], a.created_at, list(map(_summary, a.deliveries))) for a in alerts]


def _summary(delivery: Delivery) -> DeliverySummary:
    return DeliverySummary(*(getattr(delivery, field.name) for field in fields(DeliverySummary)))


def status_of(installation: Installation, now: datetime | None = None) -> Status:
    now = now or times.now()
    settings, page = installation.settings, installation.page
    with installation.history() as store:
        memory, version = load_memory(store.connection, page), store.latest()
        snapshot = store.snapshot(version) if version else None
        last_check = next(iter(pages.recent_checks(store.connection, page, 1)), None)
        deliveries = outbox.count_by_state(store.connection, page)
        stuck = outbox.being_retried(store.connection, page)

    unreadable = list(snapshot.unreadable) if snapshot else []
    problems = _check_problems(memory, settings.interval, now)
    if unreadable:
        problems.append(f"Unreadable, so the last value may be out of date: {', '.join(unreadable)}.")
    if not settings.destinations:
        problems.append(NO_DESTINATION)
    if not all(map(os.path.exists, settings.agents)):
        problems.append("RULEDRIFT_AGENTS names a folder that is not there, so alerts can't say which agents they hit.")
    problems += [f"Alerts are not reaching {name}, and are being retried: {detail}." for name, detail in stuck.items()]
    if failed := deliveries[State.FAILED]:
        problems.append(f"{_deliveries(failed)} failed for good. See `ruledrift alerts list`, then `alerts retry`.")
    return Status(
        page=page.address,
        ok=not problems,
        problems=problems,
        notes=_notes(memory, deliveries),
        last_check=last_check,
        last_success_at=memory.last_success_at,
        failures_in_a_row=memory.outage.failures if memory.outage else 0,
        checks_by_outcome=memory.checks_by_outcome,
        version=version,
        rules_age_seconds=int((now - version.last_seen_at).total_seconds()) if version else None,
        rules_read=len(snapshot.rules) if snapshot else 0,
        unreadable=unreadable,
        held=memory.flapping.hold,
        from_html_address=memory.from_html_address,
        destinations=[destination.name for destination in settings.destinations],
        deliveries=deliveries,
    )


def _check_problems(memory: Memory, interval: timedelta, now: datetime) -> list[str]:
    if memory.last_check_at is None:
        return ["The page has never been checked from here, so the rules may be out of date."]
    problems = []
    if outage := memory.outage:
        problems.append(
            f"Checks are failing, {outage.failures} in a row since {times.to_minute(outage.since)}: {outage.cause}."
        )
    if (silence := now - memory.last_check_at) > 2 * interval + timedelta(minutes=2):
        problems.append(
            f"Checks are overdue: the last was {times.span(silence)} ago, and the interval is {times.span(interval)}."
        )
    return problems


def _notes(memory: Memory, deliveries: dict[State, int]) -> list[str]:
    notes = []
    if hold := memory.flapping.hold:
        held = "; ".join(hold.summaries)
        notes.append(f"Held until {times.to_minute(hold.until)}, because the page is flapping between states: {held}")
    if memory.from_html_address:
        notes.append("The .md address is gone, so the page is read from its HTML address.")
    if cancelled := deliveries[State.CANCELLED]:
        notes.append(f"Cancelled, because the destination was removed: {_deliveries(cancelled)}.")
    return notes


def _deliveries(count: int) -> str:
    return times.counted(count, "delivery", "deliveries")
