"""All that differs between two revisions in what installs Claude Code: the pins that moved, and what can't be read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scrapers.release_number import Release
from service.agents.pins.finding import pins_for, pins_of
from service.agents.pins.moves import PinMove, moves_between
from service.agents.pins.net.changes import UnreadChange, unread_changes
from service.agents.pins.pin import Pin, Pins, Role, Unreadable
from service.agents.pins.readers import reader_of
from service.agents.pins.revisions import Revision, Revisions


@dataclass(frozen=True)
class Survey:
    moves: list[PinMove]
    unread: list[UnreadChange]
    # The files that changed, and can't be read on one side.
    unreadable: list[Unreadable]
    # The pins as they are now, anywhere in the repository.
    pins: Pins


def survey(revisions: Revisions, general: Release | None) -> Survey:
    """Compare the two revisions. `general` is the `at` of ruledrift's own settings."""
    root = revisions.before.root
    before = pins_of(_candidates(revisions.before, revisions), revisions.before)
    expected = {pin.file for pin in before.found if pin.file}
    after = pins_of(_candidates(revisions.after, revisions), revisions.after, expected)
    changed = [path for path in revisions.changed if not _is_own_to_submodule(path, revisions)]

    touched = {*changed, *(root / name for name in revisions.untracked)}
    unreadable = [own for own in (*after.unreadable, *before.unreadable) if own.file in touched]
    # What a file said on the one side is not gone or new, just because it can't be read on the other.
    blind = {own.file for own in unreadable}
    old, new = ([pin for pin in pins.in_use if blind.isdisjoint(pin.files)] for pins in (before, after))

    def project_pin(pin: Pin, revision: Revision) -> Pin | None:
        return pins_for(pin.files[0].parent, general, revision).chosen

    moves = moves_between(
        old, new, lambda pin: project_pin(pin, revisions.before), lambda pin: project_pin(pin, revisions.after)
    )
    readable = [path for path in changed if path not in blind]
    unread, failed = unread_changes(revisions, readable, (before, after), moves)
    return Survey(moves, unread, list(dict.fromkeys([*unreadable, *failed])), after)


def _candidates(revision: Revision, revisions: Revisions) -> Iterator[Path]:
    paths = (revision.root / name for name in revision.files if reader_of(name) and "node_modules/" not in name)
    return (path for path in paths if not _is_own_to_submodule(path, revisions))


def _is_own_to_submodule(path: Path, revisions: Revisions) -> bool:
    """Whether the file is a workflow of a submodule's, which never runs for this repository."""
    root = revisions.before.root
    return any(path.is_relative_to(root / name / ".github/workflows") for name in revisions.submodules)


def settled_by_at(found: Survey) -> Survey:
    """Let an `at` that moves with them speak for the changes that no reader can put a release to."""
    moved_to = [move.new for move in found.moves if move.new and move.new.role is Role.AT and move.new.release]
    if not moved_to:
        return found
    moves = [move for move in found.moves if not is_untold(move)]
    unread = []
    for change in found.unread:
        at = next((pin for pin in moved_to if _agrees(change, pin)), None)
        if at is None:
            unread.append(change)
        else:
            # Now that the line is known to be a pin, its own move is judged too. It may have been behind.
            earlier = (Pin(change.file, mention.number) for mention in change.gone if _is_like(mention.number, at))
            moves += [PinMove(old, at) for old in earlier if old.release != at.release]
    return Survey(moves, unread, found.unreadable, found.pins)


def is_untold(move: PinMove) -> bool:
    """Whether an install has changed, and no look-up could tell from which release or to which."""
    if move.old is None or move.new is None:
        return False
    is_pinned_at_last = move.old.is_floating and move.new.version
    is_set_free = move.old.version and move.new.is_floating
    return not (is_pinned_at_last or is_set_free or (move.old.version and move.new.version))


def _agrees(change: UnreadChange, at: Pin) -> bool:
    """Whether the `at` has the file's new release. Other numbers are an SDK's, and the `at` is taken at its word."""
    return all(mention.number == at.release for mention in change.come if _is_like(mention.number, at))


def _is_like(number: str, at: Pin) -> bool:
    release = Release.parse(number)
    return release is not None and at.release is not None and release.parts[0] == at.release.parts[0]
