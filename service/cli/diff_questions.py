"""Which points `diff` compares, and for which projects: those that were named, or those that the pins give."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

from scrapers.errors import MeasureError, NoSuchVersionError, UsageError
from scrapers.release_number import Release
from service.agents.files.paths import relative, repository_of, shown
from service.agents.pins.finding import pins_in
from service.agents.pins.look_up import LookUp
from service.agents.pins.pin import Pins
from service.agents.pins.trees import Tree
from service.agents.workspace import Workspace, project_folder, read_workspaces, require_files
from service.answers.questions import Agenda, PinNotice, Question
from service.cli.common import Points, spelled_out, warn
from service.settings import Settings
from service.settings.audit import PROJECT_FILE
from storage import times
from storage.standings import Verdict

_RECENT = timedelta(days=7)


def agenda_for(arguments: Namespace, settings: Settings) -> Agenda:
    """Return the comparisons to make: between the points that were named, or else from the pins."""
    if arguments.base is not None and arguments.points:
        raise UsageError("--base takes both releases from the pins, so give no point with it")
    names = list(map(spelled_out, arguments.points))
    paths = arguments.agents or ([] if len(names) > 1 else [_project_here()])
    workspaces = read_workspaces(paths, settings.audit) if paths else []
    look_up = LookUp(is_allowed=arguments.measure)
    if len(names) > 1:
        agenda = Agenda([Question(old, new, workspaces) for old, new in pairwise(names)])
    elif arguments.base is not None:
        from service.answers.pull_request import moves_since

        agenda = moves_since(arguments.base, workspaces, look_up, arguments.accept, partial(_is_too_old, settings))
    else:
        agenda = Agenda()
        tag = arguments.points[0].strip().lower() if names else "latest"
        for workspace in (own for own in workspaces if own.is_project):
            _look_ahead(workspace, names[0] if names else tag, tag if arguments.or_last_week else None, look_up, agenda)
    require_files(paths, workspaces)
    if agenda.notices:
        agenda.code_files = [name for own in workspaces for name in own.code_files]
    return agenda


def _project_here() -> Path:
    """Return the project around the working folder. A range that is no pin still marks one, so that it is named."""
    if pinned := project_folder(Path()):
        return relative(pinned)
    if pins_in(Path.cwd()).found:
        return Path()
    return relative(repository_of(Path()) or Path())


def _is_too_old(settings: Settings, release: Release) -> bool:
    """Whether a release lies before the history, so that nothing can be compared with it."""
    with Points(settings) as points:
        if points.store.releases.recorded_until(release):
            return False
        try:
            points.view(release)
        except NoSuchVersionError:
            return True
    return False


def _look_ahead(workspace: Workspace, target: str, tag: str | None, look_up: LookUp, agenda: Agenda) -> None:
    """Ask about the move from a project's pin to the target. With no pin, from where `tag` stood a week ago."""
    is_release = Release.parse(target) or target.lower() == "latest"
    pins = workspace.pins
    if pins.chosen is None and pins.disagree:
        raise UsageError(f"{' '.join(pins.warnings)} Make them agree, or put `at` under [audit] in {PROJECT_FILE}")
    if is_release and pins.chosen is None and pins.to_look_up:
        pins = _looked_up(pins, look_up, agenda)
        if pins.chosen is None:
            return
    # A pin that can't be read is not the same as none.
    if not is_release or (pins.chosen is None and (tag is None or Release.parse(tag) or pins.unreadable)):
        where = "" if workspace.paths == [Path()] else f" for {shown(workspace.folder)}"
        raise UsageError(
            " ".join([*pins.warnings, f"diff needs two points, such as `diff v2.1.215 latest`, or a pin{where}:"])
            + f' install an exact version, or put `at = "2.1.215"` under [audit] in {PROJECT_FILE}'
        )
    for warning in pins.warnings:
        warn(warning)
    if pins.chosen:
        agenda.ask(f"v{pins.chosen.release}", target, [workspace], str(pins.chosen))
    elif tag:
        _ask_about_last_week(workspace, tag, agenda)


def _looked_up(pins: Pins, look_up: LookUp, agenda: Agenda) -> Pins:
    """Return the pins with the releases that their products name. Each that can't be told gets a notice."""
    found = []
    for pin in pins.in_use:
        try:
            found.append(look_up.settled(pin))
        except MeasureError as error:
            file = pin.lock or pin.files[0]
            remedy = f"{look_up.remedy}, or put `at` under [audit] in {PROJECT_FILE}."
            line = pin.line_in(Tree().text(file))
            agenda.note(PinNotice.at(file, line, Verdict.UNKNOWN, f"pins {pin.name}: {error}.", remedy))
    return replace(pins, found=tuple(found))


def _ask_about_last_week(workspace: Workspace, tag: str, agenda: Agenda) -> None:
    old, new = _last_week_of(tag)
    if old == new:
        agenda.nothing_to_judge = (
            f"No pin of Claude Code was found, and `{tag}` has been v{new} for the last {_RECENT.days} days, so there "
            "is no upgrade to judge."
        )
    else:
        origin = f"v{old}, which was `{tag}` {_RECENT.days} days ago, since no pin was found"
        agenda.ask(f"v{old}", f"v{new}", [workspace], origin)


def _last_week_of(tag: str) -> tuple[Release, Release]:
    """Return where a dist-tag stood a week ago, and where it stands."""
    from scrapers.release import npm

    catalogue = npm.catalogue()
    return catalogue.earlier(tag, _RECENT, times.now()), catalogue.release(tag)
