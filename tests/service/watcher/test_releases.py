"""Watching releases, with a stand-in for the program."""

import pytest

from tests.support.pages import small
from tests.support.programs import stand_in
from tests.support.servers import eventually


@pytest.fixture
def release(site, receiver, env, tmp_path):
    site.serve(small())
    env(MEASURE=tmp_path / "claude")
    return lambda version, **does: stand_in(tmp_path / "next", version, **does).replace(tmp_path / "claude")


def test_only_a_release_that_differs_is_announced(database_url, release, receiver, cli):
    told = []
    for version, depth in (("9.0.0", 5), ("9.0.0", 5), ("9.0.1", 5), ("9.0.2", 1)):
        release(version, depth=depth)
        told.append(cli("check", "--json").json["release"].removesuffix(", with no sandbox"))
    assert told == [
        "measured v9.0.0",
        "still v9.0.0",
        "measured v9.0.1, with 0 changes",
        "measured v9.0.2, with 2 changes",
    ]
    assert receiver.types == ["watcher.started", "release.changed"]
    data = receiver.events()[-1]["data"]
    assert (data["from_release"], data["to_release"], data["severity"]) == ("9.0.1", "9.0.2", "breaking")
    assert ("nesting.max_depth", 5, 1) in [(c["rule"], c["before"], c["after"]) for c in data["changes"]]


def test_a_downgrade_says_so_and_names_no_release_that_may_not_have_made_the_change(release, receiver, cli):
    for version, depth in (("9.0.5", 5), ("9.0.1", 1)):
        release(version, depth=depth)
        cli("check")
    data = receiver.events()[-1]["data"]
    assert (data["reversed"], data["changes"][0]["claude_code_version"]) == (True, None)


def test_lasting_failure_is_announced_once_and_is_a_problem_until_it_ends(release, receiver, cli):
    release("9.0.0", fault="crashes")
    assert [cli("check").code for _ in range(5)] == [0] * 5
    assert receiver.types == ["watcher.started", "release.failing"]
    assert "Measuring is failing, 5 in a row" in cli("status").out
    release("9.0.0")
    cli("check")
    assert cli("status", "--json").json["problems"] == []


def test_replicas_announce_a_release_once(database_url, release, receiver, serve, env):
    env(INTERVAL="0.5s")
    release("9.0.0", depth=5)
    replicas = [serve(), serve()]

    def logged(words):
        return sum(replica.log.count(words) for replica in replicas)

    eventually(lambda: logged("measured v9.0.0"))
    release("9.0.1", depth=1)
    eventually(lambda: receiver.events("release.changed") and logged("still v9.0.1") > 2)
    assert (logged("measured v9.0.1"), len(receiver.events("release.changed"))) == (1, 1)


def test_a_program_that_hangs_delays_neither_checks_nor_stopping(release, serve, env):
    env(INTERVAL="0.3s")
    release("9.0.0", fault="hangs", mark="hanging")
    service = serve()
    eventually(lambda: service.log.count("check unchanged") > 5)
    assert ("release: " in service.log, service.stop()) == (False, 0)
