"""Finds whose version a plain `version: …` is, by the braces and the indentation around it, in any format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from service.agents.pins.net.names import VERSION_WORDS, Name, name_of_whole, words_of

# How many lines away a block's name may stand.
REACH = 40

_NAMING = re.compile(
    r"""(?i)(?<![\w-])(p?name|id|uses|package(?:_?name)?|pkg|depname|tool|repo|repository|image|src|source|url)"""
    r"""["']?\s*[:=]+\s*(?:["']([^"']*)|([^,;=]*?)(?=\s+\w+=|[,;]|$))"""
)
# These say what a block is, and the others only where it comes from.
_IDENTIFYING = {"name", "pname", "id", "uses"}
# A block under one of these still belongs to what is around it.
_CONTAINERS = VERSION_WORDS | {
    "with",
    "args",
    "build",
    "env",
    "vars",
    "variables",
    "image",
    "let",
    "npm",
    "options",
    "cli",
}


class Block(NamedTuple):
    """The text that opens a block, and the entries in it, nearest first."""

    header: str
    entries: list[str]


class Owner(NamedTuple):
    """Whom a block belongs to: the product, something else, or nobody that could be told."""

    name: Name | None = None
    is_other: bool = False
    # The keys that the version stands under, nearest first, and whether none of them is more than a container.
    headers: tuple[str, ...] = ()
    is_top_level: bool = False

    @property
    def nearest_key(self) -> str:
        return self.headers[0] if self.headers else ""

    @property
    def is_input(self) -> bool:
        """Whether the version is handed to a build or to an action."""
        return self.nearest_key in {"args", "with"}


def owner_of(lines: list[str], row: int, column: int) -> Owner:
    headers: list[str] = []
    for block in (*_inline_blocks(lines[row], column), *_indented_blocks(lines, row)):
        if name := name_of_whole(block.header):
            return Owner(name)
        namings = [(key.lower(), "".join(value)) for entry in block.entries for key, *value in _NAMING.findall(entry)]
        # A step is what it uses, whatever it is called.
        used = [value for key, value in namings if key == "uses"]
        identities = used or [value for key, value in namings if key in _IDENTIFYING]
        sources = [value for key, value in namings if key not in _IDENTIFYING]
        if name := next(filter(None, map(name_of_whole, [*identities[:2], *sources])), None):
            return Owner(name)
        # A name with spaces is a title, which says too little, and a local action may install anything.
        if any(" " not in value.strip() and not value.startswith("./") for value in identities):
            return Owner(is_other=True, headers=tuple(headers))
        headers += reversed(re.findall(r"[A-Za-z_][\w-]*", block.header))
        if not words_of(block.header) <= _CONTAINERS:
            return Owner(headers=tuple(headers))
    return Owner(headers=tuple(headers), is_top_level=True)


def _inline_blocks(line: str, column: int) -> Iterator[Block]:
    """Yield the braces that open on this line and are around the column, innermost first."""
    before, after = line[max(0, column - 1000) : column], line[column : column + 1000]
    while True:
        before, after = _without_closed_braces(before), _without_closed_braces(after)
        before, brace, start = before.rpartition("{")
        if not brace:
            return
        end, _, after = after.partition("}")
        yield Block(re.split(r"[{,\[]", before)[-1], [start + end])


def _without_closed_braces(text: str) -> str:
    count = 1
    while count:
        text, count = re.subn(r"\{[^{}]*\}", "", text)
    return text


def _indented_blocks(lines: list[str], row: int) -> Iterator[Block]:
    """Yield the blocks around a line, innermost first. An item of a list is a block, and so is a `[section]`."""
    while row >= 0:
        indent = _indent_of(lines[row])
        above, header_row = _entries_above(lines, row, indent)
        entries = [lines[row], *above, *_entries_below(lines, row, indent)]
        yield Block(lines[header_row][:300] if header_row >= 0 else "", [_own_part(entry) for entry in entries])
        if header_row >= 0 and _is_section(lines[header_row]):
            return
        row = header_row


def _entries_above(lines: list[str], row: int, indent: int) -> tuple[list[str], int]:
    """Return the block's entries before the row, and its header's row, which is -1 if it has none in reach."""
    entries: list[str] = []
    is_complete = _starts_item(lines[row])
    for number in range(row - 1, max(row - REACH, -1), -1):
        line = lines[number]
        if not line.strip():
            continue
        if _indent_of(line) < indent or _is_section(line):
            return entries, number
        if _indent_of(line) == indent and not is_complete:
            entries.append(line)
            is_complete = _starts_item(line)
    return entries, -1


def _entries_below(lines: list[str], row: int, indent: int) -> Iterator[str]:
    for line in filter(str.strip, lines[row + 1 : row + REACH]):
        if _indent_of(line) < indent or _is_section(line) or (_indent_of(line) == indent and _starts_item(line)):
            return
        if _indent_of(line) == indent:
            yield line


def _own_part(entry: str) -> str:
    """Leave out what an entry has in braces, which is a block of its own."""
    return _without_closed_braces(entry[:1000].replace("${", "$(")).partition("{")[0]


def _indent_of(line: str) -> int:
    """Return where a line's content starts. The dash of a list's item counts as a space."""
    return len(line) - len(line.lstrip(" \t-"))


def _starts_item(line: str) -> bool:
    return line.lstrip().startswith("- ")


def _is_section(line: str) -> bool:
    return line.startswith("[") and line.rstrip().endswith("]")
