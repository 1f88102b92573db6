"""The part of a file's setup that decides its tools. Files that agree in it share one prediction."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scrapers.facts import Observation
from service.agents.files.definition import Role
from service.agents.files.project import Project
from service.agents.profile.knowledge import Knowledge
from service.agents.profile.predicted.setup import Setup, rules_under


@dataclass(frozen=True)
class ToolSetup:
    """Where an agent runs, and which tools it asks for."""

    knowledge: Knowledge
    project: Project
    plugin: Path | None
    role: Role
    built_in: str | None
    is_main: bool
    is_specialist: bool
    has_background: bool
    is_depth_set_by_project: bool
    inherits_all_tools: bool
    listed: tuple[str, ...]
    disallowed: tuple[str, ...]
    permission_mode: str
    memory_scope: str
    has_yaml_list: bool
    is_unparsable: bool

    @classmethod
    def of(cls, setup: Setup) -> ToolSetup:
        agent, listing = setup.agent, setup.agent.file.fields.get("tools")
        return cls(
            knowledge=setup.knowledge,
            project=setup.project,
            plugin=agent.file.location.plugin,
            role=setup.file.role,
            built_in=setup.built_in,
            is_main=setup.is_main,
            is_specialist=setup.is_specialist,
            has_background=setup.has_background,
            is_depth_set_by_project=setup.is_set_by_project("nesting.max_depth"),
            inherits_all_tools=agent.inherits_all_tools,
            listed=tuple(agent.listed),
            disallowed=tuple(agent.disallowed),
            permission_mode=setup.field("permissionMode"),
            memory_scope=setup.field("memory"),
            has_yaml_list=bool(listing and listing.is_list),
            is_unparsable=bool(agent.file.problem),
        )

    @cached_property
    def rules(self) -> Observation:
        return rules_under(self.project, self.knowledge)
