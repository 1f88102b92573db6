"""Answers about the rule history. The command line, the API and the pages all ask here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from scrapers.errors import UsageError
from scrapers.rules import RULES
from scrapers.snapshot import Evidence, Snapshot, Value
from service.settings import parsers
from storage import history, points, times
from storage.changes import Change, Kind, Severity, selection
from storage.differ import diff
from storage.history import Filter, RecordedChange
from storage.versions import Source, Version, Versions

T = TypeVar("T")


@dataclass(frozen=True)
class Basis:
    """What an answer rests on. A saved page has a `file` and no version."""

    page: str
    version: Version | None = None
    last_read_at: datetime | None = None
    note: str | None = None
    file: str | None = None

    @property
    def label(self) -> str:
        if self.version is None:
            return self.file or ""
        return f"version {self.version.id} (first seen {times.to_minute(self.version.seen_at)})"

    @property
    def freshness(self) -> str:
        if self.last_read_at is None:
            return ""
        age = times.span(times.now() - self.last_read_at)
        return f"The page was last read {times.to_minute(self.last_read_at)}, {age} ago."

    def describe(self) -> str:
        if not self.label:
            return "Nothing is stored for this page yet."
        bundled = ", from the bundled history" if self.version and self.version.source is Source.BUNDLED else ""
        return " ".join(
            filter(None, [f"Rests on {self.label}{bundled}.", self.note and f"{self.note}.", self.freshness])
        )


@dataclass(frozen=True)
class Side:
    """The rules at a point."""

    basis: Basis
    snapshot: Snapshot


@dataclass(frozen=True)
class RuleValue:
    """`since` is when this state was first seen on the page."""

    value: Value
    evidence: tuple[Evidence, ...]
    title: str
    summary: str
    since: datetime | None


@dataclass(frozen=True)
class StaleRule:
    """An unreadable rule: its last value, if it ever had one, and the passages that defeated the parser."""

    title: str
    last_value: Value | None
    passages: tuple[Evidence, ...]
    since: datetime | None


@dataclass(frozen=True)
class RulesAnswer:
    rules: dict[str, RuleValue]
    unreadable: list[str]
    stale: dict[str, StaleRule]
    undocumented: list[str]
    basis: Basis


@dataclass(frozen=True)
class ChangesAnswer:
    changes: list[RecordedChange]
    next_offset: int | None
    basis: Basis


@dataclass(frozen=True)
class DiffAnswer:
    """Statements are compared only when both pages' text is stored."""

    changes: list[Change]
    old: Basis
    new: Basis
    statements_compared: bool


def basis_at(store: Versions, point: str = "latest") -> Basis:
    found = points.resolve(store, point)
    return replace(newest_basis(store), version=found.version, note=found.note)


def newest_basis(store: Versions) -> Basis:
    """Also for a page with no history."""
    latest = store.latest()
    return Basis(store.page.address, latest, latest.last_seen_at if latest else None)


def side_at(store: Versions, point: str = "latest", *, statements: bool = False) -> Side:
    return _side(store, basis_at(store, point), statements=statements)


def _side(store: Versions, basis: Basis, *, statements: bool) -> Side:
    assert basis.version is not None
    return Side(basis, store.with_statements(basis.version) if statements else store.snapshot(basis.version))


def rules_at(store: Versions, point: str = "latest", key: str | None = None) -> RulesAnswer:
    side = side_at(store, point)
    version, first = side.basis.version, store.first()
    assert version is not None and first is not None
    changed = history.last_changed(store.connection, store.page, list(RULES), version.seen_at)
    return rules_of(side, key, {name: moment or first.seen_at for name, moment in changed.items()})


def rules_of(side: Side, key: str | None = None, since: dict[str, datetime] | None = None) -> RulesAnswer:
    snapshot, dates = side.snapshot, since or {}
    rules, stale, undocumented = {}, {}, []
    for name in selection(key)[0] if key else RULES:
        rule = RULES[name]
        if reading := snapshot.rules.get(name):
            rules[name] = RuleValue(
                reading.value, reading.evidence, rule.title, rule.state(reading.value), dates.get(name)
            )
        elif name in snapshot.unreadable:
            last = snapshot.last_read.get(name)
            stale[name] = StaleRule(
                rule.title, last.value if last else None, snapshot.unreadable[name], dates.get(name)
            )
        else:
            undocumented.append(name)
    return RulesAnswer(rules, list(stale), stale, undocumented, side.basis)


def changes(store: Versions, wanted: Filter, limit: int | None = None, offset: int = 0) -> ChangesAnswer:
    found = history.find_changes(store.connection, store.page, wanted, limit and limit + 1, offset)
    return ChangesAnswer(*paged(found, limit, offset), newest_basis(store))


def paged(found: list[T], limit: int | None, offset: int) -> tuple[list[T], int | None]:
    """From one item more than the limit: the page, and the offset of the next if there is one."""
    return found[:limit], offset + limit if limit and len(found) > limit else None


def compare_points(store: Versions, old_point: str, new_point: str) -> DiffAnswer:
    old, new = basis_at(store, old_point), basis_at(store, new_point)
    if old.version and new.version and store.before(new.version) == old.version:
        # The changes between neighbours are stored, which spares reading both pages again.
        has_text = Source.BUNDLED not in {old.version.source, new.version.source}
        return DiffAnswer(history.changes_of(store.connection, new.version.id), old, new, has_text)
    return compare(_side(store, old, statements=True), _side(store, new, statements=True))


def compare(old: Side, new: Side) -> DiffAnswer:
    has_text = old.snapshot.statements is not None and new.snapshot.statements is not None
    return DiffAnswer(diff(old.snapshot, new.snapshot), old.basis, new.basis, has_text)


def read_filter(
    rule: str | None = None,
    since: str | None = None,
    until: str | None = None,
    severity: str | None = None,
    kind: str | None = None,
    search: str | None = None,
) -> Filter:
    """From what a person typed. Both ends of a range include their whole day."""
    if rule:
        selection(rule)
    wanted = Filter(rule or None, _time("since", since, False), _time("until", until, True), search=search or None)
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise UsageError("since is later than until")
    if search and len(search) > 200:
        raise UsageError("search: at most 200 characters")
    return replace(
        wanted,
        severity=Severity(_choice("severity", severity or Severity.INFO, list(Severity))),
        kind=Kind(_choice("kind", kind, list(Kind))) if kind else None,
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
