"""Works through the outbox: at least once, and in order for each destination."""

from __future__ import annotations

import logging
import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from scrapers.http import StoppingError
from service.alerts.sending import Answer, send
from service.destinations import Destination
from service.installation import Installation
from storage import outbox, times
from storage.outbox import Delivery, State

log = logging.getLogger(__name__)

# The Standard Webhooks schedule, in seconds: about three days in all.
RETRY_GAPS = (5, 5 * 60, 30 * 60, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)


@dataclass(frozen=True)
class Courier:
    installation: Installation
    clock: Callable[[], datetime] = times.now
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def _destinations(self) -> tuple[Destination, ...]:
        return self.installation.settings.destinations

    def deliver_all(self) -> list[Delivery]:
        """Every delivery that is due. Destinations are served side by side, so that a slow one delays no other."""
        with ThreadPoolExecutor(max(len(self._destinations), 1)) as pool:
            return [delivery for attempts in pool.map(self.deliver, self._destinations) for delivery in attempts]

    def deliver(self, destination: Destination) -> list[Delivery]:
        database, page = self.installation.database, self.installation.page
        attempts: list[Delivery] = []
        while not self.stop.is_set() and (
            done := outbox.attempt_next(
                database, page, destination.name, self.clock(), lambda delivery: self._attempt(destination, delivery)
            )
        ):
            attempts.append(done)
        return attempts

    def cancel_orphans(self) -> int:
        with self.installation.database.write() as connection:
            cancelled = outbox.cancel_others(connection, self.installation.page, [d.name for d in self._destinations])
        if cancelled:
            log.warning("cancelled %s to a removed destination", times.counted(cancelled, "delivery", "deliveries"))
        return cancelled

    def requeue(self, alert_id: str | None = None) -> int:
        """Make what has not been delivered due again."""
        with self.installation.database.write() as connection:
            return outbox.requeue(connection, self.installation.page, [d.name for d in self._destinations], alert_id)

    def _attempt(self, destination: Destination, delivery: Delivery) -> Delivery:
        seconds = self.installation.settings.timeout.total_seconds()
        try:
            answer = send(destination, delivery.alert_id, delivery.event, seconds, self.stop)
        except StoppingError:
            raise
        except Exception as error:
            # Its text could hold the URL. Left to propagate, it would block this queue for good, unseen.
            answer = Answer(False, f"internal error ({type(error).__name__})")
        done = after_attempt(delivery, answer, self.clock())
        level = logging.INFO if answer.accepted else logging.WARNING
        log.log(
            level, "%s %s to %s: %s, %s", done.event["type"], done.alert_id, done.destination, done.state, done.detail
        )
        return done


def after_attempt(delivery: Delivery, answer: Answer, now: datetime) -> Delivery:
    done = replace(
        delivery, attempts=delivery.attempts + 1, last_attempt_at=now, next_attempt_at=None, detail=answer.detail
    )
    if answer.accepted:
        return replace(done, state=State.DELIVERED)
    if answer.permanent or delivery.attempts >= len(RETRY_GAPS):
        return replace(done, state=State.FAILED)
    gap = RETRY_GAPS[delivery.attempts] * random.uniform(0.9, 1.1)
    return replace(
        done, next_attempt_at=now + timedelta(seconds=max(gap, min(answer.wait_seconds or 0, RETRY_GAPS[-1])))
    )
