"""One difference between two things that a witness said."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase

from scrapers.errors import UsageError, suggestion
from scrapers.facts import Evidence, Value, Witness
from scrapers.text.spelling import straighten, tidy
from storage.change_key import ChangeKey, single_keys
from storage.grounds import Case, Ground, RulePart
from storage.records import INTERNAL


class Kind(StrEnum):
    CHANGED = "changed"
    UNREADABLE = "unreadable"
    UNDOCUMENTED = "undocumented"
    DOCUMENTED = "documented"
    STATEMENT = "statement"


class Severity(StrEnum):
    BREAKING = "breaking"
    NOTICE = "notice"
    INFO = "info"

    def reaches(self, minimum: Severity) -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(minimum)


@dataclass(frozen=True)
class Change:
    """One difference between two things that a witness said.

    For a statement, `rule` is None, and `before` and `after` are its words, where they are at hand.
    """

    rule: str | None
    family: str | None
    kind: Kind
    severity: Severity
    summary: str
    before: Value | None = None
    after: Value | None = None
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    claude_code_version: str | None = None
    advice: str | None = None
    evidence: tuple[Evidence, ...] = ()
    evidence_before: tuple[Evidence, ...] = ()
    # For a statement in a table or a list: its row, item or lead-in.
    belongs_to: str | None = None
    # For a change of the page: what measuring the releases shows of it.
    measured: str | None = None
    witness: Witness = Witness.PAGE
    # The release that made it, or the first that was recorded with it; and its name there, for `--accept`.
    release: str | None = None
    key: str | None = None
    # Where unrecorded releases come before one of its releases: the recorded one before those. Any may have made it.
    between: dict[str, str] = field(default_factory=dict, hash=False)
    # For a break that came and went: the release that took it back, or eased it.
    ended_in: str | None = None
    # For a statement of a recording: the scenarios that show it, and what differs in each. The log keeps no cases.
    scenarios: tuple[str, ...] = ()
    cases: tuple[Case, ...] = field(default=(), compare=False, metadata=INTERNAL)
    # The release notes that explain it.
    notes: tuple[str, ...] = ()
    # For a statement: whether something that worked no longer does.
    takes_away: bool = False
    # For a note: whether it gives a rule another value, or corrects a note that did.
    moves_rule: bool = False
    # For a change of the page: whether it only tells of what is no news, or returns to an outdated text.
    caught_up: bool = False
    went_back: bool = False
    # For a change of the page: the newest release by then, if its recording shows otherwise.
    contradicted_by: str | None = None
    # For a change of the page: the members of which it only says what has long been so.
    old_members: tuple[str, ...] = field(default=(), compare=False, metadata=INTERNAL)

    @property
    def releases(self) -> list[str]:
        """The releases that made it. A rule may change more than once between two releases."""
        if self.key:
            return list(ChangeKey.parse(self.key).releases)
        return [self.release] if self.release else []

    @property
    def members(self) -> tuple[str, ...]:
        """The members that came or went, or whose condition changed."""
        before, after = self.before, self.after
        if isinstance(before, dict) and isinstance(after, dict):
            return tuple(name for name in before | after if before.get(name) != after.get(name))
        return self.added + self.removed

    @property
    def grounds(self) -> tuple[Ground, ...]:
        """What it is about."""
        if self.rule is None:
            return self.cases
        return tuple(RulePart(self.rule, member) for member in self.members or [""])

    @property
    def is_material(self) -> bool:
        return self.severity is not Severity.INFO

    @property
    def source(self) -> Evidence | None:
        """The passage to show: the new one, or the old one if the page has dropped it."""
        return next(iter(self.evidence or self.evidence_before), None)

    @property
    def way(self) -> int:
        """A short hash, alike for each time that the page changes in just this way."""
        return zlib.crc32(ascii((self.rule, self.before, self.after)).encode()) >> 1

    @property
    def words(self) -> str:
        """What a search looks through: what changed, and not the members of a set that stayed."""
        from scrapers.rules import RULES

        values = [value for value in (self.before, self.after) if isinstance(value, str | int)]
        title = [self.rule, RULES[self.rule].title] if self.rule in RULES else []
        own = [self.summary] if self.rule or self.witness is Witness.RELEASE else []
        parts = (*title, *own, self.release and f"v{self.release}", *values, *self.added, *self.removed)
        return searchable(" ".join(str(part) for part in parts if part))


def keys_meant_by(written: Iterable[str], changes: Iterable[Change]) -> set[ChangeKey]:
    """Return the single keys that are written, and that of each change of which they name a case.

    A statement is named after its first case. So a key still counts once a fuller recording has found an earlier one.
    """
    given = single_keys(written)
    named = (
        change.key or ""
        for change in changes
        if any(ChangeKey(case.name, tuple(change.releases)) in given for case in change.cases)
    )
    return given | single_keys(named)


def verb_for(before: object, after: object) -> str:
    """Say what happened to a statement, given its two sides."""
    if before is None:
        return "added"
    return "dropped" if after is None else "changed"


def searchable(text: str) -> str:
    """Return text as a search compares it: in lower case, with no quotes."""
    return re.sub('[`"]', "", straighten(tidy(text))).casefold()


def most_severe_first(changes: Iterable[Change]) -> list[Change]:
    """Sort changes by severity. Within one, changed values come before newly documented ones, and statements last."""
    severities, kinds = list(Severity), list(Kind)
    return sorted(changes, key=lambda c: (severities.index(c.severity), kinds.index(c.kind), not c.takes_away))


def selection(pattern: str) -> tuple[list[str], list[str]]:
    """Return the rules that `nesting.max_depth`, `tools.*` or `tools` selects, and the families of statements."""
    from scrapers.rules import FAMILIES, RULES

    wanted = pattern.strip().lower()[:100].replace("[", "[[]")
    wanted += "" if "." in wanted or "*" in wanted else ".*"
    keys = [key for key in RULES if fnmatchcase(key, wanted)]
    if not keys:
        raise UsageError(f"no rule matches {pattern[:80]!r}{suggestion(pattern, RULES)}")
    return keys, [family for family in (*FAMILIES, "") if fnmatchcase(f"{family}.", wanted)]
