"""The agents and skills that a file can name: all that its project has, whichever files are being audited."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from scrapers.release.scenarios import BUILT_IN_AGENTS
from service.agents.files.definition import Definition, read_definition
from service.agents.files.discovery import FileKind, Location, locate, markdown_in
from service.agents.files.paths import absolute
from service.agents.files.plugins import plugin_names, plugin_places, plugin_servers, server_prefix
from service.agents.files.project import Project
from service.settings.audit import AuditSettings

GENERAL_PURPOSE = "general-purpose"
# A launch can name it, though no list of agents has it.
FORK = "fork"
BUILT_IN_NAMES = (*BUILT_IN_AGENTS, FORK)

# What decides which agents and skills a file can reach: its project's homes, and its plugin.
_Reach = tuple[tuple[Path, ...], Path | None]


def spelling(name: str) -> str:
    """Return an agent's name as Claude Code compares it, which is whatever its case and its dashes."""
    return re.sub(r"[\s_-]", "", name.lower())


def built_in_named(name: str) -> str | None:
    """Return the built-in agent that this name means."""
    return next((agent for agent in BUILT_IN_NAMES if spelling(agent) == spelling(name)), None)


def built_in_agent(name: str, project: Project) -> Definition:
    """Return a stand-in for the file that a built-in agent doesn't have."""
    return Definition(Location(Path(name), Path(), None), project=project)


def skill_name(skill: Definition) -> str:
    """Return the name that a skill or a command has by its place."""
    path = absolute(skill.location.path)
    return path.stem if skill.location.kind is FileKind.COMMAND else path.parent.name


@dataclass(frozen=True, eq=False)
class Inventory:
    """Finds agents and skills by name. `audited` adds what lies outside Claude Code's folders, as in a collection."""

    audited: Sequence[Definition] = field(default=(), repr=False)
    _read: dict[Path, list[Definition]] = field(default_factory=dict, repr=False)
    _agents: dict[_Reach, dict[str, list[Definition]]] = field(default_factory=dict, repr=False)
    _skills: dict[_Reach, dict[str, Definition]] = field(default_factory=dict, repr=False)
    _built_in: dict[tuple[str, tuple[Path, ...]], Definition] = field(default_factory=dict, repr=False)
    _twins: dict[Definition, list[Definition]] = field(default_factory=dict, repr=False)
    _server_prefixes: dict[Path, list[str]] = field(default_factory=dict, repr=False)

    def agent_names(self, file: Definition) -> list[str]:
        return [agents[0].name for agents in self._agents_for(file).values()]

    def agents_named(self, name: str, file: Definition) -> list[Definition]:
        """Return the agents that this name may mean to the file, nearest first."""
        agents = self._agents_for(file)
        return agents.get(spelling(name)) or agents.get(spelling(name.rpartition(":")[2]), [])

    def agent(self, name: str, file: Definition) -> Definition | None:
        return next(iter(self.agents_named(name, file)), None)

    def full_name(self, name: str, file: Definition) -> str | None:
        """Return the full name of an agent of the file's own plugin, if this is its bare name and no other agent's."""
        plugin = file.location.plugin
        if plugin is None or ":" in name or built_in_named(name):
            return None
        agents = self.agents_named(name, file)
        if not agents or any(agent.location.plugin != plugin for agent in agents):
            return None
        folder, top = absolute(agents[0].location.path).parent, absolute(plugin) / "agents"
        subfolders = folder.relative_to(top).parts if folder.is_relative_to(top) else ()
        return ":".join([plugin_names(plugin)[0], *subfolders, agents[0].name])

    def launched(self, name: str, file: Definition) -> Definition:
        """Return the agent that a launch from the file starts. One that isn't known counts as general-purpose."""
        return self.agent(name, file) or self.built_in(built_in_named(name) or GENERAL_PURPOSE, file.project)

    def built_in(self, name: str, project: Project) -> Definition:
        """Return a built-in agent, as it runs in the project."""
        if (name, project.homes) not in self._built_in:
            self._built_in[name, project.homes] = built_in_agent(name, project)
        return self._built_in[name, project.homes]

    def twins(self, file: Definition) -> list[Definition]:
        """Return the agents that compete for the file's name, itself among them, in the order of their paths."""
        if file not in self._twins:
            self._twins[file] = self._find_twins(file)
        return self._twins[file]

    def _find_twins(self, file: Definition) -> list[Definition]:
        alike = (agent for agent in self.agents_named(file.name, file) if agent.name == file.name)
        able = [agent for agent in alike if agent.text("description") and not agent.problem]
        if len(able) < 2:
            return able
        return sorted(
            (agent for agent in able if _scope(agent) == _scope(file)), key=lambda a: absolute(a.location.path)
        )

    def server_prefixes(self, plugin: Path) -> list[str]:
        """Return what the tools of the plugin's own MCP servers start with."""
        if plugin not in self._server_prefixes:
            self._server_prefixes[plugin] = [server_prefix(name, plugin) for name in plugin_servers(plugin)]
        return self._server_prefixes[plugin]

    def skills(self, file: Definition) -> dict[str, Definition]:
        """Return the skills that the file can name, by their folders and by their names. A command is a skill too."""
        reach = file.project.homes, file.location.plugin
        if reach not in self._skills:
            found = self._skills[reach] = {}
            for skill in [*self._in_reach(file, "skills"), *self._in_reach(file, "commands"), *self._out_of_place]:
                if skill.location.kind is FileKind.COMMAND or skill.location.path.name.upper() == "SKILL.MD":
                    for name in filter(None, (skill_name(skill), skill.text("name"))):
                        found.setdefault(name, skill)
        return self._skills[reach]

    def skill(self, name: str, file: Definition) -> Definition | None:
        """Return the skill that this name means to the file, with or without a plugin's name before it."""
        return self.skills(file).get(name.rpartition(":")[2])

    def is_another_plugins(self, name: str, file: Definition) -> bool:
        plugin, colon, _ = name.partition(":")
        return bool(colon) and not (file.location.plugin and plugin in plugin_names(file.location.plugin))

    def is_skill_of_a_plugin(self, name: str) -> bool:
        """Whether any plugin that is audited has such a skill. Once it is installed, its bare name finds it."""
        return name in self._skills_of_plugins

    @cached_property
    def _skills_of_plugins(self) -> set[str]:
        return {
            skill_name(file) for file in self.audited if file.location.plugin and file.location.kind is FileKind.SKILL
        }

    def is_audited(self, file: Definition) -> bool:
        return absolute(file.location.path) in self._audited_by_path

    @cached_property
    def _out_of_place(self) -> list[Definition]:
        return [file for file in self.audited if not file.location.is_in_place]

    @cached_property
    def _audited_by_path(self) -> dict[Path, Definition]:
        return {absolute(file.location.path): file for file in self.audited}

    def _agents_for(self, file: Definition) -> dict[str, list[Definition]]:
        reach = file.project.homes, file.location.plugin
        if reach not in self._agents:
            found = self._agents[reach] = defaultdict(list)
            for agent in [*self._in_reach(file, "agents"), *self._out_of_place]:
                if agent.is_agent and (agent.text("name") or agent.location.plugin):
                    found[spelling(agent.name)].append(agent)
        return self._agents[reach]

    def _in_reach(self, file: Definition, folder: str) -> list[Definition]:
        places = [home / folder for home in file.project.homes]
        if file.location.plugin:
            places += plugin_places(file.location.plugin, folder)
        for place in places:
            if place not in self._read:
                paths = [path for path in markdown_in([place]) if folder != "skills" or path.name.upper() == "SKILL.MD"]
                self._read[place] = [
                    self._audited_by_path.get(absolute(path))
                    or read_definition(locate(path, place), AuditSettings(), file.project)
                    for path in paths
                ]
        return [found for place in places for found in self._read[place]]


def _scope(agent: Definition) -> Path:
    """Return the folder within which its name must be unique. In a plugin, the subfolder is part of the name."""
    return absolute(agent.location.path.parent if agent.location.plugin else agent.location.scope)
