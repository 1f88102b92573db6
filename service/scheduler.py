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

from scrapers.errors import RuledriftError
from scrapers.http import StoppingError
from service.alerts.courier import Courier
from service.installation import Installation
from service.ledger import CheckResult
from service.memory import Memory, load_memory
from service.watcher import Watcher
from storage import times
from storage.pages import Outcome

log = logging.getLogger(__name__)

DELIVERY_POLL_SECONDS = 1.0
MAX_PAUSE_SECONDS = 30.0
STALLED_AFTER_SECONDS = 120.0


class Scheduler:
    """`started_at` is when the process began: a check made since then, by any replica, counts as this one's first."""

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
        self._last_tick = time.monotonic()
        self._jobs = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(len(settings.destinations) + 2)},
            job_defaults={"misfire_grace_time": None},
            timezone=UTC,
        )

    def start(self) -> None:
        self.courier.cancel_orphans()
        if self.checks:
            self._every(min(max(self._interval.total_seconds() / 20, 0.01), 2), "check", self._check_if_due)
        for destination in self._installation.settings.destinations:
            self._every(
                DELIVERY_POLL_SECONDS, f"delivery to {destination.name}", partial(self.courier.deliver, destination)
            )
        self._jobs.start()

    def stop(self) -> None:
        """A request in flight gets a few seconds; after that its delivery stays waiting, or its check is dropped."""
        self._stop.set()
        if self._jobs.running:
            self._jobs.pause()
            self._jobs.shutdown()

    def check_now(self) -> CheckResult:
        result = self._watcher.check()
        self._follow_up(result)
        return result

    def stalled(self, now: float | None = None) -> bool:
        """Whether checks have stopped being made and stored. A docs site that is down doesn't count."""
        silent = (now or time.monotonic()) - self._last_tick
        return self.checks and (not self._jobs.running or silent > self._patience)

    def _every(self, seconds: float, name: str, work: Callable[[], object]) -> None:
        self._jobs.add_job(self._guarded, "interval", (name, work), seconds=seconds, next_run_time=times.now())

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
            due = self._is_due(load_memory(connection, self._installation.page))
        if due and (result := self._watcher.check_if(self._is_due)):
            self._follow_up(result)
        self._last_tick = time.monotonic()

    def _follow_up(self, result: CheckResult) -> None:
        if result.outcome is not Outcome.FAILED and self._installation.settings.heartbeat_url:
            heartbeat = ("heartbeat", self._watcher.send_heartbeat)
            self._jobs.add_job(self._guarded, args=heartbeat, id="heartbeat", replace_existing=True)

    def _is_due(self, memory: Memory) -> bool:
        now, last = times.now(), memory.last_check_at
        # A last check far in the future means that a clock was wrong; waiting for it would be blindness.
        if last is None or last < self._started_at or last > now + timedelta(minutes=1):
            return True
        return now >= next_check_at(memory, self._interval, last)


def next_check_at(memory: Memory, interval: timedelta, last: datetime) -> datetime:
    """The interval, or sooner if a shrunken page awaits confirmation or a hold runs out."""
    hold = memory.flapping.hold
    sooner = [moment for moment in (memory.recheck_at, hold.until if hold else None) if moment and moment > last]
    return min([last + interval, *sooner])
