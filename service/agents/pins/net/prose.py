"""Prose installs nothing, whether it is a file of its own or a comment."""

import re
from pathlib import PurePath

_SUFFIXES = {".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".asciidoc", ".org", ".tex", ".html", ".htm", ".svg"}
_PLAIN_TEXT = re.compile(
    r"(?i)(?:^|/)(?:(?:readme|change|history|news|notes|release|notice|licen[cs]e|llms)[^/]*|docs?/.*)$"
)
_COMMENT = re.compile(r"^\s*(?:--\s|;|/?\*(?:\s|\*|$)|<!--|#(?!!)|//)|\s(?:#\s|//\s|/\*\s|<!--)")
# A Python script lists what it needs in a comment of this form.
_SCRIPT_METADATA = re.compile(r"(?m)^# /// script\n(?:#.*\n)+?# ///$")


def is_prose(path: PurePath) -> bool:
    """Whether a file, named from the repository's root, is written for people."""
    suffix = path.suffix.lower()
    return suffix in _SUFFIXES or (suffix in {"", ".txt"} and _is_plain_prose(path))


def split_comments(text: str) -> tuple[list[str], list[str]]:
    """Return each line without its comment, and each line's comment."""
    code, comments = [], []
    for line in _SCRIPT_METADATA.sub(lambda block: block[0].replace("\n#", "\n "), text).split("\n"):
        comment = _COMMENT.search(line)
        cut = comment.start() if comment else len(line)
        code.append(line[:cut])
        comments.append(line[cut:])
    return code, comments


def _is_plain_prose(path: PurePath) -> bool:
    return bool(_PLAIN_TEXT.search(path.as_posix())) and not re.search("requirements|[Dd]ockerfile|Makefile", path.name)
