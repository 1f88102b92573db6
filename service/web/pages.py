"""The pages."""

from datetime import datetime, time
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response

from scrapers.release_number import Release
from scrapers.rules import RULES
from service.answers import drift as drifts
from service.answers.changes import list_changes, paged
from service.answers.comparison import compare_points, summaries
from service.answers.rules import rules_at
from service.answers.status import status_of
from service.answers.today import advice_at, today
from service.answers.verdict import judged
from service.installation import Installation
from service.web import bands
from service.web.dependencies import IN_TURN, FilteredForPeople, Installed, Offset
from service.web.rendering import render
from service.web.timeline import lay_out
from storage import times
from storage.history import log
from storage.history.known_releases import known_releases, newest_release, releases_before
from storage.history.log import Filter
from storage.history.versions import History
from storage.views.basis import Basis
from storage.views.by_date import basis_at
from storage.views.points import spelled_in_full
from storage.views.view import newest_basis

PAGE_SIZE = 40
RULE_PAGE_SIZE = 10

router = APIRouter(include_in_schema=False)


def page_with_status(request: Request, installation: Installation, template: str, **context: object) -> Response:
    """Render a page under the watcher's problems and notes."""
    status = status_of(installation, is_starting=request.app.state.scheduler.is_starting)
    return render(request, template, 200, problems=status.problems, remarks=status.notes, **context)


@router.get("/")
def front(request: Request, installation: Installed, at: str = "") -> Response:
    with installation.history() as store:
        at = _as_typed(store, at)
        answer = rules_at(store, at) if store.latest() or Release.parse(at) else None
        matters = today(store, at) if answer else None
    return page_with_status(
        request, installation, "front.html" if answer else "empty.html", answer=answer, today=matters
    )


def _as_typed(store: History, point: str) -> str:
    """Return a point as a visitor means it. To them a bare number is a Claude Code version, and no page's id."""
    return spelled_in_full(store, point or "latest", may_be_id=False)


@router.get("/rules")
def rules(request: Request, installation: Installed, at: str = "") -> Response:
    with installation.history() as store:
        at = _as_typed(store, at)
        answer = rules_at(store, at) if store.latest() or Release.parse(at) else None
    return page_with_status(request, installation, "rules.html" if answer else "empty.html", answer=answer)


@router.get("/releases")
def releases(request: Request, installation: Installed, offset: Offset = 0) -> Response:
    with installation.history() as store:
        names, older = paged(known_releases(store)[offset:], PAGE_SIZE, offset)
        found = summaries(store, names)
    return page_with_status(request, installation, "releases.html", releases=found, newer=_newer(offset), older=older)


def _newer(offset: int) -> int | None:
    return max(offset - PAGE_SIZE, 0) if offset else None


@router.get("/timeline")
def timeline(request: Request, installation: Installed, at: str = "") -> Response:
    with installation.history() as store:
        basis, first, marks = newest_basis(store), store.first(), log.marks(store.connection, store.page)
        gaps = store.gaps()
    if first is None or basis.last_read_at is None:
        return page_with_status(request, installation, "empty.html")
    moments = [first.seen_at, basis.last_read_at, *(mark.seen_at for mark in marks)]
    picture = lay_out(tuple(marks), min(moments), max(moments), f"&{urlencode({'at': at})}" if at else "")
    newest = max(marks, key=lambda mark: mark.seen_at, default=None)
    context = {"count": len(marks), "newest": newest, "gaps": gaps, "first": first, "basis": basis}
    return page_with_status(request, installation, "timeline.html", timeline=picture, **context)


@router.get("/drift", dependencies=[IN_TURN])
def drift(request: Request, installation: Installed) -> Response:
    with installation.history() as store:
        answer, picture = drifts.drift(store), bands.lay_out(store)
    return page_with_status(request, installation, "drift.html", answer=answer, picture=picture)


@router.get("/rules/{key}")
def rule(request: Request, installation: Installed, key: str, at: str = "") -> Response:
    if key not in RULES:
        raise HTTPException(404, "there is no such rule")
    with installation.history() as store:
        at = _as_typed(store, at)
        answer, past = rules_at(store, at, key), list_changes(store, Filter(key), RULE_PAGE_SIZE)
        first, advice = store.first(), advice_at(store, at, key)
    return page_with_status(
        request, installation, "rule.html", key=key, answer=answer, past=past, first=first, advice=advice
    )


@router.get("/changes")
def changes(request: Request, installation: Installed, wanted: FilteredForPeople, offset: Offset = 0) -> Response:
    with installation.history() as store:
        answer = list_changes(store, wanted, PAGE_SIZE, offset)
    return page_with_status(request, installation, "changes.html", answer=answer, newer=_newer(offset))


@router.get("/compare", dependencies=[IN_TURN])
def compare(
    request: Request,
    installation: Installed,
    old: Annotated[str, Query(alias="from")] = "",
    new: Annotated[str, Query(alias="to")] = "",
) -> Response:
    """Compare two points. With no `from`, start just before `to`; with neither, start at the visitor's release."""
    with installation.history() as store:
        if not (old or new):
            old = request.query_params.get("at", "")
            new = f"v{name}" if not old and (name := newest_release(store)) else ""
        new = _as_typed(store, new)
        old = _as_typed(store, old) if old else _point_before(store, basis_at(store, new))
        answer = judged(compare_points(store, old, new))
        typed = {"from": _without_id(store, old, answer.old), "to": _without_id(store, new, answer.new)}
    return page_with_status(request, installation, "compare.html", answer=answer, typed=typed)


def _point_before(store: History, basis: Basis) -> str:
    """Return the release or the page before this one."""
    if basis.release:
        return f"v{releases_before(store, [basis.release])[basis.release]}"
    return f"#{(store.before(basis.version) or basis.version).id}" if basis.version else "latest"


def _without_id(store: History, point: str, basis: Basis) -> str:
    """Return a point for the form. In place of a page's id it shows the day, or the time if it shares one."""
    if basis.version is None or point != f"#{basis.version.id}":
        return point
    seen_at = basis.version.seen_at
    is_last_of_day = store.at(datetime.combine(seen_at, time.max, seen_at.tzinfo)) == basis.version
    return f"{seen_at:%Y-%m-%d}" if is_last_of_day else times.iso(seen_at)


@router.get("/docs")
def api_docs(request: Request, installation: Installed) -> Response:
    public_url = installation.settings.public_url
    prefix = quote(request.headers.get("x-forwarded-prefix", "").strip("/"))
    base = public_url or f"{request.base_url}{prefix}".rstrip("/")
    return page_with_status(
        request, installation, "api.html", paths=request.app.openapi()["paths"], base=base, is_guess=not public_url
    )
