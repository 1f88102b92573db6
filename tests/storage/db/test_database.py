import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from storage.db import migrations
from storage.db.database import Database, StorageError
from storage.db.schema import REVISION, metadata
from storage.history import pages
from storage.history.pages import CheckOutcome, PageCheck
from storage.times import iso
from tests.support.pages import FIXTURES


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as opened:
        yield opened


def test_the_migrations_give_the_schema_that_the_code_uses(database):
    assert migrations.known_revisions()[0] == REVISION
    with database.write() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        migrations.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_writers_take_turns(database):
    def add(number):
        with database.write() as connection:
            return pages.ensure_page(connection, f"page {number % 6}").id

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(add, range(24))) == {1, 2, 3, 4, 5, 6}


def test_the_record_of_checks_is_bounded_and_in_utc(database, monkeypatch):
    monkeypatch.setattr(pages, "CHECKS_KEPT", 3)
    at = datetime.fromisoformat("2026-01-01T12:00+05:00")
    with database.write() as connection:
        page = pages.ensure_page(connection, "page")
        for number in range(7):
            pages.record_check(connection, page, PageCheck(at, CheckOutcome.UNCHANGED, str(number), 0.1))
        kept = pages.recent_checks(connection, page, 100)
    assert [(check.detail, iso(check.at)) for check in kept] == [(n, "2026-01-01T07:00:00Z") for n in "654"]


def test_a_database_from_a_newer_release_is_left_alone(database, database_url):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer ruledrift"):
        Database(database_url)


def test_sqlite_has_wal_and_foreign_keys(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/new/folder/db")) as database, database.read() as connection:
        assert [connection.exec_driver_sql(f"PRAGMA {p}").scalar() for p in ("journal_mode", "foreign_keys")] == [
            "wal",
            1,
        ]


def test_a_file_that_is_no_database_is_named(cli, write):
    write("test.db", "these are my notes " * 100)
    run = cli("status")
    assert run.code == 1
    assert "test.db: file is not a database" in run.err


def test_a_locked_database_is_a_clear_error(tmp_path):
    with (
        closing(Database(f"sqlite:///{tmp_path}/db", lock_wait=0.05)) as database,
        closing(sqlite3.connect(tmp_path / "db")) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageError, match="another process holds it; nothing was changed"), database.write():
            pass


def test_the_database_of_release_1_0_opens_whole(cli, env, tmp_path):
    shutil.copy(FIXTURES / "release-1.0.db", tmp_path / "test.db")
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    changes = cli("history", "nesting.max_depth", "--witness", "page", "--json").json["changes"]
    assert [(change["before"], change["after"]) for change in changes] == [(5, 3), (3, 5), (5, 3)]
    status = cli("status", "--json").json
    assert status["deliveries"] == {"waiting": 1, "delivered": 2, "failed": 0, "cancelled": 0}
    assert status["held"]["summaries"] == ["Subagents can nest less deeply: depth 5 → 3"]
    assert status["failures_in_a_row"] == 1
    assert cli("reparse", "--json").json == {"reparsed": 4}


def test_the_database_of_release_1_1_opens_whole(cli, env, tmp_path):
    shutil.copy(FIXTURES / "release-1.1.db", tmp_path / "test.db")
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    assert [change["rule"] for change in cli("history", "--witness", "page", "--json").json["changes"]] == [
        "tools.removed",
        "nesting.max_depth",
    ]
    assert "depth 5 → 3" in cli("diff", "v9.0.0", "v9.0.1").out
    status = cli("status", "--json").json
    assert (status["release"], status["deliveries"]["waiting"], status["deliveries"]["delivered"]) == ("9.0.1", 1, 3)


@pytest.mark.parametrize("release", ["1.2", "1.3", "1.4"])
def test_the_database_of_a_later_release_opens_whole(cli, env, tmp_path, release):
    shutil.copy(FIXTURES / f"release-{release}.db", tmp_path / "test.db")
    env(URL="http://127.0.0.1:8901/sub-agents.md", BUNDLED_HISTORY="false")
    assert {change["witness"] for change in cli("history", "--json").json["changes"]} == {"page", "release", "notes"}
    upgrade = cli("diff", "v9.0.0", "v9.0.1").out
    assert all(words in upgrade for words in ("depth 5 → 3", "Keep it short.", "Added a queue for subagents"))
    status = cli("status", "--json").json
    assert (status["release"], status["deliveries"]["waiting"], status["deliveries"]["delivered"]) == ("9.0.1", 1, 2)


@pytest.mark.parametrize("name", ["release-1.4.db", "release-1.4.jsonl"])
def test_the_standings_of_release_1_4_open_whole(cli, env, tmp_path, name):
    env(URL="http://127.0.0.1:8901/sub-agents.md", BUNDLED_HISTORY="false", AGENTS="/srv/shop")
    if name.endswith(".db"):
        shutil.copy(FIXTURES / name, tmp_path / "test.db")
    else:
        cli("import", FIXTURES / name)
    (shop,) = cli("status", "--json").json["projects"]
    assert (shop["name"], shop["pin"], shop["release"], shop["verdict"]) == ("shop", "9.0.0", "9.0.1", "breaks")
    assert [hit["path"] for hit in shop["hits"] if hit["breaks"]] == [".claude/agents/lead.md"]
