"""Who an alert is for: the destinations of every process on this database, and not only those of this one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from service.settings import Settings
from service.settings.destinations import Destination
from storage import listeners, outbox
from storage.history.pages import Page
from storage.listeners import Listener
from storage.outbox import Alert, Delivery, State

# How far back the first destination of a page gets the alerts that went to nobody.
_CATCH_UP = timedelta(days=7)


def with_everyone(settings: Settings, connection: Connection, page: Page) -> Settings:
    """Return the settings with the destinations that only other processes have. Those lack their URL."""
    own = {destination.name for destination in settings.destinations}
    others = [
        Destination(listener.name, "", min_severity=listener.min_severity, rules=listener.rules)
        for listener in listeners.known(connection, page)
        if listener.name not in own
    ]
    return replace(settings, destinations=(*settings.destinations, *others))


def register(settings: Settings, connection: Connection, page: Page, now: datetime) -> None:
    """Note this process's destinations. A page's first ones also get the recent alerts that went to nobody."""
    if settings.destinations and not listeners.known(connection, page):
        for alert in reversed(outbox.list_alerts(connection, page)):
            if not alert.deliveries and (
                alert.event["type"] == "watcher.started" or now - alert.created_at < _CATCH_UP
            ):
                for destination in settings.destinations:
                    outbox.add_delivery(connection, Delivery(alert.id, destination.name, alert.event))
    own = [Listener(d.name, now, d.host, d.min_severity, d.rules) for d in settings.destinations]
    listeners.register(connection, page, own)


def enqueue(settings: Settings, connection: Connection, page: Page, alerts: Sequence[Alert], now: datetime) -> None:
    """Store alerts for delivery. `settings` are this process's own.

    A destination that the newest settings lack may have been removed, so its deliveries go on standby.
    """
    register(settings, connection, page, now)
    known = listeners.known(connection, page) if alerts else []
    newest = max((listener.seen_at for listener in known), default=now)
    current = {d.name for d in settings.destinations} or {other.name for other in known if other.seen_at == newest}
    for position, alert in enumerate(alerts):
        deliveries = tuple(
            d if d.destination in current else replace(d, state=State.CANCELLED, detail=outbox.STANDBY)
            for d in alert.deliveries
        )
        # Alerts are listed by time, and those of one check have an order too.
        outbox.enqueue(
            connection, page, replace(alert, deliveries=deliveries, created_at=now + timedelta(microseconds=position))
        )
