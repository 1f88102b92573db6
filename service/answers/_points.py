"""From a point, as a person wrote it, to the rules there."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

from service.answers._basis import Basis, Side, newest_basis
from service.answers._by_release import differing_rules, gap_warning, side_of_release
from storage import points, times
from storage.schema import versions
from storage.versions import Versions, gap_between

# A page that was read this recently counts as read now.
_RECENT = timedelta(days=1)


def basis_at(store: Versions, point: str = "latest") -> Basis:
    return side_at(store, point).basis


def side_at(store: Versions, point: str = "latest", *, statements: bool = False) -> Side:
    if release := points.release_in(point):
        return side_of_release(store, release)
    version = points.resolve(store, point).version
    snapshot = store.with_statements(version) if statements else store.snapshot(version)
    moment = times.parse_time(point, end_of_day=True)
    nearest = store.releases.newest(moment or (None if version == store.latest() else version.seen_at))
    retired = store.releases.retired(nearest.release) if nearest else {}
    side = Side(replace(newest_basis(store), version=version), snapshot, nearest=nearest, retired=retired)
    return _at_moment(store, side, min(moment, times.now())) if moment else side


def _at_moment(store: Versions, side: Side, moment: datetime) -> Side:
    version, basis = side.basis.version, replace(side.basis, moment=moment)
    assert version is not None
    if moment <= version.last_seen_at + _RECENT:
        return replace(side, basis=basis)
    if (later := store.first(versions.c.seen_at > moment)) is None:
        warning = f"The page has not been read since {version.last_seen_at:%Y-%m-%d}, and may have changed."
        return replace(side, basis=replace(basis, warning=warning), is_unread=True)
    if (gap := gap_between(version, later)) is None:
        return replace(side, basis=basis)
    unknown = frozenset(differing_rules(side.snapshot, store.snapshot(later)))
    return replace(side, basis=replace(basis, warning=gap_warning(gap)), unknown=unknown)
