"""What differs between two points, and what can't be told."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import timedelta

from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.snapshot import Snapshot, release_order
from service.answers._basis import Basis, Side
from service.answers._points import side_at
from service.answers.drift import with_measured
from storage import history, points, times
from storage.changes import Change, most_severe_first
from storage.differ import diff
from storage.differ.releases import agrees, diff_releases, spoken_for, within
from storage.versions import Source, Versions


@dataclass(frozen=True)
class DiffAnswer:
    """Statements are compared only when both pages' text is stored. `unknown` has the rules that can't be compared."""

    changes: list[Change]
    old: Basis
    new: Basis
    statements_compared: bool
    unknown: list[str] = field(default_factory=list)
    # Whether `old` is the later of the two.
    reversed: bool = False
    rules_compared: int = 0

    @property
    def nothing_found(self) -> str:
        """What to say where there is no change to show."""
        if not self.rules_compared:
            return "It can't be told what changed: no rule could be compared."
        is_whole = not (self.unknown or self.old.warning or self.new.warning)
        return (
            "No changes."
            if is_whole
            else f"No difference shows in the {self.rules_compared} rules that could be compared."
        )

    @property
    def remarks(self) -> list[str]:
        said = ["This comparison is reversed: it goes from the later point to the earlier."] if self.reversed else []
        said += dict.fromkeys(filter(None, [self.old.warning, self.new.warning]))
        if self.unknown:
            said.append(
                f"Can't be told for: {'any rule' if len(self.unknown) == len(RULES) else ', '.join(self.unknown)}."
            )
        return said


def sides_to_compare(store: Versions, old_point: str, new_point: str, *, statements: bool = False) -> tuple[Side, Side]:
    """The same day twice stands for the start and the end of that day."""
    start, end = (times.parse_time(old_point, end_of_day=at_end) for at_end in (False, True))
    if start and start != end and end == times.parse_time(new_point, end_of_day=True) and (first := store.first()):
        old_point = times.iso(max(start - timedelta(microseconds=1), first.seen_at))
    has_text = statements and not (points.release_in(old_point) or points.release_in(new_point))
    return side_at(store, old_point, statements=has_text), side_at(store, new_point, statements=has_text)


def compare_points(store: Versions, old_point: str, new_point: str) -> DiffAnswer:
    old, new = sides_to_compare(store, old_point, new_point)
    before, after = old.basis.version, new.basis.version
    if old.basis.release or new.basis.release or not (before and after):
        return compare(old, new, store)
    if store.before(after) == before:
        # The changes between neighbours are stored, which spares reading both pages again.
        has_text = Source.BUNDLED not in {before.source, after.source}
        return _of_pages(old, new, history.changes_of(store.connection, after.id), has_text, store)
    return compare(*sides_to_compare(store, old_point, new_point, statements=True), store)


def compare(old: Side, new: Side, store: Versions | None = None) -> DiffAnswer:
    """With the store, each change says what the measured releases show of it."""
    if old.basis.release or new.basis.release:
        return _of_releases(old, new, store)
    has_text = old.snapshot.statements is not None and new.snapshot.statements is not None
    return _of_pages(old, new, diff(old.snapshot, new.snapshot), has_text, store)


def _of_pages(old: Side, new: Side, found: list[Change], has_text: bool, store: Versions | None) -> DiffAnswer:
    unknown = old.unknown | new.unknown
    changes = [change for change in found if change.rule not in unknown]
    if store and new.basis.version and not _is_reversed(old.basis, new.basis, store):
        changes = [with_measured(change, store.releases, new.basis.version.seen_at) for change in changes]
    blind = old.snapshot.unreadable.keys() | new.snapshot.unreadable.keys()
    return _answer(old, new, changes, {*unknown, *blind}, has_text, store)


def _answer(
    old: Side, new: Side, changes: list[Change], unknown: set[str], has_text: bool, store: Versions | None
) -> DiffAnswer:
    if old.is_unread or new.is_unread:
        unknown |= RULES.keys() - {change.rule for change in changes}
    compared = (old.snapshot.rules.keys() | new.snapshot.rules.keys()) - unknown
    in_order = [key for key in RULES if key in unknown]
    return DiffAnswer(
        changes, old.basis, new.basis, has_text, in_order, _is_reversed(old.basis, new.basis, store), len(compared)
    )


def _is_reversed(old: Basis, new: Basis, store: Versions | None) -> bool:
    if old.release and new.release:
        return release_order(old.release) > release_order(new.release)
    published = store.releases.published if store and (old.release or new.release) else {}
    start, end = (
        published.get(basis.release)
        if basis.release
        else basis.moment or (basis.version and basis.version.last_seen_at)
        for basis in (old, new)
    )
    is_latest = new.moment is None and new.version is not None and new.version.last_seen_at == new.last_read_at
    return bool(start and end and start > end and (new.release or not is_latest))


def _of_releases(old: Side, new: Side, store: Versions | None) -> DiffAnswer:
    """What the page merely began to say is no part of an upgrade."""
    changes: list[Change] = []
    unknown = set(old.unknown | new.unknown)
    if old.measurement and new.measurement:
        measured = diff_releases(_widened(old, new), _widened(new, old))
        changes += [replace(change, claude_code_version=_made_by(change, old, new, store)) for change in measured]
    for key in RULES:
        if key not in unknown and not (old.is_measured(key) and new.is_measured(key)):
            found = _from_page(key, old, new)
            changes += found or []
            unknown |= set() if found is not None else {key}
    return _answer(old, new, most_severe_first(changes), unknown, False, store)


def _untried_and_known(key: str, side: Side, other: Side) -> set[str]:
    """The members of a set on which the page speaks for both sides, and neither measurement does."""
    if key not in side.page.rules or key not in other.page.rules:
        return set()
    named = {name for each in (side, other) for name in members(each.page.value(key))}
    doubtful = {name for each in (side, other) for name in each.uncertain.get(key, ())}
    return named - doubtful - {name for each in (side, other) for name in _tried(key, each) or ()}


def _tried(key: str, side: Side) -> list[str] | None:
    return spoken_for(key, side.measurement) if side.measurement else None


def _widened(side: Side, other: Side) -> Measurement:
    """The side's measurement, with the members that were not tried as the page has them."""
    assert side.measurement is not None
    tried = {key: [*names, *_untried_and_known(key, side, other)] for key, names in side.measurement.tried.items()}
    merged = {key: side.snapshot.rules[key] for key in side.measurement.rules}
    rules = {key: replace(reading, value=within(reading.value, tried.get(key))) for key, reading in merged.items()}
    return replace(side.measurement, rules=rules, tried=tried)


def _made_by(change: Change, old: Side, new: Side, store: Versions | None) -> str | None:
    """The one release between the two that is known to have changed this rule."""
    low, high = sorted(release_order(side.basis.release or "0") for side in (old, new))
    steps = store.releases.steps if store else []
    own = [
        s for s in steps if low < release_order(s.new.release) <= high and any(c.rule == change.rule for c in s.changes)
    ]
    return f"v{own[-1].new.release}" if own and own[-1].is_exact else None


def _from_page(key: str, old: Side, new: Side) -> list[Change] | None:
    """For a rule that was measured on one side at most. None if it can't be compared."""
    before, after = old.snapshot.rules.get(key), new.snapshot.rules.get(key)
    if before is None or after is None:
        is_silent = not (before or after or key in old.snapshot.unreadable or key in new.snapshot.unreadable)
        named = after and old.basis.release and [i.claude_code_version for i in after.evidence if i.claude_code_version]
        if named and release_order(named[0]) > release_order(old.basis.release or "0"):
            return diff(Snapshot({}, known_rules=(key,)), new.snapshot)
        return [] if is_silent else None
    measured, other = (old, after) if old.is_measured(key) else (new, before)
    if measured.measurement and measured.is_measured(key):
        is_agreed, tried = agrees(key, other.value, measured.measurement), _tried(key, measured)
        if not is_agreed and old.page.value(key) == new.page.value(key):
            # The page has not changed, and was already at odds with the program.
            return None
        if tried is None and is_agreed:
            return []
        names = None if tried is None else {*tried, *_untried_and_known(key, old, new)}
        before, after = (replace(reading, value=within(reading.value, names)) for reading in (before, after))
    return diff(
        Snapshot({key: before}, known_rules=(key,)), replace(new.snapshot, rules={**new.snapshot.rules, key: after})
    )
