"""Watching releases, with a stand-in for the program."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import agent
from tests.support.notes import changelog
from tests.support.pages import FIXTURES
from tests.support.processes import COMMAND
from tests.support.programs import executable, stand_in
from tests.support.servers import eventually


def announced(receiver):
    """For each release.changed: its two releases, and what became of the depth."""
    return [
        (data["from_release"], data["to_release"], c["before"], c["after"])
        for data in (event["data"] for event in receiver.events("release.changed"))
        for c in data["changes"]
        if c["rule"] == "nesting.max_depth"
    ]


def test_only_a_release_that_differs_is_announced(database_url, watch, receiver, cli):
    told = [watch(version, depth=depth) for version, depth in (("9.0.0", 5), ("9.0.0", 5), ("9.0.1", 5), ("9.0.2", 1))]
    assert told == ["measured v9.0.0", "no news", "measured v9.0.1, with 0 changes", "measured v9.0.2, with 2 changes"]
    assert (receiver.types, announced(receiver)) == (["watcher.started", "release.changed"], [("9.0.1", "9.0.2", 5, 1)])
    found = cli("history", "--search", "9.0.2", "--json").json["changes"]
    assert {(change["witness"], change["release"]) for change in found} == {("release", "9.0.2")}


@pytest.mark.journey
def test_a_rule_that_one_release_leaves_unmeasured_is_compared_with_its_last_value(database_url, watch, receiver):
    for version, depth in (("9.0.0", 5), ("9.0.1", None), ("9.0.2", 1)):
        watch(version, depth=depth)
    assert [told[1:] for told in announced(receiver)] == [("9.0.2", 5, 1)]


@pytest.mark.journey
def test_the_first_release_is_compared_with_the_newest_bundled_one(watch, receiver, env):
    env(BUNDLED_HISTORY="true")
    watch("9.0.0", depth=1)
    assert announced(receiver) == [("2.1.358", "9.0.0", 3, 1)]


@pytest.mark.journey
def test_changed_text_is_announced_with_its_quote(database_url, watch, receiver, env):
    env(DIGEST=0)
    for version, says in (("9.0.0", "Keep it short."), ("9.0.1", "Never use semicolons.")):
        watch(version, says=says)
    (change,) = receiver.events("release.changed")[0]["data"]["changes"]
    assert (change["before"], change["after"]) == ("Keep it short.", "Never use semicolons.")


@pytest.mark.journey
def test_a_downgrade_says_so(watch, receiver):
    for version, depth in (("9.0.5", 5), ("9.0.1", 1)):
        watch(version, depth=depth)
    assert receiver.events()[-1]["data"]["reversed"] is True
    assert announced(receiver) == [("9.0.5", "9.0.1", 5, 1)]


@pytest.mark.journey
def test_two_hosts_with_different_programs_announce_each_release_once(database_url, release, receiver, env, cli):
    programs = [stand_in(Path(f"{depth}/claude").absolute(), f"9.0.{depth}", depth=depth) for depth in (2, 3)]
    for program in programs * 3:
        env(MEASURE=program)
        cli("check")
    assert announced(receiver) == [("9.0.2", "9.0.3", 2, 3)]


@pytest.mark.journey
def test_notes_and_a_recording_that_come_together_are_one_alert(database_url, watch, site, receiver):
    site.changelog = changelog({"9.0.0": ["Added subagents"]})
    watch("9.0.0", depth=5)
    note = "Changed the nesting depth of subagents to 1"
    site.changelog = changelog({"9.0.1": [note, "Fixed a typo"], "9.0.0": ["Added subagents"]})
    watch("9.0.1", depth=1)
    (event,) = receiver.events("release.changed")
    assert note in [text for change in event["data"]["changes"] if change["rule"] for text in change["notes"]]


@pytest.mark.journey
def test_the_impact_starts_from_the_pin_and_names_what_can_not_be_told(watch, receiver, env, write):
    write("project/.ruledrift.toml", '[audit]\nat = "9.0.0"')
    env(AGENTS=write("project/.claude/agents/a.md", agent("tools: Read, Agent")).parents[2])
    for version, depth in (("9.0.0", 5), ("9.0.1", 5), ("9.0.2", 1)):
        watch(version, depth=depth)
    agents = receiver.events()[-1]["data"]["agents"]
    assert agents["affected"] == [".claude/agents/a.md"]
    assert receiver.events()[-1]["data"]["projects"][0]["from_release"] == "9.0.0"
    assert "model.effort" in agents["not_assessed"]


@pytest.mark.journey
def test_a_release_of_which_1_1_kept_only_values_is_recorded_with_no_alert(watch, receiver, tmp_path):
    shutil.copy(FIXTURES / "release-1.1.db", tmp_path / "test.db")
    assert [watch("9.0.1", depth=3) for _ in range(2)] == ["measured v9.0.1", "no news"]
    assert watch("9.0.2", depth=3, says="Keep it short.") == "measured v9.0.2, with 1 change"
    assert receiver.events("release.changed") == []


@pytest.mark.parametrize("fault", ["crashes", "launches nothing"])
@pytest.mark.journey
def test_lasting_failure_is_announced_once_and_is_a_problem_until_it_ends(release, receiver, cli, fault):
    release("9.0.0", fault=fault)
    assert [cli("check").code for _ in range(4)] == [0] * 4
    assert receiver.types == ["watcher.started", "release.failing"]
    assert "Measuring is failing, 4 in a row" in cli("status").out
    release("9.0.0")
    cli("check")
    assert cli("status", "--json").json["problems"] == []


@pytest.mark.parametrize("npm", ["#!/no/such/shell\n", "#!/bin/sh\necho []\n", "#!/bin/sh\necho 7\n"])
def test_an_npm_that_misbehaves_is_a_problem(database_url, release, cli, env, write, monkeypatch, npm):
    write("bin/npm", npm).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    env(MEASURE="latest")
    assert "Traceback" not in cli("check").err
    assert "Measuring is failing" in cli("status", "--json").json["problems"][0]


@pytest.mark.journey
def test_a_process_that_is_killed_while_it_records_is_missed_and_its_files_go(release, cli, env, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    executable(tmp_path / "bin/npm", "import os, signal; os.kill(os.getppid(), signal.SIGKILL)")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("TMPDIR", str(scratch))
    env(MEASURE="latest")
    assert subprocess.run([*COMMAND, "check"]).returncode == -signal.SIGKILL
    assert "was killed" in cli("status", "--json").json["problems"][0]
    assert len(list(scratch.iterdir())) == 1

    release("9.0.0")
    env(MEASURE=tmp_path / "claude")
    subprocess.run([*COMMAND, "check"], check=True)
    assert (cli("status", "--json").json["problems"], list(scratch.iterdir())) == ([], [])


@pytest.mark.journey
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


@pytest.mark.postgres
def test_a_replica_that_freezes_while_it_records_announces_nothing_when_it_thaws(
    postgres_url, release, receiver, serve, env, cli
):
    env(DATABASE_URL=postgres_url, INTERVAL="0.5s")
    release("9.0.0", depth=5)
    cli("check")
    release("9.0.1", depth=1)
    frozen = serve()
    children = Path(f"/proc/{frozen.process.pid}/task")
    eventually(lambda: any(path.read_text() for path in children.glob("*/children")))
    frozen.process.send_signal(signal.SIGSTOP)
    other = serve()
    eventually(lambda: receiver.events("release.changed"), 120)
    assert other.stop() == 0
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: "still v9.0.1" in frozen.log)
    assert announced(receiver) == [("9.0.0", "9.0.1", 5, 1)]


@pytest.mark.journey
def test_a_program_that_hangs_delays_neither_checks_nor_stopping(release, serve, env):
    env(INTERVAL="0.3s")
    release("9.0.0", fault="hangs", mark="hanging")
    service = serve()
    eventually(lambda: service.log.count("check unchanged") > 5)
    assert "release: " not in service.log
    assert service.stop() == 0


@pytest.mark.journey
def test_a_partial_recording_names_what_it_lost_and_gives_no_verdict(database_url, cli, write, tmp_path):
    write(".claude/agents/a.md", agent("color: mauve"))
    assert cli("measure", stand_in(tmp_path / "a/claude", "9.0.0")).code == 0
    run = cli("measure", stand_in(tmp_path / "b/claude", "9.0.1", exits_in=["files"], skips="mauve"))
    assert run.code == 1
    assert "is partial" in run.err
    assert "color-odd" in run.err
    assert cli("diff", "9.0.0", "9.0.1", "--agents", ".", "--json").json["verdict"] == "unknown"


@pytest.mark.journey
def test_a_partial_recording_is_a_problem_and_what_it_missed_is_told_later(database_url, release, receiver, cli):
    release("9.0.0")
    cli("check")
    release("9.0.1", exits_in=["files"], skips="mauve")
    for _ in range(2):
        assert "partial" in cli("check").out
    assert "partial" in cli("status", "--json").json["problems"][0]
    release("9.0.2", skips="mauve")
    cli("check")
    summaries = [change["summary"] for change in receiver.events("release.changed")[-1]["data"]["changes"]]
    assert "An agent with `color: mauve` no longer loads" in summaries
    assert cli("status", "--json").json["problems"] == []


@pytest.mark.journey
def test_a_poorer_recording_never_replaces_a_whole_one(database_url, cli, env, tmp_path):
    env(BUNDLED_HISTORY="false")
    for version, does in (("9.0.0", {}), ("9.0.1", {"skips": "mauve"}), ("9.0.1", {"exits_in": ["files"]})):
        cli("measure", stand_in(tmp_path / "claude", version, **does))
    assert cli("diff", "9.0.0", "9.0.1", "--json").json["verdict"] == "breaks"


@pytest.mark.journey
def test_a_return_to_an_announced_release_is_told_and_so_is_the_change_when_it_comes_again(
    database_url, release, receiver, cli
):
    for version, depth in (("9.0.0", 5), ("9.0.1", 1), ("9.0.0", 5), ("9.0.1", 1)):
        release(version, depth=depth)
        cli("check")
    assert [told[2:] for told in announced(receiver)] == [(5, 1), (1, 5), (5, 1)]
