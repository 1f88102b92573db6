"""The verdict on each release of a range: what fails there, and what was not tried."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby

from scrapers.release_number import Release
from scrapers.text.phrasing import counted, first_few, series
from service.agents.files.definition import Definition
from service.agents.hit import only_in
from service.agents.move import Untried
from service.agents.needs.need import Need, Outcome
from service.agents.ranges.stretches import ReleaseRange, Stretch
from service.agents.ranges.trials import Loss, NeedAcrossRange, Trial, files_on, needs_across
from service.agents.terms import Aspect
from service.agents.workspace import Workspace
from service.settings.audit import SessionKind
from storage.records import INTERNAL

_CHECK_OF_ANY_NEED = "unmet-need"


class ReleaseVerdict(StrEnum):
    WORKS = "works"
    FAILS = "fails"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Failure:
    """A need that fails on some releases of the range, and not on others. `effect` goes on from the file's name."""

    path: str
    line: int
    effect: str
    reason: str
    advice: str
    check: str
    releases: list[Release]
    kind: Aspect = field(metadata=INTERNAL)
    file: Definition = field(metadata=INTERNAL)
    # The project, and a stretch on which the need doesn't fail.
    workspace: Workspace = field(metadata=INTERNAL)
    counterexample: Stretch = field(metadata=INTERNAL)


@dataclass(frozen=True)
class Unmet:
    """A need that fails for one reason on these stretches, and that no release is known to meet. The audit tells it."""

    workspace: Workspace
    file: Definition
    need: Need
    stretches: list[Stretch]


@dataclass(frozen=True)
class Span:
    """Releases in a row that have one verdict, for the same reasons."""

    releases: list[Release]
    verdict: ReleaseVerdict
    # Why it is unknown, or what fails, as `path:line effect`.
    reasons: list[str]


@dataclass
class RangeVerdicts:
    """What a range does to some projects. `tried` counts the needs that were decided on every recorded release."""

    range: ReleaseRange
    failures: list[Failure] = field(default_factory=list)
    untried: list[Untried] = field(default_factory=list)
    needs: int = 0
    tried: int = 0
    suppressed: int = 0
    # Why nothing can be said to work on any release.
    doubts: list[str] = field(default_factory=list)
    # By release: a need that fails on others, and was not tried on this one.
    may_fail: dict[Release, str] = field(default_factory=dict)
    unmet: list[Unmet] = field(default_factory=list)

    @property
    def works_on_all(self) -> bool:
        return all(span.verdict is ReleaseVerdict.WORKS for span in self.spans)

    def releases_with(self, verdict: ReleaseVerdict) -> list[Release]:
        return [release for span in self.spans if span.verdict is verdict for release in span.releases]

    @property
    def spans(self) -> list[Span]:
        recorded = set(self.range.recorded)
        failing: dict[Release, list[str]] = {}
        for failure in self.failures:
            for release in failure.releases:
                failing.setdefault(release, []).append(f"{failure.path}:{failure.line} {failure.effect}")

        def verdict_on(release: Release) -> tuple[ReleaseVerdict, list[str]]:
            if release in failing:
                return ReleaseVerdict.FAILS, failing[release]
            if release not in recorded:
                return ReleaseVerdict.UNKNOWN, ["there is no whole recording"]
            if release in self.may_fail:
                return ReleaseVerdict.UNKNOWN, [self.may_fail[release]]
            return ReleaseVerdict.UNKNOWN if self.doubts else ReleaseVerdict.WORKS, self.doubts

        return [Span(list(run), *verdict) for verdict, run in groupby(self.range.releases, verdict_on)]


def judge_range(workspaces: Sequence[Workspace], release_range: ReleaseRange) -> RangeVerdicts:
    verdicts, stretches = RangeVerdicts(release_range), release_range.stretches
    for workspace in workspaces:
        by_stretch = [files_on(workspace, stretch) for stretch in stretches]
        for versions in zip(*by_stretch, strict=True):
            for need in needs_across(versions):
                _add_need(verdicts, workspace, versions[-1].file, need)
    verdicts.doubts += _doubts(workspaces)
    return verdicts


def _add_need(verdicts: RangeVerdicts, workspace: Workspace, file: Definition, across: NeedAcrossRange) -> None:
    need, untried_on = across.need, _releases_of(across.with_outcome(Outcome.UNTRIED))
    verdicts.needs += 1
    verdicts.tried += not untried_on
    failures = list(_failures(workspace, file, across))
    if not failures:
        verdicts.unmet += _unmet(workspace, file, across)
    for failure in failures:
        if file.ignores(failure.check, failure.line) or file.ignores(failure.check, 0):
            verdicts.suppressed += 1
        else:
            verdicts.failures.append(failure)
            doubt = f"the need of {file.path}:{need.line} that fails on other releases was not tried"
            verdicts.may_fail |= dict.fromkeys(untried_on, doubt)
    if untried_on or need.never_tried:
        sentences = [f"It needs {need.subject}", *_what_is_untried(across, verdicts.range)]
        verdicts.untried.append(Untried(file.path, need.line, need.kind, f"{'. '.join(sentences)}."))


def _unmet(workspace: Workspace, file: Definition, across: NeedAcrossRange) -> list[Unmet]:
    by_reason: dict[str, list[Stretch]] = {}
    for stretch, trial in {trial.stretch: trial for trial in across.with_outcome(Outcome.FAILS)}.items():
        by_reason.setdefault(trial.judgement.reason, []).append(stretch)
    return [Unmet(workspace, file, across.need, stretches) for stretches in by_reason.values()]


def _what_is_untried(across: NeedAcrossRange, release_range: ReleaseRange) -> Iterator[str]:
    if untried := across.with_outcome(Outcome.UNTRIED):
        if failed := across.with_outcome(Outcome.FAILS):
            yield f"That fails on {release_range.in_words(_releases_of(failed))}"
        if len(untried) < len(across.trials):
            yield f"It was not tried on {release_range.in_words(_releases_of(untried))}"
        yield untried[-1].judgement.reason
    if across.need.never_tried:
        yield across.need.never_tried


def _failures(workspace: Workspace, file: Definition, across: NeedAcrossRange) -> Iterator[Failure]:
    """Yield a failure of the need for each way in which it fails: by its line, its sessions and its reason."""
    alike: dict[tuple[int, tuple[SessionKind, ...], str], list[Loss]] = {}
    for stretch, loss in {loss.failed.stretch: loss for loss in across.losses()}.items():
        way = (loss.hit.line, across.failing_sessions(stretch), loss.failed.judgement.reason)
        alike.setdefault(way, []).append(loss)

    for (line, sessions, reason), losses in alike.items():
        need, newest = across.need, losses[-1]
        is_in_every_session = len(sessions) == len(workspace.settings.sessions)
        yield Failure(
            file.path,
            line,
            effect=need.as_unmet if is_in_every_session else need.as_unmet + only_in(sessions),
            reason=f"{reason.rstrip('.')}.",
            advice=need.remedy(newest.failed.profile) or newest.hit.advice,
            check=newest.hit.check or need.check or _CHECK_OF_ANY_NEED,
            releases=_releases_of(loss.failed for loss in losses),
            kind=need.kind,
            file=file,
            workspace=workspace,
            counterexample=newest.other.stretch,
        )


def _releases_of(trials: Iterable[Trial]) -> list[Release]:
    return sorted({release for trial in trials for release in trial.stretch.releases})


def _doubts(workspaces: Sequence[Workspace]) -> Iterator[str]:
    files = [file for workspace in workspaces for file in workspace.files]
    if unreadable := [path for workspace in workspaces for path in workspace.unreadable]:
        yield f"{first_few(unreadable, 3)} can't be read"
    settings = (name for file in files if file.runs_as_subagent for name in file.project.needs_rehearsal_for)
    if names := list(dict.fromkeys(settings)):
        yield f"with {series(names)}, only a rehearsal can tell which models it gets"
    if not files:
        code_files = sum(len(workspace.code_files) for workspace in workspaces)
        yield f"its agents are defined in code, in {counted(code_files, 'file')}" if code_files else "no file was found"
