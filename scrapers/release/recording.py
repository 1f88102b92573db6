"""What a release did in each scenario, with nothing of the machine or the moment in it."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Outcome(StrEnum):
    """How a launch went."""

    SKIPPED = "skipped"
    REFUSED = "refused"
    FOREGROUND = "foreground"
    BACKGROUND = "background"
    # A skill that was taken into the conversation that called it.
    INLINE = "inline"
    # The session went to its end, but whoever was to launch it had no tool for that.
    UNREACHABLE = "unreachable"


# The outcomes of a subagent that started.
RAN = frozenset({Outcome.FOREGROUND, Outcome.BACKGROUND})


class Result(StrEnum):
    """How a call went. The mock denies every permission that is asked for."""

    WORKS = "works"
    ASKS = "asks"
    FAILS = "fails"


@dataclass(frozen=True)
class Recording:
    """What one release did. `cells` has a value by aspect and by scenario, and none for what was not seen.

    | Aspect | Value |
    |---|---|
    | `declared` | The digest of the scenario |
    | `lost` | The name of its session, if that failed or timed out. It then has no other value. |
    | `outcome` | An `Outcome` |
    | `model`, `effort`, `thinking`, `cache` | As in its request |
    | `started`, `skills` | How many copies started, and how many skills were preloaded |
    | `agents` | The built-in agents that a failed launch named as available |
    | `marks` | The marked files that reached it |
    | `tools` | By name: its `parameters`, each with a digest, and its `description` |
    | `calls` | A `Result` for each |
    | `instructions`, `errors`, `returned` | What it was told, what its calls failed with, and what its parent got |

    Text is a list of digests, one for each line. `texts` has the lines, where they are at hand.
    """

    cells: dict[str, dict[str, Any]]
    texts: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    def get(self, aspect: str, scenario: str) -> Any:
        return self.cells.get(aspect, {}).get(scenario)

    @property
    def size(self) -> int:
        """How many values it has."""
        return sum(len(column) for aspect, column in self.cells.items() if aspect != "lost")

    def agreed_with(self, other: Recording) -> Recording:
        """Return only what a second run has shown too. What either run lost stays lost."""
        cells = {
            aspect: {name: value for name, value in column.items() if other.get(aspect, name) == value}
            for aspect, column in self.cells.items()
        }
        if lost := self.cells.get("lost", {}) | other.cells.get("lost", {}):
            cells["lost"] = lost
        return Recording(cells, self.texts)

    def filled_from(self, other: Recording) -> Recording:
        """Return it with the other's value in each cell that it has not seen."""

        def is_unseen(scenario: str) -> bool:
            # An agent that no longer starts has no model, and that is no gap.
            own = [self.get(aspect, scenario) for aspect in ("outcome", "declared")]
            return own[0] is None or own == [other.get(aspect, scenario) for aspect in ("outcome", "declared")]

        filled = {}
        for aspect, column in other.cells.items():
            own = self.cells.get(aspect, {})
            if aspect != "lost" and own is not column and (gaps := list(filter(is_unseen, column.keys() - own.keys()))):
                filled[aspect] = dict(sorted((own | {name: column[name] for name in gaps}).items()))
        if not filled:
            return self
        cells = self.cells | filled
        lost = {name: where for name, where in cells.pop("lost", {}).items() if name not in cells.get("outcome", ())}
        return Recording(cells | {"lost": lost} if lost else cells, self.texts)

    def lost_since(self, earlier: Recording) -> list[str]:
        """Return the scenarios that it lost, and that the earlier recording has."""
        return [name for name in self.cells.get("lost", ()) if earlier.get("outcome", name)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def main_of(session: str) -> str:
    """Return the name under which a session's main conversation is recorded, as the control."""
    return f"main-{session}"


def split(value: Any, parts: dict[str, Any]) -> Any:
    """Put each list and table into `parts` once, and return its number there. Releases share most of them."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        part: Any = {key: split(item, parts) for key, item in value.items()}
    else:
        part = [split(item, parts) for item in value]
    number = int.from_bytes(hashlib.sha256(json.dumps(part).encode()).digest()[:6])
    parts[str(number)] = part
    return number


def joined(value: Any, parts: Callable[[], Mapping[str, Any]]) -> Any:
    """Undo `split`. Equal parts are one object, which saves memory and makes comparing them quick."""
    if isinstance(value, str):
        return sys.intern(value)
    if value not in _joined:
        remember(value, parts()[str(value)], parts)
    return _joined[value]


def remember(number: int, part: Any, parts: Callable[[], Mapping[str, Any]] = dict) -> None:
    """Join one part, and keep it under its number. `parts` gives those that it is made of and are not yet kept."""
    if isinstance(part, dict):
        _joined[number] = {sys.intern(key): joined(item, parts) for key, item in part.items()}
    else:
        _joined[number] = [joined(item, parts) for item in part]


_joined: dict[int, Any] = {}
