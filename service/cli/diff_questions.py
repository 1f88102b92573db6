"""Which points `diff` compares, and for which projects: those that were named, or those that the pins give."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.release_number import Release
from service.agents.files.paths import relative, repository_of, shown
from service.agents.files.pins import moved_pins, pins_in
from service.agents.files.trees import Revision
from service.agents.workspace import Workspace, project_folder, read_workspaces, require_files
from service.cli.common import spelled_out, warn
from service.settings import Settings
from service.settings.audit import PROJECT_FILE


@dataclass(frozen=True)
class Question:
    """Two points to compare for some projects. `origin` says where the points come from, if not from the command."""

    old: str
    new: str
    workspaces: list[Workspace] = field(default_factory=list)
    origin: str = ""


def questions_for(arguments: Namespace, settings: Settings) -> list[Question]:
    """Return the comparisons to make: between the points that were named, or else from the pins."""
    names = list(map(spelled_out, arguments.points))
    if arguments.base and names:
        raise UsageError("--base takes both releases from the pins, so give no point with it")
    paths = arguments.agents or ([] if len(names) > 1 else [_project_here()])
    workspaces = read_workspaces(paths, settings.audit) if paths else []
    if len(names) > 1:
        require_files(paths, workspaces)
        return [Question(old, new, workspaces) for old, new in pairwise(names)]

    # A root that only holds packages is no project.
    workspaces = [own for own in workspaces if own.files or own.code_files or not own.inner]
    if arguments.base:
        found = [question for own in workspaces for question in _moves_since(arguments.base, own)]
    else:
        found = [_from_pin(own, names[0] if names else "latest") for own in workspaces]
    require_files(paths, workspaces)
    return _alike_together(found)


def _project_here() -> Path:
    """Return the project around the working folder. A range that is no pin still marks one, so that it is named."""
    if pinned := project_folder(Path()):
        return relative(pinned)
    if pins_in(Path.cwd()).found:
        return Path()
    return relative(repository_of(Path()) or Path())


def _from_pin(workspace: Workspace, target: str) -> Question:
    pins = workspace.pins
    if pins.chosen is None and pins.disagree:
        raise UsageError(f"{' '.join(pins.warnings)} Make them agree, or put `at` under [audit] in {PROJECT_FILE}")
    if pins.chosen is None or not (Release.parse(target) or target.lower() == "latest"):
        where = "" if workspace.paths == [Path()] else f" for {shown(workspace.folder)}"
        raise UsageError(
            " ".join([*pins.warnings, f"diff needs two points, such as `diff v2.1.215 latest`, or a pin{where}:"])
            + f' install an exact version, or put `at = "2.1.215"` under [audit] in {PROJECT_FILE}'
        )
    for warning in pins.warnings:
        warn(warning)
    return Question(f"v{pins.chosen.release}", target, [workspace], str(pins.chosen))


def _moves_since(base: str, workspace: Workspace) -> list[Question]:
    for warning in workspace.pins.warnings:
        warn(warning)
    questions = []
    for old, new in moved_pins(workspace.folder, list(workspace.inner), Revision.named(base, workspace.folder)):
        if new.release is None:
            raise UsageError(
                f"{new.source} pinned v{old.release} at {base[:80]}, and no longer says which release it installs, so "
                "the move can't be judged. Write an exact version, or commit the lock file"
            )
        questions.append(Question(f"v{old.release}", f"v{new.release}", [workspace], f"{old} at {base[:40]}"))
    return questions


def _alike_together(questions: list[Question]) -> list[Question]:
    """Make one question of those that have the same two points."""
    merged: dict[tuple[str, str], Question] = {}
    for question in questions:
        first = merged.setdefault((question.old, question.new), question)
        first.workspaces.extend(own for own in question.workspaces if not any(own is w for w in first.workspaces))
    return list(merged.values())
