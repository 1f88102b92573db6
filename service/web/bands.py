"""Lays the drift out as a picture: for each rule, a band of what the page said above one of what the program did."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from scrapers.facts import Value
from scrapers.release.measurement import Measurement
from scrapers.rules import PAGE_RULES, RULES
from scrapers.rules.rule import members
from service.answers.drift import Stated, page_track
from service.web.axis import Axis
from storage.history.versions import Gap, History
from storage.views.ruling import decide

# Room for the newest release's band.
_MARGIN = timedelta(days=7)

# From when, a class of the style sheet, and a label.
_Start = tuple[datetime, str, str]


@dataclass(frozen=True)
class Stretch:
    x: float
    width: float
    state: str
    label: str
    since: datetime


@dataclass(frozen=True)
class Bands:
    ticks: list[tuple[float, str]]
    # By rule: documented, and measured.
    rows: dict[str, tuple[list[Stretch], list[Stretch]]]


def lay_out(store: History) -> Bands | None:
    dated = dict(sorted({m.published_at: m for m in store.releases.all if m.published_at}.items()))
    if not dated or (latest := store.latest()) is None:
        return None
    axis = Axis(min(dated), max(*dated, latest.last_seen_at) + _MARGIN)
    unread, rows = [*store.gaps(), Gap(latest.last_seen_at, axis.end)], {}
    changed = {change.rule for step in store.releases.steps for change in step.rule_changes}
    for key in (key for key in PAGE_RULES if key in changed):
        documented = _documented(key, page_track(store, key), dated, unread)
        rows[key] = _stretches(documented, axis), _stretches(_measured(key, dated, store), axis)
    return Bands(axis.ticks, rows)


def _documented(
    key: str, track: list[Stated], dated: dict[datetime, Measurement], unread: list[Gap]
) -> Iterator[_Start]:
    edges = {*dated, *(stated.since for stated in track), *(edge for gap in unread for edge in (gap.start, gap.end))}
    first = min(dated)
    for moment in sorted(edge for edge in edges if edge >= first):
        stated = next((stated for stated in reversed(track) if stated.since <= moment), None)
        if stated is None or any(gap.start <= moment < gap.end for gap in unread):
            yield moment, "unread", "not read"
        elif stated.value is None:
            yield moment, "silent", "unreadable" if stated.is_unreadable else "silent"
        else:
            yield moment, _verdict(key, stated.value, dated, moment), _label(key, stated.value)


def _verdict(key: str, value: Value, dated: dict[datetime, Measurement], moment: datetime) -> str:
    moments = list(dated)
    place = bisect_right(moments, moment)
    release, following = dated[moments[place - 1]], dated[moments[min(place, len(moments) - 1)]]
    if (is_agreed := decide(key, value, release).agree) is False:
        # A release in between, which was not measured, may have made the change.
        return "untested" if following.follows != release.release and decide(key, value, following).agree else "differs"
    return "agrees" if is_agreed else "untested"


def _measured(key: str, dated: dict[datetime, Measurement], store: History) -> Iterator[_Start]:
    changed = {step.new.release for step in store.releases.steps if any(c.rule == key for c in step.rule_changes)}
    label = ""
    for published, release in sorted(dated.items()):
        if (value := release.value(key)) is None:
            label = ""
        elif release.release in changed or not label:
            label = f"{_label(key, value)} (v{release.release})"
        yield (published, "measured", label) if label else (published, "unread", "not measured")


def _label(key: str, value: Value) -> str:
    is_long = len(members(value)) > 3 and not RULES[key].ordered
    return f"{len(members(value))} entries" if is_long else RULES[key].show(value)


def _stretches(starts: Iterator[_Start], axis: Axis) -> list[Stretch]:
    merged = [next(alike) for _, alike in groupby(starts, lambda start: start[1:])]
    ends = [axis.x(since) for since, _, _ in merged[1:]] + [100]
    return [
        Stretch(axis.x(since), round(end - axis.x(since), 2), state, label, since)
        for (since, state, label), end in zip(merged, ends, strict=True)
    ]
