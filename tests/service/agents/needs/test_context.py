import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [("Follow the rules in CLAUDE.md.", "context breaks 6"), ("Read CLAUDE.md, and follow it.", "context review 1")],
)
def test_losing_claude_md_breaks_an_agent_that_is_to_follow_it_unread(write, hits, prompt, expected):
    write(AGENT, agent("omitClaudeMd: true", prompt))
    assert hits("2.1.270", "2.1.271", "context") == [expected]


def test_a_skill_with_paths_is_not_said_to_be_preloaded(cli, write, needs):
    write(".claude/skills/typed/SKILL.md", "---\ndescription: Types.\npaths: '**/*.py'\n---\n")
    write(AGENT, agent("skills: [typed]"))
    assert (cli("explain", AGENT, "--json").json["skills"], needs(AGENT, "context")) == ([], ["untried 4"])


def test_an_agent_in_a_worktree_keeps_its_git_status(cli, write, hits):
    write(AGENT, agent("isolation: worktree"))
    assert "git status" in cli("explain", AGENT, "--json").json["inherits"]
    assert hits("2.1.294", "2.1.296") == []
