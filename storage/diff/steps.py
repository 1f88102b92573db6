"""The step from one recorded release to the next."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scrapers.facts import Fact
from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from scrapers.rules.rule import within
from storage.change_key import ChangeKey
from storage.changes import Change, most_severe_first
from storage.diff.recorded.differences import recorded_statements
from storage.diff.recorded.pair import Pair
from storage.diff.recorded.texts import text_statements
from storage.diff.recorded.wording import statement_of
from storage.diff.rules import rule_change
from storage.grounds import Case


@dataclass(frozen=True)
class Step:
    """From one recorded release to the next. In a downgrade it is taken from `new` back to `old`."""

    old: Measurement
    new: Measurement
    is_backwards: bool = False

    @property
    def start(self) -> Measurement:
        return self.new if self.is_backwards else self.old

    @property
    def end(self) -> Measurement:
        return self.old if self.is_backwards else self.new

    @property
    def are_neighbours(self) -> bool:
        """Whether no release lies between the two."""
        return self.old.release in {self.new.follows, self.new.release.previous_number}

    @property
    def is_exact(self) -> bool:
        """Whether the new release made its changes. Otherwise they came with it or before it."""
        return self.are_neighbours and not self.old.lost

    @cached_property
    def rule_changes(self) -> list[Change]:
        found = (rule_change(RULES[key], self.start, self.end) for key in RULES if key in self.end.rules)
        return [self.dated(change) for change in found if change]

    @cached_property
    def statements(self) -> list[Change]:
        """What it changes besides rules and text."""
        return list(map(self.dated, recorded_statements(self.start, self.end, self.rule_changes)))

    @cached_property
    def changes(self) -> list[Change]:
        return most_severe_first([*self.rule_changes, *self.statements, *self.texts()])

    @cached_property
    def pair(self) -> Pair:
        """Its two recordings. Only a step that has statements can be asked for them."""
        pair = Pair.of(self.start, self.end)
        assert pair is not None
        return pair

    def texts(self, ends: tuple[Measurement, Measurement] | None = None) -> list[Change]:
        return list(map(self.dated, text_statements(self.start, self.end, ends)))

    def of_cases(self, statement: Change, cases: Sequence[Case]) -> Change:
        """Return one of its statements as far as it is about these cases. The key stays."""
        return replace(self.dated(statement_of(cases, self.pair, self.new.release)), key=statement.key)

    def of_members(self, move: Change, members: Collection[str]) -> Change:
        """Return one of its changes of a rule as far as it is about these members."""
        key = move.rule or ""
        if set(move.members) <= set(members):
            return move
        start, end = (
            replace(side, rules=side.rules | {key: _only(side.rules.get(key) or side.last_read[key], members)})
            for side in (self.start, self.end)
        )
        return self.dated(rule_change(RULES[key], start, end) or move)

    def dated(self, change: Change) -> Change:
        """Return the change as made by this step, whichever way it was compared."""
        release = self.new.release
        return replace(
            change,
            release=release,
            key=ChangeKey.at(ChangeKey.parse(change.key or "").name, release),
            claude_code_version=f"v{release}" if self.is_exact else None,
            between={} if self.are_neighbours else {release: self.old.release},
        )


def _only(fact: Fact, members: Collection[str]) -> Fact:
    tried = None if fact.tried is None else [name for name in fact.tried if name in members]
    return replace(fact, value=within(fact.value, members), tried=tried)
