"""Lets a project's `at` speak for the changes that no reader can put a release to."""

from __future__ import annotations

from dataclasses import replace

from service.agents.pins.moves import PinMove
from service.agents.pins.net.changes import UnreadChange
from service.agents.pins.net.mentions import Mention
from service.agents.pins.net.names import is_like_a_release
from service.agents.pins.pin import Pin, Product, Role
from service.agents.pins.survey import Survey


def settled_by_at(found: Survey) -> Survey:
    """Return the survey with a move to judge in place of each change that an `at` vouches for."""
    stated = [pin for pin in found.pins.exact if pin.role is Role.AT]
    has_moved = any(move.new in stated and move.old and move.old.release for move in found.moves)
    moves = [move for move in found.moves if not (has_moved and move.is_untold)]
    settled = [move.file for move in found.moves if move not in moves]
    unread = []
    for change in found.unread:
        own_moves = _moves_of(change, stated, has_moved=has_moved)
        if own_moves is None:
            unread.append(change)
        else:
            settled.append(change.file)
            # An `at` that is new is no first pin, now that it is known where the project was.
            moves = [move for move in moves if move.old or all(move.new != own.new for own in own_moves)] + own_moves
    return replace(found, moves=moves, unread=unread, settled=settled)


def _moves_of(change: UnreadChange, stated: list[Pin], *, has_moved: bool) -> list[PinMove] | None:
    """Return the moves that a change stands for, given the `at`s. None if they don't vouch for it."""
    old, new = ([_as_pin(mention, change) for mention in own] for own in (change.gone, change.come))
    if not all(pin.release for pin in (*old, *new)):
        # The numbers are an SDK's or an image's, so the `at` is taken at its word.
        return [] if has_moved else None
    if not new:
        return [PinMove(pin, None) for pin in old] if has_moved else None
    at = next((at for at in stated if all(pin.release == at.release for pin in new)), None)
    if at is None:
        return None
    return [PinMove(pin, at) for pin in old if pin.release != at.release]


def _as_pin(mention: Mention, change: UnreadChange) -> Pin:
    product = Product.CLAUDE_CODE if is_like_a_release(mention.number) else change.sdk
    return Pin(change.file, mention.number, product)
