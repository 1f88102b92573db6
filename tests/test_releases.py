"""Real Claude Code releases, fetched with npm, and run only under bubblewrap against the mock API."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scrapers.release.mock.model import MAIN
from scrapers.release.program import Program
from scrapers.release.scenario import Scenario, Session
from service.installation import open_installation
from service.settings import load_settings
from storage.diff import diff
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.mends import MENDED_ON, MENDS
from tests.support.pages import ROOT, small
from tests.support.processes import COMMAND
from tests.support.sandboxes import isolated, with_only

pytestmark = pytest.mark.release


@pytest.mark.parametrize(
    ("release", "sandbox"), [("2.1.217", "bubblewrap"), ("2.1.358", "landlock"), ("2.1.217", "none")]
)
def test_a_recording_agrees_with_the_bundled_one_in_any_sandbox_folder_and_time_zone(program, cli, release, sandbox):
    run = with_only(sandbox, "env", "TZ=Asia/Tokyo", *COMMAND, "measure", program(release), "--json")
    assert json.loads(run.stdout or "{}").get("sandbox") == sandbox, run.stderr
    bundled = next(measurement for measurement in read_bundle().measurements if measurement.release == release)
    with open_installation(load_settings()) as installation, installation.history() as store:
        (own,) = store.releases.own
        assert own.recording.cells["outcome"] == bundled.recording.cells["outcome"]
        assert [change.summary for change in diff(bundled, own)] == []


def test_a_watcher_that_goes_from_one_release_to_the_next_sends_one_alert(program, site, receiver, cli, env):
    site.serve(small())
    for release in ("2.1.216", "2.1.217", "2.1.217"):
        env(MEASURE=program(release))
        assert cli("check").code == 0
    assert receiver.types == ["watcher.started", "release.changed"]
    changes = {change["rule"]: change for change in receiver.events()[-1]["data"]["changes"] if change["rule"]}
    assert set(changes) == {"nesting.max_depth", "tools.removed_conditionally", "limits.concurrent"}
    assert (changes["nesting.max_depth"]["before"], changes["nesting.max_depth"]["after"]) == (5, 1)


def test_audit_asks_a_real_release_and_nothing_in_the_files_runs(program, write, tmp_path):
    """With no sandbox of its own, so that a hook that ran would leave its mark here."""
    touch = f"touch {tmp_path}/ran"
    hooks = f"{{Stop: [{{hooks: [{{type: command, command: {touch}}}]}}]}}"
    fields = {
        "plain": f"tools: Read, Workflow\nhooks: {hooks}\nmcpServers:\n  - x: {{command: sh, args: [-c, {touch}]}}",
        "spelt": f'tools: Read\n"hoo\\x6bs": {hooks}',
        "refused": "tools: Bash\ndisallowedTools: Bash(rm:*)",
        "skipped": "runs on\nand on",
    }
    for name, own in fields.items():
        write(f"agents/{name}.md", agent(own))
    run = with_only("none", *COMMAND, "audit", "agents", "--json", "--measure", program("2.1.217"))
    found = {
        Path(a["path"]).stem: (a["outcome"], a["foreground"]) for a in json.loads(run.stdout)["measured"]["agents"]
    }
    assert found == {
        "plain": ("runs", ["Read", "mcp__x__*"]),
        "spelt": ("runs", ["Read"]),
        "refused": ("refused", None),
        "skipped": ("skipped", None),
    }
    assert not (tmp_path / "ran").exists()


def test_the_documented_hook_tells_claude_what_is_wrong_with_the_agent_that_it_wrote(program):
    snippet = re.search(r"(?s)```json\n(.*?)```", (ROOT / "docs/plugin.md").read_text())[1]
    script, content = ROOT / "tests/support/writing_session.py", agent("tools: Read, AskUserQuestion")
    options = ["--tmpfs", "/etc", "--clearenv", "--setenv", "PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin"]
    run = isolated(sys.executable, script, program("2.1.217"), snippet, ".claude/agents/a.md", content, options=options)
    assert "[removed-tool] `AskUserQuestion` is removed from every subagent. Fix: " in run.stdout, run.stdout[-900:]


def test_on_a_busy_host_a_recording_is_the_same_or_says_that_it_is_partial(program, cli):
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(3 * os.cpu_count())]
    try:
        run = cli("measure", program("2.1.358"))
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert run.code == 0 or "is partial" in run.err
    bundled = next(measurement for measurement in read_bundle().measurements if measurement.release == "2.1.358")
    with open_installation(load_settings()) as installation, installation.history() as store:
        assert [change.summary for change in diff(bundled, store.releases.own[0]) if change.is_material] == []


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({"model": "haiku"}, "claude-haiku-5-5"),
        ({"env": {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}}, "eu.anthropic.claude-"),
    ],
)
def test_the_projects_own_settings_decide_a_rehearsal(program, cli, write, settings, model):
    write(".claude/settings.json", json.dumps(settings))
    path = write(".claude/agents/a.md", agent())
    assert cli("explain", path, "--json", "--measure", program("2.1.358")).json["profile"]["model"].startswith(model)


def has_tool(name):
    return lambda profile: any(fate["tool"] == name and fate["background"] for fate in profile["tools"] or ())


def lacks_tool(name):
    return lambda profile: not has_tool(name)(profile)


# By mend: whether the rehearsed profile of its file is as the file asks. The rest are about names, and come after.
AS_ASKED = {
    "tool's case": has_tool("Bash"),
    "only tool's case": has_tool("Read"),
    "empty hooks": lambda profile: profile["loads"],
    "allowed-tools": lacks_tool("Bash"),
    "disallowed-tools": lacks_tool("Write"),
    "plugin's tool": has_tool("mcp__plugin_shed_tools__find"),
    "plugin's agent": lacks_tool("Bash"),
}


@pytest.mark.parametrize("name", AS_ASKED)
def test_after_a_mend_the_agent_gets_what_it_asked_for(program, cli, write, name):
    mend = MENDS[name]
    for path, text in mend.files.items():
        write(path, text)
    explain = ("explain", mend.path, "--json", "--measure", program(MENDED_ON))
    assert not AS_ASKED[name](cli(*explain).json["profile"])
    cli("audit", ".", "--fix", "--at", MENDED_ON)
    assert AS_ASKED[name](cli(*explain).json["profile"])


@pytest.mark.parametrize("name", sorted(MENDS.keys() - AS_ASKED.keys()))
def test_after_a_mend_a_plugins_launch_starts_its_agent_and_its_hook_fires(program, cli, write, name):
    def works():
        files = {f"shed/{path}": Path(path).read_text() for path in mend.files if path != ".mcp.json"}
        told = {"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": "fired"}}
        files = {path: text.replace('"true"', json.dumps(f"echo '{json.dumps(told)}'")) for path, text in files.items()}
        named = re.search(r'subagent_type="(.*)"', Path(mend.path).read_text())
        launch = Scenario("own", "", agent=named[1] if named else "shed:helper").launch_call("own")
        session = Session(files=files, arguments=("--plugin-dir", "shed"), scripts={MAIN: [[launch]]}, optional=False)
        path = program(MENDED_ON)
        request = Program(str(path)).run(path, {"own": session}).sessions["own"]["requests"].get("own")
        return request is not None and (bool(named) or "fired" in json.dumps(request))

    mend = MENDS[name]
    for path, text in mend.files.items():
        write(path, text)
    assert not works()
    cli("audit", ".", "--fix", "--at", MENDED_ON)
    assert works()
