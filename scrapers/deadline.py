"""A deadline for work that can't be interrupted."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from scrapers.errors import NoAnswerError, StoppingError

T = TypeVar("T")

_GRACE_SECONDS = 3.0


def bounded(work: Callable[[], T], seconds: float, stop: threading.Event | None = None) -> T:
    """Run `work` on a thread that is abandoned at the deadline, or shortly after `stop` is set."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    deadline, grace = time.monotonic() + seconds, _GRACE_SECONDS
    while not wait([result], timeout=0.1).done:
        if time.monotonic() > deadline:
            raise NoAnswerError(f"no whole answer within {seconds:g} seconds")
        grace -= 0.1 if stop and stop.is_set() else 0
        if grace < 0:
            raise StoppingError("stopped before the answer came")
    return result.result()
