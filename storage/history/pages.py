"""A watched page: its row, what the watcher remembers of it, and the record of its checks."""

from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, insert, select, update

from scrapers.facts import PARSER_VERSION, Json
from storage.db.database import next_id
from storage.db.schema import checks, pages

CHECKS_KEPT = 500


@dataclass(frozen=True)
class Page:
    id: int
    address: str
    # The parser that made its snapshots and changes, and the bundled history that was last merged into them.
    parser_version: int
    bundle: str | None


class CheckOutcome(StrEnum):
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    BASELINE = "baseline"
    FAILED = "failed"


@dataclass(frozen=True)
class PageCheck:
    at: datetime
    outcome: CheckOutcome
    detail: str
    seconds: float


_PAGES = select(pages.c.id, pages.c.address, pages.c.parser_version, pages.c.bundle)


def all_pages(connection: Connection) -> list[Page]:
    return [Page(*row) for row in connection.execute(_PAGES.order_by(pages.c.id))]


def find_page(connection: Connection, address: str) -> Page | None:
    row = connection.execute(_PAGES.where(pages.c.address == address)).first()
    return Page(*row) if row else None


def ensure_page(connection: Connection, address: str) -> Page:
    page = find_page(connection, address)
    if page is None:
        page = Page(next_id(connection, pages), address, PARSER_VERSION, None)
        connection.execute(insert(pages), asdict(page))
    return page


def update_page(connection: Connection, page: Page, **columns: object) -> None:
    connection.execute(update(pages).where(pages.c.id == page.id), columns)


def load_watch(connection: Connection, page: Page) -> Json:
    """Return the watcher's memory, whose shape is the watcher's own business."""
    return connection.scalar(select(pages.c.watch).where(pages.c.id == page.id)) or {}


def record_check(connection: Connection, page: Page, check: PageCheck) -> None:
    connection.execute(insert(checks), {"id": next_id(connection, checks), "page_id": page.id, **asdict(check)})
    own = checks.c.page_id == page.id
    oldest_kept = select(checks.c.id).where(own).order_by(checks.c.id.desc()).offset(CHECKS_KEPT - 1).limit(1)
    connection.execute(delete(checks).where(own, checks.c.id < oldest_kept.scalar_subquery()))


def recent_checks(connection: Connection, page: Page, limit: int = CHECKS_KEPT) -> list[PageCheck]:
    """Return the last checks, newest first."""
    query = select(checks).where(checks.c.page_id == page.id).order_by(checks.c.id.desc()).limit(limit)
    return [PageCheck(row.at, CheckOutcome(row.outcome), row.detail, row.seconds) for row in connection.execute(query)]


def load_feed_ids(connection: Connection, page: Page) -> dict[str, str]:
    return connection.scalar(select(pages.c.feed_ids).where(pages.c.id == page.id)) or {}
