"""Runs another program, so that nothing of it outlives its deadline or this process's wish to stop."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import IO

from filelock import FileLock, Timeout

from scrapers.errors import MeasureError, StoppingError

MAX_OUTPUT_BYTES = 64 * 2**20
_SCRATCH = "ruledrift-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a temporary folder. It is locked while in use, so that one left by a killed process can be removed."""
    _sweep()
    with TemporaryDirectory(prefix=_SCRATCH, ignore_cleanup_errors=True) as name, FileLock(f"{name}/lock"):
        (folder := Path(name, "work").resolve()).mkdir()
        yield folder


def _sweep() -> None:
    """Remove this user's scratch folders that no process holds."""
    for work in Path(gettempdir()).glob(f"{_SCRATCH}*/work"):
        with suppress(OSError, Timeout):
            if sys.platform == "win32" or work.parent.lstat().st_uid == os.getuid():
                with FileLock(work.with_name("lock"), blocking=False):
                    rmtree(work.parent)


def run(
    command: Sequence[str],
    folder: Path,
    seconds: float,
    stop: threading.Event | None,
    environment: Mapping[str, str] | None = None,
    given: str = "",
) -> subprocess.CompletedProcess[str]:
    """Run a command in the folder, with `given` as its input. Raises MeasureError if it takes or prints too much."""
    # Files, because a pipe stays open for as long as any descendant has it.
    with TemporaryFile("w+") as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
            )
        except OSError as error:
            raise MeasureError(f"{Path(command[0]).name} can't be started: {error.strerror}") from None
        try:
            _wait(process, time.monotonic() + seconds, stop, (stdout, stderr))
        finally:
            _kill(process)
        stdout.seek(0)
        stderr.seek(0)
        out, errors = (file.read(MAX_OUTPUT_BYTES).decode(errors="replace") for file in (stdout, stderr))
    return subprocess.CompletedProcess(command, process.returncode, out, errors)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End the process with all that it started. Windows has no groups of processes."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _wait(
    process: subprocess.Popen[bytes], deadline: float, stop: threading.Event | None, outputs: Sequence[IO[bytes]]
) -> None:
    while process.poll() is None:
        if stop and stop.is_set():
            raise StoppingError("stopped before the recording was done")
        if time.monotonic() > deadline:
            raise MeasureError("a program did not finish in time, and was killed")
        if any(os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES for output in outputs):
            raise MeasureError(f"a program printed more than {MAX_OUTPUT_BYTES // 2**20} MB, and was killed")
        time.sleep(0.03)
