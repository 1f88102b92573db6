"""Alerts and their deliveries. A destination is known here by name only."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from filelock import Timeout
from sqlalchemy import ColumnElement, Connection, Row, Select, func, insert, select, update

from scrapers.snapshot import Json
from storage.database import Database, next_id
from storage.pages import Page
from storage.schema import alerts, deliveries


class State(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Delivery:
    alert_id: str
    destination: str
    event: Json
    state: State = State.WAITING
    attempts: int = 0
    next_attempt_at: datetime | None = None
    last_attempt_at: datetime | None = None
    detail: str = ""


@dataclass(frozen=True)
class Alert:
    id: str
    created_at: datetime
    event: Json
    deliveries: tuple[Delivery, ...]


def enqueue(connection: Connection, page: Page, alert: Alert) -> None:
    """Does nothing if the alert is there already."""
    if connection.scalar(select(alerts.c.id).where(alerts.c.id == alert.id)):
        return
    row = {"id": alert.id, "page_id": page.id, "created_at": alert.created_at, "event": alert.event}
    connection.execute(insert(alerts), row)
    for delivery in alert.deliveries:
        row = {"id": next_id(connection, deliveries), "page_id": page.id, **vars(delivery)}
        connection.execute(insert(deliveries), row)


def attempt_next(
    database: Database, page: Page, destination: str, now: datetime, attempt: Callable[[Delivery], Delivery]
) -> Delivery | None:
    """Give a destination's oldest waiting delivery to `attempt`, if it is due and no other process has it.

    The result is stored only afterwards, so a crash in between repeats the delivery and never loses it.
    """
    waiting = (deliveries.c.page_id == page.id, deliveries.c.state == State.WAITING)
    oldest = select(func.min(deliveries.c.id)).where(*waiting, deliveries.c.destination == destination)
    due = select(deliveries).where(
        deliveries.c.id == oldest.correlate(None).scalar_subquery(),
        *waiting,
        func.coalesce(deliveries.c.next_attempt_at, now) <= now,
    )
    if database.is_sqlite:
        return _attempt_under_file_lock(database, f"deliver {page.id} {destination}", due, attempt)
    with database.transaction() as connection:
        row = connection.execute(due.with_for_update(skip_locked=True)).first()
        return _save(connection, attempt(_delivery(row))) if row else None


def _attempt_under_file_lock(
    database: Database, lock_name: str, due: Select[Any], attempt: Callable[[Delivery], Delivery]
) -> Delivery | None:
    try:
        lock = database.file_lock(lock_name).acquire(blocking=False)
    except Timeout:
        return None
    with lock:
        with database.read() as connection:
            row = connection.execute(due).first()
        if row is None:
            return None
        result = attempt(_delivery(row))
        with database.write() as connection:
            return _save(connection, result)


def cancel_others(connection: Connection, page: Page, destinations: Collection[str]) -> int:
    """Cancel what waits for destinations other than these, and what failed for one that has been replaced."""
    states = (State.WAITING, State.FAILED) if destinations else (State.WAITING,)
    orphaned = (deliveries.c.state.in_(states), deliveries.c.destination.not_in(destinations))
    detail = "the destination is no longer configured"
    return _set(connection, page, orphaned, state=State.CANCELLED, next_attempt_at=None, detail=detail)


def requeue(connection: Connection, page: Page, destinations: Collection[str], alert_id: str | None = None) -> int:
    """Make every undelivered delivery to these destinations due, with a fresh schedule."""
    undelivered = [deliveries.c.state != State.DELIVERED, deliveries.c.destination.in_(destinations)]
    undelivered += [deliveries.c.alert_id == alert_id] if alert_id else []
    return _set(connection, page, undelivered, state=State.WAITING, attempts=0, next_attempt_at=None)


def count_by_state(connection: Connection, page: Page) -> dict[State, int]:
    query = select(deliveries.c.state, func.count()).where(deliveries.c.page_id == page.id).group_by(deliveries.c.state)
    return dict.fromkeys(State, 0) | {State(state): count for state, count in connection.execute(query)}


def being_retried(connection: Connection, page: Page) -> dict[str, str]:
    """The destinations whose queue is stuck, each with its last answer."""
    query = select(deliveries.c.destination, deliveries.c.detail).where(
        deliveries.c.page_id == page.id, deliveries.c.state == State.WAITING, deliveries.c.attempts > 0
    )
    return {row.destination: row.detail for row in connection.execute(query)}


def list_alerts(connection: Connection, page: Page, limit: int | None = None, offset: int = 0) -> list[Alert]:
    """Newest first."""
    query = select(alerts).where(alerts.c.page_id == page.id).order_by(alerts.c.created_at.desc(), alerts.c.id)
    found = [
        Alert(row.id, row.created_at, row.event, ()) for row in connection.execute(query.limit(limit).offset(offset))
    ]
    return [replace(alert, deliveries=_deliveries_of(connection, alert)) for alert in found]


def _deliveries_of(connection: Connection, alert: Alert) -> tuple[Delivery, ...]:
    query = select(deliveries).where(deliveries.c.alert_id == alert.id).order_by(deliveries.c.id)
    return tuple(map(_delivery, connection.execute(query)))


def _set(connection: Connection, page: Page, conditions: Collection[ColumnElement[bool]], **columns: object) -> int:
    # Rows that are being sent right now are left alone.
    free = select(deliveries.c.id).where(deliveries.c.page_id == page.id, *conditions).with_for_update(skip_locked=True)
    return connection.execute(
        update(deliveries).where(deliveries.c.id.in_(free.correlate(None))).values(columns)
    ).rowcount


def _save(connection: Connection, delivery: Delivery) -> Delivery:
    same = (deliveries.c.alert_id == delivery.alert_id, deliveries.c.destination == delivery.destination)
    connection.execute(update(deliveries).where(*same).values(vars(delivery)))
    return delivery


def _delivery(row: Row[Any]) -> Delivery:
    state = State(row.state)
    return Delivery(
        row.alert_id,
        row.destination,
        row.event,
        state,
        row.attempts,
        row.next_attempt_at,
        row.last_attempt_at,
        row.detail,
    )
