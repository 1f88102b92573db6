"""`alerts test`, `alerts list`, `alerts retry` and `alerts dismiss`."""

from argparse import Namespace
from collections.abc import Iterator

from scrapers.errors import UsageError
from scrapers.text.phrasing import counted
from service.alerts.courier import Courier
from service.alerts.sending import send_samples, verify_destinations
from service.answers.status import AlertSummary, alert_summaries
from service.cli.check import delivery_json, delivery_line
from service.cli.common import installation_for, settings_for
from service.cli.terminal import Part, say, table
from storage import times
from storage.outbox import State
from storage.records import dumps, to_json

NEWEST_SHOWN = 20
_STYLES = {State.DELIVERED: "green", State.WAITING: "yellow", State.FAILED: "bold red", State.CANCELLED: "dim"}


def test(arguments: Namespace) -> int:
    settings = settings_for(arguments)
    verify_destinations(settings)
    answers = send_samples(settings)
    if arguments.json:
        print(dumps({"answers": [{"destination": name, **to_json(answer)} for name, answer in answers.items()]}))
    else:
        for name, answer in answers.items():
            say(("ok     ", "green") if answer.accepted else ("failed ", "bold red"), f"{name}: {answer.detail}")
    return 0 if all(answer.accepted for answer in answers.values()) else 3


def list_alerts(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        alerts = alert_summaries(installation, arguments.limit)
    if arguments.limit is None:
        older = alerts[NEWEST_SHOWN:]
        alerts[NEWEST_SHOWN:] = [a for a in older if any(d.state is not State.DELIVERED for d in a.deliveries)]
    if arguments.json:
        print(dumps({"alerts": alerts}))
    elif alerts:
        rows = [row for alert in alerts for row in _rows(alert)]
        table(("Made (UTC)", "Alert", "Type", "Destination", "State", "Detail"), rows, wrapping={"Detail"})
    else:
        say("No alerts yet.")
    return 0


def _rows(alert: AlertSummary) -> Iterator[list[Part]]:
    start: list[Part] = [f"{alert.created_at:%Y-%m-%d %H:%M}", alert.id, alert.type]
    for delivery in alert.deliveries:
        detail = [delivery.detail, counted(delivery.attempts, "attempt") if delivery.attempts > 1 else ""]
        detail.append(f"next {times.to_minute(delivery.next_attempt_at)}" if delivery.next_attempt_at else "")
        yield [*start, delivery.destination, (delivery.state, _STYLES[delivery.state]), "; ".join(filter(None, detail))]
    if not alert.deliveries:
        yield [*start, "none", "", ""]


def retry(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        verify_destinations(installation.settings)
        courier = Courier(installation)
        requeued = (
            courier.hand_over(arguments.to, arguments.alert) if arguments.to else courier.requeue(arguments.alert)
        )
        if arguments.alert and not (requeued or arguments.to):
            raise UsageError(
                f"{arguments.alert} has no undelivered delivery to a configured destination; try --to DESTINATION"
            )
        attempts = courier.deliver_all()
    if arguments.json:
        print(dumps({"requeued": requeued, "deliveries": list(map(delivery_json, attempts))}))
    else:
        say(f"Queued {counted(requeued, 'delivery', 'deliveries')} again." if requeued else "Nothing to retry.")
        for attempt in attempts:
            say(delivery_line(attempt))
    return 0 if all(attempt.state is State.DELIVERED for attempt in attempts) else 3


def dismiss(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        dismissed = Courier(installation).dismiss(arguments.alert)
    if arguments.alert and not dismissed:
        raise UsageError(f"{arguments.alert} has no undelivered delivery")
    if arguments.json:
        print(dumps({"dismissed": dismissed}))
    else:
        say(f"Dismissed {counted(dismissed, 'delivery', 'deliveries')}." if dismissed else "Nothing to dismiss.")
    return 0
