"""Prose installs nothing, whether it is a file of its own or a comment."""

import re
from pathlib import PurePath

_SUFFIXES = {".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".asciidoc", ".org", ".tex", ".html", ".htm", ".svg"}
_PROSE_NAME = re.compile(r"(?i)readme|change(?:s|log)|history|news|notes|notice|licen[cs]e|llms(?:-full)?|install")
_COMMENT = re.compile(r"^\s*(?:/\*|\*(?:\s+[^\s*\d]|\s*$)|<!--|#(?!!)|//|REM\s)|\s(?:#\s|//\s|/\*\s|<!--)")
# A Python script lists what it needs in a comment of this form.
_SCRIPT_METADATA = re.compile(r"(?m)^# /// script\n(?:#.*\n)+?# ///$")


def is_prose(path: PurePath) -> bool:
    """Whether a file, named from the repository's root, is written for people."""
    suffix = path.suffix.lower()
    if suffix == ".txt":
        is_documentation = not {"doc", "docs"}.isdisjoint(path.parts) and "requirements" not in path.name
        return is_documentation or bool(_PROSE_NAME.fullmatch(path.stem))
    if not suffix:
        # In small letters, such a name is a script's.
        return path.name.isupper() and bool(_PROSE_NAME.fullmatch(path.name))
    return suffix in _SUFFIXES


def split_comments(text: str) -> tuple[list[str], list[str]]:
    """Return each line without its comment, and each line's comment."""
    code, comments = [], []
    for line in _SCRIPT_METADATA.sub(lambda block: block[0].replace("\n#", "\n "), text).split("\n"):
        comment = _COMMENT.search(line)
        cut = comment.start() if comment else len(line)
        code.append(line[:cut])
        comments.append(line[cut:])
    return code, comments
