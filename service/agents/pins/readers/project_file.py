"""The `at` of a project's `.ruledrift.toml`."""

from collections.abc import Iterator
from pathlib import Path

from scrapers.facts import Json
from service.agents.files.json_files import table_in
from service.agents.pins.pin import Pin, Role
from service.agents.pins.readers.formats import parse_toml
from service.agents.pins.trees import Tree


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    if at := audit_table(path, tree).get("at"):
        yield Pin(path, str(at), role=Role.AT)


def audit_table(path: Path, tree: Tree) -> Json:
    """Return the file's `[audit]` table, with its keys in lower case."""
    return _in_lower_case(table_in(_in_lower_case(tree.parsed(path, parse_toml)), "audit"))


def _in_lower_case(table: Json) -> Json:
    return {key.lower(): value for key, value in table.items()}
