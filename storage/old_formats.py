"""Turns what earlier releases stored into today's shapes. Only a migration and the reading of an export use it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

from scrapers.facts import Json
from scrapers.release_number import Release
from storage.times import iso

# Its value depends on the machine, which 1.1 did not note.
_BY_HOST = "limits.concurrent"
_ALERTS_THAT_SHOW_LISTENERS = 5


def recording_of_1_1(record: Json, now: datetime) -> Json:
    """Return a measurement with its date, and with what was tried and where as part of each value."""
    record = {**record, "recorded_at": record.get("recorded_at") or iso(now)}
    if "cells" in record or "sandbox" in record:
        return record
    tried = record.pop("tried", {})
    rules = {
        key: {**fact, "tried": tried.get(key), "hosts": ["unknown"] if key == _BY_HOST else []}
        for key, fact in record["rules"].items()
    }
    sandbox = "bubblewrap" if record.pop("sandboxed", True) else "none"
    return record | {"rules": rules, "sandbox": sandbox}


def release_state_of_1_1(state: Json) -> Json:
    """Return the state with its one release among those that were announced."""
    announced = {*state.get("announced", ()), *filter(None, [state.get("release")])}
    return {**state, "announced": sorted(announced, key=Release)}


def event_of_1_1(event: Json) -> Json:
    """Return an alert with the points that it compares, for which it had only its own database's ids."""
    data = event["data"]
    if "from_version" not in data or "from_point" in data:
        return event
    return {**event, "data": {**data, "from_point": str(data["from_version"]), "to_point": str(data["to_version"])}}


def listeners_of_1_0(alerts: Sequence[tuple[datetime, Iterable[tuple[str, str]]]]) -> list[Json]:
    """Return who was listening, by the newest alerts. Each has its time, and each delivery's destination and state."""
    newest = sorted(alerts, key=lambda alert: alert[0], reverse=True)[:_ALERTS_THAT_SHOW_LISTENERS]
    names = {name for _, deliveries in newest for name, state in deliveries if state != "cancelled"}
    return [{"name": name, "seen_at": iso(newest[0][0])} for name in sorted(names)]


def order_of_1_2(releases: Iterable[str]) -> dict[str, str]:
    """Return the release that each one's notes follow, where that was not kept: the one stored before it."""
    return {later: earlier for earlier, later in pairwise(sorted(releases, key=Release))}
