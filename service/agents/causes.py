"""Charges a hit to the changes that bring it, so that accepting those passes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from storage.change_key import ChangeKey
from storage.changes import Change, Kind
from storage.diff.rules import summary_about
from storage.grounds import Grounds, have_in_common


@dataclass(frozen=True)
class Causes:
    """`changes` go from one point to the other. `moves` has what each single step between them changed, in order."""

    changes: Sequence[Change]
    moves: Sequence[Change] = ()
    # Many files rest on the same grounds.
    _lasting: dict[Grounds, list[Change]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def lasting(self, grounds: Grounds) -> list[Change]:
        """Return the changes that are about these grounds, each only as far as it is."""
        if grounds not in self._lasting:
            about = (change for change in self.changes if _is_about(change, grounds))
            self._lasting[grounds] = [self._narrowed(change, grounds) for change in about]
        return self._lasting[grounds]

    def of(self, grounds: Grounds) -> list[Change]:
        """Return the causes of a hit that rests on these grounds."""
        # A scenario may end as it began, and a file that is only like it may not. The last move then brought that.
        return self.lasting(grounds) or [move for move in self.moves if _is_about(move, grounds)][-1:]

    def _narrowed(self, change: Change, grounds: Grounds) -> Change:
        """Leave out the releases that moved only other members of a rule. The key so outlives their moves."""
        of_rule = (move for move in self.moves if move.rule == change.rule and move.release in change.releases)
        moves = [move for move in of_rule if _is_about(move, grounds)]
        if change.rule is None or not moves:
            return change
        members = [member for move in moves for member in move.members]
        summary = summary_about(change, members) if moves[1:] else moves[0].summary
        return replace(change, summary=summary, key=ChangeKey.at(change.rule, *(move.release or "" for move in moves)))


def _is_about(change: Change, grounds: Grounds) -> bool:
    is_change = change.kind is Kind.CHANGED if change.rule else change.is_material
    return is_change and have_in_common(grounds, change.grounds)
