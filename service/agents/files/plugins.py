"""Which folders are plugins, and where a plugin keeps its files."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.agents.files.json_files import as_list, json_text, parse_json, read_json_if_valid, table_in
from service.agents.files.paths import absolute

# How far below its marketplace a plugin is looked for.
_MAX_DEPTH = 4
MANIFEST = ".claude-plugin/plugin.json"
_HOOKS = "hooks/hooks.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
# Declared paths take the place of these folders. Those for skills add to theirs.
_REPLACED = {"agents", "commands"}


def is_plugin(folder: Path) -> bool:
    """Whether the folder is a plugin: it has a manifest, or a marketplace lists it."""
    own = absolute(folder)
    if os.path.isfile(own / MANIFEST):
        return True
    return bool(marketplace_entries(own)) or any(own.parent == market / "plugins" for market in _markets(own))


def lists_plugins_below(folder: Path) -> bool:
    """Whether the folder is a marketplace with a plugin in a folder inside it."""
    entries = as_list(read_json_if_valid(folder / _MARKETPLACE).get("plugins"))
    sources = (entry.get("source") for entry in entries if isinstance(entry, dict))
    return any(isinstance(source, str) and source.strip("./") for source in sources)


def plugin_names(plugin: Path) -> list[str]:
    """Return the names that its manifest and its marketplaces give it. The first is the one that its agents get."""
    declared = (source.get("name") for source in _declarations(plugin))
    return [name for name in declared if isinstance(name, str)] or [absolute(plugin).name]


def plugin_servers(plugin: Path) -> list[str]:
    """Return the names of its own MCP servers."""
    tables = (table for of_file in _tables(plugin, "mcpServers", ".mcp.json").values() for table in of_file)
    return list(dict.fromkeys(name for table in tables for name, server in table.items() if isinstance(server, dict)))


def plugin_hook_files(plugin: Path) -> list[Path]:
    """Return where it has its hooks, whether or not those files are there and can be read."""
    return _files_of(plugin, "hooks", _HOOKS)


def plugin_hooks(plugin: Path) -> dict[Path, Json]:
    """Return its hooks by event, for each file that has some."""
    found: dict[Path, Json] = {}
    for path, tables in _tables(plugin, "hooks", _HOOKS).items():
        for event, groups in (pair for table in tables for pair in table.items()):
            if isinstance(groups, list):
                found.setdefault(path, {}).setdefault(event, []).extend(groups)
    return found


def plugin_main_agent(plugin: Path) -> object:
    """Return the `agent` of the settings that its manifest holds."""
    return table_in(read_json_if_valid(plugin / MANIFEST), "settings").get("agent")


def plugin_command_names(plugin: Path) -> list[str]:
    """Return the names that it gives its commands in a table, whatever their files are called."""
    return [name for source in _declarations(plugin) for name in table_in(source, "commands")]


def declared_paths(declaration: Json, key: str) -> list[str]:
    """Return the paths under a key of a manifest, or of a marketplace's entry."""
    items = as_list(declaration.get(key))
    if key == "commands":
        items += [command.get("source") for command in table_in(declaration, key).values() if isinstance(command, dict)]
    return [item for item in items if isinstance(item, str)]


def server_prefix(server: str, plugin: Path | None = None) -> str:
    """Return what the names of an MCP server's tools start with."""
    name = f"plugin_{plugin_names(plugin)[0]}_{server}" if plugin else server
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"


def _declarations(plugin: Path) -> list[Json]:
    return [read_json_if_valid(plugin / MANIFEST), *marketplace_entries(plugin)]


def _tables(plugin: Path, key: str, default: str) -> dict[Path, list[Json]]:
    """Return the tables of hooks or of servers, by their files. Each may be wrapped in its key, or not."""
    documents = {path: [read_json_if_valid(path)] for path in _files_of(plugin, key, default)}
    declared = as_list(read_json_if_valid(plugin / MANIFEST).get(key))
    documents[plugin / MANIFEST] = [item for item in declared if isinstance(item, dict)]
    return {path: [table_in(data, key) or data for data in of_file] for path, of_file in documents.items()}


def _files_of(plugin: Path, key: str, default: str) -> list[Path]:
    """Return the default file, and those that the manifest names under a key."""
    names = [default, *declared_paths(read_json_if_valid(plugin / MANIFEST), key)]
    return [path for name in names if (path := _inside(plugin, name))]


def plugin_places(plugin: Path, name: str) -> list[Path]:
    """Return where it loads its `agents`, `commands` or `skills` from, by its manifest and its marketplace."""
    manifest, *entries = sources = _declarations(plugin)
    declared = [
        place for source in sources for path in declared_paths(source, name) if (place := _inside(plugin, path))
    ]
    # Beside a manifest, an entry only adds to what that has.
    deciding = [manifest] if os.path.lexists(plugin / MANIFEST) else entries
    if name in _REPLACED and any(source.get(name) is not None for source in deciding):
        return declared
    at_root = [plugin / "SKILL.md"] if name == "skills" else []
    return [plugin / name, *declared, *at_root]


def _markets(folder: Path) -> list[Path]:
    return [top for top in (folder, *folder.parents[:_MAX_DEPTH]) if os.path.lexists(top / _MARKETPLACE)]


def marketplace_entries(plugin: Path) -> list[Json]:
    """Return the entries of the marketplaces above the folder that have it as their source."""
    folder, found = absolute(plugin), []
    for market in _markets(folder):
        with suppress(UsageError):
            found += _entries_by_source(market, json_text(market / _MARKETPLACE)).get(folder, [])
    return found


@lru_cache(maxsize=4)
def _entries_by_source(market: Path, text: str) -> dict[Path, list[Json]]:
    """Return a marketplace's entries by their folders. It is asked about every folder below it, and so is kept."""
    listing = parse_json(text)
    metadata, entries = listing.get("metadata"), listing.get("plugins")
    root = _inside(market, metadata.get("pluginRoot")) if isinstance(metadata, dict) else None
    found: dict[Path, list[Json]] = {}
    for entry in entries if isinstance(entries, list) else []:
        source = entry.get("source") if isinstance(entry, dict) else None
        for folder in {_inside(market, source), root and _inside(root, source)}:
            if folder:
                found.setdefault(folder, []).append(entry)
    return found


def _inside(folder: Path, name: object) -> Path | None:
    is_inside = isinstance(name, str) and name and not name.startswith("/") and ".." not in name and "\0" not in name
    return folder / str(name) if is_inside else None
