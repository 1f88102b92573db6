"""Watching the watcher: /healthz and /metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from service.answers.status import Status, status_of
from service.web.api import refusals
from service.web.dependencies import Installed, Scheduled
from storage.history.pages import CheckOutcome
from storage.outbox import State

router = APIRouter(responses=refusals(503))


@dataclass(frozen=True)
class Health:
    status: str


@router.get("/healthz")
async def healthz(request: Request, installation: Installed, scheduler: Scheduled) -> Health:
    """Fails when a restart might help: the scheduler has stalled or the database is gone. Not when the site is down."""
    # On a thread of its own, so that it waits behind no crowd.
    await to_thread.run_sync(installation.database.verify, limiter=request.app.state.health)
    if scheduler.stalled():
        raise HTTPException(503, "the scheduler has stalled")
    return Health("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(installation: Installed) -> Response:
    """Prometheus metrics. They come from the database, so every replica gives the same."""
    text = generate_latest(_StatusCollector(status_of(installation)))
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


@dataclass(frozen=True)
class _StatusCollector(Collector):
    status: Status

    def collect(self) -> Iterator[Metric]:
        status = self.status
        last_success = status.last_success_at.timestamp() if status.last_success_at else 0
        gauges = {
            "last_success_timestamp_seconds": ("When the page was last read; 0 if never.", last_success),
            "rules_read": ("Rules with a value in the latest version.", status.rules_read),
            "rules_unreadable": (
                "Rules that the latest version covers but that can't be read.",
                len(status.unreadable),
            ),
            "deliveries_waiting": ("Deliveries that are due or will be retried.", status.deliveries[State.WAITING]),
            "deliveries_failed": ("Deliveries that were given up.", status.deliveries[State.FAILED]),
            "deliveries_undelivered": ("Deliveries that have not arrived, and were not dismissed.", status.undelivered),
            "measure_failures": ("Tries in a row to measure a release that failed.", status.measure_failures_in_a_row),
            "notes_failures": ("Tries in a row to read the release notes that failed.", status.notes_failures_in_a_row),
            "witnesses_blind": ("Witnesses that have failed several times in a row.", len(status.blind)),
            "problems": ("Problems that `status` reports.", len(status.problems)),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"ruledrift_{name}", meaning, value)
        checks = CounterMetricFamily("ruledrift_checks", "Checks by outcome.", labels=["outcome"])
        for outcome in CheckOutcome:
            checks.add_metric([outcome], status.checks_by_outcome.get(outcome, 0))
        yield checks
