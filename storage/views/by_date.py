"""From a point, as a person wrote it, to the rules there."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from storage import times
from storage.db.schema import versions
from storage.history.versions import History, gap_between
from storage.views import points
from storage.views.basis import Basis
from storage.views.by_release import differing_members, differing_rules, gap_warning, view_of_release
from storage.views.view import View, newest_basis

# A page that was read this recently counts as read now.
_RECENT = timedelta(days=1)


def basis_at(store: History, point: str = "latest") -> Basis:
    return view_at(store, point).basis


def view_at(store: History, point: str = "latest", *, statements: bool = False) -> View:
    """Return the rules at a point. With `statements`, a page's sentences are read too."""
    point = points.spelled_in_full(store, point, may_be_id=True)
    if release := Release.parse(point):
        return view_of_release(store, release)
    version = points.resolve(store, point).version
    snapshot = store.with_statements(version) if statements else store.snapshot(version)
    moment = times.parse_time(point, end_of_day=True)
    nearest = store.releases.newest(moment or (None if version == store.latest() else version.seen_at))
    view = beside(store, View(replace(newest_basis(store), version=version), snapshot), nearest)
    return _at_moment(store, view, min(moment, times.now())) if moment else view


def beside(store: History, view: View, nearest: Measurement | None) -> View:
    """Return a view of the page with what the releases had shown by then."""
    if nearest is None:
        return view
    releases, name = store.releases, nearest.release
    return replace(view, nearest=nearest, retired=releases.retired(name), recorded=releases.recorded_until(name))


def _at_moment(store: History, view: View, moment: datetime) -> View:
    version, basis = view.basis.version, replace(view.basis, moment=moment)
    assert version is not None
    if moment <= version.last_seen_at + _RECENT:
        return replace(view, basis=basis)
    if (later := store.first(versions.c.seen_at > moment)) is None:
        warning = f"The page has not been read since {version.last_seen_at:%Y-%m-%d}, and may have changed."
        return replace(view, basis=replace(basis, warning=warning), is_unread=True)
    if (gap := gap_between(version, later)) is None:
        return replace(view, basis=basis)
    sides = view.snapshot, store.snapshot(later)
    unknown, uncertain = frozenset(differing_rules(*sides)), differing_members(*sides)
    return replace(view, basis=replace(basis, warning=gap_warning(gap)), unknown=unknown, uncertain=uncertain)
