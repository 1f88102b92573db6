"""Runs the image that scripts/test-container or .ci/run has built, on the host's loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import uuid
from pathlib import Path

import httpx
import pytest

from tests.support.downloads import download
from tests.support.pages import small
from tests.support.servers import eventually

pytestmark = pytest.mark.container

IMAGE = "ruledrift-test"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Docker:
    def __init__(self):
        self.name = f"ruledrift-test-{uuid.uuid4().hex[:8]}"
        self.config = json.loads(output("docker", "image", "inspect", IMAGE))[0]["Config"]

    def serve(self, variables):
        flags = ["--rm", "--name", self.name, "--network", "host", "--read-only", "--volume", f"{self.name}:/data"]
        return ["docker", "run", *flags, *variables, IMAGE]

    def execute(self, variables, *command):
        return output("docker", "exec", *variables, self.name, *command)

    def stop(self, process):
        output("docker", "stop", self.name)

    def file_system(self, folder):
        output("docker", "create", "--name", self.name, IMAGE)
        output("sh", "-c", 'docker export "$0" | tar -x -C "$1"', self.name, folder)
        return folder

    def remove(self):
        subprocess.run(["docker", "rm", "--force", self.name], capture_output=True)
        output("docker", "volume", "rm", "--force", self.name)


class Buildah:
    """It shares the host's network and process ids, and keeps a volume for as long as its working container."""

    def __init__(self):
        self.name = output("buildah", "from", "--pull-never", IMAGE)
        self.config = json.loads(output("buildah", "inspect", "--type", "image", IMAGE))["Docker"]["config"]
        self.run = ["buildah", "run", "--isolation", "chroot"]

    def serve(self, variables):
        return [*self.run, *variables, self.name, "--", *self.config["Entrypoint"], *self.config["Cmd"]]

    def execute(self, variables, *command):
        return output(*self.run, *variables, self.name, "--", *command)

    def stop(self, process):
        """buildah would kill the server outright, so the signal goes to its innermost child."""
        pid = process.pid
        while children := [c for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()]:
            pid = int(children[0])
        os.kill(pid, signal.SIGTERM)

    def file_system(self, folder):
        return output("buildah", "mount", self.name)

    def remove(self):
        output("buildah", "rm", self.name)


@pytest.fixture
def engine():
    if "TEST_CONTAINER_ENGINE" not in os.environ:
        pytest.skip("run scripts/test-container")
    chosen = {"docker": Docker, "buildah": Buildah}[os.environ["TEST_CONTAINER_ENGINE"]]()
    yield chosen
    chosen.remove()


def test_it_checks_alerts_and_keeps_its_history_over_a_restart(engine, site, receiver, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"URL": f"{site.url}/page.md", "WEBHOOK_URLS": receiver.url, "HOST": "127.0.0.1", "PORT": port}
    variables = [f"--env=RULEDRIFT_{name}={value}" for name, value in settings.items()]
    assert "RULEDRIFT_DEFAULT_HOST=0.0.0.0" in engine.config["Env"]

    for runs, depth in enumerate((5, 1), 1):
        site.serve(small(depth))
        with (log := tmp_path / f"{runs}.log").open("w") as out:
            process = subprocess.Popen(engine.serve(variables), stdout=out, stderr=out)
        try:
            eventually(lambda runs=runs: len(receiver.events()) == runs)
            assert len(httpx.get(f"http://127.0.0.1:{port}/api/v1/versions").json()["versions"]) == runs
            assert "ok" in engine.execute(variables, *engine.config["Healthcheck"]["Test"][1:])
            assert engine.execute([], "id", "-u") == "10001"
            writable = engine.execute(
                [], "sh", "-c", "find / -xdev -user 10001 -not -path '/proc/*' 2>/dev/null || true"
            )
            assert [path for path in writable.splitlines() if not re.match("/data|/dev|/proc", path)] == []
        finally:
            engine.stop(process)
            process.wait(30)
        assert "stopped" in log.read_text()
    assert receiver.types == ["watcher.started", "rules.changed"]


def test_it_records_a_real_release_with_no_network_and_no_bubblewrap(engine, tmp_path):
    for name in ("root", "data"):
        (tmp_path / name).mkdir()
    download("2.1.358", tmp_path / "release")
    root = engine.file_system(tmp_path / "root")
    inside = ["bwrap", "--unshare-all", "--die-with-parent", "--uid", "10001", "--ro-bind", root, "/", "--clearenv"]
    inside += ["--dev", "/dev", "--proc", "/proc", "--ro-bind", f"{root}/bin/false", "/usr/bin/bwrap"]
    inside += ["--bind", tmp_path / "data", "/data", "--ro-bind", tmp_path / "release", "/mnt", "--chdir", "/data"]
    inside += [part for variable in engine.config["Env"] for part in ("--setenv", *variable.split("=", 1))]

    found = json.loads(output(*inside, *engine.config["Entrypoint"], "measure", "/mnt/package/claude", "--json"))
    assert (found["sandbox"], found["rules"]["nesting.max_depth"]["value"]) == ("landlock", 3)
    changes = json.loads(output(*inside, "ruledrift", "diff", "2.1.357", "2.1.358", "--json"))["changes"]
    assert not changes, [(change["summary"], change["before"], change["after"]) for change in changes]
    assert output(*inside, "npm", "--version").startswith("10.")
