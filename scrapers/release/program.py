"""The Claude Code that a person means: a version, an npm dist-tag, a path, or the one that is installed."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scrapers.errors import MeasureError, UsageError
from scrapers.release import npm, processes
from scrapers.release.measurement import Measurement
from scrapers.release.sandbox import SESSION_SECONDS, Run, Sandbox, best_sandbox, release_in_output, run_sessions
from scrapers.release.scenario import Session, planned
from scrapers.release.scenarios import SCENARIOS, SESSIONS
from scrapers.release.transcripts import recording_of
from scrapers.release_number import Release

_NOT_INSTALLED = "no `claude` is installed; name a release, such as `latest` or 2.1.217"


@dataclass(frozen=True)
class Program:
    """A Claude Code to run. An empty `name` is the installed `claude`. `say` is told of progress."""

    name: str = ""
    say: Callable[[str], None] = lambda _: None
    stop: threading.Event = field(default_factory=threading.Event)
    needs_sandbox: bool = True

    @cached_property
    def release(self) -> Release:
        """Its number, found without a download."""
        return self.run(self._path, {}).release if self._path else self._catalogue.release(self.name)

    def installed_release(self) -> Release:
        """Ask the installed program for its version, as its user would: a version manager needs their variables."""
        command = shutil.which("claude")
        if command is None:
            raise UsageError(_NOT_INSTALLED)
        return self.release_at(Path(command).absolute())

    def release_at(self, path: Path) -> Release:
        """Ask the user's own program at this path for its version, outside the sandbox."""
        # In an empty folder, so that no project's files choose what a manager runs.
        with processes.scratch_folder() as folder:
            done = processes.run([str(path), "--version"], folder, SESSION_SECONDS, self.stop)
        return release_in_output(done.stdout + done.stderr)

    @property
    def is_download(self) -> bool:
        return self._path is None

    @cached_property
    def sandbox(self) -> Sandbox:
        return best_sandbox(self.stop)

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        """Give the program's file for the length of the block. A download is deleted afterwards."""
        if os.name != "posix":
            raise MeasureError("recording needs Linux or macOS; on Windows, use WSL")
        if self._path:
            yield self._path
            return
        release = self.release
        if self.needs_sandbox and not self.sandbox:
            raise MeasureError(_why_no_sandbox())
        with processes.scratch_folder() as folder:
            self.say(f"Fetching {release} with npm")
            yield npm.download(release, folder, self.stop)

    def run(self, path: Path, sessions: Mapping[str, Session]) -> Run:
        """Run these sessions with the file that `fetched` gave."""
        return run_sessions(path, sessions, self.sandbox, self.stop)

    def record(self, path: Path) -> Measurement:
        """Run every scenario with the file that `fetched` gave."""
        self.say("Recording it against the mock API")
        run = self.run(path, planned(SESSIONS, SCENARIOS.values()))
        found = Measurement({}, release=run.release, sandbox=run.sandbox.name, host=this_host())
        found = found.with_recording(recording := recording_of(run.sessions, SCENARIOS.values(), run.release))
        if SCENARIOS.keys().isdisjoint(recording.cells.get("tools", ())):
            raise MeasureError(f"v{run.release} started no subagent at all, so the run has failed")
        if not found.rules:
            raise MeasureError(f"nothing could be measured: {next(iter(found.unmeasured.values()))}")
        if self._path:
            return found
        if found.release != self.release:
            raise MeasureError(f"the package of {self.release} says that it is {found.release}")
        catalogue = self._catalogue
        return replace(found, published_at=catalogue.published[found.release], follows=catalogue.before(found.release))

    @cached_property
    def _catalogue(self) -> npm.Catalogue:
        return npm.catalogue(self.stop)

    @cached_property
    def _path(self) -> Path | None:
        """Its file, or None for a download. A path has a slash, so that a file named `latest` is never run."""
        name = self.name or shutil.which("claude")
        if name is None:
            raise UsageError(_NOT_INSTALLED)
        if self.name and os.sep not in name:
            return None
        if not (path := Path(name).expanduser()).is_file():
            raise UsageError(f"{name}: no such file")
        return path.resolve()


def this_host() -> str:
    """Describe all of the machine that is known to show in a recording."""
    system = sys.platform if shutil.which("git") else f"{sys.platform} without git"
    gigabytes = round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30)
    return f"{system}, {os.cpu_count()} cores, {gigabytes} GB"


def _why_no_sandbox() -> str:
    if shutil.which("bwrap"):
        remedy = "bubblewrap is installed, but this host doesn't let it make user namespaces. Allow those"
    else:
        remedy = "Install bubblewrap" if sys.platform == "linux" else "Both need Linux, so use that"
    return (
        f"neither bubblewrap nor Landlock works here, so a downloaded program would run with your rights. {remedy}, "
        "or name a program's path, or allow it with --no-sandbox (RULEDRIFT_SANDBOX=false)"
    )
