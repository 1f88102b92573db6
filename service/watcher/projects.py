"""Judges the projects of RULEDRIFT_AGENTS for an alert. Nothing that goes wrong with one may cost the others theirs."""

from __future__ import annotations

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from scrapers.deadline import bounded
from scrapers.errors import MeasureError, RuledriftError, StoppingError, UsageError
from scrapers.facts import Observation
from scrapers.release.program import Program
from scrapers.release.recording import digest
from scrapers.release_number import Release
from scrapers.text.phrasing import clip
from service.agents.causes import Causes
from service.agents.files.paths import absolute
from service.agents.hit import Hit
from service.agents.impact import Impact, combined, impact
from service.agents.profile.knowledge import knowledge_at
from service.agents.upgrade import Move
from service.agents.workspace import Workspace, read_workspaces
from service.answers.comparison import Comparison, compare_points
from service.answers.rehearsed_upgrade import FetchedProgram, rehearsed_impact
from service.answers.verdict import Verdict, judged, move_of
from service.installation import Installation
from service.text.printable import printable
from service.watcher.alert_impact import cut_to_size, short, without_text
from storage.change_key import single_keys
from storage.changes import Change
from storage.records import dumps
from storage.views.by_date import beside
from storage.views.project_rules import as_project_rules
from storage.views.ruling import decide
from storage.views.view import View, newest_basis
from storage.watch import Batch, News

log = logging.getLogger(__name__)

T = TypeVar("T")

# How long an alert may wait for one project's files to be read, and again for them to be judged.
MAX_SECONDS = 30
MAX_PROJECTS = 40
_MAX_FILES = 2


@dataclass(frozen=True)
class ProjectVerdict:
    """What one release means for one project."""

    name: str
    verdict: Verdict
    reason: str
    from_release: str | None = None
    rehearsed: bool = False
    # How many files break that nobody was told of, and the first of those as `path:line effect`.
    newly_broken: int = 0
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Judgement:
    """`projects` come worst first. `breaks` has, by project, the digests of all that breaks it."""

    projects: list[ProjectVerdict]
    impact: Impact
    breaks: dict[str, list[str]]

    @property
    def newly_breaks(self) -> bool:
        return any(project.newly_broken for project in self.projects)


def impact_of_page(installation: Installation, page: Observation, changes: Sequence[Change]) -> Impact:
    """Return what changes of the page do to the projects, each at its own pin."""
    impacts, remarks = [], []
    for name, workspace in _projects(installation):
        found = (
            workspace
            if isinstance(workspace, str)
            else _tried(partial(_on_page, installation, workspace, page, changes))
        )
        if isinstance(found, str):
            remarks.append(f"{name} could not be checked: {found}.")
        else:
            impacts.append(found)
    return _whole(impacts, changes, remarks)


def _on_page(installation: Installation, workspace: Workspace, page: Observation, changes: Sequence[Change]) -> Impact:
    """Return what the page's changes do to one project, without those that came after its pin."""
    pin = workspace.pins.chosen
    pinned = pin.release if pin else None
    with installation.history() as store:
        release = store.releases.at(pinned) if pinned else store.releases.newest()
        knowledge = knowledge_at(
            store, as_project_rules(store, beside(store, View(newest_basis(store), page), release))
        )

    def is_later(change: Change) -> bool:
        if pinned is None:
            return False
        ruling = decide(change.rule or "", change.after, release, about=change.members or None)
        return bool(change.release and pinned < change.release) or ruling.agree is False

    own = [change for change in changes if not is_later(change)]
    found = without_text(
        bounded(partial(impact, workspace, Move(knowledge, knowledge, Causes(own))), MAX_SECONDS), workspace
    )
    if pin is None:
        return found
    later = f"; {len(changes) - len(own)} of the changes may apply only once you upgrade" if own != changes else ""
    source = Path(pin.source).name
    return replace(found, summary=f"Judged at v{pinned}, the pin in {source}{later}. {found.summary}")


def judge_projects(
    installation: Installation, batch: Batch, told: News, rehearsal_stop: threading.Event | None
) -> Judgement:
    """Give each project its verdict on the batch's new release. It is rehearsed if there is an event to stop that."""
    verdicts, impacts, breaks, remarks = [], [], {}, []
    with ExitStack() as downloads:
        judge = _Judge(installation, batch, downloads, rehearsal_stop)
        for name, workspace in _projects(installation):
            found = workspace if isinstance(workspace, str) else _tried(partial(judge.judge, name, workspace))
            if isinstance(found, str):
                verdicts.append(ProjectVerdict(name, Verdict.UNKNOWN, f"It could not be checked: {found}."))
                remarks.append(f"{name} could not be checked: {found}.")
                continue
            verdict, own = found
            breaking = {_identity(hit): hit for hit in own.hits if hit.breaks and not hit.accepted}
            known = told.told_needs.get(name) or _told_by_words(breaking, told.told_breaks.get(name, ()), batch)
            new = [hit for identity, hit in breaking.items() if identity not in known]
            verdicts.append(_with_news(verdict, new))
            # What was told before leads no message again.
            impacts.append(replace(own, hits=[hit for hit in own.hits if hit in new or not hit.breaks]))
            if verdict.verdict is not Verdict.UNKNOWN:
                breaks[name] = list(breaking)
    verdicts.sort(key=lambda own: (not own.newly_broken, list(Verdict).index(own.verdict), own.name))
    return Judgement(verdicts[:MAX_PROJECTS], _whole(impacts, batch.changes, remarks), breaks)


@dataclass
class _Judge:
    """Judges projects on one release. What they share, the comparisons and the downloads, is got once."""

    installation: Installation
    batch: Batch
    downloads: ExitStack
    rehearsal_stop: threading.Event | None
    _moves: dict[Release, tuple[Comparison, Move]] = field(default_factory=dict)
    _programs: dict[Release, FetchedProgram | None] = field(default_factory=dict)

    def judge(self, name: str, workspace: Workspace) -> tuple[ProjectVerdict, Impact]:
        pins = workspace.pins
        if pins.chosen is None and pins.disagree:
            raise UsageError("its pins disagree")
        if not (workspace.files or workspace.code_files):
            raise UsageError("it has no agent, skill, command or CLAUDE.md")
        start = (pins.chosen.release if pins.chosen else None) or self.batch.old
        comparison, move = self._move_from(start)
        found = self._rehearsed(workspace, move, start) or bounded(partial(impact, workspace, move), MAX_SECONDS)
        answer = judged(comparison, found, workspace.settings.accept)
        verdict = ProjectVerdict(name, answer.verdict or Verdict.UNKNOWN, short(answer.reason), start, found.rehearsed)
        return verdict, without_text(found, workspace)

    def _move_from(self, start: Release) -> tuple[Comparison, Move]:
        if start not in self._moves:
            with self.installation.history() as store:
                comparison = compare_points(store, start, self.batch.new)
                self._moves[start] = comparison, move_of(store, comparison)
        return self._moves[start]

    def _rehearsed(self, workspace: Workspace, move: Move, start: Release) -> Impact | None:
        """Return the rehearsed impact. None where a release can't be had or run, so that the prediction stands."""
        new = self._fetched(self.batch.new) if start != self.batch.new else None
        old = self._fetched(start) if new else None
        if old is None or new is None:
            return None
        try:
            return rehearsed_impact(workspace, move, old, new)
        except MeasureError as error:
            log.warning("could not rehearse a project: %s", error)
            return None

    def _fetched(self, release: Release) -> FetchedProgram | None:
        if self.rehearsal_stop is not None and release not in self._programs:
            settings = self.installation.settings
            watched = Program(settings.measure or "", stop=self.rehearsal_stop, needs_sandbox=settings.sandbox)
            try:
                program = watched if watched.release == release else replace(watched, name=release)
                # Who watches a program of their own has not asked for downloads.
                is_allowed = watched.is_download or program is watched
                path = self.downloads.enter_context(program.fetched()) if is_allowed else None
                self._programs[release] = FetchedProgram(program, path) if path else None
            except (MeasureError, UsageError) as error:
                log.warning("could not fetch v%s to rehearse: %s", release, error)
                self._programs[release] = None
        return self._programs.get(release)


def _projects(installation: Installation) -> Iterator[tuple[str, Workspace | str]]:
    """Yield each project's name with its files, or with why they could not be read."""
    settings = installation.settings
    found: list[tuple[Path, Workspace | str]] = []
    for path in settings.agents:
        read = _tried(partial(bounded, partial(read_workspaces, [path], settings.audit), MAX_SECONDS))
        if isinstance(read, str):
            found.append((absolute(path), read))
        else:
            found += [(own.folder, own) for own in read if own.files or not own.inner]
    folders = [
        next((above.parent for above in (own, *own.parents) if above.name == ".claude"), own) for own, _ in found
    ]
    alike = Counter(folder.name for folder in folders)
    for folder, (_, workspace) in zip(folders, found, strict=True):
        name = folder.name if alike[folder.name] == 1 else f"{folder.parent.name}/{folder.name}"
        yield clip(printable(name), 60), workspace


def _tried(work: Callable[[], T]) -> T | str:
    """Return what the work gives, or why it failed."""
    try:
        return work()
    except StoppingError:
        raise
    except Exception as error:
        is_expected = isinstance(error, RuledriftError)
        cause = str(error) if is_expected else f"internal error ({type(error).__name__})"
        log.warning("could not check the agents: %s", cause, exc_info=not is_expected)
        return short(cause)


def _identity(hit: Hit) -> str:
    """Return what a break is known by from one release to the next. Its line, its words and its key may move."""
    return digest(dumps([hit.path, *hit.about]))


def _told_by_words(breaking: Mapping[str, Hit], digests: Sequence[str], batch: Batch) -> list[str]:
    """Return the breaks that release 1.3 has told of. It kept digests of their words, of which only the number helps.

    They are those that came before this batch, if there are no more of them than it told.
    """

    def came_before(hit: Hit) -> bool:
        releases = (key.releases[0] for key in single_keys([hit.key or ""]))
        return not hit.cause or all(batch.old >= release for release in releases)

    earlier = {identity: hit for identity, hit in breaking.items() if came_before(hit)}
    return list(earlier) if len({(hit.path, hit.field) for hit in earlier.values()}) <= len(digests) else []


def _with_news(verdict: ProjectVerdict, new: list[Hit]) -> ProjectVerdict:
    if verdict.verdict is Verdict.BREAKS and not new:
        return replace(verdict, reason="Nothing new: it breaks as an earlier alert told.")
    files = [short(f"{hit.path}:{hit.line} {hit.effect}") for hit in new[:_MAX_FILES]]
    return replace(verdict, newly_broken=len({hit.path for hit in new}), files=files)


def _whole(impacts: list[Impact], changes: Sequence[Change], remarks: list[str]) -> Impact:
    """Make one impact for the alert. `remarks` name the projects that could not be checked."""
    if not impacts:
        return Impact(printable(clip(f"Your agents could not be checked. {' '.join(remarks)}", 700)))
    whole = combined(impacts, changes)
    return cut_to_size(replace(whole, summary=" ".join([whole.summary, *remarks]).strip()))
