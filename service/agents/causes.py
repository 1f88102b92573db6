"""Charges a hit to the changes that bring it, so that accepting those passes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from storage.change_key import ChangeKey
from storage.changes import Change, Kind
from storage.diff.rules import summary_about
from storage.grounds import Grounds, have_in_common


@dataclass(frozen=True)
class Causes:
    """`changes` go from one point to the other. `moves` has what each single release between them did to a rule."""

    changes: Sequence[Change]
    moves: Sequence[Change] = ()

    def of(self, grounds: Grounds) -> list[Change]:
        """Return the changes that are about these grounds, each only as far as it is."""
        return [self._narrowed(change, grounds) for change in self.changes if _is_about(change, grounds)]

    def _narrowed(self, change: Change, grounds: Grounds) -> Change:
        """Leave out a rule's other members, and the releases that moved only those. Its key so outlives their moves."""
        if change.rule is None:
            return change
        members = [part.member for part in change.grounds if have_in_common([part], grounds)]
        change = replace(change, summary=summary_about(change, members))
        moves = (move for move in self.moves if move.rule == change.rule and move.release in change.releases)
        releases = [move.release or "" for move in moves if _is_about(move, grounds)]
        return replace(change, key=ChangeKey.at(change.rule or "", *releases)) if releases else change


def _is_about(change: Change, grounds: Grounds) -> bool:
    is_change = change.kind is Kind.CHANGED if change.rule else change.is_material
    return is_change and have_in_common(grounds, change.grounds)
