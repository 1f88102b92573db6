"""Judges projects on a move between two points: fetches both releases, rehearses, and gives the verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scrapers.errors import MeasureError, UsageError
from scrapers.release_number import Release
from service.agents.assessment import impact
from service.agents.impact import Impact, combined
from service.agents.terms import Aspect
from service.answers.verdict import DiffAnswer, judged

if TYPE_CHECKING:
    from scrapers.release.program import Program
    from service.agents.move import Move
    from service.agents.workspace import Workspace
    from service.answers.comparison import Comparison


class FetchedProgram(NamedTuple):
    """A program, and its file."""

    program: Program
    path: Path


class Programs(ExitStack):
    """Fetches each release at most once, and deletes the downloads when it is closed."""

    def __init__(self, program_named: Callable[[str], Program]) -> None:
        super().__init__()
        self._program_named = program_named
        self._programs: dict[Release, Program] = {}
        self._fetched: dict[Release, FetchedProgram | MeasureError | UsageError] = {}

    def release_of(self, name: str) -> Release:
        """Return the release of a dist-tag or a path. From then on, that program stands for the release."""
        program = self._program_named(name)
        self._programs.setdefault(program.release, program)
        return program.release

    def fetched(self, release: Release) -> FetchedProgram:
        """Return the release with its file. Where it can't be had, each call raises the same error."""
        if release not in self._fetched:
            program = self._programs.get(release) or self._program_named(release)
            try:
                self._fetched[release] = FetchedProgram(program, self.enter_context(program.fetched()))
            except (MeasureError, UsageError) as error:
                self._fetched[release] = error
        found = self._fetched[release]
        if isinstance(found, Exception):
            raise found
        return found

    @property
    def sandbox(self) -> str | None:
        """What the fetched programs run in, in words. None if none was fetched."""
        fetched = (found for found in self._fetched.values() if isinstance(found, FetchedProgram))
        return next((str(found.program.sandbox) for found in fetched), None)


def judge_upgrade(
    workspaces: Sequence[Workspace],
    comparison: Comparison,
    move: Move,
    programs: Programs | None,
    accept: Collection[str] = (),
) -> DiffAnswer:
    """Return what a move does to the projects: as rehearsed if there are `programs`, and otherwise as predicted."""
    old, new = comparison.old.basis.release, comparison.new.basis.release
    if programs is not None and old and new:
        before, after = programs.fetched(old), programs.fetched(new)
        impacts = [_rehearsed_impact(workspace, move, before, after, accept) for workspace in workspaces]
    else:
        impacts = [impact(workspace, move, accept=accept) for workspace in workspaces]
    accepted_by_all = set.intersection(*(set(workspace.settings.accept) for workspace in workspaces))
    return judged(comparison, combined(impacts, comparison.changes), [*accept, *accepted_by_all])


def _rehearsed_impact(
    workspace: Workspace, move: Move, old: FetchedProgram, new: FetchedProgram, accept: Collection[str]
) -> Impact:
    """Return the impact as it was rehearsed. What would break is tried a second time."""
    before, after = workspace.rehearsal(*old), workspace.rehearsal(*new)
    found = impact(workspace, move, (before, after), accept)
    breaking = [hit for hit in found.hits if hit.breaks and not hit.accepted]
    if not breaking:
        return found
    lines: dict[str, set[int]] = defaultdict(set)
    for hit in breaking:
        lines[hit.path].add(hit.line)
    # A hook may fire for any call of any agent.
    only_lines = None if any(hit.field is Aspect.HOOKS for hit in breaking) else lines
    before = before.confirmed_by(workspace.rehearsal(*old, only_lines))
    after = after.confirmed_by(workspace.rehearsal(*new, only_lines))
    return impact(workspace, move, (before, after), accept)
