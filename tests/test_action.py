"""The action's steps and the documented workflows, run here as a runner would. `.ci/run` also lints them."""

import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
import yaml

from tests.support.agents import agent
from tests.support.notes import changelog
from tests.support.pages import ROOT, small
from tests.support.programs import publish
from tests.support.repositories import commit, git

pytestmark = [pytest.mark.journey, pytest.mark.usefixtures("started")]

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
AUDITING, WATCHING, *_ = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text()))
DEPTH = AUDITING["jobs"]["agents"]["steps"][0]["with"]["fetch-depth"]


def run(step, context):
    own = {
        name: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], value)
        for name, value in step["env"].items()
    }
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", **own}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=variables, capture_output=True, text=True)


@pytest.fixture
def action(write, site, monkeypatch, tmp_path):
    write(".claude/agents/a b.md", "---\nname: a\ndescription: b\ntools: Read, Agent\nmodel: sonet\n---\n")
    site.serve(small())
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    for name, value in {
        "RUNNER_TEMP": tmp_path,
        "GITHUB_STEP_SUMMARY": tmp_path / "summary.md",
        "GITHUB_BASE_REF": "",
        "GITHUB_EVENT_NAME": "schedule",
        "RULEDRIFT_SANDBOX": "false",
    }.items():
        monkeypatch.setenv(name, str(value))

    def run_step(name, given):
        inputs = {key: declared["default"] for key, declared in ACTION["inputs"].items()}
        assert given.keys() <= inputs.keys()
        step = next(step for step in ACTION["runs"]["steps"] if step["name"] == name)
        return run(step, {f"inputs.{key}": value for key, value in (inputs | given).items()})

    return run_step


def test_the_action_annotates_and_fails_on_what_is_not_in_the_baseline(action, cli):
    given = {"fail-on": "warning"}
    failed = action("Audit", given)
    assert failed.returncode == 1
    assert failed.stdout.startswith("::warning file=.claude/agents/a b.md,line=5")
    cli("audit", ".", "--write-baseline", "the baseline.json")
    assert action("Audit", given | {"baseline": "the baseline.json"}).returncode == 0


def test_the_documented_workflow_records_the_newest_release_and_judges_it_from_the_pin(action, write, site, tmp_path):
    for version, depth in (("9.0.0", 3), ("9.0.1", 1)):
        publish(tmp_path / "bin", version, depth=depth)
    write(".ruledrift.toml", '[audit]\nat = "9.0.0"')
    site.changelog = changelog({"9.0.1": ["Added a queue for subagents"]})
    given = AUDITING["jobs"]["agents"]["steps"][-1]["with"]

    assert action("Gate the upgrade", given).returncode == 1
    summary = (tmp_path / "summary.md").read_text()
    assert all(
        words in summary for words in ("BREAKS: v9.0.0 → v9.0.1", "a b.md:4 loses the Agent tool", "Added a queue")
    )
    keys = "\n".join(set(re.findall(r"\(`(\S+@9.0.1)`\)", summary)))
    assert action("Gate the upgrade", given | {"accept": keys}).returncode == 0


def test_between_named_releases_it_needs_no_pin_and_with_none_named_it_does_nothing(action, tmp_path):
    for version, depth in (("9.0.0", 3), ("9.0.1", 1)):
        publish(tmp_path / "bin", version, depth=depth)
    stopped = action("Gate the upgrade", {"upgrade-from": "9.0.0", "upgrade-to": "9.0.1"})
    assert stopped.returncode == 1
    assert "a b.md:4 loses the Agent tool" in stopped.stdout
    refused = action("Gate the upgrade", {"upgrade-to": "9.0.1"})
    assert refused.returncode == 2
    assert ".ruledrift.toml" in refused.stderr
    assert action("Gate the upgrade", {}).returncode == 0


@pytest.mark.parametrize(
    ("ages", "code", "words"),
    [
        ((20, 9, 5, 1), 1, "BREAKS: v9.0.1 → v9.0.3"),
        ((20, 9, 8, 1), 0, "v9.0.2 → v9.0.3"),
        ((20, 10, 9, 8), 0, "`latest` has been v9.0.3 for the last 7 days"),
    ],
)
def test_with_no_pin_the_schedule_judges_the_releases_of_the_last_seven_days(action, tmp_path, ages, code, words):
    for number, (days, depth) in enumerate(zip(ages, (3, 3, 1, 1), strict=True)):
        publish(tmp_path / "bin", f"9.0.{number}", datetime.now(UTC) - timedelta(days=days), depth=depth)
    done = action("Gate the upgrade", AUDITING["jobs"]["agents"]["steps"][-1]["with"])
    assert (done.returncode, words in done.stdout) == (code, True), done.stdout + done.stderr


@pytest.fixture
def pull_request(action, write, monkeypatch, tmp_path):
    """Opens a pull request with these files, checks its merge out as GitHub does, and runs the documented workflow."""
    for version, depth in (("9.0.0", 3), ("9.0.1", 1)):
        publish(tmp_path / "bin", version, depth=depth)
    origin, numbers = tmp_path / "origin", count(1)
    write("origin/.claude/agents/lead.md", agent("tools: Read, Agent"))
    write("origin/package.json", pinned("9.0.0"))
    git("init", "--initial-branch=main", cwd=origin)
    commit(origin)

    def open_(files, event="pull_request", can_fetch=True, depth=DEPTH, inputs=None):
        number = next(numbers)
        git("switch", "--create", f"change-{number}", "main", cwd=origin)
        for name, text in files.items():
            write(f"origin/{name}", text)
        commit(origin)
        git("switch", "--create", f"merge-{number}", "main", cwd=origin)
        git("merge", "--no-ff", "--no-edit", f"change-{number}", cwd=origin)
        branch = f"merge-{number}" if event != "pull_request_target" else "main"
        git("clone", f"--depth={depth}", f"--branch={branch}", origin.as_uri(), checkout := tmp_path / f"run-{number}")
        monkeypatch.chdir(checkout)
        if not can_fetch:
            git("remote", "set-url", "origin", tmp_path / "private")
        monkeypatch.setenv("GITHUB_EVENT_NAME", event)
        monkeypatch.setenv("GITHUB_BASE_REF", "" if event == "merge_group" else "main")
        queued = {"merge_group": {"base_sha": git("rev-parse", "main", cwd=origin)}}
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(write("event.json", json.dumps(queued))))
        monkeypatch.setenv("GITHUB_SHA", git("rev-parse", "HEAD"))
        given = AUDITING["jobs"]["agents"]["steps"][-1]["with"]
        assert action("Audit", given).returncode == 0
        return action("Gate the upgrade", given | (inputs or {}))

    return open_


def pinned(version):
    return json.dumps({"dependencies": {"@anthropic-ai/claude-code": version}})


def test_an_unrelated_pull_request_passes_though_a_breaking_release_is_out(pull_request):
    done = pull_request({"README.md": "Hello"})
    assert done.returncode == 0
    assert "No pin of Claude Code has moved" in done.stdout


def test_a_pull_request_that_moves_the_pin_over_a_break_fails_until_it_is_mended_or_accepted(pull_request):
    moved = {"package.json": pinned("9.0.1")}
    failed = pull_request(moved)
    assert failed.returncode == 1
    assert "::error file=.claude/agents/lead.md,line=4," in failed.stdout
    assert "Rehearsed on both releases" in failed.stdout
    assert pull_request(moved | {".claude/agents/lead.md": agent("tools: Read")}).returncode == 0
    (key,) = set(re.findall(r"\[(\S+@9.0.1)\]", failed.stdout))
    assert pull_request(moved | {".ruledrift.toml": f'[audit]\naccept = ["{key}"]'}).returncode == 0


def test_the_documented_checkout_needs_no_fetch_and_a_base_that_cant_be_fetched_gets_the_remedy(pull_request):
    moved = {"package.json": pinned("9.0.1")}
    assert "BREAKS" in pull_request(moved, can_fetch=False).stdout
    assert "BREAKS" in pull_request(moved, depth=1).stdout
    refused = pull_request(moved, can_fetch=False, depth=1)
    assert refused.returncode == 2
    assert "fetch-depth: 2" in refused.stderr
    assert "fatal" not in refused.stderr


def test_a_merge_queue_is_judged_against_its_base_and_so_is_a_pull_request_with_a_named_release(pull_request):
    moved = {"package.json": pinned("9.0.1")}
    assert pull_request({"README.md": "Hello"}, event="merge_group").returncode == 0
    for failed in (pull_request(moved, event="merge_group"), pull_request(moved, inputs={"upgrade-to": "9.0.1"})):
        assert failed.returncode == 1
        assert "BREAKS: v9.0.0 → v9.0.1" in failed.stdout


def test_pull_request_target_is_refused_since_its_checkout_is_the_base(pull_request):
    refused = pull_request({"package.json": pinned("9.0.1")}, event="pull_request_target")
    assert refused.returncode == 2
    assert "Run this workflow on pull_request" in refused.stderr


def test_the_pre_commit_hook_audits_the_project_whichever_files_change(cli, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert hook["always_run"]
    write(".claude/agents/a.md", agent("tools: Nothing"))
    assert cli(*hook["entry"].split()[1:]).code == 1


def test_the_scheduled_workflow_keeps_its_state_in_the_cached_folder(site, receiver, tmp_path):
    *_, restore, check, save = WATCHING["jobs"]["watch"]["steps"]
    for depth in (5, 1):
        site.serve(small(depth))
        assert run(check, {"secrets.RULEDRIFT_WEBHOOK_URLS": receiver.url}).returncode == 0
    assert receiver.types == ["watcher.started", "rules.changed"]
    assert restore["with"]["path"] == save["with"]["path"] == next(tmp_path.rglob("history.db")).parent.name
