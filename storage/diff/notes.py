"""Release notes as changes, and the recorded change that each explains."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from scrapers.facts import Statement, Witness
from scrapers.page.reading.lexicon import stems
from scrapers.rules import RULES
from scrapers.text.spelling import fold
from storage.changes import Change, Kind, Severity

C = TypeVar("C", bound=Change)

# Nearly every note that is kept has some of these.
_SAY_NOTHING = frozenset(stems("subagent agent tool session claude code default case longer get set run changed fixed"))
_WORDS_IN_COMMON = 2


def new_notes(old: Sequence[Statement], new: Sequence[Statement]) -> list[Change]:
    known = {note.text for note in old}
    return [
        Change(
            rule=None,
            family=None,
            kind=Kind.STATEMENT,
            severity=Severity.NOTICE,
            summary=note.text,
            after=note.text,
            witness=Witness.NOTES,
            takes_away=note.restricts,
        )
        for note in new
        if note.text not in known
    ]


def with_notes(changes: Sequence[C], notes: Sequence[Change]) -> list[C]:
    """Each note goes beside the change of its release with which it has the most words in common, if enough."""
    explaining: dict[int, list[str]] = {}
    for note in notes:
        own = [(n, c) for n, c in enumerate(changes) if note.release in c.releases and c.witness is not Witness.NOTES]
        scores = {n: len(_words(note.summary) & _topic(change)) for n, change in own if change.is_material}
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= _WORDS_IN_COMMON:
            explaining.setdefault(best, []).append(note.summary)
    return [replace(c, notes=tuple(explaining[n])) if n in explaining else c for n, c in enumerate(changes)]


def _topic(change: Change) -> set[str]:
    return _words(f"{change.summary} {RULES[change.rule].title if change.rule in RULES else ''}")


def _words(text: str) -> set[str]:
    """A name in code counts twice: as itself, and by its parts."""
    names = set(re.findall(r"\b[A-Za-z]+[a-z][A-Z]\w+|(?<![\w.])\d\d+(?![\w.])", text))
    return names | set(stems(re.sub(r"[_-]", " ", fold(text)))) - _SAY_NOTHING
