"""Judges a move by what two real releases give a project's agents."""

from __future__ import annotations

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
    """Return the impact as it was rehearsed. The files that it would break are launched a second time."""
    before, after = workspace.rehearsal(*old), workspace.rehearsal(*new)
    found = impact(workspace, move, (before, after), accept)
    breaking = [hit for hit in found.hits if hit.breaks and not hit.accepted]
    if not breaking:
        return found
    # A hook of the settings fires for any of the agents.
    only = None if any(hit.field is Aspect.HOOKS for hit in breaking) else {hit.path for hit in breaking}
    confirmed = (
        before.confirmed_by(workspace.rehearsal(*old, only)),
        after.confirmed_by(workspace.rehearsal(*new, only)),
    )
    return impact(workspace, move, confirmed, accept)
