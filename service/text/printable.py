"""Keeps text from pages, files and their names from steering a terminal, a CI log or a Markdown reader."""

import re

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub's runner and Azure's take these for commands.
_CI_COMMAND = re.compile(r":(?=:[\w-]+(?: [^:]*)?::)|^\s*:(?=:)|#(?=#(?:vso)?\[)")
_INLINE_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![a-z])_|_(?![a-z])")
_STARTS_BLOCK = re.compile(r"^(\s*|\s*\d+(?=[.)] ))([#+=-]|(?<=\d)[.)])")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Spell out the control characters."""
    return _UNSAFE.sub(lambda match: "\n" if keep_lines and match[0] == "\n" else ascii(match[0])[1:-1], text)


def for_logs(text: str) -> str:
    """Make text printable, and put an invisible space into whatever a CI runner would take for a command."""
    text = printable(text)
    return _CI_COMMAND.sub("\\g<0>\u200b", text) if "::" in text or "##" in text else text


def as_markdown(text: str) -> str:
    """Escape text so that it stays text in Markdown, and in a table's cell. It mentions nobody."""
    plain = _STARTS_BLOCK.sub(r"\1\\\2", _INLINE_MARKUP.sub(r"\\\g<0>", for_logs(text)))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@\u200b")
