"""The changelog beside a page, kept by release. Every line is kept, so that a better filter needs no new fetch."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta

from sqlalchemy import ColumnElement, delete, insert, select

from scrapers.release_number import Release
from storage.db.schema import changes, notes
from storage.history import log
from storage.history.log import Entry
from storage.history.versions import History

# A changelog may date a release by another time zone.
_AHEAD = timedelta(days=1)


@dataclass(frozen=True)
class StoredNotes:
    """What the changelog says of one release."""

    release: Release
    seen_at: datetime
    lines: list[str]
    # The release before it in the changelog. Those between the two have no notes.
    follows: Release | None = None
    # That of the Markdown from which the lines were read, if this installation read them.
    digest: str = ""
    # The lines that have been withdrawn or corrected, which are no news if they come back.
    former: list[str] = field(default_factory=list)
    # Whether it came with an import, and so nobody here was told of it.
    is_imported: bool = False


def noted_releases(store: History) -> list[Release]:
    """Return the releases that have notes, oldest first."""
    return sorted(map(Release, store.connection.scalars(select(notes.c.release).where(_of(store)))))


def noted_at(store: History, release: Release) -> datetime | None:
    query = select(notes.c.seen_at).where(_of(store), notes.c.release == release)
    seen_at: datetime | None = store.connection.scalar(query)
    return seen_at


def noted_dates(store: History) -> dict[Release, datetime]:
    query = select(notes.c.release, notes.c.seen_at).where(_of(store))
    return {Release(release): seen_at for release, seen_at in store.connection.execute(query)}


def digests(store: History) -> dict[Release, tuple[str, str | None]]:
    """Return, by release, what tells whether a section is as it was stored: its digest and its `follows`."""
    query = select(*notes.c["release", "digest", "follows"]).where(_of(store))
    return {Release(release): (digest, follows) for release, digest, follows in store.connection.execute(query)}


def first_unread(store: History, old: Release, new: Release) -> Release | None:
    """Return the newest release between the two that no changelog has spanned, if there is one."""
    low, release = sorted((old, new))
    before = {own: Release(follows) if follows else None for own, (_, follows) in digests(store).items()}
    while release > low:
        above = min((own for own in before if own >= release), default=None)
        follows = before[above] if above else None
        if follows and follows < release:
            release = follows
        elif above == release:
            release = _published_before(store, release)
        else:
            return release
    return None


def _published_before(store: History, release: Release) -> Release:
    """Return the release before this one. Beyond the list of published ones, every number may have been used."""
    published = store.releases.published
    if release.parts[-1] and not (published and release <= max(published)):
        return release.previous_number
    return max((own for own in published if own < release), default=release.previous_number)


def notes_between(store: History, old: Release, new: Release) -> list[Entry]:
    """Return the notes that an upgrade from one to the other brings, or that a downgrade undoes."""
    low, high = sorted((old, new))
    return notes_of(store, [release for release in noted_releases(store) if low < release <= high])


def notes_of(store: History, releases: Iterable[str]) -> list[Entry]:
    return log.at(store.connection, *(_point(store, release) for release in releases))


def stored(store: History, releases: Iterable[str] | None = None) -> list[StoredNotes]:
    query = select(notes).where(_of(store))
    query = query if releases is None else query.where(notes.c.release.in_(releases))
    return [
        StoredNotes(
            Release(row.release),
            row.seen_at,
            row.lines,
            Release(row.follows) if row.follows else None,
            row.digest,
            row.former or [],
            bool(row.is_imported),
        )
        for row in store.connection.execute(query.order_by(notes.c.release))
    ]


def date_of(store: History, release: Release, stated: datetime | None) -> datetime | None:
    """Return when a release was published, by npm, by the changelog, or else by the next that npm had."""
    return store.releases.published.get(release) or stated or store.releases.published_by(release)


def save(store: History, sections: list[StoredNotes]) -> None:
    """Store the sections in place of those of their releases."""
    if not sections:
        return
    # Imported here, because an unchanged changelog needs no rule.
    from storage.history.note_changes import on_delegation, vocabulary_of

    vocabulary = vocabulary_of(store)
    remove(store, [section.release for section in sections])
    for section in sections:
        store.connection.execute(insert(notes), {**vars(section), "page_id": store.page.id})
        found = on_delegation(section.release, section.lines, vocabulary)
        log.write(store.connection, _point(store, section.release), section.seen_at, found, store.page)


def remove(store: History, releases: Collection[Release]) -> None:
    store.connection.execute(delete(notes).where(_of(store), notes.c.release.in_(releases)))
    store.connection.execute(delete(changes).where(changes.c.point.in_([_point(store, own) for own in releases])))


def redate(store: History, now: datetime) -> None:
    """Give today's date to the notes that a clock which ran ahead has dated."""
    ahead = select(notes.c.release).where(_of(store), notes.c.seen_at > now + _AHEAD)
    if releases := list(store.connection.scalars(ahead)):
        save(
            store,
            [replace(section, seen_at=now) for section in stored(store, releases) if not _is_dated(store, section)],
        )


def _is_dated(store: History, section: StoredNotes) -> bool:
    """Whether its date is npm's or the changelog's, which has no time of day, and so is not our clock's doing."""
    return section.seen_at.time() == time.min or section.seen_at == store.releases.published_by(section.release)


def _of(store: History) -> ColumnElement[bool]:
    return notes.c.page_id == store.page.id


def _point(store: History, release: str) -> str:
    return f"notes-{store.page.id}-{release}"
