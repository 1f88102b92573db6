"""Finds the version numbers that a file gives for Claude Code or its SDK.

A number is theirs if their name leads to it on its line, if it is the value of a variable that is used as their
version, or if its key is a plain `version` in a block or a file that has their name.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from service.agents.pins.net.names import VERSION_WORDS, Name, name_of_whole, names_in, words_of
from service.agents.pins.net.owners import REACH, owner_of
from service.agents.pins.net.prose import split_comments

# Two parts are a version only after an operator, and the action is also pinned by its commit.
_NUMBER = re.compile(
    r"(?<![\d.])\d{1,3}\.\d{1,3}(?:\.\d{1,6}|(?<=[@^~=]\d\.\d))(?!\.?\d)|(?<=action@)[0-9a-f]{40}",
)
# As shells, make, templates and format strings write one, or the file that `$(cat …)` reads.
_VARIABLE = re.compile(r"\$\((?:cat |< ?)([\w./-]+)|(?:\$[{(]*|[#%]?\{+)\s*(?:[\w-]*\.)*([A-Za-z_][\w-]*)")
# What stands between a key and the value that it has unless a variable is set.
_FALLBACK = re.compile(r"""\$\{\w+:?[-=]|[\w.]+\s*(?:\|\||\?\?|\bor\b)|[\w.]+\(\s*["']\w+["']\s*,""")
_INSTALLER = re.compile(r"claude\.ai/install\.\w+[^;&@=]*$")
_NPM_FILE = re.compile(r"package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(?:yarn|bun)\.lock")
_MAX_LEAD = 300


class Mention(NamedTuple):
    line: int
    number: str


class _File(NamedTuple):
    path: PurePath
    # Each line's code, and its comment.
    lines: list[str]
    comments: list[str]
    variables: set[str]

    def takes(self, name: Name, number: str) -> bool:
        """Whether the number can be the named product's. In npm's files, `claude` alone is another package."""
        if name.is_bare and not name.says_version and _NPM_FILE.fullmatch(self.path.name):
            return False
        return name.takes(number)


def mentions_in(path: PurePath, text: str, variables: Collection[str] = ()) -> list[Mention]:
    """Return a file's mentions. `variables` are those that other files use as the version, and the files they read."""
    is_named = path.name in variables or _name_in_path(path) is not None
    if not (is_named or _cue(variables).search(text)):
        return []
    code, comments = split_comments(text)
    lines = _with_continuations(code)
    file = _File(path, lines, comments, {*variables, *variables_in(lines)})
    rows = range(len(lines)) if is_named else _rows_in_reach(text, file.variables)
    numbers = ((row, found) for row in rows for found in _NUMBER.finditer(lines[row]))
    return [Mention(row + 1, found[0]) for row, found in numbers if _is_theirs(found, row, file)]


def variables_in(lines: Iterable[str]) -> Iterator[str]:
    """Yield the variables that stand where the product's version does, and the files that are read there."""
    for line in lines:
        if "claude" in line.lower():
            for found in _VARIABLE.finditer(line):
                lead = _lead_of(found)
                name = _name_leading_to(lead)
                # After a bare name, a variable is more often an argument or a path.
                if name and (not name.is_bare or name.says_version or _INSTALLER.search(lead)):
                    yield PurePath(found[1]).name if found[1] else found[2]


def is_plain_key(key: str) -> bool:
    """Whether a key says that it holds a version, and not whose."""
    return words_of(key) <= VERSION_WORDS


def _is_theirs(found: re.Match[str], row: int, file: _File) -> bool:
    number, lead = found[0], _lead_of(found)
    if name := _name_leading_to(lead):
        return file.takes(name, number) and not _is_sentence(name, found.string[found.end() : found.end() + 10])
    is_under_comment = row > 0 and not file.lines[row - 1].strip()
    comment = file.comments[row] or (file.comments[row - 1] if is_under_comment else "")
    # Renovate's users say in a comment whose version the next line has.
    if dependency := re.search(r"depName=(\S+)", comment):
        name = name_of_whole(dependency[1])
        return name is not None and name.takes(number)
    key = _key_before(lead)
    if not is_plain_key(key):
        return key in file.variables

    owner = owner_of(file.lines, row, found.start())
    name = owner.name or name_of_whole(comment[:_MAX_LEAD])
    if name is None and owner.is_top_level:
        name = _name_in_path(file.path)
    if name and file.takes(name, number):
        return True
    if owner.is_other and key == "version":
        return False
    return not file.variables.isdisjoint((key, *owner.headers, file.path.name))


def _name_leading_to(lead: str) -> Name | None:
    """Return the name that a value follows, if nothing else is named between them."""
    names = list(names_in(lead))
    if not names:
        return None
    if _INSTALLER.search(lead):
        return names[-1]
    name = names[-1]
    between = _FALLBACK.sub("", re.sub(r"^\[[\w,]*\]", "", lead[name.end :]))
    if re.search(r""",\s*["']?\w+["']?\s*[:=]""", between):
        # The next entry of a table has begun.
        return None
    if words_of(between) <= VERSION_WORDS | {"install", "str", "string"}:
        return name
    is_its_assignment = re.fullmatch(r"""["'\]]*\s*(?::\s*[\w&\[\]]+\s*)?[:?]?=[^=@:,;]*""", between)
    return name if name.says_version and is_its_assignment else None


def _is_sentence(name: Name, rest: str) -> bool:
    """Whether the name and the number are words of a sentence, as in a message or a docstring."""
    is_spaced = re.match(r" (?!\s*[:=?]|-)", name.text[name.end :])
    if not is_spaced or name.says_version or _INSTALLER.search(name.text):
        return False
    is_capitalised = re.fullmatch(r"Claude(?: \w+)*", name.text[name.start : name.end])
    return bool(is_capitalised or re.match(r"[.,;:)+]* [A-Za-z(]", rest))


def _lead_of(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _MAX_LEAD) : found.start()]


def _key_before(lead: str) -> str:
    """Return the last word before a value. It is empty for a value that stands alone."""
    words = re.findall(r"[A-Za-z_][\w-]*", _FALLBACK.sub("", lead.removesuffix("v")))
    return words[-1] if words else ""


def _name_in_path(path: PurePath) -> Name | None:
    """Return the product if the file is named after it, or lies in a folder that is."""
    of_folder = name_of_whole(path.parent.name)
    return name_of_whole(path.name.lstrip(".")) or (of_folder if of_folder and not of_folder.is_bare else None)


def _with_continuations(lines: list[str]) -> list[str]:
    """Put in front of each continued line the end of the one before it, as far as that has no number of its own."""
    joined = lines[:1]
    for line in lines[1:]:
        previous = joined[-1].rstrip()
        is_continued = previous.endswith("\\") and not _NUMBER.search(previous[-_MAX_LEAD:])
        joined.append(f"{previous[-_MAX_LEAD:-1]} {line.lstrip()}" if is_continued else line)
    return joined


def _rows_in_reach(text: str, variables: Collection[str]) -> list[int]:
    """Return the rows near a name or a variable, so that the rest of a long lock file costs nothing."""
    cue, lines = _cue(variables), text.split("\n")
    cued = (row for row, line in enumerate(lines) if cue.search(line))
    return sorted({near for row in cued for near in range(max(0, row - REACH), min(len(lines), row + REACH))})


def _cue(variables: Collection[str]) -> re.Pattern[str]:
    return re.compile("|".join(["(?i:claude)|requiredMaximum", *map(re.escape, variables)]))
