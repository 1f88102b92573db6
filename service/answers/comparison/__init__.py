"""What differs between two points, and what can't be told."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

from scrapers.release_number import Release
from service.answers.comparison.of_pages import compare_neighbours, compare_pages
from service.answers.comparison.of_releases import compare_releases
from service.answers.comparison.result import Comparison, ReleaseSummary
from service.answers.comparison.summaries import summaries
from storage import times
from storage.history.known_releases import newest_release
from storage.history.versions import History
from storage.views import points
from storage.views.by_date import view_at
from storage.views.view import View

__all__ = ["Comparison", "ReleaseSummary", "compare_points", "compare_views", "spelled_pair", "summaries"]


def spelled_pair(store: History, old: str, new: str) -> tuple[str, str]:
    """Return the two points, with the newest release in place of a `latest` that stands opposite a release."""

    old, new = (points.spelled_in_full(store, point, may_be_id=True) for point in (old, new))

    def spelled(point: str, other: str) -> str:
        is_newest = point.strip().lower() == "latest" and Release.parse(other)
        return f"v{newest}" if is_newest and (newest := newest_release(store)) else point

    return spelled(old, new), spelled(new, old)


def compare_points(store: History, old_point: str, new_point: str) -> Comparison:
    old_point, new_point = spelled_pair(store, old_point, new_point)
    old, new = _views(store, old_point, new_point, has_text=False)
    before, after = old.basis.version, new.basis.version
    if old.basis.release or new.basis.release or not (before and after):
        return compare_views(old, new, store)
    if store.before(after) == before:
        return compare_neighbours(old, new, store)
    return compare_views(*_views(store, old_point, new_point, has_text=True), store)


def compare_views(old: View, new: View, store: History | None = None) -> Comparison:
    """Compare two views. With the store, each change of the page says what the releases show of it."""
    if old.basis.release or new.basis.release:
        return compare_releases(old, new, store)
    return compare_pages(old, new, store)


def _views(store: History, old_point: str, new_point: str, *, has_text: bool) -> tuple[View, View]:
    """Return the views at two points. The same day twice stands for the start and the end of that day."""
    start, end = (times.parse_time(old_point, end_of_day=at_end) for at_end in (False, True))
    first = store.first() if start != end == times.parse_time(new_point, end_of_day=True) else None
    if start and first:
        old_point = times.iso(max(start - timedelta(microseconds=1), first.seen_at))
    old, new = (view_at(store, point, statements=has_text) for point in (old_point, new_point))
    # What was first seen on the day that ends a gap is shown too, with the gap's warning.
    return replace(old, unknown=frozenset()) if first and old.basis.version != new.basis.version else old, new
