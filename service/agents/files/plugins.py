"""Which folders are plugins, and where a plugin keeps its files."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.agents.files.json_files import json_text, parse_json, read_json_if_valid, table_in
from service.agents.files.paths import absolute

# How far below its marketplace a plugin is looked for.
_MAX_DEPTH = 4
_MANIFEST = ".claude-plugin/plugin.json"
_HOOKS = "hooks/hooks.json"
_MARKETPLACE = ".claude-plugin/marketplace.json"
# Declared paths take the place of these folders. Those for skills add to theirs.
_REPLACED = {"agents", "commands"}


def is_plugin(folder: Path) -> bool:
    """Whether the folder is a plugin: it has a manifest, or a marketplace lists it."""
    own = absolute(folder)
    if os.path.isfile(own / _MANIFEST):
        return True
    return bool(_entries(own)) or any(own.parent == market / "plugins" for market in _markets(own))


def plugin_names(plugin: Path) -> list[str]:
    """Return the names that its manifest and its marketplaces give it. The first is the one that its agents get."""
    declared = (source.get("name") for source in _declarations(plugin))
    return [name for name in declared if isinstance(name, str)] or [absolute(plugin).name]


def plugin_servers(plugin: Path) -> list[str]:
    """Return the names of its own MCP servers."""
    tables = [table_in(data, "mcpServers") or data for data in _documents(plugin, "mcpServers", ".mcp.json").values()]
    return list(dict.fromkeys(name for table in tables for name, own in table.items() if isinstance(own, dict)))


def plugin_hook_files(plugin: Path) -> list[Path]:
    """Return where it has its hooks, whether or not those files are there and can be read."""
    return _files_of(plugin, read_json_if_valid(plugin / _MANIFEST).get("hooks"), _HOOKS)


def plugin_hooks(plugin: Path) -> dict[Path, Json]:
    """Return its hooks by event, for each file that has some."""
    documents = _documents(plugin, "hooks", _HOOKS)
    return {path: table_in(data, "hooks") or data for path, data in documents.items() if data}


def server_prefix(server: str, plugin: Path | None = None) -> str:
    """Return what the names of an MCP server's tools start with."""
    name = f"plugin_{plugin_names(plugin)[0]}_{server}" if plugin else server
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"


def _declarations(plugin: Path) -> list[Json]:
    return [read_json_if_valid(plugin / _MANIFEST), *_entries(absolute(plugin))]


def _documents(plugin: Path, key: str, default: str) -> dict[Path, Json]:
    """Return what the manifest holds under a key, with the files that it names there and the default file."""
    declared = read_json_if_valid(plugin / _MANIFEST).get(key)
    found = {path: read_json_if_valid(path) for path in _files_of(plugin, declared, default)}
    return found | {plugin / _MANIFEST: declared} if isinstance(declared, dict) else found


def _files_of(plugin: Path, declared: object, default: str) -> list[Path]:
    """Return the default file, and those that a value of the manifest names."""
    names = [default, *(declared if isinstance(declared, list) else [declared])]
    return [path for name in names if (path := _inside(plugin, name))]


def plugin_places(plugin: Path, name: str) -> list[Path]:
    """Return where it loads its `agents`, `commands` or `skills` from, by its manifest and its marketplace."""
    sources = [source.get(name) for source in _declarations(plugin)]
    listed = [item for source in sources for item in (source if isinstance(source, list) else [source])]
    declared = [place for item in listed if (place := _inside(plugin, item))]
    is_manifests = name in _REPLACED and declared and (sources[0] or not os.path.lexists(plugin / _MANIFEST))
    if is_manifests:
        return declared
    at_root = [plugin / "SKILL.md"] if name == "skills" else []
    return [plugin / name, *declared, *at_root]


def _markets(folder: Path) -> list[Path]:
    return [top for top in (folder, *folder.parents[:_MAX_DEPTH]) if os.path.lexists(top / _MARKETPLACE)]


def _entries(folder: Path) -> list[Json]:
    """Return the entries of the marketplaces above the folder that have it as their source."""
    found = []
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
