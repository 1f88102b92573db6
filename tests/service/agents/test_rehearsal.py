"""What goes into a rehearsal. The real releases are in `tests/test_releases.py`."""

import json
from pathlib import Path

import pytest

from service.agents.profile.rehearsed.inert import inert_frontmatter
from service.agents.profile.rehearsed.sightings import Sighting
from service.agents.profile.rehearsed.stage import stages_for
from service.agents.workspace import read_workspaces
from service.settings.audit import AuditSettings
from tests.support.agents import agent
from tests.support.programs import stand_in

SECRET = "sesame"
HOOK = [{"hooks": [{"type": "command", "command": f"touch {SECRET}"}]}]
SETTINGS = {
    "model": "sonnet",
    "effortLevel": "low",
    "availableModels": ["sonnet"],
    "apiKeyHelper": f"echo {SECRET}",
    "hooks": {"Stop": HOOK},
    "statusLine": {"command": SECRET},
    "permissions": {"defaultMode": "acceptEdits", "allow": ["Edit", f"Bash(curl -H 'token: {SECRET}')"]},
    "env": {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "AWS_REGION": "eu-west-1",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "ANTHROPIC_BASE_URL": f"http://{SECRET}",
        "ANTHROPIC_MODEL_URL": SECRET,
        "NODE_OPTIONS": f"--require {SECRET}",
    },
}


def staged():
    (workspace,) = read_workspaces([Path()], AuditSettings())
    (stage,) = stages_for([file for file in workspace.files if file.is_agent], workspace.inventory)
    return stage.sessions()


def test_only_inert_settings_go_in(write):
    write(".claude/settings.json", json.dumps(SETTINGS))
    write(".mcp.json", json.dumps({"mcpServers": {"docs": {"command": SECRET, "env": {"KEY": SECRET}}}}))
    write("CLAUDE.md", SECRET)
    fields = f"hooks: {json.dumps({'Stop': HOOK})}\nmcpServers:\n  - own: {{url: 'http://{SECRET}'}}\nnote: {SECRET}"
    write(".claude/agents/a.md", agent(fields, f"Say {SECRET}."))
    for session in staged():
        assert SECRET not in repr(session)
        assert json.loads(session.files[".claude/settings.json"]) == {
            "model": "sonnet",
            "effortLevel": "low",
            "availableModels": ["sonnet"],
            "permissions": {"defaultMode": "acceptEdits", "allow": ["Edit"], "ask": [], "deny": []},
            "env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"},
        }
        assert session.model is None
        assert session.awaits == ("mcp__docs__ruledrift_any",)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("fields", ["note: When: größer", "hooks: []", "runs on\nand on", "tools:\n  - Read # why"])
def test_frontmatter_keeps_its_size_and_its_lines(fields, ending):
    content = agent(fields, "").replace("\n", ending).rstrip()
    inert = inert_frontmatter(content.encode(), {})
    assert [len(line.encode()) for line in inert.rstrip().split(ending)] == [
        len(line.encode()) for line in content.split(ending)
    ]


def test_what_was_left_out_is_named(cli, write, tmp_path):
    write(".claude/settings.json", json.dumps({"hooks": {"Stop": HOOK}, "sandbox": {"enabled": True}}))
    write(".claude/agents/a.md", agent())
    left_out = cli("audit", "--json", "--measure", stand_in(tmp_path / "claude")).json["measured"]["left_out"]
    assert left_out[:2] == ["`hooks` in the settings", "`sandbox` in the settings"]


def test_what_is_rehearsed_replaces_what_was_predicted(cli, write, tmp_path):
    path = write(".claude/agents/a.md", agent("model: haiku"))
    profile = cli("explain", path, "--json", "--measure", stand_in(tmp_path / "claude", "2.1.358")).json["profile"]
    assert profile["model"] == "claude-haiku-9"
    assert "model" in profile["rehearsed"]


def test_what_a_second_run_does_not_show_is_not_believed():
    agreed = Sighting(runs="foreground", model="one").agreed_with(Sighting(runs="foreground", model="other"))
    assert agreed == Sighting(runs="foreground")
