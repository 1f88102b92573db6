"""What a file relies on, read once from its fields and its text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scrapers.text.phrasing import clip
from service.agents.files.definition import Definition
from service.agents.prompts import launches, orders
from service.agents.prompts.asking import asking_lines
from service.agents.prompts.launches import Launch
from service.agents.prompts.text import Prompt

# Older names that Claude Code still takes.
RENAMED = {"Task": "Agent", "KillShell": "TaskStop", "KillBash": "TaskStop"}


class Spot(NamedTuple):
    """A line in the file, or in one that it includes."""

    text: Definition
    line: int

    @property
    def words(self) -> str:
        return clip(self.text.lines[self.line - 1].strip(), 160)


@dataclass(frozen=True, eq=False)
class Reliance:
    """`known_tools` are the names that count as tools in its text."""

    file: Definition
    known_tools: frozenset[str]

    @cached_property
    def listed(self) -> dict[str, int]:
        """The tools in an agent's `tools`, by today's names, each with its line."""
        return self._names_in("tools") if self.file.is_agent else {}

    @cached_property
    def disallowed(self) -> dict[str, int]:
        return self._names_in("disallowedTools") if self.file.is_agent else {}

    @cached_property
    def pre_approved(self) -> dict[str, int]:
        """The tools in a skill's `allowed-tools`."""
        return {} if self.file.is_agent else self._names_in("allowed-tools")

    @property
    def inherits_all_tools(self) -> bool:
        return not self.file.is_agent or "tools" not in self.file.fields or "*" in self.listed

    @cached_property
    def skills(self) -> dict[str, int]:
        """The skills that an agent is to start with, each with its line."""
        return self.file.names_in("skills") if self.file.is_agent else {}

    @cached_property
    def tool_uses(self) -> list[tuple[Spot, list[str]]]:
        """Each order to whoever runs the file to use a tool, with the tools of which any one will do."""
        return [
            (Spot(text, line), [RENAMED.get(name, name) for name in names])
            for text, prompt in self._own_prompts.items()
            for line, names in orders.tools_to_use(prompt, self.known_tools | RENAMED.keys())
        ]

    @cached_property
    def questions(self) -> list[Spot]:
        """The lines that have a subagent ask the user, or wait for them."""
        return [Spot(text, line) for text, prompt in self._for_subagents.items() for line in asking_lines(prompt)]

    @cached_property
    def report_files(self) -> list[tuple[Spot, str]]:
        """The report files that a subagent is told to write."""
        found = self._for_subagents.items()
        return [(Spot(text, line), name) for text, prompt in found for line, name in orders.reports_to_write(prompt)]

    @cached_property
    def saved_files(self) -> list[Spot]:
        return [Spot(text, line) for text, own in self._own_prompts.items() for line in orders.files_to_save(own)]

    @property
    def runs_commands(self) -> bool:
        return any(map(orders.shows_commands, self._own_prompts.values()))

    @cached_property
    def launches(self) -> list[tuple[Definition, Launch]]:
        """The agents that it starts by name, each with the text that does so. A forked skill's `agent` is one."""
        found = [(text, launch) for text, prompt in self._whole.items() for launch in launches.launches(prompt)]
        if self.file.is_forked and self.file.text("agent"):
            found.insert(0, (self.file, Launch(self.file.text("agent"), self.file.line_of("agent"))))
        return found

    @cached_property
    def fan_outs(self) -> list[tuple[int, int | None]]:
        """The lines that start several subagents, each with how many, if it says."""
        return list(launches.fan_outs(self._whole[self.file]))

    @cached_property
    def delegating_line(self) -> int | None:
        """The first line that has subagents started, by name or not."""
        by_name = (launch.line for text, launch in self.launches if text is self.file and launch.column)
        return launches.delegating_line(self._whole[self.file]) or next(by_name, None)

    def line_that_needs(self, tool: str) -> int | None:
        """Return the line on which it lists or uses the tool, if it does."""
        listing = (line for entry, line in (self.listed | self.pre_approved).items() if covers([entry], tool))
        using = (self.line_of(spot) for spot, tools in self.tool_uses if tools == [tool])
        if line := next(listing, None) or next(using, None):
            return line
        return self.delegating_line if tool == "Agent" else orders.mention_of(self._whole[self.file], tool)

    def line_that_starts(self, agent: str) -> int | None:
        """Return the line on which it starts an agent of this name, if it does."""
        named = (Spot(text, launch.line) for text, launch in self.launches if launch.agent.lower() == agent.lower())
        spot = next(named, None)
        return self.line_of(spot) if spot else launches.launches_in_words(self._whole[self.file], agent)

    def line_of(self, spot: Spot) -> int:
        """Return a line of the file itself that stands for the spot."""
        return spot.line if spot.text is self.file else 1

    def _names_in(self, key: str) -> dict[str, int]:
        lines: dict[str, int] = {}
        for entry in self.file.entries(key):
            lines.setdefault(RENAMED.get(entry.name, entry.name), entry.line)
        return lines

    @cached_property
    def _whole(self) -> dict[Definition, Prompt]:
        return {text: Prompt(text.body) for text in self.file.texts}

    @cached_property
    def _for_subagents(self) -> dict[Definition, Prompt]:
        return {text: own if text.runs_as_subagent else Prompt(text.told) for text, own in self._whole.items()}

    @property
    def _own_prompts(self) -> dict[Definition, Prompt]:
        """The text for whoever runs the file, without the prompts that it only hands to others."""
        return self._for_subagents if self.file.runs_as_subagent else {self.file: self._whole[self.file]}


def covers(entries: Iterable[str], tool: str) -> bool:
    """Whether a list of tools has this one. `mcp__github` and `mcp__github__*` stand for all of that server's."""
    if not tool.startswith("mcp__"):
        return tool in entries
    return any(f"{tool}__".startswith(entry.removesuffix("*").removesuffix("__") + "__") for entry in entries)
