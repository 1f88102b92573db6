import gzip
import json
import re
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from service.installation import open_installation
from service.settings import load_settings
from service.watcher.announcing import announce
from storage import times
from storage.diff import diff
from storage.watch import load_state
from tests.support.pages import FIXTURES, small


def test_a_mistyped_database_never_replaces_a_backup(rig, cli, env, tmp_path):
    rig.check(small())
    assert cli("export", "backup.jsonl").code == 0
    good = (tmp_path / "backup.jsonl").read_bytes()
    env(DATABASE_URL=f"sqlite:///{tmp_path}/tset.db")
    runs = [cli("export"), cli("export", "backup.jsonl"), cli("status") and cli("export", "backup.jsonl")]
    assert [(run.code, run.out, "RULEDRIFT_DATABASE_URL" in run.err) for run in runs] == [(1, "", True)] * 3
    assert (tmp_path / "backup.jsonl").read_bytes() == good


def test_a_damaged_page_is_named_stops_nothing_and_an_import_mends_it(rig, receiver, cli, env, tmp_path):
    rig.check(small(5))
    rig.check(small(4))
    cli("export", "good.jsonl")
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        database.executescript("UPDATE bodies SET content = x'425a6839ff'; DELETE FROM readings")
    damaged = cli("export", "damaged.jsonl")
    assert damaged.code == 0
    assert "version 1, first seen 2026-01-05, is damaged" in damaged.err
    rig.check(small(1))
    assert receiver.events()[-1]["data"]["changes"][0]["before"] == 4

    assert cli("import", "good.jsonl", "--json").json["added"] == 2
    assert cli("export").err == ""
    env(DATABASE_URL=f"sqlite:///{tmp_path}/new.db")
    assert cli("import", "damaged.jsonl").code == 0
    assert cli("rules", "--json").json["rules"]["nesting.max_depth"]["value"] == 4


def test_import_says_when_it_leaves_waiting_alerts_out(rig, receiver, cli, env, tmp_path):
    receiver.serve(status=503)
    rig.check(small())
    cli("export", "backup.jsonl")
    env(DATABASE_URL=f"sqlite:///{tmp_path}/new.db")
    rig.check()
    assert "left out 1 undelivered alert" in cli("import", "backup.jsonl").err


def test_an_unknown_value_gets_a_message(cli, write):
    text = cli("export", "--facts-only").out.replace('"value": "surface"', '"value": "telepathy"')
    run = cli("import", write("odd.jsonl", text))
    assert run.code == 1
    assert "background.permission_prompts has the unknown value 'telepathy'" in run.err


def holds(new, old):
    """Whether all of the old data is in the new, which may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list | tuple):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("export", sorted(FIXTURES.glob("release-*.jsonl")), ids=lambda path: path.stem)
def test_the_export_of_each_release_opens_whole(database_url, cli, env, export):
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    assert cli("import", export).code == 0

    def records(text):
        lines = [next(iter(json.loads(line).items())) for line in text.splitlines()]
        return [(kind, data.get("body") or data) for kind, data in lines if kind in {"version", "check", "alert"}]

    assert holds(records(cli("export").out), records(export.read_text()))
    assert cli("status", "--json").json["deliveries"]["waiting"] == 1
    measured = [re.findall(r'"release": ?"([\d.]+)"', text) for text in (cli("export").out, export.read_text())]
    assert measured[0] == measured[1]


def test_a_small_file_that_unpacks_past_the_limit_is_refused(cli, write):
    run = cli("import", write("bomb.jsonl.gz", gzip.compress(b" " * 2**20) * 2000))
    assert run.code == 1
    assert "larger than the limit of 500 MB, unpacked" in run.err


def test_a_file_of_blank_lines_is_refused_at_once(cli, write):
    assert "mostly blank lines" in cli("import", write("blank.jsonl.gz", gzip.compress(b"\n" * 2**22))).err


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("release-*.*[bl]")), ids=lambda path: path.name)
def test_upgrading_ruledrift_sends_no_alert(stored, cli, env, tmp_path):
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    shutil.copy(stored, tmp_path / "test.db") if stored.suffix == ".db" else cli("import", stored)
    before = cli("alerts", "list", "--json").json
    with open_installation(load_settings()) as installation:
        with installation.history() as store:
            state, page = load_state(store.connection, store.page), store.with_statements(store.latest())
            announced = state.announced.snapshot(store.reread(state.announced.digest))
        announce(installation, times.now(), threading.Event(), timedelta(0), may_rehearse=False)
    assert bool(diff(announced, page)) is bool(state.flapping.hold)
    assert cli("alerts", "list", "--json").json == before


def test_a_part_that_is_not_flat_is_refused_at_its_line(cli, write):
    lines = ['{"ruledrift_export": 3}', '{"page": {"address": "a"}}', '{"part": ["k", [[], []]]}', "{}"]
    assert "line 3 is damaged" in cli("import", write("odd.jsonl", "\n".join(lines))).err
