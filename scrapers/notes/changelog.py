"""Reads a changelog, in GitHub's format or the docs site's."""

from __future__ import annotations

import hashlib
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING

from scrapers.encoding import decode
from scrapers.errors import PageError
from scrapers.release_number import RELEASE_PATTERN, Release
from scrapers.text.spelling import tidy

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_NOTE = 4000
MAX_SECTION_LINES = 20_000

# What can start or end a section: a heading, the docs site's component, or a fence, inside which neither counts.
_BOUNDARY = re.compile(r"^[ \t>]{0,20}(?:(?P<level>#{1,6}) |(?P<tag></?Update\b)|(?P<fence>```|~~~)).*$", re.MULTILINE)
_NAMES_RELEASE = re.compile(
    rf"""(?i)[ \t>]*(?:#+ +[\[*_`]*(?:(?:claude code|version|release):? +)*[\[*_`]*|<Update\b.*?\blabel=["'])v?"""
    rf"({RELEASE_PATTERN})(?![\w-]|\.\w)"
)
_DATE = re.compile(r"""\bdescription=["'](\w+ \d\d?, \d{4})""")
_LOOKS_LIKE_NOTES = re.compile(rf"(?m)^[ \t]*(?:[-*+]|\d+[.)]) |{RELEASE_PATTERN}")
_COMPONENT_LEVEL = 0


@dataclass(frozen=True)
class ReleaseSection:
    """All that the changelog says of one release. Its Markdown is read only when its lines are asked for."""

    release: Release
    source: str
    published_at: datetime | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.strip().encode(errors="replace")).hexdigest()[:16]

    @cached_property
    def lines(self) -> list[str]:
        """One note for each paragraph, whether it stands alone, in a list or in a quote."""
        if self.source.count("\n") > MAX_SECTION_LINES:
            raise PageError(f"the section of v{self.release} is longer than the limit of {MAX_SECTION_LINES:,} lines")
        tokens = _markdown().parse(textwrap.dedent(self.source))
        openings = (index for index, token in enumerate(tokens) if token.type == "paragraph_open")
        return list(filter(None, (_plain(tokens[index + 1].content) for index in openings)))


@dataclass(frozen=True)
class Changelog:
    """`sections` come newest first. `strays` has the lines that look like notes, and stand under no release."""

    sections: list[ReleaseSection]
    strays: list[str]
    # The release of the text's last section, and whether that ends as a whole text does.
    last: Release
    ends_whole: bool


def read_changelog(body: bytes) -> Changelog:
    """Split a changelog by release. Raises PageError if it has no release with notes."""
    text = decode(body)
    sections: dict[Release, ReleaseSection] = {}
    strays, last = [], None
    for heading, source in _parts(text):
        if named := _NAMES_RELEASE.match(heading[:300]):
            last = Release(named[1])
            earlier = sections.get(last, ReleaseSection(last, "", _date_in(heading[:300])))
            sections[last] = ReleaseSection(last, f"{earlier.source}\n{source}", earlier.published_at)
        elif _LOOKS_LIKE_NOTES.search(source) or (sections and heading and source.strip()):
            strays += [tidy(line)[:200] for line in f"{heading}\n{source}".split("\n") if line.strip()]
    if last is None or not any(section.lines for section in sections.values()):
        raise PageError("it has no release with notes, so it is no changelog")
    ordered = [sections[release] for release in sorted(sections, reverse=True)]
    return Changelog(ordered, strays, last, text.endswith(("\n", "</Update>")))


def _parts(text: str) -> list[tuple[str, str]]:
    """Cut the text into headings, each with what stands under it. A release's subheadings stay in its part."""
    parts, heading, start = [], "", 0
    # The level of the release that is open, if one is.
    level: int | None = None
    in_fence = False
    for line in _BOUNDARY.finditer(text):
        is_release = _NAMES_RELEASE.match(line[0][:300]) is not None
        if line["fence"]:
            in_fence = not in_fence
            continue
        is_inside = level is not None and line["level"] and (in_fence or len(line["level"]) > level)
        # A fence that was never closed must not hide the releases after it.
        if is_inside and not is_release:
            continue
        parts.append((heading, text[start : line.start()]))
        heading, start, in_fence = "" if line["tag"] == "</Update" else line[0], line.end(), False
        level = None
        if is_release:
            level = len(line["level"]) if line["level"] else _COMPONENT_LEVEL
    return [*parts, (heading, text[start:])]


@cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Notes are kept as they are written, so only the blocks are read.
    return MarkdownIt().disable(["inline", "html_block", "code", "reference"])


def _date_in(line: str) -> datetime | None:
    if found := _DATE.search(line):
        with suppress(ValueError):
            return datetime.strptime(found[1], "%B %d, %Y").replace(tzinfo=UTC)
    return None


def _plain(text: str) -> str:
    """Return a note on one line, without the escapes that the docs site adds, so that both formats give the same."""
    return tidy(re.sub(r"(`[^`]*`)|\\([^\w\s]|_)", r"\1\2", text[: 2 * MAX_NOTE]))[:MAX_NOTE]
