"""Charges a hit to the change that brings it, so that accepting the change passes it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from service.agents.hit import Hit
from service.agents.profile.types import Aspect
from storage.change_key import ChangeKey, joined
from storage.changes import Change, Kind, Severity

# By field: the families of the recorded statements that can be about it.
_FAMILIES = {
    Aspect.LOADS: {"frontmatter", "context"},
    Aspect.MODEL: {"model"},
    Aspect.EFFORT: {"model"},
    Aspect.TOOLS: {"tools"},
    Aspect.PLACE: {"background"},
    Aspect.CALLS: {"permissions"},
    Aspect.CONTEXT: {"context"},
    Aspect.HOOKS: {"permissions"},
}
_FOR_USERS_ONLY = re.compile(r"[A-Z]+_[A-Z_]+|`permissions\.|settings|`--")


@dataclass(frozen=True)
class Causes:
    """`changes` go from one point to the other. `moves` has what each single release between them did to a rule."""

    changes: Sequence[Change]
    moves: Sequence[Change] = ()

    def of(self, hit: Hit) -> list[Change]:
        """Return the changes that the hit rests on, those of rules first."""
        found = [change for change in self.changes if _explains(change, hit)]
        return [change for change in found if change.rule] or found

    def key(self, causes: Sequence[Change], hit: Hit) -> str | None:
        """Return the causes' key. It names only the releases that hit this file, and so outlives those that don't."""
        keys = []
        for cause in causes:
            moves = (move for move in self.moves if move.rule == cause.rule and move.release in cause.releases)
            releases = [move.release or "" for move in moves if cause.rule and _explains(move, hit)]
            if releases or cause.key:
                keys.append(ChangeKey.at(cause.rule or "", *releases) if releases else cause.key or "")
        return joined(keys) or None


def advice_for(hit: Hit, causes: Sequence[Change], *, is_in_plugin: bool) -> str:
    """Return what to do. A plugin's author can't change their users' settings, so is not told to."""
    by_rule = (change.advice or "" for change in causes if change.rule and change.severity is Severity.BREAKING)
    advice = hit.advice
    if hit.breaks and hit.field in {Aspect.TOOLS, None}:
        advice = next(by_rule, advice)
    if is_in_plugin and _FOR_USERS_ONLY.search(advice):
        is_own_usable = hit.advice and not _FOR_USERS_ONLY.search(hit.advice)
        return hit.advice if is_own_usable else "Tell the plugin's users: only their own settings can undo this."
    return advice


def _explains(change: Change, hit: Hit) -> bool:
    grounds = hit.grounds
    if change.rule:
        is_about_it = not change.members or not grounds.isdisjoint(change.members)
        return change.kind is Kind.CHANGED and change.rule in grounds and is_about_it
    is_of_field = hit.field is None or change.family in _FAMILIES[hit.field]
    is_about_tool = hit.field is Aspect.TOOLS and not grounds.isdisjoint(change.members)
    return change.is_material and is_of_field and (is_about_tool or not grounds.isdisjoint(change.scenarios))
