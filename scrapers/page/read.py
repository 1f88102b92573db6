"""Bytes to Observation: the one way in to the parser."""

import re

from scrapers.encoding import MAX_PAGE_BYTES, decode, too_large
from scrapers.errors import PageError
from scrapers.facts import Evidence, Fact, Observation
from scrapers.page.address import DEFAULT_URL, page_address
from scrapers.page.document import Document
from scrapers.page.reading.remarks import mentions, settle
from scrapers.page.reading.sentences import Sentence, sentences_of
from scrapers.page.reading.since import with_releases
from scrapers.page.statements import statements_of
from scrapers.release_number import RELEASE_PATTERN, Release
from scrapers.rules import PAGE_RULES, RULES

_HTML_START = re.compile(r"\s*(<!--.{0,2000}?-->\s*)?<(!doctype html|\?xml|html|head|body|meta|title)\b", re.I | re.S)
_HTML_CONTENT = re.compile(r"\s*<(div|main|article|section|header|h1|p)\b.*</[a-z][a-z\d]*>\s*\Z", re.S)
_MARKDOWN_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
# The word before the number shows that it is Claude Code's, and not that of Node.js or git.
_CITATION = re.compile(
    r"(?:(?:^|[(–-]|[,:;] |\b(?:code|of|in|on|at|to|and|or|before|after|from|since|through|until|than|with|between|"
    rf"requires?|needs?) )(?:v|versions? v?)|\bclaude code )({RELEASE_PATTERN})\b(?!\.\d)"
)
_ENGLISH = frozenset("the and of to is are that with for when it you can from by not this its".split())
_CHALLENGE = re.compile(r"just a moment|captcha|verify(ing)? (that )?you are (a )?human|checking your browser", re.I)
_LOGIN = re.compile(r"type=[\"']?password|\b(log|sign) ?in\b", re.IGNORECASE)


def read_page(body: bytes, url: str = DEFAULT_URL) -> Observation:
    """Read a page in Markdown, MDX or HTML. Raises PageError unless it is English and yields a rule."""
    if len(body) > MAX_PAGE_BYTES:
        raise PageError(too_large())
    text = decode(body)
    if not text.strip():
        raise PageError("the page is empty")
    sentences = sentences_of(read_document(text), page_address(url))
    _require_english(sentences)

    rules: dict[str, Fact] = {}
    unreadable: dict[str, tuple[Evidence, ...]] = {}
    for key, rule in RULES.items():
        if rule.read is None:
            continue
        outcome = settle(rule.read(sentences), ordered=rule.ordered) or settle(mentions(rule.mentioned)(sentences))
        if isinstance(outcome, Fact):
            rules[key] = with_releases(outcome, sentences)
        elif outcome:
            unreadable[key] = outcome
    if not rules:
        raise PageError(_why_no_rule(text))

    cited = {f"v{number}" for sentence in sentences for number in _cited_in(sentence.text)}
    newest = max(cited, key=Release, default=None)
    return Observation(rules, unreadable, PAGE_RULES, newest, statements_of(sentences))


def is_html(text: str) -> bool:
    return bool(_HTML_START.match(text) or (_HTML_CONTENT.match(text) and not _MARKDOWN_HEADING.search(text)))


def read_document(text: str) -> Document:
    """Read text as HTML or as Markdown. The body decides which, because the site's headers have been wrong."""
    if is_html(text):
        from scrapers.page.html import read_html

        return read_html(text)
    from scrapers.page.markdown import read_markdown

    return read_markdown(text)


def _cited_in(text: str) -> list[str]:
    return _CITATION.findall(text.replace("`", "").lower()) if re.search(r"\d\.\d", text) else []


def _require_english(sentences: list[Sentence]) -> None:
    prose = re.sub(r"`[^`]*`", " ", " ".join(sentence.text for sentence in sentences[:2000])[:100_000]).lower()
    words = re.findall(r"[^\W\d_]+", prose)
    letters = "".join(words)
    other_script = sum(letter > "\u024f" for letter in letters) > len(letters) / 4
    other_words = len(words) >= 60 and sum(word in _ENGLISH for word in words) < len(words) * 0.05
    if other_script or other_words:
        raise PageError("the page is not in English; rules are read from the English page only (/docs/en/)")


def _why_no_rule(text: str) -> str:
    if _CHALLENGE.search(text):
        return "this is a bot challenge, not the page; a proxy or firewall may be in the way"
    if _LOGIN.search(text):
        return "this looks like a login page, not the page; a proxy or portal may be in the way"
    return "no subagent rule was found on the page; check that it is the right one"
