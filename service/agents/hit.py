"""What an upgrade does to one line of a file."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from service.agents.terms import Aspect
from service.settings.audit import SessionKind
from storage.grounds import Grounds
from storage.records import INTERNAL

_SESSIONS = {
    SessionKind.INTERACTIVE: "an interactive session",
    SessionKind.HEADLESS: "a headless session (`claude -p` or the SDK)",
    SessionKind.UNTRUSTED: "an untrusted session (a fresh checkout, as in CI)",
}


@dataclass(frozen=True)
class Hit:
    """One thing that an upgrade changes for a file. `effect` goes on from the file's name.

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
    # Its cause: in words, by its rule, and by the key that accepts it. Where the audit reports it, the check too.
    cause: str = ""
    rule: str | None = None
    key: str | None = None
    check: str | None = None
    accepted: bool = False
    # What it rests on, by which the changes that caused it are found.
    grounds: Grounds = dataclasses.field(default=frozenset(), metadata=INTERNAL)
    # What tells it from the file's other hits, whatever its line and its words: its need, or the kind of difference.
    about: tuple[str, ...] = dataclasses.field(default=(), metadata=INTERNAL)
    # Where it is about an agent that the file launches: the field that differs for that one.
    field_of_launched: Aspect | None = dataclasses.field(default=None, metadata=INTERNAL)
    # Whether there is nothing to review in it, as in most gains. Such hits are only counted.
    is_harmless: bool = dataclasses.field(default=False, metadata=INTERNAL)
    # Where the effect or the advice quotes the file: the same without the quotation, for the watcher.
    unquoted: str = dataclasses.field(default="", metadata=INTERNAL)
    unquoted_advice: str = dataclasses.field(default="", metadata=INTERNAL)

    @property
    def plain_effect(self) -> str:
        """The effect, with none of the file's text."""
        return self.unquoted or self.effect

    @property
    def plain_advice(self) -> str:
        """The advice, with none of the file's text."""
        return self.unquoted_advice or self.advice


def shown_name(name: str) -> str:
    """Return a model or a level by its name, unless that could be any text of the project's."""
    return name if re.fullmatch(r"[a-z]{1,12}|(?:[a-z]+\.){0,2}claude-[\w.:@-]{1,60}", name) else "one of its own"


def only_in(sessions: Iterable[SessionKind]) -> str:
    """Return the ending for an effect that only these kinds of session have."""
    return f", only in {' or '.join(_SESSIONS[session] for session in sessions)}"
