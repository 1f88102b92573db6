"""One round over all projects. It judges those whose standing is missing or out of date, and stores nothing."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from scrapers import __version__
from scrapers.deadline import bounded
from scrapers.errors import NoSuchVersionError
from scrapers.release.program import Program
from service.agents.fingerprint import fingerprint_of
from service.agents.workspace import Workspace
from service.answers.projects import roots_of
from service.answers.upgrade import Programs
from service.installation import Installation
from service.watcher.projects import told_by_1_3
from service.watcher.projects.breaks import REMEMBERED_FOR
from service.watcher.projects.course import Course
from service.watcher.projects.judge import Judge
from service.watcher.projects.reading import MAX_SECONDS, Failure, WatchedProject
from service.watcher.projects.standing import Outcome, judged_anew
from storage.db import marks
from storage.history import notes
from storage.standings import Standing, Standings
from storage.watch import FAILURES_BEFORE_ALERT, News, begun_mark

# A rehearsal takes downloads, so one that keeps failing is tried less often.
_RETRY_REHEARSAL_AFTER = timedelta(days=1)
_REHEARSING = begun_mark("rehearsal")


@dataclass(frozen=True)
class RoundResult:
    """`outcomes` are those of the projects that are watched now. `told_breaks` is what is left of 1.3's memory."""

    course: Course
    standings: Standings
    outcomes: list[Outcome]
    told_breaks: dict[str, list[str]]

    @property
    def newly_breaks(self) -> bool:
        return any(outcome.untold for outcome in self.outcomes)


@dataclass(frozen=True)
class Round:
    """Takes the projects from their `stored` standings to the course's release."""

    installation: Installation
    course: Course
    stored: Standings
    news: News
    now: datetime
    # An alert about the release needs each project's impact, which is not stored.
    judges_all: bool = False

    def run(self, projects: list[WatchedProject], stop: threading.Event) -> RoundResult:
        with self._judge(stop) as judge:
            outcomes = {project.id: self.outcome(project, judge) for project in projects}
        told_breaks = dict(self.news.told_breaks)
        for project in projects:
            outcome, name = outcomes[project.id], told_by_1_3.name_among(self.news.told_breaks, project.folder)
            if name and outcome.standing.release:
                outcomes[project.id] = self._without_told(outcome, self.news.told_breaks[name])
                if outcome.standing.is_whole:
                    told_breaks.pop(name, None)

        roots = tuple(roots_of(self.installation.settings))
        outcomes |= dict(self._of_the_unseen(projects, roots))
        # Another process on this database may watch other folders.
        elsewhere = {key: old for key, old in self.stored.by_project.items() if old.root not in roots}
        kept = elsewhere | {key: outcome.standing for key, outcome in outcomes.items()}
        kept = {key: standing for key, standing in kept.items() if self.now - standing.looked_at < REMEMBERED_FOR}
        present = [outcome for outcome in outcomes.values() if not outcome.standing.is_gone]
        return RoundResult(self.course, Standings(kept, roots, self.course.release, self.now), present, told_breaks)

    def outcome(self, project: WatchedProject, judge: Judge) -> Outcome:
        """Return what comes of one project. If it can't be judged, it keeps its standing, to go on from there."""
        before = self.stored.by_project.get(project.id) or self._first_standing(project)
        before = replace(before, name=project.name, root=project.root, looked_at=self.now, failure=None, is_gone=False)
        found = project.tried(partial(self._brought_up_to_date, before, judge))
        return Outcome(replace(before, failure=found.cause)) if isinstance(found, Failure) else found

    def _first_standing(self, project: WatchedProject) -> Standing:
        """Return the standing of a project that is new. One in a root that was away starts where that root does."""
        root = self.stored.by_project.get(project.root)
        start = self.course.start_for(root if root and root.failure else None)
        return Standing(project.name, project.root, self.now, start)

    def _brought_up_to_date(self, before: Standing, judge: Judge, workspace: Workspace) -> Outcome | Failure:
        chosen = workspace.pins.chosen
        pin = chosen.release if chosen else None
        if pin is None and workspace.pins.disagree:
            return Failure("its pins disagree; `at` in its .ruledrift.toml settles that")
        start = pin or self.course.start_for(before)
        files = bounded(partial(fingerprint_of, workspace), MAX_SECONDS)
        fingerprint = hashlib.sha256(f"{self._what_is_known} {pin} {start} {files}".encode()).hexdigest()[:16]
        if fingerprint == before.fingerprint and not (self.judges_all or self._is_rehearsal_due(before)):
            return Outcome(before)
        moved = replace(before, pin=pin, start=start, fingerprint=fingerprint)
        try:
            return judged_anew(moved, workspace, judge, self.now)
        except NoSuchVersionError:
            return Outcome(replace(before, pin=pin, fingerprint="", failure=f"v{start} is older than the history"))

    def _is_rehearsal_due(self, standing: Standing) -> bool:
        if standing.failed_rehearsals < FAILURES_BEFORE_ALERT:
            return standing.failed_rehearsals > 0
        return abs(self.now - (standing.judged_at or self.now)) >= _RETRY_REHEARSAL_AFTER

    def _without_told(self, outcome: Outcome, digests: list[str]) -> Outcome:
        unjudged = (batch.old for batch in self.news.waiting if batch.needs_verdicts)
        judged_to = min(unjudged, default=self.course.release)
        return replace(outcome, untold=told_by_1_3.not_yet_told(outcome.untold, digests, judged_to))

    def _of_the_unseen(self, projects: list[WatchedProject], roots: tuple[str, ...]) -> Iterator[tuple[str, Outcome]]:
        """Yield the watched projects that were not found. Each shares the failure of its root, or else is gone."""
        seen = {project.id for project in projects}
        failures = {project.root: project.workspace for project in projects if isinstance(project.workspace, Failure)}
        for key, old in self.stored.by_project.items():
            if key in seen or old.root not in roots:
                continue
            if old.root in failures and not old.is_gone:
                yield key, Outcome(replace(old, failure=failures[old.root].cause, looked_at=self.now))
            elif old.release:
                yield key, Outcome(replace(old, failure=None, is_gone=True))

    @cached_property
    def _what_is_known(self) -> str:
        """All that a verdict rests on outside its project, as text."""
        release, measures = self.course.release, bool(self.installation.settings.measure)
        with self.installation.history() as store:
            recordings = [(found.release, found.size) for found in store.releases.own]
            noted = sorted((number, known) for number, known in notes.digests(store).items() if number <= release)
            # Recordings overrule the page, so with them an edit of the page is no reason to rehearse again.
            page = None if measures else store.latest()
        return hashlib.sha256(f"{__version__} {release} {recordings} {noted} {page and page.id}".encode()).hexdigest()

    @contextmanager
    def _judge(self, stop: threading.Event) -> Iterator[Judge]:
        """Give the round's judge. It rehearses if the watched release is recorded, and so is known to run here."""
        installation, settings, release = self.installation, self.installation.settings, self.course.release
        with installation.history() as store:
            should_rehearse = bool(settings.measure) and store.releases.is_recorded(release)
            was_killed = marks.load(store.connection, _REHEARSING)
        if not should_rehearse:
            yield Judge(installation, release)
            return
        self._note_rehearsing(is_begun=True)
        try:
            with Programs(partial(Program, stop=stop, needs_sandbox=settings.sandbox)) as programs:
                # After a rehearsal that killed its process, the verdicts go out as predicted.
                yield Judge(installation, release, should_rehearse=True, programs=None if was_killed else programs)
        finally:
            self._note_rehearsing(is_begun=False)

    def _note_rehearsing(self, *, is_begun: bool) -> None:
        with self.installation.database.write() as connection:
            marks.save(connection, _REHEARSING, is_begun or None)


def preview(installation: Installation, projects: list[WatchedProject], course: Course, now: datetime) -> list[Outcome]:
    """Predict the verdicts on a release other than the watched one. They are not stored, and tell of no new break."""
    judging, judge = Round(installation, course, Standings(), News(), now), Judge(installation, course.release)
    return [replace(judging.outcome(project, judge), untold=[], is_preview=True) for project in projects]
