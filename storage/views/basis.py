"""What an answer rests on."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from scrapers.release_number import Release
from storage import times
from storage.history.page_version import Source, Version


@dataclass(frozen=True)
class Basis:
    """The page, release or time that an answer is about. A saved page has a `file` and no version."""

    page: str
    version: Version | None = None
    last_read_at: datetime | None = None
    note: str | None = None
    file: str | None = None
    # The Claude Code version or the time that was asked about, if it was one.
    release: Release | None = None
    moment: datetime | None = None
    # Set where the page was not read at that point.
    warning: str | None = None
    # Whether the release is a number that npm never had.
    is_unpublished: bool = False

    @property
    def is_latest(self) -> bool:
        """Whether it is the newest page, asked for without a time."""
        return self.moment is None and self.version is not None and self.version.last_seen_at == self.last_read_at

    @property
    def label(self) -> str:
        if self.release:
            return f"Claude Code v{self.release}"
        return f"the page of {times.to_minute(self.version.seen_at)}" if self.version else self.file or ""

    @property
    def point(self) -> str:
        """The point as it can be asked for again, in any database."""
        if self.release:
            return f"v{self.release}"
        return times.iso(self.version.seen_at) if self.version else "latest"

    @property
    def asked(self) -> str:
        """The point as it was asked for, where the page that answers it is of another day."""
        is_other_day = self.moment and self.version and self.moment.date() != self.version.seen_at.date()
        return f"{self.moment:%Y-%m-%d} ({self.label})" if is_other_day else self.label

    @property
    def freshness(self) -> str:
        if self.last_read_at is None:
            return ""
        age = times.span(times.now() - self.last_read_at)
        return f"The page was last read {times.to_minute(self.last_read_at)}, {age} ago."

    def describe(self) -> str:
        """Say what the answer rests on, and how fresh that is."""
        if not self.label:
            return "Nothing is stored for this page yet."
        bundled = ", from the bundled history" if self.version and self.version.source is Source.BUNDLED else ""
        rests = "" if self.release else f"Rests on {self.label}{bundled}."
        return " ".join(filter(None, [rests, self.note and f"{self.note}.", self.freshness]))
