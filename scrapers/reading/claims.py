"""Reads single values: a number, a choice, a yes or no."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Reader, Says
from scrapers.reading.grammar import NEVER
from scrapers.reading.sentences import Clause, Sentence
from scrapers.reading.words import has, pattern
from scrapers.snapshot import Value

# A whole number that is no part of a version, range or ordinal.
NUMBER = r"(?<![\w.-])(?<!\d to )(?<!\d or )(?P<number>\d{1,9})(?![\w%]|\.\d|[-–]\d| (?:to|or) \d)"


@dataclass(frozen=True)
class Claim:
    """Words that give a value. A negation that the claim itself needs goes in a group named `negation`."""

    words: str
    value: Value | Callable[[re.Match[str], Sentence], Value | None]

    def read(self, match: re.Match[str], sentence: Sentence) -> Value | None:
        return self.value(match, sentence) if callable(self.value) else self.value


def number(match: re.Match[str], _sentence: Sentence) -> Value:
    return int(match["number"])


def stated(*claims: Claim, cue: str, about: str = "", unless: str = NEVER, given: str = NEVER) -> Reader:
    """Read a value from each current, unconditional clause that makes one of the claims.

    `cue` must be in the sentence, and `about` in it or in what it leans on. A clause with `unless` is about something
    else. `given` matches conditions that are part of the rule. Negation turns a yes into a no, and rules any other
    value out.
    """

    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        for sentence in sentences:
            if has(cue, sentence.folded) and has(about, sentence.context):
                for clause in sentence.clauses:
                    if not has(unless, f"{clause.opening} {clause.gist}"):
                        yield from _weigh(claims, sentence, clause, given)

    return read


def _weigh(claims: tuple[Claim, ...], sentence: Sentence, clause: Clause, given: str) -> Iterator[Finding]:
    for claim in claims:
        for match in pattern(claim.words).finditer(clause.gist):
            value = claim.read(match, sentence)
            if value is None:
                continue
            if sentence.is_conditional(clause, given) or _is_advised(clause, match):
                yield Finding(Says.MENTION, sentence)
            elif not _is_negated(match, given):
                yield Finding(Says.VALUE, sentence, value)
            elif isinstance(value, bool):
                yield Finding(Says.VALUE, sentence, not value)
            else:
                yield Finding(Says.NOT_VALUE, sentence, value)
            return


def _is_advised(clause: Clause, match: re.Match[str]) -> bool:
    """In "turn off X, which is on by default", the claim is a fact in spite of the advice around it."""
    return grammar.is_advice(clause.gist) and not has(r"\b(?:which|default)\b", clause.gist[: match.end()])


def _is_negated(match: re.Match[str], given: str) -> bool:
    text = grammar.blank(given, match.string)
    scope = text[: match.end()]
    if "negation" in match.re.groupindex and match["negation"]:
        scope = scope[: match.start("negation")] + scope[match.end("negation") :]
    elif grammar.new_predicate(text[: match.start()], match[0]):
        scope = scope[match.start() :]
    return grammar.is_negated(scope) ^ has(r"^ (?:no|none|neither|nothing)\b", text[match.end() :])
