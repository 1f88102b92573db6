"""Lays the history out as a picture: one row for each rule, with time across."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from markupsafe import Markup, escape

from scrapers.facts import Witness
from service.web.axis import Axis
from storage.history.log import Mark

# Percent of the width.
CROWDED = 2.0
# Percent of the height.
_LANES = (26, 74)


@dataclass(frozen=True)
class Timeline:
    # Percent across, and label.
    ticks: list[tuple[float, str]]
    rows: dict[str, Markup]
    # By rule, newest first. A phone lists them, because its screen is too narrow for the picture.
    marks: dict[str, list[Mark]]
    axis: Axis


@lru_cache(maxsize=1)
def lay_out(marks: tuple[Mark, ...], start: datetime, end: datetime, kept: str) -> Timeline:
    """Lay out the marks. The result is kept, as it is the same from one check to the next. `kept` ends each link."""
    axis, by_rule = Axis(start, end), defaultdict(list)
    for mark in sorted(marks, reverse=True):
        by_rule[mark.rule].append(mark)
    return Timeline(axis.ticks, {rule: _row(own, axis, kept) for rule, own in by_rule.items()}, dict(by_rule), axis)


def _row(marks: list[Mark], axis: Axis, kept: str) -> Markup:
    """Draw one rule's marks, which come newest first. None holds the page's text."""
    drawn = []
    for mark, (x, y) in zip(marks, _places([axis.x(mark.seen_at) for mark in marks]), strict=True):
        where = mark.point if mark.witness == Witness.RELEASE else "the page"
        drawn.append(
            f'<a href="compare?to={link_point(mark.point)}{escape(kept)}#{mark.rule}" class="{mark.severity}">'
            f"<title>{mark.seen_at.date()}: {mark.severity}, {where}</title>"
            f'<svg x="{x:.2f}%" y="{y}%"><use href="#{mark.witness}-{mark.severity}"/></svg></a>'
        )
    return Markup("".join(drawn))


def _places(across: list[float]) -> Iterator[tuple[float, int]]:
    """Place marks from right to left. Crowded ones take turns above and below the line, and step aside if need be."""
    room = min(CROWDED, 100 / max(len(across), 1))
    neighbours = [100 + CROWDED, *across, -CROWDED]
    last = neighbours[0]
    for index, true_x in enumerate(across):
        # Two lanes give each mark half the room, and those still to come need theirs.
        x = max(min(true_x, last - room / 2), (len(across) - index - 1) * room / 2)
        is_crowded = min(last - x, x - neighbours[index + 2]) < CROWDED
        yield x, _LANES[index % 2] if is_crowded else 50
        last = x


def link_point(point: str) -> str:
    """Return a point of the log as it stands in a link. A page's id gets its `#`, or it would mean a release."""
    return f"%23{point}" if point.isdigit() else point
