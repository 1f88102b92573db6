"""The events that alerts carry. Each is the body of a generic webhook."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast
from urllib.parse import urlencode

from scrapers.facts import Evidence, Json
from service.settings import Settings
from service.settings.destinations import Destination, is_announced
from storage.changes import Change, Severity
from storage.outbox import Alert, Delivery
from storage.records import to_json
from storage.watch import AlertRef

MAX_BYTES = 19_000
MAX_QUOTE = 1000


def new_alert_ref(now: datetime) -> AlertRef:
    return AlertRef(f"msg_{secrets.token_hex(12)}", now)


def encode(payload: Json) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def event(settings: Settings, kind: str, at: datetime, **data: object) -> Json:
    body: Json = to_json({"type": kind, "timestamp": at, "data": {"page": settings.address, **data}})
    return body


def watcher_alert(settings: Settings, ref: AlertRef, kind: str, **data: object) -> Alert:
    """Make an alert about the watcher itself. It goes to every destination, whatever its filters."""
    changes = cast("list[Change] | None", data.pop("changes", None))
    body = event(settings, kind, ref.timestamp, **data)
    body = body if changes is None else _filled(body, changes)
    deliveries = tuple(Delivery(ref.id, destination.name, body) for destination in settings.destinations)
    return Alert(ref.id, ref.timestamp, body, deliveries)


def is_wanted(settings: Settings, change: Change) -> bool:
    return is_announced(change, settings.min_severity) or any(d.wants(change) for d in settings.destinations)


def interrupts(change: Change) -> bool:
    """Whether the change is sent at once. All else may wait for the digest."""
    return change.rule is not None or change.takes_away or change.moves_rule


def between(settings: Settings, old: str, new: str) -> Json:
    """Return the fields that name a comparison, by two points that mean the same in every database."""
    url = settings.public_url and f"{settings.public_url}/compare?{urlencode({'from': old, 'to': new}, safe=':')}"
    return {"from_point": old, "to_point": new, "compare_url": url}


def changes_alert(
    settings: Settings, ref: AlertRef, changes: Sequence[Change], *, is_for_all: bool = False, **data: object
) -> Alert:
    """Make the alert for changes, which come most severe first. Each destination gets those that it wants, if any.

    One that `is_for_all` tells of a project that breaks. It is breaking, and goes out even with no change.
    """
    kind = "release.changed" if "to_release" in data else "rules.changed"

    def body(selected: list[Change]) -> Json:
        severity = Severity.BREAKING if is_for_all else selected[0].severity
        return _filled(event(settings, kind, ref.timestamp, severity=severity, **data), selected)

    def delivery(destination: Destination) -> Delivery | None:
        selected = [change for change in changes if destination.wants(change)]
        return Delivery(ref.id, destination.name, body(selected)) if selected or is_for_all else None

    deliveries = tuple(filter(None, map(delivery, settings.destinations)))
    return Alert(ref.id, ref.timestamp, body(list(changes)), deliveries)


def _filled(body: Json, changes: list[Change]) -> Json:
    """Add as many changes as fit. Every rule's change is in before any gets its quotes, and statements come last."""
    body["data"] |= {"changes": [], "omitted": len(changes)}
    room = MAX_BYTES - len(encode(body))
    chosen: dict[int, Json] = {}

    def offer(index: int, change: Change) -> bool:
        nonlocal room
        candidate = to_json(change)
        cost = len(encode(candidate)) - (len(encode(chosen[index])) if index in chosen else -1)
        if cost > room:
            return False
        chosen[index], room = candidate, room - cost
        return True

    typed = [(index, change) for index, change in enumerate(changes) if change.rule]
    for index, change in typed:
        bare = _trimmed(change, quote_length=0)
        if len(encode(to_json(bare))) > MAX_BYTES // 4:
            bare = replace(bare, before=None, after=None, added=(), removed=(), summary=change.summary[:300])
        if not offer(index, bare):
            break
    for index, change in typed[: len(chosen)]:
        offer(index, _trimmed(change, MAX_QUOTE))
    for index, change in enumerate(changes):
        if index not in chosen and not offer(index, _trimmed(change, MAX_QUOTE)):
            break
    body["data"] |= {"changes": [chosen[index] for index in sorted(chosen)], "omitted": len(changes) - len(chosen)}
    return body


def _trimmed(change: Change, quote_length: int) -> Change:
    """Return the change with one passage from each side, or with only a link to it."""

    def first(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        return tuple(replace(item, quote=(item.quote or "")[:quote_length] or None) for item in evidence[:1])

    before = first(change.evidence_before) if quote_length or not change.evidence else ()
    notes = tuple(note[:quote_length] for note in change.notes[:2] if quote_length)
    return replace(
        change, evidence=first(change.evidence), evidence_before=before, scenarios=change.scenarios[:5], notes=notes
    )
