"""Remembers what was worked out from a text, since versions of a page share nearly all their sentences."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

F = TypeVar("F", bound=Callable[..., object])

_forgetters: list[Callable[[], None]] = []


def remembered(size: int) -> Callable[[F], F]:
    """Decorate a function so that its last `size` results are kept, until `forget_all`."""

    def decorate(function: F) -> F:
        cached = lru_cache(maxsize=size)(function)
        _forgetters.append(cached.cache_clear)
        return cast(F, cached)

    return decorate


def forget_all() -> None:
    """Drop all that is remembered. That suits a process which may not see another version for days."""
    for forget in _forgetters:
        forget()
