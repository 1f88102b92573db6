"""The docs site's HTML to Document."""

import warnings
from collections.abc import Iterable

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString, PageElement

from scrapers.errors import PageError
from scrapers.page.document import Block, Document, Item, Listing, list_item
from scrapers.text.spelling import tidy
from scrapers.withheld_imports import allow

# The command withholds lxml, so beautifulsoup4 may not know its builder by name.
allow("lxml")
from bs4.builder._lxml import LXMLTreeBuilder  # noqa: E402

MAX_DEPTH = 150

_SKIPPED_TAGS = {"script", "style", "noscript", "template", "svg", "button", "nav", "footer", "form", "pre", "head"}
_SKIPPED_IDS = {"navbar", "sidebar", "table-of-contents", "pagination", "footer", "page-context-menu"}
_SKIPPED_CLASSES = {"code-block", "feedback-toolbar", "eyebrow"}
_SKIPPED_PARTS = {"step-number", "callout-icon", "card-icon"}
_CAPTION_PARTS = {"step-title", "card-title", "accordion-title"}
_CAPTIONED_CLASSES = {"step", "card", "accordion"}
_INLINE_TAGS = set("a abbr b br code del em i kbd mark s small span strong sub sup".split())
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}


class _BoundedSoup(BeautifulSoup):
    """Refuses deep nesting, which lxml would otherwise cut off in silence."""

    def pushTag(self, tag: Tag) -> None:
        if len(self.tagStack) > MAX_DEPTH:
            raise PageError(f"HTML elements are nested more than {MAX_DEPTH} levels deep")
        super().pushTag(tag)


def read_html(text: str) -> Document:
    soup = _parse(text)
    document = Document()
    reader = _HtmlReader(document)
    content = soup.find(id="content") or soup.find("main") or soup.find("article") or soup
    title = soup.find(id="page-title")
    if title and not any(parent is content for parent in title.parents):
        # The title and the line under it lie outside the content.
        header = title.find_parent("header")
        reader.read(header.children if header and header.find(id="content") is None else [title], None)
    reader.read(content.children, None)
    return document


def read_fragment(text: str) -> list[Block]:
    """Read the blocks of some HTML that stands inside Markdown."""
    blocks: list[Block] = []
    _HtmlReader(Document()).read(_parse(text).children, blocks)
    return blocks


def _parse(text: str) -> BeautifulSoup:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        return _BoundedSoup(text, builder=LXMLTreeBuilder)


class _HtmlReader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._tab_names: list[str] = []

    def read(self, nodes: Iterable[PageElement], item_blocks: list[Block] | None) -> None:
        """Read blocks into a list item's, or else into the document."""
        run: list[PageElement] = []
        for node in nodes:
            if isinstance(node, Tag) and _is_block(node):
                self._paragraph(run, item_blocks)
                run = []
                if not _is_furniture(node):
                    self._block(node, item_blocks)
            else:
                run.append(node)
        self._paragraph(run, item_blocks)

    def _paragraph(self, run: list[PageElement], item_blocks: list[Block] | None) -> None:
        if not (text := _text(run)):
            return
        visible = [node for node in run if _text([node])]
        if item_blocks is not None:
            item_blocks.append(text)
        elif len(visible) == 1 and isinstance(visible[0], Tag) and visible[0].name in {"strong", "b"}:
            self._document.add_bold_line(text)
        else:
            self._document.blocks.append(text)

    def _block(self, tag: Tag, item_blocks: list[Block] | None) -> None:
        """Read one block element: a heading, a caption, a list, a table, or a container of further blocks."""
        target = self._document.blocks if item_blocks is None else item_blocks
        if tag.get("role") == "tablist":
            self._tab_names = [tidy(tab.get_text()) for tab in reversed(tag.find_all(recursive=False))]
        elif tag.get("data-component-part") in _CAPTION_PARTS or tag.name == "summary":
            self._document.open_caption(_text(tag.children))
        elif tag.name in _HEADINGS:
            anchor = "" if tag.name == "h1" else str(tag.get("id", ""))
            self._document.open_heading(int(tag.name[1]), _text(tag.children), tidy(anchor))
        elif tag.name in {"ul", "ol"}:
            items = [self._item(child) for child in tag.find_all(recursive=False)]
            target.append(Listing(items, numbered=tag.name == "ol"))
        elif tag.name == "table":
            target.append(_table(tag))
        else:
            is_panel = tag.get("role") == "tabpanel"
            if is_panel and self._tab_names:
                self._document.open_caption(self._tab_names.pop())
            self.read(tag.children, item_blocks)
            if is_panel or tag.name == "details" or _CAPTIONED_CLASSES.intersection(tag.get_attribute_list("class")):
                self._document.open_caption("")

    def _item(self, tag: Tag) -> Item:
        blocks: list[Block] = []
        self.read(tag.children, blocks)
        return list_item(blocks)


def _table(tag: Tag) -> Listing:
    groups = [tag, *tag.find_all(["thead", "tbody", "tfoot"], recursive=False)]
    rows = [row for group in groups for row in group.find_all("tr", recursive=False)]
    cells = [[_text(cell.children) for cell in row.find_all(["th", "td"], recursive=False)] for row in rows]
    header = cells.pop(0) if rows and rows[0].find("th") else []
    return Listing([Item(row) for row in cells if row], header=header)


def _is_block(tag: Tag) -> bool:
    return (
        tag.name not in _INLINE_TAGS or tag.get("data-as") == "p" or tag.find(["div", "p"], recursive=False) is not None
    )


def _is_furniture(tag: Tag) -> bool:
    return (
        tag.name in _SKIPPED_TAGS
        or tag.get("id") in _SKIPPED_IDS
        or tag.get("data-component-part") in _SKIPPED_PARTS
        or tag.has_attr("data-agent-docs-index")
        or not _SKIPPED_CLASSES.isdisjoint(tag.get_attribute_list("class"))
    )


def _text(nodes: Iterable[PageElement]) -> str:
    return tidy("".join(map(_raw_text, nodes)))


def _raw_text(node: PageElement) -> str:
    if not isinstance(node, Tag):
        # Comments and declarations are subclasses of NavigableString.
        return str(node) if type(node) is NavigableString else ""
    if _is_furniture(node) or node.name in {"del", "s"}:
        return ""
    if node.name == "code":
        return f"`{node.get_text().replace('`', '')}`"
    inner = "".join(map(_raw_text, node.children))
    return f" {inner} " if node.name == "br" or _is_block(node) else inner
