"""The pages."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response

from scrapers.rules import RULES
from service import answers
from service.answers.status import status_of
from service.installation import Installation
from service.web.dependencies import IN_TURN, FilteredForPeople, Installed, Offset
from service.web.rendering import render
from service.web.timeline import lay_out
from storage import history
from storage.history import Filter

PAGE_SIZE = 40
RULE_PAGE_SIZE = 10

router = APIRouter(include_in_schema=False)


def _page(request: Request, installation: Installation, template: str, **context: object) -> Response:
    status = status_of(installation)
    return render(request, template, 200, problems=[*status.problems, *status.notes], **context)


@router.get("/")
def today(request: Request, installation: Installed, at: str = "") -> Response:
    with installation.history() as store:
        answer = answers.rules_at(store, at or "latest") if store.latest() else None
    return _page(request, installation, "rules.html" if answer else "empty.html", answer=answer, at=at)


@router.get("/timeline")
def timeline(request: Request, installation: Installed) -> Response:
    with installation.history() as store:
        basis, first, marks = answers.newest_basis(store), store.first(), history.marks(store.connection, store.page)
    if first is None or basis.last_read_at is None:
        return _page(request, installation, "empty.html")
    picture = lay_out(tuple(marks), first.seen_at, basis.last_read_at)
    return _page(request, installation, "timeline.html", timeline=picture, count=len(marks), first=first, basis=basis)


@router.get("/rules/{key}")
def rule(request: Request, installation: Installed, key: str) -> Response:
    if key not in RULES:
        raise HTTPException(404, "there is no such rule")
    with installation.history() as store:
        answer, past = answers.rules_at(store, key=key), answers.changes(store, Filter(key), RULE_PAGE_SIZE)
        first = store.first()
    return _page(request, installation, "rule.html", key=key, answer=answer, past=past, first=first)


@router.get("/changes")
def changes(request: Request, installation: Installed, wanted: FilteredForPeople, offset: Offset = 0) -> Response:
    with installation.history() as store:
        answer = answers.changes(store, wanted, PAGE_SIZE, offset)
    given = {name: value for name, value in request.query_params.items() if value and name != "offset"}
    newer = max(offset - PAGE_SIZE, 0) if offset else None
    context = {"answer": answer, "given": given, "query": urlencode(given), "severity": wanted.severity, "newer": newer}
    return _page(request, installation, "changes.html", **context)


@router.get("/compare", dependencies=[IN_TURN])
def compare(
    request: Request,
    installation: Installed,
    old: Annotated[str, Query(alias="from")] = "",
    new: Annotated[str, Query(alias="to")] = "",
) -> Response:
    """Without `from`, a version is compared with the one before it."""
    new = new or "latest"
    with installation.history() as store:
        if not old and (version := answers.basis_at(store, new).version):
            old = str((store.before(version) or version).id)
        answer = answers.compare_points(store, old, new)
    return _page(request, installation, "compare.html", answer=answer, old=old, new=new)


@router.get("/docs")
def api_docs(request: Request, installation: Installed) -> Response:
    return _page(request, installation, "api.html", paths=request.app.openapi()["paths"])
