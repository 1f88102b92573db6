"""One stored state of a page. It needs no database, so that an answer can name it without loading one."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Source(StrEnum):
    """How a version came into the history."""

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
