"""Real Claude Code releases, fetched with npm, and run only under bubblewrap against the mock API."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from scrapers.release._npm import download
from storage.releases import read_bundle
from tests.support.pages import small
from tests.support.processes import COMMAND

pytestmark = pytest.mark.release

# npm needs this machine's own settings, which every test is otherwise without.
NPM_ENVIRONMENT = dict(os.environ)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not (shutil.which("npm") and shutil.which("bwrap") and isolated("true").returncode == 0):
        pytest.skip("this needs npm, and a bubblewrap that works")
    scratch = tmp_path_factory.mktemp("releases")

    @cache
    def fetch(release):
        (scratch / release).mkdir()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in NPM_ENVIRONMENT.items():
                patch.setenv(name, value)
            return download(release, scratch / release)

    yield fetch
    shutil.rmtree(scratch)


def isolated(*command, options=()):
    """With no network, and with only the working folder to write in."""
    here = str(Path.cwd())
    sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    options = ["--bind", here, here, "--setenv", "TMPDIR", here, *options]
    return subprocess.run([*sandbox, *options, *map(str, command)], capture_output=True, text=True, timeout=300)


def values(rules):
    return {key: rule["value"] for key, rule in rules.items()}


def bundled(release):
    found = next(measurement for measurement in read_bundle().measurements if measurement.release == release)
    return {key: reading.value for key, reading in found.rules.items()}


def test_three_runs_of_a_release_give_its_bundled_values(program, cli):
    runs = [cli("measure", program("2.1.217"), "--json").json for _ in range(3)]
    assert [(run["sandboxed"], values(run["rules"])) for run in runs] == [(True, bundled("2.1.217"))] * 3


def test_a_watcher_that_goes_from_one_release_to_the_next_sends_one_alert(program, site, receiver, cli, env):
    site.serve(small())
    for release in ("2.1.216", "2.1.217", "2.1.217"):
        env(MEASURE=program(release))
        assert cli("check").code == 0
    assert receiver.types == ["watcher.started", "release.changed"]
    changes = {change["rule"]: change for change in receiver.events()[-1]["data"]["changes"]}
    assert set(changes) == {"nesting.max_depth", "tools.removed_conditionally"}
    assert (changes["nesting.max_depth"]["before"], changes["nesting.max_depth"]["after"]) == (5, 1)


def test_without_a_sandbox_it_says_so_and_refuses_managed_settings(program):
    no_bubblewrap = ["--ro-bind", shutil.which("false"), os.path.realpath(shutil.which("bwrap"))]
    command = [*COMMAND, "measure", program("2.1.217"), "--json"]
    plain = isolated(*command, options=[*no_bubblewrap, "--tmpfs", "/etc"])
    assert ("no sandbox" in plain.stderr, values(json.loads(plain.stdout)["rules"])) == (True, bundled("2.1.217"))
    managed = isolated(*command, options=[*no_bubblewrap, "--tmpfs", "/etc", "--dir", "/etc/claude-code"])
    assert (managed.returncode, "managed settings" in managed.stderr) == (1, True)
