"""Hooks as they are read and predicted. Those that a real release fires are in `tests/test_rehearsals.py`."""

import json
from pathlib import Path

import pytest

from service.agents.files.hooks import hooks_in
from service.agents.workspace import read_workspaces
from service.settings.audit import AuditSettings
from tests.support.agents import agent
from tests.support.notes import changelog
from tests.support.pages import small

AGENT = ".claude/agents/helper.md"
GUARD = (
    "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: ./guard.sh"
)


def settings(event, command):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}, indent=2)


def test_an_agents_guard_that_stops_firing_breaks_only_where_the_project_runs(write, hits):
    write(AGENT, agent(GUARD))
    assert hits("2.1.217", "2.1.218", "hooks") == []
    write(".ruledrift.toml", '[audit]\nsessions = ["interactive", "untrusted"]')
    assert hits("2.1.217", "2.1.218", "hooks", "context") == ["hooks breaks 9"]


def test_each_hook_is_untried_at_the_file_that_declares_it(write, upgrade):
    write(AGENT, agent(GUARD))
    write(".claude/settings.json", settings("SubagentStop", "./after.sh"))
    write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    write("kit/skills/a/SKILL.md", "---\ndescription: Helps.\n---\n")
    write("kit/hooks/hooks.json", settings("SubagentStart", "./before.sh"))
    untried = upgrade("2.1.356", "2.1.357")["agents"]["untried"]
    assert sorted((need["path"], need["line"], need["kind"]) for need in untried) == [
        (AGENT, 9, "hooks"),
        (".claude/settings.json", 8, "hooks"),
        ("kit/hooks/hooks.json", 8, "hooks"),
    ]


def test_a_note_on_a_hooks_event_is_for_review(write, site, cli, hits):
    write(AGENT, agent())
    write(".claude/settings.json", settings("SubagentStop", "./after.sh"))
    site.serve(small())
    site.changelog = changelog({"2.1.357": ["A SubagentStop hook can no longer end a subagent"], "2.1.356": ["Fixes"]})
    cli("check")
    assert hits("2.1.356", "2.1.357") == ["None review 8"]


def test_the_fields_that_a_script_names_are_read_inside_the_project_only(write):
    write(f"repo/{AGENT}", agent())
    write("repo/.claude/settings.json", settings("PreToolUse", '"$CLAUDE_PROJECT_DIR"/guard.py ../outside.py'))
    write("repo/guard.py", '# checks agent_type\nif event["tool_input"].get("resume"): print("another mode")')
    write("outside.py", "event.tool_response")
    (workspace,) = read_workspaces([Path("repo")], AuditSettings())
    (hook,) = hooks_in(workspace.hook_files[0])
    assert hook.named_fields & {"tool_input", "resume", "agent_type", "mode", "tool_response"} == {
        "tool_input",
        "resume",
    }


@pytest.mark.parametrize(
    "command", ['cd "$CLAUDE_PROJECT_DIR/hooks" && python3 guard.py', "python3 -m hooks.guard", "sh hooks/wrapper.sh"]
)
def test_a_script_is_found_however_it_is_started(write, command):
    write(AGENT, agent())
    write(".claude/settings.json", settings("PreToolUse", command))
    write("hooks/wrapper.sh", 'python3 "$(dirname "$0")/guard.py"')
    write("hooks/guard.py", '"""Ignores\nagent_type."""\nevent["tool_input"]')
    (workspace,) = read_workspaces([Path()], AuditSettings())
    (hook,) = hooks_in(workspace.hook_files[0])
    assert hook.named_fields & {"tool_input", "agent_type"} == {"tool_input"}
