"""Reads the order in which the sources of a subagent's model count: from a list, a ranked table, or prose."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from scrapers.reading._anchor import MAX_DISTANCE, Anchor
from scrapers.reading._phrase import phrase
from scrapers.reading.findings import Finding, Says
from scrapers.reading.members import list_quote
from scrapers.reading.sentences import Entry, Sentence
from scrapers.reading.words import gist, has, pattern

_SOURCES = {
    "environment": phrase(r"environment|\benv\b|claude_code_\w+", "the environment variable"),
    "invocation": phrase(r"invocation|per-call|\bparameter|claude passes", "the per-invocation parameter"),
    "frontmatter": phrase(r"frontmatter|definition|model field", "the model field"),
    "main_conversation": phrase(r"\bparent\b|session's model", "parent's model"),
}
_ORDER = phrase(r"\border\b|precedence|priority|\bfirst\b|\bwins\b|\bresol|\boverrides\b", "in this order")
_LOWEST_FIRST = phrase(
    r"\blowest\b.*\bhighest\b|\b(?:last|later)\b.*\b(?:wins?|overrid)|\boverrides [^.]*\b(?:before|above)",
    "from lowest to highest",
)
_BETWEEN_STEPS = phrase(
    r"[,;.] | > | (?:and )?(?=then |followed by |finally )|\b(?:over|overrides|before)\b", ", then "
)
_ASIDE = phrase(r"^(?:which|including|or |if |when |(?:and )?(?:next|then|finally|last|first)$)", "if it is set")
_ANCHOR = Anchor(
    (),
    "A subagent's model comes from the first of these sources, in this order:\n\n1. The parameter\n2. The frontmatter",
    words="resolve pick check precedence priority win highest lowest override place decide determine select find last",
    given=r"\b(?:when|if) [^,]*\b(?:more than 1|several|multiple|claude invokes)[^,]*,?|\b(?:if|when) (?:it is )?set",
)


def resolution_order(sentences: list[Sentence]) -> Iterator[Finding]:
    for lead in filter(_introduces_order, sentences):
        steps = [_sources(step) for step in (_listed_steps(lead.entries) if lead.entries else _prose_steps(lead))]
        order = [sources[0] for sources in steps if sources]
        if len(set(order)) < (2 if lead.entries else 3):
            continue
        is_plain = not (has(r"\bnot?\b", lead.clauses[0].gist) or lead.is_conditional(lead.clauses[0], _ANCHOR.given))
        is_whole = len(set(order)) == len(steps) and (lead.entries or len(order) == len(_SOURCES))
        quote = list_quote(lead) if lead.entries else ""
        if is_whole and is_plain:
            yield Finding(Says.VALUE, lead, order[::-1] if has(_LOWEST_FIRST, lead.gist) else order, quote)
        else:
            yield Finding(Says.UNCLEAR if lead.entries else Says.MENTION, lead, quote=quote)


def _introduces_order(lead: Sentence) -> bool:
    header = " ".join(lead.entries[0].header).lower() if lead.entries else ""
    if not (has(_ORDER, f"{lead.folded} {header}") and "model" in lead.context + header and lead.clauses):
        return False
    opening = re.split("|".join([":", *_SOURCES.values()]), lead.gist)[0]
    is_itself_a_step = lead.lead is not None and has(_ORDER, lead.lead.folded)
    return not is_itself_a_step and _ANCHOR.distance(lead, opening) <= MAX_DISTANCE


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
