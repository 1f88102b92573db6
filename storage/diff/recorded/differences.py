"""Finds the cases in which two recordings differ, and groups those that have one cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from scrapers.release.measurement import Measurement
from scrapers.release.mock.model import MAIN, SPAWNING_TOOLS
from scrapers.release.recording import Outcome
from scrapers.release.scenarios import ABOUT_MODELS, ALIASES, EFFORT_TABLE, HOOK_SCENARIOS, SCENARIOS, SESSIONS
from storage.changes import Change
from storage.diff.recorded.pair import Pair, is_loss, launch_parameters
from storage.diff.recorded.wording import outcome_words, statement_of
from storage.grounds import Case, Column

_SETTINGS = (Column.MODEL, Column.EFFORT, Column.THINKING, Column.CACHE, Column.SKILLS)


def recorded_statements(old: Measurement, new: Measurement, explaining: Sequence[Change]) -> list[Change]:
    """Return what the two releases do differently, where the changes of rules in `explaining` don't account for it."""
    pair = Pair.of(old, new)
    if pair is None:
        return []
    cells = {cell for change in explaining for side in (old, new) for cell in side.grounds.get(change.rule or "", ())}
    tools = {name for change in explaining for name in change.members}
    if any(change.family == "nesting" for change in explaining):
        tools.update(SPAWNING_TOOLS)
        cells.update((Column.OUTCOME, name) for name, scenario in SCENARIOS.items() if scenario.parent != MAIN)
    return [statement_of(cases, pair, new.release) for cases in _Net(pair, cells, tools).causes()]


@dataclass(frozen=True)
class _Net:
    pair: Pair
    explained_cells: set[tuple[str, str]]
    explained_tools: set[str]

    def causes(self) -> Iterator[list[Case]]:
        """Yield the cases of each cause, the most basic first."""
        yield from self._outcomes()
        yield from self._settings()
        yield from self._calls()
        yield from self._members(Column.TOOLS, self.explained_tools)
        yield from self._members(Column.MARKS, set())
        yield from self._built_in_agents()
        yield from self._launch_parameters()

    def _is_explained(self, column: Column, scenarios: Sequence[str]) -> bool:
        return any((column, name) in self.explained_cells for name in scenarios)

    def _outcomes(self) -> Iterator[list[Case]]:
        causes: dict[Hashable, list[Case]] = defaultdict(list)
        for name, before, after in self.pair.differing(Column.OUTCOME, self.pair.declared):
            if not self._is_explained(Column.OUTCOME, [name]):
                # Files that stop or start loading in one release do so for one cause only if one field is at fault.
                field = name.partition("-")[0] if Outcome.SKIPPED in (before, after) else ""
                causes[outcome_words(SCENARIOS[name], before, after), field].append(Case(Column.OUTCOME, name))
        yield from causes.values()

    def _settings(self) -> Iterator[list[Case]]:
        pair, moves = self.pair, list(self.pair.differing(Column.MODEL))
        # What an agent gets on a model that this release brings follows from that.
        arrived = {after for _, _, after in moves} - {before for _, before, _ in moves}
        arrived -= {pair.old.get(Column.MODEL, f"model-{alias}") for alias in ALIASES}
        remodelled = {name for name, _, _ in moves}
        remodelled |= {name for name in pair.alike if pair.new.get(Column.MODEL, name) in arrived}
        for column in _SETTINGS:
            yield from self._setting(column, set() if column is Column.MODEL else remodelled)

    def _setting(self, column: Column, left_out: set[str]) -> Iterator[list[Case]]:
        """Yield the cases of each way in which this part of a request has moved."""
        ways: dict[Hashable, list[str]] = defaultdict(list)
        for name, before, after in self.pair.differing(column):
            ways[before, after].append(name)
        # One change to how levels are sent shows in many cells of the table of models and levels.
        in_table: list[Case] = []
        for names in ways.values():
            # Many scenarios have a model only by the way. One that is about models names the cause better.
            names.sort(key=lambda name: name not in ABOUT_MODELS)
            cases = [Case(column, name) for name in names if name not in left_out]
            if not cases or self._is_explained(column, names):
                continue
            if all(case.scenario in EFFORT_TABLE for case in cases):
                in_table += cases
            else:
                yield cases
        if in_table:
            yield in_table

    def _calls(self) -> Iterator[list[Case]]:
        causes: dict[Hashable, list[Case]] = defaultdict(list)
        for name, before, after in self.pair.differing(Column.CALLS):
            if not self._is_explained(Column.CALLS, [name]):
                moved = [does for does in before | after if before.get(does) != after.get(does)]
                cases = [Case(Column.CALLS, name, does) for does in moved]
                way = tuple((case.member, after.get(case.member), self._is_loss(case)) for case in cases)
                causes[way, name in HOOK_SCENARIOS] += cases
        yield from causes.values()

    def _is_loss(self, case: Case) -> bool:
        return is_loss(case, *self.pair.values(case))

    def _members(self, column: Column, explained: set[str]) -> Iterator[list[Case]]:
        """Yield together the members that came, or went, in the very same scenarios."""
        places: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for name, before, after in self.pair.differing(column):
            for member in sorted((set(before) ^ set(after)) - explained):
                places[member, member in after].append(name)
        causes: dict[Hashable, list[Case]] = defaultdict(list)
        for (member, is_gain), names in places.items():
            # A rule that was read from such a cell speaks of these members without naming them.
            is_meant_by_rule = column is Column.MARKS or member.startswith("mcp__")
            if not (is_meant_by_rule and self._is_explained(column, names)):
                causes[tuple(names), is_gain] += [Case(column, name, member) for name in names]
        yield from causes.values()

    def _built_in_agents(self) -> Iterator[list[Case]]:
        went, came = list[Case](), list[Case]()
        for name, before, after in self.pair.differing(Column.AGENTS):
            for agent in sorted(set(before) ^ set(after)):
                (came if agent in after else went).append(Case(Column.AGENTS, name, agent))
        yield from filter(None, (went, came))

    def _launch_parameters(self) -> Iterator[list[Case]]:
        told: set[str] = set()
        for session in SESSIONS:
            old, new = (launch_parameters(side, session) for side in (self.pair.old, self.pair.new))
            for names in (new - old - told, old - new - told) if old and new else ():
                if names:
                    yield [Case(Column.PARAMETERS, session, name) for name in sorted(names)]
                told |= names
