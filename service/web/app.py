"""Puts the web service together."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import CapacityLimiter, Semaphore, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from scrapers import __version__
from scrapers.errors import NoSuchVersionError, RuledriftError, UsageError
from service.installation import Installation
from service.watcher.schedule import Scheduler
from service.web import api, feed, monitoring, pages, projects
from service.web.rendering import render
from storage.views.points import NoHistoryError

log = logging.getLogger(__name__)

# Fewer than the database's connections, so that a crowd queues here and never starves the checks.
WORKER_THREADS = 8


def build_app(installation: Installation, scheduler: Scheduler) -> FastAPI:
    public_url = installation.settings.public_url
    app = FastAPI(
        title="ruledrift",
        version=__version__,
        summary="The history of the rules for Claude Code subagents.",
        servers=[{"url": public_url}] if public_url else None,
        # FastAPI's own docs load scripts from other hosts, and its slash redirects ignore a proxy's sub-path.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
    )
    app.state.installation, app.state.scheduler = installation, scheduler
    app.state.comparing, app.state.health = Semaphore(1), CapacityLimiter(1)
    for router in (api.router, api.operator_router, feed.router, monitoring.router, pages.router, projects.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for refusal in (RuledriftError, HTTPException, RequestValidationError):
        app.add_exception_handler(refusal, _refuse)
    app.add_middleware(_answer_head)
    return app


def _answer_head(app: ASGIApp) -> ASGIApp:
    """Wrap the app so that HEAD works like GET. The server still knows the true method, and sends no body."""

    async def as_get(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "method": "GET"} if scope.get("method") == "HEAD" else scope, receive, send)

    return as_get


@asynccontextmanager
async def _lifespan(_app: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = WORKER_THREADS
    yield


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = error if isinstance(error, HTTPException) else _as_http(error)
    if refusal.status_code == 404 and (address := _without_trailing_slash(request)):
        return RedirectResponse(address, 308)
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/"):
        return render(request, "error.html", status=refusal.status_code, detail=refusal.detail)
    if isinstance(error, RequestValidationError):
        return await request_validation_exception_handler(request, error)
    return await http_exception_handler(request, refusal)


def _without_trailing_slash(request: Request) -> str | None:
    """Return the address without its last slash. It is relative, so that it is right under a proxy's sub-path."""
    found = re.search(r"/([\w.-]+)/\Z", request.scope["path"], re.ASCII)
    return f"../{found[1]}{f'?{request.url.query}' if request.url.query else ''}" if found else None


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, RequestValidationError):
        return HTTPException(422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
    if isinstance(error, NoHistoryError | NoSuchVersionError):
        return HTTPException(404, str(error))
    if isinstance(error, UsageError):
        return HTTPException(400, str(error))
    # The cause may name a host or a file, so it goes to the log only.
    log.error("a request failed: %s", error)
    return HTTPException(503, "the database is not available; see the service's log")
