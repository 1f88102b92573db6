"""The copy of a project that a rehearsal runs in. It loads as the project does, and can run nothing of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scrapers.facts import Json
from scrapers.release.mock.model import ANSWER, marker
from scrapers.release.scenario import Scenario, mark
from service.agents.files.claude_settings import Scope
from service.agents.files.definition import Definition
from service.agents.files.hooks import Hook, Position, hook_files_beside, hooks_in
from service.agents.files.inventory import Inventory, skill_name
from service.agents.files.paths import absolute
from service.agents.files.plugins import plugin_names, plugin_servers, server_prefix
from service.agents.files.project import Project
from service.agents.profile.rehearsed import stand_ins
from service.agents.profile.rehearsed.inert import inert_frontmatter
from service.agents.profile.rehearsed.script import CONTROL
from service.agents.reliance import CallKind, Reliance
from service.agents.terms import CLAUDE_MD, MARKS
from service.settings.audit import AuditSettings

# A rehearsal gives these events their occasion. A stand-in on another, such as WorktreeCreate, could stop it.
TRIED_EVENTS = frozenset(
    "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse SubagentStart SubagentStop".split()
)
_SETTINGS_FILES = {
    Scope.USER: "../home/.claude/settings.json",
    Scope.PROJECT: ".claude/settings.json",
    Scope.LOCAL: ".claude/settings.local.json",
}
_MANUAL = "disable-model-invocation"


@dataclass(frozen=True)
class ProjectCopy:
    """The copy in which a cast of files is launched."""

    project: Project
    inventory: Inventory
    cast: Sequence[Reliance]
    makes_own_calls: bool

    @cached_property
    def originals(self) -> list[Definition]:
        """The cast, and after it the files that decide what they get: rivals, agents and skills."""
        cast = [member.file for member in self.cast]
        files = dict.fromkeys(cast)
        for file in cast:
            for name in filter(None, [file.name if file.is_agent else file.text("agent"), self.project.main_agent]):
                for other in self.inventory.agents_named(name, file):
                    if name != file.name or _compete_at_home(file, other):
                        files.setdefault(other)
        for file in list(files):
            skills = (self.inventory.skill(name, file) for name in file.names_in("skills"))
            files |= dict.fromkeys(filter(None, skills))
        return [file for file in files if not file.is_unreadable]

    @cached_property
    def hook_files(self) -> list[Definition]:
        """The settings and the plugins' files that have hooks."""
        main = self.inventory.built_in("general-purpose", self.project)
        homes = {file.location.plugin: file for file in (main, *self.originals)}
        found = (hooks for file in homes.values() for hooks in hook_files_beside(file, AuditSettings()))
        return list({absolute(file.location.path): file for file in found}.values())

    @cached_property
    def hooks(self) -> dict[Hook, Definition]:
        """The hooks that have a stand-in, each with its file. A stand-in's name is its number here."""
        hooks = {hook: file for file in self.hook_files for hook in hooks_in(file) if hook.event in TRIED_EVENTS}
        return hooks | {hook: file for file in self.originals for hook in hooks_in(file)}

    @cached_property
    def files(self) -> dict[str, str]:
        """Its files, by their paths from its folder."""
        files = Scenario(CONTROL, "").own_files() | {CLAUDE_MD: mark(MARKS[CLAUDE_MD]), "committed.txt": "committed\n"}
        files |= self._settings()
        for plugin, home in self._plugin_homes.items():
            hook_files = [file for file in self.hook_files if file.location.plugin == plugin]
            files[f"{home}/.claude-plugin/plugin.json"] = json.dumps({"name": plugin_names(plugin)[0]})
            files[f"{home}/.mcp.json"] = json.dumps({"mcpServers": self._servers(plugin_servers(plugin), plugin)})
            files[f"{home}/hooks/hooks.json"] = json.dumps({"hooks": self._hooks_table(hook_files)})
        # In the order of their paths, since with some releases the order on the disk decides between two of a name.
        return files | dict(sorted(self._copy_of(file) for file in self.originals if not file.is_built_in))

    @property
    def arguments(self) -> list[str]:
        """The flags that give Claude Code its MCP servers and its plugins."""
        servers = self._servers(self.project.mcp_servers)
        arguments = ["--mcp-config", json.dumps({"mcpServers": servers})] if servers else []
        return [*arguments, *(word for home in self._plugin_homes.values() for word in ("--plugin-dir", home))]

    @property
    def server_tools(self) -> list[str]:
        """One tool of each of its MCP servers."""
        prefixes = list(map(server_prefix, self.project.mcp_servers))
        prefixes += [server_prefix(name, plugin) for plugin in self._plugin_homes for name in plugin_servers(plugin)]
        return [f"{prefix}__{stand_ins.SERVER_TOOL}" for prefix in prefixes]

    def frontmatter_of(self, file: Definition) -> str:
        """Return the inert frontmatter of one of its files."""
        names = {hook.position: name for name, (hook, own) in enumerate(self.hooks.items()) if own is file}

        def hook_command(position: Position | None) -> str:
            return stand_ins.hook_command(str(names[position])) if position in names else "true"

        def server(name: str) -> Json:
            return stand_ins.server(f"{self.originals.index(file)}-{name}", self._tools_of(server_prefix(name)))

        return inert_frontmatter(file.content, hook_command, server)

    @cached_property
    def _plugin_homes(self) -> dict[Path, str]:
        plugins = dict.fromkeys(file.location.plugin for file in self.originals if file.location.plugin)
        return {plugin: f"plugin-{number}" for number, plugin in enumerate(plugins)}

    def _settings(self) -> dict[str, str]:
        calls = [call for member in self.cast for call in member.calls] if self.makes_own_calls else []
        commands = [call.target for call in calls if call.kind is CallKind.COMMAND]
        by_scope: dict[Scope, Json] = {}
        for layer in self.project.layers:
            earlier, settings = by_scope.get(layer.scope, {}), layer.for_commands(commands)
            by_scope[layer.scope] = earlier | settings | {"env": earlier.get("env", {}) | settings["env"]}
        for scope, settings in by_scope.items():
            paths = [absolute(layer.path) for layer in self.project.layers if layer.scope is scope]
            if hooks := self._hooks_table([file for file in self.hook_files if absolute(file.location.path) in paths]):
                settings["hooks"] = hooks
        return {_SETTINGS_FILES[scope]: json.dumps(settings) for scope, settings in by_scope.items()}

    def _hooks_table(self, files: Sequence[Definition]) -> Json:
        """Return the hooks of these files by event, with a stand-in for each."""
        table: Json = {}
        for name, (hook, file) in enumerate(self.hooks.items()):
            if file in files:
                handler = {"type": "command", "command": stand_ins.hook_command(str(name))}
                table.setdefault(hook.event, []).append({"matcher": hook.matcher, "hooks": [handler]})
        return table

    def _servers(self, names: Iterable[str], plugin: Path | None = None) -> Json:
        prefixes = {name: server_prefix(name, plugin) for name in sorted(names)}
        return {name: stand_ins.server(prefix, self._tools_of(prefix)) for name, prefix in prefixes.items()}

    def _tools_of(self, prefix: str) -> set[str]:
        """Return the tools of an MCP server that the files list or call."""
        lists = (file.entries(key) for file in self.originals for key in ("tools", "disallowedTools"))
        named = [entry.name for entries in lists for entry in entries]
        named += [call.target for member in self.cast for call in member.calls if call.kind is CallKind.MCP]
        tools = {name.removeprefix(f"{prefix}__") for name in named if name.startswith(f"{prefix}__")}
        return {tool for tool in tools if re.fullmatch(r"\w[\w-]{0,63}", tool)}

    def _copy_of(self, file: Definition) -> tuple[str, str]:
        """Return the path and the text of a file's copy. Its prompt says only which file it is."""
        number, head = self.originals.index(file), self.frontmatter_of(file)
        prompt = f"{ANSWER} {mark(f'file-{number}')}"
        home = self._plugin_homes[file.location.plugin] if file.location.plugin else ".claude"
        if file.is_agent:
            return self._place_of_agent(file, number, home), f"{head}\n{prompt}\n"
        if number < len(self.cast):
            # People start such a skill themselves, and the mock can only have the model do it.
            head = head.replace(_MANUAL, "q" * len(_MANUAL))
            prompt += f" {marker(probe(number, 'default'))}"
        return f"{home}/skills/{_safe_skill_name(file)}/SKILL.md", f"{head}\n{prompt}\n"

    def _place_of_agent(self, file: Definition, number: int, home: str) -> str:
        path = absolute(file.location.path)
        if file.location.plugin:
            return f"{home}/agents/{path.name}"
        for rank, project_home in enumerate(self.project.homes):
            if path.is_relative_to(project_home / "agents"):
                # The user's folder ranks beneath the project's, as every home but the nearest does.
                folder = f"../home/.claude/agents/{rank}" if rank else ".claude/agents"
                return f"{folder}/{path.relative_to(project_home / 'agents').as_posix()}"
        return f".claude/agents/loose-{number}/{path.name}"


def probe(number: int, way: str) -> str:
    """Name one launch of the file with this number in its cast."""
    return f"file-{number}.{way}"


def launch_name(file: Definition) -> str:
    name = file.name if file.is_agent else _safe_skill_name(file)
    return f"{plugin_names(file.location.plugin)[0]}:{name}" if file.location.plugin else name


def _safe_skill_name(skill: Definition) -> str:
    names = (skill.text("name"), skill_name(skill))
    return next((name for name in names if re.fullmatch(r"\w[\w.-]{0,99}", name)), "skill")


def _compete_at_home(*files: Definition) -> bool:
    return all(file.location.is_in_place and not file.location.plugin and not file.is_built_in for file in files)
