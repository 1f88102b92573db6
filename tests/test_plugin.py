"""The plugin, and what ruledrift says of manifests, on real releases under bubblewrap."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.manifests import ACCEPTED, REFUSED, lay_out
from tests.support.pages import ROOT
from tests.support.sandboxes import isolated
from tests.support.updates import BREAKS, UNATTENDED

pytestmark = pytest.mark.release


def on_a_clean_machine(*command, **variables):
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    variables = {"PATH": path, "HOME": Path.cwd(), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1} | variables
    settings = [word for name, value in variables.items() for word in ("--setenv", name, str(value))]
    return isolated(*command, options=["--tmpfs", "/etc", "--clearenv", *settings])


def shown_in_sessions(*steps, **variables):
    run = on_a_clean_machine(sys.executable, ROOT / "tests/support/laptop.py", ROOT, UNATTENDED, *steps, **variables)
    assert run.returncode == 0, run.stderr[-2000:]
    return json.loads(run.stdout)


@pytest.mark.parametrize("folder", [ROOT, ROOT / "plugin"])
def test_the_marketplace_and_the_plugin_validate(program, folder):
    run = on_a_clean_machine(program("2.1.358"), "plugin", "validate", folder)
    assert (run.returncode, run.stdout.strip().endswith("Validation passed")) == (0, True), run.stdout


def test_once_installed_it_shows_its_message_once_after_an_update(program):
    old, new = program("2.1.266"), program("2.1.267")
    assert shown_in_sessions(old, old, new, new) == [[], [], [BREAKS], []]


def test_it_records_a_release_that_the_database_lacks_and_then_shows_its_message_once(program):
    old, new = program("2.1.266"), program("2.1.267")
    shown = shown_in_sessions(old, "wait", new, "wait", new, new, RULEDRIFT_BUNDLED_HISTORY="false")
    assert shown == [[], [], [BREAKS], []]


@pytest.mark.parametrize("name", [*REFUSED, *ACCEPTED])
def test_the_release_loads_a_plugin_unless_the_audit_says_that_its_manifest_is_refused(program, write, name):
    lay_out(write, *(REFUSED | ACCEPTED)[name])
    script = '"$0" plugin marketplace add ./ && "$0" plugin install kit@shop && "$0" plugin list --json'
    run = on_a_clean_machine("sh", "-c", script, program("2.1.358"))
    is_loaded = run.returncode == 0 and '"errors"' not in run.stdout
    assert is_loaded == (name in ACCEPTED), run.stdout + run.stderr
