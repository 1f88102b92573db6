"""Reads single values: a number, a choice, a yes or no."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scrapers.facts import Value
from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import MAX_DISTANCE, Anchor
from scrapers.page.reading.remarks import Remark, Says
from scrapers.page.reading.sentences import Clause, Sentence
from scrapers.text.patterns import has, pattern, phrase

# No part of a version, range or ordinal.
NUMBER = phrase(r"(?<![\w.-])(?<!\d to )(?<!\d or )(?P<number>\d{1,9})(?![\w%]|\.\d|[-–]\d| (?:to|or) \d)", "20")


@dataclass(frozen=True)
class Claim:
    """Words that give a value. A negation that the claim itself needs goes in a group named `negation`."""

    words: str
    value: Value | Callable[[re.Match[str], Sentence], Value | None]

    def read(self, match: re.Match[str], sentence: Sentence) -> Value | None:
        return self.value(match, sentence) if callable(self.value) else self.value


def number(match: re.Match[str], _sentence: Sentence) -> Value:
    return int(match["number"])


class OneValue:
    """Reads the value that the nearest clause claims. Only a clause that is as near can contradict it."""

    def __init__(self, anchor: Anchor, *claims: Claim) -> None:
        self.anchor = anchor
        self._claims = claims

    def __call__(self, sentences: list[Sentence]) -> Iterator[Remark]:
        found = [pair for sentence in filter(self.anchor.marks, sentences) for pair in self._claims_in(sentence)]
        values = [(distance, remark.value) for distance, remark in found if remark.says is Says.VALUE]
        nearest, value = min(values, key=lambda pair: pair[0], default=(MAX_DISTANCE - 1, None))
        for distance, remark in sorted(found, key=lambda pair: pair[0]):
            if distance <= nearest or (remark.says is Says.VALUE and remark.value == value):
                yield remark

    def _claims_in(self, sentence: Sentence) -> Iterator[tuple[int, Remark]]:
        """Yield the first claim of each clause that is near the rule, with the clause's distance."""
        # A cue in a later clause doesn't make this one about the rule.
        so_far = sentence.context.removesuffix(sentence.gist)
        for clause in sentence.clauses:
            so_far += f" {clause.gist}"
            if not all(has(cue, so_far) for cue in self.anchor.cues):
                continue
            matches = ((c, match) for c in self._claims for match in pattern(c.words).finditer(clause.gist))
            claimed = ((match, value) for c, match in matches if (value := c.read(match, sentence)) is not None)
            if first := next(claimed, None):
                match, value = first
                if (distance := self._distance(sentence, clause, match)) <= MAX_DISTANCE:
                    yield distance, self._weigh(sentence, clause, match, value)

    def _distance(self, sentence: Sentence, clause: Clause, match: re.Match[str]) -> int:
        # A value that is a name may be any word, and what follows a colon only spells the claim out.
        start, end = match.span("name") if match.groupdict().get("name") else (0, 0)
        text = clause.gist[:start] + clause.gist[end : match.end()] + clause.gist[match.end() :].partition(": ")[0]
        return self.anchor.distance(sentence, f"{clause.opening} {text}".strip())

    def _weigh(self, sentence: Sentence, clause: Clause, match: re.Match[str], value: Value) -> Remark:
        """Decide whether the claim gives the value, denies it, or only touches the rule."""
        if sentence.is_conditional(clause, self.anchor.given) or _is_advised(clause, match):
            return Remark(Says.MENTION, sentence)
        if not _is_negated(match, self.anchor.given):
            return Remark(Says.VALUE, sentence, value)
        if isinstance(value, bool):
            return Remark(Says.VALUE, sentence, not value)
        return Remark(Says.NOT_VALUE, sentence, value)


def _is_advised(clause: Clause, match: re.Match[str]) -> bool:
    """Whether the claim is only advice. In "turn off X, which is on by default", it is a fact all the same."""
    return grammar.is_advice(clause.gist) and not has(r"\b(?:which|default)\b", clause.gist[: match.end()])


def _is_negated(match: re.Match[str], given: str) -> bool:
    """Whether a negation reaches the claim, other than one that is part of it."""
    text = grammar.blank(given, match.string)
    scope = text[: match.end()]
    if match.groupdict().get("negation"):
        scope = scope[: match.start("negation")] + scope[match.end("negation") :]
    else:
        joints = (joint.end() for joint in re.finditer(r"\b(?:and|but) ", scope))
        scope = scope[max((at for at in joints if grammar.new_predicate(text[:at], text[at:])), default=0) :]
    return grammar.is_negated(scope) ^ has(r"^ (?:no|none|neither|nothing)\b", text[match.end() :])
