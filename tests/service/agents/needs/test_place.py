import pytest

from tests.support.agents import agent

COMMAND = ".claude/commands/a.md"


@pytest.mark.parametrize(
    ("text", "breaks"),
    [
        ("Launch the planner agent in the foreground.", True),
        ("Launch a subagent. You need its result in the same turn.", True),
        ("Launch the planner agent with `run_in_background: false`.", True),
        ("Launch the planner agent synchronously.", True),
        ("Start a subagent, and use its findings within the current turn.", True),
        ("Call Bash with `run_in_background: false`.", False),
        ("---\ndisallowed-tools: Task\n---\nAgent(subagent_type='Plan', run_in_background=false)", False),
        ("Launch the planner agent, and wait for its plan.", False),
        ("Launch all three agents in the same turn.", False),
        ("Do not run the agent in the foreground.", False),
        ("Run the server in the foreground.", False),
        ("Start the server in the foreground, then launch the Explore agent.", False),
        ("Foreground agents block, so launch the planner agent in the background.", False),
        ("Launch the planner subagent, and keep working in the foreground.", False),
        ("Have the planner agent run `make` in the foreground.", False),
        ("Bad:\n\n```\nTask(subagent_type='Plan', run_in_background=false)\n```", False),
        ("# WRONG - it blocks the agent\nAgent(run_in_background=false)", False),
        ("Launch the planner agent with the brief in the foreground.", True),
        ("Launch the planner agent, and run it in the foreground.", True),
        ("Subagents must run in the foreground.", True),
        ("Use a foreground subagent for the plan.", True),
    ],
)
def test_waiting_for_a_later_turn_is_fine_and_needing_the_same_one_is_not(write, hits, text, breaks):
    write(COMMAND, text)
    assert hits("2.1.231", "2.1.232") == ["None breaks 1"] * breaks


def test_a_headless_project_is_not_stopped_for_an_interactive_change(write, hits):
    write(COMMAND, "Launch the planner agent in the foreground.")
    write(".claude/skills/a/SKILL.md", "---\ncontext: fork\n---\nOutline it.")
    write(".ruledrift.toml", '[audit]\nsessions = ["headless"]')
    assert [hit for hit in hits("2.1.217", "2.1.232") if "breaks" in hit] == []


def test_a_number_in_a_products_name_is_no_count_of_subagents(found):
    assert found("Build it using the Office 365 Agents Toolkit.", name=COMMAND) == []


def test_explain_says_how_long_a_print_session_waits(cli, write):
    path = write(".claude/agents/a.md", agent())
    assert "ten minutes" in cli("explain", path).out
    write(".claude/settings.json", '{"env": {"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "90000"}}')
    assert "at most 90 s" in cli("explain", path, "--json").json["print_wait"]


def test_an_agent_that_could_launch_nothing_loses_no_foreground(write, hits):
    write(".claude/agents/a.md", agent("tools: Agent", 'Agent(subagent_type="Plan", run_in_background=false)'))
    assert "None breaks 6" in hits("2.1.219", "2.1.232")
    assert "None breaks 6" not in hits("2.1.217", "2.1.232")


@pytest.mark.parametrize(
    ("fields", "prompt", "sessions", "is_noted"),
    [
        ("tools: Agent", "Launch a subagent, and wait for its result.", "headless", True),
        ("tools: Agent", "Launch a subagent, and wait for its result.", "interactive", False),
        ("tools: Agent", "Launch a subagent in the foreground.", "headless", False),
        ("tools: Agent\n# ruledrift: main", "Launch a subagent.", "headless", False),
        ("tools: Read", "Launch a subagent.", "headless", False),
    ],
)
def test_a_headless_subagent_may_not_hear_from_its_own_subagent(cli, write, fields, prompt, sessions, is_noted):
    write(".ruledrift.toml", f'[audit]\nsessions = ["{sessions}"]')
    write(".claude/agents/a.md", agent(fields, prompt))
    findings = cli("audit", ".", "--json").json["findings"]
    assert [found["level"] for found in findings if found["check"] == "nested-result"] == ["note"] * is_noted


@pytest.mark.parametrize(
    ("text", "breaks"),
    [
        ("Then look at TaskOutput.", True),
        ("# Never use TaskOutput\n\nTaskOutput floods the context.", False),
        ("TaskOutput floods the context.\n\nWrong:\n```\nTaskOutput(id)\n```", False),
        ("Never poll TaskOutput in a loop. \n\nUse the TaskOutput tool once, at the end.", True),
    ],
)
def test_a_warning_against_a_tool_is_no_use_of_it(write, hits, text, breaks):
    write(COMMAND, text)
    assert any("breaks" in hit for hit in hits("2.1.276", "2.1.277")) is breaks
