"""Brings the projects' standings up to date, and queues the alerts that they and the news of releases call for."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from service.alerts import audience, events
from service.answers.projects import roots_of
from service.installation import Installation
from service.settings import Settings
from service.watcher import news as waiting_news
from service.watcher.projects.course import Course, current_course
from storage.outbox import Alert
from storage.standings import Standings, load_standings, save_standings
from storage.watch import RECORDING, Batch, News

if TYPE_CHECKING:
    from service.watcher.projects.reading import WatchedProject
    from service.watcher.projects.round import RoundResult
    from service.watcher.projects.standing import Outcome

# How often the time is noted while news waits, so that a clock which is set back shows.
_NOTE_TIME_EVERY = timedelta(minutes=10)


def announce(
    installation: Installation, now: datetime, stop: threading.Event, unless_within: timedelta, *, may_rehearse: bool
) -> None:
    """Queue the alerts that are due. The projects are looked at for each, and whenever the last look is too old."""
    settings = installation.settings
    with installation.history() as store:
        stored = waiting_news.load(store)
        if not (stored.waiting or settings.agents):
            return
        everyone = audience.with_everyone(settings, store.connection, store.page)
        standings = load_standings(store.connection, store.page)
    announcer = _Announcer(installation, everyone, stored, standings, now, stop)
    if not (announcer.has_news or _is_look_due(settings, standings, now, unless_within)):
        announcer.note_time()
    elif not (settings.agents and settings.measure):
        announcer.settle()
    elif may_rehearse:
        # As for a recording, so that no other process rehearses or announces the same in the meantime.
        with installation.database.exclusive_if_free(RECORDING) as lock:
            if lock:
                announcer.settle()


def _is_look_due(settings: Settings, standings: Standings, now: datetime, unless_within: timedelta) -> bool:
    if not settings.agents:
        return False
    is_recent = standings.looked_at is not None and timedelta(0) <= now - standings.looked_at < unless_within
    return not (is_recent and roots_of(settings).keys() <= {*standings.roots})


@dataclass(frozen=True)
class _Announcer:
    """Goes on from the `stored` news and `standings`. `everyone` has the destinations of all processes."""

    installation: Installation
    everyone: Settings
    stored: News
    standings: Standings
    now: datetime
    stop: threading.Event

    @cached_property
    def _news(self) -> News:
        return self.stored.on_clock(self.now)

    @cached_property
    def _batches(self) -> list[Batch]:
        return waiting_news.wanted(self._news.waiting, self.everyone)

    @cached_property
    def _is_due(self) -> bool:
        return waiting_news.is_due(self._batches, self.everyone, self.now)

    @property
    def has_news(self) -> bool:
        """Whether something that waits is due, has yet to be judged, or is wanted by nobody."""
        is_unwanted = bool(self.stored.waiting) and not self._batches
        return self._is_due or is_unwanted or any(batch.needs_verdicts for batch in self._batches)

    def note_time(self) -> None:
        last_noted = self.stored.seen_at
        if self.stored.waiting and (last_noted is None or abs(self.now - last_noted) >= _NOTE_TIME_EVERY):
            self._commit(self._news, self.standings, [])

    def settle(self) -> None:
        """Judge the projects, and send the batches or leave them for the digest. A new break goes at once."""
        result = self._round()
        news = replace(self._news, told_breaks=result.told_breaks) if result else self._news
        own_batch = self._batch_of(result.course) if result else None
        newly_breaks = result is not None and result.newly_breaks
        sends_batches = self._is_due or (newly_breaks and own_batch is not None and own_batch.needs_verdicts)

        alerts: list[Alert] = []
        if result and newly_breaks and not (sends_batches and own_batch):
            alerts += self._alerts_of_breaks(result)
        if sends_batches:
            for batch in self._batches:
                outcomes = result.outcomes if result and batch is own_batch else self._preview(batch)
                alerts += self._alerts(batch, outcomes)
            news = waiting_news.all_told(news, self._batches)
        else:
            waiting = tuple(replace(batch, needs_verdicts=False) for batch in self._batches if batch.changes)
            news = replace(news, waiting=waiting, seen_at=news.seen_at if waiting else None)
        self._commit(news, result.standings if result else self.standings, alerts)

    def _round(self) -> RoundResult | None:
        """Bring the standings up to date. None if there is no project, or no release to judge them on."""
        settings = self.installation.settings
        if not settings.agents:
            return None
        with self.installation.history() as store:
            course = current_course(store, settings, self._news.waiting)
        if course is None:
            return None
        # Imported here, because most watchers have no projects.
        from service.watcher.projects.round import Round

        batch = self._batch_of(course)
        judges_all = batch is not None and (self._is_due or batch.needs_verdicts)
        judging = Round(self.installation, course, self.standings, self._news, self.now, judges_all)
        return judging.run(self._projects, self.stop)

    @cached_property
    def _projects(self) -> list[WatchedProject]:
        from service.watcher.projects.reading import read_projects

        return read_projects(self.installation.settings)

    def _batch_of(self, course: Course) -> Batch | None:
        """Return the batch that tells of the release that the standings are on."""
        return next((batch for batch in reversed(self._batches) if batch.new == course.release), None)

    def _preview(self, batch: Batch) -> list[Outcome]:
        if not (self.installation.settings.agents and batch.changes):
            return []
        from service.watcher.projects.round import preview

        return preview(self.installation, self._projects, Course.of(batch), self.now)

    def _alerts_of_breaks(self, result: RoundResult) -> Iterator[Alert]:
        """Yield the alerts for breaks that no news of a release brings, as of a project that was away."""
        broken = [outcome for outcome in result.outcomes if outcome.untold]
        start = min(outcome.standing.start for outcome in broken)
        return self._alerts(Batch(start, result.course.release, self.now, ()), broken)

    def _alerts(self, batch: Batch, outcomes: Sequence[Outcome]) -> Iterator[Alert]:
        """Yield the alert for a batch, and then those that name the broken projects for which it had no room."""
        if not outcomes:
            if batch.changes:
                yield self._alert(batch, newly_breaks=False, agents=None, projects=[], projects_omitted=0)
            return
        from service.watcher.projects.in_alerts import for_alerts

        for part in for_alerts(outcomes, batch.changes):
            if batch.changes or part.newly_breaks:
                yield self._alert(batch, newly_breaks=part.newly_breaks, **vars(part))
            batch = replace(batch, changes=())

    def _alert(self, batch: Batch, *, newly_breaks: bool, **of_projects: object) -> Alert:
        is_urgent = newly_breaks or any(map(events.interrupts, batch.changes))
        about = events.between(self.everyone, f"v{batch.old}", f"v{batch.new}") | {
            "from_release": batch.old,
            "to_release": batch.new,
            "from_version": f"v{batch.old}",
            "to_version": f"v{batch.new}",
            "reversed": batch.new < batch.old,
            "reverts": None,
            "settled": False,
            "digest": bool(self.everyone.digest) and not is_urgent,
            **of_projects,
        }
        ref = events.new_alert_ref(self.now)
        return events.changes_alert(self.everyone, ref, batch.changes, is_for_all=newly_breaks, **about)

    def _commit(self, news: News, standings: Standings, alerts: Sequence[Alert]) -> None:
        """Store all in one transaction, unless another process has done this work, or has added to it and will."""
        with self.installation.writing() as store:
            connection, page = store.connection, store.page
            if waiting_news.load(store) != self.stored or load_standings(connection, page) != self.standings:
                return
            waiting_news.save(store, news)
            if standings != self.standings:
                save_standings(connection, page, standings)
            if alerts:
                audience.enqueue(self.installation.settings, connection, page, alerts, self.now)
