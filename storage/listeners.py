"""The destinations that any process has had, so that one which lacks them still queues their alerts."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from storage.changes import Severity
from storage.db.schema import listeners
from storage.history.pages import Page
from storage.records import from_json, to_json

# After this long without any process that has it, while others are in use, a destination is taken to be removed.
FORGOTTEN_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Listener:
    """All of a destination but its secrets."""

    name: str
    seen_at: datetime
    host: str = ""
    min_severity: Severity = Severity.NOTICE
    rules: tuple[str, ...] = ()


def known(connection: Connection, page: Page) -> list[Listener]:
    stored = connection.scalars(select(listeners.c.listener).where(listeners.c.page_id == page.id))
    return [from_json(Listener, data) for data in stored]


def register(connection: Connection, page: Page, own: Collection[Listener]) -> None:
    """Note this process's destinations, and forget those that none has had for a long time."""
    if not own:
        return
    now = max(listener.seen_at for listener in own)
    kept = {other.name: other for other in known(connection, page) if now - other.seen_at < FORGOTTEN_AFTER}
    connection.execute(delete(listeners).where(listeners.c.page_id == page.id))
    rows = (kept | {listener.name: listener for listener in own}).values()
    connection.execute(insert(listeners), [{"page_id": page.id, "name": r.name, "listener": to_json(r)} for r in rows])


def forget(connection: Connection, names: Collection[str]) -> None:
    connection.execute(delete(listeners).where(listeners.c.name.in_(names)))
