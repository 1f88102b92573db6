"""Reads the order in which the sources of a subagent's model count: from a list, a ranked table, or prose."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from scrapers.reading.findings import Finding, Says
from scrapers.reading.members import list_quote
from scrapers.reading.sentences import Entry, Sentence
from scrapers.reading.words import gist, has, pattern

_SOURCES = {
    "environment": r"environment|\benv\b|claude_code_\w+",
    "invocation": r"invocation|per-call|\bparameter|\bargument|claude passes|passed (?:by|when|at|on|in)",
    "frontmatter": r"frontmatter|definition|model field|agent file",
    "main_conversation": r"\bparent\b|session's model",
}
_ORDER = r"\border\b|precedence|priority|\bfirst\b|\bwins\b|\bresol|\bhighest\b|\blowest\b|\beach [^.]* overrides"
_LOWEST_FIRST = (
    r"\b(?:lowest|weakest|least)\b.*\b(?:highest|strongest|most)\b|\b(?:lowest|weakest)\b[^,]*\bfirst|"
    r"\blast\b.*(?:\bwins|in this order|of these)|\b(?:increasing|ascending|reverse)|\blater\b.*\b(?:overrid|win)|"
    r"\boverrid\w+ the (?:1 |ones )?(?:before|above|previous)"
)
_BETWEEN_STEPS = (
    r"[,;.] | > | (?:and )?(?=then |followed by |finally )|\b(?:over|overrides|beats|outranks|before|ahead of)\b"
)
_ASIDE = (
    r"^(?:which|including|or |if |when |failing|otherwise|next$|then$|finally$|and(?: finally| last(?:ly)?)?$|"
    r"last(?:ly)?$|after that|first$|in that|as a last)"
)
_GIVEN = (
    r"\b(?:when|if|where) [^,]*\b(?:more than 1|several|multiple|many|conflict|disagree|"
    r"claude (?:invokes|starts|spawns))[^,]*,?|\b(?:if|when) (?:it is |that is )?(?:set|present|given)"
)


def resolution_order(sentences: list[Sentence]) -> Iterator[Finding]:
    for lead in filter(_introduces_order, sentences):
        steps = [_sources(step) for step in (_listed_steps(lead.entries) if lead.entries else _prose_steps(lead))]
        order = [sources[0] for sources in steps if sources]
        if len(set(order)) < (2 if lead.entries else 3):
            continue
        lowest_first = has(_LOWEST_FIRST, lead.gist)
        denied = has(r"\b(?:not|no particular|any order|overridden|yields)\b", lead.clauses[0].gist)
        denied = denied or (has(r"\beach [^.]* overrides", lead.gist) and not lowest_first)
        whole = len(set(order)) == len(steps) and (lead.entries or len(order) == len(_SOURCES))
        quote = list_quote(lead) if lead.entries else ""
        if whole and not denied and not lead.is_conditional(lead.clauses[0], _GIVEN):
            yield Finding(Says.VALUE, lead, order[::-1] if lowest_first else order, quote)
        else:
            yield Finding(Says.UNCLEAR if lead.entries else Says.MENTION, lead, quote=quote)


def _introduces_order(lead: Sentence) -> bool:
    ranked_table = bool(lead.entries) and has(_ORDER, " ".join(lead.entries[0].header).lower())
    if not ((has(_ORDER, lead.folded) or ranked_table) and "model" in lead.context + lead.titles and lead.clauses):
        return False
    is_itself_a_step = lead.lead is not None and has(_ORDER, lead.lead.folded)
    return not is_itself_a_step and not has(r"allowlist|availablemodels|\bblock|\beffort", lead.folded)


def _sources(text: str) -> list[str]:
    """The sources of a model that the text names, in its order."""
    found = {source: match.start() for source, words in _SOURCES.items() if (match := pattern(words).search(text))}
    return sorted(found, key=found.__getitem__)


def _listed_steps(entries: list[Entry]) -> list[str]:
    def rank(entry: Entry) -> int:
        numbers = (re.fullmatch(r"(\d{1,3})\W*(?:\(\w+\))?", cell) for cell in entry.cells)
        return next((int(number[1]) for number in numbers if number), entry.position)

    return [re.split(r"[,.;] | \(", gist(" ".join(entry.content)[:500]))[0] for entry in sorted(entries, key=rank)]


def _prose_steps(sentence: Sentence) -> list[str]:
    prose = sentence.gist
    while sentence.next and len(prose) < 1500 and len(_sources(prose)) < len(_SOURCES) and _sources(sentence.next.gist):
        sentence = sentence.next
        prose += " " + sentence.gist
    pieces = re.split(_BETWEEN_STEPS, re.sub(r" \([^()]*\)", "", prose.rpartition(": ")[2]))
    from_first_source = dropwhile(lambda piece: not _sources(piece), pieces)
    return [piece for piece in from_first_source if piece.strip() and not _is_aside(piece)]


def _is_aside(piece: str) -> bool:
    return has(_ASIDE, piece.strip()) and (not _sources(piece) or piece.startswith(("which claude", "if ", "when ")))
