"""The real pipeline on example pages, over loopback, in a throwaway database."""

from __future__ import annotations

import json
import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from scrapers.errors import RuledriftError
from scrapers.facts import Json
from service.alerts.courier import Courier
from service.alerts.sending import signature
from service.installation import open_installation
from service.settings import Settings
from service.settings.destinations import Destination
from service.watcher.watcher import Watcher

EXAMPLES = Path(__file__).parent


@dataclass(frozen=True)
class Demo:
    steps: list[str]
    event: Json


class _Site(HTTPServer):
    """Serves the page, and receives webhooks if their signature is right."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = secrets.token_bytes(32)
        self.page = b""
        self.received: list[Json] = []


class _Handler(BaseHTTPRequestHandler):
    server: _Site

    def do_GET(self) -> None:
        self._answer(200, self.server.page)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        expected = signature(
            (self.server.key,), self.headers["webhook-id"], int(self.headers["webhook-timestamp"]), body
        )
        signed = secrets.compare_digest(expected, self.headers["webhook-signature"])
        if signed:
            self.server.received.append(json.loads(body))
        self._answer(200 if signed else 401, b"")

    def log_message(self, *_: object, **__: object) -> None:
        """The demo tells its own story."""

    def _answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def run_demo() -> Demo:
    # A proxy could not reach this machine's loopback.
    os.environ["no_proxy"] = "127.0.0.1"
    with _running_site() as site, TemporaryDirectory() as folder:
        settings = Settings(
            url=f"{site.url}/sub-agents.md",
            database_url=f"sqlite:///{folder}/demo.db",
            destinations=(Destination("demo", f"{site.url}/hook", keys=(site.key,)),),
            agents=(EXAMPLES / "agents",),
            bundled_history=False,
        )
        steps = []
        with open_installation(settings) as installation:
            for number, name in enumerate(("before.md", "before.md", "after.md"), 1):
                site.page = (EXAMPLES / name).read_bytes()
                result = Watcher(installation).check()
                sent = "".join(f"; {d.event['type']} {d.state}, signed" for d in Courier(installation).deliver_all())
                steps.append(f"Check {number}, {result.outcome}: {result.detail}{sent}.")
        if not site.received or site.received[-1]["type"] != "rules.changed":
            raise RuledriftError(f"the demo's alert did not arrive. {' '.join(steps)}")
        return Demo(steps, site.received[-1])


@contextmanager
def _running_site() -> Iterator[_Site]:
    with _Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
