"""Document to sentences that know their surroundings: label, lead-in, neighbours and the list they introduce."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from scrapers.page.document import Block, Document, Item, Listing, Section
from scrapers.page.reading import grammar
from scrapers.page.reading.names import mark_names
from scrapers.page.reading.synonyms import gist
from scrapers.text.patterns import NEVER, has, pattern, phrase
from scrapers.text.spelling import fold

# Longer sentences are compared as statements but never read as rules, which keeps reading time linear.
MAX_SENTENCE = 3000

_SENTENCE_END = phrase(r"`[^`]{0,200}`|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?][\"”’)]? ", "It ends. Then")
_LABEL = phrase(r"((?:`[^`]{1,60}`|[^:`—–(]){1,60}?)(?:: |:$| ?[—–] ?| --? | \(|\. |\.?$)", "Git status: a snapshot")
_POINTS_AHEAD = phrase(r"\b(?:these|following|below|as follows|this (?:order|list|table))\b", "in this order")
_POINTS_BACK = phrase(
    r"^(?:[^,]{1,40}, )?(?:it|its|they|their|this|that|these|those|such|the (?:subagent|default|limit|cap|same))s?\b|"
    r"^(?:[\w-]+ ){2,6}(?:to it|it (?:keeps|has|gets|retains))\b|^(?:by )?defaults?\b(?!,)|\b(?:it|this|them|both|"
    r"these)(?:\.?$| (?:regardless|"
    r"too|either|as well)\b)",
    "it also keeps",
)
_NAMES_TOPIC = phrase(r"\b(?:this|the) filter\b", "this filter leaves them alone")
_ASSERTING_HEADING = phrase(
    r"^(?:\w+ )?subagents (?:(?:can|do|are|will) (?:not|no longer|now)|no longer|never|now|lose) \w",
    "subagents can no longer be paused",
)
_PAST_HEADING = phrase(r"(?:^|\b(?:version|release|change) )history\b|\b(?:changelog|legacy)\b", "version history")
_BANNER = phrase(r"llms\.txt|discover all available pages|^was this page helpful", "the index is at /llms.txt")


@dataclass(eq=False)
class Clause:
    """A part of a sentence. `opening` is the start of the sentence, whose condition or date covers this clause too."""

    marked: str
    opening: str = ""

    @cached_property
    def gist(self) -> str:
        return gist(self.marked)


@dataclass(eq=False)
class ListEntry:
    """A list item, a table row or a labelled paragraph."""

    cells: list[str]
    header: list[str]
    position: int
    sentences: list[Sentence] = field(default_factory=list)
    # The item with everything nested in it, as it stands on the page.
    quote: str = ""

    @property
    def content(self) -> list[str]:
        """The cells, without one that only numbers the row."""
        return self.cells[1:] if len(self.cells) > 1 and has(r"^\d+\W*(\(\w+\))?$", self.cells[0]) else self.cells

    @cached_property
    def label(self) -> str:
        if len(self.content) > 1:
            return self.content[0][:200]
        match = pattern(_LABEL).match(self.content[0])
        return match[1] if match else ""

    @property
    def description(self) -> str:
        return " ".join(self.content)[len(self.label) :][:MAX_SENTENCE].lstrip(" :.—–-")


@dataclass(eq=False)
class Sentence:
    """A sentence of the page, with all that stands around it."""

    text: str
    section: Section
    url: str
    vocabulary: frozenset[str]
    previous: Sentence | None = None
    next: Sentence | None = None
    lead: Sentence | None = None
    entry: ListEntry | None = None
    column: str = ""
    entries: list[ListEntry] = field(default_factory=list)
    # Stands in for the missing lead-in of a list. Its text is the heading, and it is no statement.
    is_heading: bool = False
    # The first sentence after this one's paragraph or list, under the same heading.
    after_paragraph: Sentence | None = None

    @cached_property
    def folded(self) -> str:
        return fold(self.text[:MAX_SENTENCE])

    @cached_property
    def gist(self) -> str:
        return gist(self.text[:MAX_SENTENCE])

    @property
    def label(self) -> str:
        return self.entry.label if self.entry else ""

    @property
    def titles(self) -> str:
        return f"{self.section.title} {self.section.caption}".lower()

    @property
    def paragraph(self) -> str:
        """The folded text up to and including this sentence, from at most three sentences back."""
        parts, sentence = [], self
        for _ in range(4):
            parts.append(sentence.folded)
            if sentence.previous is None:
                break
            sentence = sentence.previous
        return " ".join(reversed(parts))

    @cached_property
    def subject(self) -> str:
        """The gist of what says whom the sentence is about: its label, and the sentence that its "it" refers to."""
        opening = self.entry.sentences[0] if self.entry else self
        parts = [opening.text[:30] if self._has_own_subject else self.label]
        earlier = self
        while earlier.previous and len(parts) < 4 and (earlier._points_back or has(_NAMES_TOPIC, self.folded)):
            earlier = earlier.previous
            parts.append(earlier.text[:MAX_SENTENCE])
        return " | ".join(gist(part) for part in parts if part)

    @cached_property
    def context(self) -> str:
        """The gist, after that of whatever it leans on: subject, column and lead-in."""
        lead = self.lead.gist if self.lead and not self._has_own_subject else ""
        return " | ".join(filter(None, [self.subject, gist(self.column), lead, self.gist]))

    @property
    def _points_back(self) -> bool:
        return has(_POINTS_BACK, self.folded) and not (self.entries and self.folded.startswith("these"))

    @property
    def _has_own_subject(self) -> bool:
        """Whether its item opens like "Foreground subagents …", and so is about those, whatever its lead-in names."""
        opening = self.entry.sentences[0].folded if self.entry and not self.column else ""
        return has(r"^(?:an? )?\w+ subagents?\b", opening)

    @cached_property
    def marked(self) -> str:
        """The text with its names in backticks. A short table cell says nothing without its row and column."""
        text = self.text
        if self.column and self.previous is None and self.text != self.label and text.count(" ") < 6:
            text = f"{self.label} {self.column}: {text}"
        return mark_names(text, self.vocabulary)

    @cached_property
    def clauses(self) -> list[Clause]:
        """The clauses that say what is so today: none of an example, and none about earlier versions."""
        if len(self.text) > MAX_SENTENCE or self.is_example or self._is_under_dated_text:
            return []
        clauses = []
        for first, *rest in grammar.split_clauses(self.marked):
            head = Clause(first)
            opening = head.gist.partition(", ")[0] + "," if ", " in head.gist else ""
            for clause in (head, *(Clause(text, opening) for text in rest)):
                turned_to_today = has(r"\b(?:now|today|currently)\b", clause.gist)
                if not grammar.is_history(clause.gist) and (turned_to_today or not grammar.is_dated(clause.opening)):
                    clauses.append(clause)
        return clauses

    @cached_property
    def is_example(self) -> bool:
        headings = (self.section.caption, self.section.title, *self.section.parents)
        if grammar.is_example(self.folded) or any(heading.lower().startswith("example") for heading in headings):
            return True
        carried_on = self.previous and has(
            r"^(?:by default, )?(?:the subagent|it|these|that|there|then)\b", self.folded
        )
        return any(source and grammar.is_example(source.folded) for source in (self.lead, carried_on and self.previous))

    @property
    def leads_a_list_of_today(self) -> bool:
        """Whether the list after it says what is so today. A sentence that merely stands before one doesn't date it."""
        introduces = self.text.endswith(":") or has(_POINTS_AHEAD, self.folded) or grammar.is_dated(self.folded)
        return bool(self.clauses) or not (introduces or self.is_example or self._is_under_dated_text)

    @property
    def _is_under_dated_text(self) -> bool:
        above = (self.lead.folded if self.lead else "", fold(self.label), self.titles)
        return any(map(grammar.is_dated, above)) or has(_PAST_HEADING, self.titles)

    def is_conditional(self, clause: Clause, given: str = NEVER) -> bool:
        if self.next and grammar.restricts_previous(self.next.gist):
            return True
        lead_opening = (
            self.lead.gist.partition(", ")[0] if self.lead and has(r"^(?:if|when|while)\b", self.lead.gist) else ""
        )
        return any(grammar.is_conditional(text, given) for text in (clause.gist, clause.opening, lead_opening))


def sentences_of(document: Document, address: str) -> list[Sentence]:
    collector = _Collector(address, _vocabulary(document))
    headings: set[str] = set()
    for section in document.sections:
        heading = section.caption or section.title
        asserted = [heading] if heading not in headings and has(_ASSERTING_HEADING, fold(heading)) else []
        headings.add(heading)
        collector.add_blocks(section, [*asserted, *section.blocks], None, None)
    return collector.sentences


def split_sentences(text: str) -> list[str]:
    ends = [match.end() for match in pattern(_SENTENCE_END).finditer(text) if match[0].endswith(" ")]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]


class _Collector:
    def __init__(self, address: str, vocabulary: frozenset[str]) -> None:
        self.sentences: list[Sentence] = []
        self._address = address
        self._vocabulary = vocabulary

    def add_blocks(self, section: Section, blocks: list[Block], lead: Sentence | None, entry: ListEntry | None) -> None:
        paragraph = list(entry.sentences) if entry else []
        for block in _with_labelled_paragraphs_listed(blocks):
            if isinstance(block, str):
                earlier, paragraph = paragraph, self._add_text(section, block, lead, entry)
                if earlier and paragraph:
                    earlier[-1].after_paragraph = paragraph[0]
                continue
            introducer = _introducer(paragraph)
            if introducer is None or (introducer.entries and (block.header or introducer.entries[-1].header)):
                introducer = self._new(section, section.caption or section.title)
                introducer.is_heading = True
                paragraph = [introducer]
            for number, item in enumerate(block.items, 1):
                introducer.entries.append(self._add_item(section, block, item, number, introducer))

    def _add_item(self, section: Section, listing: Listing, item: Item, number: int, lead: Sentence) -> ListEntry:
        entry = ListEntry(item.cells, listing.header, number, quote=_quote(item, number if listing.numbered else None))
        for index, cell in enumerate(item.cells):
            for sentence in self._add_text(section, cell, lead, entry):
                sentence.column = listing.header[index] if index < len(listing.header) else ""
                entry.sentences.append(sentence)
        self.add_blocks(section, item.blocks, lead, entry)
        return entry

    def _add_text(self, section: Section, text: str, lead: Sentence | None, entry: ListEntry | None) -> list[Sentence]:
        added: list[Sentence] = []
        for piece in split_sentences(text):
            if len(piece) < 200 and has(_BANNER, piece.lower()) and "subagent" not in piece.lower():
                continue
            sentence = self._new(section, piece)
            sentence.lead, sentence.entry = lead, entry
            if added:
                sentence.previous, added[-1].next = added[-1], sentence
            added.append(sentence)
        return added

    def _new(self, section: Section, text: str) -> Sentence:
        url = f"{self._address}#{section.anchor}" if section.anchor else self._address
        self.sentences.append(Sentence(text, section, url, self._vocabulary))
        return self.sentences[-1]


def _introducer(paragraph: list[Sentence]) -> Sentence | None:
    """Return the sentence that a list after this paragraph belongs to."""
    pointing = (sentence for sentence in reversed(paragraph[-3:]) if has(_POINTS_AHEAD, sentence.folded))
    if paragraph and paragraph[-1].text.endswith(":") and paragraph[-1].text.count(" ") > 5:
        return paragraph[-1]
    return next(pointing, paragraph[-1] if paragraph else None)


def _with_labelled_paragraphs_listed(blocks: list[Block]) -> list[Block]:
    """Turn paragraphs such as "Git status: …" after a lead-in into the list that they are."""
    result: list[Block] = []
    listing: Listing | None = None
    for block in blocks:
        labelled = isinstance(block, str) and has(r"^(?:[\w.`-]+ ){0,3}[\w.`-]+: \S", block)
        if labelled and listing is None and result and isinstance(result[-1], str) and result[-1].endswith(":"):
            result.append(listing := Listing([]))
        if labelled and listing is not None and isinstance(block, str):
            listing.items.append(Item([block]))
        else:
            listing = None
            result.append(block)
    return result


def _quote(item: Item, number: int | None) -> str:
    lines = [(f"{number}. " if number else "") + " | ".join(item.cells)]
    for block in item.blocks:
        if isinstance(block, str):
            lines.append(block)
        else:
            if block.header:
                lines.append(" | ".join(block.header))
            lines += [_quote(child, n if block.numbered else None) for n, child in enumerate(block.items, 1)]
    return "\n".join(lines)


def _vocabulary(document: Document) -> frozenset[str]:
    """Collect the words that the page uses as names: in code, as a caption, or alone at the head of an item."""
    words: set[str] = set()
    pending: list[Block] = []
    for section in document.sections:
        pending += section.blocks
        words.add(section.caption)
    while pending:
        block = pending.pop()
        if isinstance(block, str):
            words.update(re.findall(r"`([A-Za-z][\w-]*)`", block))
            continue
        for item in block.items:
            pending += item.cells + item.blocks
            words.update(re.findall(r"^([A-Za-z][\w-]*)(?:$|, )", item.cells[0]))
    return frozenset(words)
