"""Puts captures of the page into its history in time order, and keeps the changes between versions true."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import insert, select, update

from scrapers.facts import Observation
from storage.changes import Change, Kind
from storage.db.database import next_id
from storage.db.schema import changes, versions
from storage.history import log, pages
from storage.history.feed_ids import keeping_ids
from storage.history.page_version import Source, Version
from storage.history.versions import History
from storage.records import to_json

_CLOCK_JUMP = timedelta(days=1)


@dataclass(frozen=True)
class Capture:
    """The page as it was seen from one time to another. A bundled one has no body."""

    seen_at: datetime
    last_seen_at: datetime
    source: Source
    digest: str
    snapshot: Observation
    body: bytes | None = None
    # An export's id for it, kept if it is free.
    id: int | None = None


def append(store: History, capture: Capture, found: list[Change]) -> None:
    """Record what a live check has read as the newest version, even if the clock has gone back."""
    latest = store.latest()
    moment = next_moment(latest, capture.seen_at)
    capture = replace(capture, seen_at=moment, last_seen_at=moment)
    if latest and latest.digest == capture.digest:
        refresh(store, set(_absorb(store, latest, capture)))
    else:
        snapshot = capture.snapshot.following(store.snapshot(latest) if latest else None)
        _write_changes(store, _insert(store, replace(capture, snapshot=snapshot)), found)


def next_moment(latest: Version | None, now: datetime) -> datetime:
    """Return the time for a new version. Links name a version by its time, so no two have the same."""
    return max(now, latest.last_seen_at + timedelta(microseconds=1)) if latest else now


def weighed(store: History, changes: list[Change], earlier: Version, digest: str, seen_at: datetime) -> list[Change]:
    """Give the changes from a version to the page with this digest the severity that the releases show."""
    if not any(change.rule for change in changes):
        return changes
    from storage.history.corroboration import as_news, as_recovery, as_return

    if first_sighting := store.first(versions.c.digest == digest, versions.c.seen_at < earlier.seen_at):
        if _undoes_a_return(store, earlier, digest):
            return as_recovery(changes)
        return as_return(changes, store.releases.newest(seen_at), first_sighting.seen_at)
    is_documenting = any(change.kind is Kind.DOCUMENTED for change in changes)
    return as_news(changes, store.releases, earlier.last_seen_at, seen_at) if is_documenting else changes


def _undoes_a_return(store: History, version: Version, digest: str) -> bool:
    """Whether the version went back to an old text, and the page with this digest is the one that it had replaced."""
    replaced = store.before(version)
    if replaced is None or replaced.digest != digest:
        return False
    return any(change.went_back for change in log.at(store.connection, str(version.id)))


def undo_clock_jump(store: History, now: datetime) -> None:
    """Redate what a clock that ran far ahead has dated. Where the record leads up to those dates, `now` is wrong."""
    ahead = store.newest_since(now)
    checked = [check.at for check in pages.recent_checks(store.connection, store.page)] if ahead else []
    dates = [at for at in (*checked, *(at for v in ahead for at in (v.seen_at, v.last_seen_at))) if at > now]
    if not dates or min(dates) - now < _CLOCK_JUMP or any(v.source is not Source.LIVE for v in ahead):
        return
    if max(dates) - min(dates) > min(dates) - now or (len(ahead) > 1 and store.at(now) is None):
        return
    for version in ahead:
        _update(store, version, seen_at=min(version.seen_at, now), last_seen_at=now)
    own = changes.c.version_id.in_([version.id for version in ahead])
    store.connection.execute(update(changes).where(own, changes.c.seen_at > now).values(seen_at=now))


def see_again(store: History, version: Version, moment: datetime) -> None:
    _update(store, version, last_seen_at=max(version.last_seen_at, moment))


def merge(store: History, captures: Iterable[Capture]) -> int:
    """Merge captures with what is there. Returns how many versions are new, or are no longer merely bundled."""
    with keeping_ids(store.connection, store.page):
        placed = [_place(store, capture) for capture in sorted(captures, key=lambda capture: capture.seen_at)]
        refresh(store, {version_id for ids in placed for version_id in ids})
    return sum(map(bool, placed))


def refresh(store: History, touched: set[int]) -> None:
    """Rebuild the touched versions, and each later one whose changes depend on them."""
    if not touched:
        return
    from storage.diff import diff

    earlier: Version | None = None
    stale = False
    for version in store.all():
        if stale or version.id in touched:
            before = store.with_statements(earlier) if earlier else None
            stored = store.snapshot(version)
            snapshot = store.with_statements(version).following(before)
            _update(store, version, snapshot=to_json(snapshot.without_statements()), cites=snapshot.cites)
            found = diff(before, snapshot) if before else []
            _write_changes(
                store, version, weighed(store, found, earlier, version.digest, version.seen_at) if earlier else []
            )
            stale = version.id in touched or snapshot.last_read != stored.last_read
        earlier = version


def _place(store: History, capture: Capture) -> list[int]:
    """Put a capture in its place in time, and return the ids of the versions that this makes or alters."""
    at_same_time = versions.c.seen_at == capture.seen_at
    earlier = store.at(capture.seen_at)
    later = store.first(versions.c.seen_at > capture.seen_at)
    twin = store.first(at_same_time, versions.c.digest == capture.digest)
    if twin is None and earlier:
        one_is_bundled = Source.BUNDLED in {earlier.source, capture.source}
        if earlier.digest == capture.digest or (earlier.seen_at == capture.seen_at and one_is_bundled):
            twin = earlier
    if twin:
        return _absorb(store, twin, capture, later)

    interrupts = earlier is not None and earlier.seen_at <= capture.seen_at < earlier.last_seen_at
    if capture.source is Source.BUNDLED and earlier and earlier.source is Source.LIVE and (later or interrupts):
        # A bundled version between two live ones would wipe out the statement changes that were recorded there.
        return []
    if later and later.digest == capture.digest and not interrupts:
        _absorb(store, later, capture)
        _update(store, later, seen_at=capture.seen_at)
        return [later.id]
    inserted = _insert(store, capture)
    resumed = _split(store, earlier) if earlier and interrupts else []
    if later and later.seen_at < capture.last_seen_at:
        resumed += _split(store, inserted)
    return [inserted.id, *resumed]


def _split(store: History, version: Version) -> list[int]:
    """Make a version of its own of this one's last sighting, because another state was seen within its span."""
    _update(store, version, last_seen_at=version.seen_at)
    end = version.last_seen_at
    return _place(store, Capture(end, end, version.source, version.digest, store.snapshot(version)))


def _absorb(store: History, version: Version, capture: Capture, later: Version | None = None) -> list[int]:
    """Count the capture as another sighting of this version, or put it in its place if that was only bundled.

    Returns the ids of the versions that were altered.
    """
    is_its_page = version.source is Source.BUNDLED or version.digest == capture.digest
    is_mended = is_its_page and capture.body is not None and store.keep_body(capture.digest, capture.body)
    if version.source is not Source.BUNDLED:
        replaced = [version.id] if is_mended else []
    elif capture.source is Source.BUNDLED and capture.snapshot == replace(store.snapshot(version), last_read={}):
        replaced = []
    else:
        _update(
            store,
            version,
            source=capture.source,
            digest=capture.digest,
            snapshot=to_json(capture.snapshot.without_statements()),
        )
        replaced = [version.id]
    if later and later.seen_at < capture.last_seen_at:
        return replaced + _place(store, replace(capture, seen_at=capture.last_seen_at, id=None))
    see_again(store, version, capture.last_seen_at)
    return replaced


def _insert(store: History, capture: Capture) -> Version:
    connection = store.connection
    taken = connection.scalar(select(versions.c.id).where(versions.c.id == capture.id))
    version_id = capture.id if capture.id and not taken else next_id(connection, versions)
    version = Version(
        version_id, capture.seen_at, capture.last_seen_at, capture.source, capture.digest, capture.snapshot.cites
    )
    if capture.body is not None:
        store.keep_body(capture.digest, capture.body)
    connection.execute(
        insert(versions),
        {**asdict(version), "page_id": store.page.id, "snapshot": to_json(capture.snapshot.without_statements())},
    )
    return version


def _update(store: History, version: Version, **columns: object) -> None:
    store.connection.execute(update(versions).where(versions.c.id == version.id), columns)


def _write_changes(store: History, version: Version, found: list[Change]) -> None:
    log.write(store.connection, str(version.id), version.seen_at, found, store.page, version.id)
