"""The changelog's turn: follow what it says, and hand on the new notes that concern delegation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from scrapers.encoding import MAX_CHANGELOG_BYTES
from scrapers.errors import PageError, RuledriftError
from scrapers.fetch import fetch
from service.watcher.runner import Lookout, Turn
from storage.db import marks
from storage.history import notes
from storage.history.versions import digest_of
from storage.records import to_json
from storage.watch import NotesState, load_mark


@dataclass
class NotesLookout(Lookout[NotesState]):
    """Watches the changelog."""

    failing = "notes.failing"
    recovered = "notes.recovered"

    @property
    def name(self) -> str:
        return NotesState.mark(self.installation.page)

    def load(self, connection: Connection) -> NotesState:
        return load_mark(connection, NotesState, self.name)

    def save(self, connection: Connection, state: NotesState) -> None:
        marks.save(connection, self.name, to_json(state))

    def look(self, state: NotesState, now: datetime) -> Turn[NotesState]:
        settings = self.installation.settings
        fetched = fetch(
            settings.changelog or "",
            state.etag,
            seconds=settings.timeout.total_seconds(),
            stop=self.stop,
            limit=MAX_CHANGELOG_BYTES,
            has_twin=False,
            setting="RULEDRIFT_CHANGELOG_URL",
        )
        state = replace(state, checked_at=now, outage=None)
        if fetched.body is None or digest_of(fetched.body) == state.digest:
            unchanged = replace(state, etag=fetched.etag, doubted=None, times_doubted=0)
            return Turn(unchanged, "unchanged", write=lambda store: notes.redate(store, now))
        # Imported here, because an unchanged changelog is not read.
        from service.watcher.notes_update import take_in

        with self.installation.history() as store:
            return take_in(store, state, fetched, now)

    def failed(self, state: NotesState, error: RuledriftError, now: datetime) -> Turn[NotesState]:
        was_never_read = state.digest is None and state.strays is None
        if isinstance(error, PageError) and was_never_read and not self.installation.settings.expects_changelog:
            return Turn(NotesState(checked_at=now), "none beside this page")
        return Turn(replace(state, checked_at=now), f"failed: {error}")
