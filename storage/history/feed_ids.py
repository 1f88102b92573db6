"""Ids for the feed's entries that stay the same, whatever is imported or read anew."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from scrapers.facts import Witness
from storage.history import log, pages
from storage.history.log import Entry, Filter
from storage.history.pages import Page

_Likeness = Callable[[Entry], Hashable]
# What makes two entries the same, the surest first.
_LIKENESSES: dict[Witness, list[_Likeness]] = {
    Witness.PAGE: [
        lambda entry: (entry.version_id, entry.way),
        lambda entry: (entry.version_id, entry.rule or entry.way),
        lambda entry: entry.way,
    ],
    Witness.RELEASE: [
        lambda entry: entry.key,
        lambda entry: (entry.release, entry.summary),
        lambda entry: (entry.release, entry.family, entry.scenarios, entry.members, entry.way, entry.takes_away),
        lambda entry: (entry.release, entry.rule, entry.family, frozenset(entry.scenarios)),
        lambda entry: (entry.release, entry.rule, entry.family, entry.scenarios[:1]),
    ],
}


def urn(*parts: object) -> str:
    return f"urn:ruledrift:{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"


def feed_ids(connection: Connection, page: Page, entries: Sequence[Entry]) -> dict[str, str]:
    """Return each entry's id in the feed, by its own id."""
    kept = pages.load_feed_ids(connection, page)
    taken = set(kept.values())

    def published(derived: str) -> str:
        if derived in kept:
            return kept[derived]
        while derived in taken:
            derived = urn(derived)
        return derived

    return {entry: published(derived) for entry, derived in _derived(connection, page, entries).items()}


@contextmanager
def keeping_ids(connection: Connection, page: Page, witness: Witness = Witness.PAGE) -> Iterator[None]:
    """Keep the ids of one witness's entries through a rewriting of them, which may move, reword and renumber them."""
    before = log.find(connection, page, Filter(witness=witness))
    published, derived_before = feed_ids(connection, page, before), set(_derived(connection, page, before).values())
    yield
    if before:
        after = log.find(connection, page, Filter(witness=witness))
        derived = _derived(connection, page, after)
        kept = {derived[new.id]: published[old.id] for old, new in _matched(before, after, _LIKENESSES[witness])}
        others = {new: old for new, old in pages.load_feed_ids(connection, page).items() if new not in derived_before}
        pages.update_page(connection, page, feed_ids=others | {new: old for new, old in kept.items() if new != old})


def _derived(connection: Connection, page: Page, entries: Sequence[Entry]) -> dict[str, str]:
    """Derive an id from what changed, and for the page also from how often it had changed in that way before."""
    nth = log.occurrences(connection, page, entries)

    def derive(entry: Entry) -> str:
        if entry.witness is not Witness.PAGE:
            return urn(entry.release, entry.summary if entry.witness is Witness.NOTES else entry.key)
        # An earlier value with no passage is a recording's, which may be added later.
        return urn(
            page.address, entry.rule, entry.before if entry.evidence_before else None, entry.after, nth[entry.id]
        )

    return {entry.id: derive(entry) for entry in entries}


def _matched(before: list[Entry], after: list[Entry], likenesses: list[_Likeness]) -> Iterator[tuple[Entry, Entry]]:
    """Pair each old entry with the new one that is most like it, and nearest in time."""
    for likeness in likenesses:
        free, unmatched = defaultdict(list), []
        for new in after:
            free[likeness(new)].append(new)
        for old in before:
            if alike := free[likeness(old)]:
                alike.remove(new := min(alike, key=lambda entry: abs(entry.seen_at - old.seen_at)))
                yield old, new
            else:
                unmatched.append(old)
        before, after = unmatched, [new for alike in free.values() for new in alike]
