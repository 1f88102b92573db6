"""The log of changes, filtered as a person asked."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from scrapers.errors import UsageError
from scrapers.facts import Witness
from service.answers.counterparts import counterparts
from service.settings import parsers
from storage import times
from storage.changes import Kind, Severity, selection
from storage.diff.notes import with_notes
from storage.history import log
from storage.history.corroboration import with_measured
from storage.history.log import Entry, Filter
from storage.history.notes import notes_of
from storage.history.versions import Gap, History
from storage.views.basis import Basis
from storage.views.view import newest_basis

T = TypeVar("T")


@dataclass(frozen=True)
class ChangesAnswer:
    """A page of the log. `less_severe` counts the matches of a search that the minimum severity leaves out."""

    changes: list[Entry]
    next_offset: int | None
    basis: Basis
    less_severe: int = 0
    # The times in which the page was not read, of those that were asked about.
    gaps: list[Gap] = field(default_factory=list)


def list_changes(store: History, wanted: Filter, limit: int | None = None, offset: int = 0) -> ChangesAnswer:
    """Return a page of the log, each entry with what the other witnesses say of it."""
    connection, page = store.connection, store.page
    found, next_offset = paged(log.find(connection, page, wanted, limit and limit + 1, offset), limit, offset)
    less_severe = 0
    if wanted.search and wanted.severity is not Severity.INFO:
        any_severity = replace(wanted, severity=Severity.INFO)
        less_severe = log.count(connection, page, any_severity) - log.count(connection, page, wanted)
    gaps = [g for g in store.gaps() if (wanted.since or g.end) <= g.end and g.start <= (wanted.until or g.start)]
    gap_starts, pairs = {gap.end: gap.start for gap in gaps}, counterparts(store, {c.rule for c in found if c.rule})
    notes = notes_of(store, {c.release for c in found if c.release and c.witness is Witness.RELEASE})
    # A note explains one change of its release, which may be on another page of this answer.
    releases = log.at(connection, *{f"v{note.release}" for note in notes})
    explaining = {change.id: change.notes for change in with_notes(releases, notes)}
    told = [
        replace(
            with_measured(change, store.releases, change.seen_at) if change.rule else change,
            same_as=tuple(pairs.get(change.id, ())),
            notes=explaining.get(change.id, ()),
            not_before=gap_starts.get(change.seen_at) if change.witness is Witness.PAGE else None,
        )
        for change in found
    ]
    return ChangesAnswer(told, next_offset, newest_basis(store), less_severe, gaps)


def paged(found: list[T], limit: int | None, offset: int) -> tuple[list[T], int | None]:
    """Given one item more than the limit, return the page, and the offset of the next if there is one."""
    return found[:limit], offset + limit if limit and len(found) > limit else None


def read_filter(
    rule: str | None = None,
    since: str | None = None,
    until: str | None = None,
    severity: str | None = None,
    kind: str | None = None,
    search: str | None = None,
    witness: str | None = None,
) -> Filter:
    """Make a filter of what a person typed. Both ends of a range include their whole day."""
    if rule:
        selection(rule)
    wanted = Filter(
        rule or None,
        _time("since", since, end_of_day=False),
        _time("until", until, end_of_day=True),
        search=search or None,
    )
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise UsageError("since is later than until")
    if search and len(search) > 200:
        raise UsageError("search: at most 200 characters")
    return replace(
        wanted,
        severity=Severity(_choice("severity", severity or Severity.INFO, list(Severity))),
        kind=Kind(_choice("kind", kind, list(Kind))) if kind else None,
        witness=Witness(_choice("witness", witness, list(Witness))) if witness else None,
    )


def _choice(name: str, text: str, options: list[str]) -> str:
    try:
        return parsers.one_of(options)(text)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _time(name: str, text: str | None, end_of_day: bool) -> datetime | None:
    moment = times.parse_time(text, end_of_day=end_of_day) if text else None
    if text and moment is None:
        raise UsageError(f"{name}: {text[:80]!r} is not a date or time such as 2026-07-23 or 2026-07-23T12:00Z")
    return moment
