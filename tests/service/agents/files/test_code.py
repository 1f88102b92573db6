"""Agents that a program defines, which no audit can read."""


def test_agents_in_code_are_named_and_the_verdict_is_never_clear(cli, write):
    write("app.py", "from claude_agent_sdk import AgentDefinition\n")
    assert "Not checked: the agents that are defined in code, in app.py" in cli("audit", ".").out
    answer = cli("diff", "2.1.356", "2.1.357", "--agents", ".", "--json").json
    assert answer["verdict"] == "review"
    assert "app.py" in answer["not_checked"][0]
