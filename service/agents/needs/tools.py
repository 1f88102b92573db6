"""A file needs the tools that it lists, or that its text uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrapers.text.phrasing import clip, first_few
from service.agents.hit import Hit
from service.agents.needs.need import Need, grounds_of
from service.agents.needs.place import DEPTH, grounds_of_move
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BACKGROUND, FOREGROUND, SEARCH_TOOLS, Profile, ToolCause
from service.agents.terms import Aspect
from storage.grounds import INLINE_SERVER, OTHER_SERVER, OWN_SERVER, Case, Column, Ground, Grounds, RulePart, narrowed

_MOST_NAMED = 12
_MOVE_STEPS = "Delete the steps that use it here, and have whoever delegates to this agent do them."
_MCP_SCENARIOS = ("mcp-server", "mcp-star", "mcp-disallowed", "mcp-inline")
_MCP_TOOLS = (OWN_SERVER, OTHER_SERVER, INLINE_SERVER)
_CHECKS = {ToolCause.REMOVED: "removed-tool", ToolCause.BACKGROUND: "background-tool"}


@dataclass(frozen=True)
class Tool(Need):
    """It has one of these tools where it runs."""

    kind = Aspect.TOOLS
    check = "missing-tool"

    tools: tuple[str, ...]
    is_listed: bool = False
    is_in_text: bool = True
    is_of_forked_skill: bool = False

    @property
    def subject(self) -> str:
        return " or ".join(f"`{clip(tool, 80)}`" for tool in self.tools)

    @property
    def as_unmet(self) -> str:
        return "can't delegate" if self.tools == ("Agent",) else super().as_unmet

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.kind, *self.tools)

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        if all(profile.has(tool) is False and is_searching_with_bash(tool, profile) for tool in self.tools):
            return True, "It doesn't get that tool, and searches with `Bash` instead"
        answers = {profile.has(tool): tool for tool in reversed(self.tools)}
        holds = next(answer for answer in (True, None, False) if answer in answers)
        return holds, f"`{clip(answers[holds], 80)}` {profile.fate(answers[holds]).reason}"

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        return self.loss(before, after) if self._is_lost(before, after) else None

    def remedy(self, profile: Profile) -> str:
        if is_searching_with_bash(self.tools[0], profile):
            return "It searches with `Bash` now, so delete the tool's name from its prompt."
        unlist = "Take it out of `tools`. " if self.is_listed else ""
        if switch := profile.fate(self.tools[0]).switch:
            setting = "Tell the plugin's users to set" if profile.is_in_plugin else "Set"
            return f"{setting} `{switch}` to `1` under `env` in the settings, or delete every mention of the tool."
        if profile.is_main:
            return "The main conversation has lost it too. Delete every mention of the tool, and do without it."
        if "Agent" in self.tools:
            return f"{unlist}Move the steps that start subagents from this file to the main conversation."
        cause = profile.fate(self.tools[0]).cause
        if cause is ToolCause.BACKGROUND and self.is_of_forked_skill:
            return "The background doesn't have that tool. Add `background: false`."
        if cause is ToolCause.BACKGROUND:
            return f"The background doesn't have that tool. {unlist}{_MOVE_STEPS}"
        if cause is ToolCause.DISALLOWED:
            return "Its `disallowedTools` now takes that tool away. Take the entry out, or don't use the tool."
        if cause is ToolCause.REMOVED:
            return unlist + _MOVE_STEPS
        return f"{unlist}Delete every mention of the tool from the prompt, and do without it."

    def _is_lost(self, before: Profile, after: Profile) -> bool:
        is_any_lost = any(is_lost(tool, before, after) for tool in self.tools)
        return is_any_lost and all(after.has(tool) is False for tool in self.tools)

    def loss(self, before: Profile, after: Profile) -> Hit:
        has_other_way = all(is_searching_with_bash(tool, after) for tool in self.tools)
        return Hit(
            self.line,
            f"loses {tools_in_words(self.tools)}",
            self.remedy(after),
            breaks=not has_other_way,
            is_harmless=has_other_way and not self.is_in_text,
            field=Aspect.TOOLS,
            before=tools_of(before),
            after=tools_of(after),
            check=_CHECKS.get(after.fate(self.tools[0]).cause) if self.is_listed else None,
            grounds=grounds_of_tools(self.tools, before, after),
        )


@dataclass(frozen=True)
class ToolOfLaunched(Need):
    """An agent that it launches in a place of its choice keeps a tool there that this agent needs."""

    kind = Aspect.TOOLS
    is_of_a_launch = True

    agent: str
    place: str
    tool: str

    @property
    def subject(self) -> str:
        return f"`{clip(self.tool, 80)}` for `{clip(self.agent, 60)}` in the {self.place}"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        fate = profile.launching.agent(self.agent).fate(self.tool)
        return fate.kept_in(self.place), f"`{clip(self.tool, 80)}` {fate.reason}"

    def doubt(self, profile: Profile) -> str | None:
        return super().doubt(profile.launching.agent(self.agent))

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        old, new = (side.launching.agent(self.agent) for side in (before, after))
        # If it loses the tool where it runs by default, its own file has the hit.
        return super().hit(before, after) if old.has(self.tool) == new.has(self.tool) else None

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect = f"launches an agent in the {self.place}, where it loses {tools_in_words([self.tool])}"
        grounds = grounds_of_tools([self.tool], *(side.launching.agent(self.agent) for side in (before, after)))
        return Hit(self.line, effect, "Launch it in the other place.", breaks=True, grounds=grounds)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    reliance = profiled.reliance
    for tool, line in reliance.needed_tools.items():
        yield Tool(
            line,
            (tool,),
            is_listed=tool in reliance.listed,
            is_in_text=tool in reliance.named_tools,
            is_of_forked_skill=profiled.file.is_forked,
        )
    for spot, tools in reliance.tool_uses:
        if len(tools) > 1 and reliance.needed_tools.keys().isdisjoint(tools):
            yield Tool(reliance.line_of(spot), tuple(tools))
    for spot, agent, waits in reliance.placed_launches:
        for tool in profiled.launched(agent).reliance.needed_tools:
            place = FOREGROUND if waits else BACKGROUND
            yield ToolOfLaunched(reliance.line_of(spot), agent, place, tool, is_implied=True)


def is_lost(tool: str, before: Profile, after: Profile) -> bool:
    """Whether it had the tool and no longer has. If nothing says that it had, it loses one that is taken from all."""
    if before.has(tool) is None:
        return bool(before.fate(tool).foreground) and after.fate(tool).foreground is False
    return bool(before.has(tool)) and after.has(tool) is False


def tools_in_words(tools: Sequence[str]) -> str:
    """Name some tools. `Agent` alone would read as any agent."""
    return first_few(["the Agent tool" if tool == "Agent" else tool for tool in tools], _MOST_NAMED)


def tools_of(profile: Profile) -> list[str]:
    return [tool for tool in profile.fates if profile.has(tool)]


def is_searching_with_bash(tool: str, profile: Profile) -> bool:
    """Whether the tool is one for searching, which an agent with `Bash` does as well without."""
    return tool in SEARCH_TOOLS and bool(profile.has("Bash"))


def grounds_of_tools(tools: Sequence[str], before: Profile, after: Profile) -> Grounds:
    """Return what the coming or going of these tools can rest on."""
    grounds: set[Ground] = set()
    for tool in tools:
        if tool == "Agent":
            # The condition on that tool only restates the depth.
            grounds.add(RulePart(DEPTH))
        elif tool.startswith("mcp__"):
            grounds.update(Case(Column.TOOLS, name, own) for name in _MCP_SCENARIOS for own in _MCP_TOOLS)
        else:
            grounds |= narrowed(grounds_of(Aspect.TOOLS, before), tool)
        if ToolCause.BACKGROUND in {before.fate(tool).cause, after.fate(tool).cause}:
            grounds.add(RulePart("background.mcp_tools" if tool.startswith("mcp__") else "background.tools", tool))
            grounds |= grounds_of_move(before, after)
    return frozenset(grounds)
