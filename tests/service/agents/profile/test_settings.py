"""What Claude Code's settings do to a predicted profile."""

import json

import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}},
        {"availableModels": ["sonnet"]},
        {"modelOverrides": {"claude-opus-5": "mine"}},
        {"model": "opusplan"},
    ],
)
def test_what_only_the_program_can_tell_is_unknown_offline(cli, write, settings):
    write(".claude/settings.json", json.dumps(settings))
    profile = cli("explain", write(AGENT, agent()), "--json").json["profile"]
    assert profile["model"] is None
    assert "--measure" in profile["reasons"]["model"]
    assert cli("diff", "2.1.353", "2.1.354", "--agents", ".", "--json").json["verdict"] == "unknown"


def test_an_empty_variable_is_unset(cli, write):
    write(".claude/settings.json", '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "", "CLAUDE_CODE_USE_BEDROCK": ""}}')
    assert "opus" in cli("explain", write(AGENT, agent()), "--json").json["profile"]["model"]
