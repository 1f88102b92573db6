import os
import subprocess

import pytest

from tests.support.pages import small


def depths(cli):
    changes = cli("history", "nesting.max_depth", "--witness", "page", "--json").json["changes"]
    return [(change["seen_at"][:10], change["after"]) for change in reversed(changes)]


def test_a_folder_merges_in_time_order_skips_what_it_can_not_read_and_can_be_repeated(database_url, site, cli, write):
    for name, page in {
        "2026-03-01.md": small(3),
        "2026_01_01.MD": small(5),
        "2026-04-01.md": "",
        "notes.md": small(),
        "2999-01-01.md": small(9),
    }.items():
        write(f"first/{name}", page)
    run = cli("import", "first", "--json")
    assert run.code == 0
    assert run.json["added"] == 2
    assert "Read 5 of 5" in run.err
    assert [problem.partition(":")[0] for problem in run.json["skipped"]] == [
        "2026-04-01.md",
        "2999-01-01.md",
        "notes.md",
    ]
    cli("import", write("second/page-20260201.md", small(1)).parent)
    assert cli("import", "first", "--json").json["added"] == 0
    assert depths(cli) == [("2026-02-01", 1), ("2026-03-01", 3)]


def test_in_a_git_clone_a_deletion_is_an_outage(site, cli, write, tmp_path):
    def git(*arguments, day=1):
        dated = os.environ | {"GIT_COMMITTER_DATE": f"2026-01-0{day}T12:00:00Z"}
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(
            ["git", "-C", tmp_path / "clone", *identity, *arguments], env=dated, check=True, capture_output=True
        )

    file = write("clone/docs/page.md", "")
    git("init")
    for day, page in enumerate([small(5), None, small(5), small(1)], 1):
        file.write_text(page) if page else file.unlink()
        git("add", "-A")
        git("commit", "-m", "Sync", day=day)
    assert "name the page's file" in cli("import", "clone").err
    report = cli("import", "clone", "docs/page.md", "--json").json
    assert report == {"read": 3, "added": 2, "outages": 1, "skipped": [], "alerts_left_out": 0}
    assert cli("import", file, "--json").json["added"] == 0
    assert depths(cli) == [("2026-01-04", 1)]
    assert cli("import", "clone", "docs/other.md").code == 2


@pytest.fixture
def backup(rig, receiver, cli):
    """An export with imported and live versions, a page that is not UTF-8, a hold and a waiting delivery."""
    rig.flip(small(5, "Café.").encode("cp1252"))
    rig.flip(small(1))
    receiver.serve(status=503)
    rig.flip(small(5, "Café."))
    rig.flip(small(1))
    assert cli("export", "backup.jsonl.gz").code == 0
    return cli("export").out


@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_a_round_trip_is_lossless_and_the_watcher_carries_on(backup, rig, receiver, cli, env, request, target):
    history = cli("history", "--json").json
    env(DATABASE_URL="sqlite:///restored.db" if target == "sqlite" else request.getfixturevalue("postgres_url"))
    assert [cli("import", "backup.jsonl.gz", "--json").json["added"] for _ in range(2)] == [4, 0]
    assert (cli("export").out, cli("history", "--json").json) == (backup, history)
    receiver.serve("ok")
    rig.check(hours=12)
    assert [event["data"].get("to_version") for event in receiver.events()] == [None, 2, 3, 4]


def test_the_bundled_history_survives_a_round_trip(cli, env):
    cli("export", "backup.jsonl")
    before = cli("export").out
    env(DATABASE_URL="sqlite:///restored.db")
    cli("import", "backup.jsonl")
    assert cli("export").out == before != ""


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: text.rindex('{"end"')], "cut short"),
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace('"body": "# Sub', '"body": "# Sup'), "does not match its digest"),
        (lambda text: text.replace('"ruledrift_export": ', '"ruledrift_export": 9'), "needs a newer ruledrift"),
        (lambda text: "[1, 2]", "not a ruledrift export"),
    ],
)
def test_a_damaged_export_is_refused_whole(backup, cli, env, write, damage, cause):
    env(DATABASE_URL="sqlite:///restored.db")
    run = cli("import", write("damaged.jsonl", damage(backup)))
    assert run.code == 1
    assert cause in run.err
    assert depths(cli) == []


def test_an_export_saved_by_powershell_reads_like_a_clean_one(backup, cli, env, write):
    env(DATABASE_URL="sqlite:///restored.db")
    cli("import", write("redirected.jsonl", backup.replace("\n", "\r\n").encode("utf-16")))
    assert cli("export").out == backup


def test_reparse_rebuilds_the_same_history_and_sends_nothing(backup, receiver, cli):
    sent = len(receiver.requests)
    assert cli("reparse", "--json").json == {"reparsed": 4}
    assert (cli("export").out, len(receiver.requests)) == (backup, sent)
