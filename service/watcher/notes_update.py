"""What follows from a changelog that has changed: what to store, what to take back, and what is news."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from scrapers.errors import PageError
from scrapers.fetch import Fetched
from scrapers.notes.changelog import Changelog, ReleaseSection, read_changelog
from scrapers.notes.meaning import is_edit, is_rewording
from scrapers.release.recording import digest
from scrapers.release_number import Release
from scrapers.text.phrasing import clip, counted
from service.alerts.events import interrupts
from service.watcher import news
from service.watcher.runner import Turn
from storage.changes import Change
from storage.history import notes
from storage.history.note_changes import on_delegation, vocabulary_of
from storage.history.notes import StoredNotes
from storage.history.versions import History, digest_of
from storage.watch import Batch, NotesState

# Among so many, a release's notes may still come late.
_RECENT_RELEASES = 10
# A copy that may be stale is believed once it has been served this often in a row.
_SIGHTINGS_TO_BELIEVE = 3
_COPIES_REMEMBERED = 20
_MAX_STRAYS = 2000


def take_in(store: History, state: NotesState, fetched: Fetched, now: datetime) -> Turn[NotesState]:
    """Return the turn for a changelog that differs from the last one believed."""
    body_digest, changelog = digest_of(fetched.body or b""), read_changelog(fetched.body or b"")
    known = notes.digests(store)
    if _may_be_stale(state, body_digest, changelog, known):
        times_doubted = state.times_doubted + 1 if state.doubted == body_digest else 1
        if times_doubted < _SIGHTINGS_TO_BELIEVE:
            doubting = replace(state, etag=None, doubted=body_digest, times_doubted=times_doubted)
            return Turn(doubting, "an earlier copy, which is not believed yet")

    order = {newer.release: older.release for newer, older in pairwise(changelog.sections)}
    edited = [own for own in changelog.sections if not _is_as_stored(own, order.get(own.release), known)]
    present = {section.release for section in changelog.sections}
    # A copy that is cut, or that keeps only recent releases, takes back nothing beyond its end.
    withdrawn = [release for release in known if release not in present and release > min(present)]
    earlier = {own.release: own for own in notes.stored(store, [*(own.release for own in edited), *withdrawn])}
    is_cut = bool(known) and (min(present) > min(known) or (state.ends_whole and not changelog.ends_whole))
    sections = []
    for section in edited:
        lines, before = section.lines, earlier.get(section.release)
        if is_cut and section.release == changelog.last:
            lines = _of_cut_section(section, before, ends_whole=changelog.ends_whole)
        sections.append(_updated(store, section, lines, before, order.get(section.release), now))
    found = _news(store, sections, earlier, withdrawn, known) if known else []

    def write(store: History) -> None:
        notes.remove(store, withdrawn)
        notes.save(store, sections)
        notes.redate(store, now)
        news.take_back(store, {own.release: own.lines for own in sections} | {release: [] for release in withdrawn})
        if releases := sorted({Release(change.release or "") for change in found}):
            before = max((own for own in notes.noted_releases(store) if own < releases[0]), default=releases[0])
            news.add(store, Batch(before, releases[-1], now, tuple(found)))

    detail = f"read {counted(len(sections), 'release')}"
    if known:
        detail += f", with {counted(len(found), 'new note')} on delegation"
    if stray := _new_stray(state, changelog):
        failure = PageError(f"the changelog has new text that names no release: “{clip(stray, 100)}”")
        return Turn(replace(state, etag=None), detail, write=write, failure=failure)
    return Turn(_believing(state, body_digest, fetched.etag, changelog), detail, write=write)


def _may_be_stale(state: NotesState, body_digest: str, changelog: Changelog, known: Collection[Release]) -> bool:
    """Whether a cache may have served it: it was seen before, or it lacks the newest release and brings none."""
    releases = [section.release for section in changelog.sections]
    is_behind = bool(known) and max(releases) < max(known) and all(release in known for release in releases)
    return body_digest in state.earlier or is_behind


def _is_as_stored(
    section: ReleaseSection, follows: Release | None, known: dict[Release, tuple[str, str | None]]
) -> bool:
    own_digest, stored_follows = known.get(section.release, ("", None))
    return own_digest == section.digest and follows in {None, stored_follows}


def _of_cut_section(section: ReleaseSection, before: StoredNotes | None, *, ends_whole: bool) -> list[str]:
    """Return the lines of the section in which a copy ends. It takes none back, and its last may be half a note."""
    stored = before.lines if before else []
    whole = section.lines if ends_whole else section.lines[:-1]
    return [*stored, *(line for line in whole if line not in stored)]


def _updated(
    store: History,
    section: ReleaseSection,
    lines: list[str],
    before: StoredNotes | None,
    follows: Release | None,
    now: datetime,
) -> StoredNotes:
    seen_at = before.seen_at if before else notes.date_of(store, section.release, section.published_at) or now
    former = [line for line in dict.fromkeys((*before.former, *before.lines)) if line not in lines] if before else []
    own_digest = section.digest if lines == section.lines else ""
    return StoredNotes(
        section.release, seen_at, lines, follows or (before.follows if before else None), own_digest, former
    )


def _news(
    store: History,
    sections: Sequence[StoredNotes],
    earlier: dict[Release, StoredNotes],
    withdrawn: Sequence[Release],
    known: Collection[Release],
) -> list[Change]:
    """Return the notes on delegation that nobody here has been told of, in these words or in others."""
    imported = {release for release, own in earlier.items() if own.is_imported}
    # Older releases that turn up, as when the address changes to a longer changelog, are no news.
    oldest_recent = min(sorted(set(known) - imported - set(withdrawn))[-_RECENT_RELEASES:], default=None)
    # Notes that still wait for the digest are taken back with their words, so their corrections are news.
    untold = news.waiting_notes(store)
    renumbered = [line for release in withdrawn for line in earlier[release].lines if line not in untold]
    vocabulary, found = vocabulary_of(store), list[Change]()
    for section in sections:
        before = earlier.get(section.release)
        is_followed = before is not None and not before.is_imported
        if not is_followed and (oldest_recent is None or section.release < oldest_recent):
            continue
        had = [*before.lines, *before.former] if before and is_followed else []
        added = [line for line in section.lines if line not in had and line not in renumbered]
        gone = [line for line in (*had, *renumbered) if line not in section.lines and line not in untold]
        told = on_delegation(section.release, gone, vocabulary)
        found += _beyond_rewordings(on_delegation(section.release, added, vocabulary), told)
    return found


def _beyond_rewordings(added: Sequence[Change], told: Sequence[Change]) -> Iterator[Change]:
    """Yield the added notes that say something else than the told ones whose place they take."""
    for change in added:
        if any(is_rewording(old.summary, change.summary) for old in told):
            continue
        # Whoever got a note at once must not wait for the digest to learn that it was wrong.
        corrects_an_alert = any(interrupts(old) and is_edit(old.summary, change.summary) for old in told)
        yield replace(change, moves_rule=True) if corrects_an_alert and not interrupts(change) else change


def _new_stray(state: NotesState, changelog: Changelog) -> str | None:
    """Return a line that stands under no release, and did not at the last read."""
    if state.strays is None:
        return None
    return next((line for line in changelog.strays[:_MAX_STRAYS] if digest(line) not in state.strays), None)


def _believing(state: NotesState, body_digest: str, etag: str | None, changelog: Changelog) -> NotesState:
    earlier = [own for own in (*state.earlier, state.digest) if own and own != body_digest]
    return NotesState(
        digest=body_digest,
        etag=etag,
        checked_at=state.checked_at,
        earlier=tuple(earlier[-_COPIES_REMEMBERED:]),
        ends_whole=changelog.ends_whole or state.ends_whole,
        strays=tuple(map(digest, changelog.strays[:_MAX_STRAYS])),
    )
