"""The plugin's script and `ruledrift hook`, as Claude Code runs them. `tests/test_plugin.py` has real releases."""

import json
import os
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scrapers import __version__
from scrapers.release_number import Release
from service.updates.notice import notice_for
from service.updates.recorder import Recorder
from service.updates.state import RecordingState, state_file
from tests.support.agents import agent
from tests.support.pages import ROOT
from tests.support.processes import imported_by
from tests.support.programs import executable, stand_in
from tests.support.servers import eventually
from tests.support.updates import BREAKS, UNATTENDED


@pytest.fixture(autouse=True)
def project(started, tmp_path, write, monkeypatch):
    """A project, in which the PATH has ruledrift and `bin`, and no `claude` of this machine."""
    write("project/.claude/agents/helper.md", UNATTENDED)
    monkeypatch.chdir(tmp_path / "project")
    (tmp_path / "bin").mkdir()
    for tool in ("/bin/mkdir", Path(sys.executable).with_name("ruledrift")):
        (tmp_path / "bin" / Path(tool).name).symlink_to(tool)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def as_variable(release):
    return f"claude-code_{release.replace('.', '-')}_harness"


@pytest.fixture
def start(monkeypatch):
    """What a session is told, worked out in this process."""

    def session(release, folder=".", is_start=True):
        monkeypatch.setenv("AI_AGENT", as_variable(release))
        return notice_for(Path(folder), None, 60, is_start=is_start)

    return session


def through_the_plugin(release, event="SessionStart", **variables):
    given = json.dumps({"hook_event_name": event, "cwd": str(Path.cwd()), "source": "startup"})
    environment = os.environ | {"AI_AGENT": as_variable(release) if release else "other"} | variables
    run = subprocess.run(
        ["/bin/sh", ROOT / "plugin/hooks/run.sh"], input=given, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0
    return json.loads(run.stdout)["systemMessage"] if run.stdout else ""


def test_the_plugin_has_the_version_of_the_package():
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__


def test_of_sessions_that_start_at_once_after_an_update_one_is_told_what_breaks():
    assert through_the_plugin("2.1.266") == ""
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(through_the_plugin, ["2.1.267"] * 3)) == ["", "", BREAKS]


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("agents/helper.md", agent("model: sonnet"), "`helper.md:4` moves from claude-sonnet"),
        ("commands/go.md", "Start an Explore agent.", "`go.md:1` delegates to Explore, which moves from"),
    ],
)
def test_a_move_of_a_model_is_told(start, write, path, text, said):
    Path(".claude/agents/helper.md").unlink()
    write(f"project/.claude/{path}", text)
    start("2.1.353")
    assert said in start("2.1.354")


def test_an_update_that_changes_nothing_or_is_accepted_is_silent(start, cli, write):
    (hit,) = cli("diff", "2.1.266", "2.1.267", "--agents", ".", "--json").json["agents"]["hits"]
    write("project/.ruledrift.toml", f'[audit]\naccept = ["{hit["key"]}"]')
    assert [start(release) for release in ("2.1.265", "2.1.266", "2.1.267")] == ["", "", ""]


def test_whatever_the_order_of_sessions_nothing_is_said_twice_and_the_break_is_said(start):
    chance = random.Random(3)
    releases = ["2.1.265", *chance.choices(["2.1.265", "2.1.266", "2.1.267", "2.1.268"], k=30)]
    said = [start(release, chance.choice([".", ".claude"])) for release in releases]
    assert sum("must now ask to write" in message for message in said) == 1
    assert len(set(filter(None, said))) == len(list(filter(None, said)))


def test_a_session_that_was_left_open_changes_nothing(start):
    start("2.1.266")
    assert start("2.1.267", is_start=False) == ""
    assert start("2.1.267") == BREAKS


def test_the_users_own_agent_is_told_of_in_one_project_with_a_command_that_shows_it(start, cli, write, tmp_path):
    Path(".claude/agents/helper.md").unlink()
    write("home/.claude/agents/helper.md", UNATTENDED)
    (other := tmp_path / "other").mkdir()
    assert start("2.1.266") == start("2.1.266", other) == ""
    command = shlex.split(start("2.1.267").split("`")[-2])
    assert "must now ask to write" in cli(*command[1:]).out
    assert start("2.1.267", other) == ""


def test_what_can_not_be_told_is_said_once(start, write):
    write("project/.claude/agents/helper.md", agent())
    write("project/.claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}')
    start("2.1.265")
    assert "can't tell what that changes" in start("2.1.266")
    assert start("2.1.267") == ""


def test_a_wrong_setting_is_said_once_and_blocks_nothing(start, env):
    start("2.1.266")
    env(INTERVAL="often")
    assert "RULEDRIFT_INTERVAL" in through_the_plugin("2.1.267")
    assert through_the_plugin("2.1.267") == ""


@pytest.mark.parametrize("damage", ["", "[]", '{"other": 1}', "\0"])
def test_damaged_state_counts_as_a_first_session(start, damage):
    start("2.1.266")
    state_file("projects", str(Path.cwd())).write_text(damage)
    assert (start("2.1.266"), start("2.1.267")) == ("", BREAKS)


def test_without_the_variable_the_running_program_is_asked(tmp_path):
    stand_in(tmp_path / "bin/claude", "2.1.266")
    assert through_the_plugin(None) == ""
    source = "import sys\nprint('2.1.267 (Claude Code)', flush=True)\nsys.stdin.read()"
    with subprocess.Popen(["/bin/sh", "-c", "read line", "-"], stdin=subprocess.PIPE) as other:
        assert through_the_plugin(None, CLAUDE_PID=str(other.pid)) == ""
    program = executable(tmp_path / "versions/2.1.267", source)
    with subprocess.Popen([sys.executable, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        assert through_the_plugin(None, CLAUDE_PID=str(running.pid)) == BREAKS


def test_a_release_that_the_database_lacks_is_recorded_and_told_of_at_a_later_prompt(start, write, tmp_path, env):
    env(BUNDLED_HISTORY="false", DATABASE_URL=f"sqlite:///{tmp_path}/empty.db")
    write("project/.claude/agents/helper.md", agent("tools: Read, Bash"))
    state = state_file("projects", str(Path.cwd()))
    stand_in(tmp_path / "bin/claude", "9.0.0")
    assert start("9.0.0") == ""
    eventually(lambda: start("9.0.0", is_start=False) == "" and not json.loads(state.read_text())["awaited"])

    stand_in(tmp_path / "bin/claude", "9.0.1", removed=["AskUserQuestion", "Bash"])
    assert start("9.0.1") == ""
    assert "`helper.md:4` loses Bash" in eventually(lambda: start("9.0.1", is_start=False))
    assert start("9.0.1") == ""


@pytest.mark.parametrize(("installed", "cause"), [(None, "no `claude` on the PATH"), ("9.0.1", "found is v9.0.1")])
def test_a_release_that_can_not_be_recorded_is_said_once_and_the_next_is_judged_from_before_it(
    start, tmp_path, installed, cause
):
    if installed:
        stand_in(tmp_path / "bin/claude", installed)
    start("2.1.266")
    said = start("9.0.0") or eventually(lambda: start("9.0.0", is_start=False))
    assert "has not checked your agents on Claude Code 9.0.0" in said
    assert cause in said
    assert (start("9.0.0"), start("2.1.267")) == ("", BREAKS)


def test_a_recording_that_is_always_cut_off_is_given_up(start):
    RecordingState(attempts=3).write(state_file("recordings", "9.0.0"))
    assert "interrupted 3 times" in start("9.0.0")


def test_a_project_with_no_agents_has_nothing_recorded(start):
    Path(".claude/agents/helper.md").unlink()
    assert (start("2.1.266"), start("9.0.0"), Recorder(Release("9.0.0")).is_running) == ("", "", False)


def test_a_start_with_nothing_new_imports_little(start):
    start("2.1.266")
    imported = imported_by("hook", stdin=json.dumps({"hook_event_name": "SessionStart", "source": "startup"}))
    assert "service.updates.notice" in imported
    assert imported.isdisjoint({"sqlalchemy", "filelock", "yaml", "service.settings"})


def test_without_ruledrift_the_plugin_says_once_how_to_get_it(tmp_path):
    (tmp_path / "bin/ruledrift").unlink()
    said = [through_the_plugin("2.1.266", CLAUDE_PLUGIN_DATA=str(tmp_path / "data")) for _ in range(2)]
    assert "pipx install" in said[0]
    assert said[1] == ""
