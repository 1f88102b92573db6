"""What an audit can find."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    """How bad a finding is. An error means that the agent can't run as written, and a note changes nothing for it."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    def reaches(self, minimum: Level) -> bool:
        return list(Level).index(self) <= list(Level).index(minimum)


@dataclass(frozen=True)
class Edit:
    """Replaces one word or phrase of a line, at or after a column. With no `new`, it takes the text out."""

    line: int
    old: str
    new: str
    column: int = 0


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong. `subject` is the tool, field or value concerned. `url` and `quote` are the page's."""

    check: str
    level: Level
    path: str
    line: int
    subject: str
    message: str
    fix: str
    rule: str | None = None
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
