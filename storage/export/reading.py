"""Reads an export whole, so that a damaged one is refused before anything is stored."""

from __future__ import annotations

import base64
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from scrapers.encoding import MAX_PAGE_BYTES
from scrapers.errors import PageError, RuledriftError
from scrapers.facts import Json, Observation
from scrapers.release_number import Release
from storage import old_formats, times
from storage.export import FORMAT
from storage.history import recordings
from storage.history.merging import Capture
from storage.history.notes import StoredNotes
from storage.history.page_version import Version
from storage.history.pages import PageCheck
from storage.history.versions import digest_of, parse
from storage.listeners import Listener
from storage.outbox import Alert
from storage.records import from_json
from storage.standings import Standings
from storage.watch import News, NotesState, ReleaseState, WatchState

MAX_BYTES = 500 * 2**20
# A page at the size limit, escaped, with its snapshot.
MAX_LINE = 8 * MAX_PAGE_BYTES
_MAX_BLANK_LINES = 1000
_DECODING_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)


class ExportError(RuledriftError):
    """The file is not a whole export."""


@dataclass
class ExportedPage:
    address: str
    bundle: str | None = None
    watch: Json | None = None
    captures: list[Capture] = field(default_factory=list)
    checks: list[PageCheck] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    listeners: list[Listener] = field(default_factory=list)
    feed_ids: dict[str, str] = field(default_factory=dict)
    notes: list[StoredNotes] = field(default_factory=list)
    notes_watch: Json | None = None
    news: Json | None = None
    standings: Json | None = None
    # Releases belong to no page, and travel with the first.
    measurements: list[Json] = field(default_factory=list)
    parts: Json = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    release_watch: Json | None = None


def read_export(path: Path, on_version: Callable[[], None] = lambda: None) -> list[ExportedPage]:
    try:
        with _open(path) as file:
            found, version = _read_records(iter(lambda: file.readline(MAX_LINE), ""), on_version)
        for page in found:
            _require_sound_state(page, version)
    except _DECODING_ERRORS:
        raise ExportError(f"{path}: not an export, or damaged: it can't be decoded") from None
    except ExportError as error:
        raise ExportError(f"{path}: {error}") from None
    return found


@contextmanager
def _open(path: Path) -> Iterator[IO[str]]:
    with path.open("rb") as raw:
        # A pipe can be read only once.
        source = raw if raw.seekable() else io.BytesIO(raw.read(MAX_BYTES + 1))
        is_packed = source.read(2) == b"\x1f\x8b"
        source.seek(0)
        file = gzip.GzipFile(fileobj=source) if is_packed else source
        # Seeking unpacks without keeping anything.
        file.seek(MAX_BYTES)
        if file.read(1):
            raise ExportError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB, unpacked")
        file.seek(0)
        # PowerShell's `>` saves UTF-16.
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        yield io.TextIOWrapper(file, encoding)


def _convert_old_shapes(page: ExportedPage) -> None:
    page.measurements = [old_formats.recording_of_1_1(record, times.now()) for record in page.measurements]
    page.release_watch = page.release_watch and old_formats.release_state_of_1_1(page.release_watch)
    order = old_formats.order_of_1_2(section.release for section in page.notes)
    page.notes = [
        replace(own, follows=Release(order[own.release])) if own.release in order else own for own in page.notes
    ]
    for index, alert in enumerate(page.alerts):
        deliveries = tuple(replace(own, event=old_formats.event_of_1_1(own.event)) for own in alert.deliveries)
        page.alerts[index] = replace(alert, event=old_formats.event_of_1_1(alert.event), deliveries=deliveries)
    if not page.listeners:
        sent = [(alert.created_at, [(own.destination, own.state) for own in alert.deliveries]) for alert in page.alerts]
        page.listeners = from_json(list[Listener], old_formats.listeners_of_1_0(sent))


def _require_sound_state(page: ExportedPage, version: int) -> None:
    """Bring a page of this format's version up to today's, and raise ExportError if its state can't be read."""
    try:
        if version < FORMAT:
            _convert_old_shapes(page)
        states = {
            WatchState: page.watch,
            ReleaseState: page.release_watch,
            NotesState: page.notes_watch,
            News: page.news,
            Standings: page.standings,
        }
        for kind, state in states.items():
            from_json(kind, state or {})
        for record in page.measurements:
            _require_known_values(recordings.unpacked(record, lambda: page.parts, {}))
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise ExportError(f"the watcher's state or a recording is damaged: {error}") from None


def _read_records(lines: Iterable[str], on_version: Callable[[], None]) -> tuple[list[ExportedPage], int]:
    """Return the pages, and the version of the export's format."""
    found: list[ExportedPage] = []
    count = version = 0
    ended = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            # An editor or a shell may put one after each record. Millions pack into almost nothing.
            if number > 3 * count + _MAX_BLANK_LINES:
                raise ExportError("not a ruledrift export: it is mostly blank lines")
            continue
        try:
            ((kind, data),) = json.loads(line).items()
            if ended:
                raise ValueError("text follows the end of the export")
            if count == 0:
                _require_header(kind, data)
                version = data
            elif kind == "end":
                ended = True
                if data != count:
                    raise ValueError(f"it should have {data} records, but has {count}")
            else:
                _add_record(found, kind, data)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            problem = "not a ruledrift export" if count == 0 else f"line {number} is damaged: {error}"
            raise ExportError(problem) from None
        count += 1
        if kind == "version":
            on_version()
    if not ended:
        raise ExportError("the export is cut short" if count else "the file is empty")
    return found, version


def _require_header(kind: str, data: Any) -> None:
    if kind != "ruledrift_export":
        raise ValueError(kind)
    if data > FORMAT:
        raise ExportError(f"format {data} needs a newer ruledrift")


def _add_record(found: list[ExportedPage], kind: str, data: Any) -> None:
    if kind == "page":
        found.append(from_json(ExportedPage, data))
    elif kind == "notes":
        found[-1].notes.append(from_json(StoredNotes, data))
    elif kind == "part":
        name, part = data
        if not all(isinstance(item, str | int) for item in (part.values() if isinstance(part, dict) else part)):
            raise ValueError("a part of a recording holds more than names and numbers")
        found[-1].parts[name] = part
    elif kind == "text":
        found[-1].texts.update([from_json(tuple[str, ...], data)])  # type: ignore[list-item]
    elif kind == "version":
        found[-1].captures.append(_capture(data, found[-1].address))
    elif kind == "check":
        found[-1].checks.append(from_json(PageCheck, data))
    elif kind == "alert":
        found[-1].alerts.append(from_json(Alert, data))
    else:
        raise ValueError(f"unknown record {kind!r}")


def _capture(data: Json, address: str) -> Capture:
    version, snapshot = from_json(Version, data), from_json(Observation, data["snapshot"])
    if not 0 < version.id < 2**30 or not re.fullmatch(r"v\d+(\.\d+)*", snapshot.cites or "v0"):
        raise ValueError("its id or citation is not valid")
    _require_known_values(snapshot)
    body = None
    # A page that was damaged when the export was made is left out of it.
    if "body" in data or "body_base64" in data:
        body = data["body"].encode() if "body" in data else base64.b64decode(data["body_base64"])
        if digest_of(body) != version.digest:
            raise ValueError("the page does not match its digest")
        with suppress(PageError):
            snapshot = parse(body, address)
    return Capture(version.seen_at, version.last_seen_at, version.source, version.digest, snapshot, body, version.id)


def _require_known_values(snapshot: Observation) -> None:
    from scrapers.rules import RULES

    for key, reading in (*snapshot.rules.items(), *snapshot.last_read.items()):
        if key in RULES and not RULES[key].can_state(reading.value):
            raise ValueError(f"{key} has the unknown value {str(reading.value)[:60]!r}; a newer ruledrift may know it")
