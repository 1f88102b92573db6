"""The template: the rows that a new database gets from the bundles, worked out ahead of time.

Working them out takes longer than all the rest of a first run. `scripts/rebuild_template.py` writes the file.
"""

import sqlite3
from contextlib import closing

from sqlalchemy import Connection, Table, select

from storage.db import schema
from storage.history.bundles import TEMPLATE

# By table: the condition for its rows. The first set is for a database that does not watch the bundled page.
_ROWS_OF_RELEASES = {schema.changes: "page_id IS NULL", schema.marks: "1"}
_ALL_ROWS = dict.fromkeys((schema.pages, schema.versions, schema.changes, schema.marks), "1")


def fits(connection: Connection) -> bool:
    """Whether the template's rows can be copied as they are: into an SQLite database with no history."""
    if connection.dialect.name != "sqlite":
        return False
    return all(_is_empty(connection, table) for table in (schema.pages, schema.releases, schema.marks))


def copy_into(connection: Connection, *, with_page: bool) -> None:
    """Copy the log of the bundled releases, and if asked the bundled page with its history. No value is decoded."""
    with closing(sqlite3.connect(TEMPLATE)) as template:
        for table, condition in (_ALL_ROWS if with_page else _ROWS_OF_RELEASES).items():
            columns = ", ".join(f'"{column.name}"' for column in table.columns)
            slots = ", ".join("?" for _ in table.columns)
            rows = template.execute(f"SELECT {columns} FROM {table.name} WHERE {condition}").fetchall()
            connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES ({slots})", rows)


def _is_empty(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(1).select_from(table).limit(1)) is None
