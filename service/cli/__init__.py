"""The `ruledrift` command. A command's module is imported only when it runs, which keeps `check` quick."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import import_module
from itertools import pairwise

from scrapers.errors import RuledriftError, UsageError
from scrapers.withheld_imports import withhold
from service.cli.arguments import build_parser
from service.text.printable import printable


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit:
        # Claude Code takes a hook's exit with 2 for a refusal. The error is printed all the same.
        if _is_hook(sys.argv[1:] if argv is None else argv):
            return 0
        raise
    arguments.started_at = datetime.now(UTC)
    module, _, function = arguments.handler.partition(".")
    try:
        code: int = getattr(import_module(f"service.cli.{module}"), function)(arguments)
    except RuledriftError as error:
        print(f"ruledrift: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return code


def _is_hook(argv: Sequence[str]) -> bool:
    values = [word for before, word in pairwise(["", *argv]) if not word.startswith("-") and before != "--config"]
    return values[:1] == ["hook"]


def run() -> None:
    """The process's entry point."""
    # httpx imports a command line of its own, and with it click, rich and pygments, unless that import fails.
    withhold("httpx._main")
    # Likewise beautifulsoup4 and its CSS selectors, which nothing here uses.
    withhold("soupsieve")
    warnings.filterwarnings("ignore", "The soupsieve package")
    # And its parser, which decoding doesn't use. The reader of HTML loads that itself.
    withhold("lxml")
    # Most of a short run is imports, which make many objects and no garbage.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # As PID 1, a process ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        code = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except SystemExit as stop:
        sys.stdout.flush()
        code = int(stop.code or 0)
    except BrokenPipeError:
        code = 141
    except OSError as error:
        print(f"ruledrift: {printable(str(error))}", file=sys.stderr)
        code = 1
    logging.shutdown()
    # Everything is closed by now. This skips tearing down the modules, and waiting for abandoned requests.
    os._exit(code)
