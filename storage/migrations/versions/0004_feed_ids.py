"""Remember the ids that feed entries have, because new ids no longer depend on the date."""

import hashlib
import json
import zlib
from collections import Counter
from datetime import UTC

from alembic import op
from sqlalchemy import Column, DateTime, LargeBinary, column, select, table, update

revision = "0004"
down_revision = "0003"

_PAGES = table("pages", column("id"), column("address"), column("feed_ids", LargeBinary))
_CHANGES = table(
    "changes",
    *map(column, ("page_id", "version_id", "position")),
    column("seen_at", DateTime),
    column("change", LargeBinary),
)


def _urn(*parts: object) -> str:
    return f"urn:ruledrift:{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"


def upgrade() -> None:
    op.add_column("pages", Column("feed_ids", LargeBinary))
    connection = op.get_bind()
    for page_id, address in connection.execute(select(_PAGES.c.id, _PAGES.c.address)).all():
        query = select(*_CHANGES.c["seen_at", "change"]).where(_CHANGES.c.page_id == page_id)
        seen: Counter[str] = Counter()
        new_by_old: dict[str, str] = {}
        for seen_at, packed in connection.execute(query.order_by(*_CHANGES.c["seen_at", "version_id", "position"])):
            change = json.loads(zlib.decompress(packed))
            what = (change["rule"], change["before"], change["after"])
            seen[repr(what)] += 1
            old, new = _urn(address, seen_at.replace(tzinfo=UTC), *what), _urn(address, *what, seen[repr(what)])
            new_by_old.setdefault(old, new)
        ids = zlib.compress(json.dumps({new: old for old, new in new_by_old.items()}).encode())
        connection.execute(update(_PAGES).where(_PAGES.c.id == page_id).values(feed_ids=ids))
