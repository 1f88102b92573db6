"""A project's files as text."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from scrapers.errors import UsageError
from service.settings.parsers import file_text

T = TypeVar("T")

# A lock file can be large.
MAX_BYTES = 50 * 2**20


class UnreadableError(UsageError):
    """A file can't be read or parsed."""

    def __init__(self, file: Path, cause: str) -> None:
        super().__init__(cause)
        self.file = file


class Tree:
    """The files on disk. Paths are absolute."""

    def names_in(self, folder: Path) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(folder))
        return []

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty if there is no such file. Raises UnreadableError."""
        try:
            return self._text(path)
        except UsageError as error:
            raise UnreadableError(path, str(error)) from None

    def parsed(self, path: Path, parse: Callable[[str], T]) -> T:
        """Return what `parse` makes of a file's text. Raises UnreadableError, which says which file it was."""
        try:
            return parse(self.text(path))
        except UsageError as error:
            raise UnreadableError(path, str(error)) from None

    def _text(self, path: Path) -> str:
        return file_text(str(path), MAX_BYTES) if self.has(path) else ""
