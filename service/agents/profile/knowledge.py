"""All that is known of the release that a project is judged for: its rules, and what its recording shows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from scrapers.facts import Observation
from scrapers.release.recording import RAN, Outcome
from scrapers.rules.rule import members
from service.agents.terms import RENAMED
from storage.views.basis import Basis

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from scrapers.release.measurement import Measurement
    from storage.history.versions import History
    from storage.views.view import View

# Claude Code's built-in tools as of 2026-08-22 that a watched page may never name.
BUILT_IN_TOOLS = frozenset(
    """Agent Bash Edit Glob Grep ListAgents ListMcpResourcesTool NotebookEdit PushNotification Read ReadMcpResourceTool
    RemoteTrigger ReportFindings SendUserFile ShareOnboardingGuide Skill TaskOutput TaskStop WebFetch WebSearch
    Write""".split()
)
# Names that Claude Code drops without a word, each with the tool that does that work now.
OBSOLETE_TOOLS = {"LS": "Glob", "MultiEdit": "Edit", "NotebookRead": "Read", "BashOutput": "Read"}
TOOL_RULES = ("tools.removed", "tools.removed_conditionally", "tools.teammates_keep", "background.tools")

_ASPECTS = ("outcome", "model", "effort", "calls", "marks", "skills")


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Plain data, from which profiles are predicted."""

    basis: Basis
    rules: Observation
    # Every name that has been a tool's; and those that some release was seen to offer, whose absence therefore shows.
    known_tools: frozenset[str]
    seen_tools: frozenset[str] = frozenset()
    # The newest recorded release up to the one that was asked about, and its cells by aspect and scenario.
    recorded: str | None = None
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By scenario: the release since which it has had its outcome and its calls, unless it always had them.
    since: dict[str, str] = field(default_factory=dict)
    # The tools that are gone, each with the release that deleted it.
    retired: dict[str, str] = field(default_factory=dict)
    # The tools of which nothing says whether the background keeps them.
    untried_in_background: frozenset[str] = frozenset()
    # Any that a release has had, since which of them a session offers depends on its type.
    built_in_agents: frozenset[str] = frozenset()
    known_models: frozenset[str] = frozenset()
    # What its reader should know of how it was come by.
    caveats: tuple[str, ...] = ()

    @property
    def is_borrowed(self) -> bool:
        """Whether a release was asked about that has no recording, so that an earlier one's stands in."""
        return self.basis.release is not None and self.basis.release != self.recorded

    def predicts_like(self, other: Knowledge) -> bool:
        """Whether every file fares the same by both. They may still differ in their words and sources."""
        return self._substance == other._substance

    @cached_property
    def _substance(self) -> tuple[object, ...]:
        values = {key: (fact.value, fact.tried) for key, fact in self.rules.rules.items()}
        tools = (self.known_tools, self.seen_tools, self.retired, self.untried_in_background)
        return values, set(self.rules.unreadable), self.cells, tools, self.built_in_agents, self.is_borrowed

    def cell(self, aspect: str, scenario: str) -> Any:
        return self.cells.get(aspect, {}).get(scenario)

    def runs(self, scenario: str) -> bool | None:
        """Whether the scenario's agent started. None if that was not seen."""
        outcome = self.cell("outcome", scenario)
        if outcome in {None, Outcome.UNREACHABLE}:
            return None
        return outcome in RAN

    def since_in_words(self, scenario: str) -> str:
        """Return `from v2.1.257`, or the release itself if every one before it did the same."""
        return f"from v{self.since[scenario]}" if scenario in self.since else f"v{self.recorded}"

    def is_tool(self, name: str) -> bool:
        """Whether the name is a tool's. A `*` stands for all of an MCP server's tools, but for no part of its name."""
        if name.startswith("mcp__"):
            return "*" not in name.split("__")[1]
        return name in self.known_tools and not self.retired_in(name)

    def retired_in(self, tool: str) -> str | None:
        """Return the release that deleted the tool, unless the rules in force still name it."""
        return None if tool in self._tools_named_by_rules else self.retired.get(tool)

    @cached_property
    def _tools_named_by_rules(self) -> frozenset[str]:
        return tools_named_by(self.rules)


def tools_named_by(rules: Observation) -> frozenset[str]:
    return frozenset(tool for key in TOOL_RULES for tool in members(rules.value(key)))


def knowledge_at(store: History, view: View) -> Knowledge:
    """Gather what the history knows at a point."""
    return next(knowledge_at_each(store, [view]))


def knowledge_at_each(store: History, views: Iterable[View]) -> Iterator[Knowledge]:
    """Gather what the history knows at several points. What holds for all of them is gathered once."""
    releases = store.releases.all
    seen = frozenset(RENAMED.get(tool, tool) for release in releases for tool in release.offered_tools)
    ever_named = BUILT_IN_TOOLS | seen | _tools_on_the_page(store)
    targets = (release.value("model.targets") for release in releases)
    models = frozenset(model for by_alias in targets if isinstance(by_alias, dict) for model in by_alias.values())
    return (_knowledge_of(view, ever_named, seen, models) for view in views)


def _knowledge_of(view: View, ever_named: frozenset[str], seen: frozenset[str], models: frozenset[str]) -> Knowledge:
    known = ever_named | tools_named_by(view.snapshot)
    still_offered = view.recorded[-1].offered_tools if view.recorded else []
    known -= RENAMED.keys() | (OBSOLETE_TOOLS.keys() - still_offered)

    untried = set(view.uncertain.get("background.tools", ()))
    background = view.snapshot.rules.get("background.tools")
    if background and background.tried is not None and "background.tools" not in view.page.rules:
        untried |= known - set(background.tried)
    recordings = [release.recording for release in view.recorded if release.recording]
    agents = (names for recording in recordings for names in recording.cells.get("agents", {}).values())
    caveats = [f"{key} is unreadable on the page, so {what} was used." for key, what in view.stand_ins.items()]
    if not recordings:
        caveats.append("No release is recorded, so what one does to odd files was not checked.")
    return Knowledge(
        basis=view.basis,
        caveats=tuple(caveats),
        rules=replace(view.snapshot, statements=None),
        known_tools=known,
        seen_tools=seen,
        recorded=view.recorded[-1].release if view.recorded else None,
        cells=_cells(recordings[-1].cells) if recordings else {},
        since=_since(view.recorded),
        retired=view.retired,
        untried_in_background=frozenset(untried),
        built_in_agents=frozenset(name for names in agents for name in names),
        known_models=models,
    )


def _tools_on_the_page(store: History) -> set[str]:
    """Return every tool that a stored version of the page has named."""
    # Imported here, because an audit that finds its knowledge in the cache opens no database.
    from scrapers.facts import Witness
    from storage.history import log

    first = store.first()
    names = set(tools_named_by(store.snapshot(first))) if first else set()
    for key in TOOL_RULES:
        for change in log.find(store.connection, store.page, log.Filter(key, witness=Witness.PAGE)):
            names.update(change.added)
    return names


def _cells(cells: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Keep the cells that prediction reads, and of the tools only their names."""
    tools = {name: sorted({RENAMED.get(tool, tool) for tool in own}) for name, own in cells.get("tools", {}).items()}
    return {aspect: cells.get(aspect, {}) for aspect in _ASPECTS} | {"tools": tools}


def _since(releases: Sequence[Measurement]) -> dict[str, str]:
    since: dict[str, str] = {}
    recorded = [(release.release, seen) for release in releases if (seen := release.last_known)]
    for (_, old), (release, new) in pairwise(recorded):
        for aspect in ("outcome", "calls"):
            before, after = old.cells.get(aspect, {}), new.cells.get(aspect, {})
            if before is not after:
                since |= {name: release for name, value in after.items() if before.get(name, value) != value}
    return since
