"""Pairs a release's change of a rule with the entry in which the page says the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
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
        if not moves:
            continue
        since = Filter(key, since=moves[-1].seen_at - _AHEAD, witness=Witness.PAGE)
        edits = log.find(store.connection, store.page, since)[::-1]
        for index, move in enumerate(moves):
            if move.release not in recorded:
                continue
            for edit in _edits_telling_of(move, moves[:index], edits, recorded[move.release]):
                if _counterpart(edit) not in found[move.id]:
                    found[move.id].append(_counterpart(edit))
                    found[edit.id].append(_counterpart(move))
    return found


def _edits_telling_of(move: Entry, later: list[Entry], edits: list[Entry], release: Measurement) -> Iterator[Entry]:
    """Yield, for each member that a release moved, the first edit of the page that says the same."""
    for member in move.members or [None]:
        # Once a later release has changed it again, the page speaks of that one.
        until = min((other.seen_at for other in later if member is None or member in other.members), default=None)
        for edit in edits:
            if edit.after is None or edit.seen_at < move.seen_at - _AHEAD or (until and edit.seen_at >= until):
                continue
            if _says(edit, move, member) if member else decide(move.rule or "", edit.after, release).agree:
                yield edit
                break


def _says(edit: Entry, move: Entry, member: str) -> bool:
    return member in edit.members and within(edit.after or [], [member]) == within(move.after or [], [member])


def _counterpart(entry: Entry) -> Counterpart:
    return Counterpart(entry.id, entry.witness, entry.seen_at, entry.release)
