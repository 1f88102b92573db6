"""A new database starts from the template, and must be as if all of it had been worked out."""

from contextlib import closing

import pytest
from sqlalchemy import select

from scrapers.page.address import DEFAULT_URL, page_address
from storage.db.database import Database
from storage.db.schema import metadata
from storage.history import upkeep
from storage.history.upkeep import bring_up_to_date, open_page

BUNDLED_PAGE = page_address(DEFAULT_URL)
OTHER_PAGE = "http://127.0.0.1/page"


def rows_after(opening, path, *addresses, bundled=True, merges=True):
    with closing(Database(f"sqlite:///{path}")) as database:
        for address in addresses:
            opening(database, address, bundled=bundled, merges=merges)
        with database.read() as connection:
            return {
                table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
                for table in metadata.sorted_tables
            }


@pytest.mark.parametrize(
    ("addresses", "options"),
    [
        ([BUNDLED_PAGE], {}),
        ([BUNDLED_PAGE], {"merges": False}),
        ([BUNDLED_PAGE], {"bundled": False}),
        ([OTHER_PAGE], {}),
        ([OTHER_PAGE, BUNDLED_PAGE], {}),
    ],
)
def test_the_template_gives_the_rows_that_the_code_works_out(tmp_path, addresses, options):
    copied = rows_after(open_page, tmp_path / "copied.db", *addresses, **options)
    worked_out = rows_after(bring_up_to_date, tmp_path / "worked-out.db", *addresses, **options)
    differing = [table for table in worked_out if copied[table] != worked_out[table]]
    assert differing == [], "run scripts/rebuild_template.py"


@pytest.mark.parametrize("address", [BUNDLED_PAGE, OTHER_PAGE])
def test_the_template_leaves_nothing_to_work_out(tmp_path, monkeypatch, address):
    for step in ("log_releases", "reparse", "_merge_bundle"):
        monkeypatch.setattr(upkeep, step, lambda *_, **__: pytest.fail("run scripts/rebuild_template.py"))
    assert rows_after(open_page, tmp_path / "new.db", address)["changes"]
