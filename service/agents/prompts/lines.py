"""The lines of a prompt: which are prose, which are items, and which head a list of things not to do."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold

MAX_LINE = 2000
# The marks with which a text shows what not to do.
CROSS = "[❌🚫✗]"

_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$")
_PROSE_LANGUAGES = {"", "text", "txt", "markdown", "md", "xml"}
_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)]) ")
_MARKUP = re.compile(r"^[\s>#*+•-]*(?:\d+[.)] )?(?:\[.\] )?|\*|\b_+|_+\b")
_FORBIDDING_TITLE = (
    r"^(?:you )?(?:must |will |should )?(?:never|do not|avoid|"
    r"not)(?: do)?(?: (?:this|these|the following))?$|\bwhat not to|"
    r"^(?:bad|wrong|incorrect)(?: examples?)?$|"
    r"\b(?:anti-?patterns?|forbidden|prohibited|not allowed|don'ts|pitfalls|mistakes|to avoid$|out of scope|"
    r"(?:never|not) do(?:es)?$|(?:must|will|should|can|do|does) (?:not|never)$)|"
    r"禁止|금지|不要$|てはいけない|[请請]勿|하지 말"
)


class Block(NamedTuple):
    """A fenced block. `start` is the number of its first line, after the fence."""

    language: str
    start: int
    lines: Sequence[str]


def code_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Yield the fenced blocks. One that is never closed goes on to the end."""
    fence, language, start = "", "", 0
    for index, line in enumerate(lines):
        mark = _FENCE.match(line[:200]) if "```" in line or "~~~" in line else None
        if mark and not fence:
            fence, language, start = mark[1], mark[2].lower(), index + 1
        elif mark and not mark[2] and mark[1].startswith(fence):
            yield Block(language, start + 1, lines[start:index])
            fence = ""
    if fence:
        yield Block(language, start + 1, lines[start:])


def prose_lines(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines with words in them, counted from 1, without fences and blocks of program code."""
    left_out = set[int]()
    for block in code_blocks(lines):
        end = block.start + len(block.lines)
        left_out.update((block.start - 1, end), () if block.language in _PROSE_LANGUAGES else range(block.start, end))
    for number, line in enumerate(lines, 1):
        if line and number not in left_out and not line.isspace():
            yield number, line[:MAX_LINE]


def plain(line: str) -> str:
    """Return the line's words, folded and without Markdown's marks."""
    return fold(_MARKUP.sub("", line)).strip()


def starts_item(line: str) -> bool:
    return _ITEM.match(line) is not None


def ends_in_colon(line: str) -> bool:
    return line.rstrip(" *").endswith(":")


def depth_of(line: str) -> int:
    """Return how far a line is set in. An item, a quotation or a question stands under the text before it."""
    is_set_in = starts_item(line) or has(r'^\W*[>"“]|\?\W*$', line)
    return len(line) - len(line.lstrip()) + int(is_set_in)


def is_forbidding(line: str) -> bool:
    """Whether it is the title of a list of things not to do."""
    return len(line) < 80 and has(_FORBIDDING_TITLE, pattern(r"^\W+|\W+$").sub("", plain(line)))


def runs_on(line: str, following: str) -> bool:
    """Whether a sentence was wrapped from one line to the next."""
    return has(r"^[\s>]*[a-z`](?![\w-]*:)", following) and has(r"^\s*(?!#).*[\w,`*]\s*$", line)
