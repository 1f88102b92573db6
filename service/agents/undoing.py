"""The rules as they were before some changes."""

from collections.abc import Sequence
from dataclasses import replace

from scrapers.facts import Fact, Observation, Value
from scrapers.rules import RULES
from scrapers.rules.rule import members, within
from storage.changes import Change


def undone_rules(after: Observation, changes: Sequence[Change]) -> Observation:
    """Return the rules as they were before these changes."""
    rules = dict(after.rules)
    for change in changes:
        if change.rule in RULES and change.after is not None:
            now = rules.pop(change.rule, None)
            if (value := _value_before(change, now.value if now else None)) is not None:
                rules[change.rule] = Fact(value, change.evidence_before)
    return replace(after, rules=rules)


def _value_before(change: Change, whole: Value | None) -> Value | None:
    """Return a rule's whole earlier value. A change between releases has only the members that could be compared."""
    before, others = change.before, [name for name in members(whole) if name not in members(change.after)]
    if isinstance(before, dict) and isinstance(whole, dict):
        return {name: whole[name] for name in others} | before
    return [*before, *(name for name in others if name not in before)] if isinstance(before, list) else before


def only_news(changes: Sequence[Change]) -> list[Change]:
    """Return the changes without the parts in which the page only catches up with what releases have long done."""
    return [_without_old_members(change) for change in changes if not change.caught_up]


def _without_old_members(change: Change) -> Change:
    before, after, old = change.before, change.after, change.old_members
    if not old or before is None or after is None:
        return change
    earlier, settled = within(before, [name for name in members(before) if name not in old]), within(after, old)
    if isinstance(earlier, dict) and isinstance(settled, dict):
        return replace(change, before=earlier | settled)
    return replace(change, before=[*members(earlier), *members(settled)])
