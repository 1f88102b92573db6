"""Lays out an inert copy of a project, with a script that launches its agents."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scrapers.facts import Json
from scrapers.release.mock.model import ANSWER, DENIED, MAIN, WORKING_FOLDER, marker
from scrapers.release.scenario import Scenario, Session, mark, mcp_server
from scrapers.release.scenarios import ALIASES
from service.agents.files.claude_settings import Scope
from service.agents.files.definition import Definition
from service.agents.files.inventory import Inventory, skill_name, spelling
from service.agents.files.paths import absolute
from service.agents.files.plugins import plugin_names, plugin_servers, server_prefix
from service.agents.files.project import Project
from service.agents.profile.predicted.setup import CONCURRENT
from service.agents.profile.rehearsed.inert import inert_frontmatter
from service.agents.profile.types import BACKGROUND, FOREGROUND, Action
from service.agents.reliance import covers

CONTROL = "control"
# Every stand-in server has this tool, beside those that the project's files name.
SERVER_TOOL = "ruledrift_any"
# By what a launch asks for: whether its caller waits.
WAYS = {"default": None, FOREGROUND: True, BACKGROUND: False}

_MAX_AGENTS = 30
_SETTINGS_FILES = {
    Scope.USER: "../home/.claude/settings.json",
    Scope.PROJECT: ".claude/settings.json",
    Scope.LOCAL: ".claude/settings.local.json",
}
_DENIAL = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": DENIED}}
_ASKING_HOOK = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': _DENIAL})}'"}
# These beat the project's. Auto mode needs the real API, and the limit would refuse a part of our crowd.
_OWN_SETTINGS = {
    "permissions": {"allow": ["Skill"], "disableAutoMode": "disable"},
    "env": {CONCURRENT: "500"},
    "skipDangerousModePermissionPrompt": True,
}


@dataclass
class Stage:
    """Files of one project that one session can launch together."""

    project: Project
    inventory: Inventory
    cast: list[Definition] = field(default_factory=list)

    def is_for(self, project: Project) -> bool:
        own = self.project
        return (own.homes, own.layers, own.main_agent) == (project.homes, project.layers, project.main_agent)

    def numbers_of_skills(self, file: Definition) -> dict[str, int]:
        """Return the number on this stage of each skill that the file lists, and that the project has."""
        skills = {name: self.inventory.skill(name, file) for name in file.names_in("skills")}
        return {name: self._files.index(skill) for name, skill in skills.items() if skill in self._files}

    def has_room_for(self, file: Definition) -> bool:
        """Whether it fits. Files with one name share a stage only if they compete for it at home too."""
        rivals = [other for other in self.cast if spelling(launch_name(other)) == spelling(launch_name(file))]
        is_at_home = all(
            own.is_agent and own.location.is_in_place and not own.location.plugin for own in (file, *rivals)
        )
        is_other_plugin = any(_is_namesake(file.location.plugin, other.location.plugin) for other in self.cast)
        return len(self.cast) < _MAX_AGENTS and (is_at_home or not rivals) and not is_other_plugin

    def sessions(self) -> tuple[Session, Session]:
        """Return the interactive session and the headless one."""
        files = self._files
        plugins = list(dict.fromkeys(file.location.plugin for file in files if file.location.plugin))
        servers = {name: self._server(server_prefix(name), files) for name in sorted(self.project.mcp_servers)}
        laid_out = Scenario(CONTROL, "").own_files() | {"CLAUDE.md": mark("claude_md")} | self._settings()
        arguments = ["--mcp-config", json.dumps({"mcpServers": servers})] if servers else []
        prefixes = list(map(server_prefix, servers))
        for number, plugin in enumerate(plugins):
            own = {name: self._server(server_prefix(name, plugin), files) for name in sorted(plugin_servers(plugin))}
            laid_out[f"plugin-{number}/.claude-plugin/plugin.json"] = json.dumps({"name": plugin_names(plugin)[0]})
            laid_out[f"plugin-{number}/.mcp.json"] = json.dumps({"mcpServers": own})
            arguments += ["--plugin-dir", f"plugin-{number}"]
            prefixes += [server_prefix(name, plugin) for name in own]
        # In the order of their paths, since with some releases the order on the disk decides between two of a name.
        laid_out |= dict(sorted(self._copy(file, number, plugins) for number, file in enumerate(files)))
        awaited = (f"{prefix}__{SERVER_TOOL}" for prefix in prefixes if not self.project.main_agent)
        shared = Session(
            files=laid_out,
            model=None,
            mode=None,
            awaits=tuple(tool for tool in awaited if not covers(self.project.denied, tool)),
        )
        with_hook = _OWN_SETTINGS | {"hooks": {"PermissionRequest": [{"hooks": [_ASKING_HOOK]}]}}
        return (
            replace(
                shared,
                interactive=True,
                arguments=(*arguments, "--settings", json.dumps(with_hook)),
                scripts=self._scripts(["default", FOREGROUND]),
            ),
            replace(
                shared, arguments=(*arguments, "--settings", json.dumps(_OWN_SETTINGS)), scripts=self._scripts(WAYS)
            ),
        )

    @cached_property
    def _files(self) -> list[Definition]:
        """The cast, and after it the files that decide what they get: rivals, agents and skills."""
        files, inventory = dict.fromkeys(self.cast), self.inventory
        for file in self.cast:
            names = [file.name if file.is_agent else file.text("agent"), self.project.main_agent]
            for name in filter(None, names):
                others = inventory.agents_named(name, file)
                files |= dict.fromkeys(o for o in others if name != file.name or _competes_at_home(file, o))
        for file in list(files):
            skills = (inventory.skill(name, file) for name in file.names_in("skills"))
            files |= dict.fromkeys(filter(None, skills))
        return [file for file in files if not file.is_unreadable]

    def _settings(self) -> dict[str, str]:
        by_scope: dict[Scope, Json] = {}
        for layer in self.project.layers:
            earlier = by_scope.get(layer.scope, {})
            by_scope[layer.scope] = earlier | layer.inert | {"env": earlier.get("env", {}) | layer.inert["env"]}
        return {_SETTINGS_FILES[scope]: json.dumps(settings) for scope, settings in by_scope.items()}

    def _server(self, prefix: str, files: Sequence[Definition]) -> Json:
        """Return a stand-in for an MCP server, with the tools of it that the files list."""
        entries = (entry.name for file in files for key in ("tools", "disallowedTools") for entry in file.entries(key))
        names = {entry.removeprefix(f"{prefix}__") for entry in entries if entry.startswith(f"{prefix}__")}
        return mcp_server(SERVER_TOOL, *sorted(name for name in names if re.fullmatch(r"[\w-]{1,64}", name)))

    def _copy(self, file: Definition, number: int, plugins: list[Path]) -> tuple[str, str]:
        """Return the path and the text of a file's inert copy. Its prompt says only which file it is."""
        head = inert_frontmatter(file.content, _inline_tools(file))
        prompt = f"{ANSWER} {mark(f'file-{number}')}"
        home = f"plugin-{plugins.index(file.location.plugin)}" if file.location.plugin else ".claude"
        if file.is_agent:
            return self._place_of_agent(file, number, home), f"{head}\n{prompt}\n"
        if file in self.cast:
            # People start such a skill themselves, and the mock can only have the model do it.
            head = head.replace("disable-model-invocation", "q" * len("disable-model-invocation"))
            prompt += f" {marker(probe(number, 'default'))}"
        return f"{home}/skills/{_safe_skill_name(file)}/SKILL.md", f"{head}\n{prompt}\n"

    def _place_of_agent(self, file: Definition, number: int, home: str) -> str:
        path = absolute(file.location.path)
        if file.location.plugin:
            return f"{home}/agents/{path.name}"
        for rank, own in enumerate(self.project.homes):
            if path.is_relative_to(own / "agents"):
                # The user's folder ranks beneath the project's, as every home but the nearest does.
                folder = f"../home/.claude/agents/{rank}" if rank else ".claude/agents"
                return f"{folder}/{path.relative_to(own / 'agents').as_posix()}"
        return f".claude/agents/loose-{number}/{path.name}"

    def _scripts(self, ways: Iterable[str]) -> dict[str, list[list[Json]]]:
        launches = [Scenario(CONTROL, "").launch_call(CONTROL)]
        launches += [Scenario(CONTROL, "", launch={"model": alias}).launch_call(f"alias-{alias}") for alias in ALIASES]
        scripts = {}
        for number, file in enumerate(self.cast):
            name = probe(number, "default")
            scripts[name] = [[call] for call in _calls(name)]
            if file.is_agent:
                for way in ways:
                    launch = Scenario("", "", agent=launch_name(file), waits=WAYS[way])
                    launches.append(launch.launch_call(probe(number, way)))
            else:
                launches.append(
                    {"id": name, "tool": "Skill", "arguments": {"skill": launch_name(file)}, "launches": True}
                )
        return scripts | {MAIN: [launches]}


def stages_for(files: Sequence[Definition], inventory: Inventory) -> list[Stage]:
    stages: list[Stage] = []
    for file in files:
        own = (stage for stage in stages if stage.is_for(file.project))
        stage = next((stage for stage in own if stage.has_room_for(file)), None)
        if stage is None:
            stages.append(stage := Stage(file.project, inventory))
        stage.cast.append(file)
    return stages


def probe(number: int, way: str) -> str:
    """Name one launch of the file with this number on its stage."""
    return f"file-{number}.{way}"


def call_id(launch: str, name: str) -> str:
    return f"{launch}.{name}"


def launch_name(file: Definition) -> str:
    name = file.name if file.is_agent else _safe_skill_name(file)
    return f"{plugin_names(file.location.plugin)[0]}:{name}" if file.location.plugin else name


def _calls(launch: str) -> Iterator[Json]:
    """Yield a harmless write, edit, command and report. The mock makes those that the agent has a tool for."""
    for name, tool, arguments in (
        (Action.WRITE, "Write", {"file_path": f"{WORKING_FOLDER}/{launch}.txt", "content": "a\n"}),
        (Action.COMMAND, "Bash", {"command": f"git config --file {launch}.ini a.b c"}),
        ("edit", "Edit", {"file_path": f"{WORKING_FOLDER}/{launch}.new", "old_string": "", "new_string": "a\n"}),
        (Action.REPORT, "Write", {"file_path": f"{WORKING_FOLDER}/findings-{launch}.md", "content": "a\n"}),
    ):
        yield {"id": call_id(launch, name), "tool": tool, "arguments": arguments, "launches": False}


def _inline_tools(file: Definition) -> Json:
    """Return the stand-in for the servers that the file itself defines, with every MCP tool that it lists."""
    names = (entry.name.rpartition("__")[2] for entry in file.entries("tools") if entry.name.count("__") > 1)
    return mcp_server(SERVER_TOOL, *sorted({name for name in names if re.fullmatch(r"[\w-]{1,64}", name)}))


def _safe_skill_name(skill: Definition) -> str:
    names = (skill.text("name"), skill_name(skill))
    return next((name for name in names if re.fullmatch(r"\w[\w.-]{0,99}", name)), "skill")


def _competes_at_home(file: Definition, other: Definition) -> bool:
    return all(own.location.is_in_place and not own.location.plugin for own in (file, other))


def _is_namesake(plugin: Path | None, other: Path | None) -> bool:
    return bool(plugin and other and plugin != other and plugin_names(plugin)[0] == plugin_names(other)[0])
