"""The JSON files of a project."""

import json
import os
from contextlib import suppress
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Json
from service.settings import parsers


def read_json(path: Path, limit: int = parsers.MAX_SETTINGS_BYTES) -> Json:
    """Read a JSON object, which is empty if there is no such file. Raises UsageError for a file that is not one."""
    if not os.path.lexists(path):
        return {}
    return parse_json(json_text(path, limit))


def json_text(path: Path, limit: int = parsers.MAX_SETTINGS_BYTES) -> str:
    """Return the text of a JSON file. Raises UsageError if it can't be read."""
    if not os.path.isfile(path):
        raise UsageError("it is not a regular file, or is a link that leads nowhere")
    return parsers.file_text(str(path), limit)


def parse_json(text: str) -> Json:
    try:
        data = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON ({error})") from None
    if not isinstance(data, dict):
        raise UsageError("it is not a JSON object")
    return data


def read_json_if_valid(path: Path) -> Json:
    with suppress(UsageError):
        return read_json(path)
    return {}


def as_list(value: object) -> list[object]:
    """Return the members of a value that may be a list, or one member alone."""
    return list(value) if isinstance(value, list) else [value]


def table_in(data: Json, key: str) -> Json:
    found = data.get(key)
    return found if isinstance(found, dict) else {}


def texts_in(data: Json, key: str) -> list[str]:
    found = data.get(key)
    return [item.strip() for item in found if isinstance(item, str)] if isinstance(found, list) else []
