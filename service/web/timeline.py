"""Lays the history out as a picture: one row for each rule, with time across."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from markupsafe import Markup

from storage.history import Mark

MAX_TICKS = 7
# Percent of the width.
CROWDED = 1.5


@dataclass(frozen=True)
class Timeline:
    # Percent across, and label.
    ticks: list[tuple[float, str]]
    rows: dict[str, Markup]


@lru_cache(maxsize=1)
def lay_out(marks: tuple[Mark, ...], start: datetime, end: datetime) -> Timeline:
    """The picture stays the same from one check to the next."""
    length = max(end - start, timedelta(seconds=1))
    by_rule: dict[str, list[tuple[float, Mark]]] = defaultdict(list)
    for mark in marks:
        by_rule[mark.rule].append((100 * ((mark.seen_at - start) / length), mark))
    ticks = [(round(100 * ((moment - start) / length), 2), label) for moment, label in _ticks(start, end)]
    return Timeline(ticks, {rule: _row(sorted(placed)) for rule, placed in by_rule.items()})


def _row(placed: list[tuple[float, Mark]]) -> Markup:
    """Marks that would cover each other take turns above and below the line. None holds the page's text."""
    across = [-CROWDED, *(x for x, _ in placed), 100 + CROWDED]
    drawn = []
    for index, (x, (rule, seen_at, severity, version)) in enumerate(placed):
        is_crowded = x - across[index] < CROWDED or across[index + 2] - x < CROWDED
        y = (28, 72)[index % 2] if is_crowded else 50
        drawn.append(
            f'<a href="compare?to={version}#{rule}" class="{severity}"><title>{seen_at.date()}: {severity}</title>'
            f'<svg x="{x:.2f}%" y="{y}%"><use href="#{severity}"/></svg></a>'
        )
    return Markup("".join(drawn))


def _ticks(start: datetime, end: datetime) -> list[tuple[datetime, str]]:
    first, last = (moment.year * 12 + moment.month - 1 for moment in (start, end))
    if last - first < 2:
        return [(moment, f"{moment.day} {moment:%b}") for moment in (start + (end - start) * n / 4 for n in (1, 3))]
    step = next((n for n in (1, 2, 3, 6, 12, 24, 60) if (last - first) / n < MAX_TICKS), 120)
    months = [month for month in range(first + 1, last + 1) if month % step == 0]
    starts = [datetime(month // 12, month % 12 + 1, 1, tzinfo=start.tzinfo) for month in months]
    return [(moment, f"{moment:%b %Y}") for moment in starts]
