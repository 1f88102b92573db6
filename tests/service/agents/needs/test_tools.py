import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


@pytest.mark.parametrize(
    ("fields", "prompt", "expected"),
    [
        ("tools: Read, Agent", "Do the work.", "tools breaks 4"),
        ("", "Use the Agent tool for each part.", "tools breaks 6"),
        ("", "Do the work.", "tools review 1"),
    ],
)
def test_a_lost_tool_breaks_only_a_file_that_lists_or_uses_it(write, hits, fields, prompt, expected):
    write(AGENT, agent(fields, prompt))
    assert hits("2.1.216", "2.1.217", "tools") == [expected]


def test_one_of_several_tools_will_do(write, needs):
    write(AGENT, agent("disallowedTools: WebSearch", "Use WebSearch or Read to check."))
    assert "holds 6" in needs(AGENT, "tools")


def test_a_plugins_agent_with_an_initial_prompt_is_meant_as_the_main_conversation(write, hits):
    write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    write("kit/agents/helper.md", agent("tools: Read, TaskCreate\ninitialPrompt: Go"))
    assert hits("2.1.195", "2.1.198", "tools") == []
