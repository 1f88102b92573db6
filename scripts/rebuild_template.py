"""Rebuilds the template of a new database. Run it after a change to a bundle, the schema, or how changes are told."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from scrapers.page.address import DEFAULT_URL, page_address
from storage.db.database import Database
from storage.history.bundles import TEMPLATE
from storage.history.upkeep import bring_up_to_date


def main() -> None:
    with TemporaryDirectory() as scratch:
        built, compact = Path(scratch, "built.db"), Path(scratch, "compact.db")
        with closing(Database(f"sqlite:///{built}")) as database:
            bring_up_to_date(database, page_address(DEFAULT_URL), bundled=True)
        # The copy has no write-ahead log, and so can be read in a folder that can't be written.
        with closing(sqlite3.connect(built)) as connection:
            connection.execute("VACUUM INTO ?", [str(compact)])
        shutil.copyfile(compact, TEMPLATE)


if __name__ == "__main__":
    main()
