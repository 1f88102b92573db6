"""Connections, transactions and locks, on SQLite or PostgreSQL."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    MetaData,
    String,
    Table,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from scrapers.errors import RuledriftError, UsageError
from storage.db.lease import Lease, is_leased
from storage.db.schema import REVISION, metadata, pages
from storage.links import is_link

LOCK_WAIT_SECONDS = 20.0
_ALEMBIC = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
_TURN_WAIT_SECONDS = 180.0
# The server ends the transaction of a writer that freezes. Set for each transaction, as a pooler needs.
_BOUND_WAITS = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), set_config('lock_timeout', '120s', true)"
)

_HINTS = {
    "locked": "another process holds it; nothing was changed",
    "disk is full": "free some space; nothing was changed",
    "disk I/O error": "the disk may be full; nothing was changed",
    "readonly": "check the owner of its folder",
    "unable to open": "check that its folder is writable",
}


class StorageError(RuledriftError):
    """The database could not be read or written."""


class OvertakenError(StorageError):
    """Another process wrote first, so what this one has worked out is out of date."""


@dataclass(frozen=True)
class Lock:
    """A lock that all processes share.

    A file lock lasts as long as its process. A lease may lapse while its process stands still.
    """

    lease: Lease | None = None

    def is_held(self, connection: Connection) -> bool:
        """Whether the lock is still ours. Ask in the transaction that relies on it."""
        return self.lease is None or self.lease.renew(connection)


class Database:
    """The database, with its transactions and locks. Opening one brings its schema up to date."""

    def __init__(self, url: str, *, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self._url = parse_url(url)
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        with self._explained():
            self._engine = _sqlite_engine(self._url, lock_wait) if self.is_sqlite else _postgres_engine(self._url)
        self._migrate()

    def close(self) -> None:
        """Close the idle connections. A later transaction opens a new one."""
        self._engine.dispose()

    def verify(self) -> None:
        """Raises StorageError if the database is gone. An open SQLite connection would not notice a deleted file."""
        if self.is_sqlite and not Path(self._url.database or "").exists():
            raise StorageError(f"database {self._url.database}: the file is gone")
        with self.read() as connection:
            connection.execute(select(pages.c.id).limit(1))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Give a connection with one consistent view."""
        with self._explained(), self._engine.connect() as connection:
            yield connection if self.is_sqlite else connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Give one transaction. Writers take turns, so what one has read still holds when it commits."""
        with self.transaction() as connection:
            if not self.is_sqlite:
                _lock(connection, "write")
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Give a transaction that waits for no other writer, for one that takes its own row locks."""
        with self._explained(), self._engine.execution_options(writes=True).begin() as connection:
            if not self.is_sqlite:
                connection.execute(_BOUND_WAITS)
            yield connection

    @contextmanager
    def exclusive(self, name: str) -> Iterator[Lock]:
        """Wait for a lock that all processes on this database share. It holds no transaction."""
        deadline = time.monotonic() + _TURN_WAIT_SECONDS
        while time.monotonic() < deadline:
            with self.exclusive_if_free(name) as lock:
                if lock:
                    yield lock
                    return
            time.sleep(0.05 if self.is_sqlite else 0.25)
        raise StorageError(f"another process has held the lock {name!r} for {_TURN_WAIT_SECONDS:g} seconds")

    @contextmanager
    def exclusive_if_free(self, name: str) -> Iterator[Lock | None]:
        with ExitStack() as held:
            lock = None
            if self.is_sqlite:
                with self._explained(), suppress(Timeout):
                    held.enter_context(self.file_lock(name).acquire(blocking=False))
                    lock = Lock()
            elif (lease := Lease(self.transaction, name)).take():
                held.callback(lease.release)
                lock = Lock(lease)
            yield lock

    def is_locked(self, name: str) -> bool:
        if self.is_sqlite:
            with self.exclusive_if_free(name) as lock:
                return lock is None
        with self.read() as connection:
            return is_leased(connection, name)

    def file_lock(self, name: str) -> FileLock:
        """Return a lock that is a file beside the database, since SQLite's own would stop every writer."""
        file = Path(f"{Path(self._url.database or '').resolve()}.locks", f"{_lock_key(name):x}")
        for path in (file.parent, file):
            if is_link(path):
                raise StorageError(f"{path} is a link, and no lock is made through one; delete it")
        return FileLock(file)

    def _migrate(self) -> None:
        # Two that open a new SQLite file at once would race to set its journal mode.
        with self.exclusive("migrate") if self.is_sqlite else nullcontext():
            with self.read() as connection:
                if _revision(connection) == REVISION:
                    return
            with self.write() as connection:
                if (revision := _revision(connection)) is None:
                    _create(connection)
                elif revision != REVISION:
                    _upgrade(connection, revision)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn errors into StorageError, since the messages of SQLAlchemy hold statements and their parameters."""
        try:
            yield
        except (DBAPIError, PoolTimeout, Timeout, PermissionError, NotADirectoryError, FileExistsError) as error:
            raise self._error(error) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise self._error(error) from None

    def _error(self, error: Exception) -> StorageError:
        cause = " ".join(str(getattr(error, "orig", error)).split())[:300]
        if self._url.password:
            cause = cause.replace(self._url.password, "***")
        hint = next((f" ({hint})" for words, hint in _HINTS.items() if words in cause), "")
        return StorageError(f"database {self._url.database}: {cause}{hint}")


def _revision(connection: Connection) -> str | None:
    return connection.scalar(select(_ALEMBIC.c.version_num)) if inspect(connection).has_table(_ALEMBIC.name) else None


def _create(connection: Connection) -> None:
    """Create the tables of a new database, which needs no migration, nor Alembic."""
    metadata.create_all(connection, checkfirst=False)
    _ALEMBIC.create(connection, checkfirst=True)
    connection.execute(_ALEMBIC.insert(), {"version_num": REVISION})


def _upgrade(connection: Connection, revision: str) -> None:
    from storage.db import migrations

    if revision not in migrations.known_revisions():
        raise StorageError("the database was made by a newer ruledrift, or by another program")
    migrations.upgrade(connection)


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(re.sub(r"^postgres(?:ql)?(?:\+psycopg2?)?://", "postgresql+psycopg://", url))
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.drivername not in {"sqlite", "sqlite+pysqlite", "postgresql+psycopg"}:
        raise UsageError("expected sqlite:///FILE or postgres://USER:PASSWORD@HOST/NAME")
    if parsed.get_backend_name() != "sqlite":
        # The rest of the password would otherwise be taken for the host or the name, which errors show.
        if "@" in f"{parsed.host}{parsed.database}":
            raise UsageError("write an @ in the password as %40")
        return parsed
    if parsed.database in {None, "", ":memory:"}:
        raise UsageError("an in-memory database would forget what was announced; name a file")
    return parsed.set(database=str(Path(parsed.database or "").expanduser()))


def next_id(connection: Connection, table: Table) -> int:
    """Return the next free id. It is safe inside `write`, and with no sequence an import can keep its ids."""
    return int(connection.scalar(select(func.max(table.c.id))) or 0) + 1


def _sqlite_engine(url: URL, lock_wait: float) -> Engine:
    Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    engine = create_engine(url, connect_args={"timeout": lock_wait, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")
        # In KiB. Each connection of the pool would keep 2 MB of pages, which the system has in its cache anyway.
        connection.execute("PRAGMA cache_size=-256")
        connection.execute("PRAGMA journal_size_limit=1000000")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A plain BEGIN that later writes fails at once if another writer got in between; this one waits.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _postgres_engine(url: URL) -> Engine:
    try:
        return create_engine(
            url.update_query_dict({"connect_timeout": "5", **url.query}),
            # PgBouncer in transaction mode loses prepared statements.
            connect_args={"prepare_threshold": None},
            pool_pre_ping=True,
            max_overflow=20,
        )
    except ImportError:
        raise UsageError("PostgreSQL needs its driver: install ruledrift[postgres]") from None


def _lock(connection: Connection, name: str) -> None:
    # A transaction's lock, because a session's would outlive the connection's return to the pool.
    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _lock_key(name)})


def _lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"ruledrift {name}".encode()).digest()[:7])
