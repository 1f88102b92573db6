"""What passages say about one rule, and the verdict that follows from all of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from scrapers.facts import Evidence, Fact, Value
from scrapers.page.reading.sentences import Sentence
from scrapers.release_number import RELEASE_PATTERN
from scrapers.text.patterns import has, pattern, phrase

MAX_EVIDENCE = 30
MAX_QUOTE = 12_000

_SINCE = phrase(
    rf"(?:as of|from|since|starting (?:in|with)|requires) (?:claude code )?(v{RELEASE_PATTERN})\b",
    "as of v2.1.198",
)
_BEFORE = phrase(rf"before (?:claude code )?(v{RELEASE_PATTERN}),", "before v2.1.9,")


class Says(Enum):
    VALUE = auto()
    # Names members that the set does not have. If another passage includes one, the page contradicts itself.
    NOT_MEMBERS = auto()
    # Names a single value that the rule does not have.
    NOT_VALUE = auto()
    # States the rule in a way that can't be read, so no other passage can be trusted to be the whole of it.
    UNCLEAR = auto()
    # Touches the rule, perhaps for a special case. Counts only when no passage gives a value.
    MENTION = auto()


@dataclass(frozen=True)
class Remark:
    """What one sentence says about one rule."""

    says: Says
    sentence: Sentence
    value: Value | None = None
    quote: str = ""

    @property
    def evidence(self) -> Evidence:
        sentence = self.sentence
        quote = (self.quote or sentence.text)[:MAX_QUOTE]
        return Evidence(quote, sentence.section.title, sentence.url, _release_of(sentence))


def _release_of(sentence: Sentence) -> str | None:
    """Return the release that the sentence names, or that a note on it does.

    Such a note is "Before v…" next to it, or "Requires v…" in its paragraph.
    """
    named, later = pattern(_SINCE).search(sentence.folded), sentence.next
    named = named or (pattern(_BEFORE).match(later.folded) if later else None)
    while later and not named:
        named = pattern(_SINCE).match(later.folded) if later.folded.startswith("requires") else None
        later = later.next
    return named[1] if named else None


PageReader = Callable[[list[Sentence]], Iterable[Remark]]


def all_of(*readers: PageReader) -> PageReader:
    return lambda sentences: (remark for reader in readers for remark in reader(sentences))


def mentions(expression: str) -> PageReader:
    """Make a reader that finds these words, so that a rule with no value is unreadable and not undocumented."""
    return lambda sentences: (
        Remark(Says.MENTION, sentence)
        for sentence in sentences
        if has(expression, sentence.folded) and sentence.clauses
    )


def settle(remarks: Iterable[Remark], *, ordered: bool = False) -> Fact | tuple[Evidence, ...]:
    """Return the value that the remarks agree on.

    If they don't, return the passages that make the rule unreadable, of which an undocumented rule has none.
    """
    by_kind: dict[Says, list[Remark]] = {says: [] for says in Says}
    for remark in remarks:
        by_kind[remark.says].append(remark)
    stated = by_kind[Says.VALUE]
    if by_kind[Says.UNCLEAR] or not stated:
        return _evidence(by_kind[Says.UNCLEAR] or by_kind[Says.NOT_VALUE] or by_kind[Says.MENTION])[:3]

    value = _agreed([remark.value for remark in stated], ordered)
    if value is None:
        return _evidence(stated)
    if denials := [remark for remark in by_kind[Says.NOT_VALUE] if remark.value == value]:
        return _evidence([*denials, *stated])
    if isinstance(value, list | dict):
        members = set(value)
        denials = [f for f in by_kind[Says.NOT_MEMBERS] if isinstance(f.value, list) and members.intersection(f.value)]
        if denials:
            return _evidence([*denials, *stated])
        stated.sort(key=lambda remark: -len(remark.value) if isinstance(remark.value, list | dict) else 0)
    return Fact(value, _evidence(stated))


def _agreed(values: list[Value | None], ordered: bool) -> Value | None:
    """Merge the values into one, or return None if they conflict. Sets gather their members from every passage."""
    if isinstance(values[0], list) and not ordered:
        return sorted({member for value in values if isinstance(value, list) for member in value})
    if isinstance(values[0], dict):
        pairs = {pair for value in values if isinstance(value, dict) for pair in value.items()}
        merged = dict(sorted(pairs))
        return merged if len(merged) == len(pairs) else None
    return values[0] if all(value == values[0] for value in values) else None


def _evidence(remarks: list[Remark]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(remark.evidence for remark in remarks[:MAX_EVIDENCE]))
