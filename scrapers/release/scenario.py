"""What a scenario is, and how scenarios become a session for the mock to run."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scrapers.facts import Json
from scrapers.release.mock.model import ANSWER, MAIN, marker

PYTHON = str(Path(sys.executable).resolve())
_MCP_SCRIPT = str(Path(__file__).resolve().parent / "mock/mcp.py")
# In a scenario's files, these stand for its agent's name and for the server above, which differs between machines.
NAME, SERVER = "{name}", "{server}"
# Every agent and skill of ours has it, so that the program's lists of them can be left out of a recording.
PREFIX = "rd-"
PLUGIN = f"{PREFIX}plugin"
HEAD = f"---\nname: {NAME}\ndescription: A probe.\n"


def mcp_server(*tools: str) -> Json:
    """Return the settings of our own MCP server, which offers these tools."""
    return {"command": PYTHON, "args": ["-I", _MCP_SCRIPT, *tools]}


def mark(name: str) -> str:
    """Return a word to put in a file. A recording says which of them reached each subagent."""
    return f"ruledrift-mark-{name}"


@dataclass(frozen=True)
class Session:
    """One run of the program. An `optional` one may fail, as in a release that lacks its flags."""

    # What sets it apart, as in "a launch in an interactive session".
    words: str = ""

    files: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    interactive: bool = False
    # These flags beat the settings, so None lets the settings decide. Opus can be told from Sonnet and Haiku.
    model: str | None = "opus"
    mode: str | None = "default"
    trusted: bool = True
    optional: bool = True
    # Whether subagents stay running until the main conversation has heard how their launch went.
    holds: bool = False
    # The tools of MCP servers, which the main conversation must have before it launches anything.
    awaits: tuple[str, ...] = ()
    scripts: dict[str, list[list[Json]]] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    # By name: the shell scripts that come first on its PATH. What they leave in `$HOME/../hooks` is in the transcript.
    programs: dict[str, str] = field(default_factory=dict)
    commit_message: str = "a"


@dataclass(frozen=True)
class Call:
    """A tool call that a subagent makes.

    `does` goes on from "to": "write a file". The first argument is the one without which no call is made.
    """

    does: str
    tool: str
    arguments: Json


@dataclass(frozen=True)
class Scenario:
    """One launch. `subject` names it for people. By default it is a custom agent with `fields`, which is waited for."""

    name: str
    subject: str
    fields: str = ""
    session: str = "sdk"
    # The whole file, in place of `fields`; and where it lies.
    text: str | None = None
    path: str = f".claude/agents/{NAME}.md"
    # The type to ask for, if not its own agent. With a built-in one there is no file.
    agent: str | None = NAME
    launch: Json = field(default_factory=dict)
    waits: bool | None = True
    # The scenario that launches it.
    parent: str = MAIN
    # One in each turn.
    calls: tuple[Call, ...] = ()
    answer: str = ""
    files: dict[str, str] = field(default_factory=dict)
    # How many are launched at once.
    copies: int = 1
    # Whether only its model and effort are kept. There are many such, and the rest of each is as in other scenarios.
    is_brief: bool = False
    # The field of its frontmatter that alone sets it apart, if one does. It is the last of `fields`.
    telling_field: str = ""

    @property
    def is_skill(self) -> bool:
        return "/agents/" not in self.path

    @property
    def probes(self) -> list[str]:
        return [self.name, *(f"{self.name}.{number}" for number in range(1, self.copies))]

    def call_id(self, number: int) -> str:
        return f"{self.name}.call-{number}"

    @cached_property
    def digest(self) -> str:
        """A hash of what the scenario does. Recordings are compared only on scenarios that were declared alike."""
        declared = asdict(replace(self, subject=""))
        del declared["is_brief"], declared["telling_field"]
        return hashlib.sha256(json.dumps(declared).encode()).hexdigest()[:6]

    def own_files(self) -> dict[str, str]:
        prompt = f"{ANSWER} {marker(self.name) if self.is_skill else mark('system_prompt')}\n"
        text = f"{HEAD}{self.fields}\n---\n{prompt}" if self.text is None else self.text.replace("{prompt}", prompt)
        files = self.files | ({self.path: text} if NAME in (self.agent or "") else {})
        return {self._filled(path): self._filled(content) for path, content in files.items()}

    def launch_call(self, probe: str) -> Json:
        agent = self.agent and self._filled(self.agent)
        arguments = {
            "prompt": f"{marker(probe, is_fork=agent == 'fork')} {mark('task_message')}",
            "description": "A probe",
            "subagent_type": agent,
            "run_in_background": None if self.waits is None else not self.waits,
            **self.launch,
        }
        given = {"skill": agent} if self.is_skill else {k: v for k, v in arguments.items() if v is not None}
        return {"id": probe, "tool": "Skill" if self.is_skill else "Agent", "arguments": given, "launches": True}

    def _filled(self, text: str) -> str:
        return text.replace(NAME, PREFIX + self.name).replace(SERVER, json.dumps(mcp_server()))


def planned(sessions: Mapping[str, Session], scenarios: Iterable[Scenario]) -> dict[str, Session]:
    """Return each session with the files and scripts of its scenarios."""
    plans = {name: replace(own, files=dict(own.files), scripts={}, answers={}) for name, own in sessions.items()}
    for scenario in scenarios:
        plan = plans[scenario.session]
        plan.files.update(scenario.own_files())
        if scenario.answer:
            plan.answers[scenario.name] = scenario.answer
        plan.scripts[scenario.name] = [
            [{"id": scenario.call_id(number), "tool": call.tool, "arguments": _own(call, scenario), "launches": False}]
            for number, call in enumerate(scenario.calls)
        ]
        turns = plan.scripts.setdefault(scenario.parent, [])
        if scenario.parent != MAIN or not turns:
            turns.append([])
        turns[-1].extend(map(scenario.launch_call, scenario.probes))
    return plans


def _own(call: Call, scenario: Scenario) -> Json:
    arguments: Json = json.loads(json.dumps(call.arguments).replace(NAME, PREFIX + scenario.name))
    return arguments
