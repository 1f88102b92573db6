"""What a check should announce. Pure: the clock and the stored pages are handed in."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from scrapers.snapshot import Bearing, Snapshot
from service.memory import AlertRef, Flapping, Hold, Outage, Sighting
from storage.changes import Change
from storage.differ import diff, same_state
from storage.substance import words_of

FLAP_WINDOW = timedelta(hours=48)
FAILURES_BEFORE_ALERT = 3
REMINDER = timedelta(days=1)
MAX_RECENT = 12


@dataclass(frozen=True)
class Verdict:
    """Unless `flapping.hold` is set, the current page becomes the announced one."""

    flapping: Flapping
    changes: tuple[Change, ...] = ()
    reverts: AlertRef | None = None
    settled: bool = False


@dataclass(frozen=True)
class Judge:
    settle: timedelta
    # A stored page by its digest.
    reread: Callable[[str], Snapshot | None]
    is_wanted: Callable[[Change], bool]

    def weigh(
        self, flapping: Flapping, announced: Snapshot, current: Snapshot, seen: Sighting, alert: AlertRef
    ) -> Verdict:
        """`alert` names the alert that would be sent."""
        changes = tuple(diff(announced, current))
        wanted = [change for change in changes if self.is_wanted(change)]
        material = any(change.is_material for change in changes)
        level = "material" if material else "info"

        def is_current(sighting: Sighting, *, exactly: bool = not material) -> bool:
            if sighting.digest == seen.digest:
                return True
            then = self.reread(sighting.digest)
            return then is not None and (not diff(then, current) if exactly else same_state(then, current))

        *earlier, previous = flapping.recent
        earlier = [sighting for sighting in earlier if seen.at - sighting.at <= FLAP_WINDOW]
        others = [sighting for sighting in earlier if sighting.digest != seen.digest]
        others += [] if is_current(previous, exactly=True) else [previous]
        after = Flapping((*others[-MAX_RECENT:], seen), flapping.undoable)
        if not changes:
            return Verdict(after)

        if is_current(previous):
            until = flapping.hold.until if flapping.hold else seen.at
        elif not any(is_current(s) for s in earlier if s.digest == seen.digest or s.fingerprint == seen.fingerprint):
            undoable = ({} if material else flapping.undoable) | {level: alert if wanted else None}
            return Verdict(replace(after, undoable=undoable), changes)
        elif level in flapping.undoable:
            undoable = {name: ref for name, ref in flapping.undoable.items() if name != level}
            return Verdict(replace(after, undoable=undoable), changes, reverts=flapping.undoable[level])
        else:
            until = seen.at + self.settle

        if wanted and seen.at < until:
            return Verdict(replace(after, hold=Hold(until, tuple(change.summary for change in wanted[:5]))))
        return Verdict(after, changes, settled=flapping.hold is not None)


def shrinkage(old: Snapshot, new: Snapshot) -> str | None:
    """What the new page has lost more than a third of, in words."""
    old_rules, new_rules = (len(side.rules) + len(side.unreadable) for side in (old, new))
    if new_rules * 3 < old_rules * 2:
        return f"{old_rules - new_rules} of its {old_rules} rules"
    old_text, new_text = (sum(len(statement.text) for statement in side.statements or ()) for side in (old, new))
    return f"{1 - new_text / old_text:.0%} of its text" if new_text * 3 < old_text * 2 else None


def fingerprint(snapshot: Snapshot) -> str:
    """The same for pages that differ only in form or in side remarks."""
    values = sorted((key, repr(reading.value)) for key, reading in snapshot.rules.items())
    statements = sorted(
        words_of(statement.text) for statement in snapshot.statements or () if statement.bearing is Bearing.GOVERNS
    )
    return hashlib.sha256(repr((values, sorted(snapshot.unreadable), statements)).encode()).hexdigest()


def is_failure_due(outage: Outage, now: datetime) -> bool:
    if outage.announced_at:
        return now - outage.announced_at >= REMINDER
    return outage.failures >= FAILURES_BEFORE_ALERT
