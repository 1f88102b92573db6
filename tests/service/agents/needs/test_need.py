"""What holds for every kind of need."""

import json
import random

import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"
RELEASES = ["2.1.207", "2.1.216", "2.1.217", "2.1.250", "2.1.266", "2.1.267", "2.1.299", "2.1.358"]
FIELDS = ["hooks: []", "model: haiku", "effort: high", "permissionMode: bypassPermissions", "tools: Agent, Grep, Bash"]
PROMPTS = ["Run `make`.", "Write it to `out/a.txt`.", "Spawn 30 subagents in parallel.", "Use TaskCreate for steps."]


@pytest.mark.parametrize("seed", range(12))
def test_an_upgrade_breaks_a_kind_of_need_just_where_explain_sees_one_go_from_holding_to_failing(
    cli, write, upgrade, seed
):
    chance = random.Random(seed)
    write(".ruledrift.toml", f"[audit]\nsessions = {json.dumps([chance.choice(['interactive', 'headless'])])}")
    write(AGENT, agent("\n".join(chance.sample(FIELDS, 2)), "\n".join(chance.sample(PROMPTS, 2))))
    old, new = sorted(chance.sample(RELEASES, 2))

    def with_outcome(release, outcome):
        needs = cli("explain", AGENT, "--at", release, "--json").json["needs"]
        return {(need["kind"], need["reason"].partition(". ")[0]) for need in needs if need["outcome"] == outcome}

    lost = {kind for kind, _ in with_outcome(old, "holds") & with_outcome(new, "fails")}
    breaking = {hit["field"] or "place" for hit in upgrade(old, new)["agents"]["hits"] if hit["breaks"]}
    assert breaking == lost


def test_the_headline_counts_the_needs_and_one_line_says_what_was_not_tried(cli, write, upgrade):
    write(AGENT, agent("tools: Bash", "Run `make check`."))
    report = cli("diff", "2.1.356", "2.1.357", "--agents", ".").out
    assert "2 of 3 needs could be tried." in report.partition("\n")[0]
    assert "Not tried: 1 call. --measure" in report
    (untried,) = upgrade("2.1.356", "2.1.357")["agents"]["untried"]
    assert (untried["path"], untried["line"], untried["kind"]) == (AGENT, 6, "calls")
    assert f"{AGENT}:6 It needs to run `make check`" in cli("diff", "2.1.356", "2.1.357", "--agents", ".", "--all").out


def test_a_handout_that_nothing_leads_to_has_no_needs(write, upgrade):
    write(".claude/skills/a/SKILL.md", "---\ndescription: Sweeps.\n---\nSweep the floor.")
    write(".claude/skills/a/old.md", "---\ncontext: fork\n---\nSpawn 30 subagents in parallel.")
    write(".claude/skills/a/huge.md", "word " * 300_000)
    assert upgrade("2.1.216", "2.1.218")["verdict"] == "review"
    write(".claude/skills/a/SKILL.md", "---\ndescription: Sweeps.\n---\nFollow old.md.")
    assert [hit["line"] for hit in upgrade("2.1.216", "2.1.218")["agents"]["hits"] if hit["breaks"]] == [4]


@pytest.mark.parametrize(("written", "cause"), [('["headles"]', "headless"), ("[]", "at least one")])
def test_a_wrong_list_of_sessions_is_refused(cli, write, written, cause):
    write(AGENT, agent())
    write(".ruledrift.toml", f"[audit]\nsessions = {written}")
    run = cli("audit", ".")
    assert (run.code, "audit.sessions" in run.err, cause in run.err) == (2, True, True)


def test_explain_names_a_variable_of_the_shell_that_would_change_its_answer(cli, write, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SUBAGENT_MODEL", "haiku")
    found = cli("explain", write(AGENT, agent()), "--json").json
    assert "opus" in found["profile"]["model"]
    assert any("Your shell sets" in note and "CLAUDE_CODE_SUBAGENT_MODEL" in note for note in found["notes"])
