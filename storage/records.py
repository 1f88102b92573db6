"""Dataclasses to JSON and back."""

import json
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from scrapers.release_number import Release
from storage.times import iso

T = TypeVar("T")

# The metadata of a field that is for our own use, and stays out of JSON. pydantic reads it too, for the API.
INTERNAL = {"exclude": True}

_hints = cache(get_type_hints)


@cache
def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(kind), get_args(kind)


def to_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.metadata != INTERNAL)
        return {name: to_json(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return iso(value) if isinstance(value, datetime) else value


def dumps(value: Any) -> str:
    return json.dumps(to_json(value))


def from_json(kind: type[T], data: Any) -> T:
    """Build a value of that kind from JSON data. Raises TypeError or ValueError for data of another shape.

    Fields that the data lacks keep their defaults, and those that the class lacks are ignored.
    """
    return cast(T, _convert(kind, data))


def _convert(kind: Any, data: Any) -> Any:
    """Build a value of this annotated type from JSON data."""
    if type(data) is kind:
        return data
    origin, arguments = _parts(kind)
    if origin is UnionType:
        options = [option for option in arguments if option is not NoneType]
        return data if data is None or len(options) > 1 else _convert(options[0], data)
    if origin in {list, tuple, frozenset}:
        return origin(_convert(arguments[0], item) for item in _checked(list, data))
    if origin is dict:
        return {key: _convert(arguments[1], item) for key, item in _checked(dict, data).items()}
    if is_dataclass(kind):
        hints = _hints(cast(Any, kind))
        given = _checked(dict, data).items()
        return cast(Any, kind)(**{name: _convert(hints[name], item) for name, item in given if name in hints})
    if kind is datetime:
        moment = datetime.fromisoformat(data)
        if moment.tzinfo is None:
            raise ValueError(f"{data} has no time zone")
        return moment
    if kind is Release:
        return Release(_checked(str, data))
    if kind in {str, int, bool}:
        return _checked(kind, data)
    return kind(data) if kind is float or (isinstance(kind, type) and issubclass(kind, Enum)) else data


def _checked(kind: type[T], data: Any) -> T:
    if not isinstance(data, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(data).__name__}")
    return data
