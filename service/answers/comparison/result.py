"""What a comparison finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from scrapers.release_number import Release
from scrapers.rules import RULES
from storage.changes import Change, Severity
from storage.history.versions import History
from storage.views.basis import Basis
from storage.views.view import View


@dataclass(frozen=True)
class ReleaseSummary:
    """What matters most about one release, as its comparison with the release that it `follows` has it."""

    release: Release
    follows: Release
    published_at: datetime | None
    # That of the worst of its changes and notes. None if it has none but rewordings.
    severity: Severity | None
    line: str
    has_notes_read: bool


@dataclass(frozen=True)
class Comparison:
    """Two views, and what differs between them. `unknown` has the rules that can't be compared."""

    old: View
    new: View
    changes: list[Change]
    statements_compared: bool
    unknown: list[str]
    rules_compared: int
    # Whether `old` is the later of the two.
    reversed: bool = False
    # Between releases: the notes on delegation, and the newest release whose notes were not read.
    notes: list[Change] = field(default_factory=list)
    unread_notes: Release | None = None
    # Between releases: the breaks that a later one of them took back.
    came_and_went: list[Change] = field(default_factory=list)
    # Where one of the two has no recording: what changed between the recordings around it, and so perhaps in the range.
    perhaps: list[Change] = field(default_factory=list)
    # Between dates: the releases that came out, oldest first.
    releases: list[ReleaseSummary] = field(default_factory=list)
    # What lies between the two and was not compared, in words.
    not_compared: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, old: View, new: View, changes: list[Change], unknown: set[str], *, has_text: bool) -> Comparison:
        compared = (old.snapshot.rules.keys() | new.snapshot.rules.keys()) - unknown
        return cls(old, new, changes, has_text, [key for key in RULES if key in unknown], len(compared))

    @property
    def is_upgrade(self) -> bool:
        return bool(self.old.basis.release and self.new.basis.release)


def is_reversed(old: Basis, new: Basis, store: History | None) -> bool:
    """Whether the first point is the later one."""
    if old.release and new.release:
        return old.release > new.release
    published = store.releases.published if store and (old.release or new.release) else {}
    start, end = (
        published.get(basis.release)
        if basis.release
        else basis.moment or (basis.version and basis.version.last_seen_at)
        for basis in (old, new)
    )
    return bool(start and end and start > end and (new.release or not new.is_latest))
