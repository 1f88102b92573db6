"""Puts counts, lists and long texts into a sentence."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return `1 file` or `2 files`."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def series(names: Sequence[str], most: int = 8) -> str:
    """Return `Read, Grep and Bash`, or `Read, Grep and 3 more` if there are too many."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_few(names: Sequence[str], limit: int) -> str:
    """Return `Read, Grep, Bash`, or `Read, Grep and 3 more` if there are too many."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if names[limit:] else shown


def clip(text: str, limit: int) -> str:
    """Shorten the text to the limit, at a space if one is near."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", max(limit - 30, limit // 2), limit)
    return text[: space if space > 0 else limit - 1].rstrip(" ,;") + "…"
