"""Pairs a release's change of a rule with the entry in which the page says the same."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from scrapers.facts import Witness
from scrapers.release.measurement import Measurement
from scrapers.rules.rule import within
from storage.history import log
from storage.history.log import Counterpart, Entry, Filter
from storage.history.versions import History
from storage.views.ruling import decide

# The page sometimes tells of a release a few days before it is published.
_AHEAD = timedelta(days=7)


def counterparts(store: History, keys: Iterable[str]) -> dict[str, list[Counterpart]]:
    """Return the counterparts of these rules' changes, by the id of either entry."""
    found: dict[str, list[Counterpart]] = defaultdict(list)
    recorded: dict[str, Measurement] = {step.new.release: step.new for step in store.releases.steps} if keys else {}
    for key in keys:
        moves = log.find(store.connection, store.page, Filter(key, witness=Witness.RELEASE))
        since = Filter(key, since=moves[-1].seen_at - _AHEAD, witness=Witness.PAGE) if moves else None
        edits = log.find(store.connection, store.page, since)[::-1] if since else []
        for index, move in enumerate(moves):
            release = recorded.get(move.release or "")
            for member in (move.members or [None]) if release else ():
                # Once a later release has changed it again, the page speaks of that one.
                later = [m.seen_at for m in moves[:index] if member is None or member in m.members]
                during = (
                    e for e in edits if move.seen_at - _AHEAD <= e.seen_at < min(later, default=e.seen_at + _AHEAD)
                )
                saying = (
                    edit
                    for edit in during
                    if edit.after is not None
                    and release
                    and (_says(edit, move, member) if member else decide(key, edit.after, release).agree)
                )
                if (edit := next(saying, None)) and _counterpart(edit) not in found[move.id]:
                    found[move.id].append(_counterpart(edit))
                    found[edit.id].append(_counterpart(move))
    return found


def _says(edit: Entry, move: Entry, member: str) -> bool:
    return member in edit.members and within(edit.after or [], [member]) == within(move.after or [], [member])


def _counterpart(entry: Entry) -> Counterpart:
    return Counterpart(entry.id, entry.witness, entry.seen_at, entry.release)
