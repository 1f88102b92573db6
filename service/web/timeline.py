"""Lays the history out as a picture: one row for each rule, with time across."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from markupsafe import Markup

from storage.history import Mark

MAX_TICKS = 7

_MARK = (
    '<a href="compare?to={version}#{rule}" class="{severity}"><title>{day}: {severity} change to {rule}</title>'
    '<svg x="{x:.2f}%" y="50%"><use href="#{severity}"/></svg></a>'
)


@dataclass(frozen=True)
class Timeline:
    # Percent across, and label.
    ticks: list[tuple[float, str]]
    rows: dict[str, Markup]


def lay_out(marks: list[Mark], start: datetime, end: datetime) -> Timeline:
    length = max(end - start, timedelta(seconds=1))
    rows: dict[str, list[str]] = defaultdict(list)
    # Breaking marks are drawn last, on top. Every part of a mark is ours or a number; none is the page's text.
    for rule, seen_at, severity, version in sorted(marks, key=lambda mark: (mark.severity == "breaking", mark.seen_at)):
        x = 100 * ((seen_at - start) / length)
        rows[rule].append(_MARK.format(version=version, rule=rule, severity=severity, day=seen_at.date(), x=x))
    ticks = [(round(100 * ((moment - start) / length), 2), label) for moment, label in _ticks(start, end)]
    return Timeline(ticks, {rule: Markup("".join(row)) for rule, row in rows.items()})


def _ticks(start: datetime, end: datetime) -> list[tuple[datetime, str]]:
    first, last = (moment.year * 12 + moment.month - 1 for moment in (start, end))
    if last - first < 2:
        return [(moment, f"{moment.day} {moment:%b}") for moment in (start + (end - start) * n / 4 for n in (1, 3))]
    step = next((n for n in (1, 2, 3, 6, 12, 24, 60) if (last - first) / n < MAX_TICKS), 120)
    months = [month for month in range(first + 1, last + 1) if month % step == 0]
    starts = [datetime(month // 12, month % 12 + 1, 1, tzinfo=start.tzinfo) for month in months]
    return [(moment, f"{moment:%b %Y}") for moment in starts]
