"""How each watched project stands: the release that it was last judged on, its verdict and its hits.

Stored as JSON: a field may be added with a default, but never renamed. Nothing here holds a file's text.
"""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection

from scrapers.release_number import Release
from storage.db import marks
from storage.db.database import Database
from storage.history.pages import Page
from storage.records import to_json
from storage.watch import load_mark

_TOKEN_MARK = "projects token"


class Verdict(StrEnum):
    """Worst first."""

    BREAKS = "breaks"
    UNKNOWN = "unknown"
    REVIEW = "review"
    CLEAR = "clear"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


@dataclass(frozen=True)
class StoredHit:
    """What a release does to one line of a file, what to do about it, and the key that accepts it."""

    path: str
    line: int
    effect: str
    advice: str
    cause: str
    key: str | None
    breaks: bool


@dataclass(frozen=True)
class ToldBreak:
    """A break that people were told of, by the digests of its file and its need. `start` is a release without it."""

    file: str
    need: str
    start: Release
    rehearsed: bool
    # Since when it has not been found, and whether that is because it was mended. Otherwise its file is away.
    missing_since: datetime | None = None
    is_mended: bool = False


@dataclass(frozen=True)
class AbsentFile:
    """A file that the project no longer has, by its digest. If it comes back, it is judged from `start`."""

    file: str
    start: Release
    missing_since: datetime


@dataclass(frozen=True)
class Standing:
    """One project as it was last judged, on the move from `start` to `release`."""

    name: str
    # The id of the entry of RULEDRIFT_AGENTS that holds it.
    root: str
    looked_at: datetime
    start: Release
    # None until it has been judged.
    release: Release | None = None
    judged_at: datetime | None = None
    pin: Release | None = None
    verdict: Verdict = Verdict.UNKNOWN
    reason: str = ""
    rehearsed: bool = False
    # Whether nothing was left unknown, so that the next move may start from `release`.
    is_whole: bool = False
    hits: tuple[StoredHit, ...] = ()
    hits_left_out: int = 0
    told: tuple[ToldBreak, ...] = ()
    # The digests of the files that were judged.
    files: tuple[str, ...] = ()
    absent: tuple[AbsentFile, ...] = ()
    # Of all that the verdict rests on. While it stays the same, the project is not judged again.
    fingerprint: str = ""
    # How many times in a row the verdict had to be predicted, because its rehearsal failed.
    failed_rehearsals: int = 0
    # Why the last look could not judge it.
    failure: str | None = None
    # Whether its root can be read, and no longer holds it.
    is_gone: bool = False

    @property
    def has_moved(self) -> bool:
        """Whether there was a move to judge. A project that is pinned to the release, or beyond it, makes none."""
        if self.release is None or self.start == self.release:
            return False
        return self.pin is None or self.pin < self.release

    @property
    def verdict_now(self) -> Verdict:
        """The verdict, unless the last look failed, so that it may be out of date."""
        return Verdict.UNKNOWN if self.failure else self.verdict

    @property
    def reason_now(self) -> str:
        return f"It could not be checked: {self.failure}." if self.failure else self.reason


@dataclass(frozen=True)
class Standings:
    """Every project by its id. `roots` are those of the last look, which judged on `release`."""

    by_project: dict[str, Standing] = field(default_factory=dict)
    roots: tuple[str, ...] = ()
    release: Release | None = None
    looked_at: datetime | None = None

    @staticmethod
    def mark(page: Page) -> str:
        return f"projects {page.id}"


def load_standings(connection: Connection, page: Page) -> Standings:
    return load_mark(connection, Standings, Standings.mark(page))


def save_standings(connection: Connection, page: Page, standings: Standings) -> None:
    marks.save(connection, Standings.mark(page), to_json(standings))


def stored_token(connection: Connection) -> str | None:
    """Return the secret in the address of the projects' page, if one has been made. No export has it."""
    token: str | None = marks.load(connection, _TOKEN_MARK)
    return token


def page_token(database: Database) -> str:
    """Return that secret, and make it if there is none yet."""
    with database.read() as connection:
        if token := stored_token(connection):
            return token
    with database.write() as connection:
        token = stored_token(connection) or secrets.token_hex(16)
        marks.save(connection, _TOKEN_MARK, token)
    return token
