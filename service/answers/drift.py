"""The page against the program: where they disagree, and how late the page was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from scrapers.facts import Value, Witness
from scrapers.release.measurement import Measurement
from scrapers.rules import PAGE_RULES, RULES
from scrapers.rules.rule import members, within
from scrapers.text.phrasing import counted
from storage.changes import Change, Kind
from storage.history import log
from storage.history.log import Filter
from storage.history.versions import History
from storage.views.basis import Basis
from storage.views.by_date import view_at
from storage.views.project_rules import rulings
from storage.views.ruling import Ruling, decide
from storage.views.view import View, newest_basis


@dataclass(frozen=True)
class Disagreement:
    """Where the page and a recording differ. `documented` is None if the page gives no value.

    For a set, both values hold only the members on which they differ.
    """

    rule: str
    documented: Value | None
    measured: Value
    seen: str
    unreadable: bool = False
    # What else the measured value depends on.
    varies: str | None = None
    # The two values in a sentence.
    summary: str = ""


@dataclass(frozen=True)
class Lag:
    """How late the page told of one change. `exact` is false if that came at or before the release.

    `days` is None if the page never said so.
    """

    rule: str
    summary: str
    release: str
    exact: bool
    published_at: datetime | None
    documented_at: datetime | None
    days: int | None
    # Whether the page was not being read when it changed, so that `days` is only an upper bound.
    in_gap: bool
    # Whether the page's next word on the rule was one that can't be read. `documented_at` is then the date of that.
    unreadable: bool = False
    # Whether the page's history starts too late to tell.
    before_history: bool = False
    # Whether the page was last read before the release came.
    unread: bool = False

    @property
    def lateness(self) -> str:
        if self.before_history:
            return "can't be told"
        if self.days is None:
            return "not read since" if self.unread else "never said so"
        if self.unreadable:
            return f"unreadable {counted(self.days, 'day')} later"
        if self.days <= 0:
            return "said so first" if self.days else "the same day"
        later = f"{counted(self.days, 'day')} later"
        if self.in_gap:
            return f"at most {later}"
        return later if self.exact else f"at least {later}"


@dataclass(frozen=True)
class DriftAnswer:
    """The page against `release`, which is the newest that was measured, if any was."""

    release: str | None
    disagreements: list[Disagreement]
    agreed: list[str]
    changes: list[Lag]
    basis: Basis
    # The rules that the page has changed since that release, and on which the two can't be compared.
    page_is_newer: list[str] = field(default_factory=list)


class Stated(NamedTuple):
    """What the page gave as a rule's value from this time on; None while it gave none."""

    since: datetime
    value: Value | None
    is_unreadable: bool = False


def page_track(store: History, key: str) -> list[Stated]:
    if (first := store.first()) is None:
        return []
    changes = reversed(log.find(store.connection, store.page, Filter(key, witness=Witness.PAGE)))
    later = (Stated(change.seen_at, change.after, change.kind is Kind.UNREADABLE) for change in changes)
    return [Stated(first.seen_at, store.snapshot(first).value(key)), *later]


def drift(store: History) -> DriftAnswer:
    newest, basis = store.releases.newest(), newest_basis(store)
    if newest is None or basis.version is None:
        return DriftAnswer(newest.release if newest else None, [], [], [], basis)
    view = view_at(store)
    decided = rulings(store, view)
    newer = [key for key, ruling in decided.items() if ruling.source is Witness.PAGE and key in newest.rules]
    lags = list(_lags(store))[::-1]
    return DriftAnswer(newest.release, disagreements(view, decided), agreed_rules(decided), lags, basis, newer)


def agreed_rules(decided: Mapping[str, Ruling]) -> list[str]:
    return [key for key, ruling in decided.items() if ruling.agree]


def disagreements(view: View, decided: Mapping[str, Ruling]) -> list[Disagreement]:
    """Return where the view's page contradicts the newest recording, or gives no value."""
    if view.nearest is None:
        return []
    newest, found = view.nearest, []
    for key, ruling in decided.items():
        documented, fact = view.page.value(key), newest.rules.get(key)
        if key not in PAGE_RULES or fact is None or (documented is not None and ruling.agree is not False):
            continue
        seen, varies, names = fact.evidence[0].quote or "", newest.varies.get(key), ruling.disputed or None
        if documented is None:
            found.append(Disagreement(key, None, fact.value, seen, key in view.page.unreadable, varies))
        else:
            sides = within(documented, names), within(fact.value, names)
            found.append(Disagreement(key, *sides, seen, varies=varies, summary=_in_words(key, *sides, newest.release)))
    return found


def _in_words(key: str, documented: Value, measured: Value, release: str) -> str:
    show = RULES[key].show
    if isinstance(documented, list | dict) and not measured:
        return f"the page lists {show(documented)}, but v{release} doesn't bear that out"
    if isinstance(documented, list | dict) and not documented:
        return f"the page leaves out {show(measured)}, which v{release} has"
    return f"the page says {show(documented)}, but v{release} has {show(measured)}"


def _lags(store: History) -> Iterator[Lag]:
    """Yield, for each change that a release made to a rule, how late the page told of it."""
    releases, gap_ends = store.releases, {gap.end for gap in store.gaps()}
    last_read = newest_basis(store).last_read_at
    tracks = {key: page_track(store, key) for key in PAGE_RULES if any(key in m.rules for m in releases.all)}

    def lag(key: str, member: str | None, summary: str, release: Measurement, *, exact: bool) -> Lag:
        published, said = release.published_at, _first_said(tracks[key], key, member, release)
        if published and published < (start := tracks[key][0].since) and said in (start, None):
            return Lag(key, summary, release.release, exact, published, None, None, in_gap=False, before_history=True)
        following = next((stated for stated in tracks[key] if published and stated.since > published), None)
        unreadable = following.since if said is None and following and following.is_unreadable else None
        said = said or unreadable
        days = (said.date() - published.date()).days if said and published else None
        found = Lag(key, summary, release.release, exact, published, said, days, said in gap_ends, bool(unreadable))
        return replace(found, unread=bool(published and last_read and last_read < published))

    oldest = releases.all[0]
    for tool in members(oldest.value("tools.removed")):
        if (found := lag("tools.removed", tool, f"Subagents lose {tool}", oldest, exact=False)).days:
            yield found
    for step in releases.steps:
        for change in step.rule_changes:
            key, names = change.rule or "", change.members
            # The condition on Agent only restates the depth.
            if key not in PAGE_RULES or (key == "tools.removed_conditionally" and names == ("Agent",)):
                continue
            if len(names) > 1:
                for name in names:
                    yield lag(key, name, _about_member(change, name, step.new), step.new, exact=step.is_exact)
            else:
                yield lag(key, next(iter(names), None), change.summary, step.new, exact=step.is_exact)


def _about_member(change: Change, name: str, release: Measurement) -> str:
    rule = RULES[change.rule or ""]
    if name not in (release.rules[rule.key].tried or [name]):
        return f"{name} is gone, from the main conversation too"
    if name in change.removed:
        return f"Subagents now get {name}" if rule.key == "tools.removed" else rule.lost.format(name)
    return rule.gained.format(rule.show(within(release.rules[rule.key].value, [name])))


def _first_said(track: list[Stated], key: str, member: str | None, release: Measurement) -> datetime | None:
    """Return since when the page has said what the release does, in the first stretch that lasted until it came."""
    measured, start = release.rules[key].value, None
    # A list that never held a name says nothing by lacking it.
    was_named = False
    for moment, value, _ in track:
        was_named |= member in members(value)
        if start and release.published_at and moment > release.published_at:
            break
        if member:
            says_so = was_named and value is not None and within(value, [member]) == within(measured, [member])
        else:
            says_so = value is not None and bool(decide(key, value, release).agree)
        start = (start or moment) if says_so else None
    return start
