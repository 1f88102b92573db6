"""Two recordings side by side, and what one case is in a recording."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapers.release.measurement import Measurement
from scrapers.release.mock.model import SPAWNING_TOOLS
from scrapers.release.recording import Outcome, Recording, Result, main_of
from scrapers.release.scenarios import HOOK_SCENARIOS, SCENARIOS
from storage.grounds import Case, Column

NOT_RUN = frozenset({Outcome.SKIPPED, Outcome.REFUSED, Outcome.UNREACHABLE})
OF_MEMBERS = frozenset({Column.TOOLS, Column.MARKS, Column.AGENTS, Column.PARAMETERS})
# How far a call gets. One that is never made gets as far as one that fails.
_REACH = {Result.WORKS: 2, Result.ASKS: 1}


@dataclass(frozen=True)
class Pair:
    """Two recordings that can be compared."""

    old: Recording
    new: Recording

    @classmethod
    def of(cls, old: Measurement, new: Measurement) -> Pair | None:
        """Set each scenario beside the last recording that has it. Different systems differ in too much for that."""
        earlier = old.last_known
        if not (earlier and new.recording) or (old.recording and old.system != new.system):
            return None
        return cls(earlier, new.recording)

    @cached_property
    def declared(self) -> list[str]:
        """The scenarios that both have, the most basic first."""
        declared, otherwise = self.new.cells.get("declared", {}), self.unlike("declared")
        return [name for name in SCENARIOS if name in declared and name not in otherwise]

    @cached_property
    def alike(self) -> list[str]:
        """The scenarios with the same outcome in both. Where that has changed, all else follows from it."""
        otherwise = self.unlike("outcome")
        return [name for name in self.declared if name not in otherwise]

    def unlike(self, aspect: str) -> set[str]:
        """Return the scenarios whose values differ, or that only one side has a value for."""
        old, new = (side.cells.get(aspect, {}) for side in (self.old, self.new))
        return set() if old is new else {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}

    def differing(self, aspect: str, names: Sequence[str] | None = None) -> Iterator[tuple[str, Any, Any]]:
        """Yield each scenario that has two different values, with both."""
        old, new = (side.cells.get(aspect, {}) for side in (self.old, self.new))
        if old is new:
            return
        for name in self.alike if names is None else names:
            if name in old and name in new and old[name] != new[name]:
                yield name, old[name], new[name]

    def values(self, case: Case) -> tuple[Any, Any]:
        return value_in(self.old, case), value_in(self.new, case)


def value_in(recording: Recording, case: Case) -> Any:
    """Return the value of a case; for a member, whether it is there. None if it was not seen."""
    cell: Any
    if case.column is Column.PARAMETERS:
        cell = launch_parameters(recording, case.scenario) or None
    else:
        cell = recording.get(case.column, case.scenario)
    if cell is None:
        return None
    if case.column is Column.CALLS:
        return cell.get(case.member)
    return case.member in cell if case.column in OF_MEMBERS else cell


def is_loss(case: Case, before: Any, after: Any) -> bool:
    """Whether something that worked with the one value doesn't with the other."""
    if case.column is Column.OUTCOME:
        return before not in NOT_RUN and (after is None or after in NOT_RUN)
    if case.column is Column.CALLS and case.scenario in HOOK_SCENARIOS:
        # The hook refuses the call, so a call that goes through shows that it is gone.
        return bool(before == Result.FAILS and after != Result.FAILS)
    if case.column is Column.CALLS:
        return _REACH.get(after, 0) < _REACH.get(before, 0)
    if case.column is Column.SKILLS:
        return int(after or 0) < int(before)
    return case.column in OF_MEMBERS and bool(before) and not after


def launch_parameters(recording: Recording, session: str) -> set[str]:
    tools = recording.get("tools", main_of(session)) or {}
    return {name for tool in SPAWNING_TOOLS for name in tools.get(tool, {}).get("parameters", ())}
