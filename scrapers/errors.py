"""Errors that a person can act on."""

from collections.abc import Iterable
from functools import lru_cache


class RuledriftError(Exception):
    """Base of every expected failure. The message names the cause and holds no secret."""


class PageError(RuledriftError):
    """The bytes are not a page that rules can be read from."""


class UsageError(RuledriftError):
    """An argument or a setting is wrong."""


class NoSuchVersionError(UsageError):
    """The point is well formed, but outside the history."""


class MeasureError(RuledriftError):
    """The release could not be fetched, run or understood. Nothing was recorded."""


class NoAnswerError(RuledriftError):
    """No whole answer came."""


class StoppingError(RuledriftError):
    """The process is shutting down, so the work was abandoned."""


def cause_of(error: Exception) -> str:
    """Say what went wrong. Of an error that we didn't expect, only the kind is given, as its text may hold a secret."""
    if isinstance(error, RuledriftError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"internal error ({type(error).__name__})"


def closest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that this one is probably a misspelling of."""
    return _closest(name[:100].lower(), tuple(known))


@lru_cache(maxsize=256)
def _closest(name: str, known: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name, by_lower_case, n=1, cutoff=0.72)
    return by_lower_case[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    match = closest(name, known)
    return f"; did you mean {match}?" if match else ""
