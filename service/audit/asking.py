"""Finds the lines of a prompt that ask the user something, or wait for them."""

import re
from collections.abc import Iterator, Sequence

from scrapers.reading.words import fold, has
from service.audit import asking_cjk, asking_english

MAX_LINE = 2000

_LANGUAGES = (asking_english, asking_cjk)
_FORBIDDING_TITLE = (
    r"^(?:you )?(?:must |will |should )?(?:never|do not|avoid|"
    r"not)(?: do)?(?: (?:this|these|the following))?$|\bwhat not to|"
    r"\b(?:anti-?patterns?|forbidden|prohibited|not allowed|don'ts|pitfalls|mistakes|to avoid|"
    r"(?:never|not) do(?:es)?$|(?:must|will) (?:not|never)$)|禁止|금지|不要$|てはいけない|[请請]勿|하지 말"
)


def asking_lines(lines: Sequence[str], start: int = 0) -> Iterator[int]:
    """Line numbers, counted from 1."""
    heading_forbids = lead_forbids = False
    for number, raw in prose_lines(lines, start):
        text = fold(re.sub(r"^[\s>#*+•-]*(?:\d+[.)] )?(?:\[.\] )?|\*|\b_+|_+\b", "", raw)).strip()
        is_item = has(r"^\s*(?:[-*+•]|\d+[.)]) ", raw)
        forbids = has(_FORBIDDING_TITLE, re.sub(r"^\W+|\W+$", "", text)) and len(text) < 60
        if raw.startswith("#"):
            heading_forbids, lead_forbids = forbids, False
        elif not is_item or (forbids and text.endswith(":")):
            lead_forbids = forbids
            heading_forbids = heading_forbids and not text.endswith(":")
        is_forbidden = (is_item and (heading_forbids or lead_forbids)) or has(r"^[❌🚫✗](?! ?(?:never|do not))", text)
        sentences = re.split(r"(?<=[.!?]) |(?<=[。！？])", text)
        if any(language.asks(s, is_forbidden=is_forbidden) for s in sentences for language in _LANGUAGES):
            yield number


def prose_lines(lines: Sequence[str], start: int) -> Iterator[tuple[int, str]]:
    """The lines with words in them, without those in blocks of program code."""
    fence, is_code = "", False
    for number, line in enumerate(lines[start:], start + 1):
        mark = re.match(r"\s*(`{3,}|~{3,})\s*([\w+#-]*)[^`]*$", line[:200])
        if mark and not fence:
            fence, is_code = mark[1], mark[2].lower() not in {"", "text", "txt", "markdown", "md", "xml"}
        elif mark and not mark[2] and mark[1].startswith(fence):
            fence, is_code = "", False
        elif line.strip() and not is_code:
            yield number, line[:MAX_LINE]
