"""A page as sections of paragraphs and listings, free of any markup dialect.

Text is plain, except that inline code stays in backticks. Code blocks are left out: they are never the rule.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

_STEP = re.compile(r"(step )?\d+[.:)] ", re.IGNORECASE)
_ASSERTION = re.compile(r"[.:!]$|n['’]t\b|\b(is|are|can|cannot|not?|never|always|only|must|now|loses?|gets?)\b", re.I)


@dataclass
class Item:
    """A list item, which has one cell, or a table row."""

    cells: list[str]
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Listing:
    """A list or a table. Only a table has a header."""

    items: list[Item]
    header: list[str] = field(default_factory=list)
    numbered: bool = False


Block = str | Listing


@dataclass
class Section:
    """The blocks under one heading, or under one caption (a tab, step or card) of that heading."""

    title: str = ""
    anchor: str = ""
    caption: str = ""
    parents: tuple[str, ...] = ()
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Document:
    """A page's sections, which a dialect's reader adds to in reading order."""

    sections: list[Section] = field(default_factory=lambda: [Section()])
    _outline: list[tuple[int, str]] = field(default_factory=list, repr=False, compare=False)
    _slugs: Counter[str] = field(default_factory=Counter, repr=False, compare=False)

    @property
    def blocks(self) -> list[Block]:
        """Where the next block goes."""
        return self.sections[-1].blocks

    def open_heading(self, level: int, text: str, anchor: str = "") -> None:
        title = text.replace("`", "")[:200]
        self._outline = [heading for heading in self._outline if heading[0] < level]
        parents = tuple(name for depth, name in self._outline if depth > 1)
        self._outline.append((level, title))
        self.sections.append(Section(title, anchor or self._slug(title), parents=parents))

    def open_caption(self, text: str) -> None:
        """Start a tab, step or card; an empty caption returns to the heading's own text."""
        current = self.sections[-1]
        self.sections.append(Section(current.title, current.anchor, text.replace("`", "")[:200], current.parents))

    def add_bold_line(self, text: str) -> None:
        """Add a paragraph that is all bold. It is a caption, unless it asserts something."""
        words = len(text.split())
        if (_STEP.match(text) and words <= 12) or (words <= 5 and not _ASSERTION.search(text)):
            self.open_caption(text)
        else:
            self.blocks.append(text)

    def _slug(self, title: str) -> str:
        slug = re.sub(r"[^\w-]+", "-", re.sub(r"['’?]", "", title.lower())).strip("-")
        self._slugs[slug] += 1
        return slug if self._slugs[slug] == 1 else f"{slug}-{self._slugs[slug]}"


def list_item(blocks: list[Block]) -> Item:
    """Make a list item of these blocks, with the first paragraph as its text."""
    if blocks and isinstance(first := blocks[0], str):
        return Item([first], blocks[1:])
    return Item([""], blocks)
