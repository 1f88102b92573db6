"""What routes ask for."""

import hmac
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from service.answers.changes import read_filter
from service.installation import Installation
from service.watcher.schedule import Scheduler
from storage.changes import Severity
from storage.history.log import Filter

POINT = "`latest`, `today`, a date or time, a Claude Code version such as `v2.1.215`, or a stored page's id"


async def _installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


async def _scheduler(request: Request) -> Scheduler:
    scheduler: Scheduler = request.app.state.scheduler
    return scheduler


async def _take_turn(request: Request) -> AsyncIterator[None]:
    async with request.app.state.comparing:
        yield


async def _filter(
    rule: Annotated[str | None, Query(description="A rule, or a pattern such as `tools.*`")] = None,
    since: Annotated[str | None, Query(description="A date or time")] = None,
    until: Annotated[str | None, Query(description="A date or time; a date includes its whole day")] = None,
    severity: Annotated[str | None, Query(description="At least this: `breaking`, `notice` or `info`")] = None,
    kind: Annotated[
        str | None, Query(description="`changed`, `documented`, `undocumented`, `unreadable` or `statement`")
    ] = None,
    search: Annotated[str | None, Query(description="Text that the change mentions")] = None,
    witness: Annotated[str | None, Query(description="`page`, `release` or `notes`")] = None,
) -> Filter:
    return read_filter(rule, since, until, severity, kind, search, witness)


async def _filter_for_people(request: Request, wanted: Annotated[Filter, Depends(_filter)]) -> Filter:
    """Return the filter for the pages and the feed, which leave out `info` unless it is asked for."""
    return wanted if request.query_params.get("severity") else replace(wanted, severity=Severity.NOTICE)


# A comparison may parse two pages. They queue here, holding no thread, so that the other routes stay quick.
IN_TURN = Depends(_take_turn)
Installed = Annotated[Installation, Depends(_installation)]
Scheduled = Annotated[Scheduler, Depends(_scheduler)]
Filtered = Annotated[Filter, Depends(_filter)]
FilteredForPeople = Annotated[Filter, Depends(_filter_for_people)]
Limit = Annotated[int, Query(ge=1, le=500, description="How many to return")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="The `next_offset` of the answer before")]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def require_token(installation: Installed, given: Bearer) -> None:
    token = installation.settings.api_token
    if not token:
        raise HTTPException(403, "this route is off until RULEDRIFT_API_TOKEN is set")
    if given is None or not hmac.compare_digest(given.credentials.encode("latin-1"), token.encode()):
        raise HTTPException(401, "send the API token as `Authorization: Bearer …`", {"WWW-Authenticate": "Bearer"})
