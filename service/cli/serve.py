"""`serve`."""

import gc
import logging
import signal
import socket
from argparse import Namespace

import uvicorn

from scrapers.errors import UsageError
from service.alerts.sending import verify_destinations
from service.cli.common import settings_for
from service.installation import open_installation
from service.settings import PREFIX, Settings
from service.settings.destinations import NO_DESTINATION
from service.watcher import memory
from service.watcher.schedule import Scheduler
from service.web.app import build_app
from storage import times

log = logging.getLogger(__name__)


def serve(arguments: Namespace) -> int:
    memory.share_one_heap()
    settings = settings_for(arguments, logging.INFO)
    verify_destinations(settings)
    with _listen(settings) as listener, open_installation(settings) as installation:
        scheduler = Scheduler(installation, arguments.started_at, checks=not arguments.no_checks)
        config = uvicorn.Config(
            build_app(installation, scheduler),
            log_config=None,
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=3,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again after it has stopped, and the default handler would end the process there.
        for name in (signal.SIGTERM, signal.SIGINT):
            signal.signal(name, server.handle_exit)
        memory.give_back()
        gc.freeze()
        gc.set_threshold(2000)

        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        doing = "not checking" if arguments.no_checks else f"checking every {times.span(settings.interval)}:"
        log.info("serving on http://%s:%d, %s %s", host, listener.getsockname()[1], doing, settings.address)
        if not settings.destinations:
            log.warning(NO_DESTINATION)
        if not (settings.measure or arguments.no_checks):
            log.info("no release is downloaded; to record each new one, set %sMEASURE=latest", PREFIX)
        try:
            scheduler.start()
            server.run([listener])
        finally:
            scheduler.stop()
    log.info("stopped")
    return 0


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UsageError(
            f"{PREFIX}HOST and {PREFIX}PORT: can't listen on {settings.host}:{settings.port}: {cause}"
        ) from None
    # asyncio sets this only on sockets that it made; without it a kept-alive answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
