import base64
import json
import logging
import os
import shutil
import uuid
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import pytest
from sqlalchemy import create_engine

from scrapers.page.address import DEFAULT_URL, page_address
from service.cli import main
from storage.db.database import Database, parse_url
from storage.history.upkeep import open_page
from tests.support.downloads import download
from tests.support.pages import CAPTURES
from tests.support.processes import Serve
from tests.support.rig import Rig
from tests.support.sandboxes import has_bubblewrap
from tests.support.servers import Server


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        report.outcome = "failed"
    return report


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not CAPTURES.is_dir():
        pytest.skip("the real captures are not here")
    if item.get_closest_marker("postgres") and "TEST_POSTGRES_URL" not in os.environ:
        pytest.skip("TEST_POSTGRES_URL is not set")


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """A new folder, as pytest's own fixture gives, but inside one for the test's file.

    The search for pins lists every folder above a project, which is slow if all tests' folders lie side by side.
    """
    parent = tmp_path_factory.getbasetemp() / request.path.stem
    parent.mkdir(exist_ok=True)
    folder = parent / str(len(list(parent.iterdir())))
    folder.mkdir()
    return folder


@pytest.fixture(autouse=True)
def env(monkeypatch, tmp_path):
    """Shuts out this machine's settings, and returns a way to set RULEDRIFT_… ones."""
    for name in list(os.environ):
        if name.startswith("RULEDRIFT_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)

    def set_(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"RULEDRIFT_{name}", str(value))

    set_(DATABASE_URL=f"sqlite:///{tmp_path}/test.db", PORT=0)
    return set_


@pytest.fixture(scope="session")
def first_start(tmp_path_factory):
    """A database as a first start leaves it, with the bundled history in it."""
    path = tmp_path_factory.mktemp("first-start") / "test.db"
    with closing(Database(f"sqlite:///{path}")) as database:
        open_page(database, page_address(DEFAULT_URL), bundled=True)
    return path


@pytest.fixture
def started(first_start, tmp_path):
    """Spares a test the half second of a first start. One that wants no bundled history names another database."""
    shutil.copy(first_start, tmp_path / "test.db")


@pytest.fixture
def postgres_url():
    server = parse_url(os.environ["TEST_POSTGRES_URL"])
    name, admin = f"test_{uuid.uuid4().hex}", create_engine(server, isolation_level="AUTOCOMMIT", pool_pre_ping=True)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield server.set(drivername="postgres", database=name).render_as_string(hide_password=False)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database_url(request, env):
    """Runs a test on both databases."""
    if request.param == "postgres":
        env(DATABASE_URL=request.getfixturevalue("postgres_url"))
    return os.environ["RULEDRIFT_DATABASE_URL"]


@pytest.fixture
def new_server():
    servers = []
    yield lambda: servers.append(Server()) or servers[-1]
    for server in servers:
        server.close()


@pytest.fixture
def site(new_server, env):
    server = new_server()
    env(URL=f"{server.url}/docs/sub-agents.md")
    return server


@pytest.fixture
def secret():
    return "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.fixture
def receiver(new_server, env, secret):
    server = new_server()
    env(WEBHOOK_URLS=f"{server.url}/hook", WEBHOOK_SECRET=secret)
    return server


@pytest.fixture
def rig(site, receiver):
    return Rig(site)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        logging.getLogger().handlers.clear()
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*flags):
        assert "RULEDRIFT_URL" in os.environ or "--no-checks" in flags, "a test never fetches the real page"
        started.append(Serve(tmp_path / f"serve-{len(started)}.log", *flags))
        return started[-1]

    yield start
    for service in started:
        service.kill()


@pytest.fixture
def write(tmp_path):
    def write_(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Gives the file of a real release, which is downloaded only once."""
    if not (shutil.which("npm") and has_bubblewrap()):
        pytest.skip("this needs npm, and a bubblewrap that works")
    scratch = tmp_path_factory.mktemp("releases")
    yield cache(lambda release: download(release, scratch / release))
    shutil.rmtree(scratch)
