"""From the database to an export."""

from __future__ import annotations

import base64
from collections.abc import Iterator

from sqlalchemy import Connection, select

from scrapers.facts import Json
from storage import listeners, outbox
from storage.db import marks, schema
from storage.db.schema import checks, versions
from storage.export import FORMAT
from storage.history import notes, pages, recordings
from storage.history.page_version import Source, Version
from storage.history.pages import Page
from storage.history.versions import History
from storage.records import dumps, to_json
from storage.standings import Standings
from storage.watch import News, NotesState, ReleaseState


def export_lines(connection: Connection, *, facts_only: bool = False) -> Iterator[str]:
    """Yield the export's lines. `facts_only` leaves out the page's text, and all about this installation."""
    count = 0
    for record in _records(connection, facts_only):
        count += 1
        yield dumps(record) + "\n"
    yield dumps({"end": count}) + "\n"


def has_own_history(connection: Connection) -> bool:
    """Whether there is more than any new database has."""
    own = (select(versions.c.id).where(versions.c.source != Source.BUNDLED), select(checks.c.id))
    return bool(recordings.own_records(connection)) or any(
        connection.scalar(query.limit(1)) is not None for query in own
    )


def _records(connection: Connection, facts_only: bool) -> Iterator[Json]:
    yield {"ruledrift_export": FORMAT}
    for position, page in enumerate(pages.all_pages(connection)):
        # Releases belong to no page, and travel with the first.
        has_releases = position == 0 and not facts_only
        own = {} if facts_only else _own_state(connection, page)
        if has_releases:
            own |= _recorded(connection)
        yield {"page": {"address": page.address, **own}}
        store = History(connection, page)
        yield from ({"version": _version_record(store, version, facts_only)} for version in store.all())
        if facts_only:
            continue
        yield from ({"notes": section} for section in notes.stored(store))
        yield from ({"check": check} for check in reversed(pages.recent_checks(connection, page)))
        yield from ({"alert": alert} for alert in reversed(outbox.list_alerts(connection, page)))
        if has_releases:
            for kind, table in (("part", schema.parts), ("text", schema.texts)):
                yield from ({kind: list(pair)} for pair in recordings.contents(connection, table).items())


def _recorded(connection: Connection) -> Json:
    watch = marks.load(connection, ReleaseState.mark())
    return {"measurements": recordings.own_records(connection), "release_watch": watch}


def _own_state(connection: Connection, page: Page) -> Json:
    return {
        "bundle": page.bundle,
        "watch": pages.load_watch(connection, page),
        "listeners": listeners.known(connection, page),
        "notes_watch": marks.load(connection, NotesState.mark(page)),
        "news": marks.load(connection, News.mark(page)),
        "standings": marks.load(connection, Standings.mark(page)),
        "feed_ids": pages.load_feed_ids(connection, page),
    }


def _version_record(store: History, version: Version, facts_only: bool) -> Json:
    snapshot = store.snapshot(version)
    if facts_only:
        return {**to_json(version), "source": Source.BUNDLED, "snapshot": snapshot.facts_only()}
    record = {**to_json(version), "snapshot": snapshot}
    body = None if version.source is Source.BUNDLED else store.body(version.digest)
    if body is None:
        return record
    try:
        return {**record, "body": body.decode()}
    except UnicodeDecodeError:
        return {**record, "body_base64": base64.b64encode(body).decode()}
