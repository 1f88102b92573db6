"""`measure`, with a stand-in for the program. The real ones are in `tests/test_releases.py`."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from scrapers.release import processes, sandbox
from tests.support.agents import agent
from tests.support.programs import executable, publish, stand_in
from tests.support.servers import eventually

pytestmark = pytest.mark.usefixtures("started")


@pytest.fixture
def only_on_path(monkeypatch, tmp_path):
    """A PATH with the sandbox, and with no `claude` or npm of this machine."""
    (folder := tmp_path / "bin").mkdir()
    if bwrap := shutil.which("bwrap"):
        (folder / "bwrap").symlink_to(bwrap)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def is_running(mark):
    for command in Path("/proc").glob("*/cmdline"):
        with suppress(OSError):
            if mark.encode() in command.read_bytes():
                return True
    return False


def test_values_follow_what_the_program_does(cli, tmp_path):
    found = cli("measure", stand_in(tmp_path / "claude", depth=4, removed=["Bash"]), "--json").json
    assert {key: rule["value"] for key, rule in found["rules"].items()} == {
        "tools.removed": ["Bash"],
        "tools.removed_conditionally": {"Agent": "at_depth_limit"},
        "tools.default": ["AskUserQuestion", "CronCreate", "Read"],
        "background.default": "foreground",
        "background.tools": ["AskUserQuestion", "Read"],
        "background.mcp_tools": True,
        "background.can_wait": True,
        "limits.concurrent": "more than 100",
        "context.skips_claude_md": ["Explore"],
        "nesting.max_depth": 4,
        "forks.on_by_default": False,
        "model.default": "inherit",
        "model.explore": "inherit",
        "model.aliases": ["fable", "haiku", "opus", "sonnet"],
        "model.targets": {alias: f"claude-{alias}-9" for alias in ("fable", "haiku", "opus", "sonnet")},
        "model.resolution_order": ["environment", "invocation", "frontmatter", "main_conversation"],
        "frontmatter.required": ["name"],
    }
    assert found["unmeasured"]["context.skips_git_status"] == "the main conversation did not show the mark either"
    assert found["unmeasured"]["model.inherits_thinking"] == "the main conversation did not think"
    stored = cli("rules", "--at", "v9.0.0", "--json").json
    assert stored["rules"]["nesting.max_depth"]["source"] == "measured"
    assert "model.effort" in stored["unknown"]


@pytest.mark.journey
def test_the_net_reports_what_no_rule_covers_once_and_quotes_it(cli, tmp_path):
    for version, does in (("9.0.0", {}), ("9.0.1", {}), ("9.0.2", {"says": "Never use semicolons.", "skips": "mauve"})):
        cli("measure", stand_in(tmp_path / version / "claude", version, **does))
    assert cli("diff", "9.0.0", "9.0.1", "--json").json["changes"] == []
    changes = cli("diff", "9.0.1", "9.0.2", "--json").json["changes"]
    assert {(c["rule"], c["witness"], c["release"]) for c in changes} == {(None, "release", "9.0.2")}
    assert sorted(change["summary"] for change in changes) == [
        "An agent with `color: mauve` no longer loads",
        "An agent with `hooks: []` now loads",
        "The instructions changed for every subagent: 1 line new",
    ]
    assert "Never use semicolons." in cli("diff", "9.0.1", "9.0.2").out


def test_the_program_gets_none_of_our_variables(cli, env, monkeypatch, tmp_path):
    env(API_TOKEN="sesame")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sesame")
    found = cli("measure", stand_in(tmp_path / "claude", tries={"read": "nothing"}), "--json").json
    told = "\n".join(found["offered_tools"])
    assert "made-up" in told
    assert "sesame" not in told
    assert "RULEDRIFT" not in told
    assert f"HOME={tmp_path}" not in told
    assert "MARKETPLACE_AUTOINSTALL=1" in told


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("hangs", "hung and never called"), ("crashes", "exited with 1 and never called"), ("is silent", "exited with 0")],
)
def test_a_program_that_fails_is_named_leaves_nothing_running_and_stores_nothing(
    cli, monkeypatch, tmp_path, fault, cause
):
    monkeypatch.setattr(sandbox, "SESSION_SECONDS", 3 if fault == "hangs" else 25)
    mark = uuid.uuid4().hex
    run = cli("measure", stand_in(tmp_path / "claude", fault=fault, mark=mark))
    assert run.code == 1
    assert cause in run.err
    assert "\x1b" not in run.err
    eventually(lambda: not is_running(mark))
    assert cli("rules", "--at", "v9.0.0", "--json").json["rules"] == {}


def test_what_is_missing_is_named(cli, only_on_path):
    assert "no `claude` is installed" in cli("measure").err
    assert "needs npm" in cli("measure", "latest").err
    assert "no such file" in cli("measure", "./gone").err
    assert "may not be Claude Code" in cli("measure", executable(only_on_path / "other", "print('hello')")).err


def test_the_installed_program_is_the_default_and_a_point(cli, only_on_path):
    stand_in(only_on_path / "claude", "2.1.215")
    assert cli("rules", "--at", "installed", "--json").json["rules"]["nesting.max_depth"]["value"] == 5
    assert cli("measure", "--json").json["release"] == "2.1.215"


def test_a_tag_is_fetched_with_npm_and_no_download_stays(cli, only_on_path, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for version in ("9.0.0", "9.0.1"):
        publish(only_on_path, version)
    run = cli("measure", "latest", "--json", "--no-sandbox")
    assert run.json["release"] == "9.0.1"
    assert run.json["follows"] == "9.0.0"
    assert "Fetching 9.0.1" in run.err
    assert list(scratch.iterdir()) == []
    assert "its tags are latest (9.0.1), stable" in cli("measure", "newest").err


@pytest.mark.journey
def test_a_measurement_survives_export_and_import(database_url, cli, env, tmp_path):
    cli("measure", stand_in(tmp_path / "claude", depth=7))
    cli("export", "one.jsonl")
    env(DATABASE_URL=f"sqlite:///{tmp_path}/between.db")
    cli("import", "one.jsonl")
    cli("measure", stand_in(tmp_path / "claude", "9.0.1", depth=1))
    cli("export", "two.jsonl")
    env(DATABASE_URL=database_url)
    cli("import", "two.jsonl")
    assert "depth 7 → 1" in cli("diff", "v9.0.0", "v9.0.1").out


def test_nothing_in_a_cloned_project_chooses_what_is_run(cli, only_on_path, write, tmp_path):
    publish(only_on_path, "9.0.0")
    write(".npmrc", "registry=http://127.0.0.1:9")
    stand_in(tmp_path / "latest", "6.6.6")
    assert cli("measure", "latest", "--json", "--no-sandbox").json["release"] == "9.0.0"
    assert (only_on_path / "was-run-in").read_text() == "package.json"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("print('[]')", "gave no list of releases"),
        ("import sys; sys.exit('npm error code ETARGET: none with a date before today')", "min-release-age"),
        ("import sys; sys.exit('npm error code E401 at http://me:hunter2@127.0.0.1')", "failed with E401"),
    ],
)
def test_what_npm_does_wrong_is_named(cli, only_on_path, source, cause):
    executable(only_on_path / "npm", source)
    run = cli("measure", "latest")
    assert run.code == 1
    assert cause in run.err
    assert "hunter2" not in run.err


def test_endless_output_is_cut_off(cli, only_on_path, monkeypatch):
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 2**20)
    executable(only_on_path / "npm", "import time\nwhile True: print('a' * 99999, flush=True); time.sleep(0.01)")
    assert "printed more than 1 MB" in cli("measure", "latest").err


def test_a_run_in_which_no_agent_launches_is_not_blamed_on_the_files(cli, write, tmp_path):
    program = stand_in(tmp_path / "claude", fault="launches nothing")
    run = cli("audit", write("agents/a.md", agent()), "--measure", program)
    assert run.code == 1
    assert "did not launch a known-good agent" in run.err
    assert "not-loaded" not in run.out
