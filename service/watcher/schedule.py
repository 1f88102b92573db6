"""Runs checks and deliveries in the background. What is due is read from the database, which replicas share."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from scrapers.errors import RuledriftError, StoppingError
from service.alerts import audience
from service.alerts.courier import Courier
from service.installation import Installation
from service.watcher import memory
from service.watcher.watcher import CheckResult, Watcher
from storage import times
from storage.history.pages import CheckOutcome
from storage.watch import WatchState, load_state

log = logging.getLogger(__name__)

DELIVERY_POLL_SECONDS = 1.0
MAX_PAUSE_SECONDS = 30.0
STALLED_AFTER_SECONDS = 120.0
_MAX_TICK_SECONDS = 2.0
_MAX_RELEASE_TICK_SECONDS = 30.0


class _Every(BaseTrigger):  # type: ignore[misc]
    """Fires at an interval from now.

    APScheduler's own interval lists every run that was missed, which a jump of the clock makes many.
    """

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class Scheduler:
    """Runs the jobs of `serve`.

    `started_at` is when the process began: a check made since then, by any replica, counts as this one's first.
    """

    def __init__(self, installation: Installation, started_at: datetime, *, checks: bool = True) -> None:
        self._installation = installation
        self._started_at = started_at
        self._stop = threading.Event()
        self._watcher = Watcher(installation, stop=self._stop)
        self.courier = Courier(installation, stop=self._stop)
        self.checks = checks
        settings = installation.settings
        self._interval = settings.interval
        self._patience = STALLED_AFTER_SECONDS + 2 * settings.timeout.total_seconds()
        self._began = self._last_tick = time.monotonic()
        self._clock_watch = threading.Thread(target=self._follow_clock, daemon=True)
        self._jobs = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(len(settings.destinations) + 2)},
            job_defaults={"misfire_grace_time": None},
            timezone=UTC,
        )

    def start(self) -> None:
        installation = self._installation
        with installation.database.write() as connection:
            audience.register(installation.settings, connection, installation.page, times.now())
        if self.checks:
            seconds = self._interval.total_seconds()
            self._every(min(max(seconds / 20, 0.01), _MAX_TICK_SECONDS), "check", self._check_if_due)
            # Apart, so that no download or recording delays a check of the page.
            self._every(
                min(max(seconds / 4, 0.05), _MAX_RELEASE_TICK_SECONDS), "watching releases", self._check_releases_if_due
            )
        for destination in installation.settings.destinations:
            self._every(
                DELIVERY_POLL_SECONDS, f"delivery to {destination.name}", partial(self.courier.deliver, destination)
            )
        self._jobs.start()
        self._clock_watch.start()

    def stop(self) -> None:
        """Stop the jobs. A request in flight gets a few seconds; then its delivery waits, or its check is dropped."""
        self._stop.set()
        if self._jobs.running:
            self._clock_watch.join()
            self._jobs.pause()
            self._jobs.shutdown()

    def check_now(self) -> CheckResult:
        result = self._watcher.check()
        self._follow_up(result)
        self._watcher.check_releases(records=False)
        memory.give_back()
        return result

    @property
    def is_starting(self) -> bool:
        """Whether its first check is still under way."""
        return self.checks and self._last_tick == self._began and not self.stalled()

    def stalled(self, now: float | None = None) -> bool:
        """Whether checks have stopped being made and stored. A docs site that is down doesn't count."""
        silent = (now or time.monotonic()) - self._last_tick
        return self.checks and (not self._jobs.running or silent > self._patience)

    def _every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        self._jobs.add_job(self._guarded, _Every(seconds), (name, work), next_run_time=times.now())

    def _guarded(self, name: str, work: Callable[[], object]) -> None:
        try:
            work()
        except StoppingError:
            return
        except Exception as error:
            log.error("%s failed: %s", name, error, exc_info=not isinstance(error, RuledriftError))
            # Nothing was stored, so the work is still due; without a pause it would be repeated at every tick.
            self._stop.wait(min(self._interval.total_seconds(), MAX_PAUSE_SECONDS))

    def _check_if_due(self) -> None:
        with self._installation.database.read() as connection:
            due = self._is_due(load_state(connection, self._installation.page))
        if due and (result := self._watcher.check_if(self._is_due)):
            self._follow_up(result)
            memory.give_back()
        self._last_tick = time.monotonic()

    def _check_releases_if_due(self) -> None:
        result = self._watcher.check_releases(self._interval)
        if result.notes or result.release:
            memory.give_back()

    def _follow_up(self, result: CheckResult) -> None:
        # Not as a job: APScheduler's shutdown holds the lock that adding one needs.
        if result.outcome is not CheckOutcome.FAILED:
            self._watcher.send_heartbeat()

    def _follow_clock(self) -> None:
        """Run at once the jobs that a clock which was set back has put off. APScheduler waits by the wall clock."""
        while not self._stop.wait(1):
            for job in self._jobs.get_jobs():
                if job.next_run_time > times.now() + 2 * job.trigger.interval + timedelta(seconds=1):
                    job.modify(next_run_time=times.now())

    def _is_due(self, state: WatchState) -> bool:
        now, last = times.now(), state.last_scheduled_at
        started_at = min(self._started_at, now - timedelta(seconds=time.monotonic() - self._began))
        # A last check in the future means that a clock was wrong; waiting for it would be blindness.
        if last is None or last < started_at or last > now + min(self._interval, timedelta(minutes=1)):
            return True
        return now >= next_check_at(state, self._interval, last)


def next_check_at(state: WatchState, interval: timedelta, last: datetime) -> datetime:
    """Return when to check next: after the interval, or sooner if a page awaits confirmation or a hold ends."""
    hold = state.flapping.hold
    sooner = [moment for moment in (state.recheck_at, hold.until if hold else None) if moment and moment > last]
    return min([last + interval, *sooner])
