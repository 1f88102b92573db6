"""Judges a move by what two real releases give a project's agents."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from scrapers.release.program import Program
from service.agents.impact import Impact, impact
from service.agents.profile.types import Aspect
from service.agents.upgrade import Move
from service.agents.workspace import Workspace


class FetchedProgram(NamedTuple):
    """A program, and its file."""

    program: Program
    path: Path


def rehearsed_impact(
    workspace: Workspace, move: Move, old: FetchedProgram, new: FetchedProgram, accept: Collection[str] = ()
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
