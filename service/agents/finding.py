"""What an audit can find."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from service.agents.reliance import Spot


class Level(StrEnum):
    """How bad a finding is. An error means that the agent can't run as written, and a note changes nothing for it."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    def reaches(self, minimum: Level) -> bool:
        return list(Level).index(self) <= list(Level).index(minimum)


@dataclass(frozen=True)
class Edit:
    """Replaces the text that starts at one column of a line. With no `new`, it takes the text out."""

    line: int
    old: str
    new: str
    column: int

    @property
    def in_words(self) -> str:
        return f"`{self.old}` becomes `{self.new}`" if self.new else f"`{self.old}` is deleted"

    def applied_to(self, line: str) -> str:
        """Return the line with this edit. Raises ValueError if the old text is not at its column."""
        if not line.startswith(self.old, self.column):
            raise ValueError("its text is not where it was expected")
        rest = line[self.column + len(self.old) :]
        return line[: self.column] + (self.new + rest if self.new else rest.lstrip(" \t"))


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. `subject` is the tool, field or value concerned.

    A check gives what it knows. The rest is filled in when it is run: its name, its file, and the page's words.
    """

    line: int
    subject: str
    message: str
    # By default, the check's own.
    fix: str = ""
    rule: str | None = None
    level: Level = Level.WARNING
    check: str = ""
    # By default, the checked file, and not one that it includes.
    path: str = ""
    # The page's passage on the rule.
    url: str | None = None
    quote: str | None = None
    # For a finding in a prompt: the words of its line.
    excerpt: str = ""
    end_column: int = 1
    # The scenario of the recording that it rests on, and the path from the root of the audited repository.
    scenario: str | None = None
    repository_path: str = ""
    # What `audit --fix` does about it, where the result is certain.
    edits: tuple[Edit, ...] = ()

    @property
    def place(self) -> tuple[str, int, str, str]:
        """What it has in common with the same finding on another release."""
        return self.path, self.line, self.check, self.subject


def finding_at(spot: Spot, subject: str, message: str) -> Finding:
    """Return a finding in a prompt, whose message ends with the words of its line."""
    return Finding(spot.line, subject, f"{message}: “{spot.words}”", excerpt=spot.words, path=spot.text.path)
