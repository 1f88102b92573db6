"""Alerts and their deliveries. A destination is known here by name only."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, func, insert, or_, select, update

from scrapers.facts import Json
from storage.db.database import next_id
from storage.db.schema import alerts, deliveries
from storage.history.pages import Page


class State(StrEnum):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"
    CANCELLED = "cancelled"


# The detail of a cancelled delivery says why. One on standby is sent as soon as any process has its destination.
STANDBY = "on standby: the destination was not configured where this was announced"
_DISMISSED = "dismissed"

_ON_STANDBY = and_(deliveries.c.state == State.CANCELLED, deliveries.c.detail == STANDBY)
_PENDING = or_(deliveries.c.state == State.WAITING, _ON_STANDBY)
_UNDELIVERED = or_(
    deliveries.c.state.in_([State.WAITING, State.FAILED]),
    and_(deliveries.c.state == State.CANCELLED, ~deliveries.c.detail.startswith(_DISMISSED)),
)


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
    """Store an alert with its deliveries, unless it is there already."""
    if connection.scalar(select(alerts.c.id).where(alerts.c.id == alert.id)):
        return
    row = {"id": alert.id, "page_id": page.id, "created_at": alert.created_at, "event": alert.event}
    connection.execute(insert(alerts), row)
    for delivery in alert.deliveries:
        add_delivery(connection, delivery)


def next_due(connection: Connection, destination: str, now: datetime) -> Delivery | None:
    """Return a destination's oldest pending delivery, of any page, if its time has come."""
    query = select(deliveries).where(_PENDING, deliveries.c.destination == destination).order_by(deliveries.c.id)
    if (row := connection.execute(query.limit(1)).first()) is None:
        return None
    clock_went_back = row.last_attempt_at is not None and row.last_attempt_at > now + timedelta(minutes=1)
    is_due = clock_went_back or (row.next_attempt_at or now) <= now
    return replace(_delivery(row), state=State.WAITING) if is_due else None


def save(connection: Connection, delivery: Delivery) -> None:
    """Store how an attempt went. A failure doesn't undo what another process, or a person, has settled meanwhile."""
    unsettled = () if delivery.state is State.DELIVERED else (_PENDING,)
    connection.execute(update(deliveries).where(_row_of(delivery), *unsettled).values(vars(delivery)))


def undelivered(connection: Connection, destinations: Collection[str]) -> list[Delivery]:
    """Return what has not arrived, and no person gave up. One on standby counts only for these destinations."""
    query = select(deliveries).where(_UNDELIVERED, or_(~_ON_STANDBY, deliveries.c.destination.in_(destinations)))
    return list(map(_delivery, connection.execute(query.order_by(deliveries.c.id))))


def dismiss(connection: Connection, chosen: Iterable[Delivery], detail: str = "") -> None:
    for delivery in chosen:
        columns = {"state": State.CANCELLED, "next_attempt_at": None, "detail": f"{_DISMISSED}{detail}"}
        connection.execute(update(deliveries).where(_row_of(delivery), _UNDELIVERED).values(columns))


def add_delivery(connection: Connection, delivery: Delivery) -> None:
    """Store a delivery, unless the alert has one for that destination already."""
    if connection.scalar(select(deliveries.c.id).where(_row_of(delivery))) is None:
        page_id = connection.scalar(select(alerts.c.page_id).where(alerts.c.id == delivery.alert_id))
        connection.execute(
            insert(deliveries), {"id": next_id(connection, deliveries), "page_id": page_id, **vars(delivery)}
        )


def requeue(
    connection: Connection, page: Page | None, destinations: Collection[str], alert_id: str | None = None
) -> int:
    """Make what these destinations lack due, with a fresh schedule. What was dismissed comes back only by its id."""
    named = and_(deliveries.c.alert_id == alert_id, deliveries.c.state != State.DELIVERED)
    chosen = (*_of(page, deliveries), deliveries.c.destination.in_(destinations), named if alert_id else _UNDELIVERED)
    columns = {"state": State.WAITING, "attempts": 0, "next_attempt_at": None}
    return connection.execute(update(deliveries).where(*chosen).values(columns)).rowcount


def count_by_state(connection: Connection, page: Page | None) -> dict[State, int]:
    query = select(deliveries.c.state, func.count()).where(*_of(page, deliveries)).group_by(deliveries.c.state)
    return dict.fromkeys(State, 0) | {State(state): count for state, count in connection.execute(query)}


def list_alerts(connection: Connection, page: Page | None, limit: int | None = None, offset: int = 0) -> list[Alert]:
    """Return alerts with their deliveries, newest first."""
    query = select(alerts).where(*_of(page, alerts)).order_by(alerts.c.created_at.desc(), alerts.c.id)
    found = [
        Alert(row.id, row.created_at, row.event, ()) for row in connection.execute(query.limit(limit).offset(offset))
    ]
    return [replace(alert, deliveries=_deliveries_of(connection, alert)) for alert in found]


def _row_of(delivery: Delivery) -> ColumnElement[bool]:
    return and_(deliveries.c.alert_id == delivery.alert_id, deliveries.c.destination == delivery.destination)


def _of(page: Page | None, table: Table) -> list[ColumnElement[bool]]:
    """Return the condition for the rows of this page. None stands for every page."""
    return [table.c.page_id == page.id] if page else []


def _deliveries_of(connection: Connection, alert: Alert) -> tuple[Delivery, ...]:
    query = select(deliveries).where(deliveries.c.alert_id == alert.id).order_by(deliveries.c.id)
    return tuple(map(_delivery, connection.execute(query)))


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
