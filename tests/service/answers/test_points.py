"""Answers by release and by date, from the bundled history alone."""

import pytest

from tests.support.pages import small

pytestmark = pytest.mark.usefixtures("started")

# Each release, with the one before it among these, and what it changed.
UPGRADES = [
    ("2.0.60", "2.1.50", "model.default", "inherit"),
    ("2.1.50", "2.1.112", "context.skips_claude_md", ["Explore", "Plan"]),
    ("2.1.170", "2.1.172", "nesting.max_depth", "unlimited"),
    ("2.1.172", "2.1.197", "nesting.max_depth", 5),
    ("2.1.197", "2.1.198", "background.default", "background"),
    ("2.1.197", "2.1.198", "model.explore", "inherit"),
    ("2.1.197", "2.1.198", "model.inherits_thinking", True),
    ("2.1.216", "2.1.217", "nesting.max_depth", 1),
    ("2.1.217", "2.1.219", "nesting.max_depth", 3),
    ("2.1.231", "2.1.232", "background.can_wait", False),
    ("2.1.250", "2.1.251", "model.resolution_order", ["invocation", "frontmatter", "environment", "main_conversation"]),
]
REMOVALS = [
    ("2.0.60", "2.1.50", "TaskOutput", "added"),
    ("2.1.112", "2.1.140", "ScheduleWakeup", "added"),
    ("2.1.112", "2.1.140", "TaskStop", "removed"),
    ("2.1.140", "2.1.170", "Workflow", "added"),
    ("2.1.276", "2.1.277", "TaskOutput", "removed"),
]


@pytest.fixture
def rules_at(cli):
    return lambda point: cli("rules", "--at", point, "--json").json


@pytest.fixture
def changed(cli):
    return lambda *points: {c["rule"]: c for c in cli("diff", *points, "--json").json["changes"] if c["rule"]}


def test_each_upgrade_is_named_by_diff_and_compare(rules_at, changed, serve):
    get = serve("--no-checks").get
    for old, new, key, value in UPGRADES:
        assert [rules_at(new)["rules"][key][part] for part in ("value", "source")] == [value, "measured"]
        assert changed(old, new)[key]["after"] == value
        assert f'id="{key}"' in get(f"/compare?from={old}&to={new}").text
    for old, new, tool, way in REMOVALS:
        assert tool in changed(old, new)["tools.removed"][way]
        assert (tool in rules_at(new)["rules"]["tools.removed"]["value"]) is (way == "added")


def test_what_the_page_caught_up_with_is_no_part_of_an_upgrade(changed):
    found = changed("v2.1.216", "v2.1.217")
    assert set(changed("2.1.170", "2.1.172")) == {"nesting.max_depth", "tools.removed_conditionally"}
    assert set(found) == {"nesting.max_depth", "tools.removed_conditionally", "limits.concurrent"}
    assert changed("2026-07-23", "2026-07-23")["tools.removed"]["measured"] == (
        "TaskOutput: already so since v2.1.50 or earlier; Workflow: already so since v2.1.154"
    )


def test_a_passage_that_names_a_release_dates_its_member(rules_at):
    assert "LSP" not in rules_at("2.1.278")["rules"]["background.tools"]["value"]
    assert "LSP" in rules_at("2.1.280")["rules"]["background.tools"]["value"]
    rules = rules_at("v2.1.300")["rules"]
    assert "omitClaudeMd" in rules["frontmatter.fields"]["value"]
    assert rules["frontmatter.fields"]["source"] == "page"
    assert rules["nesting.max_depth"]["origin"] == "measured in v2.1.300"
    assert rules_at("v2.1.100")["rules"]["nesting.max_depth"]["origin"].endswith("v2.1.112, on both sides of it")
    assert rules["tools.removed"]["uncertain"] == []


def test_a_note_beside_a_passage_names_the_release_of_its_change(changed):
    assert changed("2.1.237", "2.1.238")["frontmatter.needs_trust"]["added"] == ["mcpServers"]
    assert changed("2.1.205", "2.1.206")["context.loaded"]["added"] == ["sibling_roster"]
    assert changed("2.1.211", "2.1.212")["limits.per_session"]["after"] == 200
    assert changed("2.1.238", "2.1.239") == {}


def test_a_list_that_was_partly_wrong_is_judged_member_by_member(cli):
    (change,) = cli("history", "--search", "AskUserQuestion", "--json").json["changes"]
    assert "AskUserQuestion, EnterPlanMode: already so since v2.0.60 or earlier" in change["measured"]


def test_a_number_that_was_never_published_is_named(rules_at):
    assert "not in the list of published releases" in rules_at("2.1.180")["basis"]["warning"]


def test_the_day_that_ends_a_gap_has_its_changes(cli):
    text = cli("diff", "2026-11-18", "2026-11-18").out
    assert "now win over `CLAUDE_CODE_SUBAGENT_MODEL`" in text
    assert "was not read between" in text


def test_without_evidence_it_can_not_be_told(cli):
    in_gap, too_new = cli("diff", "2026-09-01", "2026-10-15"), cli("diff", "v2.1.358", "v2.1.999", "--fail-on", "info")
    assert "rules whose value is not known at both ends (" in " ".join(in_gap.out.split())
    assert "No changes" not in in_gap.out
    assert too_new.code == 1
    assert "no rule could be compared" in too_new.out
    assert "nesting.max_depth" in cli("diff", "v2.1.358", "v2.1.999", "--json").json["unknown"]


def test_fail_on_gates_an_upgrade(cli):
    gates = [("2.1.216", "2.1.217", "breaking"), ("2.1.276", "2.1.277", "breaking"), ("2.1.276", "2.1.277", "notice")]
    assert [cli("diff", old, new, "--fail-on", level).code for old, new, level in gates] == [1, 0, 1]


def test_a_deleted_tool_is_not_said_to_be_available(changed):
    assert changed("2.1.276", "2.1.277")["tools.removed"]["summary"] == (
        "Gone, from the main conversation too: TaskOutput"
    )
    assert changed("2026-08-22", "2026-11-18")["tools.removed"]["measured"] == "not offered at all since v2.1.277"


@pytest.mark.parametrize("pasted", ["2.1.215 (Claude Code)", "Claude Code v2.1.215", " V2.1.215 "])
def test_points_are_taken_as_pasted(rules_at, pasted):
    assert rules_at(pasted)["basis"]["release"] == "2.1.215"


def test_today_warns_of_a_page_that_was_not_read_and_a_reversal_is_named(cli, rules_at):
    assert "has not been read since" in rules_at("today")["basis"]["warning"]
    assert [cli("diff", *pair, "--json").json["reversed"] for pair in (("2.1.219", "2.1.217"), ("1", "2"))] == [
        True,
        False,
    ]


def test_each_member_has_its_own_date(rules_at):
    since = rules_at("latest")["rules"]["tools.removed"]["members_since"]
    assert (since["AskUserQuestion"][:10], since["propose_skills"][:10]) == ("2026-05-26", "2026-11-25")


def test_an_unreadable_rule_has_its_measured_value_beside_it(rules_at):
    stale = rules_at("2026-06-14")["stale"]["nesting.max_depth"]
    assert (stale["last_value"], stale["measured"]["value"]) == (1, "unlimited")


def test_advice_can_be_followed_on_the_release_in_question(changed):
    assert "still does" not in changed("2.1.217", "2.1.219")["nesting.max_depth"]["advice"]
    assert "CLAUDE_CODE_FORK_SUBAGENT=0" in changed("2.1.300", "2.1.278")["background.tools"]["advice"]


def test_drift_says_how_late_the_page_was(cli):
    found = cli("drift", "--json").json
    lags = {(lag["release"], lag["summary"]): lag["days"] for lag in found["changes"]}
    assert lags["2.0.60", "Subagents lose AskUserQuestion"] == 172
    assert lags["2.1.217", "Subagents can no longer spawn subagents by default: depth 5 → 1"] == 2
    assert lags["2.1.116", "Subagents now get TaskStop"] is None
    assert {lag["unread"] for lag in found["changes"] if lag["release"] == "2.1.349"} == {True}
    wrong = {d["rule"]: (d["documented"], d["measured"]) for d in found["disagreements"]}
    assert wrong["limits.concurrent"] == (20, 64)
    assert "nesting.max_depth" in found["agreed"]


def test_drift_shows_where_a_page_and_the_newest_release_differ(rig, cli):
    rig.check(small(8))
    assert "nesting.max_depth: the page says 8, but v2.1.358 has 3" in cli("drift").out


def test_drift_does_not_date_what_came_before_the_pages_history(rig, cli):
    rig.check(small(3), days=360)
    lags = cli("drift", "--json").json["changes"]
    assert {(lag["before_history"], lag["days"]) for lag in lags} == {(True, None)}


@pytest.mark.parametrize("search", ["nesting depth", '"nesting depth"', "can’t be read"])
def test_search_finds_titles_quoted_words_and_curly_apostrophes(cli, search):
    assert "nesting.max_depth" in [c["rule"] for c in cli("history", "--search", search, "--json").json["changes"]]
