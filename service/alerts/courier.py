"""Works through the outbox: at least once, and in order for each destination."""

from __future__ import annotations

import logging
import random
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from scrapers.errors import StoppingError, UsageError
from scrapers.facts import Json
from service.alerts import audience
from service.alerts.sending import Reply, send
from service.answers.projects import projects_url
from service.installation import Installation
from service.settings.destinations import Destination
from storage import listeners, outbox, times
from storage.outbox import Delivery, State

log = logging.getLogger(__name__)

# The Standard Webhooks schedule, in seconds: about three days in all.
RETRY_GAPS = (5, 5 * 60, 30 * 60, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)


@dataclass(frozen=True)
class Courier:
    installation: Installation
    clock: Callable[[], datetime] = times.now
    stop: threading.Event = field(default_factory=threading.Event)
    # By destination: the result of an attempt that the database has not taken yet.
    _unsaved: dict[str, Delivery] = field(default_factory=dict, init=False)

    @property
    def _destinations(self) -> tuple[Destination, ...]:
        return self.installation.settings.destinations

    def deliver_all(self) -> list[Delivery]:
        """Make every delivery that is due. Destinations are served side by side, so a slow one delays no other."""
        pool = ThreadPoolExecutor(max(len(self._destinations), 1))
        try:
            return [delivery for attempts in pool.map(self.deliver, self._destinations) for delivery in attempts]
        finally:
            # After a signal, nothing waits for a receiver that hangs.
            pool.shutdown(wait=False)

    def deliver(self, destination: Destination) -> list[Delivery]:
        """Send a destination's due deliveries in order. One process at a time does, and holds no transaction then."""
        attempts: list[Delivery] = []
        self._save_result(destination)
        if self._next_due(destination) is None:
            return attempts
        with self.installation.database.exclusive_if_free(f"deliver {destination.name}") as lock:
            while lock and not self.stop.is_set() and (delivery := self._next_due(destination)):
                # What could not be recorded as sent would be sent again and again, so a write comes first.
                with self.installation.database.write() as connection:
                    if not lock.is_held(connection):
                        break
                    outbox.save(connection, replace(delivery, last_attempt_at=self.clock(), next_attempt_at=None))
                attempts.append(self._attempt(destination, delivery))
                self._unsaved[destination.name] = attempts[-1]
                self._save_result(destination)
        return attempts

    def requeue(self, alert_id: str | None = None) -> int:
        """Make what has not been delivered due again."""
        with self.installation.database.write() as connection:
            return outbox.requeue(connection, None, self._names, alert_id)

    def hand_over(self, to: str, alert_id: str | None = None) -> int:
        """Queue for one destination what it lacks, and what failed for another or waits for one that is not here."""
        target = self._named(to)
        with self.installation.database.write() as connection:
            missed = [
                delivery
                for delivery in self._undelivered(connection, alert_id)
                if delivery.destination != target.name
                and (delivery.destination not in self._names or delivery.state is State.FAILED)
            ]
            for delivery in missed:
                outbox.add_delivery(connection, Delivery(delivery.alert_id, target.name, delivery.event))
            self._give_up(connection, missed, f": sent to {target.name} instead")
            return outbox.requeue(connection, None, [target.name], alert_id)

    def dismiss(self, alert_id: str | None = None) -> int:
        with self.installation.database.write() as connection:
            self._give_up(connection, chosen := self._undelivered(connection, alert_id), "")
        return len(chosen)

    @property
    def _names(self) -> list[str]:
        return [destination.name for destination in self._destinations]

    def _named(self, name: str) -> Destination:
        matches = [d for d in self._destinations if d.name == name] or [
            d for d in self._destinations if name in {d.host, d.url}
        ]
        if len(matches) != 1:
            raise UsageError(
                f"--to takes the name of one destination configured here: {', '.join(self._names) or 'none is'}"
            )
        return matches[0]

    def _undelivered(self, connection: Connection, alert_id: str | None) -> list[Delivery]:
        return [d for d in outbox.undelivered(connection, self._names) if alert_id in {None, d.alert_id}]

    def _give_up(self, connection: Connection, chosen: list[Delivery], detail: str) -> None:
        """Dismiss deliveries. A destination that the settings here have replaced gets no further alerts."""
        outbox.dismiss(connection, chosen, detail)
        if self._destinations:
            audience.register(self.installation.settings, connection, self.installation.page, self.clock())
            listeners.forget(connection, {delivery.destination for delivery in chosen} - set(self._names))

    def _next_due(self, destination: Destination) -> Delivery | None:
        with self.installation.database.read() as connection:
            return outbox.next_due(connection, destination.name, self.clock())

    def _save_result(self, destination: Destination) -> None:
        if done := self._unsaved.get(destination.name):
            with self.installation.database.write() as connection:
                outbox.save(connection, done)
            del self._unsaved[destination.name]

    def _with_projects_url(self, event: Json) -> Json:
        """Add the address of the projects' page. It is a secret, so the stored event, which is exported, lacks it."""
        if "agents" not in event["data"]:
            return event
        return event | {"data": event["data"] | {"projects_url": projects_url(self.installation)}}

    def _attempt(self, destination: Destination, delivery: Delivery) -> Delivery:
        seconds = self.installation.settings.timeout.total_seconds()
        event = self._with_projects_url(delivery.event)
        try:
            answer = send(destination, delivery.alert_id, event, seconds, self.stop)
        except StoppingError:
            raise
        except Exception as error:
            # Its text could hold the URL. Left to propagate, it would block this queue for good, unseen.
            answer = Reply(accepted=False, detail=f"internal error ({type(error).__name__})")
        done = after_attempt(delivery, answer, self.clock())
        level = logging.INFO if answer.accepted else logging.WARNING
        log.log(
            level, "%s %s to %s: %s, %s", done.event["type"], done.alert_id, done.destination, done.state, done.detail
        )
        return done


def after_attempt(delivery: Delivery, answer: Reply, now: datetime) -> Delivery:
    """Return the delivery as it stands after an attempt: delivered, failed for good, or due again later."""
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
