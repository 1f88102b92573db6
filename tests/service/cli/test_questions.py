"""What a new install answers with no network."""

import csv
import gzip
import io
import subprocess

import pytest

from storage.history.bundles import PAGES_BUNDLE
from tests.support.pages import EXAMPLE, small
from tests.support.processes import COMMAND, imported_by


def test_the_bundled_history_answers_the_usual_questions(database_url, cli):
    def depth_at(point):
        return cli("rules", "--at", point, "--json").json["rules"]["nesting.max_depth"]["value"]

    assert [depth_at(p) for p in ("v2.1.215", "v2.1.218", "2.1.219", "2026-07-22", "2026-07-23", "LATEST")] == [
        5,
        1,
        3,
        5,
        1,
        3,
    ]
    assert (
        "measured in v2.1.215, and otherwise read from the page of 2026-07-21" in cli("rules", "--at", "v2.1.215").out
    )
    assert "depth 5 → 3" in cli("diff", "v2.1.215", "v2.1.219").out
    assert "TaskOutput and Workflow" in cli("diff", "2026-07-20", "2026-07-23").out

    (removal,) = cli("history", "--search", "askuserquestion", "--json").json["changes"]
    assert removal["seen_at"][:10] == "2026-05-26"
    assert "AskUserQuestion" in removal["summary"]
    depths = cli("history", "nesting.max_depth", "--witness", "page", "--json").json["changes"]
    assert [change["after"] for change in depths][:3] == [3, 1, 5]
    july = cli(
        "history", "tools.*", "--since", "2026-07-23", "--until", "2026-07-23", "--severity", "breaking", "--json"
    )
    assert {(c["family"], c["severity"], c["seen_at"][:10]) for c in july.json["changes"]} == {
        ("tools", "breaking", "2026-07-23")
    }
    assert all(
        "The page was last read 2026-11-25" in cli(*c.split()).out for c in ("rules", "history", "diff 1 2", "audit")
    )


def test_the_bundle_holds_none_of_the_pages_sentences():
    text = gzip.decompress(PAGES_BUNDLE.read_bytes()).decode()
    assert text.count('"quote": ') == text.count('"quote": null') > 0
    assert '"body' not in text


def test_what_can_not_be_answered_exits_2_with_the_reason(cli):
    refusals = {
        "rules --at v1.0.0": "older than any version",
        "rules --at 2020-01-01": "before the history starts",
        "rules --at #99999": "no stored version has the id",
        "rules --at 07/03/2026": "is not a point",
        "rules nesting.maxdepth": "did you mean nesting.max_depth?",
        "history --since soon": "since: 'soon' is not a date",
        "history --since 2026-02-01 --until 2026-01-01": "since is later than until",
        "diff latest": "needs two points",
        "diff latest missing.md": "missing.md: no such file",
    }
    for command, reason in refusals.items():
        run = cli(*command.split())
        assert run.code == 2, command
        assert reason in run.err, command


def test_extract_and_diff_of_saved_pages_touch_no_database(cli, write, tmp_path):
    files = [write(f"{depth}.md", small(depth)) for depth in (5, 1, 3)]
    assert len(cli("extract", "--json", *files).out.splitlines()) == 3
    assert len(cli("diff", "--json", *files).out.splitlines()) == 2
    assert not (tmp_path / "test.db").exists()


def test_extract_names_a_bad_file_and_goes_on(cli, write):
    run = cli("extract", write("bad.md", ""), write("good.md", EXAMPLE))
    assert run.code == 1
    assert "bad.md: the page is empty" in run.err
    assert "nesting.max_depth" in run.out


@pytest.fixture
def hostile_history(site, cli, write):
    write("in/2026-01-01.md", small())
    write("in/2026-01-02.md", small(extra="=cmd|'x' [red]a[/red] `<b>` \\[x](y) &#27;\\[2J tools for subagents."))
    cli("import", "in")


def test_the_pages_text_stays_text_in_csv_markdown_and_the_terminal(hostile_history, cli):
    (row,) = csv.DictReader(io.StringIO(cli("history", "--witness", "page", "--format", "csv").out))
    assert row["after"].startswith("'=cmd|")
    markdown = cli("history", "--format", "markdown").out
    assert "cmd\\|" in markdown
    assert "<b>" not in markdown
    assert "[x](y)" not in markdown
    terminal = cli("history", "--witness", "page").out
    assert "[red]a[/red]" in terminal
    assert "\x1b" not in terminal
    assert cli("history", "--search", "%", "--witness", "page", "--json").json["changes"] == []


def test_the_demo_shows_an_alert_and_leaves_nothing_behind(tmp_path):
    run = subprocess.run([*COMMAND, "demo"], capture_output=True, text=True, check=True)
    assert "depth 5 → 1" in run.stdout
    assert "Affects 1 of your 2 agents: release-planner.md." in run.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_check_of_an_unchanged_page_imports_only_what_it_needs(site, receiver, cli):
    site.serve(small())
    cli("check")
    imported = imported_by("check")
    assert "sqlalchemy" in imported
    assert imported.isdisjoint({"fastapi", "alembic", "apprise", "apscheduler", "rich", "bs4", "markdown_it", "yaml"})
