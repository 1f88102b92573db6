"""Reads the order in which the sources of a subagent's model count: from a list, a ranked table, or prose."""

import re
from collections.abc import Iterator

from scrapers.page.reading.anchor import MAX_DISTANCE, Anchor
from scrapers.page.reading.members import list_quote
from scrapers.page.reading.remarks import Remark, Says
from scrapers.page.reading.sentences import ListEntry, Sentence
from scrapers.page.reading.synonyms import gist
from scrapers.text.patterns import has, pattern, phrase

_SOURCES = {
    "environment": phrase(r"environment|\benv\b|claude_code_\w+", "the environment variable"),
    "invocation": phrase(r"invocation|per-call|\bparameter|claude passes", "the per-invocation parameter"),
    "frontmatter": phrase(r"frontmatter|definition|model field", "the model field"),
    "main_conversation": phrase(r"\bparent\b|session's model", "parent's model"),
}
_ORDER = phrase(r"\b(?:order|precedence|priority|first|wins|resol\w*|overrides)\b", "in this order")
_LOWEST_FIRST = phrase(
    r"\blowest\b.*\bhighest\b|\b(?:last|later)\b.*\b(?:wins?|overrid)|\boverrides [^.]*\b(?:before|above)",
    "from lowest to highest",
)
_RANKS_BACKWARDS = phrase(r"\b(?:overridden|unless|yields|loses|below|lower)\b", "it is overridden by")
_ANCHOR = Anchor(
    (),
    "A subagent's model comes from the first of these sources, in this order:\n\n1. The parameter\n2. The frontmatter",
    words="resolve pick check precedence priority win highest lowest override place decide determine select find last",
    given=r"\b(?:when|if) [^,]*\b(?:more than 1|several|multiple|claude invokes)[^,]*,?|\b(?:if|when) (?:it is )?set",
)


def resolution_order(sentences: list[Sentence]) -> Iterator[Remark]:
    for lead in sentences:
        header = " ".join(lead.entries[0].header).lower() if lead.entries else ""
        if "model" in lead.context + header and has(_ORDER, f"{lead.folded} {header}") and _is_own_passage(lead):
            yield from _weigh(lead)


def _is_own_passage(lead: Sentence) -> bool:
    opening = re.split("|".join([":", *_SOURCES.values()]), lead.gist)[0]
    is_itself_a_step = lead.lead is not None and has(_ORDER, lead.lead.folded)
    return bool(lead.clauses) and not is_itself_a_step and _ANCHOR.distance(lead, opening) <= MAX_DISTANCE


def _weigh(lead: Sentence) -> Iterator[Remark]:
    """Read the order from a list, which has a source in each step, or from prose, which must name them all."""
    if lead.entries:
        steps, quote = [_sources(step)[:1] for step in _listed_steps(lead.entries)], list_quote(lead)
    else:
        quote = " ".join(sentence.text for sentence in (lead, lead.next, lead.next and lead.next.next) if sentence)
        steps = [[source] for source in _sources(gist(quote))]
    order = list(dict.fromkeys(source for step in steps for source in step))
    if len(order) < (2 if lead.entries else len(_SOURCES)):
        return
    is_plain = not (has(r"\bnot?\b", lead.clauses[0].gist) or lead.is_conditional(lead.clauses[0], _ANCHOR.given))
    if len(order) == len(steps) and is_plain and (lead.entries or not has(_RANKS_BACKWARDS, gist(quote))):
        yield Remark(Says.VALUE, lead, order[::-1] if has(_LOWEST_FIRST, lead.gist) else order, quote)
    else:
        yield Remark(Says.UNCLEAR if lead.entries else Says.MENTION, lead, quote=quote)


def _sources(text: str) -> list[str]:
    """Return the sources of a model that the text names, in its order."""
    found = {source: match.start() for source, words in _SOURCES.items() if (match := pattern(words).search(text))}
    return sorted(found, key=found.__getitem__)


def _listed_steps(entries: list[ListEntry]) -> list[str]:
    def rank(entry: ListEntry) -> int:
        numbers = (re.fullmatch(r"(\d{1,3})\W*(?:\(\w+\))?", cell) for cell in entry.cells)
        return next((int(number[1]) for number in numbers if number), entry.position)

    return [re.split(r"[,.;] | \(", gist(" ".join(entry.content)[:500]))[0] for entry in sorted(entries, key=rank)]
