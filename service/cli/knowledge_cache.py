"""Keeps what the history knows of a release beside an SQLite database, for as long as that doesn't change.

People wait for the audit at every commit, and for the hook at every edit. Loading SQLAlchemy and the recordings would
be most of that wait.

No link in the cache is followed. The database may lie in a checkout, where anyone can commit one.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from scrapers import __version__
from service.agents.profile.knowledge import Knowledge
from service.settings import Settings
from storage.history.bundles import PAGES_BUNDLE, RELEASES_BUNDLE
from storage.links import is_link
from storage.records import dumps, from_json

_SQLITE = "sqlite:///"
# A file that was written this lately could be written again within the same tick of its clock.
_SETTLED_SECONDS = 0.02


def find(settings: Settings, point: str, stamp: str) -> Knowledge | None:
    """Return the knowledge at `latest` or at a release, if it was kept under this stamp."""
    with suppress(OSError, ValueError, TypeError, LookupError):
        file = _file_for(settings, point)
        if file.is_file() and not is_link(file.parent) and not is_link(file):
            kept = json.loads(file.read_bytes())
            if kept["stamp"] == stamp:
                return from_json(Knowledge, kept["knowledge"])
    return None


def keep(settings: Settings, point: str, stamp: str, knowledge: Knowledge) -> None:
    """Keep the knowledge, if the cache can be written. `stamp` must have settled before the history was read."""
    file = _file_for(settings, point)
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        if is_link(file.parent):
            return
        # Unlinking, creating anew and renaming each act on a name, and never on what a link of that name leads to.
        partial = file.with_suffix(f".{os.getpid()}")
        partial.unlink(missing_ok=True)
        with partial.open("x") as output:
            output.write(dumps({"stamp": stamp, "knowledge": knowledge}))
        partial.replace(file)


def current_stamp(settings: Settings) -> str | None:
    """Return a hash of all that the knowledge depends on. None if there is no SQLite file."""
    return _stamp_of(_states(settings), settings)


def settled_stamp(settings: Settings) -> str | None:
    """Return the current stamp, once any further write is sure to change it. That takes at most one tick."""
    states = _states(settings)
    if any(abs(time.time() - state.st_mtime) < _SETTLED_SECONDS for state in states):
        time.sleep(_SETTLED_SECONDS)
    return _stamp_of(states, settings)


def _database(settings: Settings) -> Path:
    return Path(settings.database_url.removeprefix(_SQLITE)).expanduser()


def _file_for(settings: Settings, point: str) -> Path:
    return Path(f"{_database(settings)}.cache", f"{point}.json")


def _states(settings: Settings) -> list[os.stat_result]:
    """Return the state of each file that holds history. Empty if there is no SQLite file."""
    if not settings.database_url.startswith(_SQLITE):
        return []
    database = _database(settings)
    try:
        states = [path.stat() for path in (database, PAGES_BUNDLE, RELEASES_BUNDLE)]
    except (OSError, ValueError):
        return []
    # What is committed lies in the write-ahead log first. Each reader makes an empty one.
    with suppress(OSError):
        if (log := Path(f"{database.resolve()}-wal").stat()).st_size:
            states.append(log)
    return states


def _stamp_of(states: list[os.stat_result], settings: Settings) -> str | None:
    if not states:
        return None
    changes = [(state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states]
    return hashlib.sha256(repr((__version__, settings.address, settings.bundled_history, changes)).encode()).hexdigest()
