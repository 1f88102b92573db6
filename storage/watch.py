"""What the watcher remembers between checks. It lives in the database, so `check` from cron behaves like `serve`.

Stored as JSON: a field may be added with a default, but never renamed.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TypeVar, cast

from sqlalchemy import Connection

from scrapers.facts import PARSER_VERSION, Fact, Observation, Value
from scrapers.release_number import Release
from storage.changes import Change
from storage.db import marks
from storage.history import pages
from storage.history.pages import Page
from storage.records import from_json, to_json

T = TypeVar("T")

FAILURES_BEFORE_ALERT = 3
# The name of the lock under which a release is recorded.
RECORDING = "measure"


@dataclass(frozen=True)
class Announced:
    """The page as people last heard of it."""

    version_id: int
    digest: str
    parser_version: int
    values: dict[str, Value]
    unreadable: tuple[str, ...]
    last_read: dict[str, Fact]

    @classmethod
    def of(cls, version_id: int, digest: str, snapshot: Observation) -> Announced:
        values = {key: reading.value for key, reading in snapshot.rules.items()}
        return cls(version_id, digest, PARSER_VERSION, values, tuple(snapshot.unreadable), snapshot.last_read)

    def snapshot(self, reread: Observation | None) -> Observation:
        """Return today's reading of that page, so that a new parser invents no change, but as blind as it was told."""
        told = {key: Fact(value, ()) for key, value in self.values.items()}
        today = reread or Observation(told, known_rules=(*told, *self.unreadable))
        rules = {key: reading for key, reading in today.rules.items() if key not in self.unreadable}
        rules |= {key: told[key] for key in today.unreadable if key in told}
        unreadable = {key: today.unreadable.get(key, ()) for key in self.unreadable}
        return replace(today, rules=rules, unreadable=unreadable, last_read=self.last_read)


@dataclass(frozen=True)
class PageSighting:
    """One state of the page, and when it was last seen."""

    digest: str
    at: datetime
    fingerprint: str = ""


@dataclass(frozen=True)
class AlertRef:
    id: str
    timestamp: datetime


@dataclass(frozen=True)
class Hold:
    """Changes that are stored but not announced, because the page is flapping."""

    until: datetime
    summaries: tuple[str, ...]


@dataclass(frozen=True)
class Flapping:
    # The page's recent states, each with when it was last seen; the current one is last.
    recent: tuple[PageSighting, ...] = ()
    # For `material` and for `info` changes: the first change, for as long as its first revert is still to come.
    undoable: dict[str, AlertRef | None] = field(default_factory=dict)
    hold: Hold | None = None
    # When changes were first held since the last alert.
    held_since: datetime | None = None


@dataclass(frozen=True)
class Outage:
    """A run of failures of one witness."""

    since: datetime
    failures: int
    cause: str
    announced_at: datetime | None = None
    # From Retry-After.
    no_fetch_before: datetime | None = None
    # The state of a shrunken page that the next check has to confirm.
    shrunken: str | None = None

    @classmethod
    def after_failure(cls, before: Outage | None, cause: str, now: datetime) -> Outage:
        return replace(before, failures=before.failures + 1, cause=cause) if before else cls(now, 1, cause)

    @property
    def is_lasting(self) -> bool:
        return self.failures >= FAILURES_BEFORE_ALERT

    def is_due(self, now: datetime, reminder: timedelta) -> bool:
        """Whether to announce it now."""
        if self.announced_at:
            return abs(now - self.announced_at) >= reminder
        return self.is_lasting

    def facts(self) -> dict[str, object]:
        """Return what an alert says of it."""
        return {"failures": self.failures, "since": self.since, "cause": self.cause}


@dataclass(frozen=True)
class Doubt:
    """A page that may be a stale copy, and so is not believed yet."""

    fingerprint: str
    since: datetime


@dataclass(frozen=True)
class WatchState:
    announced: Announced | None = None
    flapping: Flapping = Flapping()
    outage: Outage | None = None
    last_check_at: datetime | None = None
    last_success_at: datetime | None = None
    # Set when the next check should not wait for the interval.
    recheck_at: datetime | None = None
    # By the digest of the one page that it belongs to.
    etag: dict[str, str] = field(default_factory=dict)
    from_html_address: bool = False
    checks_by_outcome: dict[str, int] = field(default_factory=dict)
    # The last check that `serve` made on its schedule. One from a shell doesn't put off the next.
    last_scheduled_at: datetime | None = None
    doubt: Doubt | None = None
    # Since when changes to sentences alone have waited for the digest.
    digest_since: datetime | None = None

    def paused_until(self, now: datetime) -> datetime | None:
        """Return when the pause that the site has asked for ends, if one is under way."""
        until = self.outage.no_fetch_before if self.outage else None
        return until if until and now < until else None

    def on_clock(self, now: datetime) -> WatchState:
        """Return the state as seen now. If the clock went back, each time moves back too, so no wait gets longer."""
        if self.last_check_at is None or self.last_check_at <= now:
            return self
        return _shifted(self, now - self.last_check_at)


def _shifted(value: T, by: timedelta) -> T:
    if isinstance(value, datetime):
        return cast(T, value + by)
    if isinstance(value, tuple):
        return cast(T, tuple(_shifted(item, by) for item in value))
    if isinstance(value, WatchState | Flapping | PageSighting | Hold | Outage | Doubt):
        return replace(value, **{name: _shifted(item, by) for name, item in vars(value).items()})
    return value


def load_state(connection: Connection, page: Page) -> WatchState:
    return from_json(WatchState, pages.load_watch(connection, page))


def save_state(connection: Connection, page: Page, memory: WatchState) -> None:
    pages.update_page(connection, page, watch=to_json(memory))


@dataclass(frozen=True)
class ReleaseState:
    """How the watching of releases stands. `release` was last recorded and announced, and `tried` last failed."""

    release: Release | None = None
    checked_at: datetime | None = None
    tried: str | None = None
    tried_at: datetime | None = None
    outage: Outage | None = None
    # Every release that was announced; and by RULEDRIFT_MEASURE, the one that it last gave.
    announced: tuple[Release, ...] = ()
    by_source: dict[str, Release] = field(default_factory=dict)
    # After a downgrade: the release that people last heard of, which is then not the highest.
    went_back_to: Release | None = None
    # The keys of the changes that were announced from a partial recording.
    partly_told: tuple[str, ...] = ()

    @staticmethod
    def mark() -> str:
        return "release"


@dataclass(frozen=True)
class NotesState:
    """How the reading of the changelog stands. `digest` is that of the copy that was last believed."""

    digest: str | None = None
    etag: str | None = None
    checked_at: datetime | None = None
    outage: Outage | None = None
    # The digests of the copies before it; and the one that may be stale, with how often in a row it was served.
    earlier: tuple[str, ...] = ()
    doubted: str | None = None
    times_doubted: int = 0
    ends_whole: bool = False
    # The digests of the lines that stood under no release. None before the first read.
    strays: tuple[str, ...] | None = None

    @staticmethod
    def mark(page: Page) -> str:
        return f"notes {page.id}"


@dataclass(frozen=True)
class Batch:
    """What a recording or the notes have shown between two releases."""

    old: Release
    new: Release
    since: datetime
    changes: tuple[Change, ...]
    # Whether the projects have yet to be judged on its new release.
    needs_verdicts: bool = False


@dataclass(frozen=True)
class News:
    """What is known of releases and waits to be announced, and the keys of the changes of rules that have been."""

    waiting: tuple[Batch, ...] = ()
    told: tuple[str, ...] = ()
    # By project: the digests of the breaks that release 1.3 told of. A project's go once it has a standing.
    told_breaks: dict[str, list[str]] = field(default_factory=dict)
    # When the waiting news was last looked at.
    seen_at: datetime | None = None

    @staticmethod
    def mark(page: Page) -> str:
        return f"news {page.id}"

    def on_clock(self, now: datetime) -> News:
        """Return it as seen now. If the clock has gone back, each wait moves back with it, and so gets no longer."""
        back = max((self.seen_at or now) - now, timedelta(0))
        waiting = tuple(replace(batch, since=min(batch.since - back, now)) for batch in self.waiting)
        return replace(self, waiting=waiting, seen_at=now)


def load_mark(connection: Connection, kind: type[T], name: str) -> T:
    return from_json(kind, marks.load(connection, name) or {})


def begun_mark(witness: str) -> str:
    """Name the mark that is set while a slow witness has its turn, and so stays if the process is killed."""
    return f"begun {witness}"
