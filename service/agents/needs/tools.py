"""A file needs the tools that it lists, or that its text uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrapers.text.phrasing import clip
from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BACKGROUND, FOREGROUND, Aspect, Profile, ToolCause

_CHECKS = {ToolCause.REMOVED: "removed-tool", ToolCause.BACKGROUND: "background-tool"}


@dataclass(frozen=True)
class Tool(Need):
    """It has one of these tools where it runs."""

    kind = Aspect.TOOLS
    check = "missing-tool"

    tools: tuple[str, ...]
    is_listed: bool = False

    @property
    def subject(self) -> str:
        return " or ".join(f"`{clip(tool, 80)}`" for tool in self.tools)

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        answers = {profile.has(tool): tool for tool in reversed(self.tools)}
        holds = next(answer for answer in (True, None, False) if answer in answers)
        return holds, f"`{clip(answers[holds], 80)}` {profile.fate(answers[holds]).reason}"

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        return self.loss(before, after) if self._is_lost(before, after) else None

    def _is_lost(self, before: Profile, after: Profile) -> bool:
        is_any_lost = any(is_lost(tool, before, after) for tool in self.tools)
        return is_any_lost and all(after.has(tool) is False for tool in self.tools)

    def loss(self, before: Profile, after: Profile) -> Hit:
        other_way = "" if after.is_main else ", or do them in the main conversation"
        return Hit(
            self.line,
            f"loses {' and '.join(self.tools)}",
            f"Rewrite those steps for the tools that it has{other_way}.",
            breaks=True,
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
        effect = f"launches an agent in the {self.place}, where it loses {self.tool}"
        grounds = grounds_of_tools([self.tool], *(side.launching.agent(self.agent) for side in (before, after)))
        return Hit(self.line, effect, "Launch it in the other place.", breaks=True, grounds=grounds)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    reliance = profiled.reliance
    for tool, line in reliance.needed_tools.items():
        yield Tool(line, (tool,), is_listed=tool in reliance.listed)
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


def tools_of(profile: Profile) -> list[str]:
    return [tool for tool in profile.fates if profile.has(tool)]


def grounds_of_tools(tools: Sequence[str], before: Profile, after: Profile) -> frozenset[str]:
    """Return what the coming or going of these tools can rest on."""
    grounds = {*tools, *before.reasons[Aspect.TOOLS].grounds}
    if "Agent" in tools:
        # The condition on Agent only restates the depth.
        grounds = grounds - {"Agent"} | {"nesting.max_depth"}
    if any(tool.startswith("mcp__") for tool in tools):
        grounds |= {"background.mcp_tools", "mcp-server"}
    if before.place.runs != after.place.runs:
        grounds |= {"background.default", "forks.skills_in_background"} & after.reasons[Aspect.PLACE].grounds
    return frozenset(grounds)
