"""Which statements differ in substance, as opposed to wording, order or layout."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import TypeVar

from scrapers.facts import Statement
from scrapers.page.reading import grammar
from scrapers.release_number import RELEASE_PATTERN
from scrapers.text.patterns import has, pattern
from scrapers.text.remembering import remembered
from scrapers.text.spelling import fold

T = TypeVar("T")

# These bound the work on huge pages, so that time stays linear.
_MAX_CANDIDATES = 12
_MAX_PIECES = 80
_MAX_COMPARISONS = 300_000
_MIN_LIKENESS = 0.4

_IMMATERIAL = (
    (r"https?://\S+", " "),
    (r"\bclaude-(?:[a-z]+-)?\d[\w-]*(?:\.\d+)?", "model_id"),
    (r"\be\.g\.|\bfor instance\b|\bfor example\b|\bsuch as\b", "eg"),
    (r"\b(?:the following|as follows|these|the|an?)\b", " "),
    (r"&", " and "),
    (r"(?<=\w)'s\b", "s"),
)
_WORD = r"\w+(?:\.\d+)*|[<>=*+%^$]"
_PIVOT = r"^(?:not|no|never|only|all|every|always|unless|except|without|\d+)$"
_GLUE = frozenset("which that this it is are to of also then itself your its their still already just simply".split())
# Praise is no rule.
_PRAISE = r"\b(?:cheap(?:er)?|inexpensive|low(?:er)?-cost|less expensive|fast(?:er)?|quick(?:er)?)\b"
_RELEASE_NOTE = rf"\b(?:requires|as of|before|from)(?: claude code)? v{RELEASE_PATTERN}(?: or later)?"
_ILLUSTRATION = r", (?:such as|for example) (?:\"[^\"`]*\"|[^,`])*,?\"?"
_CONNECTIVES = frozenset({"and", "or"})
# Words that a list, a table and a sentence need in different places.
_LAYOUT_WORDS = _CONNECTIVES | {"tools", "fields", "values", "then", "plus", "finally", "listed", "below"}
_LAYOUT_CELL = (
    r"(?:\| |\(|: |[—–-] )(?:required: )?(?:yes|no|always(?: removed)?|none|n/a|required|"
    r"optional)(?=[).:;,]| \||$| [—–-])"
)


@dataclass(frozen=True)
class StatementEdit:
    """A statement that was added (no `before`), dropped (no `after`) or changed."""

    before: Statement | None
    after: Statement | None

    @property
    def is_move(self) -> bool:
        """Whether the same words have another rank or owner."""
        return bool(self.before and self.after and words_of(self.before.text) == words_of(self.after.text))

    @property
    def is_rewording(self) -> bool:
        """Whether only filler words or an illustration differ."""
        if self.before is None or self.after is None or self.is_move or self.before.rank != self.after.rank:
            return False
        old, new = (
            [word for word in words_of(pattern(f"{_ILLUSTRATION}|{_PRAISE}").sub(" ", side.text)) if word not in _GLUE]
            for side in (self.before, self.after)
        )
        return old == new

    @property
    def takes_away(self) -> bool:
        """Whether it now denies subagents something, or denies them one more thing by name, or by another number."""
        if self.after is None or not self.after.restricts or self.is_rewording:
            return False
        if self.before is None or not self.before.restricts:
            return True
        terms = r"`[A-Z][a-z]\w+`|(?<![\w.])\d+\b(?!\.\d)"
        before, after = (set(re.findall(terms, side.text)) for side in (self.before, self.after))
        return bool(after - before)

    @property
    def is_flip(self) -> bool:
        """Whether a word or two were swapped, a verb turned round, or a negation, number or duty came or went."""
        if self.before is None or self.after is None:
            return False
        old, new = Counter(words_of(self.before.text)), Counter(words_of(self.after.text))
        lost, gained = (old - new).total(), (new - old).total()
        pivots = any(has(_PIVOT, word) for word in (old - new) + (new - old))
        is_swap = lost == gained or (bool(lost and gained) and self.after.text.endswith("."))
        obliges = (old["must"] > 0) != (new["must"] > 0)
        if obliges or self.is_move or grammar.reverses(fold(self.before.text), fold(self.after.text)):
            return True
        return (lost + gained <= 4 and pivots) or (is_swap and max(lost, gained) <= 2)


def edits_between(old: Sequence[Statement], new: Sequence[Statement]) -> list[StatementEdit]:
    dropped, added = _without_twins(old, new), _without_twins(new, old)
    dropped, added = _without_restyled(dropped, added)
    return [*_paired(dropped, added), *_reranked(old, new), *_rehomed(old, new)]


def changed_words(before: str, after: str, context: int = 3) -> tuple[str, str]:
    """Return, of each side, the words that differ with a few around them."""
    old, new = before[:4000].split(), after[:4000].split()
    groups = list(SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context))

    def excerpt(words: list[str], spans: list[tuple[int, int]]) -> str:
        text = " … ".join(" ".join(words[start:end]) for start, end in spans)
        if spans and spans[0][0] > 0:
            text = f"… {text}"
        if spans and spans[-1][1] < len(words):
            text = f"{text} …"
        return text

    return excerpt(old, [(g[0][1], g[-1][2]) for g in groups]), excerpt(new, [(g[0][3], g[-1][4]) for g in groups])


@remembered(4096)
def words_of(text: str) -> tuple[str, ...]:
    """Return the words of a text that matter, folded."""
    folded = fold(text)
    for expression, replacement in _IMMATERIAL:
        folded = pattern(expression).sub(replacement, folded)
    return tuple(pattern(_WORD).findall(folded))


def _without_twins(statements: Sequence[Statement], others: Sequence[Statement]) -> list[Statement]:
    """Return the statements with no twin on the other side. Twins in the same section are matched first."""
    remaining = list(statements)
    spare = Counter((words_of(other.text), other.section) for other in others)
    remaining = [s for s in remaining if not _take(spare, (words_of(s.text), s.section))]
    anywhere = Counter(words for words, _ in spare.elements())
    return [s for s in remaining if not _take(anywhere, words_of(s.text))]


def _take(spare: Counter[T], key: T) -> bool:
    """Use up one of the spare keys, and return whether there was one."""
    if spare[key] == 0:
        return False
    spare[key] -= 1
    return True


def _without_restyled(dropped: list[Statement], added: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """Cancel runs that say the same in another shape: split, joined, reordered, or list for table for sentence."""
    headers = {word for header in {s.header for s in dropped + added} for word in words_of(header)}
    ignored = _LAYOUT_WORDS | (headers - {"not", "no", "non"})
    old, new = ([_content(s, ignored) for s in side] for side in (dropped, added))
    starts: dict[object, list[int]] = defaultdict(list)
    for index, content in enumerate(new):
        starts[content[:1]].append(index)
        starts[frozenset(content)].append(index)

    gone_old: set[int] = set()
    gone_new: set[int] = set()
    for i, content in enumerate(old):
        if i in gone_old:
            continue
        for j in _candidates(starts[frozenset(content)], gone_new) + _candidates(starts[content[:1]], gone_new):
            ends = _equal_lengths(old, i, new, j)
            if ends is None or not gone_new.isdisjoint(range(j, ends[1])):
                continue
            if _say_the_same(dropped[i : ends[0]], added[j : ends[1]], ignored):
                gone_old.update(range(i, ends[0]))
                gone_new.update(range(j, ends[1]))
                break
    return (
        [statement for i, statement in enumerate(dropped) if i not in gone_old],
        [statement for j, statement in enumerate(added) if j not in gone_new],
    )


def _candidates(indexes: list[int], gone: set[int]) -> list[int]:
    """Return the first few indexes that are not used up, and forget the used ones among them."""
    indexes[:_MAX_CANDIDATES] = [index for index in indexes[:_MAX_CANDIDATES] if index not in gone]
    return indexes[:_MAX_CANDIDATES]


def _content(statement: Statement, ignored: frozenset[str]) -> tuple[str, ...]:
    text = pattern(_LAYOUT_CELL).sub(" ", statement.text.lower())
    return tuple(word for word in words_of(text) if word not in ignored)


def _equal_lengths(old: list[tuple[str, ...]], i: int, new: list[tuple[str, ...]], j: int) -> tuple[int, int] | None:
    """Return the ends of the shortest runs from `i` and `j` that have as many words as each other."""
    surplus, i, j = len(old[i]) - len(new[j]), i + 1, j + 1
    for _ in range(_MAX_PIECES):
        if surplus == 0:
            return i, j
        if surplus < 0 and i < len(old):
            surplus, i = surplus + len(old[i]), i + 1
        elif surplus > 0 and j < len(new):
            surplus, j = surplus - len(new[j]), j + 1
        else:
            break
    return None


def _say_the_same(old: list[Statement], new: list[Statement], ignored: frozenset[str]) -> bool:
    """Whether two runs of statements have the same words, in an order that means the same."""
    texts = [" ".join(statement.text for statement in side) for side in (old, new)]
    if len(old) == len(new) and bool(old[0].header) == bool(new[0].header):
        # The layout is the same, so every word counts, and "and" is not "or".
        joints = [Counter(word for word in words_of(text) if word in _CONNECTIVES) for text in texts]
        if all(joints) and joints[0].keys() != joints[1].keys():
            return False
        before, after = ([word for word in words_of(text) if word not in _CONNECTIVES] for text in texts)
    else:
        before, after = ([word for statement in side for word in _content(statement, ignored)] for side in (old, new))
    if Counter(before) != Counter(after):
        return False
    if has(r"(?i)\b(?:order|first of|precedence|priority|then)\b", texts[0]):
        return before == after
    if abs(len(old) - len(new)) > 2:
        return True
    names = {word for text in texts for name in re.findall(r"`[^`]+`|\b[A-Z]\w*", text) for word in words_of(name)}
    before_text, after_text = (_canonical(side, names) for side in (before, after))
    # "If A, B" and "B if A" are rotations of each other.
    return before_text in after_text * 2


def _canonical(words: list[str], names: set[str]) -> str:
    """Join the words with each series of names sorted, and without "by default", which may stand anywhere."""
    runs = groupby(words, key=names.__contains__)
    text = "".join(f" {word} " for is_name, run in runs for word in (sorted(run) if is_name else run))
    return text.replace(" by  default ", "")


def _paired(dropped: list[Statement], added: list[Statement]) -> Iterator[StatementEdit]:
    """Pair each added statement with the dropped one that it most resembles."""
    old, new = (list(map(_topic, side)) for side in (dropped, added))
    reach = max(4, _MAX_COMPARISONS // max(len(new), 1))
    scored = []
    for j, words in enumerate(new):
        middle = j * len(old) // len(new)
        for i in range(max(0, middle - reach), min(len(old), middle + reach)):
            likeness = len(words & old[i]) / max(len(words | old[i]), 1)
            if likeness >= _MIN_LIKENESS:
                scored.append((-likeness, j, i))
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for _, j, i in sorted(scored):
        if j not in partner and i not in taken:
            partner[j] = i
            taken.add(i)
    yield from (StatementEdit(dropped[partner[j]] if j in partner else None, after) for j, after in enumerate(added))
    yield from (StatementEdit(before, None) for i, before in enumerate(dropped) if i not in taken)


def _topic(statement: Statement) -> frozenset[str]:
    """Return the statement's words, without those that every note about a release has. A bare note is its place."""
    words = frozenset(words_of(pattern(_RELEASE_NOTE).sub(" ", fold(statement.text))))
    return words or frozenset([f"{statement.section} | {statement.belongs_to}"])


def _reranked(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[StatementEdit]:
    """Yield the items that have overtaken others in a list whose order is its meaning."""
    old_ranks: dict[tuple[str, ...], list[Statement]] = defaultdict(list)
    new_ranks: dict[tuple[str, ...], list[Statement]] = defaultdict(list)
    for side, ranks in ((old, old_ranks), (new, new_ranks)):
        for statement in side:
            if statement.rank:
                ranks[words_of(statement.text)].append(statement)
    moved = [
        StatementEdit(before, after)
        for words, statements in new_ranks.items()
        for before, after in zip(old_ranks[words], statements, strict=False)
        if before.rank != after.rank
    ]
    rose = [edit for edit in moved if edit.before and edit.after and (edit.after.rank or 0) < (edit.before.rank or 0)]
    # An inserted or deleted item shifts the others all one way, and is reported by itself.
    if len(rose) < len(moved):
        yield from rose


def _rehomed(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[StatementEdit]:
    """Yield the items that have left one list for another, where both lists are on both sides."""
    owners = ({s.owner for s in old} & {s.owner for s in new}) - {""}
    before, after = ({(words_of(s.text), s.owner): s for s in side if s.owner in owners} for side in (old, new))
    left = {words: statement for (words, owner), statement in before.items() if (words, owner) not in after}
    for (words, owner), statement in after.items():
        if words in left and (words, owner) not in before:
            yield StatementEdit(left[words], statement)
