"""Nothing waits for ever."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import create_engine, make_url

from service.alerts.courier import Courier
from service.installation import open_installation
from service.settings import load_settings
from storage.db.database import StorageError, parse_url
from tests.support.pages import small
from tests.support.processes import COMMAND
from tests.support.servers import eventually

JUMPS_ON_A_SIGNAL = """
import pathlib, signal, sys, time, time_machine
from service.cli import main
def jump(*_):
    time_machine.travel(time.time() + 86400 * int(sys.argv[1])).start()
    pathlib.Path("jumped").touch()
signal.signal(signal.SIGUSR1, jump)
main(["serve"])
"""


@pytest.fixture
def hang():
    """Makes a server stop answering."""
    release = threading.Event()
    yield lambda server: setattr(server, "respond", lambda handler, request: release.wait() and None)
    release.set()


def test_sigterm_during_a_check_with_a_heartbeat_stops_serve(site, new_server, serve, env):
    env(HEARTBEAT_URL=new_server().url)
    signalled = threading.Event()
    site.respond = lambda handler, request: signalled.wait() and (200, {}, small())
    service = serve()
    eventually(lambda: site.requests and service.get("/healthz"))
    service.process.terminate()
    threading.Timer(1, signalled.set).start()
    assert service.process.wait(60) == 0


@pytest.mark.parametrize("stuck", ["site", "receiver"])
def test_check_handles_sigterm_itself_as_pid_1_has_to(site, receiver, hang, env, stuck):
    env(TIMEOUT="1h")
    site.serve(small())
    hang(server := site if stuck == "site" else receiver)
    process = subprocess.Popen([*COMMAND, "check"])
    eventually(lambda: server.requests)
    process.terminate()
    assert process.wait(60) == 143


@pytest.mark.parametrize("days", [-1, 400])
def test_serve_goes_on_checking_when_the_clock_jumps(database_url, site, env, tmp_path, days):
    site.serve(small())
    env(INTERVAL="0.2s")
    process = subprocess.Popen([COMMAND[0], "-c", JUMPS_ON_A_SIGNAL, str(days)], stderr=subprocess.DEVNULL)
    try:
        eventually(lambda: len(site.requests) > 1)
        process.send_signal(signal.SIGUSR1)
        eventually((tmp_path / "jumped").exists)
        seen = len(site.requests)
        eventually(lambda: len(site.requests) > seen + 3)
    finally:
        process.kill()
        process.wait()


def test_while_writes_fail_a_delivered_alert_is_not_sent_again(rig, receiver, tmp_path):
    def run(statement):
        with closing(sqlite3.connect(tmp_path / "test.db")) as database:
            database.execute(statement)

    receiver.serve(status=503)
    rig.check(small())
    refuse = "CREATE TRIGGER full BEFORE UPDATE ON deliveries BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
    receiver.respond = lambda handler, request: run(refuse) or (200, {}, "")
    with rig.installation() as installation:
        courier = Courier(installation)
        for sender in (courier, courier, Courier(installation)):
            with pytest.raises(StorageError):
                sender.deliver_all()
        run("DROP TRIGGER full")
        courier.deliver_all()
    assert (receiver.types, rig.status().undelivered) == (["watcher.started"], 0)


@pytest.mark.journey
def test_health_answers_while_comparisons_queue(site, serve, cli, write):
    for day, depth in enumerate((5, 1, 3), 1):
        cli("import", write(f"2025-01-0{day}.md", small(depth)))
    service = serve("--no-checks")
    with ThreadPoolExecutor(41) as pool:
        answers = pool.map(service.get, ["/api/v1/diff?from=1&to=3", "/drift"] * 20 + ["/healthz"])
    assert {answer.status_code for answer in answers} == {200}


@pytest.mark.postgres
class TestPostgres:
    @pytest.fixture(autouse=True)
    def database(self, postgres_url, env, site):
        env(DATABASE_URL=postgres_url, INTERVAL="0.3s", TIMEOUT="1h")
        site.serve(small(5))

    def test_another_replica_takes_over_from_a_frozen_one(self, site, receiver, serve, hang):
        hang(receiver)
        frozen = serve()
        eventually(lambda: receiver.requests)
        hang(site)
        seen = len(site.requests)
        eventually(lambda: len(site.requests) > seen)
        frozen.process.send_signal(signal.SIGSTOP)
        site.serve(small(1))
        receiver.serve("ok")
        serve()
        eventually(lambda: receiver.types == ["watcher.started", "rules.changed"])

    def test_a_lease_is_judged_by_the_clock_and_its_loss_is_noticed(self):
        with open_installation(load_settings()) as installation:
            database = installation.database
            with database.exclusive("work") as lock, database.write() as connection:
                connection.exec_driver_sql("SELECT pg_sleep(0.1)")
                assert lock.is_held(connection)
                assert connection.exec_driver_sql("SELECT renewed_at > now() FROM leases").scalar()
                connection.exec_driver_sql("UPDATE leases SET holder = 'another'")
                assert not lock.is_held(connection)

    def test_a_writer_that_freezes_in_its_transaction_loses_its_lock(self, receiver, serve, cli):
        cli("status")
        with open_installation(load_settings()) as frozen, pytest.raises(StorageError), frozen.database.write():
            serve()
            eventually(receiver.events, 120)

    def test_hanging_destinations_hold_no_transaction(self, postgres_url, site, new_server, serve, hang, env):
        hang(hanging := new_server())
        env(WEBHOOK_URLS=",".join(f"{hanging.url}/{number}" for number in range(25)))
        serve()
        eventually(lambda: len(hanging.requests) == 25)
        seen = len(site.requests)
        eventually(lambda: len(site.requests) > seen + 8)
        old = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND xact_start + '2s' < now()"
        with (engine := create_engine(parse_url(postgres_url))).connect() as connection:
            assert (connection.exec_driver_sql(old).scalar(), len(hanging.requests)) == (0, 25)
        engine.dispose()

    def test_it_works_through_pgbouncer_in_transaction_mode(self, postgres_url, site, receiver, serve, env):
        program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer") or pytest.skip("no pgbouncer")
        url = make_url(postgres_url)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            (settings := Path(folder, "pgbouncer.ini")).write_text(
                f"[databases]\n* = host={url.host} port={url.port} user={url.username}\n[pgbouncer]\nauth_type = any\n"
                f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = transaction\n"
            )
            bouncer = subprocess.Popen([program, "-q", *["-u", "nobody"] * (os.geteuid() == 0), settings])
            try:
                eventually(lambda: _listens(port))
                env(DATABASE_URL=url.set(port=port).render_as_string(hide_password=False))
                replicas = [serve(), serve()]
                eventually(lambda: len(site.requests) > 12)
                site.serve(small(1))
                eventually(lambda: receiver.events("rules.changed"))
                assert [(replica.stop(), " error " in replica.log) for replica in replicas] == [(0, False)] * 2
            finally:
                bouncer.kill()
                bouncer.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
