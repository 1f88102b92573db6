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
class Finding:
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
    """The one that it names, or that a note on it does: "Before v…" next to it, "Requires v…" in its paragraph."""
    named, later = pattern(_SINCE).search(sentence.folded), sentence.next
    named = named or (pattern(_BEFORE).match(later.folded) if later else None)
    while later and not named:
        named = pattern(_SINCE).match(later.folded) if later.folded.startswith("requires") else None
        later = later.next
    return named[1] if named else None


Reader = Callable[[list[Sentence]], Iterable[Finding]]


def all_of(*readers: Reader) -> Reader:
    return lambda sentences: (finding for reader in readers for finding in reader(sentences))


def mentions(expression: str) -> Reader:
    """Makes a rule unreadable, rather than undocumented, when the page has words like these and no value."""
    return lambda sentences: (
        Finding(Says.MENTION, sentence)
        for sentence in sentences
        if has(expression, sentence.folded) and sentence.clauses
    )


def settle(findings: Iterable[Finding], *, ordered: bool = False) -> Fact | tuple[Evidence, ...]:
    """A reading; or the passages that make the rule unreadable; or nothing, if it is undocumented."""
    by_kind: dict[Says, list[Finding]] = {says: [] for says in Says}
    for finding in findings:
        by_kind[finding.says].append(finding)
    stated = by_kind[Says.VALUE]
    if by_kind[Says.UNCLEAR] or not stated:
        return _evidence(by_kind[Says.UNCLEAR] or by_kind[Says.NOT_VALUE] or by_kind[Says.MENTION])[:3]

    value = _agreed([finding.value for finding in stated], ordered)
    if value is None:
        return _evidence(stated)
    if denials := [finding for finding in by_kind[Says.NOT_VALUE] if finding.value == value]:
        return _evidence([*denials, *stated])
    if isinstance(value, list | dict):
        members = set(value)
        denials = [f for f in by_kind[Says.NOT_MEMBERS] if isinstance(f.value, list) and members.intersection(f.value)]
        if denials:
            return _evidence([*denials, *stated])
        stated.sort(key=lambda finding: -len(finding.value) if isinstance(finding.value, list | dict) else 0)
    return Fact(value, _evidence(stated))


def _agreed(values: list[Value | None], ordered: bool) -> Value | None:
    """Sets gather their members from every passage. Anything else must be the same everywhere."""
    if isinstance(values[0], list) and not ordered:
        return sorted({member for value in values if isinstance(value, list) for member in value})
    if isinstance(values[0], dict):
        pairs = {pair for value in values if isinstance(value, dict) for pair in value.items()}
        merged = dict(sorted(pairs))
        return merged if len(merged) == len(pairs) else None
    return values[0] if all(value == values[0] for value in values) else None


def _evidence(findings: list[Finding]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(finding.evidence for finding in findings[:MAX_EVIDENCE]))
