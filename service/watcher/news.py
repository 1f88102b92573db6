"""What recordings and notes have shown of releases, while it waits to be announced."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from scrapers.facts import Witness
from service.alerts import events
from service.settings import Settings
from storage.change_key import ChangeKey
from storage.changes import Change, most_severe_first
from storage.db import marks
from storage.history.versions import History
from storage.records import to_json
from storage.watch import Batch, News, load_mark

_MAX_TOLD = 200


def add(store: History, batch: Batch) -> None:
    news = load(store).on_clock(batch.since)
    save(store, replace(news, waiting=(*news.waiting, batch)))


def waiting_notes(store: History) -> set[str]:
    changes = (change for batch in load(store).waiting for change in batch.changes)
    return {change.summary for change in changes if change.witness is Witness.NOTES}


def take_back(store: History, lines: Mapping[str, Sequence[str]]) -> None:
    """Drop the waiting notes that are no longer among the lines of their release."""

    def stands(change: Change) -> bool:
        return change.witness is not Witness.NOTES or change.summary in lines.get(
            change.release or "", [change.summary]
        )

    news = load(store)
    batches = (replace(batch, changes=tuple(filter(stands, batch.changes))) for batch in news.waiting)
    waiting = tuple(batch for batch in batches if batch.changes or batch.needs_verdicts)
    if waiting != news.waiting:
        save(store, replace(news, waiting=waiting))


def wanted(waiting: Sequence[Batch], settings: Settings) -> list[Batch]:
    """Return one batch for each alert, with the changes that someone wants. Upgrades in a row make one."""
    joined: list[Batch] = []
    for batch in waiting:
        own = replace(batch, changes=tuple(change for change in batch.changes if events.is_wanted(settings, change)))
        if not (own.changes or own.needs_verdicts):
            continue
        if joined and own.old <= own.new and joined[-1].old <= joined[-1].new:
            own = _joined(joined.pop(), own)
        joined.append(own)
    return joined


def is_due(batches: Sequence[Batch], settings: Settings, now: datetime) -> bool:
    """Whether something in them interrupts, or has waited for the digest long enough."""
    changes = [(batch, change) for batch in batches for change in batch.changes]
    return any(events.interrupts(change) or now - batch.since >= settings.digest for batch, change in changes)


def all_told(news: News, batches: Sequence[Batch]) -> News:
    """Return the news once these batches have been announced, and nothing waits."""
    rules = [change for batch in batches for change in batch.changes if change.rule]
    keys = [*news.told, *(ChangeKey.at(change.rule or "", number) for change in rules for number in change.releases)]
    return replace(news, waiting=(), told=tuple(keys[-_MAX_TOLD:]), seen_at=None)


def load(store: History) -> News:
    return load_mark(store.connection, News, News.mark(store.page))


def save(store: History, news: News) -> None:
    marks.save(store.connection, News.mark(store.page), to_json(news))


def _joined(first: Batch, second: Batch) -> Batch:
    from storage.diff.notes import with_notes

    changes = [*first.changes, *second.changes]
    changes = with_notes(changes, [change for change in changes if change.witness is Witness.NOTES])
    return Batch(
        min(first.old, second.old),
        max(first.new, second.new),
        first.since if first.changes else second.since,
        tuple(most_severe_first(changes)),
        first.needs_verdicts or second.needs_verdicts,
    )
