"""Announces what recordings and notes have shown of releases, so that what comes together is one alert."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from scrapers.facts import Witness
from service.alerts import audience, events
from service.installation import Installation
from service.settings import Settings
from storage.change_key import ChangeKey
from storage.changes import Change, most_severe_first
from storage.db import marks
from storage.history.versions import History
from storage.outbox import Alert
from storage.records import to_json
from storage.watch import RECORDING, Batch, News, load_mark

if TYPE_CHECKING:
    from service.watcher.projects import Judgement

_MAX_TOLD = 200
# How often the time is noted while news waits, so that a clock which is set back shows.
_NOTE_TIME_EVERY = timedelta(minutes=10)


def add(store: History, batch: Batch) -> None:
    news = _load(store).on_clock(batch.since)
    _save(store, replace(news, waiting=(*news.waiting, batch)))


def waiting_notes(store: History) -> set[str]:
    changes = (change for batch in _load(store).waiting for change in batch.changes)
    return {change.summary for change in changes if change.witness is Witness.NOTES}


def take_back(store: History, lines: Mapping[str, Sequence[str]]) -> None:
    """Drop the waiting notes that are no longer among the lines of their release."""

    def stands(change: Change) -> bool:
        return change.witness is not Witness.NOTES or change.summary in lines.get(
            change.release or "", [change.summary]
        )

    news = _load(store)
    batches = (replace(batch, changes=tuple(filter(stands, batch.changes))) for batch in news.waiting)
    waiting = tuple(batch for batch in batches if batch.changes or batch.needs_verdicts)
    if waiting != news.waiting:
        _save(store, replace(news, waiting=waiting))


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


def announce(installation: Installation, now: datetime, stop: threading.Event, *, may_rehearse: bool) -> None:
    """Queue the alerts that are due. A project that newly breaks makes them due at once."""
    with installation.history() as store:
        if not (stored := _load(store)).waiting:
            return
        everyone = audience.with_everyone(installation.settings, store.connection, store.page)
    news = stored.on_clock(now)
    batches = wanted(news.waiting, everyone)
    is_new = any(batch.needs_verdicts for batch in batches)
    if batches and not is_new and not is_due(batches, everyone, now):
        if abs(now - (stored.seen_at or now - _NOTE_TIME_EVERY)) >= _NOTE_TIME_EVERY:
            _replace(installation, stored, news)
    elif not (everyone.agents and everyone.measure and batches):
        _settle(installation, everyone, stored, batches, now, None)
    elif may_rehearse:
        # As for a recording, so that no other process announces it in the meantime.
        with installation.database.exclusive_if_free(RECORDING) as lock:
            begun = replace(stored, is_rehearsing=True)
            if lock and _replace(installation, stored, begun):
                # A rehearsal that killed its process is not tried again.
                _settle(installation, everyone, begun, batches, now, None if stored.is_rehearsing else stop)


def _settle(
    installation: Installation,
    everyone: Settings,
    stored: News,
    batches: list[Batch],
    now: datetime,
    rehearsal_stop: threading.Event | None,
) -> None:
    """Judge the projects, and send the batches or leave them for the digest. It rehearses only if it can be stopped."""
    news = replace(stored.on_clock(now), is_rehearsing=False)
    judgements: list[Judgement | None] = [None] * len(batches)
    if everyone.agents:
        from service.watcher.projects import judge_projects

        for index, batch in enumerate(batches):
            judgement = judgements[index] = judge_projects(installation, batch, news, rehearsal_stop)
            by_words = {name: own for name, own in news.told_breaks.items() if name not in judgement.breaks}
            news = replace(news, told_needs=news.told_needs | judgement.breaks, told_breaks=by_words)
    is_urgent = any(judgement and judgement.newly_breaks for judgement in judgements)
    if not (is_urgent or is_due(batches, everyone, now)):
        waiting = tuple(replace(batch, needs_verdicts=False) for batch in batches if batch.changes)
        _replace(installation, stored, replace(news, waiting=waiting))
        return
    alerts = [
        _alert(everyone, batch, judgement, now)
        for batch, judgement in zip(batches, judgements, strict=True)
        if batch.changes or (judgement and judgement.newly_breaks)
    ]
    rules = [change for batch in batches for change in batch.changes if change.rule]
    keys = [*news.told, *(ChangeKey.at(change.rule or "", own) for change in rules for own in change.releases)]
    _replace(installation, stored, replace(news, waiting=(), told=tuple(keys[-_MAX_TOLD:]), seen_at=None), alerts, now)


def _replace(
    installation: Installation, before: News, after: News, alerts: Sequence[Alert] = (), now: datetime | None = None
) -> bool:
    """Store the news and queue the alerts, unless another process has announced it, or has added to it and will."""
    with installation.writing() as store:
        if (current := _load(store)) != before:
            if before.is_rehearsing:
                _save(store, replace(current, is_rehearsing=False))
            return False
        _save(store, after)
        if now:
            audience.enqueue(installation.settings, store.connection, store.page, alerts, now)
    return True


def _load(store: History) -> News:
    return load_mark(store.connection, News, News.mark(store.page))


def _save(store: History, news: News) -> None:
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


def _alert(everyone: Settings, batch: Batch, judgement: Judgement | None, now: datetime) -> Alert:
    newly_breaks = judgement is not None and judgement.newly_breaks
    about = events.between(everyone, f"v{batch.old}", f"v{batch.new}") | {
        "from_release": batch.old,
        "to_release": batch.new,
        "from_version": f"v{batch.old}",
        "to_version": f"v{batch.new}",
        "reversed": batch.new < batch.old,
        "reverts": None,
        "settled": False,
        "digest": bool(everyone.digest) and not (newly_breaks or any(map(events.interrupts, batch.changes))),
        "agents": judgement.impact if judgement else None,
        "projects": judgement.projects if judgement else [],
    }
    return events.changes_alert(everyone, events.new_alert_ref(now), batch.changes, is_for_all=newly_breaks, **about)
