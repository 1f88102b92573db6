"""The one log of changes: writing it, and asking it. Everything in it can be worked out again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, delete, func, insert, or_, select

from scrapers.facts import Witness
from scrapers.release_number import Release
from storage.changes import Change, Kind, Severity, searchable, selection
from storage.db.schema import changes, versions
from storage.history.page_version import Source
from storage.history.pages import Page
from storage.records import from_json, to_json

_DEFAULTS = to_json(Change(None, None, Kind.STATEMENT, Severity.INFO, ""))
_ALWAYS_STORED = ("rule", "family", "kind", "severity", "summary")


@dataclass(frozen=True)
class Counterpart:
    """The entry in which another witness says the same."""

    id: str
    witness: Witness
    seen_at: datetime
    release: str | None


@dataclass(frozen=True, kw_only=True)
class Entry(Change):
    """A change in the log. `seen_at` is when the page was first seen to say it, or its release was published."""

    id: str
    version_id: int | None
    seen_at: datetime
    same_as: tuple[Counterpart, ...] = ()
    # Where the page had not been read for a long time: when it last was.
    not_before: datetime | None = None

    @property
    def change(self) -> Change:
        return Change(**{name: getattr(self, name) for name in _DEFAULTS})


class Mark(NamedTuple):
    """Enough of a rule's change to draw it."""

    rule: str
    seen_at: datetime
    severity: str
    witness: str
    point: str


@dataclass(frozen=True)
class Filter:
    """Which entries of the log are wanted. `severity` is a minimum, and `search` has words that must all occur."""

    rule: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    severity: Severity = Severity.INFO
    kind: Kind | None = None
    search: str | None = None
    witness: Witness | None = None
    # Whether to leave out the sentences that only an import has brought to light.
    only_news: bool = False

    def conditions(self, page: Page) -> list[ColumnElement[bool]]:
        found = [_of(page)]
        if self.severity is not Severity.INFO:
            found.append(changes.c.severity.in_([level for level in Severity if level.reaches(self.severity)]))
        if self.rule:
            keys, families = selection(self.rule)
            statements = and_(changes.c.rule.is_(None), func.coalesce(changes.c.family, "").in_(families))
            found.append(or_(changes.c.rule.in_(keys), statements) if families else changes.c.rule.in_(keys))
        if self.since:
            found.append(changes.c.seen_at >= self.since)
        if self.until:
            found.append(changes.c.seen_at <= self.until)
        if self.kind:
            found.append(changes.c.kind == self.kind)
        if self.search:
            release = Release.parse(self.search)
            words = [f"v{release}"] if release else searchable(self.search).split()
            found += [changes.c.words.contains(word, autoescape=True) for word in words]
        if self.witness:
            found.append(changes.c.witness == self.witness)
        if self.only_news:
            found.append(
                or_(changes.c.rule.is_not(None), func.coalesce(changes.c.version_id, 0).not_in(_imported(page)))
            )
        return found


def write(
    connection: Connection,
    point: str,
    seen_at: datetime,
    found: Sequence[Change],
    page: Page | None = None,
    version_id: int | None = None,
) -> None:
    """Write the changes of one point, in place of what it had."""
    connection.execute(delete(changes).where(changes.c.point == point))
    shared = {"point": point, "page_id": page and page.id, "version_id": version_id, "seen_at": seen_at}
    rows = [
        {
            **shared,
            **{
                name: getattr(change, name)
                for name in ("witness", "rule", "family", "kind", "severity", "words", "way")
            },
            "position": position,
            "change": {k: v for k, v in to_json(change).items() if k in _ALWAYS_STORED or v != _DEFAULTS[k]},
        }
        for position, change in enumerate(found)
    ]
    if rows:
        connection.execute(insert(changes), rows)


def forget_releases(connection: Connection) -> None:
    connection.execute(delete(changes).where(changes.c.witness == Witness.RELEASE))


def find(connection: Connection, page: Page, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Entry]:
    """Return the entries that are wanted: newest first, and most severe first within a point."""
    return _found(connection, wanted.conditions(page), limit, offset)


def at(connection: Connection, *points: str) -> list[Entry]:
    return _found(connection, [changes.c.point.in_(points)])


def count(connection: Connection, page: Page, wanted: Filter) -> int:
    return connection.scalar(select(func.count()).where(*wanted.conditions(page))) or 0


def last_changed(connection: Connection, page: Page, until: datetime, at_first: Collection[str]) -> dict[str, datetime]:
    """Return when the page's state of each rule at that time was first seen, if not in the first version.

    `at_first` has the rules that had a value there. One that can be read again, as it was, keeps its date.
    """
    conditions = Filter(until=until, witness=Witness.PAGE).conditions(page)
    query = select(*changes.c["rule", "kind", "seen_at"]).where(changes.c.rule.is_not(None), *conditions)
    since: dict[str, datetime] = {}
    unreadable: dict[str, datetime] = {}
    has_value = set(at_first)
    for rule, kind, seen_at in connection.execute(query.order_by(changes.c.seen_at, changes.c.version_id)):
        if kind == Kind.UNREADABLE:
            unreadable[rule] = seen_at
            continue
        is_as_before = unreadable.pop(rule, None) and kind == Kind.DOCUMENTED and rule in has_value
        if not is_as_before:
            since[rule] = seen_at
        if kind == Kind.UNDOCUMENTED:
            has_value.discard(rule)
        else:
            has_value.add(rule)
    return since | unreadable


def marks(connection: Connection, page: Page) -> list[Mark]:
    query = select(*changes.c[Mark._fields]).where(_of(page), changes.c.rule.is_not(None))
    return [Mark(*row) for row in connection.execute(query)]


def occurrences(connection: Connection, page: Page, found: Sequence[Entry]) -> dict[str, int]:
    """Return, by id, whether each is the first, second or later time that the page changed in just that way."""
    order = (changes.c.seen_at, changes.c.version_id, changes.c.position)
    nth = func.row_number().over(partition_by=changes.c.way, order_by=order)
    query = select(changes.c.point, changes.c.position, nth).where(*Filter(witness=Witness.PAGE).conditions(page))
    # All of them are quicker to number than to name.
    query = query.where(changes.c.way.in_({change.way for change in found})) if len(found) < 1000 else query
    return {f"{point}-{position}": number for point, position, number in connection.execute(query)}


def naming_a_release(connection: Connection, page: Page, since: datetime | None = None) -> list[Entry]:
    """Return the page's changes of rules whose passage names the release that made them, oldest first."""
    own = Filter(since=since, witness=Witness.PAGE).conditions(page)
    found = _found(connection, [changes.c.rule.is_not(None), changes.c.words.like("% v%.%.%"), *own])
    return [change for change in reversed(found) if change.claude_code_version]


def _imported(page: Page) -> Select[Any]:
    """Select the versions whose sentences were compared only because of an import: its own, and the next."""
    before = func.lag(versions.c.source).over(order_by=(versions.c.seen_at, versions.c.id)).label("before")
    own = select(versions.c.id, versions.c.source, before).where(versions.c.page_id == page.id).subquery()
    return select(own.c.id).where(or_(own.c.source == Source.IMPORTED, own.c.before == Source.IMPORTED))


def _of(page: Page) -> ColumnElement[bool]:
    return func.coalesce(changes.c.page_id, page.id) == page.id


def _found(
    connection: Connection, conditions: list[ColumnElement[bool]], limit: int | None = None, offset: int = 0
) -> list[Entry]:
    own = changes.c
    order = (own.seen_at.desc(), own.witness.desc(), own.version_id.desc(), own.point.desc(), own.position)
    query = select(own.point, own.position, own.version_id, own.seen_at, own.change).where(*conditions).order_by(*order)
    return [
        Entry(**vars(from_json(Change, data)), id=f"{point}-{position}", version_id=version_id, seen_at=seen_at)
        for point, position, version_id, seen_at, data in connection.execute(query.limit(limit).offset(offset))
    ]
