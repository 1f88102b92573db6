"""Predicts what becomes of each tool that an agent could have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from scrapers.release.recording import main_of
from scrapers.release.scenarios import SCENARIOS, SESSION_ALIASES
from scrapers.rules.rule import members
from scrapers.rules.tools import TASK_TOOLS_SWITCH
from service.agents.files.definition import Role
from service.agents.files.inventory import FORK
from service.agents.profile.knowledge import Knowledge
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.predicted.tool_setup import ToolSetup
from service.agents.profile.types import ANY_MCP, SEARCH_TOOLS, ToolCause, ToolFate
from service.agents.reliance import covers
from service.agents.terms import RENAMED
from service.settings.audit import SessionKind
from storage.grounds import OTHER_SERVER, OWN_SERVER, Case, Column, Ground, Grounds, RulePart

# The sessions that differ only in their model, which decides some tools.
_BY_MODEL = [main_of(name) for name in ("sdk", "older-model", *(f"on-{alias}" for alias in SESSION_ALIASES))]
_TASK_TOOLS = frozenset(SCENARIOS["tools-tasks"].fields.removeprefix("tools: Read, ").split(", "))
_WITH_A_LIST = [name for name in SCENARIOS if name.startswith("tools-")]
_CONDITIONAL = "tools.removed_conditionally"


def predict_tools(setup: ToolSetup, session_model: str | None, session: SessionKind) -> tuple[ToolFate, ...]:
    """Predict the fate of each tool that it asks for."""
    return _fates(setup, session_model, "interactive" if session is SessionKind.INTERACTIVE else "sdk")


@lru_cache(maxsize=64)
def _fates(setup: ToolSetup, session_model: str | None, session: str) -> tuple[ToolFate, ...]:
    return tuple(_Tools(setup, session_model, session).fates())


def grounds_of_tools(setup: Setup) -> Grounds:
    """Return the rules that can give it a tool or take one away, and the scenarios that get tools as it does."""
    grounds: set[Ground] = {RulePart(rule) for rule in ("tools.removed", _CONDITIONAL, "tools.default")}
    if setup.file.role is Role.TEAMMATE:
        grounds.add(RulePart("tools.teammates_keep"))
    if setup.is_specialist:
        scenarios = [setup.built_in or ""]
    elif setup.built_in == FORK:
        grounds.add(RulePart("forks.skip_tool_filters"))
        scenarios = ["fork", "fork-interactive"]
    else:
        ways = ("skill", "skill-waited") if setup.file.is_forked else ("default", "foreground", "background")
        scenarios = [*ways, *(f"{way}-interactive" for way in ways)]
    if not setup.agent.inherits_all_tools:
        scenarios += _WITH_A_LIST
    if scope := setup.field("memory"):
        scenarios.append(f"memory-{scope}")
    return _cases_of(*scenarios) | grounds


@lru_cache(maxsize=64)
def _cases_of(*scenarios: str) -> Grounds:
    return frozenset(Case(Column.TOOLS, name) for name in scenarios)


class _ToolsByModel(NamedTuple):
    """What the main conversation is offered on each model, and the tools that only some models get."""

    offered: dict[str, frozenset[str]]
    varying: frozenset[str]


@lru_cache(maxsize=8)
def _tools_by_model(knowledge: Knowledge) -> _ToolsByModel:
    cell = knowledge.cell
    offered = {cell("model", main): frozenset(cell("tools", main)) for main in _BY_MODEL if cell("tools", main)}
    pools = list(offered.values()) or [frozenset()]
    return _ToolsByModel(offered, frozenset.union(*pools) - frozenset.intersection(*pools))


@dataclass(frozen=True)
class _Tools:
    setup: ToolSetup
    session_model: str | None
    # The recorded session whose type this is for.
    session: str

    def fates(self) -> list[ToolFate]:
        setup = self.setup
        if setup.inherits_all_tools:
            names = [*sorted(setup.knowledge.known_tools), ANY_MCP]
            names += [tool for tool in setup.disallowed if tool.startswith("mcp__")]
        else:
            names = [*setup.listed, *self._from_memory]
        return [*map(self.fate, dict.fromkeys(names)), *self._of_longer_named_servers()]

    def fate(self, tool: str) -> ToolFate:
        setup = self.setup
        if release := setup.knowledge.retired_in(tool):
            return _lost(tool, f"no longer exists, since v{release}", ToolCause.RETIRED, "tools.removed")
        if not (setup.knowledge.is_tool(tool) or (tool == ANY_MCP and setup.inherits_all_tools)):
            return _lost(tool, "is not a Claude Code tool", ToolCause.NO_SUCH_TOOL)
        if covers(self._disallowed, tool):
            return _lost(tool, "is in `disallowedTools`", ToolCause.DISALLOWED)
        if covers(self._denied, tool):
            return _lost(tool, "is taken away by `permissions.deny` in the settings", ToolCause.REMOVED)
        if removal := self._removal(tool):
            return removal
        if doubt := self._doubt(tool):
            return ToolFate(tool, None, None, doubt)
        return self._if_offered(self._by_place(tool))

    def _doubt(self, tool: str) -> str | None:
        """Say why the fate of a tool that nothing is known to remove can't be told, if it can't."""
        setup, cell = self.setup, self.setup.knowledge.cell
        if setup.has_yaml_list and cell("tools", "tools-lines") == []:
            return "is in a YAML list, which this release reads in a way of its own"
        if setup.is_unparsable and setup.is_in_plugin and cell("tools", "plugin-broken") == ["Read"]:
            return "depends on how this release reads frontmatter that doesn't parse"
        if "Bash" in setup.disallowed and tool not in (cell("tools", "disallowed-specifier") or [tool]):
            return "may go with `Bash`, which is disallowed" if tool in (cell("tools", "allowed-tools") or ()) else None
        return None

    def _is_exempt(self, tool: str) -> bool:
        """Whether the rules for subagents leave this tool alone."""
        setup = self.setup
        if setup.built_in == FORK:
            return bool(setup.rules.value("forks.skip_tool_filters"))
        if setup.role is Role.TEAMMATE:
            return tool in members(setup.rules.value("tools.teammates_keep"))
        return setup.is_main

    def _removal(self, tool: str) -> ToolFate | None:
        """Return what takes the tool away wherever the agent runs."""
        setup, rules = self.setup, self.setup.rules
        if self._is_exempt(tool):
            return None
        if tool in self._removed:
            return _lost(tool, "is removed from every subagent", ToolCause.REMOVED, "tools.removed")
        if tool in self._kept_from_subagents_when_interactive:
            return _lost(tool, "is only for the main conversation", ToolCause.NOT_OFFERED, "tools.default")
        conditions = rules.value(_CONDITIONAL)
        condition = conditions.get(tool) if isinstance(conditions, dict) else None
        is_nesting_off = rules.value("nesting.max_depth") == 1
        if condition == "unless_plan_mode" and setup.permission_mode != "plan":
            return _lost(tool, "is removed unless `permissionMode` is `plan`", ToolCause.REMOVED, _CONDITIONAL)
        if condition in {"nesting_off", "at_depth_limit"} and is_nesting_off:
            why = "the project's settings have it" if setup.is_depth_set_by_project else "it is by default"
            return _lost(tool, f"is removed while nesting is off, as {why}", ToolCause.REMOVED, _CONDITIONAL)
        if condition == "other":
            return ToolFate(tool, None, None, "is removed under a condition", ToolCause.REMOVED, _CONDITIONAL)
        if tool == "Agent" and is_nesting_off:
            reason = "is of no use, because subagents can't spawn subagents"
            return _lost(tool, reason, ToolCause.NESTING_OFF, "nesting.max_depth")
        return None

    def _by_place(self, tool: str) -> ToolFate:
        """Return the fate of a tool that nothing removes, supposing that the session offers it."""
        setup, rules = self.setup, self.setup.rules
        is_mcp = tool.startswith("mcp__")
        foreground = True if is_mcp or setup.is_main or "tools.removed" in rules.rules else None
        if setup.inherits_all_tools:
            reason = "is inherited"
        else:
            reason = "is listed" if tool in setup.listed else "is added by `memory`"
        if tool == "Agent" and not setup.is_main and isinstance(depth := rules.value("nesting.max_depth"), int):
            reason += f", and kept until depth {depth}"
        if self._is_exempt(tool) or not setup.has_background or tool in self._conditional:
            return ToolFate(tool, foreground, foreground, reason)

        rule = "background.mcp_tools" if is_mcp else "background.tools"
        value = rules.value(rule)
        if value is None or tool in setup.knowledge.untried_in_background:
            return ToolFate(tool, foreground, None, reason)
        if value is True or tool in members(value):
            return ToolFate(tool, foreground, foreground, reason)
        lost = "is lost in the background, like every MCP tool" if is_mcp else "is lost in the background"
        return ToolFate(tool, foreground, background=False, reason=lost, cause=ToolCause.BACKGROUND, rule=rule)

    def _if_offered(self, fate: ToolFate) -> ToolFate:
        is_offered = self._is_offered(fate.tool)
        if is_offered:
            return fate
        if is_offered is None:
            opening = f"{fate.reason}, and" if fate.background is False else "is allowed, but"
            background = False if fate.background is False else None
            return replace(fate, foreground=None, background=background, reason=f"{opening} may not be offered at all")
        if self.setup.is_specialist and fate.tool in self.offered:
            reason = f"is not among the tools of {self.setup.built_in}"
            return _lost(fate.tool, reason, ToolCause.NOT_OFFERED, "tools.default")
        if fate.tool in SEARCH_TOOLS:
            why = "beside `Bash`, which then does the searching" if self._has_bash else "unless it is listed"
        else:
            why = "on the session's model" if fate.tool in self._depending_on_model else "at all"
        lost = _lost(fate.tool, f"is not offered by this release {why}", ToolCause.NOT_OFFERED, "tools.default")
        return replace(lost, switch=TASK_TOOLS_SWITCH) if fate.tool in _TASK_TOOLS & self._depending_on_model else lost

    def _is_offered(self, tool: str) -> bool | None:
        """Whether the session has the tool to give. Some that the main conversation lacks go to whoever lists them."""
        setup, knowledge = self.setup, self.setup.knowledge
        if tool.startswith("mcp__"):
            return True if tool == ANY_MCP or any(covers([prefix], tool) for prefix in setup.servers) else None
        if not self.offered:
            return True
        if setup.role is Role.TEAMMATE and self._is_exempt(tool) and tool not in self.offered:
            # A team may bring tools of its own, and none is recorded.
            return None
        if setup.is_specialist:
            own = knowledge.cell("tools", setup.built_in or "")
            if own is None or (tool in self._depending_on_model):
                return None
            return tool in own if tool in knowledge.seen_tools else None
        if tool in SEARCH_TOOLS and tool not in self.offered:
            if tool not in setup.listed:
                return False if self._has_bash else None
            if tool in (knowledge.cell("tools", main_of("sdk")) or ()):
                # Lists were tried only in a session that has it anyway.
                return None
            given = knowledge.cell("tools", "tools-search-bash" if self._has_bash else "tools-search")
            return None if given is None else tool in given
        if tool in _TASK_TOOLS and setup.has_task_tools_on:
            return tool in self.offered | self._depending_on_model or None
        if tool in self._depending_on_model:
            return None if self._offered_on_model is None else tool in self._offered_on_model
        if tool == "WebSearch" and setup.needs_rehearsal:
            return None
        return tool in self.offered if tool in knowledge.seen_tools else None

    @cached_property
    def offered(self) -> frozenset[str]:
        """The tools of the main conversation."""
        return frozenset(self.setup.knowledge.cell("tools", main_of(self.session)) or ())

    @cached_property
    def _kept_from_subagents_when_interactive(self) -> frozenset[str]:
        """The tools that only an interactive session has, and that a subagent in its foreground went without."""
        cell = self.setup.knowledge.cell
        given, headless = cell("tools", "skill-waited-interactive"), cell("tools", main_of("sdk"))
        return self.offered.difference(given, headless) if given and headless else frozenset()

    @cached_property
    def _removed(self) -> frozenset[str]:
        return frozenset(RENAMED.get(tool, tool) for tool in members(self.setup.rules.value("tools.removed")))

    @cached_property
    def _depending_on_model(self) -> frozenset[str]:
        return _tools_by_model(self.setup.knowledge).varying

    @property
    def _offered_on_model(self) -> frozenset[str] | None:
        return _tools_by_model(self.setup.knowledge).offered.get(self.session_model or "")

    @cached_property
    def _conditional(self) -> set[str]:
        """The tools with a condition of their own, which they follow wherever the agent runs."""
        rules = self.setup.rules
        fact = rules.rules.get(_CONDITIONAL) or rules.last_read.get(_CONDITIONAL)
        return {"Agent", *members(fact.value if fact else None)}

    @cached_property
    def _disallowed(self) -> list[str]:
        """The entries of `disallowedTools` that this release obeys."""
        ignores_stars = OWN_SERVER in (self.setup.knowledge.cell("tools", "mcp-disallowed") or ())
        return [entry for entry in self.setup.disallowed if not (ignores_stars and entry.endswith("__*"))]

    @cached_property
    def _denied(self) -> list[str]:
        return [RENAMED.get(name, name) for name in self.setup.denied]

    @property
    def _has_bash(self) -> bool:
        setup = self.setup
        is_asked = setup.inherits_all_tools or "Bash" in setup.listed
        return is_asked and "Bash" not in setup.disallowed and "Bash" not in self._denied

    @property
    def _from_memory(self) -> list[str]:
        """The tools that the `memory` field adds."""
        setup, scope = self.setup, self.setup.memory_scope
        if scope not in members(setup.rules.value("frontmatter.memory_scopes")) or not setup.has_memory:
            return []
        return list(setup.knowledge.cell("tools", f"memory-{scope}") or ())

    def _of_longer_named_servers(self) -> list[ToolFate]:
        """Return the fates of servers such as `a__b`, which some releases take `mcp__a` to mean too."""
        listed = [entry.removesuffix("__*") for entry in self.setup.listed if entry.startswith("mcp__")]
        given = self.setup.knowledge.cell("tools", "mcp-server")
        if not listed or given is None:
            return []
        starts = tuple(f"{entry}__" for entry in listed)
        longer = [prefix for prefix in self.setup.servers if prefix not in listed and prefix.startswith(starts)]
        if OTHER_SERVER in given:
            return [self._by_place(f"{prefix}__*") for prefix in longer]
        reason = "is not meant by the entry for a server with a shorter name"
        return [_lost(f"{prefix}__*", reason, ToolCause.NOT_LISTED) for prefix in longer]


def _lost(tool: str, reason: str, cause: ToolCause, rule: str | None = None) -> ToolFate:
    return ToolFate(tool, foreground=False, background=False, reason=reason, cause=cause, rule=rule)
