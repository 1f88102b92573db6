"""The releases that are known, each with what it changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from scrapers.facts import Witness
from scrapers.release_number import Release
from scrapers.text.phrasing import counted
from storage.changes import Change
from storage.history import log
from storage.history.notes import noted_releases, notes_of
from storage.history.versions import History


@dataclass(frozen=True)
class ReleaseSummary:
    """What one release changed, since the recorded one before it. `notes` is None if they were not read."""

    release: Release
    published_at: datetime | None
    is_recorded: bool
    changes: list[Change]
    notes: list[Change] | None
    # Whether there is no earlier recording to compare it with.
    is_first: bool = False

    @property
    def line(self) -> str:
        """What matters most about it."""
        told = [*(change for change in self.changes if change.is_material), *(self.notes or ())]
        if told:
            first = told[0]
            is_exact = first.claude_code_version is not None
            line = first.summary if is_exact else f"In this release or earlier: {first.summary}"
            return f"{line} (and {len(told) - 1} more)" if told[1:] else line
        if not self.is_recorded:
            return "Not recorded, and no note on delegation."
        if self.is_first:
            return "The first release that is recorded."
        if self.changes:
            return f"Only wording: {counted(len(self.changes), 'change')}."
        return "Its recording shows no change."


def known_releases(store: History) -> list[Release]:
    """Return the releases that are recorded or have notes, newest first."""
    return sorted({*(m.release for m in store.releases.all), *noted_releases(store)}, reverse=True)


def newest_release(store: History) -> Release | None:
    return next(iter(known_releases(store)), None)


def summaries(store: History, names: Sequence[Release]) -> list[ReleaseSummary]:
    """Return what each of these releases changed, with its notes."""
    recorded, noted = {m.release: m for m in store.releases.all}, set(noted_releases(store))
    entries = [*log.at(store.connection, *(f"v{name}" for name in names)), *notes_of(store, names)]

    def summary(name: Release) -> ReleaseSummary:
        changes, notes = (
            [e for e in entries if e.release == name and e.witness is w] for w in (Witness.RELEASE, Witness.NOTES)
        )
        date = store.releases.published.get(name) or (recorded[name].date if name in recorded else None)
        date = date or next((note.seen_at for note in notes), None)
        return ReleaseSummary(
            name,
            date,
            name in recorded,
            [*changes],
            [*notes] if name in noted else None,
            name == next(iter(recorded), None),
        )

    return list(map(summary, names))
