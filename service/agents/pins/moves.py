"""Pairs the pins of two revisions: each one that is gone with the one that took its place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from service.agents.pins.pin import Pin, Role, oldest

T = TypeVar("T")


@dataclass(frozen=True)
class PinMove:
    """A pin before and after. A first pin has no `old`, and a removed one no `new`."""

    old: Pin | None
    new: Pin | None
    # False if the old pin is still in its place, and only says where the new one starts from.
    has_left: bool = True

    @property
    def pin(self) -> Pin:
        """The pin as it is now, or else as it was."""
        pin = self.new or self.old
        assert pin is not None
        return pin

    @property
    def is_untold(self) -> bool:
        """Whether an install has changed, and no look-up could tell from which release or to which."""
        if self.old is None or self.new is None:
            return False
        is_pinned_at_last = self.old.is_floating and self.new.version
        is_set_free = self.old.version and self.new.is_floating
        return not (is_pinned_at_last or is_set_free or (self.old.version and self.new.version))

    @property
    def file(self) -> Path:
        """The file that shows the move. Only a pin in a file can move."""
        files = (pin.lock or pin.file for pin in (self.new, self.old) if pin)
        return next(filter(None, files))


def differing(before: Sequence[T], after: Sequence[T], key: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    """Return what is gone from one file, and what has come. If it has as many as before, each keeps its place."""
    if len(before) == len(after):
        pairs = [(old, new) for old, new in zip(before, after, strict=True) if key(old) != key(new)]
        return [old for old, _ in pairs], [new for _, new in pairs]
    return _beyond(before, after, key), _beyond(after, before, key)


def moves_between(
    before: Sequence[Pin], after: Sequence[Pin], at_base: Callable[[Pin], Pin | None], now: Callable[[Pin], Pin | None]
) -> list[PinMove]:
    """Return how the pins moved. `at_base` and `now` give the pin that a pin's project is on, on either side."""
    moves: list[PinMove] = []
    gone: list[Pin] = []
    come: list[Pin] = []
    for place in dict.fromkeys(map(_place, (*before, *after))):
        old, new = ([pin for pin in pins if _place(pin) == place] for pins in (before, after))
        own_gone, own_come = differing(old, new, _asked_for)
        if len(own_gone) == len(own_come):
            moves += map(PinMove, own_gone, own_come)
        else:
            # One of two like steps can go, and the file installs what it did.
            gone += [pin for pin in own_gone if own_come or _asked_for(pin) not in map(_asked_for, new)]
            come += [pin for pin in own_come if _asked_for(pin) not in map(_asked_for, old)]
    moves += _of_departures(gone, come, now)
    moves += _of_arrivals(come, gone, before, at_base)
    moves = [_from_at(move, at_base) for move in moves]
    return [move for move in dict.fromkeys(moves) if not _is_in_place(move)]


def _of_departures(gone: list[Pin], come: list[Pin], now: Callable[[Pin], Pin | None]) -> Iterator[PinMove]:
    for pin in gone:
        successor = _likeliest(pin, come)
        if successor is None and pin.role is Role.AT:
            # An `at` installs nothing, so without it the other pins say where the project is.
            successor = now(pin)
        yield PinMove(pin, successor)


def _of_arrivals(
    come: list[Pin], gone: list[Pin], before: Sequence[Pin], at_base: Callable[[Pin], Pin | None]
) -> Iterator[PinMove]:
    for pin in come:
        predecessor = _likeliest(pin, gone)
        if predecessor is None and pin.version:
            exact = [old for old in before if old.version]
            alike = (old for old in exact if _asked_for(old) == _asked_for(pin))
            # An SDK or an action that the project has already is no upgrade, whatever else it pins.
            same = next(alike, None) if pin.role is Role.SIDE else None
            predecessor = same or at_base(pin) or _likeliest(pin, exact)
        elif predecessor is None:
            predecessor = next((old for old in before if _asked_for(old) == _asked_for(pin)), None)
        yield PinMove(predecessor, pin, has_left=predecessor in gone)


def _from_at(move: PinMove, at_base: Callable[[Pin], Pin | None]) -> PinMove:
    """Where an install that followed a tag gets a version, start from the project's `at`, if it had one."""
    if move.old and move.old.is_floating and move.new and move.new.release:
        stated = at_base(move.new)
        if stated and stated.role is Role.AT:
            return PinMove(stated, move.new, has_left=False)
    return move


def _likeliest(pin: Pin, others: Sequence[Pin]) -> Pin | None:
    """Return the pin among the others that most likely stands for this one. An exact pin stands for exact ones."""
    same = [other for other in others if _asked_for(other) == _asked_for(pin)]
    in_file = [other for other in others if other.file == pin.file]
    exact = [other for other in others if other.version and pin.version]
    of_product = [other for other in exact if other.product is pin.product]
    same_name = [other for other in of_product if other.file and pin.file and other.file.name == pin.file.name]
    in_file_and_new = [other for other in in_file if other not in same]
    return oldest(in_file_and_new or same or same_name or of_product or exact)


def _is_in_place(move: PinMove) -> bool:
    return move.old is not None and move.new is not None and _asked_for(move.old) == _asked_for(move.new)


def _place(pin: Pin) -> Hashable:
    return pin.file, pin.product


def _asked_for(pin: Pin) -> Hashable:
    return pin.release or (pin.product, pin.version or pin.written)


def _beyond(items: Sequence[T], others: Sequence[T], key: Callable[[T], Hashable]) -> list[T]:
    """Return the items that have no match among the others, each of which matches once."""
    left = Counter(map(key, others))
    unmatched = []
    for item in items:
        left[key(item)] -= 1
        if left[key(item)] < 0:
            unmatched.append(item)
    return unmatched
