"""Bytes to text, for files and responses as people and servers really save them."""

import codecs
import re

from scrapers.errors import PageError

MAX_PAGE_BYTES = 5 * 1024 * 1024
TOO_LARGE = f"the page is larger than the limit of {MAX_PAGE_BYTES // 2**20} MB"

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_META_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


def marked_encoding(body: bytes) -> str | None:
    """The encoding that a byte order mark announces."""
    return next((encoding for mark, encoding in _MARKS if body.startswith(mark)), None)


def is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True


def decode(body: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line ends. A byte order mark wins, then valid UTF-8, then what was declared."""
    encoding = marked_encoding(body) or _unmarked_encoding(body, declared)
    try:
        text = body.decode(encoding)
    except (UnicodeError, LookupError):
        raise PageError(f"the content is not valid {encoding} text") from None
    if "\0" in text:
        raise PageError("the content is binary, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unmarked_encoding(body: bytes, declared: str | None) -> str:
    head = body[:200]
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[offset::2].count(0) > len(head) / 3:
            return encoding
    if is_utf8(body):
        return "utf-8"
    meta = _META_CHARSET.search(body[:4096])
    named = declared or (meta[1].decode() if meta else "latin-1")
    # As in browsers, Latin-1 means Windows-1252, which has the curly quotes.
    return "cp1252" if named.lower() in {"latin-1", "latin1", "iso-8859-1", "us-ascii"} else named
