"""Tells whether Claude Code refuses a plugin's manifest, and so loads nothing of the plugin.

It knows only the faults that old and new releases both refuse. Others, such as a bare `author`, depend on the release.
"""

import os
from pathlib import Path
from typing import NamedTuple

from scrapers.errors import UsageError
from scrapers.facts import Json
from scrapers.text.phrasing import clip
from service.agents.files.json_files import as_list, read_json
from service.agents.files.plugins import MANIFEST, declared_paths, marketplace_entries

_WITH_PATHS = ("agents", "commands", "skills", "hooks", "mcpServers")
_COMPONENTS = ("agents", "commands", "skills", "hooks")


class Refusal(NamedTuple):
    """`cause` is a clause."""

    cause: str
    fix: str


def refusal_of(plugin: Path) -> Refusal | None:
    """Return why the plugin can't be installed from any marketplace that lists it, if that is so."""
    try:
        manifest = read_json(plugin / MANIFEST)
    except UsageError as error:
        return Refusal(f"its plugin.json can't be read, as {error}", "Mend plugin.json.")
    has_manifest = os.path.lexists(plugin / MANIFEST)
    if has_manifest and (refusal := _of_values(manifest) or _of_paths(manifest, "plugin.json")):
        return refusal
    refusals = [_of_entry(entry, has_manifest=has_manifest) for entry in marketplace_entries(plugin)]
    return refusals[0] if refusals and all(refusals) else None


def _of_values(manifest: Json) -> Refusal | None:
    name = manifest.get("name")
    if not isinstance(name, str) or not name or " " in name:
        return Refusal("its plugin.json has no `name`, or one with a space", "Give it a name such as `my-plugin`.")
    if not isinstance(manifest.get("version", ""), str):
        return Refusal("`version` in plugin.json is not a string", 'Write it in quotes, as in `"1.0.0"`.')
    if not all(isinstance(path, str) for path in as_list(manifest.get("agents", []))):
        return Refusal("`agents` in plugin.json holds something other than paths", "List each agent's file.")
    return None


def _of_entry(entry: Json, *, has_manifest: bool) -> Refusal | None:
    components = [key for key in _COMPONENTS if key in entry]
    if entry.get("strict") is False and has_manifest and components:
        cause = f"its entry in marketplace.json has `strict: false` and `{components[0]}`, beside a plugin.json"
        return Refusal(cause, "Delete `strict` from the entry, or delete plugin.json.")
    return _of_paths(entry, "marketplace.json")


def _of_paths(declaration: Json, file: str) -> Refusal | None:
    for key in _WITH_PATHS:
        for path in declared_paths(declaration, key):
            quoted = f"`{clip(path, 60)}` in `{key}` of {file}"
            if key == "agents" and not path.endswith(".md"):
                return Refusal(f"{quoted} is no Markdown file", "List each agent's file, or delete `agents`.")
            if not _is_well_formed(path, key):
                return Refusal(f"{quoted} doesn't start with `./`", "Give the path from the plugin's root, after `./`.")
    return None


def _is_well_formed(path: str, key: str) -> bool:
    is_root_of_skills = key == "skills" and path == "."
    is_address_of_bundle = key == "mcpServers" and "://" in path
    return path.startswith("./") or is_root_of_skills or is_address_of_bundle
