"""The changelog as a witness."""

import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest

from service.watcher.watcher import Watcher
from tests.support.notes import changelog, docs_changelog
from tests.support.pages import small
from tests.support.processes import COMMAND
from tests.support.servers import eventually

OLD = {"9.0.0": ["Added subagents", "Added a theme"]}
LESSER, LOSS = "Added a queue for subagents", "Subagents can no longer call `WebFetch`"


@pytest.fixture
def read(rig, site):
    """Serves a changelog, lets time pass, and checks."""

    def check(text, days=0):
        site.changelog, rig.now = text, rig.now + timedelta(days=days)
        rig.check(small())
        with rig.installation() as installation:
            result = Watcher(installation, lambda: rig.now).check_releases()
        rig.deliver()
        return result.notes

    return check


def announced(receiver):
    return [[(c["summary"], c["severity"]) for c in e["data"]["changes"]] for e in receiver.events("release.changed")]


def test_the_first_read_alerts_nobody_and_its_notes_are_in_the_history(database_url, read, receiver, cli):
    assert read(docs_changelog({"9.0.1": [LOSS], **OLD})) == "read 2 releases"
    (note,) = cli("history", "--search", "9.0.1", "--json").json["changes"]
    assert (note["witness"], note["summary"], note["rule"], note["seen_at"][:10]) == ("notes", LOSS, None, "2027-03-03")
    assert receiver.types == ["watcher.started"]


def test_a_loss_is_sent_at_once_and_lesser_notes_wait_for_the_digest(database_url, read, receiver):
    read(changelog(OLD))
    read(two := changelog({"9.0.1": [LESSER], **OLD}))
    assert announced(receiver) == []
    read(two, days=7)
    read(changelog({"9.0.2": [LOSS], "9.0.1": [LESSER], **OLD}))
    assert announced(receiver) == [[(LESSER, "notice")], [(LOSS, "notice")]]


def test_an_unchanged_changelog_is_not_fetched_and_a_changed_one_is_not_stored_whole(read, site, tmp_path):
    assert [read(changelog(OLD)), read(changelog(OLD))] == ["read 1 release", "unchanged"]
    assert [request.status for request in site.changelog_requests] == [200, 304]
    assert read(changelog({"9.0.1": ["Added a font"], **OLD})) == "read 1 release, with 0 new notes on delegation"
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        assert database.execute("SELECT count(*) FROM notes").fetchone() == (2,)


def test_a_failure_never_blocks_the_page_and_shows_if_it_lasts(read, rig):
    read(changelog(OLD))
    for _ in range(2):
        read(500)
        assert rig.status().ok
    read(500)
    assert not rig.status().ok
    assert "release notes is failing, 3 in a row" in rig.status().problems[0]
    assert rig.status().failures_in_a_row == 0
    read(changelog(OLD))
    assert rig.status().ok


def test_beside_another_page_no_changelog_is_no_problem_and_off_reads_none(read, rig, site, env):
    assert {read(None) for _ in range(3)} == {"none beside this page"}
    assert rig.status().ok is True
    env(CHANGELOG_URL="off")
    assert (read(changelog(OLD)), len(site.changelog_requests)) == (None, 3)


def test_notes_survive_export_and_import(database_url, read, cli, env, receiver):
    env(DATABASE_URL="sqlite:///first.db")
    read(text := changelog({"9.0.1": [LOSS], **OLD}))
    cli("export", "backup.jsonl")
    env(DATABASE_URL=database_url)
    cli("import", "backup.jsonl")
    assert (read(text), announced(receiver)) == ("unchanged", [])
    assert cli("diff", "9.0.0", "9.0.1", "--json").json["notes"] == [
        {"release": "9.0.1", "text": LOSS, "takes_away": True}
    ]


def test_an_old_copy_or_a_full_stop_does_not_make_a_note_news_again(database_url, read, receiver, cli):
    for notes in (["Added a font"], ["Added a font", LOSS], ["Added a font"], ["Added a font", f"{LOSS}."]):
        read(changelog({"9.0.1": notes, **OLD}))
    assert announced(receiver) == [[(LOSS, "notice")]]
    assert len(cli("history", "--search", "9.0.1", "--json").json["changes"]) == 1


def test_notes_that_come_late_are_news_and_ancient_ones_are_not(read, receiver):
    read(changelog({"9.0.2": ["Added a font"], **OLD}))
    read(changelog({"9.0.2": ["Added a font"], "9.0.1": [LOSS], **OLD, "1.0.0": ["Subagents no longer nest"]}))
    assert announced(receiver) == [[(LOSS, "notice")]]


def test_each_note_has_its_own_id_in_the_feed(read, serve):
    read(changelog({"9.0.1": [LOSS, LESSER]}))
    assert len(set(re.findall("<entry><id>(.*?)<", serve("--no-checks").get("/feed.atom?witness=notes").text))) == 2


def stored(cli):
    return [change["summary"] for change in cli("history", "--witness", "notes", "--json").json["changes"]]


@pytest.mark.parametrize(
    "section",
    [
        f"## 9.0.1\n\n### Breaking\n\n- {LOSS}\n",
        f"## 9.0.1\n\n1. {LOSS}\n",
        f"## 9.0.1\n\n{LOSS}\n",
        f"## Version 9.0.1\n\n- {LOSS}\n",
    ],
)
def test_a_section_is_read_as_markdown(read, receiver, section):
    read(old := changelog(OLD))
    read(old.replace("## 9.0.0", f"{section}\n## 9.0.0"))
    assert announced(receiver) == [[(LOSS, "notice")]]


def test_new_text_that_gives_no_release_is_a_failure_to_read(read):
    read(old := changelog(OLD))
    assert "names no release" in read(old.replace("## 9.0.0", f"## The next one\n\n- {LOSS}\n\n## 9.0.0"))


def test_notes_that_stay_out_of_sight_alert_and_stop_the_heartbeat(
    database_url, site, receiver, new_server, env, serve
):
    monitor = new_server()
    env(HEARTBEAT_URL=monitor.url, CHANGELOG_URL=f"{site.url}/changelog.md")
    site.serve(small())
    for site.changelog in (changelog(OLD), 500, 500, 500):
        subprocess.run([*COMMAND, "check"], check=True)
    assert receiver.types == ["watcher.started", "notes.failing"]
    assert len(monitor.requests) == 3
    assert "ruledrift_witnesses_blind 1.0" in serve("--no-checks").get("/metrics").text
    site.changelog = changelog(OLD)
    subprocess.run([*COMMAND, "check"], check=True)
    # `serve` shares the queue. If it has the destination's lock, `check` leaves the delivery to it, and ends first.
    eventually(lambda: "notes.recovered" in receiver.types)
    assert receiver.types == ["watcher.started", "notes.failing", "notes.recovered"]


def test_a_reworded_note_is_corrected_and_a_withdrawn_one_goes(database_url, read, receiver, cli):
    reworded = "Subagents can no longer call the `WebFetch` tool"
    for notes in ([], [LOSS], [reworded]):
        read(changelog({"9.0.1": ["Added a font", *notes], **OLD}))
    assert len(announced(receiver)) == 1
    assert stored(cli)[0] == reworded
    read(changelog({"9.0.1": ["Added another font"], **OLD}))
    assert stored(cli) == ["Added subagents"]


@pytest.mark.parametrize(
    ("first", "corrected"),
    [
        ("Subagents can no longer use WebSearch", "Subagents can no longer use Bash"),
        ("Subagents now run in the background by default", "Subagents now run in the foreground by default"),
        ("Subagents can no longer be resumed", "Subagents can now be resumed"),
    ],
)
def test_a_correction_that_changes_the_meaning_is_sent_at_once_and_once(read, receiver, first, corrected):
    for notes in ([], [first], [corrected], [f"{corrected}."]):
        read(changelog({"9.0.1": ["Added a font", *notes], **OLD}))
    assert announced(receiver) == [[(first, "notice")], [(corrected, "notice")]]


def test_a_note_that_moves_a_rule_is_sent_at_once(read, receiver):
    moved = "Raised the number of subagents that run at once from 20 to 30"
    read(changelog(OLD))
    read(changelog({"9.0.1": [moved], **OLD}))
    (change,) = receiver.events("release.changed")[0]["data"]["changes"]
    assert (change["summary"], change["moves_rule"], change["takes_away"]) == (moved, True, False)


def test_a_copy_that_is_cut_announces_no_half_note_and_undoes_nothing(database_url, read, receiver, cli):
    read(changelog(OLD))
    whole = changelog({"9.0.1": [f"{LOSS} in plugins"], **OLD})
    read(whole[: whole.index(" in plugins")])
    assert announced(receiver) == []
    assert "Added subagents" in stored(cli)
    read(whole)
    assert announced(receiver) == [[(f"{LOSS} in plugins", "notice")]]


def test_a_mistyped_release_is_forgotten_once_it_is_corrected(database_url, read, receiver, cli):
    for releases in ({}, {"9.0.100": [LOSS]}, {"9.0.1": [LOSS]}):
        read(changelog({**releases, **OLD}))
    assert cli("diff", "9.0.0", "latest", "--json").json["new"]["release"] == "9.0.1"
    assert len(announced(receiver)) == 1


def test_a_note_that_came_with_an_import_is_still_announced(database_url, read, cli, env, receiver):
    newer = changelog({"9.0.1": [LOSS], **OLD})
    read(changelog(OLD))
    env(DATABASE_URL="sqlite:///other.db")
    read(newer)
    cli("export", "other.jsonl")
    env(DATABASE_URL=database_url)
    cli("import", "other.jsonl")
    read(newer)
    assert announced(receiver) == [[(LOSS, "notice")]]


def test_a_note_that_was_read_under_a_clock_far_ahead_is_redated(database_url, read, rig, cli):
    read(changelog(OLD))
    read(text := changelog({"9.0.1": [LOSS], **OLD}), days=400)
    read(text, days=-400)
    assert cli("history", "--search", "9.0.1", "--json").json["changes"][0]["seen_at"][:10] == f"{rig.now:%Y-%m-%d}"


def test_a_clock_that_is_set_back_does_not_delay_the_digest(database_url, read, receiver):
    read(changelog(OLD))
    for days in (0, 5, -6, 2):
        read(changelog({"9.0.1": [LESSER], **OLD}), days=days)
    assert announced(receiver) == [[(LESSER, "notice")]]


def test_a_changelog_that_has_moved_names_its_own_variable(read, receiver):
    for served in (changelog(OLD), 404, 404, 404):
        read(served)
    (event,) = receiver.events("notes.failing")
    assert event["data"]["cause"].endswith("check RULEDRIFT_CHANGELOG_URL")
