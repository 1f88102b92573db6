"""Parsers for the formats of such files. Each gives a table, and raises UsageError for text that isn't one."""

import tomllib
from functools import lru_cache
from typing import Any

import yaml

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.agents.files.frontmatter import FrontmatterError, compose


def parse_toml(text: str) -> Json:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"it is not valid TOML ({error})") from None


# A project's workflows are read once to find its root, once for its pin, and once for each revision.
@lru_cache(maxsize=64)
def parse_yaml(text: str) -> Json:
    """Parse YAML with every scalar as text, since `2.10` is a version and no number."""
    try:
        node = compose(text)
        data = yaml.constructor.BaseConstructor().construct_document(node) if node else {}
    except (FrontmatterError, yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"it is not valid YAML ({str(error).splitlines()[0]})") from None
    return _table(data)


def parse_jsonc(text: str) -> Json:
    """Parse JSON that may have comments and trailing commas."""
    import jsonc

    try:
        return _table(jsonc.loads(text.strip() or "{}"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON ({error})") from None


def tables_in(value: object) -> list[Json]:
    """Return the tables among a list's items, or among a table's values."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict)]


def texts_by_name(table: Json) -> dict[str, str]:
    return {name: value for name, value in table.items() if isinstance(value, str)}


def _table(data: Any) -> Json:
    if not isinstance(data, dict):
        raise UsageError("it is not a table of names and values")
    return data
