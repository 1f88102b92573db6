"""What `explain` says of built-in agents and of the main agent."""

from tests.support.agents import agent

AGENT, SKILL = ".claude/agents/helper.md", ".claude/skills/a/SKILL.md"


def test_a_projects_own_explore_is_explained_as_its_own(cli, write):
    write(".claude/agents/explore.md", "---\nname: Explore\ndescription: Looks.\ntools: Read\nmodel: haiku\n---\n")
    found = cli("explain", "Explore", "--json").json
    assert "haiku" in found["profile"]["model"]
    assert [fate["tool"] for fate in found["tools"]] == ["Read"]


def test_what_explore_lacks_is_not_blamed_on_the_release(cli):
    reasons = {fate["tool"]: fate["reason"] for fate in cli("explain", "Explore", "--json").json["tools"]}
    assert reasons["Write"] == "is not among the tools of Explore"


def test_the_main_agent_preloads_no_skill(cli, write):
    write(".claude/settings.json", '{"agent": "helper"}')
    write(SKILL, "---\nname: a\ndescription: b\n---\n")
    assert cli("explain", write(AGENT, agent("skills: [a]")), "--json").json["skills"] == []
