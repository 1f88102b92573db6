"""Judges a move by what two real releases give a project's agents."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from scrapers.release.program import Program
from service.agents.files.definition import Definition
from service.agents.impact import Impact, Move, impact
from service.agents.profile.rehearsed import Rehearsal, rehearse
from service.agents.workspace import Workspace


class FetchedProgram(NamedTuple):
    """A program, and its file."""

    program: Program
    path: Path


def rehearsed_impact(
    workspace: Workspace, move: Move, old: FetchedProgram, new: FetchedProgram, accept: Collection[str] = ()
) -> Impact:
    """Return the impact as it was rehearsed. The files that it would break are launched a second time."""

    def on(side: FetchedProgram, files: list[Definition]) -> Rehearsal:
        return rehearse(files, workspace.inventory, side.program, side.path)

    before, after = on(old, workspace.files), on(new, workspace.files)
    found = impact(workspace, move, (before, after), accept)
    broken = {hit.path for hit in found.hits if hit.breaks and hit.field and not hit.accepted}
    if not broken:
        return found
    files = [file for file in workspace.files if file.path in broken]
    return impact(workspace, move, (before.confirmed_by(on(old, files)), after.confirmed_by(on(new, files))), accept)
