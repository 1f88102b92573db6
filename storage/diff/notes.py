"""Release notes as changes, and the recorded change that each explains."""

import re
from collections import defaultdict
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
_WORKS_AGAIN = re.compile(r"(?i)\b(?:again|once more|(?:is|are) back)\b")
_TAKES_BACK = re.compile(r"(?i)(?:revert|restor|re-?enabl|reinstat|undid|rolled back|brought back)")


def new_notes(old: Sequence[Statement], new: Sequence[Statement]) -> list[Change]:
    """Return a change for each note that only the new list has."""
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
            moves_rule=note.moves_rule,
        )
        for note in new
        if note.text not in known
    ]


def with_notes(changes: Sequence[C], notes: Sequence[Change]) -> list[C]:
    """Return the changes, each with the note of its release that surely explains it, if there is one.

    It is sure where the note has more words in common with the change than any other note has.
    """
    # By a change's position: the notes that fit it better than any other change, with the words in common.
    candidates: dict[int, dict[str, int]] = defaultdict(dict)
    for note in notes:
        words = _words(note.summary)
        scores = {
            position: len(words & _topic(change))
            for position, change in enumerate(changes)
            if note.release in change.releases and change.witness is not Witness.NOTES and change.is_material
        }
        if scores:
            position = max(scores, key=scores.__getitem__)
            candidates[position][note.summary] = scores[position]
    explained = list(changes)
    for position, scores_of_notes in candidates.items():
        most = max(scores_of_notes.values())
        best = tuple(text for text, score in scores_of_notes.items() if score == most)
        if most >= _WORDS_IN_COMMON and len(best) == 1:
            explained[position] = replace(changes[position], notes=best)
    return explained


def is_reverted(change: Change, later_notes: Sequence[Change]) -> bool:
    """Whether a later note says that it takes this change or note back."""
    topic = _topic(change)
    for note in later_notes:
        in_common = len(_words(note.summary) & topic)
        # One that names the release needs fewer words to show what it means.
        names_release = any(release in note.summary for release in change.releases)
        if _TAKES_BACK.match(note.summary) and in_common + names_release >= _WORDS_IN_COMMON:
            return True
        # "Again" says less than "reverted", so such a note must speak of nearly all that was lost.
        if _WORKS_AGAIN.search(note.summary) and not note.takes_away and in_common >= max(1, 2 / 3 * len(topic)):
            return True
    return False


def _topic(change: Change) -> set[str]:
    of_rule = f"{RULES[change.rule].title} {change.rule.replace('.', ' ')}" if change.rule in RULES else ""
    return _words(f"{change.summary} {of_rule}")


def _words(text: str) -> set[str]:
    """Return the telling words of a text. A name in code counts twice: as itself, and by its parts."""
    names = set(re.findall(r"\b[A-Za-z]+[a-z][A-Z]\w+|(?<![\w.])\d+(?![\w.])", text))
    return names | set(stems(re.sub(r"[_-]", " ", fold(text)))) - _SAY_NOTHING
