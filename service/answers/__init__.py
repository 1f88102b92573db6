"""Answers about the rules and their history. The command line, the API and the pages all ask here."""

from service.answers._basis import Basis, Side, newest_basis
from service.answers._changes import ChangesAnswer, changes, paged, read_filter
from service.answers._comparing import DiffAnswer, compare, compare_points, sides_to_compare
from service.answers._points import basis_at, side_at
from service.answers._rules import MeasuredValue, RulesAnswer, RuleValue, StaleRule, rules_at, rules_of

__all__ = [
    "Basis",
    "ChangesAnswer",
    "DiffAnswer",
    "MeasuredValue",
    "RuleValue",
    "RulesAnswer",
    "Side",
    "StaleRule",
    "basis_at",
    "changes",
    "compare",
    "compare_points",
    "newest_basis",
    "paged",
    "read_filter",
    "rules_at",
    "rules_of",
    "side_at",
    "sides_to_compare",
]
