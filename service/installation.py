"""Settings with their database and page: what every command and route starts from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from scrapers.errors import UsageError
from service.settings import PREFIX, Settings
from storage.db.database import Database
from storage.history.pages import Page
from storage.history.upkeep import open_page
from storage.history.versions import History


@dataclass(frozen=True)
class Installation:
    settings: Settings
    database: Database
    page: Page

    @contextmanager
    def history(self) -> Iterator[History]:
        """Give the history, in one consistent view."""
        with self.database.read() as connection:
            yield History(connection, self.page, bundled=self.settings.bundled_history)

    @contextmanager
    def writing(self) -> Iterator[History]:
        """Give the history, in one transaction."""
        with self.database.write() as connection:
            yield History(connection, self.page, bundled=self.settings.bundled_history)


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    try:
        database = Database(settings.database_url)
    except UsageError as error:
        raise UsageError(f"{PREFIX}DATABASE_URL: {error}") from None
    try:
        yield database
    finally:
        database.close()


@contextmanager
def open_installation(settings: Settings) -> Iterator[Installation]:
    with open_database(settings) as database:
        page = open_page(database, settings.address, bundled=settings.bundled_history)
        yield Installation(settings, database, page)
