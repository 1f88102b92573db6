import pytest

from tests.support.agents import agent
from tests.support.pages import EXAMPLE, edited, small, with_tool_removed

GAINS_AGENT = "can now start subagents of its own: it gains the Agent tool"


@pytest.fixture
def impact(cli, write):
    write(".claude/agents/narrow.md", agent("name: narrow\ntools: Read, Edit\nmodel: opus"))
    write(".claude/agents/wide.md", agent("name: wide"))

    def between(*points):
        points = [write(f"{n}.md", point) if "\n" in point else point for n, point in enumerate(points)]
        found = cli("diff", *points, "--agents", ".", "--json").json["agents"]
        return found | {"effects": {path.rpartition("/")[2]: own for path, own in found["effects"].items()}}

    return between


def test_tools_gained_and_lost(impact):
    assert impact("2.1.170", "2.1.172")["effects"] == {"wide.md": [GAINS_AGENT]}
    assert impact("2.1.216", "2.1.217")["effects"] == {"wide.md": ["loses the Agent tool"]}
    assert (
        impact(small(), with_tool_removed("Bash"))["summary"] == "Affects 1 of your 2 agents: wide.md. One loses Bash."
    )
    lost = impact(EXAMPLE, edited("`Edit`, ", ""))
    assert (lost["effects"]["narrow.md"], len(lost["findings"])) == (["loses Edit"], 1)


def test_a_move_to_the_background_is_a_hit_and_what_it_gains_there_is_none(impact):
    assert impact("2.1.197", "2.1.198")["effects"]["narrow.md"] == ["now runs in the background"]


def test_the_projects_settings_decide_who_is_hit(impact, write):
    assert impact("2.1.250", "2.1.251")["affected"] == []
    write(".claude/settings.json", '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku", "CLAUDE_CODE_FORK_SUBAGENT": "0"}}')
    assert impact("2.1.250", "2.1.251")["effects"] == {
        "narrow.md": [
            "moves from claude-haiku-4-5-20251001 to claude-opus-5",
            "now runs at high effort (before, Claude Code set no level for it)",
        ]
    }
    assert impact("2.1.231", "2.1.232")["affected"] == []


def test_no_agent_loses_a_tool_that_it_never_had(impact):
    assert not any("Workflow" in str(own) for own in impact("2.1.140", "2.1.170")["effects"].values())


def test_what_can_not_be_assessed_is_never_said_to_affect_none(impact):
    found = impact(small(), small(extra="## More\n\nSubagents can't print."))
    assert found["not_assessed"] == ["sentences"]
    assert found["summary"] == "The effect on your agents is not assessed for edited sentences."
    assert "not assessed" not in impact(small(), small(extra="## More\n\nA subagent's row is blue."))["summary"]


def test_a_lower_limit_hits_the_prompt_that_starts_more(impact, write):
    write(".claude/commands/sweep.md", "Launch 9 subagents in parallel.")
    found = impact(small(), edited("At most 20", "At most 4", page=small()))
    assert found["effects"] == {"sweep.md": ["starts 9 subagents, of which 4 may run at once"]}


def test_a_forked_skill_is_assessed(impact, write):
    write(".claude/skills/a/SKILL.md", "---\ncontext: fork\n---\n")
    found = impact("2.1.170", "2.1.172")
    assert (found["effects"]["SKILL.md"], found["not_assessed"]) == ([GAINS_AGENT], [])


def test_a_recorded_statement_hits_only_the_files_that_are_like_its_scenario(impact, write):
    assert impact("2.1.352", "2.1.353")["affected"] == []
    write(".claude/agents/lean.md", agent("name: lean\nomitClaudeMd: true"))
    assert impact("2.1.270", "2.1.271")["effects"]["lean.md"] == ["no longer gets CLAUDE.md"]
