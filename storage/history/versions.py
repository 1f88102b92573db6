"""One consistent view of the history: the stored versions of a page, and the way to the releases."""

from __future__ import annotations

import bz2
import hashlib
import logging
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    and_,
    case,
    delete,
    extract,
    func,
    insert,
    or_,
    select,
    true,
)

from scrapers.errors import PageError
from scrapers.facts import PARSER_VERSION, Observation
from scrapers.text.remembering import remembered
from storage.db.schema import bodies, readings, versions
from storage.history.page_version import Source, Version
from storage.history.pages import Page
from storage.records import from_json, to_json

if TYPE_CHECKING:
    from storage.history.releases import Releases

log = logging.getLogger(__name__)

# By whether the page was being watched. An archive keeps a capture only when the page changes.
_LONGEST_SILENCE = {True: timedelta(days=3), False: timedelta(days=60)}


@dataclass(frozen=True)
class Gap:
    """A time in which the page was not read."""

    start: datetime
    end: datetime


def gap_between(earlier: Version, later: Version) -> Gap | None:
    is_watched = Source.LIVE in {earlier.source, later.source}
    is_gap = later.seen_at - earlier.last_seen_at > _LONGEST_SILENCE[is_watched]
    return Gap(earlier.last_seen_at, later.seen_at) if is_gap else None


def digest_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


@remembered(4)
def parse(body: bytes, address: str) -> Observation:
    """Read a page. The result is kept, since neighbouring comparisons share a page."""
    from scrapers.page.read import read_page

    return read_page(body, address)


class History:
    """The history of one page, as one connection sees it.

    `parsed` holds, by digest, pages that the caller has already read.
    """

    def __init__(
        self, connection: Connection, page: Page, parsed: dict[str, Observation] | None = None, *, bundled: bool = True
    ) -> None:
        self.bundled = bundled
        self.connection = connection
        self.page = page
        self._parsed = parsed or {}
        self.has_damaged_reading = False
        # The readings that were last built, with their data. Views ask for the same few again and again.
        self._built: deque[tuple[Any, Observation]] = deque(maxlen=4)

    @cached_property
    def releases(self) -> Releases:
        """The recorded releases. They are loaded on first use, which most checks never come to."""
        from storage.history.releases import Releases

        return Releases(self.connection, bundled=self.bundled)

    def gaps(self) -> list[Gap]:
        """Return every gap, as `gap_between` finds them, without loading every version."""
        own = versions.c
        earlier = [
            func.lag(c, type_=c.type).over(order_by=(own.seen_at, own.id)) for c in (own.last_seen_at, own.source)
        ]
        pairs = select(*earlier, own.seen_at, own.source).where(own.page_id == self.page.id).subquery()
        start, earlier_source, end, source = pairs.c
        watched, archived = (_LONGEST_SILENCE[is_watched].total_seconds() for is_watched in (True, False))
        longest = case((or_(earlier_source == Source.LIVE, source == Source.LIVE), watched), else_=archived)
        query = select(start, end).where(extract("epoch", end) - extract("epoch", start) > longest).order_by(end)
        return [Gap(*row) for row in self.connection.execute(query)]

    def all(self) -> list[Version]:
        """Return every version, oldest first."""
        return self._select(newest_first=False, limit=None)

    def newest(self, limit: int, offset: int = 0) -> list[Version]:
        return self._select(limit=limit, offset=offset)

    def newest_since(self, moment: datetime) -> list[Version]:
        """Return the versions that were last seen after that time."""
        return self._select(versions.c.last_seen_at > moment, limit=None)

    def latest(self) -> Version | None:
        return self._one()

    def first(self, *conditions: ColumnElement[bool]) -> Version | None:
        return self._one(*conditions, newest_first=False)

    def get(self, version_id: int) -> Version | None:
        return self._one(versions.c.id == version_id) if 0 < version_id < 2**31 else None

    def find(self, version_id: int, digest: str) -> Version | None:
        """Return a version with that page, by preference the one with that id, which may be another database's."""
        return self._one(versions.c.id == version_id, versions.c.digest == digest) or self._one(
            versions.c.digest == digest
        )

    def at(self, moment: datetime) -> Version | None:
        return self._one(versions.c.seen_at <= moment)

    def before(self, version: Version) -> Version | None:
        same_time = and_(versions.c.seen_at == version.seen_at, versions.c.id < version.id)
        return self._one(versions.c.seen_at <= version.seen_at, or_(versions.c.seen_at < version.seen_at, same_time))

    def citations(self) -> list[str]:
        query = select(versions.c.cites).where(versions.c.page_id == self.page.id, versions.c.cites.is_not(None))
        return list(self.connection.scalars(query.distinct()))

    def snapshot(self, version: Version) -> Observation:
        """Return a version's rules as stored, without statements."""
        stored = self._kept(select(versions.c.snapshot).where(versions.c.id == version.id))
        if (found := stored or self.reread(version.digest)) is None:
            raise PageError(f"version {version.id} is damaged, and has no page to be read from; import a backup")
        return found.without_statements()

    def with_statements(self, version: Version) -> Observation:
        """Return a version as today's parser reads its page; as stored, if there is no page that it can read."""
        stored = self.snapshot(version)
        fresh = None if version.source is Source.BUNDLED else self.reread(version.digest)
        return fresh.following(replace(stored, rules={})) if fresh else stored

    def reread(self, digest: str) -> Observation | None:
        """Return today's reading of a stored page. None if the page is missing or refused."""
        if digest in self._parsed:
            return self._parsed[digest]
        kept = (readings.c.page_id == self.page.id, readings.c.digest == digest)
        query = select(readings.c.snapshot).where(*kept, readings.c.parser_version == PARSER_VERSION)
        if found := self._kept(query):
            return self._parsed.setdefault(digest, found)
        body = self.body(digest)
        try:
            return None if body is None else parse(body, self.page.address)
        except PageError:
            return None

    def _kept(self, query: Select[Any]) -> Observation | None:
        """Return the stored reading that the query finds. A damaged one counts as missing, and is read again."""
        try:
            data = self.connection.scalar(query)
            return self._build(data) if data is not None else None
        except (zlib.error, ValueError, TypeError):
            log.warning("a stored reading is damaged, so its page is read again")
            self.has_damaged_reading = True
            return None

    def _build(self, data: Any) -> Observation:
        reading = next((reading for known, reading in self._built if known == data), None)
        if reading is None:
            reading = from_json(Observation, data)
            self._built.append((data, reading))
        return reading

    def keep_readings(self, snapshots: dict[str, Observation], *, anew: bool = False) -> None:
        """Keep these pages as they were read, by digest, and no others."""
        own = readings.c.page_id == self.page.id
        outdated = or_(readings.c.digest.not_in(snapshots), readings.c.parser_version != PARSER_VERSION)
        self.connection.execute(delete(readings).where(own, true() if anew else outdated))
        for digest in snapshots.keys() - set(self.connection.scalars(select(readings.c.digest).where(own))):
            row = {"page_id": self.page.id, "digest": digest, "parser_version": PARSER_VERSION}
            self.connection.execute(
                insert(readings), {**row, "snapshot": to_json(replace(snapshots[digest], last_read={}))}
            )

    def body(self, digest: str) -> bytes | None:
        """Return a stored page. None if it is missing or damaged."""
        content = self.connection.scalar(select(bodies.c.content).where(bodies.c.digest == digest))
        if content is None:
            return None
        with suppress(OSError, ValueError, TypeError):
            if digest_of(body := bz2.decompress(content)) == digest:
                return body
        version = self.first(versions.c.digest == digest)
        name = f"of version {version.id}, first seen {version.seen_at:%Y-%m-%d}," if version else digest[:12]
        log.warning("the stored page %s is damaged; import that capture or a backup to mend it", name)
        return None

    def keep_body(self, digest: str, body: bytes) -> bool:
        """Store a page, and return whether it was missing or damaged before."""
        if self.body(digest) is not None:
            return False
        self.connection.execute(delete(bodies).where(bodies.c.digest == digest))
        self.connection.execute(insert(bodies), {"digest": digest, "content": bz2.compress(body)})
        return True

    def _one(self, *conditions: ColumnElement[bool], newest_first: bool = True) -> Version | None:
        return next(iter(self._select(*conditions, newest_first=newest_first, limit=1)), None)

    def _select(
        self, *conditions: ColumnElement[bool], newest_first: bool = True, limit: int | None, offset: int | None = None
    ) -> list[Version]:
        order = [column.desc() if newest_first else column for column in (versions.c.seen_at, versions.c.id)]
        query = select(*versions.c["id", "seen_at", "last_seen_at", "source", "digest", "cites"])
        query = query.where(versions.c.page_id == self.page.id, *conditions).order_by(*order)
        return [_version(row) for row in self.connection.execute(query.limit(limit).offset(offset))]


def _version(row: Row[Any]) -> Version:
    return Version(row.id, row.seen_at, row.last_seen_at, Source(row.source), row.digest, row.cites)
