"""What commands share."""

from __future__ import annotations

import logging
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scrapers.errors import MeasureError, NoSuchVersionError, PageError, UsageError
from scrapers.release_number import Release
from service.settings import Settings, load_settings
from service.text.logs import start_logging
from service.text.printable import for_logs

if TYPE_CHECKING:
    from scrapers.release.program import Program
    from service.agents.profile.knowledge import Knowledge
    from service.agents.ranges.stretches import ReleaseRange
    from service.agents.workspace import Workspace
    from service.installation import Installation
    from storage.history.versions import History
    from storage.views.view import View

_OWN_WORDS = {"latest", "today", "yesterday"}
PAGE_SUFFIXES = {".md", ".mdx", ".html", ".htm"}


def settings_for(arguments: Namespace, log_level: int = logging.WARNING) -> Settings:
    settings = load_settings(config=arguments.config)
    start_logging(settings.log_format, log_level)
    for warning in settings.warnings:
        logging.getLogger(__name__).warning("%s", warning)
    return settings


@contextmanager
def installation_for(arguments: Namespace) -> Iterator[Installation]:
    from service.installation import open_installation

    with open_installation(settings_for(arguments)) as installation:
        yield installation


def warn(text: str) -> None:
    print(f"ruledrift: {for_logs(text)}", file=sys.stderr)


class Points(ExitStack):
    """Resolves POINT arguments. The database is opened only for one that is not a saved page."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._knowledge: dict[str, Knowledge] = {}

    @cached_property
    def store(self) -> History:
        return self.enter_context(self._installation.history())

    @cached_property
    def _installation(self) -> Installation:
        from service.installation import open_installation

        return self.enter_context(open_installation(self.settings))

    @cached_property
    def _stamp(self) -> str | None:
        """The stamp for what is gathered from the store. None if that is open already, and may be behind its file."""
        from service.cli.knowledge_cache import settled_stamp

        if "store" in vars(self):
            return None
        if (database := self._installation.database).is_sqlite:
            # Opening may have written. That moves into the file on closing, which would then change the stamp.
            database.close()
        return settled_stamp(self.settings)

    def view(self, point: str, *, statements: bool = False) -> View:
        from storage.views.by_date import view_at

        if is_saved_page(point):
            return self.saved_page(Path(point))
        return view_at(self.store, spelled_out(point), statements=statements)

    def knowledge_for(self, point: str | None, workspace: Workspace) -> Knowledge:
        """Return what is known at the flag's point, or else at the project's pin, or else of the newest release."""
        pin = None if point else workspace.pins.chosen
        if pin is None or pin.release is None:
            return self._knowledge_at(point or "latest")
        try:
            knowledge, note = self._knowledge_at(pin.release), f"Judged at {pin}."
        except NoSuchVersionError:
            knowledge, note = self._knowledge_at("latest"), f"Not judged at {pin}, which is older than the history."
        return replace(knowledge, basis=replace(knowledge.basis, note=f"{note} {knowledge.basis.note}"))

    def release_range(self, text: str) -> ReleaseRange:
        """Return the releases of `OLD..NEW`. Without NEW, it ends at the newest known release."""
        from service.agents.ranges.stretches import range_of

        old, _, new = text.partition("..")
        if not old.strip():
            raise UsageError("a range needs the release that it starts at, as in 2.1.198..latest")
        return range_of(self.store, self._end_of_range(old), self._end_of_range(new.strip() or "latest"))

    def _end_of_range(self, point: str) -> Release:
        from storage.history.known_releases import newest_release

        is_latest = point.strip().lower() == "latest"
        release = newest_release(self.store) if is_latest else Release.parse(spelled_out(point))
        if release is None:
            raise UsageError(f"a range goes from one release to another, like 2.1.198..latest; {point!r} names none")
        return release

    def _knowledge_at(self, point: str) -> Knowledge:
        if point not in self._knowledge:
            self._knowledge[point] = self._kept_or_gathered(spelled_out(point))
        return self._knowledge[point]

    def _kept_or_gathered(self, point: str) -> Knowledge:
        from service.cli import knowledge_cache

        lasting = "latest" if point == "latest" else Release.parse(point)
        # What holds at a date depends on today's.
        if lasting is None:
            return self._gathered(point)
        # All points of one command rest on the same history.
        stamp = self._stamp if "store" in vars(self) else knowledge_cache.current_stamp(self.settings)
        if stamp and (kept := knowledge_cache.find(self.settings, lasting, stamp)):
            return kept
        stamp = self._stamp
        knowledge = self._gathered(point)
        if stamp:
            knowledge_cache.keep(self.settings, lasting, stamp, knowledge)
        return knowledge

    def _gathered(self, point: str) -> Knowledge:
        from service.agents.profile.knowledge import knowledge_at
        from storage.views.project_rules import as_project_rules, view_to_judge

        if is_saved_page(point):
            return knowledge_at(self.store, as_project_rules(self.store, self.saved_page(Path(point))))
        return knowledge_at(self.store, view_to_judge(self.store, point))

    def saved_page(self, path: Path) -> View:
        from scrapers.page.read import read_page
        from storage.history.captures import read_file
        from storage.views.basis import Basis
        from storage.views.view import View

        if not path.exists():
            raise UsageError(f"{path}: no such file")
        try:
            return View(Basis(self.settings.address, file=str(path)), read_page(read_file(path), self.settings.url))
        except PageError as error:
            raise PageError(f"{path}: {error}") from None


def program_for(name: str, settings: Settings, arguments: Namespace) -> Program:
    from scrapers.release.program import Program

    return Program(name, warn, needs_sandbox=settings.sandbox and not arguments.no_sandbox)


def spelled_out(point: str) -> str:
    """Return the release for `installed` or for an npm dist-tag, and any other point as it is.

    Only the command line asks this machine's `claude`, or npm.
    """
    word = point.strip().lower()
    if word in _OWN_WORDS or not re.fullmatch(r"[a-z][a-z-]{1,30}", word) or is_saved_page(point):
        return point
    from scrapers.release.program import Program

    if word == "installed":
        return Program().installed_release()
    try:
        return Program(word).release
    except (MeasureError, UsageError) as error:
        raise UsageError(f"{point!r} is not a point, unless it is a dist-tag: {error}") from None


def is_range(point: str) -> bool:
    """Whether a point is `OLD..NEW`, and not a path such as `../page.md`."""
    return ".." in point and not is_saved_page(point)


def is_saved_page(point: str) -> bool:
    """Whether a point names a file. A word of ours or a release never does, whatever lies in the working folder."""
    if point.lower() in _OWN_WORDS or Release.parse(point):
        return False
    path = Path(point[:1000])
    return path.suffix.lower() in PAGE_SUFFIXES or (len(point) < 250 and path.exists() and not path.is_dir())
