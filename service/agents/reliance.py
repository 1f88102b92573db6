"""What a file relies on, read once from its fields and its text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from scrapers.text.phrasing import clip
from service.agents.files.definition import Definition
from service.agents.files.hooks import Hook, hooks_in
from service.agents.files.inventory import BUILT_IN_NAMES, GENERAL_PURPOSE, built_in_named
from service.agents.prompts import claude_md, launches, orders
from service.agents.prompts.asking import asking_lines
from service.agents.prompts.commands import commands, inline_commands
from service.agents.prompts.launches import Argument, Launch
from service.agents.prompts.text import Prompt
from service.agents.prompts.writes import paths_to_write
from service.agents.terms import RENAMED

_WHOLE_MCP_TOOL = re.compile(r"mcp__[\w-]+__[\w-]{1,64}", re.ASCII)
_MAX_MCP_TOOLS = 200


class Spot(NamedTuple):
    """A line in the file, or in one that it includes."""

    text: Definition
    line: int

    @property
    def words(self) -> str:
        return clip(self.text.lines[self.line - 1].strip(), 160)


class CallKind(StrEnum):
    COMMAND = "command"
    WRITE = "write"
    MCP = "mcp"
    # In a skill's text, after a `!`. Claude Code runs it before the subagent starts.
    INLINE = "inline"


class OwnCall(NamedTuple):
    """A call that a file's text spells out. `target` is the command, the path or the MCP tool."""

    kind: CallKind
    target: str
    # Whether an agent in a worktree is told to write it in the main checkout.
    is_in_main_checkout: bool = False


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
    def rules_out_launches(self) -> bool:
        """Whether it is a skill that does without `Agent`, so that a launch in its text is only an example."""
        return not self.file.is_agent and "Agent" in self._names_in("disallowed-tools")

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

    @cached_property
    def calls(self) -> dict[OwnCall, Spot]:
        """The calls that it spells out for a subagent to make, each with the first line that does so."""
        if not self.file.runs_as_subagent:
            return {}
        found = [(call, spot) for call, spot, is_spelled_out in self._calls_in_text if is_spelled_out]
        for tool, spot in self.named_tools.items():
            if _WHOLE_MCP_TOOL.fullmatch(tool):
                found.append((OwnCall(CallKind.MCP, tool), spot))
        calls: dict[OwnCall, Spot] = {}
        for call, spot in sorted(found, key=lambda pair: (pair[1].text is not self.file, pair[1].line)):
            calls.setdefault(call, spot)
        return calls

    @property
    def loose_calls(self) -> list[tuple[CallKind, Spot]]:
        """The other commands and writes in its words for a subagent: those that are unfinished, or not ordered."""
        return [(call.kind, spot) for call, spot, _ in self._calls_in_text if call not in self.calls]

    @cached_property
    def _calls_in_text(self) -> list[tuple[OwnCall, Spot, bool]]:
        """Each command and write in its words for a subagent, with whether it is to be made as it stands."""
        found = []
        for text, prompt in self._for_subagents.items():
            for line, code, is_to_run in commands(prompt):
                found.append((OwnCall(CallKind.COMMAND, code), Spot(text, line), is_to_run))
            for line, code in inline_commands(prompt) if text.is_forked else ():
                found.append((OwnCall(CallKind.INLINE, code), Spot(text, line), True))
            for line, path, is_whole, is_in_main_checkout in paths_to_write(prompt):
                found.append((OwnCall(CallKind.WRITE, path, is_in_main_checkout), Spot(text, line), is_whole))
        return found

    @cached_property
    def named_tools(self) -> dict[str, Spot]:
        """The tools that its text uses, or names other than to rule them out, each with the first line that does."""
        named = {tools[0]: spot for spot, tools in reversed(self.tool_uses) if len(tools) == 1}
        prompt = self._whole[self.file]
        of_servers = re.findall(r"mcp__[\w-]+(?<=[^\W_])(?![\w*-])", prompt.text)[:_MAX_MCP_TOOLS]
        used = {tool for _, tools in self.tool_uses for tool in tools}
        for tool in (*sorted(self.known_tools), *of_servers):
            if tool not in used and (line := orders.mention_of(prompt, tool)):
                named[tool] = Spot(self.file, line)
        return named

    @cached_property
    def needed_tools(self) -> dict[str, int]:
        """The tools that it lists, uses or names, each with the line that shows it."""
        lines = {tool: self.line_of(spot) for tool, spot in self.named_tools.items()}
        if self.delegating_line:
            lines.setdefault("Agent", self.delegating_line)
        listed = {tool: line for tool, line in (self.listed | self.pre_approved).items() if tool != "*"}
        return listed | {tool: line for tool, line in lines.items() if tool not in listed}

    @cached_property
    def hooks(self) -> list[Hook]:
        return hooks_in(self.file)

    @cached_property
    def claude_md_orders(self) -> list[claude_md.ClaudeMdOrder]:
        """The lines that have it, or an agent that it launches, follow CLAUDE.md, which must then reach that one."""
        prompt = self._whole[self.file]
        numbers = [] if self.file.runs_as_subagent else prompt.numbers_with("claude.md")
        handed_over = [number for number in numbers if self.file.told[number - 1]]
        return list(claude_md.orders_to_follow(prompt, handed_over))

    @property
    def reads_claude_md(self) -> bool:
        return claude_md.is_told_to_read(self._whole[self.file])

    @cached_property
    def waiting_lines(self) -> list[int]:
        """The lines that ask in words for a subagent in the foreground, or for its result in the same turn."""
        return list(launches.lines_that_wait(self._whole[self.file]))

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

    def launch_arguments(self, name: str) -> list[tuple[Spot, Argument]]:
        """Return each argument of this name that its launches have."""
        found = ((text, argument) for text, launch in self.launches for argument in launch.arguments)
        return list(dict.fromkeys((Spot(text, own.line), own) for text, own in found if own.name == name))

    @cached_property
    def placed_launches(self) -> list[tuple[Spot, str, bool]]:
        """The launches that ask for a place, each with its agent and whether it waits for that."""
        return [
            (Spot(text, argument.line), launch.agent, argument.value.lower() == "false")
            for text, launch in self.launches
            for argument in launch.arguments
            if argument.name == "run_in_background" and argument.value.lower() in {"true", "false"}
        ]

    @cached_property
    def fan_outs(self) -> list[tuple[int, int | None]]:
        """The lines that start several subagents, each with how many, if it says."""
        return list(launches.fan_outs(self._whole[self.file]))

    @cached_property
    def delegating_line(self) -> int | None:
        """The first line that has subagents started, by name or not."""
        by_name = (launch.line for text, launch in self.launches if text is self.file and launch.column)
        return launches.delegating_line(self._whole[self.file]) or next(by_name, None)

    @cached_property
    def started_agents(self) -> dict[str, int]:
        """The agents that it starts by name, and the built-in ones that it starts in words, each with its line."""
        named = [(launch.agent, Spot(text, launch.line)) for text, launch in self.launches if launch.column]
        lines = {name: self.line_of(spot) for name, spot in reversed(named)}
        for name in BUILT_IN_NAMES:
            is_named = name in map(built_in_named, lines)
            if not is_named and (line := launches.launches_in_words(self._whole[self.file], name)):
                lines[name] = line
        return lines

    @property
    def agents_to_try(self) -> list[str]:
        """The agents by which its launches are judged. Where it names none, general-purpose stands for any."""
        is_any_meant = self.delegating_line or self.waiting_lines or self.questions or self.report_files
        return [*self.started_agents, *([GENERAL_PURPOSE] if is_any_meant else [])]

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
