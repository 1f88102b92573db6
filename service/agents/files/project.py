"""The project around a file, and what its settings say of subagents."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.agents.files.claude_settings import PROVIDERS, ClaudeSettings, Scope
from service.agents.files.json_files import read_json, read_json_if_valid, table_in, texts_in
from service.agents.files.paths import absolute, folders_up_from, repository_of, shown, user_home
from service.agents.files.plugins import plugin_hook_files, plugin_main_agent
from service.agents.files.refusals import Refusal, refusal_of

_PROVIDER_SWITCH = re.compile(r"CLAUDE_CODE_USE_[^_]+")
_ON, _OFF = {"1", "true", "yes", "on"}, {"0", "false", "no", "off"}


@dataclass(frozen=True, eq=False)
class Project:
    """The settings under which a file runs."""

    # The weakest first.
    layers: tuple[ClaudeSettings, ...] = ()
    settings_files: tuple[str, ...] = ()
    # Settings files that were left out, each with the cause.
    unreadable: dict[str, str] = field(default_factory=dict)
    # The `.claude` folders whose agents and skills it can use, nearest first, and whether the user's own is one.
    homes: tuple[Path, ...] = ()
    has_user_home: bool = False
    has_agents: bool = False
    # The agent that runs as the main conversation.
    main_agent: str | None = None
    mcp_servers: tuple[str, ...] = ()
    # Whether the settings switch on a plugin, whose skills can't be seen from here.
    enables_plugins: bool = False
    # For a plugin's files: why none of them loads.
    refusal: Refusal | None = None

    @cached_property
    def settings(self) -> Json:
        """The top-level settings, with all layers merged."""
        return {key: value for layer in self.layers for key, value in layer.inert.items()}

    @cached_property
    def variables(self) -> dict[str, str]:
        """The variables that the settings set. An empty one counts as unset."""
        merged = {name: value for layer in self.layers for name, value in layer.inert["env"].items()}
        return {name: value for name, value in merged.items() if value}

    @cached_property
    def left_out(self) -> list[str]:
        return list(dict.fromkeys(name for layer in self.layers for name in layer.left_out))

    @cached_property
    def denied(self) -> list[str]:
        return self.permission_rules("deny")

    @cached_property
    def needs_rehearsal_for(self) -> list[str]:
        """The settings that choose models in ways which only the real program can tell."""
        providers = [name for name in PROVIDERS if self.switch(name)] + self.unknown_providers
        lists = [key for key in ("availableModels", "modelOverrides") if key in self.settings]
        models = (self.text("model"), self.variables.get("ANTHROPIC_MODEL", ""))
        plans = ["opusplan"] if any(model.startswith("opusplan") for model in models) else []
        return providers + lists + plans

    @property
    def unknown_providers(self) -> list[str]:
        """The providers that it chooses, and that the mock can't stand in for."""
        return list(filter(_PROVIDER_SWITCH.fullmatch, self.left_out))

    @property
    def default_mode(self) -> tuple[str, Scope] | None:
        """The permission mode that sessions start in, with whose settings give it."""
        modes = [(layer.inert["permissions"].get("defaultMode"), layer.scope) for layer in self.layers]
        return next(((mode, scope) for mode, scope in reversed(modes) if mode), None)

    def text(self, key: str) -> str:
        found = self.settings.get(key)
        return found if isinstance(found, str) else ""

    def switch(self, variable: str) -> bool | None:
        return boolean_in(self.variables.get(variable, ""))

    def permission_rules(self, kind: str) -> list[str]:
        """Return the entries of `allow`, `ask` or `deny`, from every layer."""
        return [entry for layer in self.layers for entry in layer.inert["permissions"][kind]]

    def denies_agent(self, name: str) -> bool:
        return any(entry in {f"Agent({name})", f"Task({name})"} for entry in self.denied)


def boolean_in(text: str) -> bool | None:
    """Read a switch in any of the spellings that Claude Code takes. None for anything else."""
    if text.lower() in _ON:
        return True
    return False if text.lower() in _OFF else None


def count_in(text: str) -> int:
    """Read a whole number. 0 for anything else."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def project_of(folder: Path, plugin: Path | None, *, with_user: bool = False) -> Project:
    """Read the settings that apply to the files in a folder. The user's lie beneath the project's."""
    homes = _homes_of(absolute(folder), plugin, with_user=with_user)
    paths = {user_home() / "settings.json": Scope.USER} if with_user else {}
    if homes:
        paths |= {homes[0] / "settings.json": Scope.PROJECT, homes[0] / "settings.local.json": Scope.LOCAL}
        if root := repository_of(homes[0]):
            paths[root / ".claude/settings.local.json"] = Scope.LOCAL
    # Of a plugin's own settings, only `agent` counts.
    own_settings = [plugin / "settings.json"] if plugin else []

    written, unreadable = _read_each([*paths, *own_settings])
    if plugin:
        _, unreadable_hooks = _read_each(plugin_hook_files(plugin))
        unreadable |= unreadable_hooks
    named = [plugin_main_agent(plugin) if plugin else None, *(data.get("agent") for data in written.values())]
    main_agents = [name for name in named if isinstance(name, str)]
    plugins = {name: is_on for data in written.values() for name, is_on in table_in(data, "enabledPlugins").items()}
    disabled = {name for data in written.values() for name in texts_in(data, "disabledMcpjsonServers")}
    servers = table_in(read_json_if_valid(homes[0].parent / ".mcp.json"), "mcpServers") if homes else {}
    return Project(
        layers=tuple(ClaudeSettings.of(paths[path], path, data) for path, data in written.items() if path in paths),
        settings_files=tuple(map(shown, written)),
        unreadable=unreadable,
        homes=(*homes, user_home()) if with_user else tuple(homes),
        has_user_home=with_user,
        has_agents=any(os.path.isdir(home / "agents") for home in ([plugin] if plugin else homes[:1])),
        main_agent=main_agents[-1].strip().rpartition(":")[2][:200] if main_agents else None,
        mcp_servers=tuple(name for name in servers if name not in disabled),
        enables_plugins=any(plugins.values()),
        refusal=refusal_of(plugin) if plugin else None,
    )


def _homes_of(folder: Path, plugin: Path | None, *, with_user: bool) -> list[Path]:
    """Return the project's `.claude` folders, nearest first."""
    if with_user and folder.is_relative_to(user_home()):
        # The user's own agents run in the project at hand.
        folder = absolute(Path())
    folders = folders_up_from(folder)
    if plugin:
        # A plugin's own `.claude` is for working on it, and is not where it runs.
        folders = [above for above in folders if not above.is_relative_to(plugin)]
    candidates = (above if above.name == ".claude" else above / ".claude" for above in folders)
    homes = dict.fromkeys(filter(os.path.isdir, candidates))
    return [home for home in homes if not (with_user and home == user_home())]


def _read_each(paths: list[Path]) -> tuple[dict[Path, Json], dict[str, str]]:
    """Return what each of these files holds, if it is there, and why each of the others can't be read."""
    written, unreadable = {}, {}
    for path in filter(os.path.lexists, paths):
        try:
            written[path] = read_json(path)
        except UsageError as error:
            unreadable[shown(path)] = str(error)
    return written, unreadable
