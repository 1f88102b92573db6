import random
from dataclasses import replace

import pytest

from scrapers.facts import Fact, Observation
from scrapers.rules import RULES
from storage.changes import Kind, Severity
from storage.diff import diff
from tests.support.pages import EXAMPLE, UNREADABLE, edited, read, small, values, with_tool_removed


def facts(key, value):
    return Observation({key: Fact(value, ())}, known_rules=tuple(RULES))


def test_a_typed_change_says_what_a_person_would():
    after = edited(
        "Subagents can nest up to 5 layers below the main conversation",
        "As of v2.1.217, subagents can't spawn other subagents",
        page=small(5),
    )
    (change,) = diff(read(small(5)), read(after))
    assert change.summary == "Subagents can no longer spawn subagents by default: depth 5 → 1"
    assert (change.before, change.after, change.severity, change.claude_code_version) == (5, 1, "breaking", "v2.1.217")


def test_a_removed_tool_is_one_change_with_its_own_advice():
    (change,) = diff(read(small()), read(with_tool_removed("AskUserQuestion")))
    assert (change.added, change.removed) == (("AskUserQuestion",), ())
    assert "stop and report" in change.advice


@pytest.mark.parametrize(
    ("key", "lenient", "strict"),
    [
        ("nesting.max_depth", 3, 1),
        ("limits.per_session", "unlimited", 200),
        ("tools.removed", ["A"], ["A", "B"]),
        ("tools.removed_conditionally", {"Agent": "at_depth_limit"}, {"Agent": "nesting_off"}),
        ("background.tools", ["A", "B"], ["A"]),
        ("background.mcp_tools", True, False),
        ("context.loaded", ["a", "b"], ["a"]),
        ("frontmatter.required", ["a"], ["a", "b"]),
        ("permissions.modes", ["a", "b"], ["a"]),
    ],
)
def test_tightening_breaks_and_loosening_does_not(key, lenient, strict):
    assert [c.severity for c in diff(facts(key, lenient), facts(key, strict))] == [Severity.BREAKING]
    assert [c.severity for c in diff(facts(key, strict), facts(key, lenient))] == [Severity.NOTICE]


def test_a_rule_read_again_is_compared_with_its_last_value():
    five = read(small(5))
    blind = read(UNREADABLE).following(five)
    assert [(c.kind, c.before) for c in diff(five, blind) if c.rule] == [(Kind.UNREADABLE, 5)]
    assert [(c.severity, c.before, c.after) for c in diff(blind, read(small(1))) if c.rule] == [("breaking", 5, 1)]


def test_silence_is_undocumented_and_never_a_value():
    silent = read(edited("At most 20 subagents can run at the same time.", "", page=small()))
    assert [(c.kind, c.after) for c in diff(read(small()), silent)] == [(Kind.UNDOCUMENTED, None)]
    assert [(c.kind, c.severity) for c in diff(silent, read(small()))] == [(Kind.DOCUMENTED, Severity.NOTICE)]


def test_a_side_remark_is_kept_but_is_the_same_state():
    before, after = read(EXAMPLE), read(edited("in the task list", "in the sidebar"))
    assert [(c.kind, c.severity) for c in diff(before, after)] == [(Kind.STATEMENT, Severity.INFO)]
    assert not any(change.is_material for change in diff(before, after))


def test_a_bundled_version_is_compared_only_on_the_rules_that_its_parser_knew():
    bundled = replace(read(small(5)).facts_only(), known_rules=("nesting.max_depth",))
    assert [change.rule for change in diff(bundled, read(EXAMPLE))] == ["nesting.max_depth"]


@pytest.mark.parametrize("seed", range(20))
def test_applying_the_typed_changes_to_one_side_gives_the_other(seed):
    chance, model = random.Random(seed), read(EXAMPLE)

    def varied(value):
        if isinstance(value, dict):
            return {name: chance.choice(["other", condition]) for name, condition in value.items()}
        if isinstance(value, list):
            return sorted(chance.sample([*value, "New"], chance.randint(1, len(value))))
        return (
            chance.random() < 0.5
            if isinstance(value, bool)
            else chance.randint(1, 4)
            if isinstance(value, int)
            else value
        )

    def snapshot():
        rules = {key: Fact(varied(value), ()) for key, value in values(model).items() if chance.random() < 0.8}
        return Observation(
            rules, {key: () for key in RULES if key not in rules and chance.random() < 0.5}, tuple(RULES)
        )

    old, new = snapshot().following(snapshot()), snapshot()
    result = values(old) | {change.rule: change.after for change in diff(old, new)}
    assert {key: value for key, value in result.items() if value is not None} == values(new)
    assert diff(old, old) == diff(new, new) == []


@pytest.mark.parametrize(
    ("edit", "is_urgent"),
    [("`Dial` or `Browse` 9 times", True), ("`Dial` 2 times", True), ("`Dial` 9 long times", False)],
)
def test_an_edit_of_a_restriction_takes_something_away_if_it_has_a_new_name_or_number(edit, is_urgent):
    before, after = (
        read(small(extra=f"## More\n\nSubagents can't call {words}.")) for words in ("`Dial` 9 times", edit)
    )
    assert [change.takes_away for change in diff(before, after)] == [is_urgent]
