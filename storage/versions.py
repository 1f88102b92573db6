"""The stored versions of one page."""

from __future__ import annotations

import bz2
import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, insert, or_, select

from scrapers.errors import PageError
from scrapers.snapshot import Snapshot
from storage.pages import Page
from storage.records import from_json
from storage.schema import bodies, versions


class Source(StrEnum):
    LIVE = "live"
    IMPORTED = "imported"
    BUNDLED = "bundled"


@dataclass(frozen=True)
class Version:
    """One state of the page, from when it was first seen to when it was last seen."""

    id: int
    seen_at: datetime
    last_seen_at: datetime
    source: Source
    digest: str
    # The newest Claude Code version that the page cites.
    cites: str | None


def digest_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


@lru_cache(maxsize=4)
def parse(body: bytes, address: str) -> Snapshot:
    """A check compares a new page with several views of the same old one. Most commands never load the parser."""
    from scrapers.page import read_page

    return read_page(body, address)


class Versions:
    """`parsed` holds, by digest, pages that the caller has already read."""

    def __init__(self, connection: Connection, page: Page, parsed: dict[str, Snapshot] | None = None) -> None:
        self.connection = connection
        self.page = page
        self._parsed = parsed or {}

    def all(self) -> list[Version]:
        """Oldest first."""
        return self._select(newest_first=False, limit=None)

    def newest(self, limit: int, offset: int = 0) -> list[Version]:
        return self._select(limit=limit, offset=offset)

    def latest(self) -> Version | None:
        return self._one()

    def first(self, *conditions: ColumnElement[bool]) -> Version | None:
        return self._one(*conditions, newest_first=False)

    def get(self, version_id: int) -> Version | None:
        return self._one(versions.c.id == version_id) if 0 < version_id < 2**31 else None

    def at(self, moment: datetime) -> Version | None:
        return self._one(versions.c.seen_at <= moment)

    def before(self, version: Version) -> Version | None:
        same_time = and_(versions.c.seen_at == version.seen_at, versions.c.id < version.id)
        return self._one(versions.c.seen_at <= version.seen_at, or_(versions.c.seen_at < version.seen_at, same_time))

    def citations(self) -> list[str]:
        query = select(versions.c.cites).where(versions.c.page_id == self.page.id, versions.c.cites.is_not(None))
        return list(self.connection.scalars(query.distinct()))

    def snapshot(self, version: Version) -> Snapshot:
        """The rules as stored, without statements."""
        query = select(versions.c.snapshot).where(versions.c.id == version.id)
        return from_json(Snapshot, self.connection.execute(query).scalar_one())

    def with_statements(self, version: Version) -> Snapshot:
        """As today's parser reads the stored page; as stored, if there is no page or the parser refuses it."""
        stored = self.snapshot(version)
        fresh = None if version.source is Source.BUNDLED else self.reread(version.digest)
        return fresh.following(replace(stored, rules={})) if fresh else stored

    def reread(self, digest: str) -> Snapshot | None:
        if digest in self._parsed:
            return self._parsed[digest]
        body = self.body(digest)
        try:
            return None if body is None else parse(body, self.page.address)
        except PageError:
            return None

    def body(self, digest: str) -> bytes | None:
        content = self.connection.scalar(select(bodies.c.content).where(bodies.c.digest == digest))
        return None if content is None else bz2.decompress(content)

    def keep_body(self, digest: str, body: bytes) -> None:
        if self.connection.scalar(select(bodies.c.digest).where(bodies.c.digest == digest)) is None:
            self.connection.execute(insert(bodies), {"digest": digest, "content": bz2.compress(body)})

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
