"""From an export to the database."""

from __future__ import annotations

from dataclasses import replace

from sqlalchemy import Connection

from storage import listeners, outbox
from storage.db import marks
from storage.db.database import Database
from storage.export.reading import ExportedPage
from storage.history import notes, pages, recordings, upkeep
from storage.history.merging import merge
from storage.history.pages import Page
from storage.history.releases import Releases
from storage.history.versions import History
from storage.outbox import State
from storage.standings import Standings
from storage.watch import News, NotesState, ReleaseState


def left_out(database: Database, exported: list[ExportedPage]) -> int:
    """Count how many undelivered alerts of an export are not in the database."""
    with database.read() as connection:
        stored = {alert.id for alert in outbox.list_alerts(connection, None)}
    alerts = (alert for page in exported for alert in page.alerts if alert.id not in stored)
    return sum(any(d.state in {State.WAITING, State.FAILED} for d in alert.deliveries) for alert in alerts)


def restore(database: Database, exported: list[ExportedPage], *, bundled: bool) -> int:
    """Merge an export in one transaction. What was announced and sent is taken over only by a page never checked."""
    added = 0
    with database.write() as connection:
        for source in exported:
            page = pages.ensure_page(connection, source.address)
            _restore_releases(History(connection, page, bundled=bundled), source)
            parsed = {capture.digest: capture.snapshot for capture in source.captures if capture.body is not None}
            store = History(connection, page, parsed, bundled=bundled)
            is_unwatched = not pages.load_watch(connection, page)
            added += merge(store, source.captures)
            noted = set(notes.noted_releases(store))
            # Where the state is taken over too, what the export's watcher had announced stays announced.
            new = [section for section in source.notes if section.release not in noted]
            notes.save(store, new if is_unwatched else [replace(own, digest="", is_imported=True) for own in new])
            if source.bundle and not page.bundle:
                pages.update_page(connection, page, bundle=source.bundle)
            if is_unwatched:
                _take_over(connection, page, source)
    return added


def _take_over(connection: Connection, page: Page, source: ExportedPage) -> None:
    if source.feed_ids:
        pages.update_page(connection, page, feed_ids=source.feed_ids)
    if source.watch:
        pages.update_page(connection, page, watch=source.watch)
        marks.save(connection, NotesState.mark(page), source.notes_watch)
        marks.save(connection, News.mark(page), source.news)
        marks.save(connection, Standings.mark(page), source.standings)
        for check in source.checks:
            pages.record_check(connection, page, check)
        for alert in source.alerts:
            outbox.enqueue(connection, page, alert)
        listeners.register(connection, page, source.listeners)


def _restore_releases(store: History, source: ExportedPage) -> None:
    connection = store.connection
    own = {measurement.release: measurement.size for measurement in Releases(connection, bundled=False).own}
    offered = ((record, recordings.unpacked(record, lambda: source.parts, {})) for record in source.measurements)
    richer = [record for record, measurement in offered if measurement.size > own.get(measurement.release, -1)]
    if richer:
        recordings.save_records(connection, richer, source.parts, source.texts)
        upkeep.log_releases(store)
    if source.release_watch and not marks.load(connection, ReleaseState.mark()):
        marks.save(connection, ReleaseState.mark(), source.release_watch)
