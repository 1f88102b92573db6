"""Compares the page at two times."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from scrapers.release_number import Release
from scrapers.rules import PAGE_RULES
from service.answers.comparison.result import Comparison, is_reversed
from service.answers.comparison.summaries import summaries
from storage import times
from storage.changes import Change, most_severe_first
from storage.db.schema import versions
from storage.diff import diff
from storage.history import log
from storage.history.corroboration import with_measured
from storage.history.known_releases import release_dates
from storage.history.merging import weighed
from storage.history.page_version import Source
from storage.history.versions import History
from storage.views.basis import Basis
from storage.views.view import View


def compare_pages(old: View, new: View, store: History | None) -> Comparison:
    found, before, after = diff(old.snapshot, new.snapshot), old.basis.version, new.basis.version
    if store and before and after and before.seen_at < after.seen_at:
        found = weighed(store, found, before, after.digest, after.seen_at)
    return _comparison(old, new, found, store, has_text=None not in (old.snapshot.statements, new.snapshot.statements))


def compare_neighbours(old: View, new: View, store: History) -> Comparison:
    """Compare a version with the one before it. Their changes are stored, which spares reading both pages again."""
    before, after = old.basis.version, new.basis.version
    assert before and after
    stored = [entry.change for entry in log.at(store.connection, str(after.id))]
    return _comparison(old, new, stored, store, has_text=Source.BUNDLED not in {before.source, after.source})


def _comparison(old: View, new: View, found: list[Change], store: History | None, *, has_text: bool) -> Comparison:
    unknown, is_backwards = set(old.unknown | new.unknown), is_reversed(old.basis, new.basis, store)
    changes = [change for change in found if change.rule not in unknown]
    if store and unknown:
        outside_gaps = _changes_outside_gaps(old, new, store, is_backwards=is_backwards)
        changes = most_severe_first([*changes, *(change for change in outside_gaps if change.rule in unknown)])
    if store and new.basis.version and not is_backwards:
        changes = [with_measured(change, store.releases, new.basis.version.seen_at) for change in changes]
    unknown |= old.snapshot.unreadable.keys() | new.snapshot.unreadable.keys()
    if old.is_unread or new.is_unread:
        unknown |= set(PAGE_RULES) - {change.rule for change in changes}
    releases = summaries(store, _came_out(store, old.basis, new.basis)) if store else []
    comparison = Comparison.of(old, new, changes, unknown, has_text=has_text)
    return replace(comparison, reversed=is_backwards, releases=releases)


def _changes_outside_gaps(old: View, new: View, store: History, *, is_backwards: bool) -> list[Change]:
    """Return the changes between the first and the last time that the page was read within the range."""
    earlier, later = (new, old) if is_backwards else (old, new)
    first, last = earlier.basis.version, later.basis.version
    if first and earlier.unknown:
        first = store.first(versions.c.seen_at > first.seen_at)
    if not (first and last) or first.seen_at >= last.seen_at:
        return []
    if is_backwards:
        return diff(store.snapshot(last), store.snapshot(first))
    return weighed(store, diff(store.snapshot(first), store.snapshot(last)), first, last.digest, last.seen_at)


def _came_out(store: History, old: Basis, new: Basis) -> list[Release]:
    """Return the releases that were published between the two points, oldest first."""
    start, end = _time_of(old), _time_of(new)
    if start is None or end is None:
        return []
    start, end = sorted((start, end))
    return sorted(release for release, date in release_dates(store).items() if start < date <= end)


def _time_of(basis: Basis) -> datetime | None:
    if basis.moment or basis.version is None:
        return basis.moment
    # The newest version stands until now.
    return times.now() if basis.is_latest else basis.version.seen_at
