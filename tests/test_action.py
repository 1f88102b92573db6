"""The action's steps and the documented workflows, run here as a runner would. `.ci/run` also lints them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.pages import ROOT, small

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
AUDITING, WATCHING, _ = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text()))


def run(step, context):
    own = {
        name: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], value)
        for name, value in step["env"].items()
    }
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", **own}
    return subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=variables, capture_output=True, text=True)


@pytest.fixture
def action(write):
    write(".claude/agents/a b.md", "---\nname: a\ndescription: b\ntools: Read, Agent\nmodel: sonet\n---\n")

    def run_step(name, given):
        inputs = {key: declared["default"] for key, declared in ACTION["inputs"].items()}
        assert given.keys() <= inputs.keys()
        step = next(step for step in ACTION["runs"]["steps"] if step["name"] == name)
        return run(step, {f"inputs.{key}": value for key, value in (inputs | given).items()})

    return run_step


def test_the_action_annotates_and_fails_on_what_is_not_in_the_baseline(action, cli):
    given = AUDITING["jobs"]["audit"]["steps"][-1]["with"]
    failed = action("Audit", given)
    assert (failed.returncode, failed.stdout.startswith("::warning file=.claude/agents/a b.md,line=5")) == (1, True)
    cli("audit", ".", "--write-baseline", "the baseline.json")
    assert action("Audit", given | {"baseline": "the baseline.json"}).returncode == 0


def test_the_action_gates_an_upgrade(action):
    assert action("Gate the upgrade", AUDITING["jobs"]["audit"]["steps"][-1]["with"]).returncode == 0
    stopped = action("Gate the upgrade", {"upgrade-from": "2.1.216", "upgrade-to": "2.1.217"})
    assert (stopped.returncode, "a b.md loses Agent" in stopped.stdout) == (1, True)
    assert action("Gate the upgrade", {"upgrade-to": "2.1.217"}).returncode == 2


def test_the_scheduled_workflow_keeps_its_state_in_the_cached_folder(site, receiver, tmp_path):
    *_, restore, check, save = WATCHING["jobs"]["watch"]["steps"]
    for depth in (5, 1):
        site.serve(small(depth))
        assert run(check, {"secrets.RULEDRIFT_WEBHOOK_URLS": receiver.url}).returncode == 0
    assert receiver.types == ["watcher.started", "rules.changed"]
    assert restore["with"]["path"] == save["with"]["path"] == next(tmp_path.rglob("history.db")).parent.name
