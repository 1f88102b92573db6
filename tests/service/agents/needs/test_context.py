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


@pytest.mark.parametrize(
    ("prompt", "is_needed"),
    [
        ("Review the diff, and follow CLAUDE.md.", True),
        ("Check each name. Stick to the conventions of `CLAUDE.md`.", True),
        ("The rules in CLAUDE.md must be followed.", True),
        ("Don't read CLAUDE.md again; just obey CLAUDE.md as you know it.", True),
        ("Read and follow CLAUDE.md.", False),
        ("Follow CLAUDE.md. Read it first.", False),
        ("Follow CLAUDE.md.\n\nRead these first:\n- README.md\n- CLAUDE.md", False),
        ("Never follow CLAUDE.md.", False),
        ("Write the following into CLAUDE.md.", False),
    ],
)
def test_an_agent_needs_claude_md_if_it_is_to_follow_it_without_reading_it(write, needs, prompt, is_needed):
    write(AGENT, agent("omitClaudeMd: true", prompt))
    assert needs(AGENT, "context") == ["fails 6"] * is_needed


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Use the Explore subagent to list the routes; it will follow CLAUDE.md.", 1),
        ("Start a Plan agent.\n\nTell it to respect the layout in CLAUDE.md.", 3),
        ("Launch the `helper` agent, which must obey CLAUDE.md.", 1),
        ('```\nAgent(\n  prompt="List the routes. Follow CLAUDE.md.",\n  subagent_type="Explore"\n)\n```', 3),
        ("Start a general-purpose agent; it will follow CLAUDE.md.", None),
        ("Start the `reader` agent; it will follow CLAUDE.md.", None),
        ("Start an Explore agent. Then follow CLAUDE.md when you edit.", None),
        ("Start an Explore agent, and tell it to read CLAUDE.md. It must follow CLAUDE.md.", None),
        ("Start an Explore agent. It must follow CLAUDE.md, so paste CLAUDE.md into its task.", None),
        ("Use the Explore agent to find it, then fix it yourself following CLAUDE.md.", None),
        ("Use the Explore agent to find it. Follow the layout in CLAUDE.md when you edit.", None),
        ("Explore agents don't follow CLAUDE.md.", None),
        ("Start an Explore agent.\n\n## Build\n\nStart a subagent. It must follow CLAUDE.md.", None),
        ("Start an Explore agent.\n\nThen start another subagent. It must follow CLAUDE.md.", None),
    ],
)
def test_a_launched_agent_that_is_to_follow_claude_md_must_get_it(cli, write, text, line):
    write(AGENT, agent("omitClaudeMd: true"))
    write(".claude/agents/reader.md", agent("omitClaudeMd: true", "Read CLAUDE.md.").replace("helper", "reader"))
    write(".claude/commands/go.md", text)
    findings = cli("audit", ".", "--json").json["findings"]
    assert [(found["check"], found["line"]) for found in findings] == ([("unmet-need", line)] if line else [])
    assert all("into the task" in found["fix"] for found in findings)


def test_losing_claude_md_breaks_the_command_that_counts_on_it(write, upgrade):
    write(AGENT, agent("omitClaudeMd: true"))
    write(".claude/commands/go.md", "Launch the helper agent. It will follow CLAUDE.md.")
    hits = upgrade("2.1.270", "2.1.271")["agents"]["hits"]
    assert [hit["path"] for hit in hits if hit["breaks"]] == [".claude/commands/go.md"]
