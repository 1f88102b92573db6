"""The folders beside an SQLite database: the audit's cache, and the locks."""

import os
import shutil

import pytest

from tests.support.agents import agent
from tests.support.pages import small, with_tool_removed
from tests.support.processes import imported_by


@pytest.fixture
def project(write):
    write(".claude/agents/a.md", agent("tools: Read, Workflow"))


@pytest.fixture
def elsewhere(write, project):
    return write("elsewhere/latest.json", "precious").parent


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def checks_found(cli):
    return [finding["check"] for finding in cli("audit", "--json").json["findings"]]


@pytest.mark.parametrize("point", ["latest", "2.1.218"])
def test_a_first_run_answers_as_a_later_one(cli, project, point):
    first, later = (cli("audit", "--json", "--at", point).json for _ in range(2))
    assert first["findings"]
    assert first == later


def test_a_first_run_spares_the_second_the_database(project):
    assert ["sqlalchemy" in imported_by("audit") for _ in range(2)] == [True, False]


@pytest.mark.usefixtures("started")
def test_what_the_audit_knows_is_kept_only_while_the_history_stays_the_same(rig, found):
    content = agent("tools: Read, Bash")
    rig.check(small(), days=400)
    assert [found(content) for _ in range(2)] == [[], []]
    rig.check(with_tool_removed("Bash"))
    assert [found(content) for _ in range(2)] == [["removed-tool warning 4"]] * 2


def test_one_run_keeps_the_knowledge_for_every_pin(cli, project, write, tmp_path):
    for release in ("2.1.218", "2.1.299"):
        write(f"{release}/.claude/agents/a.md", agent())
        write(f"{release}/.ruledrift.toml", f'[audit]\nat = "{release}"')
    cli("audit", ".")
    assert set(contents(tmp_path / "test.db.cache")) == {"latest.json", "2.1.218.json", "2.1.299.json"}


def test_a_cache_that_is_a_link_is_not_written(cli, tmp_path, elsewhere):
    (tmp_path / "test.db.cache").symlink_to(elsewhere)
    assert [checks_found(cli) for _ in range(2)] == [["removed-tool"]] * 2
    assert contents(elsewhere) == {"latest.json": "precious"}


@pytest.mark.parametrize("name", ["latest.json", f"latest.{os.getpid()}"], ids=["kept", "partial"])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_in_the_cache_is_replaced_and_not_followed(cli, tmp_path, elsewhere, link, name):
    (cache := tmp_path / "test.db.cache").mkdir()
    link(elsewhere / "latest.json", cache / name)
    assert [checks_found(cli) for _ in range(2)] == [["removed-tool"]] * 2
    assert contents(elsewhere) == {"latest.json": "precious"}
    assert "knowledge" in (cache / "latest.json").read_text()


def test_a_link_to_nothing_makes_nothing(cli, project, tmp_path):
    (tmp_path / "test.db.cache").symlink_to(tmp_path / "missing")
    assert checks_found(cli) == ["removed-tool"]
    assert not (tmp_path / "missing").exists()


@pytest.mark.parametrize("is_the_folder", [True, False])
def test_no_lock_is_made_through_a_link(cli, tmp_path, elsewhere, is_the_folder):
    cli("rules")
    (lock,) = (locks := tmp_path / "test.db.locks").iterdir()
    if is_the_folder:
        shutil.rmtree(locks)
        locks.symlink_to(elsewhere)
    else:
        lock.unlink()
        lock.symlink_to(elsewhere / "latest.json")
    run = cli("rules")
    assert (run.code, "is a link" in run.err) == (1, True)
    assert contents(elsewhere) == {"latest.json": "precious"}
