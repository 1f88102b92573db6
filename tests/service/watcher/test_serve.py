"""The service as real processes: stopping, crashing, sharing a database, and running out of disk."""

import itertools
import json
import os
import random
import resource
import shlex
import sqlite3
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import closing
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from service.installation import open_installation
from service.settings import load_settings
from service.watcher.schedule import Scheduler, next_check_at
from service.web.app import build_app
from storage import times
from storage.watch import load_state
from tests.support.pages import EXAMPLE, small
from tests.support.processes import COMMAND
from tests.support.servers import eventually


def test_serve_checks_at_once_stops_cleanly_and_a_restart_sends_nothing_more(site, receiver, serve, env):
    site.serve(small(5))
    env(INTERVAL="0.2s", LOG_FORMAT="json")
    service = serve()
    eventually(receiver.events)
    site.serve(status=500)
    eventually(lambda: receiver.events("watcher.failing"))
    assert service.get("/healthz").status_code == 200
    site.serve(small(1))
    eventually(lambda: receiver.events("rules.changed"))
    assert service.stop() == 0
    outcomes = [line["outcome"] for line in map(json.loads, service.log.splitlines()) if "outcome" in line]
    assert outcomes[0] == "baseline"
    assert outcomes.count("changed") == 1
    assert "failed" in outcomes

    env(INTERVAL="1d")
    again = serve()
    eventually(lambda: "check unchanged" in again.log)
    assert again.stop() == 0
    assert receiver.types == ["watcher.started", "watcher.failing", "watcher.recovered", "rules.changed"]


def test_no_checks_fetches_nothing_and_start_up_says_that_nobody_is_alerted(site, serve):
    service = serve("--no-checks")
    assert "No history yet" in service.get("/").text
    assert (service.stop(), site.requests) == (0, [])
    assert "No destination is configured" in service.log


def test_a_port_in_use_is_a_settings_error(site, serve, env):
    env(PORT=site.server_port)
    service = serve()
    assert service.process.wait(60) == 2
    assert "RULEDRIFT_PORT" in service.log


def test_a_shrunken_page_brings_the_next_check_forward_once(rig):
    def wait_after(page):
        rig.check(page)
        with rig.installation() as installation, installation.database.read() as connection:
            return next_check_at(load_state(connection, installation.page), timedelta(hours=1), rig.now) - rig.now

    waits = [wait_after(page).total_seconds() for page in (EXAMPLE, small(1), small(2))]
    assert waits == [3600, 30, 3600]


def test_health_fails_when_the_scheduler_stalls_or_the_database_goes(site, tmp_path):
    site.serve(small())
    with open_installation(load_settings()) as installation:
        scheduler = Scheduler(installation, times.now())
        client = TestClient(build_app(installation, scheduler))
        scheduler.start()
        assert client.get("/healthz").status_code == 200
        assert scheduler.stalled(now=time.monotonic() + 3600)
        scheduler.stop()
        assert client.get("/healthz").json() == {"detail": "the scheduler has stalled"}
        (tmp_path / "test.db").unlink()
        assert "database" in client.get("/healthz").json()["detail"]


def test_check_and_import_are_safe_beside_serve(site, receiver, serve, env, cli, write):
    env(INTERVAL="0.05s")
    site.serve(small(1))
    service = serve()
    eventually(receiver.events)
    for depth in range(2, 7):
        site.serve(small(depth))
        assert cli("check").code == cli("import", write(f"2025-01-0{depth}.md", small(depth + 10))).code == 0
    eventually(lambda: len(receiver.events()) >= 6)
    assert service.stop() == 0
    assert "error" not in service.log
    assert [event["data"]["changes"][0]["after"] for event in receiver.events("rules.changed")] == [2, 3, 4, 5, 6]


def test_a_full_disk_is_a_clear_error_and_loses_nothing(site, receiver, cli):
    site.serve(small(5))
    cli("check")
    site.serve(small(1, f"```\n{random.Random(0).randbytes(400_000).hex()}\n```"))

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    full = subprocess.run([*COMMAND, "check"], capture_output=True, text=True, preexec_fn=limit_file_size)
    assert full.returncode == 1
    assert "disk" in full.stderr
    assert "Traceback" not in full.stderr
    assert (cli("check").code, receiver.types) == (0, ["watcher.started", "rules.changed"])


KILLED_CHECKS = """
import os, random, signal, sys, time
from service.cli import check, main
import scrapers.page.markdown, scrapers.page.read

chance = random.Random(7)
scrapers.page.read.read_page(sys.argv[1].encode())
for _ in range(50):
    ready, told = os.pipe()
    if (child := os.fork()) == 0:
        main(["check"])
        os.write(told, b".")
        while True:
            main(["check"])
    os.read(ready, 1)
    time.sleep(chance.uniform(0, 0.08))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""


@pytest.mark.journey
def test_fifty_kills_lose_no_alert_and_repeat_none_under_another_id(site, receiver, cli, tmp_path):
    depths = itertools.count(1)
    site.respond = lambda handler, request: (200, {}, small(next(depths)))
    subprocess.run([COMMAND[0], "-c", KILLED_CHECKS, small()], check=True, stdout=subprocess.DEVNULL)
    assert cli("check").code == 0

    ids = defaultdict(set)
    for request in receiver.requests[1:]:
        (change,) = request.json["data"]["changes"]
        ids[change["before"], change["after"]].add(request.headers["webhook-id"])
    changes = cli("history", "--witness", "page", "--json").json["changes"]
    stored = [(change["before"], change["after"]) for change in reversed(changes)]
    assert len(stored) >= 50
    assert list(ids) == stored
    assert all(len(used) == 1 for used in ids.values())
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.postgres
class TestReplicas:
    @pytest.fixture
    def replicas(self, postgres_url, site, receiver, serve, env):
        env(DATABASE_URL=postgres_url, INTERVAL="1s")
        site.serve(small(5))
        started = [serve() for _ in range(3)]
        assert [replica.get("/healthz").status_code for replica in started] == [200] * 3
        eventually(receiver.events)
        return started

    def test_they_migrate_once_share_the_checks_and_alert_once(self, replicas, site, receiver, cli):
        site.serve(small(1))
        seen = len(site.requests)
        eventually(lambda: len(site.requests) >= seen + 5)
        assert [replica.stop() for replica in replicas] == [0] * 3
        records = [json.loads(line) for line in cli("export").out.splitlines()]
        moments = [times.parse_time(r["check"]["at"], end_of_day=False) for r in records if "check" in r]
        assert len(moments) == len(site.requests)
        assert all(later - earlier >= timedelta(seconds=1) for earlier, later in itertools.pairwise(moments[2:]))
        assert receiver.types == ["watcher.started", "rules.changed"]

    def test_another_finishes_a_delivery_whose_sender_was_killed(self, replicas, site, receiver, serve):
        release, (doomed, *others) = threading.Event(), replicas
        assert [replica.stop() for replica in others] == [0, 0]
        receiver.respond = lambda handler, request: release.wait() and None
        site.serve(small(1))
        eventually(lambda: len(receiver.requests) == 2)
        receiver.serve("ok")

        assert all(rescuer.get("/healthz").is_success for rescuer in [serve(), serve()])
        seen = len(site.requests)
        eventually(lambda: len(site.requests) >= seen + 2)
        assert len(receiver.requests) == 2
        doomed.kill()
        eventually(lambda: receiver.events("rules.changed"))
        release.set()
        assert len({request.headers["webhook-id"] for request in receiver.requests[1:]}) == 1

    def test_a_restart_of_the_database_is_survived(self, replicas, site, receiver):
        control = shlex.split(os.environ["TEST_POSTGRES_CTL"])
        subprocess.run([*control, "stop", "-m", "immediate"], check=True)
        try:
            assert replicas[0].get("/healthz").status_code == 503
            site.serve(small(1))
        finally:
            subprocess.run([*control, "start"], check=True)
        eventually(lambda: receiver.events("rules.changed"))
        assert [replica.get("/healthz").status_code for replica in replicas] == [200] * 3
        assert len({request.headers["webhook-id"] for request in receiver.requests}) == 2
