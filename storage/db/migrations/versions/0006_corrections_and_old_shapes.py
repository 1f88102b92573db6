"""Let release notes be corrected, and turn what 1.0 and 1.1 stored into today's shapes."""

import zlib
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, LargeBinary, Text, column, insert, select, table, update

from storage import old_formats
from storage.db.schema import PackedJson

revision = "0006"
down_revision = "0005"

_NOTES = table("notes", *map(column, ("page_id", "release", "follows")))
_ALERTS = table("alerts", column("id"), column("page_id"), column("created_at", DateTime))
_DELIVERIES = table("deliveries", *map(column, ("alert_id", "destination", "state")))
_LISTENERS = table("listeners", column("page_id"), column("name"), column("listener", LargeBinary))


def upgrade() -> None:
    for added in (Column("follows", Text), Column("former", LargeBinary), Column("is_imported", Boolean)):
        op.add_column("notes", added)
    _order_notes()
    _add_listeners()
    now = datetime.now(UTC)
    _convert("releases", "release", "measurement", lambda _, record: old_formats.recording_of_1_1(record, now))
    _convert("deliveries", "id", "event", lambda _, event: old_formats.event_of_1_1(event))
    _convert("alerts", "id", "event", lambda _, event: old_formats.event_of_1_1(event))
    _convert("marks", "name", "content", _converted_mark)


def _converted_mark(name: str, content: Any) -> Any:
    return old_formats.release_state_of_1_1(content) if name == "release" and content else content


def _packed(value: Any) -> bytes | None:
    return PackedJson().process_bind_param(value, op.get_bind().dialect)


def _convert(name: str, key: str, packed: str, convert: Callable[[Any, Any], Any]) -> None:
    """Rewrite a column of packed JSON. A value that is damaged stays as it is, and is named when it is read."""
    rows, connection = table(name, column(key), column(packed, LargeBinary)), op.get_bind()
    for own, content in connection.execute(select(rows)).all():
        try:
            before = PackedJson().process_result_value(content, connection.dialect)
            after = convert(own, before)
        except (zlib.error, ValueError, TypeError, LookupError):
            continue
        if after != before:
            connection.execute(update(rows).where(rows.c[key] == own).values({packed: _packed(after)}))


def _order_notes() -> None:
    connection, by_page = op.get_bind(), defaultdict(list)
    for page_id, release in connection.execute(select(_NOTES.c.page_id, _NOTES.c.release)):
        by_page[page_id].append(release)
    for page_id, releases in by_page.items():
        for release, follows in old_formats.order_of_1_2(releases).items():
            row = (_NOTES.c.page_id == page_id, _NOTES.c.release == release)
            connection.execute(update(_NOTES).where(*row).values(follows=follows))


def _add_listeners() -> None:
    connection, deliveries, alerts = op.get_bind(), defaultdict(list), defaultdict(list)
    for alert_id, destination, state in connection.execute(select(_DELIVERIES)):
        deliveries[alert_id].append((destination, state))
    for alert_id, page_id, created_at in connection.execute(select(_ALERTS)):
        alerts[page_id].append((created_at.replace(tzinfo=UTC), deliveries[alert_id]))
    for page_id in alerts.keys() - set(connection.scalars(select(_LISTENERS.c.page_id))):
        for listener in old_formats.listeners_of_1_0(alerts[page_id]):
            connection.execute(
                insert(_LISTENERS).values(page_id=page_id, name=listener["name"], listener=_packed(listener))
            )
