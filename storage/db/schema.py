"""The tables. A change here needs a migration, and a new REVISION."""

import json
import zlib
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0006"

# Most rows are one short change, of which this is half. Stored rows need it, so it must never be edited.
_DICTIONARY = (
    b'{"rule":null,"family":null,"kind":"statement","severity":"notice","severity":"info","summary":"Changed under '
    b'","before":null,"after":null,"added":[],"removed":[],"claude_code_version":null,"advice":null,"evidence":[{'
    b'"quote":"","section":"","url":"https://code.claude.com/docs/en/sub-agents#","claude_code_version":null}],'
    b'"evidence_before":[],"belongs_to":null,"measured":null}'
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops an offset without converting, so times are stored as naive UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class PackedJson(TypeDecorator[Any]):
    """Compressed, and so also free of the characters that PostgreSQL refuses in JSON."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        packer = zlib.compressobj(zdict=_DICTIONARY)
        return packer.compress(json.dumps(value, separators=(",", ":")).encode()) + packer.flush()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(zlib.decompressobj(zdict=_DICTIONARY).decompress(value))


metadata = MetaData()

pages = Table(
    "pages",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("address", Text, nullable=False, unique=True),
    Column("parser_version", Integer, nullable=False),
    Column("bundle", Text),
    Column("watch", PackedJson),
    # The ids that feed entries were published with, by the ids that they would get today.
    Column("feed_ids", PackedJson),
)

bodies = Table(
    "bodies",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("page_id", ForeignKey("pages.id"), nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("last_seen_at", UtcTime, nullable=False),
    Column("source", Text, nullable=False),
    # No foreign key: a bundled version knows its page's digest, but has no body.
    Column("digest", Text, nullable=False),
    Column("cites", Text),
    Column("snapshot", PackedJson, nullable=False),
    Index("versions_by_time", "page_id", "seen_at", "id"),
    Index("versions_by_citation", "page_id", "cites", "seen_at"),
)

# The one log of changes. A `point` is a version of a page, a release, or the notes of one. A release has no page.
changes = Table(
    "changes",
    metadata,
    Column("point", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("witness", Text, nullable=False),
    Column("page_id", ForeignKey("pages.id")),
    Column("version_id", ForeignKey("versions.id")),
    Column("seen_at", UtcTime, nullable=False),
    Column("rule", Text),
    Column("family", Text),
    Column("kind", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("words", Text, nullable=False),
    Column("change", PackedJson, nullable=False),
    Column("way", Integer),
    Index("changes_by_way", "way"),
    Index("changes_by_time", "seen_at"),
    Index("changes_by_rule", "rule", "seen_at"),
)

checks = Table(
    "checks",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("page_id", ForeignKey("pages.id"), nullable=False),
    Column("at", UtcTime, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("seconds", Float, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("page_id", ForeignKey("pages.id"), nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("event", PackedJson, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("alert_id", ForeignKey("alerts.id"), nullable=False),
    Column("page_id", ForeignKey("pages.id"), nullable=False),
    Column("destination", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("next_attempt_at", UtcTime),
    Column("last_attempt_at", UtcTime),
    Column("detail", Text, nullable=False),
    # The alert as this destination's filters left it.
    Column("event", PackedJson, nullable=False),
    Index("deliveries_by_alert", "alert_id", "destination", unique=True),
    Index("deliveries_by_state", "page_id", "state", "destination", "id"),
)

# The newest and the last announced page as they were read, so that a check parses only the page that it fetched.
readings = Table(
    "readings",
    metadata,
    Column("page_id", ForeignKey("pages.id"), primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("parser_version", Integer, nullable=False),
    Column("snapshot", PackedJson, nullable=False),
)

listeners = Table(
    "listeners",
    metadata,
    Column("page_id", ForeignKey("pages.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("listener", PackedJson, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("renewed_at", DateTime(timezone=True), nullable=False),
)

# This installation's own recordings. The bundled ones are read from their file.
releases = Table(
    "releases",
    metadata,
    Column("release", Text, primary_key=True),
    Column("measurement", PackedJson, nullable=False),
)

# What those recordings are made of: their lists and tables, and their lines of text, each once.
parts = Table(
    "parts", metadata, Column("digest", Text, primary_key=True), Column("content", PackedJson, nullable=False)
)
texts = Table(
    "texts", metadata, Column("digest", Text, primary_key=True), Column("content", PackedJson, nullable=False)
)

# Every line of the changelog beside a page, by release.
notes = Table(
    "notes",
    metadata,
    Column("page_id", ForeignKey("pages.id"), primary_key=True),
    Column("release", Text, primary_key=True),
    Column("seen_at", UtcTime, nullable=False),
    Column("digest", Text, nullable=False),
    Column("lines", PackedJson, nullable=False),
    Column("follows", Text),
    Column("former", PackedJson),
    Column("is_imported", Boolean),
)

# What the watcher remembers of the other witnesses, and what the log of changes was last built from.
marks = Table("marks", metadata, Column("name", Text, primary_key=True), Column("content", PackedJson, nullable=False))
