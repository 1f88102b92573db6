"""A change of the page, in the light of the releases that were out by then."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import takewhile
from typing import TypeVar

from scrapers.facts import Value, Witness
from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from scrapers.rules.rule import members
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity, most_severe_first
from storage.history.releases import Releases
from storage.views.ruling import decide

C = TypeVar("C", bound=Change)

# What a release did this shortly before the page said so is news. What it did earlier, the page only catches up with.
NEWS_FOR = timedelta(days=30)
_STALE_COPY = "Nothing: a cache may be serving an old copy of the page."


def as_news(changes: Sequence[Change], releases: Releases, since: datetime, seen_at: datetime) -> list[Change]:
    """Turn what is newly documented into a change, where a recording shows it to be new since the last read."""
    recent = [step for step in releases.steps if step.new.date and since - NEWS_FOR <= step.new.date <= seen_at]

    def weighed(change: Change) -> Change:
        moves = [(step, move) for step in recent for move in step.rule_changes if move.rule == change.rule]
        if change.kind is not Kind.DOCUMENTED or change.after is None or not moves:
            return change
        (step, move), key = moves[-1], change.rule or ""
        is_borne_out = decide(key, change.after, step.new, about=move.members or None).agree
        if not is_borne_out or decide(key, change.after, step.old).agree:
            return change
        rest = [RULES[key].word(name) for name in members(change.after) if name not in move.members]
        return replace(
            change,
            kind=Kind.CHANGED,
            severity=move.severity if move.severity.reaches(change.severity) else change.severity,
            summary=move.summary + (f". Also documented now: {', '.join(rest)}" if move.members and rest else ""),
            before=change.before if move.members or change.before is not None else move.before,
            advice=move.advice,
            release=change.release or move.release,
        )

    return most_severe_first(map(weighed, changes))


def as_return(changes: Sequence[Change], newest: Measurement | None, first_seen: datetime) -> list[Change]:
    """Make the changes of a page that was stored before harmless, if the newest recording contradicts it."""
    moves = ((change.rule, change.after, change.members) for change in changes)
    verdicts = {decide(key, value, newest, about=names or None).agree for key, value, names in moves if key}
    if newest is None or False not in verdicts or True in verdicts:
        return list(changes)
    opening = f"The page went back to its text of {first_seen:%Y-%m-%d}, which v{newest.release} contradicts"
    return [replace(_harmless(change, opening), went_back=True) for change in changes]


def as_recovery(changes: Sequence[Change]) -> list[Change]:
    """Make the changes harmless that only bring back the page that was current before it went back."""
    return [replace(_harmless(change, "The page is up to date again"), caught_up=True) for change in changes]


def _harmless(change: Change, opening: str) -> Change:
    if change.rule is None:
        return replace(change, takes_away=False)
    rule = RULES[change.rule]
    now = "nothing" if change.after is None else rule.show(change.after)
    return replace(
        change, severity=Severity.NOTICE, summary=f"{opening}. {rule.title}: it says {now}", advice=_STALE_COPY
    )


class _Standing(Enum):
    """How a value on the page stands with the recordings."""

    UNTRIED = auto()
    GONE = auto()
    CONTRADICTED = auto()
    # The program has done so for a short time, or for a long one.
    CONFIRMED = auto()
    OLD = auto()


@dataclass(frozen=True)
class _Corroboration:
    standing: _Standing
    # The release since which it is so; for a contradiction, the one that contradicts it.
    release: str = ""
    is_exact: bool = True

    def __str__(self) -> str:
        return {
            _Standing.UNTRIED: "",
            _Standing.GONE: f"not offered at all since v{self.release}",
            _Standing.CONTRADICTED: f"not so in v{self.release}, the newest release measured by then",
            _Standing.CONFIRMED: f"confirmed in v{self.release}",
            _Standing.OLD: f"already so since v{self.release}{'' if self.is_exact else ' or earlier'}",
        }[self.standing]


def with_measured(change: C, releases: Releases, seen_at: datetime, announced: Collection[str] = ()) -> C:
    """Return a change of the page with what the releases show of it.

    `announced` has the keys of their changes that people have been told of.
    """
    key = change.rule or ""
    if not key or change.witness is not Witness.PAGE:
        return change
    known = [own for own in releases.all if key in own.rules and (own.date or seen_at) <= seen_at]
    if not known:
        return change
    if change.after is None:
        does = f"measured in v{known[-1].release}: {RULES[key].show(known[-1].rules[key].value)}"
        return replace(change, measured=does) if change.kind is Kind.UNREADABLE else change
    # A list that is newly documented is judged whole, unless the program shows a part of it to be wrong.
    is_whole = change.before is None and decide(key, change.after, known[-1]).agree is not False
    names = () if is_whole or RULES[key].ordered else change.members
    found: dict[_Corroboration, list[str]] = {}
    for name in names or [""]:
        found.setdefault(_corroboration(key, change.after, name, known, seen_at), []).append(name)

    def is_no_news(own: _Corroboration) -> bool:
        if own.standing is _Standing.CONFIRMED:
            return ChangeKey.at(key, own.release) in announced
        return own.standing in {_Standing.OLD, _Standing.GONE}

    telling = {own: about for own, about in found.items() if own.standing is not _Standing.UNTRIED}
    said = (f"{', '.join(about)}: {own}" if len(names) > 1 else str(own) for own, about in telling.items())
    is_contradicted = all(own.standing is _Standing.CONTRADICTED for own in found)
    return replace(
        change,
        measured="; ".join(said) or None,
        caught_up=change.caught_up or all(map(is_no_news, found)),
        old_members=tuple(name for own, about in found.items() if is_no_news(own) for name in about if name),
        contradicted_by=known[-1].release if is_contradicted else None,
    )


def _corroboration(key: str, documented: Value, member: str, known: list[Measurement], at: datetime) -> _Corroboration:
    """Tell how a value on the page, or one member of it, stands with the known releases, which come oldest first."""

    def agrees(measurement: Measurement) -> bool | None:
        return decide(key, documented, measurement, about=[member] if member else None).agree

    newest_agrees = agrees(known[-1])
    if newest_agrees is False:
        return _Corroboration(_Standing.CONTRADICTED, known[-1].release)
    # The releases at the end that all stand as the newest does.
    alike = len(list(takewhile(lambda measurement: agrees(measurement) is newest_agrees, reversed(known))))
    first, earlier = known[-alike], known[:-alike]
    if newest_agrees is None:
        # A removed tool that could once be tried, and no longer can, has left Claude Code.
        is_gone = key == "tools.removed" and bool(earlier)
        return _Corroboration(_Standing.GONE, first.release) if is_gone else _Corroboration(_Standing.UNTRIED)
    if earlier and first.date and at - first.date <= NEWS_FOR:
        return _Corroboration(_Standing.CONFIRMED, first.release)
    return _Corroboration(_Standing.OLD, first.release, is_exact=bool(earlier) and first.follows == earlier[-1].release)
