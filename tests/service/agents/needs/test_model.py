import json

import pytest

from tests.support.agents import agent

AGENT = ".claude/agents/helper.md"


def settings(**variables):
    return json.dumps({"env": variables})


def test_an_alias_that_moves_on_breaks_nothing_whatever_another_alias_stands_for(write, hits):
    write(AGENT, agent("model: sonnet"))
    write(".claude/settings.json", settings(ANTHROPIC_DEFAULT_HAIKU_MODEL="claude-sonnet-5"))
    assert hits("2.1.283", "2.1.284", "model") == ["model review 4"]


def test_leaving_the_model_that_the_settings_give_subagents_breaks(write, hits):
    write(AGENT, agent("model: opus"))
    write(".claude/settings.json", settings(CLAUDE_CODE_SUBAGENT_MODEL="haiku"))
    assert hits("2.1.250", "2.1.251", "model") == ["model breaks 4"]


@pytest.mark.parametrize(("release", "findings"), [("2.1.250", ["unmet-need warning 4"]), ("2.1.251", [])])
def test_the_audit_finds_a_model_that_the_settings_override(write, found, release, findings):
    write(".claude/settings.json", settings(CLAUDE_CODE_SUBAGENT_MODEL="haiku"))
    assert found(agent("model: opus"), "--at", release, name=AGENT) == findings


def test_an_alias_that_the_settings_point_elsewhere_holds(write, needs):
    write(".claude/settings.json", settings(ANTHROPIC_DEFAULT_OPUS_MODEL="claude-sonnet-5"))
    assert needs(write(AGENT, agent("model: opus")), "model") == ["holds 4"]
