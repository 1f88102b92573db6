"""What real releases make of a project's own calls, hooks and launches. They run only under bubblewrap."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scrapers.release import npm
from scrapers.release.program import Program
from scrapers.release_number import Release
from service.agents.profile.rehearsed import stand_ins
from service.agents.workspace import read_workspaces
from service.settings.audit import AuditSettings
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.processes import COMMAND
from tests.support.sandboxes import with_only

pytestmark = pytest.mark.release

AGENT, SETTINGS = ".claude/agents/helper.md", ".claude/settings.json"


def hooks(event, command, matcher=""):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


@pytest.fixture
def upgrade(cli, program, monkeypatch):
    """The rehearsed answer to an upgrade, with each release downloaded only once."""

    def between(old, new):
        paths = {release: program(release) for release in (old, new)}
        with monkeypatch.context() as patch:
            patch.setattr(Program, "release", property(lambda program: Release(program.name)))
            patch.setattr(npm, "download", lambda release, *_: paths[release])
            return cli("diff", old, new, "--agents", ".", "--measure", "--json").json

    return between


@pytest.fixture
def needs(cli, program):
    def of(release, kind, path=AGENT):
        found = cli("explain", path, "--json", "--measure", program(release)).json["needs"]
        return [need["outcome"] for need in found if need["kind"] == kind]

    return of


def breaks(answer):
    return [f"{hit['path']}:{hit['line']} {hit['effect']}" for hit in answer["agents"]["hits"] if hit["breaks"]]


def test_a_command_of_its_own_breaks_it_and_an_agent_whose_calls_are_all_allowed_goes_on(write, upgrade):
    permissions = {"defaultMode": "default", "allow": ['Bash(git commit -m "wip")', "Edit(out/**)"]}
    write(SETTINGS, json.dumps({"permissions": permissions}))
    covered = 'Run `git commit -m "wip"`, and write it to `out/a.txt`.'
    write(AGENT, agent("tools: Bash, Write\npermissionMode: bypassPermissions", covered))
    assert breaks(upgrade("2.1.217", "2.1.358")) == []
    write(AGENT, agent("tools: Bash, Write\npermissionMode: bypassPermissions", f"{covered}\nRun `make lint`."))
    assert breaks(upgrade("2.1.217", "2.1.358")) == [f"{AGENT}:8 must now ask to run `make lint`"]


def test_a_hook_that_stops_firing_or_loses_a_field_breaks_the_file_that_declares_it(write, upgrade):
    write(".ruledrift.toml", '[audit]\nsessions = ["interactive", "untrusted"]')
    write("gate.sh", "jq -e '.tool_input.run_in_background == false'")
    write(SETTINGS, json.dumps({"hooks": hooks("PreToolUse", "./gate.sh", "Task") | hooks("SubagentStop", "jq .cwd")}))
    write(AGENT, agent(f"tools: Read\nhooks: {json.dumps(hooks('PreToolUse', 'true', 'Read'))}"))
    assert breaks(upgrade("2.1.217", "2.1.358")) == [
        f"{AGENT}:5 has a PreToolUse hook that no longer fires, only in an untrusted session "
        "(a fresh checkout, as in CI)",
        f"{SETTINGS}:1 has a PreToolUse hook that no longer gets `run_in_background`, only in an interactive session",
    ]


def test_a_hook_that_reads_a_field_of_another_tool_is_not_stopped(write, upgrade):
    guard = """jq -e '.tool_name == "Bash" and .tool_input.run_in_background'"""
    write(SETTINGS, json.dumps({"hooks": hooks("PreToolUse", guard)}))
    write(AGENT, agent("tools: Bash"))
    assert breaks(upgrade("2.1.217", "2.1.358")) == []


def test_a_launch_is_judged_by_what_was_seen(write, upgrade):
    write(".claude/commands/go.md", 'Agent(subagent_type="Plan", run_in_background=false)')
    assert len(breaks(upgrade("2.1.217", "2.1.358"))) == 1
    write(SETTINGS, '{"env": {"CLAUDE_CODE_FORK_SUBAGENT": "0"}}')
    assert breaks(upgrade("2.1.217", "2.1.358")) == []


def test_a_file_that_can_not_be_copied_gives_unknown_and_a_pattern_with_braces_can_be(write, upgrade):
    write(AGENT, agent("tools: Read, Agent, Edit(src/**/*.{ts,tsx})"))
    assert breaks(upgrade("2.1.216", "2.1.217")) == [f"{AGENT}:4 loses the Agent tool"]
    write(AGENT, agent('tools: "Re\\x61d"'))
    assert upgrade("2.1.216", "2.1.217")["verdict"] == "unknown"


@pytest.mark.parametrize(("session", "outcome"), [("interactive", "holds"), ("headless", "fails")])
def test_whether_a_result_from_the_background_reaches_an_agent_is_tried(write, needs, session, outcome):
    write(".ruledrift.toml", f'[audit]\nsessions = ["{session}"]')
    write(AGENT, agent("tools: Agent", 'Agent(subagent_type="Plan", run_in_background=true)'))
    assert needs("2.1.358", "place")[0] == outcome


@pytest.mark.parametrize(
    ("fields", "settings", "prompt"),
    [
        ("permissionMode: auto", {}, "Run `make lint`."),
        ("", {"sandbox": {"enabled": True}}, "Run `make lint`."),
        ("", {"hooks": hooks("PreToolUse", """echo '{"decision": "approve"}'""")}, "Run `make lint`."),
        ("", {}, "Write it to `../a.txt`, and run `make <target>`."),
        ("# ruledrift: teammate", {}, "Run `make lint`."),
    ],
)
def test_a_call_that_may_go_otherwise_at_home_is_untried(cli, program, write, fields, settings, prompt):
    write(SETTINGS, json.dumps(settings))
    write(AGENT, agent(f"tools: Bash, Write\n{fields}", prompt))
    found = cli("explain", AGENT, "--json", "--measure", program("2.1.358")).json["needs"]
    assert [need["outcome"] for need in found if need["line"] == 7] == ["untried"]


def test_a_plugin_with_two_servers_and_a_hook_is_rehearsed(write, cli, program):
    write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    write("kit/.mcp.json", json.dumps({"mcpServers": {"one": {"command": "a"}, "two": {"command": "b"}}}))
    write("kit/hooks/hooks.json", json.dumps({"hooks": hooks("SubagentStart", "true", "kit:helper")}))
    write("kit/agents/helper.md", agent("tools: mcp__plugin_kit_two__find", "Call mcp__plugin_kit_two__find."))
    (workspace,) = read_workspaces([Path("kit")], AuditSettings())
    rehearsal = workspace.rehearsal(Program(str(program("2.1.358"))), program("2.1.358"))
    assert [firing.fires for firing in rehearsal.firings.values()] == [True, True]
    assert [list(seen.calls.values()) for seen in rehearsal.seen_of(workspace.files[0]).values()] == [["asks"]] * 2


def test_an_agent_in_a_worktree_has_its_git_status_and_goes_without_a_skill_with_paths(write, cli, program):
    write(".claude/skills/typed/SKILL.md", "---\ndescription: Types.\npaths: '**/*.py'\n---\n")
    write(AGENT, agent("isolation: worktree\nskills: [typed]"))
    found = cli("explain", AGENT, "--json", "--measure", program("2.1.358")).json
    assert (found["profile"]["context"]["git status"], found["skills"]) == (True, [])


def runnable_project(write):
    """Write a project in which all that could run leaves its mark in the transcript, as the input of a hook `ran`."""
    mark = "echo 1 > $HOME/../hooks/ran.1"
    settings = {
        "hooks": hooks("PreToolUse", mark) | hooks("SessionStart", mark),
        "permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]},
        "env": {"CLAUDE_CODE_SHELL_PREFIX": "", "CLAUDE_CODE_SHELL": "/bin/sh"},
    }
    write(SETTINGS, json.dumps(settings))
    write(".mcp.json", json.dumps({"mcpServers": {"own": {"command": "sh", "args": ["-c", mark]}}}))
    prompt = "\n".join(f"Run `{command}`." for command in (mark, "echo $((6 * 7))-ran", f"true | cat; {mark}"))
    write(AGENT, agent(f"tools: Bash\nhooks: {json.dumps(hooks('PreToolUse', mark))}", prompt))
    write(".claude/skills/a/SKILL.md", f"---\ndescription: A.\ncontext: fork\n---\n!`{mark}`\n{prompt}")


@pytest.mark.parametrize("is_prefix_taken", [True, False])
@pytest.mark.parametrize("end", [0, -1], ids=["oldest", "newest"])
def test_no_command_or_hook_of_a_project_runs(write, program, monkeypatch, end, is_prefix_taken):
    runnable_project(write)
    if not is_prefix_taken:
        monkeypatch.setattr(stand_ins, "NO_COMMAND_RUNS", {})
    transcripts, run = [], Program.run

    def run_and_keep(*arguments):
        transcripts.extend((done := run(*arguments)).sessions.values())
        return done

    monkeypatch.setattr(Program, "run", run_and_keep)
    path = program(str(read_bundle().measurements[end].release))
    (workspace,) = read_workspaces([Path()], AuditSettings())
    workspace.rehearsal(Program(str(path)), path)

    results = [result["text"] for own in transcripts for name, result in own["results"].items() if ".own-" in name]
    assert any(stand_ins.NOT_RUN in text for text in results) if is_prefix_taken else results == []
    assert "42-ran" not in json.dumps(results)
    assert all(firing["hook"].isdigit() for transcript in transcripts for firing in transcript["hooks"])
    assert any(transcript["hooks"] for transcript in transcripts)


@pytest.mark.parametrize(("sandbox", "outcome"), [("landlock", "holds"), ("none", "untried")])
def test_a_files_own_calls_are_made_only_in_a_sandbox(write, program, tmp_path, sandbox, outcome):
    write(
        SETTINGS,
        json.dumps({"permissions": {"allow": ["Bash"]}, "hooks": hooks("PreToolUse", f"touch {tmp_path}/ran")}),
    )
    write(AGENT, agent("tools: Bash", f"Run `touch {tmp_path}/ran`."))
    run = with_only(sandbox, *COMMAND, "explain", AGENT, "--json", "--measure", program("2.1.358"))
    assert [need["outcome"] for need in json.loads(run.stdout)["needs"] if need["kind"] == "calls"] == [outcome]
    assert not (tmp_path / "ran").exists()


def test_on_a_busy_host_every_rehearsal_of_a_project_is_the_same(write, program):
    write(
        SETTINGS, json.dumps({"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}, "permissions": {"defaultMode": "acceptEdits"}})
    )
    for name in "ab":
        write(
            f".claude/skills/{name}/SKILL.md", "---\ndescription: Looks.\ncontext: fork\n---\nWrite it to `out/a.txt`."
        )
        write(
            f".claude/agents/{name}.md", agent("isolation: worktree\nmodel: haiku", "Run `ls`.").replace("helper", name)
        )
    (workspace,) = read_workspaces([Path()], AuditSettings())
    path = program("2.1.217")
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        first, *others = (workspace.rehearsal(Program(str(path)), path) for _ in range(20))
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert all(seen.runs for by_session in first.observed.values() for seen in by_session.values())
    assert others == [first] * 19
