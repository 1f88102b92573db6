"""A lock on PostgreSQL that holds no transaction or session, and lapses when its holder dies or freezes."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import timedelta

from sqlalchemy import Connection, delete, func, select, update

from scrapers.errors import RuledriftError
from storage.db.schema import leases

log = logging.getLogger(__name__)

LAPSES_AFTER = timedelta(seconds=15)
_RENEW_SECONDS = 3.0
_NOW = func.clock_timestamp()
_IS_FRESH = leases.c.renewed_at.between(_NOW - LAPSES_AFTER, _NOW + LAPSES_AFTER)


def is_leased(connection: Connection, name: str) -> bool:
    return connection.scalar(select(leases.c.name).where(leases.c.name == name, _IS_FRESH)) is not None


class Lease:
    """A named lock that its holder keeps renewing.

    Times are the database's, so the replicas' clocks don't matter. `now()` would be the transaction's start.
    """

    def __init__(self, transaction: Callable[[], AbstractContextManager[Connection]], name: str) -> None:
        self._transaction = transaction
        self._row = {"name": name, "holder": secrets.token_hex(8), "renewed_at": _NOW}
        self._own = (leases.c.name == name, leases.c.holder == self._row["holder"])
        self._released = threading.Event()

    def take(self) -> bool:
        from sqlalchemy.dialects.postgresql import insert

        claim = (
            insert(leases)
            .values(self._row)
            .on_conflict_do_update(index_elements=["name"], set_=self._row, where=~_IS_FRESH)
        )
        with self._transaction() as connection:
            taken = connection.scalar(claim.returning(leases.c.name)) is not None
        if taken:
            threading.Thread(target=self._keep_renewing, daemon=True).start()
        return taken

    def release(self) -> None:
        self._released.set()
        # If the database is away, the lease lapses by itself.
        with suppress(RuledriftError), self._transaction() as connection:
            connection.execute(delete(leases).where(*self._own))

    def renew(self, connection: Connection) -> bool:
        """Extend the lease to the end of this transaction. False if it had lapsed, and another has taken it."""
        return connection.execute(update(leases).where(*self._own).values(renewed_at=_NOW)).rowcount == 1

    def _keep_renewing(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with suppress(RuledriftError), self._transaction() as connection:
                if not self.renew(connection):
                    log.warning("another process has taken over %r, because this one stood still", self._row["name"])
                    return
