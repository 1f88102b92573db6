"""What a witness says at one point."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import Any, ClassVar, Self

# Raise this whenever the same page, recording or note may read differently: the log of changes is then rebuilt.
PARSER_VERSION = 5

UNLIMITED = "unlimited"

Value = bool | int | str | list[str] | dict[str, str]
Json = dict[str, Any]


class Witness(StrEnum):
    PAGE = "page"
    RELEASE = "release"
    NOTES = "notes"


@dataclass(frozen=True)
class Evidence:
    """An unbroken run of the page's text, or what a recording shows. Bundled pages have no quotes."""

    quote: str | None
    section: str
    url: str
    claude_code_version: str | None = None


@dataclass(frozen=True)
class Fact:
    """The value of one rule, with what shows it."""

    value: Value
    evidence: tuple[Evidence, ...]
    # For members of a set: the Claude Code version that the page gives for each.
    since: dict[str, str] = field(default_factory=dict)
    # For a set that was recorded: the tools or agents that were tried. It says nothing of any other.
    tried: list[str] | None = None
    # For a value that depends on the machine: those on which it was seen.
    hosts: tuple[str, ...] = ()


class Bearing(IntEnum):
    """How much a sentence has to do with delegation."""

    NONE = 0
    TOUCHES = 1
    GOVERNS = 2


@dataclass(frozen=True)
class Statement:
    """A sentence of the page, or a release note."""

    text: str
    section: str
    url: str
    family: str | None = None
    bearing: Bearing = Bearing.NONE
    # Its place in a list whose order is its meaning.
    rank: int | None = None
    # For a table row: the table's header.
    header: str = ""
    # For a list item: the caption or lead-in that says whom it is about.
    owner: str = ""
    # The row, item or list that it is a part of, for a reader who sees it alone.
    belongs_to: str = ""
    # Whether it says that subagents go without something.
    restricts: bool = False
    # For a note: whether it gives a rule another value.
    moves_rule: bool = False


@dataclass(frozen=True)
class Observation:
    """What one witness says of the rules.

    A rule is read (in `rules`), unreadable (with the passages that defeated the parser) or undocumented.
    """

    witness: ClassVar[Witness] = Witness.PAGE

    rules: dict[str, Fact]
    unreadable: dict[str, tuple[Evidence, ...]] = field(default_factory=dict)
    known_rules: tuple[str, ...] = ()
    cites: str | None = None
    # None where the page's text is not at hand.
    statements: tuple[Statement, ...] | None = None
    # For rules that are not read here: what an earlier version said.
    last_read: dict[str, Fact] = field(default_factory=dict)

    def value(self, key: str) -> Value | None:
        return self.rules[key].value if key in self.rules else None

    def following(self, earlier: Observation | None) -> Self:
        """Return it with the last known value of each rule that it has none for."""
        facts = earlier.last_read | earlier.rules if earlier else {}
        return replace(self, last_read={key: facts[key] for key in facts if key not in self.rules})

    def facts_only(self) -> Observation:
        """Return its values, section names and links, with none of the page's sentences."""

        def unquoted(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
            return tuple(dict.fromkeys(replace(item, quote=None) for item in evidence))

        rules = {key: replace(reading, evidence=unquoted(reading.evidence)) for key, reading in self.rules.items()}
        unreadable = {key: unquoted(passages) for key, passages in self.unreadable.items()}
        return Observation(rules, unreadable, self.known_rules, self.cites)

    def without_statements(self) -> Observation:
        """Return the part that is stored. Statements are read again from the page when they are needed."""
        return replace(self, statements=None)


def more_than(bound: int) -> str:
    """Return the value of a limit that was tried up to this bound and not reached."""
    return f"more than {bound}"


def bound_in(value: Value | None) -> int | None:
    """Return the bound in a value that `more_than` made."""
    return int(value[10:]) if isinstance(value, str) and re.fullmatch(r"more than [0-9]{1,9}", value) else None
