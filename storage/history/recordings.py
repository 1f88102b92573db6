"""Recordings as they are kept: in the bundle, which has digests in place of text, and in the database."""

from __future__ import annotations

import json
import lzma
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select

from scrapers.facts import Json
from scrapers.release.measurement import Measurement
from scrapers.release.recording import Recording, joined, remember, split
from scrapers.release_number import Release
from storage import times
from storage.db import schema
from storage.history.bundles import RELEASES_BUNDLE
from storage.records import from_json, to_json

_HEADER = ("release", "published_at", "recorded_at", "follows", "sandbox", "host")


@dataclass(frozen=True)
class Bundle:
    # Every release, recorded or not.
    published: dict[Release, datetime] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)


@cache
def read_bundle(path: Path = RELEASES_BUNDLE) -> Bundle:
    """Read the bundle line by line, so that all of its text is never in memory at once."""
    with lzma.open(path) as lines:
        header = json.loads(next(lines))
        for line in lines:
            remember(*json.loads(line))
    measurements: list[Measurement] = []
    for record in header["releases"]:
        measurements.append(unpacked(record, dict, {}, like=measurements[-1] if measurements else None))
    published = {Release(name): datetime.fromisoformat(moment) for name, moment in header["published"].items()}
    return Bundle(published, measurements)


def write_bundle(bundle: Bundle, path: Path = RELEASES_BUNDLE) -> None:
    """Write one line for the releases, and then one for each part, after the parts that it is made of."""
    parts: Json = {}
    records = [packed(replace(measurement, recorded_at=None), parts) for measurement in bundle.measurements]
    header = {"published": to_json(bundle.published), "releases": records}
    lines = [header, *([int(number), part] for number, part in parts.items())]
    path.write_bytes(lzma.compress("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()))


def packed(measurement: Measurement, parts: Json) -> Json:
    """Return the record to store, and put its lists and tables into `parts`. Its rules are read again on loading."""
    assert measurement.recording is not None
    header = {name: to_json(getattr(measurement, name)) for name in _HEADER}
    return header | {"cells": split(measurement.recording.cells, parts)}


def unpacked(
    record: Json, parts: Callable[[], Mapping[str, Any]], texts: Mapping[str, str], like: Measurement | None = None
) -> Measurement:
    """Undo `packed`. Raises TypeError, ValueError or LookupError for a record that is damaged."""
    found = from_json(Measurement, {"rules": {}, **record})
    if "cells" not in record:
        return found
    return found.with_recording(Recording(joined(record["cells"], parts), texts), like)


def own_records(connection: Connection) -> list[Json]:
    return list(connection.scalars(select(schema.releases.c.measurement).order_by(schema.releases.c.release)))


def contents(connection: Connection, table: Table) -> Json:
    """Return all of `parts` or `texts`, by digest."""
    return {row.digest: row.content for row in connection.execute(select(table).order_by(table.c.digest))}


def save(connection: Connection, measurement: Measurement) -> None:
    parts: Json = {}
    record = packed(measurement, parts)
    save_records(connection, [record], parts, measurement.recording.texts if measurement.recording else {})


def save_records(connection: Connection, records: Iterable[Json], parts: Json, texts: Mapping[str, str]) -> None:
    """Store the records in place of those of their releases. A release keeps the date of its first recording."""
    dates = {record["release"]: record.get("recorded_at") for record in own_records(connection)}
    for record in records:
        name = record["release"]
        dated = {**record, "recorded_at": dates.get(name) or record.get("recorded_at") or times.iso(times.now())}
        connection.execute(delete(schema.releases).where(schema.releases.c.release == name))
        connection.execute(insert(schema.releases), {"release": name, "measurement": dated})
    for table, given in ((schema.parts, parts), (schema.texts, texts)):
        if new := given.keys() - set(connection.scalars(select(table.c.digest))):
            connection.execute(insert(table), [{"digest": key, "content": given[key]} for key in sorted(new)])
