"""What differs between two points, and what can't be told."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import timedelta

from scrapers.notes.delegation import is_fix
from scrapers.release_number import Release
from scrapers.rules import PAGE_RULES, RULES
from scrapers.text.phrasing import counted
from service.answers.release_changes import changes_since_recording, upgrade_changes
from service.answers.releases import known_releases, newest_release
from storage import times
from storage.changes import Change, most_severe_first
from storage.diff import diff
from storage.diff.notes import with_notes
from storage.history import log
from storage.history.corroboration import with_measured
from storage.history.merging import weighed
from storage.history.notes import first_unread, notes_between
from storage.history.page_version import Source
from storage.history.versions import History
from storage.views import points
from storage.views.basis import Basis
from storage.views.by_date import view_at
from storage.views.project_rules import documented_since
from storage.views.view import View


@dataclass(frozen=True)
class Comparison:
    """Two views, and what differs between them. `unknown` has the rules that can't be compared."""

    old: View
    new: View
    changes: list[Change]
    statements_compared: bool
    unknown: list[str]
    rules_compared: int
    # Whether `old` is the later of the two.
    reversed: bool = False
    # Between releases: the notes on delegation, and the newest release whose notes were not read.
    notes: list[Change] = field(default_factory=list)
    unread_notes: Release | None = None
    # What lies between the two and was not compared, in words.
    not_compared: list[str] = field(default_factory=list)

    @property
    def is_upgrade(self) -> bool:
        return bool(self.old.basis.release and self.new.basis.release)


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
        # The changes between neighbours are stored, which spares reading both pages again.
        stored = [entry.change for entry in log.at(store.connection, str(after.id))]
        return _of_pages(old, new, stored, Source.BUNDLED not in {before.source, after.source}, store)
    return compare_views(*_views(store, old_point, new_point, has_text=True), store)


def compare_views(old: View, new: View, store: History | None = None) -> Comparison:
    """Compare two views. With the store, each change of the page says what the releases show of it."""
    if old.basis.release or new.basis.release:
        return _of_releases(old, new, store)
    found, before, after = diff(old.snapshot, new.snapshot), old.basis.version, new.basis.version
    if store and before and after and before.seen_at < after.seen_at:
        found = weighed(store, found, before, after.digest, after.seen_at)
    return _of_pages(old, new, found, None not in (old.snapshot.statements, new.snapshot.statements), store)


def _views(store: History, old_point: str, new_point: str, *, has_text: bool) -> tuple[View, View]:
    """Return the views at two points. The same day twice stands for the start and the end of that day."""
    start, end = (times.parse_time(old_point, end_of_day=at_end) for at_end in (False, True))
    first = store.first() if start != end == times.parse_time(new_point, end_of_day=True) else None
    if start and first:
        old_point = times.iso(max(start - timedelta(microseconds=1), first.seen_at))
    old, new = (view_at(store, point, statements=has_text) for point in (old_point, new_point))
    # What was first seen on the day that ends a gap is shown too, with the gap's warning.
    return replace(old, unknown=frozenset()) if first and old.basis.version != new.basis.version else old, new


def _of_pages(old: View, new: View, found: list[Change], has_text: bool, store: History | None) -> Comparison:
    unknown, is_reversed = set(old.unknown | new.unknown), _is_reversed(old.basis, new.basis, store)
    changes = [change for change in found if change.rule not in unknown]
    if store and new.basis.version and not is_reversed:
        changes = [with_measured(change, store.releases, new.basis.version.seen_at) for change in changes]
    unknown |= old.snapshot.unreadable.keys() | new.snapshot.unreadable.keys()
    if old.is_unread or new.is_unread:
        unknown |= set(PAGE_RULES) - {change.rule for change in changes}
    return _comparison(old, new, changes, has_text, unknown, is_reversed)


def _of_releases(old: View, new: View, store: History | None) -> Comparison:
    """Compare two views of which one at least is a release, as far as the recordings go, and name the rest."""
    start, end = (_reached(store, old, new), _reached(store, new, old)) if store else (old, new)
    if start.basis.release == end.basis.release:
        start, end = old, new
    changes, unknown = upgrade_changes(start, end, store.releases.all if store else [])
    is_alike = start.measurement and end.measurement and start.measurement.system == end.measurement.system
    has_text = bool(is_alike) and all(view.measurement and view.measurement.recording for view in (start, end))
    found = _comparison(start, end, changes, has_text, unknown, _is_reversed(old.basis, new.basis, store))
    found = replace(found, old=old, new=new)
    if store is None:
        return found
    if not (old.basis.release and new.basis.release):
        return replace(found, not_compared=_releases_since(store, old.basis.release or new.basis.release, found))

    left = [
        f"what lies between v{reached.basis.release} and v{view.basis.release}, which has no recording"
        for view, reached in ((old, start), (new, end))
        if reached is not view
    ]
    if new.measurement is None and new.nearest and new.basis.version and not found.reversed:
        since = documented_since(store, new.basis.version)
        newer = [key for key, moment in since.items() if new.nearest.date and moment > new.nearest.date]
        recorded = view_at(store, new.nearest.release)
        told = changes_since_recording(recorded, new, newer) if old.basis.release <= new.nearest.release else []
        changes = most_severe_first([*changes, *(change for change in told if change not in changes)])
    if old.is_recorded and new.is_recorded and not has_text:
        left.append("all but the rules, since the two were recorded on different systems")
    if unread := first_unread(store, old.basis.release, new.basis.release):
        left.append(f"the release notes of v{unread} and before it, which have not all been read")
    notes = [entry.change for entry in notes_between(store, old.basis.release, new.basis.release)]
    notes.sort(key=lambda note: (not note.takes_away, is_fix(note.summary)))
    return replace(found, changes=with_notes(changes, notes), notes=notes, unread_notes=unread, not_compared=left)


def _reached(store: History, view: View, other: View) -> View:
    """Return the view itself, or for a release beyond the recordings, the nearest recorded one on the way."""
    release, towards = view.basis.release, other.basis.release
    if view.measurement or release is None or towards is None:
        return view
    low, high = sorted((release, towards))
    inside = [measurement.release for measurement in store.releases.all if low <= measurement.release <= high]
    if not inside:
        return view
    return view_at(store, inside[-1] if release == high else inside[0])


def _releases_since(store: History, release: Release | None, found: Comparison) -> list[str]:
    """Say how many releases a comparison of one release with the page passes over."""
    page = found.new.basis if found.old.basis.release else found.old.basis
    until = page.moment or times.now()
    dates = store.releases.published
    later = [own for own in known_releases(store) if release and own > release and dates.get(own, until) <= until]
    if not later:
        return []
    since = f"the {counted(len(later), 'release')} since v{release}"
    return [f"{since}, of which the page may not tell; compare it with v{later[0]}"]


def _comparison(
    old: View, new: View, changes: list[Change], has_text: bool, unknown: set[str], is_reversed: bool
) -> Comparison:
    compared = (old.snapshot.rules.keys() | new.snapshot.rules.keys()) - unknown
    return Comparison(old, new, changes, has_text, [key for key in RULES if key in unknown], len(compared), is_reversed)


def _is_reversed(old: Basis, new: Basis, store: History | None) -> bool:
    if old.release and new.release:
        return old.release > new.release
    published = store.releases.published if store and (old.release or new.release) else {}
    start, end = (
        published.get(basis.release)
        if basis.release
        else basis.moment or (basis.version and basis.version.last_seen_at)
        for basis in (old, new)
    )
    is_latest = new.moment is None and new.version is not None and new.version.last_seen_at == new.last_read_at
    return bool(start and end and start > end and (new.release or not is_latest))
