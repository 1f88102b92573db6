"""Brings the history up to this ruledrift: to its readers, and to what it has bundled."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapers.facts import PARSER_VERSION, Witness
from scrapers.page.address import DEFAULT_URL, page_address
from storage.db import marks
from storage.db.database import Database
from storage.history import pages, template
from storage.history.bundles import PAGES_BUNDLE, RELEASES_BUNDLE
from storage.history.page_version import Source
from storage.history.pages import Page
from storage.history.versions import History, digest_of

if TYPE_CHECKING:
    from scrapers.release.measurement import Measurement

_LOGGED_RELEASES = "logged releases"


def open_page(database: Database, address: str, *, bundled: bool, merges: bool = True) -> Page:
    """Return the page, with its history brought up to date. With `merges` off, the bundled pages wait."""
    with database.read() as connection:
        is_new = bundled and template.fits(connection)
    if is_new:
        with database.write() as connection:
            # Another process may have been first.
            if template.fits(connection):
                template.copy_into(connection, with_page=merges and _is_bundled_page(address))
    return bring_up_to_date(database, address, bundled=bundled, merges=merges)


def bring_up_to_date(database: Database, address: str, *, bundled: bool, merges: bool = True) -> Page:
    """Work out whatever the page's history still lacks, and return the page."""
    with database.read() as connection:
        page, logged = pages.find_page(connection, address), marks.load(connection, _LOGGED_RELEASES)
    if page is None:
        with database.write() as connection:
            page = pages.ensure_page(connection, address)
    if logged != _release_log_name(bundled):
        with database.write() as connection:
            log_releases(History(connection, page, bundled=bundled))
    if page.parser_version < PARSER_VERSION:
        reparse(database, page, bundled=bundled)
    takes_bundle = bundled and merges and _is_bundled_page(address)
    if takes_bundle and (name := digest_of(PAGES_BUNDLE.read_bytes())) != page.bundle:
        _merge_bundle(database, page, name)
    return page


def save_recording(store: History, measurement: Measurement) -> None:
    """Store a recording. If the release has one of our own already, the poorer only fills the other's gaps."""
    from storage.history import recordings
    from storage.history.releases import Releases, merged

    stored = (own for own in Releases(store.connection, bundled=False).own if own.release == measurement.release)
    earlier = next(stored, None)
    recordings.save(store.connection, merged(measurement, earlier) if earlier else measurement)
    log_releases(store)


def log_releases(store: History) -> None:
    """Write each release's changes into the log anew. `store` must not have been asked for its releases yet."""
    from storage.history import log
    from storage.history.feed_ids import keeping_ids

    connection = store.connection
    with ExitStack() as stack:
        for page in pages.all_pages(connection):
            stack.enter_context(keeping_ids(connection, page, Witness.RELEASE))
        log.forget_releases(connection)
        for step in store.releases.steps:
            if step.changes and step.new.date:
                log.write(connection, f"v{step.new.release}", step.new.date, step.changes)
    marks.save(connection, _LOGGED_RELEASES, _release_log_name(store.bundled))


def reparse(database: Database, page: Page, *, bundled: bool) -> int:
    """Rebuild snapshots and changes from the stored pages and notes. Returns how many versions have a page."""
    from storage.history import notes
    from storage.history.feed_ids import keeping_ids
    from storage.history.merging import refresh

    with database.read() as connection:
        store = History(connection, page)
        digests = [version.digest for version in store.all() if version.source is not Source.BUNDLED]
        parsed = {digest: snapshot for digest in dict.fromkeys(digests) if (snapshot := store.reread(digest))}
    with database.write() as connection, keeping_ids(connection, page):
        store = History(connection, page, parsed, bundled=bundled)
        refresh(store, {version.id for version in store.all()})
        notes.save(store, notes.stored(store))
        pages.update_page(connection, page, parser_version=PARSER_VERSION)
    return len(digests)


def _is_bundled_page(address: str) -> bool:
    return address == page_address(DEFAULT_URL)


def _release_log_name(bundled: bool) -> str:
    return f"{PARSER_VERSION} {digest_of(RELEASES_BUNDLE.read_bytes()) if bundled else ''}"


def _merge_bundle(database: Database, page: Page, name: str) -> None:
    from storage.export.reading import read_export
    from storage.history.merging import merge

    captures = [capture for exported in read_export(PAGES_BUNDLE) for capture in exported.captures]
    with database.write() as connection:
        merge(History(connection, page), [replace(capture, id=None) for capture in captures])
        pages.update_page(connection, page, bundle=name)
