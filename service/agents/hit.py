"""What an upgrade does to one line of a file."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from typing import Any

from service.agents.profile.types import Aspect
from storage.records import INTERNAL


@dataclass(frozen=True)
class Hit:
    """One way in which a file fares otherwise. `effect` goes on from the file's name.

    A need or a comparison of profiles gives what it knows. Its file and its cause are filled in afterwards.
    """

    line: int
    effect: str
    advice: str = ""
    breaks: bool = False
    # The field of the file's own profile that differs, if one does.
    field: Aspect | None = None
    before: Any = None
    after: Any = None
    path: str = ""
    # Its cause: the rule, and the key that accepts it. Where the audit reports it on the new release, the check too.
    rule: str | None = None
    key: str | None = None
    check: str | None = None
    accepted: bool = False
    # The rules, members and scenarios by which the change that caused it is found.
    grounds: frozenset[str] = dataclasses.field(default=frozenset(), metadata=INTERNAL)
    # Where the effect quotes the file: the same without the quotation, for an alert.
    unquoted: str = dataclasses.field(default="", metadata=INTERNAL)

    @property
    def plain_effect(self) -> str:
        """The effect, with none of the file's text."""
        return self.unquoted or self.effect


def shown_name(name: str) -> str:
    """Return a model or a level by its name, unless that could be any text of the project's."""
    return name if re.fullmatch(r"[a-z]{1,12}|(?:[a-z]+\.){0,2}claude-[\w.:@-]{1,60}", name) else "one of its own"
