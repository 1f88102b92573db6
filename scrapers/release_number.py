"""The number of a Claude Code release."""

from __future__ import annotations

import re
from collections.abc import Callable

# For patterns that find one in text.
RELEASE_PATTERN = r"[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,6}"

_AS_PASTED = re.compile(rf"(?:claude[ -]code[ @]?)?v?({RELEASE_PATTERN})(?: \(claude code\))?", re.IGNORECASE)


class Release(str):
    """A number such as `2.1.215`. It is text, so that it is stored and printed as such, but sorts by its parts."""

    parts: tuple[int, ...]

    def __new__(cls, text: str) -> Release:
        """Take `2.1.215` or `v2.1.215`. Raises ValueError for anything else."""
        if isinstance(text, Release):
            return text
        parts = tuple(int(part) for part in text.lstrip("vV").split("."))
        release = super().__new__(cls, ".".join(map(str, parts)))
        release.parts = parts
        return release

    @classmethod
    def parse(cls, text: str) -> Release | None:
        """Read a number as people paste it, such as `2.1.215 (Claude Code)`. None if the text is something else."""
        found = _AS_PASTED.fullmatch(" ".join(text.split()))
        return cls(found[1]) if found else None

    @property
    def previous_number(self) -> Release:
        """The number just below it, whether or not that was published. Below `X.Y.0` it is `0.0.0`."""
        *line, patch = self.parts
        return Release(".".join(map(str, (*line, patch - 1))) if patch else "0.0.0")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type, schema_of: Callable[[type], object]) -> object:
        """Have the API describe and send it as text."""
        return schema_of(str)

    def __lt__(self, other: str) -> bool:
        return self.parts < Release(other).parts

    def __le__(self, other: str) -> bool:
        return self.parts <= Release(other).parts

    def __gt__(self, other: str) -> bool:
        return self.parts > Release(other).parts

    def __ge__(self, other: str) -> bool:
        return self.parts >= Release(other).parts
