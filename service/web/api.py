"""The JSON API."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query
from fastapi.responses import PlainTextResponse

from service.answers import drift as drifts
from service.answers.changes import ChangesAnswer, list_changes, paged
from service.answers.comparison import compare_points
from service.answers.drift import DriftAnswer
from service.answers.rules import RulesAnswer, rules_at
from service.answers.status import AlertSummary, Status, alert_summaries, status_of
from service.answers.verdict import DiffAnswer, judged
from service.watcher.watcher import CheckResult
from service.web.dependencies import IN_TURN, POINT, Filtered, Installed, Limit, Offset, Scheduled, require_token
from storage.history.page_version import Version
from storage.views.basis import Basis
from storage.views.view import newest_basis


@dataclass(frozen=True)
class Refusal:
    detail: str


@dataclass(frozen=True)
class VersionsAnswer:
    versions: list[Version]
    next_offset: int | None
    basis: Basis


@dataclass(frozen=True)
class AlertsAnswer:
    alerts: list[AlertSummary]
    next_offset: int | None


@dataclass(frozen=True)
class Requeued:
    requeued: int


@dataclass(frozen=True)
class Dismissed:
    dismissed: int


# The length is not in the pattern, where pydantic would compile all of Unicode's letters 60 times over: 7 MB.
_AlertId = Annotated[str | None, Query(pattern=r"^\w+$", max_length=60, description="One alert's id")]


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal} for status in statuses}


_PREFIX = "/api/v1"
router = APIRouter(prefix=_PREFIX, responses=refusals(400, 404))
operator_router = APIRouter(
    prefix=_PREFIX, dependencies=[Depends(require_token)], responses=refusals(400, 404, 401, 403)
)


@router.get("/rules")
def rules(
    installation: Installed,
    at: Annotated[str, Query(description=POINT)] = "latest",
    rule: Annotated[str | None, Query(description="A rule, or a pattern such as `tools.*`")] = None,
) -> RulesAnswer:
    """The rules in force at a point, each with its evidence."""
    with installation.history() as store:
        return rules_at(store, at or "latest", rule)


@router.get("/changes")
def changes(installation: Installed, wanted: Filtered, limit: Limit = 100, offset: Offset = 0) -> ChangesAnswer:
    """Changes, newest first. `seen_at` is when a release was published, or the page was first seen to say so."""
    with installation.history() as store:
        return list_changes(store, wanted, limit, offset)


@router.get("/diff", dependencies=[IN_TURN])
def diff(
    installation: Installed,
    old: Annotated[str, Query(alias="from", description=POINT)],
    new: Annotated[str, Query(alias="to", description=POINT)] = "latest",
) -> DiffAnswer:
    """What differs between two points, most severe first. Two releases also get a verdict, and their notes."""
    with installation.history() as store:
        return judged(compare_points(store, old, new))


@router.get("/drift", dependencies=[IN_TURN])
def drift(installation: Installed) -> DriftAnswer:
    """Where the page and the newest measured release disagree, and how late the page was for each past change."""
    with installation.history() as store:
        return drifts.drift(store)


@router.get("/versions")
def versions(installation: Installed, limit: Limit = 100, offset: Offset = 0) -> VersionsAnswer:
    """The stored versions of the page, newest first."""
    with installation.history() as store:
        return VersionsAnswer(*paged(store.newest(limit + 1, offset), limit, offset), newest_basis(store))


@router.get("/versions/{version_id}/raw", response_class=PlainTextResponse)
def raw_page(
    installation: Installed, version_id: Annotated[int, Path(description="A version id")]
) -> PlainTextResponse:
    """The page as it was fetched, always as plain text."""
    with installation.history() as store:
        version = store.get(version_id)
        body = store.body(version.digest) if version else None
    if body is None:
        raise HTTPException(404, "a bundled version has no page" if version else "no stored version has that id")
    return PlainTextResponse(body, headers={"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"})


@router.get("/status")
def status(installation: Installed) -> Status:
    """Whether the watcher can see, and whether anyone would hear from it."""
    return status_of(installation)


@operator_router.post("/check", responses=refusals(409))
def check_now(scheduler: Scheduled) -> CheckResult:
    """Check the page now."""
    if not scheduler.checks:
        raise HTTPException(409, "this service was started with --no-checks")
    return scheduler.check_now()


@operator_router.get("/deliveries")
def deliveries(installation: Installed, limit: Limit = 100, offset: Offset = 0) -> AlertsAnswer:
    """Alerts with their deliveries, newest first."""
    return AlertsAnswer(*paged(alert_summaries(installation, limit + 1, offset), limit, offset))


@operator_router.post("/deliveries/retry")
def retry(
    scheduler: Scheduled,
    alert: _AlertId = None,
    to: Annotated[str | None, Query(description="A destination that is to get what others missed")] = None,
) -> Requeued:
    """Send again what has not been delivered."""
    return Requeued(scheduler.courier.hand_over(to, alert) if to else scheduler.courier.requeue(alert))


@operator_router.post("/deliveries/dismiss")
def dismiss(scheduler: Scheduled, alert: _AlertId = None) -> Dismissed:
    """Give up what has not been delivered."""
    return Dismissed(scheduler.courier.dismiss(alert))
