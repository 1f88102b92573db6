"""The rules in force at a point."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime

from scrapers.facts import Evidence, Fact, Value, Witness
from scrapers.release.measurement import Measurement
from scrapers.rules import PAGE_RULES, RULES
from scrapers.rules.rule import members, moved, within
from storage.changes import selection
from storage.history import log
from storage.history.log import Filter
from storage.history.versions import History
from storage.views.basis import Basis
from storage.views.by_date import view_at
from storage.views.by_release import origin_of
from storage.views.project_rules import documented_since, rulings
from storage.views.ruling import Ruling, decide
from storage.views.view import View

# How many of a rule's changes are looked through to date its members.
_RECENT_CHANGES = 30


@dataclass(frozen=True)
class MeasuredValue:
    release: str
    value: Value


@dataclass(frozen=True)
class RuleValue:
    """One rule at a point. `since` is when the page was first seen to say so, and `members_since` each member."""

    value: Value
    evidence: tuple[Evidence, ...]
    title: str
    summary: str
    since: datetime | None
    # `measured` or `page`, and then the same in words.
    source: str = "page"
    origin: str = ""
    members_since: dict[str, datetime] = field(default_factory=dict)
    # Names of which it can't be told whether they belong.
    uncertain: list[str] = field(default_factory=list)
    # Beside the page's value: that of the newest release at that time, if it differs.
    measured: MeasuredValue | None = None
    # For a measured set: whether it has members that were not tried, and so are the page's.
    has_page_members: bool = False


@dataclass(frozen=True)
class StaleRule:
    """An unreadable rule: its last value, if it ever had one, and the passages that defeated the parser."""

    title: str
    last_value: Value | None
    passages: tuple[Evidence, ...]
    since: datetime | None
    measured: MeasuredValue | None = None


@dataclass(frozen=True)
class RulesAnswer:
    """The rules at a point. `unknown` has those for which there is no evidence there."""

    rules: dict[str, RuleValue]
    unreadable: list[str]
    stale: dict[str, StaleRule]
    undocumented: list[str]
    basis: Basis
    unknown: list[str] = field(default_factory=list)
    # For undocumented and unknown rules: what the newest release at that time does.
    measured: dict[str, MeasuredValue] = field(default_factory=dict)
    # For unknown rules: the members of a set on which both sides of a gap agree, or else the last value that is known.
    partly_known: dict[str, RuleValue] = field(default_factory=dict)


def rules_at(store: History, point: str = "latest", key: str | None = None) -> RulesAnswer:
    view = view_at(store, point)
    version, first = view.basis.version, store.first()
    if view.basis.release and view.is_unread:
        return _with_last_known(rules_of(view, key), view, rulings(store, view))
    if view.basis.release or version is None or first is None:
        return rules_of(view, key)
    answer = rules_of(view, key, dict.fromkeys(PAGE_RULES, first.seen_at) | documented_since(store, version))
    for name, found in answer.rules.items():
        if members(found.value) and not RULES[name].ordered:
            dates = _arrivals(store, name, version.seen_at)
            found.members_since.update({member: dates.get(member, first.seen_at) for member in members(found.value)})
    return _beside(answer, view.nearest, rulings(store, view)) if view.nearest else answer


def rules_of(view: View, key: str | None = None, since: dict[str, datetime] | None = None) -> RulesAnswer:
    """Sort the rules of a view into those with a value, and the unreadable, undocumented and unknown."""
    snapshot, dates = view.snapshot, since or {}
    rules, stale, partly, undocumented, unknown = {}, {}, {}, [], []
    for name in selection(key)[0] if key else RULES:
        rule = RULES[name]
        if name in view.unknown:
            unknown.append(name)
            if (doubtful := view.uncertain.get(name)) and (fact := snapshot.rules.get(name)):
                agreed = replace(fact, value=within(fact.value, set(members(fact.value)) - set(doubtful)))
                partly[name] = replace(
                    _rule_value(name, agreed, "the page, on both sides of the gap"), uncertain=doubtful
                )
        elif reading := snapshot.rules.get(name):
            rules[name] = replace(
                _rule_value(name, reading, view.origins.get(name, view.basis.label)),
                since=dates.get(name),
                source="measured" if view.is_measured(name) else "page",
                uncertain=view.uncertain.get(name, []),
                has_page_members=decide(name, view.page.rules.get(name), view.measurement).has_untried,
            )
        elif name in snapshot.unreadable:
            last = snapshot.last_read.get(name)
            stale[name] = StaleRule(
                rule.title, last.value if last else None, snapshot.unreadable[name], dates.get(name)
            )
        else:
            undocumented.append(name)
    return RulesAnswer(rules, list(stale), stale, undocumented, view.basis, unknown, partly_known=partly)


def _rule_value(key: str, fact: Fact, origin: str) -> RuleValue:
    return RuleValue(fact.value, fact.evidence, RULES[key].title, RULES[key].state(fact.value), None, origin=origin)


def _with_last_known(answer: RulesAnswer, view: View, decided: dict[str, Ruling]) -> RulesAnswer:
    """Add the last known value of each unknown rule, for a release that is newer than all that was seen."""
    last, version = {}, view.basis.version
    for key in answer.unknown:
        ruling = decided[key]
        if ruling.fact is None or key in answer.partly_known or _is_too_old(view):
            continue
        if view.nearest and ruling.source is Witness.RELEASE:
            origin = origin_of(key, ruling, view.nearest, f"last known, in v{view.nearest.release}")
            last[key] = replace(_rule_value(key, ruling.fact, origin), source="measured")
        elif version:
            last[key] = _rule_value(key, ruling.fact, f"last known, on the page of {version.last_seen_at:%Y-%m-%d}")
    return replace(answer, partly_known=answer.partly_known | last)


def _arrivals(store: History, key: str, until: datetime) -> dict[str, datetime]:
    """Return when each member of a set came. Being readable again lists them all anew, but doesn't date them."""
    dates: dict[str, datetime] = {}
    for change in reversed(
        log.find(store.connection, store.page, Filter(key, until=until, witness=Witness.PAGE), _RECENT_CHANGES)
    ):
        kept = {name: moment for name, moment in dates.items() if name not in change.removed}
        dates = dict.fromkeys(change.added, change.seen_at) | kept
        dates |= dict.fromkeys(moved(change.before, change.after), change.seen_at)
    return dates


def _beside(answer: RulesAnswer, release: Measurement, decided: dict[str, Ruling]) -> RulesAnswer:
    """Return the page's rules with the release's value beside each that it contradicts or that the page lacks."""
    measured = {key: MeasuredValue(release.release, reading.value) for key, reading in release.rules.items()}
    return replace(
        answer,
        rules={
            key: replace(found, measured=measured[key]) if decided[key].agree is False else found
            for key, found in answer.rules.items()
        },
        stale={key: replace(stale, measured=measured.get(key)) for key, stale in answer.stale.items()},
        measured={key: measured[key] for key in (*answer.undocumented, *answer.unknown) if key in measured},
    )


def _is_too_old(view: View) -> bool:
    """Whether the release came before the page that the view has, whose values are then no "last known" ones."""
    cited = view.basis.version.cites if view.basis.version else None
    return bool(view.basis.release and cited and view.basis.release < cited)
