"""Markdown and MDX to Document."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from scrapers.errors import PageError
from scrapers.page.document import Block, Document, Item, Listing, list_item
from scrapers.text.remembering import remembered
from scrapers.text.spelling import tidy

MAX_DEPTH = 40
# markdown-it's inline pass is quadratic on some input, so a huge paragraph is read in pieces.
_INLINE_PIECE = re.compile(r".{1,4000}(?:\s|\Z)|.{4000}", re.DOTALL)

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t].*\n)*)+---\n")
_COMMENTS = (("{/*", "*/}"), ("<!--", "-->"), ("<AgentInstructions>", "</AgentInstructions>"))
_MODULE_LINE = re.compile(r"^import [^\n]{1,200} from ['\"][^\n]{1,200}$", re.MULTILINE)
_HTML_HEADING = re.compile(r"<h([1-6])([^<>]{0,300})>([^<]{0,300}(?:<(?!/?h\d)[^<]{0,300}){0,8})</h\1>")
_HTML_LISTING = re.compile(r"<(table|ul|ol)\b.*</\1>\s*\Z", re.DOTALL)
_BLOCK_TAG = r"</?(?:[A-Z][A-Za-z.]*|div|details|section|aside)(?:\s(?:[^<>\"]|\"[^\"]{0,300}\"){0,300})?>"
_TAG_STARTING_LINE = re.compile(rf"^([ \t>]{{0,80}})({_BLOCK_TAG})[ \t]*", re.MULTILINE)
_TAG_ENDING_LINE = re.compile(r"</(?:Tab|Step|Accordion|Card)>[ \t]*$")
_FORMATTING_TAG = re.compile(r"</?(?:[A-Z]\w*|a|b|i|u|em|strong|span|sup|sub|small|mark|p|div|summary|img)[\s/>]")
_CAPTION_ATTRIBUTE = re.compile(r"\b(?:title|label)=(?:\"([^\"]*)\"|'([^']*)')")
_CAPTION_END = re.compile(r"</(?:Tab|TabItem|Step|Accordion|Card)>")
_CAPTION = re.compile(r"\[tab\](?: +(.*))?(?:\n|\Z)", re.IGNORECASE)
_CALLOUT = re.compile(r"\[![A-Za-z]+\]\s*|^:::\w*|:::\Z")
_HEADING_ID = re.compile(r" ?\{#([\w-]+)\}$")


def read_markdown(text: str) -> Document:
    document = Document()
    environment: dict[str, object] = {}
    tokens = _block_parser().parse(_without_components(text), environment)
    if any(token.level >= MAX_DEPTH for token in tokens):
        raise PageError(f"lists or quotes are nested more than {MAX_DEPTH} levels deep")
    _TokenReader(document, iter(tokens), environment).read(None, until="")
    return document


@cache
def _inline_parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"html": True, "maxNesting": 20})


@cache
def _block_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"maxNesting": MAX_DEPTH + 5}).disable(["code", "inline"])
    parser.block.ruler.before("table", "indented_body", _indented_body)
    return parser


def _indented_body(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """Parse an indented block as ordinary Markdown, since MDX has no indented code."""
    outer = state.blkIndent
    if state.sCount[start] - outer < 4:
        return False
    state.blkIndent, state.level = state.sCount[start], state.level + 1
    state.md.block.tokenize(state, start, end)
    state.blkIndent, state.level = outer, state.level - 1
    return True


def _without_components(text: str) -> str:
    """Rewrite MDX into the plain dialect, in which a titled component is a `[tab] Title` line."""
    text = _MODULE_LINE.sub("", _FRONT_MATTER.sub("", text))
    for opening, closing in _COMMENTS:
        text = _without_spans(text, opening, closing)
    return _TAG_STARTING_LINE.sub(_plain_tag, _HTML_HEADING.sub(_plain_heading, text))


def _without_spans(text: str, opening: str, closing: str) -> str:
    """Remove what stands between the two marks, unless they are quoted in code or hold a code block."""
    kept, *rest = text.split(opening)
    parts = [kept]
    for part in rest:
        inside, closed, after = part.partition(closing)
        quoted_in_code = parts[-1].endswith("`") and not after.startswith(" ") and inside.startswith("`")
        parts.append(after if closed and "```" not in inside and not quoted_in_code else opening + part)
    return "".join(parts)


def _plain_heading(match: re.Match[str]) -> str:
    anchor = re.search(r'\bid="([\w-]+)"', match[2])
    heading = f"{'#' * int(match[1])} {' '.join(match[3].split())}"
    return f"{heading} {{#{anchor[1]}}}" if anchor else heading


def _plain_tag(match: re.Match[str]) -> str:
    prefix, tag = match.groups()
    if title := _CAPTION_ATTRIBUTE.search(tag):
        return f"{prefix}\n{prefix}[tab] {title[1] or title[2] or ''}\n{prefix}\n{prefix}"
    if _CAPTION_END.match(tag):
        return f"{prefix}\n{prefix}[tab]\n{prefix}\n{prefix}"
    return f"{prefix}\n{prefix}"


class _TokenReader:
    """Consumes markdown-it's flat token stream."""

    def __init__(self, document: Document, tokens: Iterator[Token], environment: dict[str, object]) -> None:
        self._document = document
        self._tokens = tokens
        self._environment = environment

    def read(self, item_blocks: list[Block] | None, until: str) -> None:
        """Read blocks into a list item's, or else into the document."""
        for token in self._tokens:
            target = self._document.blocks if item_blocks is None else item_blocks
            if token.type == until:
                return
            if token.type == "blockquote_open":
                caption = self._document.sections[-1].caption
                self.read(item_blocks, until="blockquote_close")
                if self._document.sections[-1].caption != caption:
                    self._document.open_caption(caption)
            elif token.type in {"bullet_list_open", "ordered_list_open"}:
                target.append(self._list(token))
            elif token.type == "table_open":
                target.append(self._table())
            elif token.type == "heading_open" and item_blocks is None:
                self._heading(int(token.tag[1]), next(self._tokens).content)
            elif token.type == "inline":
                self._paragraph(token.content, item_blocks)

    def _heading(self, level: int, source: str) -> None:
        anchor = _HEADING_ID.search(source)
        self._document.open_heading(level, self._text(_HEADING_ID.sub("", source)), anchor[1] if anchor else "")

    def _paragraph(self, source: str, item_blocks: list[Block] | None) -> None:
        if caption := _CAPTION.match(source):
            self._document.open_caption(self._text(caption[1] or ""))
            source = source[caption.end() :]
        target = self._document.blocks if item_blocks is None else item_blocks
        if _HTML_LISTING.match(source):
            from scrapers.page.html import read_fragment

            target.extend(read_fragment(source))
        elif text := self._text(_CALLOUT.sub("", source)):
            if item_blocks is None and re.fullmatch(r"(\*\*|__)[^*]+\1", source):
                self._document.add_bold_line(text)
            else:
                target.append(text)
        if _TAG_ENDING_LINE.search(source[-40:]):
            self._document.open_caption("")

    def _list(self, opening: Token) -> Listing:
        listing = Listing([], numbered=opening.type == "ordered_list_open")
        while next(self._tokens).type == "list_item_open":
            blocks: list[Block] = []
            self.read(blocks, until="list_item_close")
            listing.items.append(list_item(blocks))
        return listing

    def _table(self) -> Listing:
        rows: list[list[str]] = []
        while (token := next(self._tokens)).type != "table_close":
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(self._text(token.content))
        return Listing([Item(cells) for cells in rows[1:]], header=rows[0])

    def _text(self, source: str) -> str:
        pieces = _INLINE_PIECE.findall(source)
        if self._environment.get("references"):
            return tidy(" ".join(_inline_text(piece, self._environment) for piece in pieces))
        return tidy(" ".join(map(_cached_inline_text, pieces)))


@remembered(2048)
def _cached_inline_text(source: str) -> str:
    """Return the text of a paragraph. Neighbouring versions of a page share nearly all of those."""
    return _inline_text(source, {})


def _inline_text(source: str, environment: dict[str, object]) -> str:
    """Return the plain text of inline Markdown, without what is struck through."""
    parts, struck = [], False
    for token in _inline_parser().parseInline(source, environment)[0].children or ():
        if token.tag == "s" or (token.type == "html_inline" and re.match(r"</?(?:del|s)>", token.content)):
            struck = token.type == "s_open" or token.content in {"<del>", "<s>"}
        elif not struck:
            parts.append(_token_text(token))
    return "".join(parts)


def _token_text(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content.replace('`', '')}`"
    if token.type in {"softbreak", "hardbreak"} or re.match(r"<br\b", token.content):
        return " "
    if token.type == "html_inline":
        if re.match(r"</?(code|kbd)\b", token.content):
            return "`"
        return "" if _FORMATTING_TAG.match(token.content) else token.content
    return token.content
