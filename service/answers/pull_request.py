"""What a pull request does to the release that its projects install."""

from __future__ import annotations

import glob
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrapers.errors import MeasureError, UsageError
from scrapers.release_number import Release
from scrapers.text.phrasing import first_few
from service.agents.files.paths import matches, repository_of, shown
from service.agents.pins.look_up import LookUp
from service.agents.pins.moves import PinMove
from service.agents.pins.net.changes import UnreadChange
from service.agents.pins.pin import Pin, Pins, why_no_release
from service.agents.pins.revisions import Revisions, revisions_since
from service.agents.pins.settling import settled_by_at
from service.agents.pins.survey import survey
from service.agents.pins.waivers import changed_waivers
from service.agents.reach import other_project_of, projects_on
from service.agents.workspace import Workspace
from service.answers.questions import Agenda, PinNotice
from service.settings.audit import PROJECT_FILE, UNREAD_PIN
from storage.standings import Verdict


def moves_since(
    base: str,
    workspaces: Sequence[Workspace],
    look_up: LookUp,
    accepted: Collection[str],
    is_too_old: Callable[[Release], bool],
) -> Agenda:
    """Return what there is to judge between a git revision and the working tree."""
    if not base.strip():
        raise UsageError("--base is empty; give it a git revision, such as origin/main")
    agenda = Agenda(
        nothing_to_judge=f"No pin of Claude Code has moved since {base[:80]}, so there is no upgrade to judge."
    )
    for root, own in _by_repository(workspaces).items():
        with revisions_since(base, root) as revisions:
            _PullRequest(base[:40], revisions, own, look_up, is_too_old, agenda).add_to_agenda()
            baselines = [workspace.settings.baseline for workspace in own if workspace.settings.baseline]
            agenda.remarks += changed_waivers(revisions, baselines, accepted)
    return agenda


def _by_repository(workspaces: Sequence[Workspace]) -> dict[Path, list[Workspace]]:
    """Group the projects. One in a submodule belongs to the repository around it, if that is judged too."""
    roots = []
    for workspace in workspaces:
        if (root := repository_of(workspace.folder)) is None:
            raise UsageError(f"--base needs a git repository, and {workspace.folder} is in none")
        roots.append(root)
    grouped: dict[Path, list[Workspace]] = {}
    for workspace, root in zip(workspaces, roots, strict=True):
        grouped.setdefault(min(filter(root.is_relative_to, roots)), []).append(workspace)
    return grouped


@dataclass(frozen=True)
class _PullRequest:
    base: str
    revisions: Revisions
    workspaces: list[Workspace]
    look_up: LookUp
    is_too_old: Callable[[Release], bool]
    agenda: Agenda

    def add_to_agenda(self) -> None:
        found = survey(self.revisions, self.workspaces[0].general_pin)
        found = settled_by_at(replace(found, unread=[own for own in found.unread if self._counts(own.file)]))
        for move in found.moves:
            if projects := self._projects_of(move):
                self._add_move(move, projects)
        for path in found.settled:
            self.agenda.remark(f"`at` speaks for the change in {shown(path)}, which ruledrift doesn't read.")
        for change in found.unread:
            self._add_unread(change)
        for file in found.unreadable:
            reason = f"can't be read on both sides, so it may hide an upgrade: {file.cause}."
            self._doubt(file.file, 1, reason, "Mend it")
        for name in self.revisions.closed:
            reason = "is a submodule that has moved, and git doesn't have it here at both commits."
            self._doubt(
                self.revisions.after.root / name, 1, reason, "Check it out (in a workflow, with `submodules: true`)"
            )
        floating = Pins(tuple(pin for pin in found.pins.in_use if pin.version is None))
        self.agenda.remarks += floating.warnings

    def _add_move(self, move: PinMove, projects: list[Workspace]) -> None:
        """Ask the question that a move raises, or else say why there is none."""
        old, new, line = move.old, move.new, self._line_of(move)
        if move.is_untold:
            reason = f"{_in_words(move)}, and the files don't say which releases those are."
            self._doubt(move.file, line, reason, f"Write an exact version, or move `at` in {PROJECT_FILE} with it")
        elif old is None or old.version is None:
            self.agenda.note(PinNotice.at(move.file, line, Verdict.REVIEW, _with_no_start(move)))
        else:
            try:
                self._add_upgrade(self.look_up.settled(old), new and self.look_up.settled(new), move, projects)
            except MeasureError as error:
                reason = f"{_in_words(move)}: {error}."
                self._doubt(move.file, line, reason, self.look_up.remedy)

    def _add_upgrade(self, old: Pin, new: Pin | None, move: PinMove, projects: list[Workspace]) -> None:
        """Ask about a move whose pins, `old` and `new`, have been looked up."""
        origin = f"{old} at {self.base}"
        releases = [pin.release for pin in (old, new) if pin and pin.release]
        if self.is_too_old(min(releases)):
            reason = f"moves from or to v{min(releases)}, which is older than all that ruledrift knows."
            self._doubt(move.file, self._line_of(move), reason, "Review it with `ruledrift audit`")
        elif new is None or new.release is None:
            self.agenda.ask(f"v{old.release}", "latest", projects, origin)
            gone = "is removed" if new is None else f"becomes {new.name}"
            self.agenda.remark(f"The pin in {old.source} {gone}, so it is judged up to the newest known release.")
        elif new.release == old.release:
            reason = f"{_in_words(move)}, and both have v{new.release}."
            self.agenda.note(PinNotice.at(move.file, self._line_of(move), Verdict.CLEAR, reason))
        else:
            self.agenda.ask(f"v{old.release}", f"v{new.release}", projects, origin)

    def _add_unread(self, change: UnreadChange) -> None:
        gone, come = (
            first_few(list(dict.fromkeys(mention.number for mention in own)), 3) for own in (change.gone, change.come)
        )
        line = (change.come or change.gone)[0].line
        if change.is_mere_hint:
            reason = f"now has {come}, which may be a release of Claude Code that it installs."
            self.agenda.note(PinNotice.at(change.file, line, Verdict.REVIEW, reason))
            return
        if gone and come:
            what = f"changes the version of Claude Code or its SDK from {gone} to {come}"
        elif come:
            what = f"now gives {come} as the version of Claude Code or its SDK"
        else:
            what = f"no longer gives {gone} as the version of Claude Code or its SDK"
        reason = f"{what}, in a form that ruledrift doesn't read."
        self._doubt(change.file, line, reason, f"Move `at` in {PROJECT_FILE} with it, from the old release to the new")

    def _doubt(self, file: Path, line: int, reason: str, remedy: str) -> None:
        if self._counts(file):
            entry = f"{UNREAD_PIN}:{glob.escape(file.relative_to(self.revisions.after.root).as_posix())}"
            remedy = f"{remedy}, or add `{entry}` to `ignore` under [audit]."
            self.agenda.note(PinNotice.at(file, line, Verdict.UNKNOWN, reason, remedy))

    def _counts(self, file: Path) -> bool:
        """Whether what can't be read in this file stops the pull request. If not, the report says so."""
        if not self._projects_on(file):
            return False
        entries = (entry.partition(":") for own in self.workspaces for entry in own.settings.ignore)
        if any(check == UNREAD_PIN and matches(file, files or "*") for check, _, files in entries):
            self.agenda.remark(f"Not judged, as `ignore` asks: the change in {shown(file)}.")
            return False
        return True

    def _projects_of(self, move: PinMove) -> list[Workspace]:
        """Return the projects whose agents a move reaches: where the pin was, and where it is."""
        pins = [move.pin]
        if move.old and move.old.file and move.has_left:
            pins.append(move.old)
        reached = [own for pin in pins for own in self._projects_on(pin.files[0])]
        return [own for own in self.workspaces if any(own is other for other in reached)]

    def _projects_on(self, file: Path) -> list[Workspace]:
        if other := other_project_of(file, self.workspaces):
            self.agenda.remark(f"Not judged: the change in {shown(file)}, since {shown(other)} is another project.")
            return []
        return projects_on(file, self.workspaces)

    def _line_of(self, move: PinMove) -> int:
        before, after = (tree.text(move.file) for tree in (self.revisions.before, self.revisions.after))
        return move.pin.line_in(after, before) if move.new else move.pin.line_in(before, after)


def _in_words(move: PinMove) -> str:
    if move.old is None or move.new is None:
        return f"{'adds' if move.new else 'removes'} {move.pin.name}"
    if not move.has_left:
        return f"adds {move.new.name}, where {move.old.source} has {move.old.name}"
    return f"goes from {move.old.name} to {move.new.name}"


def _with_no_start(move: PinMove) -> str:
    """Say what a move is that starts from no release."""
    if move.new is None:
        return f"no longer installs {move.pin.name}, which was no pin."
    if move.new.version is None:
        return f"now installs {move.new.name}, which {why_no_release(move.new)}."
    return f"is a first pin, {move.new.name}. Nothing says which release ran before, so run `ruledrift audit`."
