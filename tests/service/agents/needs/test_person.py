from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


def test_a_question_fails_unless_the_project_says_that_it_is_none(write, needs):
    assert needs(write(AGENT, agent(prompt="Ask the user for a name.")), "person") == ["fails 6"]
    assert (
        needs(write(AGENT, agent(prompt="Ask the user for a name. <!-- ruledrift: ignore asks-user -->")), "person")
        == []
    )
