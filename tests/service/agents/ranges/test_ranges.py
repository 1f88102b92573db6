"""`audit --at OLD..NEW`, on the bundled recordings."""

import json
import random

import pytest

from scrapers.release_number import Release
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.programs import stand_in

RECORDED = [found.release for found in read_bundle().measurements]
LEAD = agent("tools: Read, Agent", "Use the Agent tool to start a subagent for each folder.")
FILE = "plugin/.claude/agents/lead.md"


def spans(answer):
    return [(span["from"], span["to"], span["verdict"]) for span in answer.json["spans"]]


def test_it_names_the_releases_that_work_and_the_line_that_fails_on_the_others(cli, write):
    write(FILE, LEAD)
    answer = cli("audit", "plugin", "--at", "2.1.198..latest")
    sentence = "It works on 2.1.198 to 2.1.216, and from 2.1.219; on 2.1.217 and 2.1.218, `lead.md:4` can't delegate."
    assert (answer.code, sentence in answer.out) == (1, True)
    assert "It needs its subagent's result" in answer.out
    assert "Predicted from the recordings" in answer.out
    assert cli("audit", "plugin", "--at", "2.1.219..").code == 0
    assert "It works on 2.1.219 to 2.1.225." in cli("audit", "plugin", "--at", "v2.1.219..v2.1.225").out


def test_what_fails_on_all_is_found_once_and_what_fails_on_the_newest_is_not_told_twice(cli, write):
    write(FILE, agent("tools: Read, Agent, Workflow"))
    answer = cli("audit", "plugin", "--at", "2.1.215..2.1.218", "--json")
    assert spans(answer) == [("2.1.215", "2.1.216", "works"), ("2.1.217", "2.1.218", "fails")]
    assert [finding["subject"] for finding in answer.json["findings"]] == ["Workflow"]
    assert [failure["releases"] for failure in answer.json["failures"]] == [["2.1.217", "2.1.218"]]


def test_an_error_on_every_release_exits_1_as_usual(cli, write):
    write(FILE, agent("tools: Read, AskUserQuestion", "Ask the user which one."))
    answer = cli("audit", "plugin", "--at", "2.1.219..2.1.225", "--json")
    assert (answer.code, spans(answer)) == (1, [("2.1.219", "2.1.225", "works")])


def test_a_need_that_no_release_is_known_to_meet_is_a_finding_also_where_the_newest_lacks_it(cli, write):
    write(FILE, agent("tools: Read, AskUserQuestion\nhooks: []", "Ask the user which one."))
    answer = cli("audit", "plugin", "--at", "2.1.250..2.1.257", "--json").json
    (finding,) = [finding for finding in answer["findings"] if finding["check"] == "asks-user"]
    assert finding["message"].startswith("On 2.1.250 to 2.1.252: ")
    assert answer["summary"].startswith("Apart from 2 findings, it works on 2.1.250 to 2.1.252;")


def test_each_reason_goes_with_its_own_releases(cli, write):
    write(FILE, agent("tools: Read, TaskCreate"))
    failures = cli("audit", "plugin", "--at", "2.1.197..2.1.240", "--json").json["failures"]
    reasons = {release: failure["reason"] for failure in failures for release in failure["releases"]}
    assert ("background" in reasons["2.1.200"], "not offered" in reasons["2.1.240"]) == (True, True)


def test_no_failing_release_is_cut_from_a_long_list(cli, write):
    write(FILE, LEAD)
    summary = cli("audit", "plugin", "--at", "2.0.60..2.1.220", "--json").json["summary"]
    assert "on the recorded releases from 2.0.60 to 2.1.170, 2.1.217 and 2.1.218, `lead.md:4` can't" in summary


def test_hooks_of_a_plugin_that_do_not_parse_leave_it_unknown(cli, write):
    write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    write("kit/agents/a.md", agent("tools: Read"))
    write("kit/hooks/hooks.json", "{")
    answer = cli("audit", "kit", "--at", "2.1.219..2.1.221", "--json")
    assert spans(answer) == [("2.1.219", "2.1.221", "unknown")]
    assert [finding["check"] for finding in answer.json["findings"]] == ["unreadable-file"]


def test_a_release_with_no_recording_is_unknown_and_one_that_npm_never_had_is_left_out(cli, write):
    write(FILE, agent("tools: Read"))
    answer = cli("audit", "plugin", "--at", "2.1.182..2.1.231", "--json")
    assert answer.code == 1
    assert spans(answer) == [
        ("2.1.182", "2.1.182", "works"),
        ("2.1.183", "2.1.196", "unknown"),
        ("2.1.197", "2.1.231", "works"),
    ]
    assert spans(cli("audit", "plugin", "--at", "9.0.0..9.0.5", "--json")) == [("9.0.0", "9.0.5", "unknown")]


def test_the_numbers_between_two_recordings_of_ones_own_are_unknown(cli, env, write):
    write(FILE, agent("tools: Read"))
    env(BUNDLED_HISTORY="false", SANDBOX="false")
    for version in ("9.0.0", "9.0.3"):
        cli("measure", stand_in(write("claude", ""), version))
    answer = cli("audit", "plugin", "--at", "9.0.0..9.0.3", "--json")
    assert spans(answer) == [("9.0.0", "9.0.0", "works"), ("9.0.1", "9.0.2", "unknown"), ("9.0.3", "9.0.3", "works")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("settings.json", "{"),
        ("settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'),
        ("agents/b.md", "a" * 2**21),
    ],
    ids=["settings", "provider", "size"],
)
def test_what_can_not_be_predicted_works_nowhere(cli, write, path, text):
    write(FILE, agent("tools: Read"))
    write(f"plugin/.claude/{path}", text)
    answer = cli("audit", "plugin", "--at", "2.1.219..2.1.221", "--json")
    assert (answer.code, spans(answer)) == (1, [("2.1.219", "2.1.221", "unknown")])


def test_a_failure_is_an_error_in_the_formats_for_ci_and_can_be_ignored(cli, write):
    write(FILE, LEAD)
    command = ("audit", "plugin", "--at", "2.1.216..2.1.219")
    result, note = json.loads(cli(*command, "--format", "sarif").out)["runs"][0]["results"]
    assert (result["level"], "On 2.1.217 and 2.1.218" in result["message"]["text"]) == ("error", True)
    assert (note["level"], note["ruleId"]) == ("note", "nested-result")
    assert f"::error file={FILE},line=4" in cli(*command, "--format", "github").out
    assert cli(*command, "--fail-on", "never").code == 0
    write(FILE, f"{LEAD}\n<!-- ruledrift: ignore {result['ruleId']} -->\n")
    assert cli(*command).code == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["2.1.219..2.1.198"], "v2.1.219 comes after"),
        (["2026-06-01..latest"], "'2026-06-01' names none"),
        (["..2.1.219"], "starts at"),
        (["2.1.230..2.1.230"], "published"),
        (["2.1.198..2.1.219", "--fix"], "one release"),
        (["2.1.198..2.1.219", "--measure"], "one release"),
    ],
)
def test_a_bad_range_is_refused_with_its_cause(cli, write, arguments, words):
    write(FILE, LEAD)
    answer = cli("audit", "plugin", "--at", *arguments)
    assert (answer.code, words in answer.err) == (2, True)


@pytest.mark.parametrize("seed", range(3))
def test_a_release_fails_wherever_a_move_to_it_breaks_the_file(cli, write, seed):
    chance = random.Random(seed)
    tools = chance.sample(["Agent", "CronCreate", "TaskCreate", "TodoWrite", "ScheduleWakeup", "WebFetch"], 2)
    write(FILE, agent(f"tools: Read, {', '.join(tools)}"))
    releases = sorted(chance.sample(RECORDED[2:40], 2) + chance.sample(RECORDED[40:], 1))
    answer = cli("audit", "plugin", "--at", f"{releases[0]}..{releases[-1]}", "--json")
    failing = {Release(release) for failure in answer.json["failures"] for release in failure["releases"]}
    moves = [(old, new) for old in releases for new in releases if old != new]
    broken = {
        new for old, new in moves if cli("diff", old, new, "--agents", "plugin", "--json").json["verdict"] == "breaks"
    }
    assert broken
    assert broken <= failing
