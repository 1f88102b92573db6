"""Bytes to text, for files and responses as people and servers really save them."""

from scrapers.errors import PageError

MAX_PAGE_BYTES = 5 * 1024 * 1024
MAX_CHANGELOG_BYTES = 50 * 1024 * 1024


def too_large(limit: int = MAX_PAGE_BYTES) -> str:
    return f"the page is larger than the limit of {limit // 2**20} MB"


def decode(body: bytes, declared: str | None = None) -> str:
    """Turn bytes into text with LF line ends. A byte order mark wins, then valid UTF-8, then what was declared."""
    if not body:
        return ""
    # Imported here, because a check of an unchanged page decodes nothing.
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(body, user_encodings=["utf-8", declared or "cp1252", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise PageError("the content is binary, or UTF-16 without a byte order mark; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
