"""The part of a file's setup that decides its tools. Files that agree in it share one prediction."""

from __future__ import annotations

from dataclasses import dataclass, field

from scrapers.facts import Observation, Value
from scrapers.rules.tools import TASK_TOOLS_SWITCH
from service.agents.files.definition import Role
from service.agents.files.plugins import server_prefix
from service.agents.profile.knowledge import Knowledge
from service.agents.profile.predicted.setup import Setup


@dataclass(frozen=True)
class ToolSetup:
    """Where an agent runs, and which tools it asks for. It names no project or plugin, so that those can share too."""

    knowledge: Knowledge
    # The rules to which the project gives a value. With the knowledge, they make up `rules`.
    overrides: tuple[tuple[str, Value], ...]
    rules: Observation = field(compare=False)
    # From the project's settings.
    denied: tuple[str, ...]
    has_memory: bool
    has_task_tools_on: bool
    needs_rehearsal: bool
    # What the tools of the project's and the plugin's MCP servers start with.
    servers: tuple[str, ...]
    is_in_plugin: bool
    role: Role
    built_in: str | None
    is_main: bool
    is_specialist: bool
    has_background: bool
    inherits_all_tools: bool
    listed: tuple[str, ...]
    disallowed: tuple[str, ...]
    permission_mode: str
    memory_scope: str
    has_yaml_list: bool
    is_unparsable: bool

    @classmethod
    def of(cls, setup: Setup) -> ToolSetup:
        agent, project = setup.agent, setup.project
        listing, plugin = agent.file.fields.get("tools"), agent.file.location.plugin
        plugins_servers = setup.inventory.server_prefixes(plugin) if plugin else []
        return cls(
            knowledge=setup.knowledge,
            overrides=tuple(setup.overrides.items()),
            rules=setup.rules,
            denied=tuple(project.denied),
            has_memory=setup.has_memory,
            has_task_tools_on=bool(project.switch(TASK_TOOLS_SWITCH)),
            needs_rehearsal=bool(project.needs_rehearsal_for),
            servers=(*map(server_prefix, project.mcp_servers), *plugins_servers),
            is_in_plugin=plugin is not None,
            role=setup.file.role,
            built_in=setup.built_in,
            is_main=setup.is_main,
            is_specialist=setup.is_specialist,
            has_background=setup.has_background,
            inherits_all_tools=agent.inherits_all_tools,
            listed=tuple(agent.listed),
            disallowed=tuple(agent.disallowed),
            permission_mode=setup.field("permissionMode"),
            memory_scope=setup.field("memory"),
            has_yaml_list=bool(listing and listing.is_list),
            is_unparsable=bool(agent.file.problem),
        )

    @property
    def is_depth_set_by_project(self) -> bool:
        return "nesting.max_depth" in dict(self.overrides)
