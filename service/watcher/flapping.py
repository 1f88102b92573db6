"""A page that goes back and forth: when to believe it, and when to hold its changes. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from scrapers.facts import Bearing, Observation
from storage.changes import Change
from storage.watch import AlertRef, Flapping, Hold, PageSighting

FLAP_WINDOW = timedelta(hours=48)
MAX_RECENT = 12
# However long the page keeps flapping, nothing is held for more than this many settling times.
MAX_SETTLES = 2


@dataclass(frozen=True)
class Weighing:
    """What to do with a page. Unless `flapping.hold` is set, it becomes the announced one."""

    flapping: Flapping
    reverts: AlertRef | None = None
    settled: bool = False


def fingerprint(snapshot: Observation) -> str:
    """Return a hash that is the same for pages that differ only in form or in side remarks."""
    from storage.diff.edits import words_of

    values = sorted((key, repr(reading.value)) for key, reading in snapshot.rules.items())
    statements = sorted(
        words_of(statement.text) for statement in snapshot.statements or () if statement.bearing is Bearing.GOVERNS
    )
    return hashlib.sha256(repr((values, sorted(snapshot.unreadable), statements)).encode()).hexdigest()


def sighting_of(flapping: Flapping, digest: str, page: Observation, now: datetime) -> PageSighting:
    """Return a sighting of the page. If it is the one last seen, its fingerprint is not worked out again."""
    last = flapping.recent[-1] if flapping.recent else None
    if last and last.digest == digest and last.fingerprint:
        return replace(last, at=now)
    return PageSighting(digest, now, fingerprint(page))


def earlier_sighting(flapping: Flapping, seen: PageSighting) -> PageSighting | None:
    """Return when the page was last in this state, if it has been in another since."""
    *earlier, previous = flapping.recent or (seen,)
    if previous.digest == seen.digest:
        return None
    differs = previous.fingerprint != seen.fingerprint
    same = (s for s in reversed(earlier) if s.digest == seen.digest or (differs and s.fingerprint == seen.fingerprint))
    return next(same, None)


def weigh(
    flapping: Flapping,
    seen: PageSighting,
    changes: Sequence[Change],
    wanted: Sequence[Change],
    alert: AlertRef,
    settle: timedelta,
) -> Weighing:
    """Decide whether the changes since the last alert are announced, or held because the page is flapping.

    `wanted` has those of the `changes` that someone wants, and `alert` would be the next alert.
    """
    previous, returned = flapping.recent[-1], earlier_sighting(flapping, seen)
    others = [sighting for sighting in flapping.recent if sighting.digest != seen.digest]
    after = Flapping((*others[-MAX_RECENT:], seen), flapping.undoable, held_since=flapping.held_since)
    if not changes:
        return Weighing(after)

    level = "material" if any(change.is_material for change in changes) else "info"
    announced = replace(after, held_since=None)
    if flapping.hold and returned is None and previous.fingerprint == seen.fingerprint:
        until = flapping.hold.until if settle else seen.at
    elif returned is None or seen.at - returned.at > FLAP_WINDOW:
        undoable = ({} if level == "material" else flapping.undoable) | {level: alert if wanted else None}
        return Weighing(replace(announced, undoable=undoable))
    elif level in flapping.undoable:
        undoable = {name: ref for name, ref in flapping.undoable.items() if name != level}
        return Weighing(replace(announced, undoable=undoable), reverts=flapping.undoable[level])
    else:
        until = min(seen.at + settle, (flapping.held_since or seen.at) + MAX_SETTLES * settle)

    if wanted and seen.at < until:
        hold = Hold(until, tuple(change.summary for change in wanted[:5]))
        return Weighing(replace(after, hold=hold, held_since=flapping.held_since or seen.at))
    return Weighing(announced, settled=flapping.hold is not None)
