"""Which files one session launches together, and its plan for the mock."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scrapers.facts import Json
from scrapers.release.mock.model import MAIN
from scrapers.release.scenario import Scenario, Session, mark
from scrapers.release.scenarios import ALIASES
from service.agents.files.claude_settings import CONCURRENT, NO_BACKGROUND
from service.agents.files.definition import Definition
from service.agents.files.inventory import Inventory, spelling
from service.agents.files.plugins import plugin_names
from service.agents.files.project import Project
from service.agents.profile.rehearsed import stand_ins
from service.agents.profile.rehearsed.project_copy import ProjectCopy, launch_name, probe
from service.agents.profile.rehearsed.script import CONTROL, MAX_OWN_CALLS, Script, why_not_made
from service.agents.profile.types import BACKGROUND, FOREGROUND
from service.agents.reliance import OwnCall, Reliance, covers
from service.agents.terms import GIT_STATUS, MARKS
from service.settings.audit import SessionKind

# By what a launch asks for: whether its caller waits.
WAYS = {"default": None, FOREGROUND: True, BACKGROUND: False}
CONTROL_IN_BACKGROUND = f"{CONTROL}-background"

Lines = Mapping[str, Collection[int]]

_MAX_AGENTS = 30
_NO_SANDBOX = "With no sandbox, none of a file's own calls is made"


@dataclass
class Stage:
    """Files of one project that one session can launch together."""

    project: Project
    inventory: Inventory
    is_sandboxed: bool
    # In a second run: by path, the lines whose calls are made again.
    only_lines: Lines | None = None
    cast: list[Reliance] = field(default_factory=list)

    def is_for(self, project: Project) -> bool:
        own = self.project
        return (own.homes, own.layers, own.main_agent) == (project.homes, project.layers, project.main_agent)

    def has_room_for(self, file: Definition) -> bool:
        """Whether it fits. Files with one name share a stage only if they compete for it at home too."""
        others = [member.file for member in self.cast]
        rivals = [other for other in others if spelling(launch_name(other)) == spelling(launch_name(file))]
        is_at_home = all(map(_is_projects_own_agent, (file, *rivals)))
        has_namesake = any(_are_in_plugins_of_one_name(file, other) for other in others)
        return len(self.cast) < _MAX_AGENTS and (is_at_home or not rivals) and not has_namesake

    @cached_property
    def copy(self) -> ProjectCopy:
        return ProjectCopy(self.project, self.inventory, self.cast, self.is_sandboxed)

    @cached_property
    def scripts(self) -> list[Script]:
        """For each of the cast, the script of its launch that names no place."""
        return [
            Script(
                probe(number, "default"),
                own_calls=tuple(call for call, why in self.calls_of(member).items() if not why),
                delegates=member.delegating_line is not None,
                has_background=not self.project.switch(NO_BACKGROUND),
            )
            for number, member in enumerate(self.cast)
        ]

    def calls_of(self, member: Reliance) -> dict[OwnCall, str]:
        """Return a file's own calls, each with why it is not made. That is empty for those that are."""
        if not self.is_sandboxed:
            return dict.fromkeys(member.calls, _NO_SANDBOX)
        calls = {call: why_not_made(call, self.project.left_out, self.copy.files) for call in member.calls}
        if self.only_lines is not None:
            lines = self.only_lines.get(member.file.path, ())
            calls = {call: why for call, why in calls.items() if member.line_of(member.calls[call]) in lines}
        too_many = f"Only the first {MAX_OWN_CALLS} calls of a file are made"
        return calls | dict.fromkeys(list(calls)[MAX_OWN_CALLS:], too_many)

    def session(self, kind: SessionKind) -> Session:
        """Return the plan of one session."""
        prefix = stand_ins.NO_COMMAND_RUNS if self.is_sandboxed else {}
        # These beat the project's. Auto mode needs the real API, and the limit would refuse a part of our crowd.
        settings: Json = {
            "permissions": {"allow": ["Skill"], "disableAutoMode": "disable"},
            "env": {CONCURRENT: "500", **prefix},
            "skipDangerousModePermissionPrompt": True,
        }
        if kind is SessionKind.INTERACTIVE:
            settings["hooks"] = {"PermissionRequest": [{"hooks": [stand_ins.DENYING_HOOK]}]}
            settings["disableAllHooks"] = False
        awaited = () if self.project.main_agent else self.copy.server_tools
        return Session(
            files=self.copy.files,
            programs=stand_ins.PROGRAMS,
            environment=prefix,
            arguments=(*self.copy.arguments, "--settings", json.dumps(settings)),
            interactive=kind is SessionKind.INTERACTIVE,
            trusted=kind is not SessionKind.UNTRUSTED,
            model=None,
            mode=None,
            optional=False,
            awaits=tuple(tool for tool in awaited if not covers(self.project.denied, tool)),
            scripts={script.probe: script.turns() for script in self.scripts} | {MAIN: self._launches()},
            # A worktree has a branch of its own, but the same last commit.
            commit_message=mark(MARKS[GIT_STATUS]),
        )

    def _launches(self) -> list[list[Json]]:
        """Return the turns of the main conversation."""
        together = [Scenario(CONTROL, "").launch_call(CONTROL)]
        together.append(Scenario(CONTROL, "", waits=False).launch_call(CONTROL_IN_BACKGROUND))
        together += [Scenario(CONTROL, "", launch={"model": alias}).launch_call(f"alias-{alias}") for alias in ALIASES]
        one_by_one = []
        for number, file in enumerate(member.file for member in self.cast):
            if not file.is_agent:
                arguments = {"skill": launch_name(file)}
                one_by_one.append(
                    {"id": probe(number, "default"), "tool": "Skill", "arguments": arguments, "launches": True}
                )
                continue
            launches = [
                Scenario("", "", agent=launch_name(file), waits=waits).launch_call(probe(number, way))
                for way, waits in WAYS.items()
            ]
            # Git refuses to add two worktrees at once.
            (one_by_one if file.text("isolation") else together).extend(launches)
        return [together, *([launch] for launch in one_by_one)]


def stages_for(
    cast: Sequence[Reliance], inventory: Inventory, *, is_sandboxed: bool, only_lines: Lines | None = None
) -> list[Stage]:
    stages: list[Stage] = []
    for member in cast:
        of_project = (stage for stage in stages if stage.is_for(member.file.project))
        stage = next((stage for stage in of_project if stage.has_room_for(member.file)), None)
        if stage is None:
            stages.append(stage := Stage(member.file.project, inventory, is_sandboxed, only_lines))
        stage.cast.append(member)
    return stages


def _is_projects_own_agent(file: Definition) -> bool:
    return file.is_agent and not file.is_built_in and file.location.is_in_place and not file.location.plugin


def _are_in_plugins_of_one_name(file: Definition, other: Definition) -> bool:
    one, two = file.location.plugin, other.location.plugin
    return bool(one and two and one != two and plugin_names(one)[0] == plugin_names(two)[0])
