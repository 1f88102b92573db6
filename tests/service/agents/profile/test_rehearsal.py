"""What goes into a rehearsal. The real releases are in `tests/test_rehearsals.py`."""

import json
import random
from pathlib import Path

import pytest
import yaml

from service.agents.files.definition import read_definition
from service.agents.files.discovery import Location
from service.agents.files.project import Project
from service.agents.profile.rehearsed.inert import inert_frontmatter, why_unfaithful
from service.agents.profile.rehearsed.observed import Observed
from service.agents.profile.rehearsed.stage import stages_for
from service.agents.reliance import Reliance
from service.agents.workspace import read_workspaces
from service.settings.audit import AuditSettings, SessionKind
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
        "CLAUDE_AGENT_SECRET": SECRET,
        "CLAUDE_AGENT_WORD": SECRET,
        "CLAUDE_CODE_SHELL_PREFIX": SECRET,
        "NODE_OPTIONS": f"--require {SECRET}",
    },
}


def staged():
    (workspace,) = read_workspaces([Path()], AuditSettings())
    cast = [Reliance(file, frozenset()) for file in workspace.files if file.is_agent]
    (stage,) = stages_for(cast, workspace.inventory, is_sandboxed=True)
    return list(map(stage.session, SessionKind))


def inert(content):
    return inert_frontmatter(content.encode(), lambda _: "stand-in", lambda _: {"command": "stand-in"})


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
    assert [len(line.encode()) for line in inert(content).rstrip().split(ending)] == [
        len(line.encode()) for line in content.split(ending)
    ]


def test_a_long_rule_goes_in_only_if_it_could_match_a_command_that_does(write):
    rules = ['Bash(git commit -m "wip")', f'Bash(git commit -m "{SECRET}")']
    write(".claude/settings.json", json.dumps({"permissions": {"allow": rules}}))
    write(".claude/agents/a.md", agent(prompt='Run `git commit -m "wip"`.'))
    assert json.loads(staged()[0].files[".claude/settings.json"])["permissions"]["allow"] == rules[:1]


ENTRIES = [
    "Read",
    "Edit(src/**/*.{ts,tsx})",
    "Bash(a && b)",
    'Bash(git commit -m "fix: a")',
    "Bash(command:*)",
    "é",
    "#1",
]
HOSTILE = ["x, hooks: {Stop: [{hooks: [{type: command, command: sesame}]}]}", "&a sesame", "*a", '"\\x68ooks": sesame']


@pytest.mark.parametrize("seed", range(5))
def test_the_copy_parses_to_the_originals_values_but_for_what_is_left_out(seed):
    chance = random.Random(seed)
    for _ in range(60):
        entries = chance.sample(ENTRIES, 3)
        kept = {"name": "a", "tools": chance.choice([entries, ", ".join(entries)]), "paths": "*.{a,b}", "maxTurns": 20}
        left_out = {"description": SECRET, "hooks": {"Stop": HOOK}, "mcpServers": [{"own": {"command": SECRET}}]}
        fields = list((kept | left_out).items())
        chance.shuffle(fields)
        style = {"default_style": chance.choice([None, "'"]), "allow_unicode": True, "width": 1000, "sort_keys": False}
        written = yaml.safe_dump(dict(fields), **style).replace("!!int '20'", "20")
        copy = inert(f"---\n{written}---\n".replace("\n", chance.choice(["\n", "\r\n"])))
        copied = yaml.safe_load(copy.strip().strip("-"))
        assert {key: copied[key] for key in kept} == kept
        assert (copied.keys(), SECRET in copy) == (dict(fields).keys(), False)


@pytest.mark.parametrize("value", HOSTILE)
def test_a_field_that_could_hide_something_to_run_is_masked_and_the_file_is_not_rehearsed(value):
    content = agent(f"tools: [Read, {value}]")
    file = read_definition(Location(Path("a.md"), Path(), None), AuditSettings(), Project(), content.encode())
    assert SECRET not in inert(content)
    assert why_unfaithful(file, inert(content)) or SECRET not in value


def test_what_was_left_out_is_named(cli, write, tmp_path):
    write(".claude/settings.json", json.dumps({"hooks": {"Stop": HOOK}, "sandbox": {"enabled": True}}))
    write(".claude/agents/a.md", agent())
    left_out = cli("audit", "--json", "--measure", stand_in(tmp_path / "claude")).json["measured"]["left_out"]
    assert left_out[:2] == ["what `hooks` in the settings run", "`sandbox` in the settings"]


def test_what_is_rehearsed_replaces_what_was_predicted(cli, write, tmp_path):
    path = write(".claude/agents/a.md", agent("model: haiku"))
    profile = cli("explain", path, "--json", "--measure", stand_in(tmp_path / "claude", "2.1.358")).json["profile"]
    assert profile["model"] == "claude-haiku-9"
    assert "model" in profile["rehearsed"]


def test_what_a_second_run_does_not_show_is_not_believed():
    agreed = Observed(runs="foreground", model="one").agreed_with(Observed(runs="foreground", model="other"))
    assert agreed == Observed(runs="foreground")
