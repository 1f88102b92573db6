"""Plugins' manifests. `tests/test_plugin.py` holds the refusals to a real release."""

import json

import pytest

from tests.support.agents import agent
from tests.support.manifests import ACCEPTED, REFUSED, lay_out

HOOK = {"SubagentStart": [{"matcher": "helper", "hooks": [{"type": "command", "command": "true"}]}]}


@pytest.fixture
def findings(cli):
    return lambda path=".": [(f["check"], f["level"], f["path"]) for f in cli("audit", path, "--json").json["findings"]]


@pytest.mark.parametrize("name", REFUSED)
def test_nothing_of_a_plugin_with_a_refused_manifest_loads(write, findings, name):
    lay_out(write, *REFUSED[name])
    assert sorted(findings()) == [("not-loaded", "error", f"kit/{file}") for file in ("agents/a.md", "commands/go.md")]


@pytest.mark.parametrize("name", ACCEPTED)
def test_other_manifests_are_accepted(write, findings, name):
    lay_out(write, *ACCEPTED[name])
    assert findings() == []


def test_an_empty_list_of_agents_replaces_the_folder(write, findings):
    lay_out(write, {"agents": []}, {})
    assert findings() == [("not-loaded", "warning", "kit/agents/a.md")]


def test_a_manifests_settings_can_make_an_agent_the_main_one(write, findings):
    lay_out(write, {"settings": {"agent": "helper"}}, {})
    write("kit/agents/a.md", agent("tools: Read, AskUserQuestion", "Ask the user what to build."))
    assert findings() == []


def test_a_table_of_commands_names_their_files_and_their_skills(write, findings):
    lay_out(write, {"commands": {"ship": {"source": "./verbs/one.md"}, "hello": {"content": "Hello."}}}, {})
    write("kit/agents/a.md", agent("skills: [ship, hello]"))
    write("kit/verbs/one.md", 'Agent(subagent_type="helper")')
    assert findings() == [("plugin-agent-name", "warning", "kit/verbs/one.md")]


@pytest.mark.parametrize("inline", [HOOK, {"hooks": HOOK}])
def test_a_list_of_hooks_may_mix_files_and_tables(write, findings, inline):
    lay_out(write, {"hooks": ["./more.json", inline]}, {})
    write("kit/more.json", json.dumps({"hooks": HOOK}))
    assert sorted(path for _, _, path in findings()) == ["kit/.claude-plugin/plugin.json", "kit/more.json"]


@pytest.mark.parametrize(("is_enabled", "checks"), [(True, []), (False, ["missing-skill"])])
def test_an_enabled_plugin_may_supply_a_skill(write, findings, is_enabled, checks):
    write(".claude/settings.json", json.dumps({"enabledPlugins": {"kit@market": is_enabled}}))
    write(".claude/agents/a.md", agent("skills: [house-style]"))
    assert [check for check, _, _ in findings()] == checks


@pytest.mark.parametrize("path", [".", "kit"])
def test_a_copy_outside_a_plugin_does_not_excuse_a_bare_name(write, findings, path):
    lay_out(write, {}, {})
    write("agents/a.md", agent())
    write("kit/commands/go.md", 'Agent(subagent_type="helper")')
    assert findings(path) == [("plugin-agent-name", "warning", "kit/commands/go.md")]
