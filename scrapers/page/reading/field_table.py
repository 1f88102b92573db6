"""Reads the table of frontmatter fields: its rows, what a column says of each, and the values that a field takes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.members import NAME, Member, Passage, list_members, passages
from scrapers.page.reading.remarks import PageReader, Remark, Says
from scrapers.page.reading.sentences import ListEntry, Sentence
from scrapers.page.reading.sets import SetOf
from scrapers.text.patterns import has, phrase
from scrapers.text.spelling import fold

_FIELD_COLUMN = phrase(r"^(?:frontmatter )?(?:field|key|property|option|setting|name)s?(?: name)?$", "field")
_OFFERS = phrase(
    r"\b(?:accepts?|takes?|supports?|values?|options?|1 of|either|can be|choose|set [^,.]* to)\b",
    "valid values",
)
_IS_ALIAS = phrase(r"^\W*(?:as |is |which is )?(?:an? )?(?:alias|synonym)(?: for| of|\W*$)", "as an alias for default")


@dataclass(frozen=True)
class FieldRow:
    lead: Sentence
    entry: ListEntry
    fields: list[Member]

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]


def field_rows(sentences: list[Sentence]) -> list[FieldRow]:
    """Return the rows of the longest table of fields, and of any other under its heading. A list will do too."""
    tables = [rows for lead in sentences if lead.entries and (rows := _rows(lead))]
    main = max(tables, key=lambda rows: (bool(rows[0].entry.header), len(rows)), default=[])

    def place(rows: list[FieldRow]) -> tuple[object, ...]:
        return rows[0].lead.section.title, bool(rows[0].entry.header), rows[0].entry.header[:1]

    def is_part(rows: list[FieldRow]) -> bool:
        return place(rows) == place(main) or bool(rows[0].entry.header == main[0].entry.header != [])

    return [row for rows in tables if is_part(rows) for row in rows]


def _rows(lead: Sentence) -> list[FieldRow]:
    """Return the rows of the table or list after this sentence, if it is one of frontmatter fields."""
    header = [fold(cell) for cell in lead.entries[0].header]
    speaks_of_fields = has(r"frontmatter|\bfields\b|required", f"{lead.folded} {lead.titles} {header}")
    if not speaks_of_fields or not lead.leads_a_list_of_today or (header and not has(_FIELD_COLUMN, header[0])):
        return []
    rows = [FieldRow(lead, *row) for row in zip(lead.entries, list_members(lead, NAME), strict=True)]
    # Markdown joins a list to another that directly precedes it.
    rows = rows if header else list(dropwhile(lambda row: not row.fields, rows))
    in_code = sum(row.entry.content[0].startswith("`") or bool(header and row.fields) for row in rows)
    fewest = 1 if header else 2
    return rows if in_code >= fewest and in_code * 2 > len(rows) else []


def fields_where(holds: Callable[[FieldRow], bool | None], *, whole_row: bool = False) -> PageReader:
    """Make a reader of the fields whose row `holds`, which gives None for a row that can't be understood."""

    def read(sentences: list[Sentence]) -> Iterator[Remark]:
        rows = field_rows(sentences)
        for row in rows:
            verdict = holds(row) if row.fields else None
            # A description is no evidence that the field exists.
            telling_cells = 2 if len(row.entry.cells) > 2 else 1
            head = " | ".join(row.entry.cells[:telling_cells])[:200]
            if verdict is not False:
                says = Says.VALUE if verdict else Says.UNCLEAR
                yield Remark(says, row.lead, row.names, row.entry.quote if whole_row else head)

    return read


def options_of(field: str, noun: str, example: str, words: str = "", besides: str = "") -> SetOf:
    """Make a reader of the values that a field takes, which the page calls by `noun`. `besides` is no member."""
    subject, kind = rf"\b(?:{field.lower()}|{noun})", noun.split()[-1]

    def find(sentence: Sentence) -> Iterator[Passage]:
        if not (sentence.entries or field.lower() in sentence.context or kind in sentence.context):
            return
        header = fold("".join(sentence.entries[0].header[:1])) if sentence.entries else ""
        is_own_table = bool(header) and header.endswith(kind) and field[:4] in f"{sentence.paragraph} {sentence.titles}"
        label = fold(sentence.label)
        is_own_row = has(rf"^{subject}(?:e?s)?(?:$|,)", label) or (kind in label and has(subject, sentence.context))
        # The sentence before may name the field: "Set `effort`. Valid levels are …".
        speaks_of_it = has(subject, sentence.paragraph if kind in sentence.folded else sentence.folded)
        is_offer = speaks_of_it and has(rf"{_OFFERS}|{kind}(?:e?s)?(?::| are| is)", sentence.folded)
        is_offer = is_offer and not sentence.label.startswith("`")
        if not (is_own_table or is_own_row or is_offer):
            return
        for passage in passages(sentence):
            members = [m for m in passage.members if m.name != besides and not has(_IS_ALIAS, m.note)]
            if len(members) > 1 and field not in passage.names:
                before = "" if is_own_table else passage.before
                yield replace(passage, members=members, before=before, after=re.split(r"[,;] ", passage.after)[0])

    def is_offered(passage: Passage) -> bool:
        return not (grammar.is_negated(passage.frame) or has(r"remov|retir|deprecat", passage.frame))

    words = f"{words} {field.lower()} {noun} valid option possible"
    anchor = Anchor(
        (), example, words, given=rf"^to [^,]*, |^(?:set|use) |^for {subject}[^,]*,| to (?:choose|set|control)\b.*"
    )
    return SetOf(anchor, is_offered, find=find)
