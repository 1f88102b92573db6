"""`check`. It runs from cron, so it prints plain lines and imports little."""

import logging
from argparse import Namespace

from scrapers.text.phrasing import counted
from service.alerts.courier import Courier
from service.alerts.sending import verify_destinations
from service.cli.common import settings_for, warn
from service.installation import open_installation
from service.settings.destinations import NO_DESTINATION
from service.text.printable import for_logs
from service.watcher.watcher import Watcher
from storage import outbox, times
from storage.history.pages import CheckOutcome
from storage.outbox import Delivery, State
from storage.records import dumps, to_json


def check(arguments: Namespace) -> int:
    settings = settings_for(arguments)
    if settings.log_format == "json":
        logging.getLogger("service").setLevel(logging.INFO)
    verify_destinations(settings)
    if not settings.destinations:
        warn(NO_DESTINATION)
    with open_installation(settings) as installation:
        watcher, courier = Watcher(installation), Courier(installation)
        result = watcher.check()
        attempts = courier.deliver_all()
        releases = watcher.check_releases()
        if result.outcome is not CheckOutcome.FAILED:
            watcher.send_heartbeat()
        attempts += courier.deliver_all()
        with installation.database.read() as connection:
            waiting = outbox.count_by_state(connection, None)[State.WAITING]

    if arguments.json:
        deliveries = [delivery_json(attempt) for attempt in attempts]
        print(dumps({**to_json(result), "deliveries": deliveries, "waiting": waiting, **to_json(releases)}))
    else:
        lines = [f"{result.outcome.capitalize()}: {result.detail}"]
        lines += [f"  {change.severity:<9} {change.summary}" for change in result.changes]
        if result.held:
            lines += [f"  held      {summary}" for summary in result.held.summaries]
        lines += [f"{name.capitalize()}: {detail}" for name, detail in vars(releases).items() if detail]
        lines += map(delivery_line, attempts)
        if waiting:
            lines.append(f"{counted(waiting, 'delivery is', 'deliveries are')} waiting.")
        print("\n".join(map(for_logs, lines)))
    if result.outcome is CheckOutcome.FAILED:
        return 1
    return 0 if all(attempt.state is State.DELIVERED for attempt in attempts) else 3


def delivery_json(delivery: Delivery) -> object:
    return {**vars(delivery), "event": delivery.event["type"]}


def delivery_line(delivery: Delivery) -> str:
    retry = f"; next attempt {times.to_minute(delivery.next_attempt_at)}" if delivery.next_attempt_at else ""
    return f"{delivery.event['type']} to {delivery.destination}: {delivery.state} ({delivery.detail}){retry}"
