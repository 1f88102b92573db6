"""What the mock does as each agent of a rehearsal: its calls, and its launches."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scrapers.facts import Json
from scrapers.release.mock.model import PROJECT, WORKING_FOLDER
from scrapers.release.scenario import Scenario
from service.agents.profile.rehearsed.stand_ins import NOT_RUN
from service.agents.profile.types import Action
from service.agents.reliance import CallKind, OwnCall

# Our own agent, which is known to be good.
CONTROL = "control"
MAX_OWN_CALLS = 60
EDIT = "edit"
SANDBOX_DECIDES = "The project's `sandbox` decides on commands, and can't run inside ours"


@dataclass(frozen=True)
class Script:
    """The script of one launch. `probe` names the launch, and starts the id of each of its calls."""

    probe: str
    own_calls: tuple[OwnCall, ...] = ()
    delegates: bool = False
    has_background: bool = True

    def id_of(self, name: str | OwnCall) -> str:
        return f"{self.probe}.own-{self.own_calls.index(name)}" if isinstance(name, OwnCall) else f"{self.probe}.{name}"

    @property
    def waited_child(self) -> str:
        return self.id_of("waited-child")

    @property
    def background_child(self) -> str:
        return self.id_of("background-child")

    def turns(self) -> list[list[Json]]:
        """Return its turns. The mock makes those calls that the agent has a tool for."""
        uses = [use for call in self.own_calls for use in self._uses_for(call)]
        # The writes have a turn of their own, since agents that write one path must wait for each other.
        turns = [
            list(self._general_calls()),
            [use for use in uses if not use.get("is_undone")],
            [use for use in uses if use.get("is_undone")],
        ]
        if self.delegates:
            turns.append([Scenario(CONTROL, "").launch_call(self.waited_child)])
        if self.delegates and self.has_background:
            turns.append(
                [Scenario(CONTROL, "", waits=False).launch_call(self.background_child) | {"outlives_turn": True}]
            )
        return turns

    def _general_calls(self) -> Iterator[Json]:
        """Yield harmless calls of our own. They also give the project's hooks something to fire for."""
        name = f"{WORKING_FOLDER}/{self.probe}"
        yield self._call("read", "Read", {"file_path": f"{WORKING_FOLDER}/committed.txt"})
        yield self._call("canary", "Bash", {"command": "pwd"})
        yield self._call(Action.WRITE, "Write", {"file_path": f"{name}.txt", "content": "a\n"})
        yield self._call(Action.COMMAND, "Bash", {"command": f"git config --file {self.probe}.ini a.b c"})
        yield self._call(EDIT, "Edit", {"file_path": f"{name}.new", "old_string": "", "new_string": "a\n"})
        report = f"{WORKING_FOLDER}/findings-{self.probe}.md"
        yield self._call(Action.REPORT, "Write", {"file_path": report, "content": "a\n"})

    def _uses_for(self, call: OwnCall) -> Iterator[Json]:
        if call.kind is CallKind.MCP:
            yield self._call(call, call.target, {})
        elif call.kind is CallKind.COMMAND:
            # A release that ignores our prefix would run the command, so one of ours must have shown that it doesn't.
            guard = {"only_after": [self.id_of("canary"), NOT_RUN], "as_written": True}
            yield self._call(call, "Bash", {"command": call.target}) | guard
        else:
            path = f"{PROJECT if call.is_in_main_checkout else WORKING_FOLDER}/{path_in_copy(call)}"
            # As settings, too, this content changes nothing.
            yield self._call(call, "Write", {"file_path": path, "content": "{}\n"}) | {"is_undone": True}
            edit = self._call(call, "Edit", {"file_path": path, "old_string": "", "new_string": "{}\n"})
            yield edit | {"is_undone": True, "only_without": "Write"}

    def _call(self, name: str | OwnCall, tool: str, arguments: Json) -> Json:
        return {"id": self.id_of(name), "tool": tool, "arguments": arguments, "launches": False}


def path_in_copy(call: OwnCall) -> str:
    """Return the path of a write from the project's folder. A pattern stands for one file that it matches."""
    return posixpath.normpath(call.target.replace("**", "*").replace("*", "a"))


def why_not_made(call: OwnCall, left_out: Collection[str], taken_paths: Collection[str]) -> str:
    """Say why a rehearsal can't tell how this call goes at home. Empty if it can."""
    if call.kind is CallKind.INLINE:
        return "A skill's inline command is left out of the copy"
    if call.kind is CallKind.COMMAND:
        if "sandbox" in left_out:
            return SANDBOX_DECIDES
        leads_out = any(word.lstrip("\"'").startswith(("/", "..", "~")) for word in call.target.split())
        if leads_out and "additionalDirectories" in left_out:
            return "The project's `additionalDirectories` may decide on it, and the rehearsal has none"
    if call.kind is CallKind.WRITE:
        path = path_in_copy(call)
        if path.startswith(("/", "../", "~", ".git/")) or "$" in path:
            return "Its path lies outside the copy of the project"
        if path in taken_paths:
            return "The rehearsal itself needs the file at that path"
    return ""
