"""Compares two releases, or a release with the page, as far as the recordings go, and names the rest."""

from __future__ import annotations

from dataclasses import replace

from scrapers.notes.delegation import is_fix
from scrapers.release_number import Release
from scrapers.text.phrasing import counted
from service.answers.comparison.from_the_page import (
    changes_on_the_page,
    changes_since_recording,
    dated_by_earlier_text,
    edits_naming,
    last_of_other_rules,
    with_keys,
)
from service.answers.comparison.result import Comparison, is_reversed
from storage import times
from storage.changes import Change, most_severe_first
from storage.diff.notes import with_notes
from storage.diff.ranges import lasting_changes, passing_breaks
from storage.history.known_releases import known_releases
from storage.history.notes import first_unread, notes_between
from storage.history.releases import steps_astride, steps_between
from storage.history.versions import History
from storage.views.by_date import view_at
from storage.views.project_rules import documented_since
from storage.views.view import View


def compare_releases(old: View, new: View, store: History | None) -> Comparison:
    if store and old.basis.release and new.basis.release:
        return _of_upgrade(old, new, store, old.basis.release, new.basis.release)
    changes, unknown = changes_on_the_page(old, new, recorded=[])
    found = Comparison.of(old, new, most_severe_first(changes), unknown, has_text=False)
    found = replace(found, reversed=is_reversed(old.basis, new.basis, store))
    return replace(found, not_compared=_releases_since(store, found)) if store else found


def _of_upgrade(old: View, new: View, store: History, first: Release, last: Release) -> Comparison:
    start, end = _reached(store, old, new), _reached(store, new, old)
    if start.basis.release == end.basis.release:
        start, end = old, new
    steps, astride = steps_between(first, last, store.releases.steps), steps_astride(first, last, store.releases.steps)
    recorded = lasting_changes(steps)
    perhaps = [change for step in astride for change in step.changes if change.is_material]

    on_the_page, unknown = changes_on_the_page(start, end, recorded)
    on_the_page += [change for change in _since_last_recording(old, new, store) if change not in on_the_page]
    low, high = sorted((first, last))
    named = edits_naming(low, high, store)
    if first < last:
        others = last_of_other_rules(named, [*recorded, *on_the_page])
        on_the_page += [change for change in others if change.rule not in old.snapshot.rules]
    on_the_page = with_keys([dated_by_earlier_text(change, named) for change in on_the_page], low, high, perhaps, store)
    notes = [entry.change for entry in notes_between(store, first, last)]
    notes.sort(key=lambda note: (not note.takes_away, is_fix(note.summary)))
    changes = with_notes(most_severe_first([*recorded, *on_the_page]), notes)

    has_text = _are_recorded_alike(start, end)
    left = [
        f"what lies between v{reached.basis.release} and v{view.basis.release}, which has no recording"
        for view, reached in ((old, start), (new, end))
        if reached is not view
    ]
    if old.is_recorded and new.is_recorded and not has_text:
        left.append("all but the rules, since the two were recorded on different systems")
    if unread := first_unread(store, first, last):
        left.append(
            f"some release notes up to v{unread}, which ruledrift has not read (`ruledrift check` fetches them)"
        )
    placed = {change.key for change in on_the_page}
    return replace(
        Comparison.of(start, end, changes, unknown, has_text=has_text),
        old=old,
        new=new,
        reversed=first > last,
        notes=notes,
        unread_notes=unread,
        came_and_went=with_notes(passing_breaks(steps), notes) if first < last else [],
        perhaps=most_severe_first(change for change in perhaps if change.key not in placed),
        not_compared=left,
    )


def _are_recorded_alike(old: View, new: View) -> bool:
    before, after = old.measurement, new.measurement
    return bool(before and after and before.recording and after.recording and before.system == after.system)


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


def _since_last_recording(old: View, new: View, store: History) -> list[Change]:
    """Return what the page has changed since the newest recording, in an upgrade that goes beyond that."""
    nearest, first, last = new.nearest, old.basis.release, new.basis.release
    if new.measurement or not (nearest and nearest.date and new.basis.version and first and last):
        return []
    if first > min(last, nearest.release):
        return []
    newer = [key for key, moment in documented_since(store, new.basis.version).items() if moment > nearest.date]
    return changes_since_recording(view_at(store, nearest.release), new, newer)


def _releases_since(store: History, found: Comparison) -> list[str]:
    """Say how many releases a comparison of one release with the page passes over."""
    old, new = found.old.basis, found.new.basis
    release, page = (old.release, new) if old.release else (new.release, old)
    until = page.moment or times.now()
    dates = store.releases.published
    later = [own for own in known_releases(store) if release and own > release and dates.get(own, until) <= until]
    if not later:
        return []
    since = f"the {counted(len(later), 'release')} since v{release}"
    return [f"{since}, of which the page may not tell; compare it with v{later[0]}"]
