"""All that differs between two revisions in what installs Claude Code: the pins that moved, and what can't be read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scrapers.release_number import Release
from service.agents.pins.finding import pins_for, pins_of
from service.agents.pins.moves import PinMove, moves_between
from service.agents.pins.net.changes import UnreadChange, unread_changes
from service.agents.pins.pin import Pin, Pins, Unreadable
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
    # The files whose change an `at` speaks for.
    settled: list[Path] = field(default_factory=list)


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
    return Survey(moves, unread, list(dict.fromkeys([*unreadable, *failed, *_binary_locks(changed, after)])), after)


def _binary_locks(changed: list[Path], pins: Pins) -> Iterator[Unreadable]:
    """Yield each changed lock of Bun's old format on which a range depends."""
    ranges = [pin for pin in pins.in_use if pin.is_floating and pin.files[0].name == "package.json"]
    for path in changed:
        if path.name == "bun.lockb" and any(pin.files[0].is_relative_to(path.parent) for pin in ranges):
            yield Unreadable(path, "it is binary, where `bun install --save-text-lockfile` writes text")


def _candidates(revision: Revision, revisions: Revisions) -> Iterator[Path]:
    paths = (revision.root / name for name in revision.files if reader_of(name) and "node_modules/" not in name)
    return (path for path in paths if not _is_own_to_submodule(path, revisions))


def _is_own_to_submodule(path: Path, revisions: Revisions) -> bool:
    """Whether the file is a workflow of a submodule's, which never runs for this repository."""
    root = revisions.before.root
    return any(path.is_relative_to(root / name / ".github/workflows") for name in revisions.submodules)
