"""A move from one point to another, and a need that it leaves untried."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from service.agents.causes import Causes
from service.agents.terms import Aspect
from storage.changes import Change

if TYPE_CHECKING:
    from service.agents.profile.knowledge import Knowledge


@dataclass(frozen=True)
class Move:
    """From one point to another, for any project. `unknown` has the rules that could not be compared."""

    old: Knowledge
    new: Knowledge
    causes: Causes
    unknown: Collection[str] = ()
    notes: Sequence[Change] = ()


@dataclass(frozen=True)
class Untried:
    """A need, or a part of one, that nothing has shown to hold or to fail on both releases."""

    path: str
    line: int
    kind: Aspect
    reason: str
