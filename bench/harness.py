"""A loopback site and receiver, and processes measured from outside."""

from __future__ import annotations

import os
import resource
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import httpx

RULEDRIFT = str(Path(sys.executable).with_name("ruledrift"))
Environment = dict[str, str]
# The work, what ruledrift took, what that is held against, the target, and whether it is met.
Row = tuple[str, str, str, str, bool]


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.page = b""
        self.changelog = b""
        self.fetches = 0
        self.posts: list[bytes] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        if not self.path.endswith("changelog.md"):
            self.server.fetches += 1
            return self._answer(self.server.page)
        return self._answer(self.server.changelog)

    def do_POST(self) -> None:
        self.server.posts.append(self.rfile.read(int(self.headers["content-length"])))
        self._answer(b"ok")

    def log_message(self, *_: object, **__: object) -> None:
        """Quiet."""

    def _answer(self, body: bytes) -> None:
        # With no ETag, since the real site sends none.
        self.send_response(200)
        self.send_header("content-type", "text/markdown; charset=utf-8")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def environment(folder: Path, site: Site, **settings: str) -> Environment:
    folder.mkdir(exist_ok=True)
    own = {"URL": f"{site.url}/page.md", "DATABASE_URL": f"sqlite:///{folder}/db", "WEBHOOK_URLS": f"{site.url}/hook"}
    return {"PATH": os.environ["PATH"], "HOME": str(folder)} | {
        f"RULEDRIFT_{k}": v for k, v in (own | settings).items()
    }


def cpu_seconds(
    command: Sequence[str], variables: Environment, *, folder: Path | None = None, given: bytes = b""
) -> float:
    """Run a command that may exit 0 or 1, and return the processor time that it and its children used."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=variables, cwd=folder, input=given, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in {0, 1} or b"Traceback" in done.stderr:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr.decode()[-500:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def side_by_side(rounds: Iterable[Sequence[float]]) -> list[float]:
    """Return each program's median. They took turns in each round, so that a noisy machine slows all of them."""
    return [median(column) for column in zip(*rounds, strict=True)]


def timed(command: Sequence[str], variables: Environment) -> float:
    """Run a command, and return how long it took by the clock."""
    began = time.perf_counter()
    subprocess.run(command, env=variables, capture_output=True, check=True)
    return time.perf_counter() - began


@contextmanager
def serving(command: Sequence[str], variables: Environment, url: str) -> Iterator[int]:
    """Run a server, and give its process's id once `url` answers."""
    process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: _answers(url), 90)
        yield process.pid
    finally:
        process.kill()
        process.wait()


def wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the benchmark waited in vain")
        time.sleep(0.2)


def usual_resident_mib(pid: int) -> float:
    """Return the median of five seconds of readings, since a single one may fall into a check."""
    readings = []
    for _ in range(25):
        readings.append(resident_mib(pid))
        time.sleep(0.2)
    return median(readings)


def resident_mib(pid: int) -> float:
    """Return the resident memory of a process and of all its descendants."""
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    children = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        # A thread may end while they are read.
        with suppress(FileNotFoundError, ProcessLookupError):
            children += (task / "children").read_text().split()
    return int(fields.get("VmRSS", "0").split()[0]) / 1024 + sum(resident_mib(int(child)) for child in children)


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def ratio_row(work: str, mine: float, peer: str, theirs: float, target: float | None) -> Row:
    figures = work, f"{mine:.2f} s ({mine / theirs:.2f}×)", f"{peer} {theirs:.2f} s"
    if target is None:
        return *figures, "", True
    return *figures, f"{target}×", mine <= target * theirs
