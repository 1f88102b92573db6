"""The checks on a plugin's names, which Claude Code scopes with the plugin's own."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from scrapers.facts import Json
from service.agents.checks import mends
from service.agents.files.definition import Definition
from service.agents.files.discovery import FileKind
from service.agents.files.paths import absolute
from service.agents.files.plugins import plugin_hooks, plugin_servers, server_prefix
from service.agents.finding import Edit, Finding
from service.agents.needs.loads import BareName
from service.agents.needs.need import judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.reliance import covers

_AGENT_EVENTS = ("SubagentStart", "SubagentStop")
# A matcher of these characters is a list of exact names. Any other is a regular expression.
_EXACT_NAMES = re.compile(r"[\w |,-]+")
_ANCHORED_GROUP = re.compile(r"\^\((?:\?:)?([\w:|-]+)\)\$")


def bare_agent_name(profiled: ProfiledFile) -> Iterator[Finding]:
    if not profiled.file.location.plugin:
        return
    for text, launch in profiled.reliance.launches:
        is_frontmatter, scoped = launch.column == 0, profiled.inventory.full_name(launch.agent, profiled.file)
        if scoped and judge(BareName(launch.line, launch.agent, is_frontmatter), profiled.profile).fails:
            outcome = "The skill runs in another agent" if is_frontmatter else "The launch fails"
            message = f"{outcome}, because the plugin's agent is called `{scoped}`."
            if is_frontmatter:
                edits = mends.edits_of_entry(text, "agent", launch.agent, scoped)
            else:
                edits = (Edit(launch.line, launch.agent, scoped, launch.column),)
            yield Finding(launch.line, launch.agent, message, f"Write `{scoped}`.", path=text.path, edits=edits)


def bare_tool_name(profiled: ProfiledFile) -> Iterator[Finding]:
    file = profiled.file
    plugin = file.location.plugin
    if plugin is None or b"mcp__" not in file.content:
        return
    for key in ("tools", "disallowedTools") if file.is_agent else ("allowed-tools",):
        for entry in file.entries(key):
            if scoped := _scoped_tool(entry.name, plugin):
                message = f"`{entry.name}` names no tool of the plugin's own server, which is called `{scoped}`."
                # A project may have a server of that name too, so both may be meant.
                if not covers([other.name for other in file.entries(key)], scoped):
                    is_certain = mends.is_plain_list(profiled, key)
                    edits = mends.edits_of_entry(file, key, entry.name, scoped) if is_certain else ()
                    yield Finding(entry.line, entry.name, message, f"Write `{scoped}`.", edits=edits)


def matcher_misses(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find the matchers of a plugin's hooks that name its agent by the bare name, and so never fire."""
    file = profiled.file
    plugin = file.location.plugin
    if plugin is None or file.location.kind is not FileKind.HOOKS:
        return
    documents = {absolute(path): hooks for path, hooks in plugin_hooks(plugin).items()}
    hooks = documents.get(absolute(file.location.path), {})
    others = {matcher for event in hooks if event not in _AGENT_EVENTS for matcher in _matchers(hooks, event)}
    for matcher in dict.fromkeys(matcher for event in _AGENT_EVENTS for matcher in _matchers(hooks, event)):
        names = _names_matched_exactly(matcher)
        scoped = [profiled.inventory.full_name(name, file) or name for name in names]
        if set(scoped) <= set(names):
            continue
        right = f"^{scoped[0]}$" if len(scoped) == 1 else f"^({'|'.join(dict.fromkeys(scoped))})$"
        message = f"The matcher `{matcher}` never fires for the plugin's agent, whose name has the plugin's before it."
        for line, column in _places_of(file, matcher):
            edits = () if matcher in others else (Edit(line, json.dumps(matcher), json.dumps(right), column),)
            yield Finding(line, matcher, message, f"Write `{right}`.", edits=edits)


def _scoped_tool(name: str, plugin: Path) -> str | None:
    for server in plugin_servers(plugin):
        if covers([bare := server_prefix(server)], name) and name.startswith("mcp__"):
            return server_prefix(server, plugin) + name.removeprefix(bare)
    return None


def _matchers(hooks: Json, event: str) -> list[str]:
    groups = hooks.get(event)
    matchers = (group.get("matcher") for group in groups if isinstance(group, dict)) if isinstance(groups, list) else ()
    return [matcher for matcher in matchers if isinstance(matcher, str)]


def _names_matched_exactly(matcher: str) -> list[str]:
    """Return the names that a matcher fires for. Empty for one that may fire for others too, which is never run."""
    if _EXACT_NAMES.fullmatch(matcher):
        return re.findall(r"[\w-]+", matcher)
    if group := _ANCHORED_GROUP.fullmatch(matcher):
        return group[1].split("|")
    parts = [re.fullmatch(r"\^([\w:-]+)\$", part) for part in matcher.split("|")]
    return [part[1] for part in parts if part] if all(parts) else []


def _places_of(file: Definition, matcher: str) -> Iterator[tuple[int, int]]:
    written = re.compile(rf'"matcher"\s*:\s*({re.escape(json.dumps(matcher))})')
    for number, line in enumerate(file.lines, 1):
        yield from ((number, found.start(1)) for found in written.finditer(line))
