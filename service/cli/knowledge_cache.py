"""Keeps what the history knows of a release beside an SQLite database, for as long as that doesn't change.

People wait for the audit at every commit, and for the hook at every edit. Loading SQLAlchemy and the recordings would
be most of that wait.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scrapers import __version__
from service.agents.profile.knowledge import Knowledge
from service.settings import Settings
from storage.history.bundles import PAGES_BUNDLE, RELEASES_BUNDLE
from storage.records import dumps, from_json

_SQLITE = "sqlite:///"
# A file that was written this lately could be written again within the same tick of its clock.
_SETTLED_SECONDS = 0.05


def kept_knowledge(settings: Settings, point: str, gather: Callable[[], Knowledge]) -> Knowledge:
    """Return the knowledge at `latest` or at a release: as it was kept, or else gathered now and kept."""
    if not settings.database_url.startswith(_SQLITE):
        return gather()
    database = Path(settings.database_url.removeprefix(_SQLITE)).expanduser()
    file, stamp = Path(f"{database}.cache", f"{point}.json"), _stamp(database, settings)
    if stamp is None:
        return gather()
    with suppress(OSError, ValueError, TypeError, LookupError):
        kept = json.loads(file.read_bytes())
        if kept["stamp"] == stamp:
            return from_json(Knowledge, kept["knowledge"])

    knowledge = gather()
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_text(dumps({"stamp": stamp, "knowledge": knowledge}))
        partial.replace(file)
    return knowledge


def _stamp(database: Path, settings: Settings) -> str | None:
    """Return a hash of all that the knowledge depends on. None if the database is missing, or was just written."""
    files = [database, PAGES_BUNDLE, RELEASES_BUNDLE]
    try:
        states = [path.stat() for path in files]
    except (OSError, ValueError):
        return None
    # What is committed lies in the write-ahead log first. Each reader makes an empty one.
    with suppress(OSError):
        if (log := Path(f"{database.resolve()}-wal").stat()).st_size:
            states.append(log)
    if any(abs(time.time() - state.st_mtime) < _SETTLED_SECONDS for state in states):
        return None
    changes = [(state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states]
    return hashlib.sha256(repr((__version__, settings.address, settings.bundled_history, changes)).encode()).hexdigest()
