"""Calls as they are predicted. Those that a real release decides are in `tests/test_rehearsals.py`."""

import json

import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"
BYPASSING = "tools: Bash\npermissionMode: bypassPermissions"


def test_with_no_command_spelled_out_a_general_one_decides(write, hits):
    write(AGENT, agent(BYPASSING))
    assert hits("2.1.266", "2.1.267") == ["calls breaks 5"]


def test_commands_that_are_spelled_out_decide_and_the_general_one_is_for_review(write, hits, needs):
    write(AGENT, agent(BYPASSING, "Run `npm test`."))
    assert (hits("2.1.266", "2.1.267"), needs(AGENT, "calls")) == (["calls review 5"], ["untried 7"])


@pytest.mark.parametrize(
    ("path", "rules", "outcome"),
    [
        ("out/a.txt", [], "holds"),
        ("out/a.txt", ["Read(out/**)"], "untried"),
        (".vscode/a.json", [], "untried"),
        ("out/summary.md", [], "fails"),
    ],
)
def test_a_recording_decides_only_a_write_that_is_like_its_own(write, needs, path, rules, outcome):
    write(".claude/settings.json", json.dumps({"permissions": {"defaultMode": "acceptEdits", "deny": rules}}))
    write(AGENT, agent("tools: Write", f"Write it to `{path}`."))
    assert needs(AGENT, "calls", "--at", "2.1.340") == [f"{outcome} 6"]


def test_a_report_quotes_the_call_and_what_an_alert_carries_does_not(write, upgrade):
    write(AGENT, agent("tools: Write\npermissionMode: bypassPermissions", "Write it to `out/sesame.txt`."))
    agents = upgrade("2.1.266", "2.1.267")["agents"]
    assert [hit["effect"] for hit in agents["hits"] if hit["breaks"]] == ["must now ask to write `out/sesame.txt`"]
    assert "sesame" not in json.dumps([agents["summary"], agents["effects"]])


def test_a_launch_needs_its_mode_to_be_taken(write, needs):
    write(AGENT, agent("tools: Agent", 'Agent(subagent_type="Plan", mode="acceptEdits")'))
    assert needs(AGENT, "calls", "--at", "2.1.340") == ["fails 6"]


@pytest.mark.parametrize(
    ("fields", "prompt", "source"),
    [
        ("tools: Bash", "Run `mv <plan> done/`.", "line 6"),
        ("tools: Bash", "Put old plans away with `mv`.", "line 6"),
        ("tools: Write", "Save the dumps under `out/`.", "line 6"),
        ("tools: Bash\nskills: [tidy]", "Tidy up.", "the skill `tidy`"),
        ("tools: WebFetch, mcp__shop__order", "Restock.", "`WebFetch`, `mcp__shop__order`"),
        ("tools: Read", "Run `mv <plan> done/`.", None),
        ("tools: Bash", "Run `make all`. Look at what `make all` prints.", None),
    ],
)
def test_calls_that_are_not_spelled_out_are_named_as_untried(write, upgrade, fields, prompt, source):
    write(".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nRun `make clean`.")
    write(AGENT, agent(fields, prompt))
    untried = upgrade("2.1.356", "2.1.357")["agents"]["untried"]
    reasons = [need["reason"] for need in untried if (need["line"], need["kind"]) == (4, "calls")]
    assert [reason.partition(" come of ")[2].partition(". ")[0] for reason in reasons] == ([source] if source else [])
