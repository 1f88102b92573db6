"""The version numbers that changed between two revisions, and that no reader accounts for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from service.agents.pins.moves import PinMove, differing
from service.agents.pins.net.mentions import Mention, changed_numbers, mentions_in
from service.agents.pins.net.names import words_of
from service.agents.pins.net.prose import is_prose
from service.agents.pins.net.variables import Variables, variables_of
from service.agents.pins.pin import Pin, Pins, Product, Unreadable
from service.agents.pins.revisions import Revision, Revisions
from service.agents.pins.trees import UnreadableError

_TESTS_AND_OUTPUT = frozenset(
    "test tests spec specs testdata fixture fixtures mocks snapshot snapshots snap dist results log logs jsonl".split()
)
_SCRIPTS = {"", ".sh", ".bash", ".ps1", ".cmd", ".mk", ".yml", ".yaml"}


@dataclass(frozen=True)
class UnreadChange:
    """The mentions that one file has lost and gained."""

    file: Path
    gone: list[Mention]
    come: list[Mention]
    # The SDK that the file speaks of, if it does.
    sdk: Product

    @property
    def is_mere_hint(self) -> bool:
        """Whether all that happened is that a number came which may be a release."""
        return not self.gone and not any(mention.is_sure for mention in self.come)


def unread_changes(
    revisions: Revisions, paths: Sequence[Path], pins: tuple[Pins, Pins], moves: Sequence[PinMove]
) -> tuple[list[UnreadChange], list[Unreadable]]:
    """Return the changes in these files that the pins don't explain, and the files that can't be read."""
    changes, unreadable = [], []
    variables: Variables | None = None
    for path in paths:
        name = path.relative_to(revisions.before.root)
        if is_prose(name):
            continue
        try:
            old, new = _text_of(path, revisions.before), _text_of(path, revisions.after)
        except UnreadableError as error:
            unreadable.append(Unreadable(path, str(error)))
            continue
        if not (numbers := changed_numbers(old, new)):
            continue
        if variables is None:
            variables = variables_of(revisions.repository)
        before, after = (
            _unread(mentions_in(name, text, numbers, variables), path, own)
            for text, own in zip((old, new), pins, strict=True)
        )
        gone, come = differing(before, after, lambda mention: mention.number)
        # One more mention of a number that the file has already is no change.
        if not gone:
            come = [mention for mention in come if mention.number not in _numbers(before)]
        sdk = Product.NPM_SDK if Product.NPM_SDK in old + new else Product.PYPI_SDK
        changes.append(UnreadChange(path, gone, come, sdk))
    return list(_unexplained(changes, revisions.before, pins[0], moves)), unreadable


def _text_of(path: Path, revision: Revision) -> str:
    """Return a file's text. A binary file, such as a package that is kept in the repository, has only its name."""
    if not revision.has(path):
        return ""
    return revision.text(path) or path.name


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
    lone = []
    for change in changes:
        if change.gone and change.come:
            if not (_numbers(change.gone) <= moved_from and _numbers(change.come) <= moved_to):
                yield change
            continue
        gone = [old for old in change.gone if old.number not in all_come | moved_from | moved_to]
        come = [new for new in change.come if new.number not in all_gone | pinned | moved_to]
        if gone or come:
            lone.append(replace(change, gone=gone, come=come))
    # Tests and recorded output name releases all the time, so there a number counts only if it takes another's place.
    is_renamed = any(change.gone for change in lone) and any(change.come for change in lone)
    for change in lone:
        if is_renamed or not _is_test_or_output(change.file.relative_to(base.root)):
            yield change


def _is_test_or_output(path: Path) -> bool:
    """A script or a CI file that runs the tests is not one of them, since it may install for them."""
    return path.suffix not in _SCRIPTS and not _TESTS_AND_OUTPUT.isdisjoint(words_of(path.as_posix()))


def _numbers(mentions: list[Mention]) -> set[str]:
    return {mention.number for mention in mentions}


def _numbers_of(pin: Pin) -> set[str]:
    return {*re.findall(r"\d+(?:\.\d+)+", pin.written), *filter(None, (pin.version, pin.release))}
