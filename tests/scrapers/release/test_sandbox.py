"""What a downloaded stand-in can reach under each sandbox."""

import json
import os
import socket
import sys

import pytest

from tests.support.processes import COMMAND
from tests.support.programs import publish, stand_in
from tests.support.sandboxes import has_bubblewrap, with_only

pytestmark = pytest.mark.sandbox
with socket.create_server(("127.0.0.1", 0)) as probe:
    PORT = probe.getsockname()[1]
# A neighbour on loopback, such as a database, that lives as long as the command.
BESIDE_A_SERVER = f"""
import socket, subprocess, sys
with socket.create_server(("127.0.0.1", {PORT})):
    sys.exit(subprocess.call(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def registry(tmp_path, write, monkeypatch):
    if not has_bubblewrap():
        pytest.skip("this needs a bubblewrap that works")
    tries = {"read": str(write("secret", "sesame")), "write": str(tmp_path / "escaped"), "connect": PORT}
    publish(tmp_path / "bin", "9.0.0", tries=tries)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


def measure(sandbox, *arguments):
    return with_only(sandbox, sys.executable, "-c", BESIDE_A_SERVER, *COMMAND, "measure", "--json", *arguments)


def managed(run):
    assert run.returncode == 0, run.stderr
    return [name for name in json.loads(run.stdout)["offered_tools"] if name.startswith("could ")]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_it_reads_no_secret_and_writes_nothing_outside_its_folder(sandbox, tmp_path):
    run = measure(sandbox, "latest")
    assert managed(run) == ["could connect"] * ("can't limit its network" in run.stderr)
    assert f"Sandbox: {sandbox}" in run.stderr
    assert not (tmp_path / "escaped").exists()


def test_with_no_sandbox_a_download_is_not_started_unless_that_is_asked_for(tmp_path):
    refused = measure("none", "latest")
    assert refused.returncode == 1
    assert "--no-sandbox" in refused.stderr
    assert not (tmp_path / "escaped").exists()
    allowed = measure("none", "latest", "--no-sandbox")
    assert managed(allowed) == ["could connect", "could read", "could write"]
    assert "no sandbox" in allowed.stderr


def test_with_no_sandbox_ones_own_program_runs_unless_there_are_managed_settings(tmp_path):
    command = [*COMMAND, "measure", stand_in(tmp_path / "claude")]
    assert with_only("none", *command).returncode == 0
    refused = with_only("none", *command, options=["--dir", "/etc/claude-code"])
    assert refused.returncode == 1
    assert "managed settings" in refused.stderr


def test_a_wrapper_script_that_can_not_work_is_explained(tmp_path, write):
    (wrapper := write("wrapper", f'#!/bin/sh\nexec {stand_in(tmp_path / "far/claude")} "$@"\n')).chmod(0o755)
    assert "If it is a wrapper" in measure("bubblewrap", wrapper).stderr
