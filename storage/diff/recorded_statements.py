"""The net under a recording's rules: every other difference, as one statement for each cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from scrapers.facts import Witness
from scrapers.release.measurement import Measurement
from scrapers.release.mock.model import MAIN, SPAWNING_TOOLS
from scrapers.release.recording import Outcome, Recording, Result, digest, main_of
from scrapers.release.scenario import NAME, Scenario
from scrapers.release.scenarios import ALIASES, EFFORT_TABLE, SCENARIOS, SESSIONS
from scrapers.text.phrasing import counted, series
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity

MAX_QUOTE = 2000

_MAINS = [main_of(session) for session in SESSIONS]
_NOT_RUN = {Outcome.SKIPPED, Outcome.REFUSED, Outcome.UNREACHABLE}
_OUTCOMES = {
    Outcome.SKIPPED: "no longer loads",
    Outcome.REFUSED: "is now refused",
    Outcome.FOREGROUND: "now runs in the foreground",
    Outcome.BACKGROUND: "now runs in the background",
    Outcome.INLINE: "now runs in the conversation that calls it",
    Outcome.UNREACHABLE: "can no longer be launched",
}
_RESULTS = {
    Result.WORKS: "can now {} without asking",
    Result.ASKS: "now asks before it may {}",
    Result.FAILS: "can no longer {}",
    None: "no longer gets to {}",
}
# By aspect: its family of rules, and what an agent does with its value.
_SETTINGS = {
    "model": ("model", "runs on {}"),
    "effort": ("model", "runs at effort {}"),
    "thinking": ("model", "has thinking {}"),
    "cache": ("model", "has the cache lifetime {}"),
    "skills": ("context", "has {} skills preloaded"),
}


def recorded_statements(
    old: Measurement, new: Measurement, explaining: Sequence[Change], ends: tuple[Measurement, Measurement] | None
) -> list[Change]:
    """Return every difference between two recordings that the changes of rules in `explaining` don't account for.

    Each scenario is compared with the last recording that has it. Different systems differ in too much to be compared.
    """
    earlier = old.last_known
    if not (earlier and new.recording) or (old.recording and old.system != new.system):
        return []
    first, last = (side.last_known for side in ends or (old, new))
    cells = {cell for change in explaining for side in (old, new) for cell in side.grounds.get(change.rule or "", ())}
    tools = {name for change in explaining for name in change.members}
    if any(change.family == "nesting" for change in explaining):
        tools.update(SPAWNING_TOOLS)
        cells.update(("outcome", name) for name, scenario in SCENARIOS.items() if scenario.parent != MAIN)
    net = _Net(earlier, new.recording, first or earlier, last or new.recording, cells, tools)
    return [
        replace(found, release=new.release, key=ChangeKey.at(found.key or "", new.release))
        for found in net.statements()
    ]


@dataclass
class _Lines:
    """Lines of text that went and came, by digest, and the scenarios or tools that show it."""

    went: set[str] = field(default_factory=set)
    came: set[str] = field(default_factory=set)
    where: list[str] = field(default_factory=list)

    def add(self, where: str, went: set[str], came: set[str]) -> None:
        self.went |= went
        self.came |= came
        if (went or came) and where not in self.where:
            self.where.append(where)


@dataclass(frozen=True)
class _Net:
    """Finds the differences between two recordings. `first` and `last` are the ends of the way that this step is on."""

    old: Recording
    new: Recording
    first: Recording
    last: Recording
    explained_cells: set[tuple[str, str]]
    explained_tools: set[str]

    def statements(self) -> Iterator[Change]:
        yield from self._outcomes()
        yield from self._settings()
        yield from self._calls()
        yield from self._members("tools", "tools", self.explained_tools)
        yield from self._members("marks", "context", set())
        yield from self._built_in_agents()
        yield from self._launch_parameters()
        yield from self._tool_texts()
        yield from self._instructions()
        for aspect, words in (
            ("errors", "The error of a call changed for {}"),
            ("returned", "The result changed for {}"),
        ):
            lines = self._lines(aspect, [name for name in self._alike if name not in self._acts_differently])
            if lines.where:
                yield self._quoting(words.format(_cases(lines.where)), Severity.INFO, lines)

    @cached_property
    def _declared(self) -> list[str]:
        """The scenarios that both have, the most basic first."""
        declared, otherwise = self.new.cells.get("declared", {}), self._unlike("declared")
        return [name for name in SCENARIOS if name in declared and name not in otherwise]

    @cached_property
    def _alike(self) -> list[str]:
        """The scenarios with the same outcome in both. Where that has changed, all else follows from it."""
        otherwise = self._unlike("outcome")
        return [name for name in self._declared if name not in otherwise]

    def _unlike(self, aspect: str) -> set[str]:
        """Return the scenarios whose values differ, or that only one side has a value for."""
        old, new = (side.cells.get(aspect, {}) for side in (self.old, self.new))
        return set() if old is new else {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}

    @cached_property
    def _acts_differently(self) -> set[str]:
        changed = {name for aspect in ("calls", "model", "marks", "skills") for name in self._unlike(aspect)}
        return changed | {name for name, before, after in self._differing("tools") if before.keys() != after.keys()}

    def _differing(self, aspect: str, names: Sequence[str] | None = None) -> Iterator[tuple[str, Any, Any]]:
        old, new = (side.cells.get(aspect, {}) for side in (self.old, self.new))
        if old is new:
            return
        for name in self._alike if names is None else names:
            differs = name in old and name in new and old[name] != new[name]
            if differs and self.first.get(aspect, name) != self.last.get(aspect, name):
                yield name, old[name], new[name]

    def _lasting(self, aspect: str, name: str, before: Any, after: Any) -> tuple[set[str], set[str]]:
        first, last = (set(side.get(aspect, name) or ()) for side in (self.first, self.last))
        return _went_and_came(set(before), set(after), first, last)

    def _outcomes(self) -> Iterator[Change]:
        causes: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, before, after in self._differing("outcome", self._declared):
            if ("outcome", name) not in self.explained_cells:
                # Files that stop or start loading in one release do so for one cause only if one field is at fault.
                own = name.partition("-")[0] if Outcome.SKIPPED in (before, after) else ""
                causes[_outcome_words(SCENARIOS[name], before, after), own].append(name)
        for (words, _), names in causes.items():
            before, after = (side.get("outcome", names[0]) for side in (self.old, self.new))
            family = "frontmatter" if _NOT_RUN & {before, after} else "background"
            is_loss = after in _NOT_RUN and before not in _NOT_RUN
            change = _statement(f"{_subjects(names)} {words}", family, names, takes_away=is_loss)
            yield replace(change, before=before, after=after)

    def _settings(self) -> Iterator[Change]:
        moves = list(self._differing("model"))
        # What an agent gets on a model that this release brings follows from that.
        arrived = {after for _, _, after in moves} - {before for _, before, _ in moves}
        arrived -= {self.old.get("model", f"model-{alias}") for alias in ALIASES}
        remodelled = {name for name, _, _ in moves} | {n for n in self._alike if self.new.get("model", n) in arrived}
        for aspect in _SETTINGS:
            yield from self._setting(aspect, set() if aspect == "model" else remodelled)

    def _setting(self, aspect: str, left_out: set[str]) -> Iterator[Change]:
        """Yield a statement for each way in which this aspect of a request has moved."""
        family, words = _SETTINGS[aspect]
        causes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name, before, after in self._differing(aspect):
            causes[before, after].append(name)
        in_table = []
        for (before, after), names in causes.items():
            own = [name for name in names if name not in left_out]
            if own and not any((aspect, name) in self.explained_cells for name in names):
                summary = f"{_subjects(own)} now {words.format(after)} (before: {before})"
                change = replace(_statement(summary, family, own), before=before, after=after)
                if EFFORT_TABLE.issuperset(own):
                    in_table.append(change)
                else:
                    yield change
        if len(in_table) > 1:
            # One change to how levels are sent shows in many cells of the table of models and levels.
            names = [name for change in in_table for name in change.scenarios]
            yield _statement(f"Another {aspect} is now sent for {_cases(names)}", family, names)
        else:
            yield from in_table

    def _calls(self) -> Iterator[Change]:
        causes: dict[tuple[tuple[str, str | None], ...], list[str]] = defaultdict(list)
        for name, before, after in self._differing("calls"):
            if ("calls", name) not in self.explained_cells:
                moves = ((does, after.get(does)) for does in before | after if before.get(does) != after.get(does))
                causes[tuple(moves)].append(name)
        for results, names in causes.items():
            by_result: dict[Any, list[str]] = defaultdict(list)
            for does, result in results:
                by_result[result].append(does)
            words = ", and ".join(_RESULTS[result].format(" or ".join(does)) for result, does in by_result.items())
            yield _statement(
                f"{_subjects(names)} {words}", "permissions", names, takes_away={*by_result} != {Result.WORKS}
            )

    def _members(self, aspect: str, family: str, explained: set[str]) -> Iterator[Change]:
        places: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for name, before, after in self._differing(aspect):
            went, came = self._lasting(aspect, name, before, after)
            for member in sorted((went | came) - explained):
                places[member, member in came].append(name)
        causes: dict[tuple[tuple[str, ...], bool], list[str]] = defaultdict(list)
        for (member, is_gain), names in places.items():
            if not (self.explained_cells & {(aspect, name) for name in names} and _is_own_doing(aspect, member)):
                causes[tuple(names), is_gain].append(member)
        for (where, is_gain), found in causes.items():
            listed = series([_MARKS.get(member, member) for member in found])
            summary = f"{_subjects(where)} {'now' if is_gain else 'no longer'} gets {listed}"
            change = _statement(summary, family, where, takes_away=not is_gain)
            yield replace(change, added=tuple(found)) if is_gain else replace(change, removed=tuple(found))

    def _built_in_agents(self) -> Iterator[Change]:
        moves = [self._lasting("agents", *cell) for cell in self._differing("agents")]
        for index, words in enumerate(("Gone", "New")):
            if names := sorted({name for move in moves for name in move[index]}):
                yield _statement(f"{words} among the built-in agents: {series(names)}", None, (), takes_away=not index)

    def _launch_parameters(self) -> Iterator[Change]:
        told: set[str] = set()
        for name, session in SESSIONS.items():
            old, new, first, last = (
                _launch_parameters(side, name) for side in (self.old, self.new, self.first, self.last)
            )
            went, came = _went_and_came(old, new, first, last)
            for names, is_gain in ((came, True), (went, False)):
                if old and new and names - told:
                    listed = series([f"`{parameter}`" for parameter in sorted(names - told)])
                    summary = f"A launch {session.words} can {'now' if is_gain else 'no longer'} set {listed}"
                    yield _statement(" ".join(summary.split()), "tools", (), takes_away=not is_gain)
                told |= names

    def _tool_texts(self) -> Iterator[Change]:
        reworded = _Lines()
        for name, before, after in self._differing("tools", [*self._alike, *_MAINS]):
            if self.old.get("model", name) != self.new.get("model", name):
                # Another model gets other descriptions.
                continue
            for tool in after:
                if before.get(tool) and after[tool] and before[tool] != after[tool]:
                    ends = ((side.get("tools", name) or {}).get(tool) or {} for side in (self.first, self.last))
                    reworded.add(tool, *_went_and_came(*map(_lines_of_tool, (before[tool], after[tool], *ends))))
        if reworded.where:
            change = self._quoting(
                f"The description of {series(sorted(reworded.where))} changed", Severity.INFO, reworded
            )
            yield replace(change, family="tools", scenarios=())

    def _instructions(self) -> Iterator[Change]:
        lines = self._lines("instructions", self._alike)
        mains = (side.get("instructions", main) or () for side in (self.old, self.new) for main in _MAINS)
        shared = {line for main in mains for line in main}
        own, common = _Lines(), _Lines()
        for name in lines.where:
            before, after = (set(side.get("instructions", name)) for side in (self.old, self.new))
            went, came = (before - after) & lines.went, (after - before) & lines.came
            own.add(name, went - shared, came - shared)
            common.add(name, went & shared, came & shared)
        if own.where:
            yield self._quoting(f"The instructions changed for {_cases(own.where)}", Severity.NOTICE, own)
        if common.where:
            yield self._quoting("Text that subagents share with the main conversation changed", Severity.INFO, common)

    def _lines(self, aspect: str, names: Sequence[str]) -> _Lines:
        """Collect the lines that went and came. Text that an agent gets for having changed otherwise is no news."""
        lines = _Lines()
        old, new = (side.cells.get(aspect, {}).values() for side in (self.old, self.new))
        anywhere: list[set[str]] = []
        for name, before, after in self._differing(aspect, names):
            went, came = self._lasting(aspect, name, before, after)
            if name in self._acts_differently:
                anywhere = anywhere or [set().union(*old), set().union(*new)]
                went, came = went - anywhere[1], came - anywhere[0]
            lines.add(name, went, came)
        return lines

    def _quoting(self, what: str, severity: Severity, lines: _Lines) -> Change:
        counts = [
            f"{counted(len(own), 'line')} {word}" for own, word in ((lines.came, "new"), (lines.went, "gone")) if own
        ]
        summary = f"{what}: {', '.join(counts)}"
        before, after = (
            " ".join(sorted(filter(None, (self.first.texts.get(n) or self.last.texts.get(n) for n in own))))[:MAX_QUOTE]
            or None
            for own in (lines.went, lines.came)
        )
        change = _statement(summary, "context", lines.where)
        if not (before or after):
            # The bundle has no text, and a change that can't be read can't be reviewed.
            severity = Severity.INFO
        return replace(change, severity=severity, before=before, after=after, key=digest(what))


_MARKS = {
    "claude_md": "CLAUDE.md",
    "agents_md": "AGENTS.md",
    "git_status": "the main checkout's git status",
    "system_prompt": "its own prompt",
    "last_twin": "its prompt from the last of them by path",
    "mcp__probe__mark": "the server's tools",
    "mcp__inline__mark": "the server's tools",
    "mcp__probe__more__mark": "the tools of another server, named like `NAME__more`",
}


def _went_and_came(old: set[str], new: set[str], first: set[str], last: set[str]) -> tuple[set[str], set[str]]:
    """Return what went and came in one step, unless another step between `first` and `last` undoes that."""
    return (old - new - last) & first, (new - old - first) & last


def _outcome_words(scenario: Scenario, before: Outcome, after: Outcome) -> str:
    has_file = NAME in (scenario.agent or "")
    if before in _NOT_RUN and after not in _NOT_RUN:
        if before == Outcome.REFUSED:
            return "is no longer refused"
        return "now loads" if has_file and before == Outcome.SKIPPED else "can now be launched"
    return _OUTCOMES[Outcome.UNREACHABLE if after == Outcome.SKIPPED and not has_file else after]


def _is_own_doing(aspect: str, member: str) -> bool:
    """Whether a rule that was read from such a cell speaks of this member without naming it."""
    return aspect == "marks" or member.startswith("mcp__")


def _launch_parameters(recording: Recording, session: str) -> set[str]:
    tools = recording.get("tools", main_of(session)) or {}
    return {name for tool in SPAWNING_TOOLS for name in tools.get(tool, {}).get("parameters", ())}


def _lines_of_tool(tool: dict[str, Any]) -> set[str]:
    return {*tool.get("description", ()), *tool.get("parameters", {}).values()}


def _subjects(names: Sequence[str]) -> str:
    """Name some scenarios by the most basic of them."""
    if _are_most(names):
        return "a subagent"
    subject, others = SCENARIOS[names[0]].subject, len(names) - 1
    return f"{subject} (and {counted(others, 'more case')})" if others else subject


def _cases(names: Sequence[str]) -> str:
    """Name each of some scenarios."""
    return "every subagent" if _are_most(names) else series([SCENARIOS[name].subject for name in names], 3)


def _are_most(names: Sequence[str]) -> bool:
    return len(names) > sum(not scenario.is_brief for scenario in SCENARIOS.values()) / 2


def _statement(summary: str, family: str | None, names: Sequence[str], *, takes_away: bool = False) -> Change:
    return Change(
        rule=None,
        family=family,
        kind=Kind.STATEMENT,
        severity=Severity.BREAKING if takes_away else Severity.NOTICE,
        summary=summary[0].upper() + summary[1:],
        witness=Witness.RELEASE,
        key=digest(summary),
        scenarios=tuple(names),
        takes_away=takes_away,
    )
