"""The version numbers that changed between two revisions, and that no reader accounts for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from service.agents.pins.moves import PinMove, differing
from service.agents.pins.net.mentions import Mention, is_plain_key, mentions_in, variables_in
from service.agents.pins.net.prose import is_prose
from service.agents.pins.pin import Pin, Pins, Unreadable
from service.agents.pins.revisions import Revision, Revisions
from service.agents.pins.trees import UnreadableError

_TESTS_OR_OUTPUT = re.compile(r"(?i)(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|snapshots?|snap|dist)(?:[/._-]|$)")
_HAS_NUMBER = re.compile(r"\d\.\d|action@")


@dataclass(frozen=True)
class UnreadChange:
    """The mentions that one file has lost and gained."""

    file: Path
    gone: list[Mention]
    come: list[Mention]


def unread_changes(
    revisions: Revisions, paths: Sequence[Path], pins: tuple[Pins, Pins], moves: Sequence[PinMove]
) -> tuple[list[UnreadChange], list[Unreadable]]:
    """Return the changes in these files that the pins don't explain, and the files that can't be read."""
    changes, unreadable = [], []
    variables: set[str] | None = None
    for path in paths:
        name = path.relative_to(revisions.before.root)
        if is_prose(name):
            continue
        try:
            old, new = revisions.before.text(path), revisions.after.text(path)
        except UnreadableError as error:
            unreadable.append(Unreadable(path, str(error)))
            continue
        if old == new or not (_HAS_NUMBER.search(old) or _HAS_NUMBER.search(new)):
            continue
        if variables is None:
            variables = _shared_variables(revisions)
        before, after = (
            _unread(mentions_in(name, text, _seen_from(text, variables)), path, own)
            for text, own in zip((old, new), pins, strict=True)
        )
        gone, come = differing(before, after, lambda mention: mention.number)
        # One more mention of a number that the file has already is no change.
        if not gone:
            come = [mention for mention in come if mention.number not in _numbers(before)]
        changes.append(UnreadChange(path, gone, come))
    return list(_unexplained(changes, revisions.before, pins[0], moves)), unreadable


def _shared_variables(revisions: Revisions) -> set[str]:
    """Return the variables that any tracked file uses as the version. Another file may give them their value."""
    lines = revisions.repository.lines_matching("claude.*[$%{]")
    return set(variables_in(line for name, line in lines if not is_prose(Path(name))))


def _seen_from(text: str, variables: set[str]) -> set[str]:
    """Leave out a plain `VERSION`, which any file may have, unless this one hands it to the build of an image."""
    handed_on = r"(?:--build-arg[ =]+[\"']?|args[\"']?\s*[:=][\s|{\"'-]*)"
    return {name for name in variables if not is_plain_key(name) or re.search(handed_on + re.escape(name), text)}


def _unread(mentions: list[Mention], path: Path, pins: Pins) -> list[Mention]:
    """Leave out the numbers that a reader has read in this file."""
    read = {number for pin in pins.found if path in pin.files for number in _numbers_of(pin)}
    return [mention for mention in mentions if mention.number not in read]


def _unexplained(
    changes: list[UnreadChange], base: Revision, pins: Pins, moves: Sequence[PinMove]
) -> Iterator[UnreadChange]:
    """Leave out what only changes its place, and what follows a pin that moves."""
    pinned = {number for pin in pins.in_use for number in _numbers_of(pin)}
    moved_from = {number for move in moves if move.old for number in _numbers_of(move.old)}
    moved_to = {number for move in moves if move.new for number in _numbers_of(move.new)}
    all_gone = _numbers([mention for change in changes for mention in change.gone])
    all_come = _numbers([mention for change in changes for mention in change.come])
    for change in changes:
        if change.gone and change.come:
            if not (_numbers(change.gone) <= moved_from and _numbers(change.come) <= moved_to):
                yield change
        # Tests and generated files name releases all the time. Only a number that moves counts there.
        elif not _TESTS_OR_OUTPUT.search(change.file.relative_to(base.root).as_posix()):
            gone = [old for old in change.gone if old.number not in all_come | moved_from | moved_to]
            come = [new for new in change.come if new.number not in all_gone | pinned | moved_to]
            if gone or come:
                yield replace(change, gone=gone, come=come)


def _numbers(mentions: list[Mention]) -> set[str]:
    return {mention.number for mention in mentions}


def _numbers_of(pin: Pin) -> set[str]:
    return {*re.findall(r"\d+(?:\.\d+)+", pin.written), *filter(None, (pin.version, pin.release))}
