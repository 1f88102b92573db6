"""Finds the version numbers that a file gives for Claude Code or its SDK."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from service.agents.pins.net import leads
from service.agents.pins.net.names import (
    Name,
    is_like_a_release,
    is_plain_key,
    is_telling,
    name_of_whole,
    names_in,
    names_nothing_else,
)
from service.agents.pins.net.owners import REACH, Owner, owner_of
from service.agents.pins.net.prose import split_comments
from service.agents.pins.net.variables import Variables, variables_in

# Two parts are a version only after an operator, and the action is also pinned by its commit.
_NUMBER = re.compile(r"(?<![\d.])\d{1,3}\.\d{1,3}(?:\.\d{1,6}|(?<=[@^~=]\d\.\d))(?!\.?\d)|(?<=action@)[0-9a-f]{40}")
_NPM_FILE = re.compile(r"package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(?:yarn|bun)\.lock")


class Mention(NamedTuple):
    line: int
    number: str
    # False if only the number's shape and its neighbourhood speak for it.
    is_sure: bool = True


def changed_numbers(old: str, new: str) -> set[str]:
    """Return the version numbers, anyone's, on the lines that differ between two texts."""
    before, after = Counter(old.split("\n")), Counter(new.split("\n"))
    return set(_NUMBER.findall("\n".join((before - after) + (after - before))))


def mentions_in(path: PurePath, text: str, numbers: set[str], shared: Variables) -> list[Mention]:
    """Return a file's mentions of these numbers. `shared` has the variables that any file uses as the version."""
    if not (_is_named(path, shared) or _cue(shared).search(text)):
        return []
    code, comments = split_comments(text)
    return _File(path, _with_continuations(code), comments, shared).mentions(numbers)


@dataclass(frozen=True)
class _File:
    path: PurePath
    # Each line's code, and its comment.
    lines: list[str]
    comments: list[str]
    shared: Variables

    def mentions(self, numbers: set[str]) -> list[Mention]:
        mentions = []
        for row in self._rows_in_reach():
            for found in _NUMBER.finditer(self.lines[row]):
                if found[0] not in numbers:
                    continue
                is_theirs = self._is_theirs(found, row)
                if is_theirs or (is_theirs is None and self._may_be_theirs(found, row)):
                    mentions.append(Mention(row + 1, found[0], is_sure=bool(is_theirs)))
        return mentions

    def _is_theirs(self, found: re.Match[str], row: int) -> bool | None:
        """Whether a number is theirs, by its line, its comment, its block or its variable. None if those don't say."""
        number, lead, comment = found[0], leads.lead_of(found), self._comment_on(row)
        if name := leads.name_leading_to(lead):
            return self._takes(name, number) and not leads.is_sentence(name, found)
        # Renovate's users say in a comment whose version the next line has.
        if dependency := re.search(r"depName=(\S+)", comment):
            return self._takes(name_of_whole(dependency[1]), number)
        key = leads.key_before(lead)
        if not is_plain_key(key):
            return self._is_value_of(key, number) or None

        owner = owner_of(self.lines, row, found.start())
        name = owner.name or name_of_whole(comment) or (_name_in_path(self.path) if owner.is_top_level else None)
        if self._takes(name, number):
            return True
        if owner.is_other and key == "version":
            return False
        is_handed_on = "--build-arg" in lead or owner.is_input
        keys = (key, *owner.headers)
        is_variable = any(self._is_value_of(own, number, is_handed_on=is_handed_on) for own in keys)
        return is_variable or self._takes(self.shared.get(self.path.name), number) or None

    def _may_be_theirs(self, found: re.Match[str], row: int) -> bool:
        """Whether a number that looks like a release stands near the name, and nothing says that it is another's."""
        if not (is_telling(found[0]) and self._may_hide_one) or leads.is_followed_by_words(found):
            return False
        lead = leads.lead_of(found)
        if not leads.is_bound(lead) and any(names_in(lead)):
            return True
        if not names_nothing_else(leads.key_before(lead)):
            return False
        return not leads.is_bound(lead) or _may_own(owner_of(self.lines, row, found.start()))

    def _is_value_of(self, key: str, number: str, *, is_handed_on: bool = False) -> bool:
        """Whether the key is a variable that is used as the version, here or in another file."""
        if self._takes(self._variables.get(key), number):
            return True
        name = self.shared.get(key)
        # Any file may have a plain `VERSION` of its own.
        if name is None or (is_plain_key(key) and not is_handed_on):
            return False
        return name.is_carrier or is_like_a_release(number)

    def _takes(self, name: Name | None, number: str) -> bool:
        """Whether the number can be the named product's. In npm's files, `claude` alone is another package."""
        if name is None or (name.is_bare and not name.says_version and _NPM_FILE.fullmatch(self.path.name)):
            return False
        return name.takes(number)

    def _comment_on(self, row: int) -> str:
        above = self.comments[row - 1] if row > 0 and not self.lines[row - 1].strip() else ""
        return (self.comments[row] or above)[: leads.MAX_LEAD]

    def _rows_in_reach(self) -> list[int]:
        """Return the rows near a name or a variable, so that the rest of a long lock file costs nothing."""
        rows = range(len(self.lines))
        if _is_named(self.path, self.shared):
            return list(rows)
        cue = _cue(self.shared | self._variables)
        cued = (row for row in rows if cue.search(self.lines[row]) or cue.search(self.comments[row]))
        return sorted({near for row in cued for near in rows[max(0, row - REACH) : row + REACH]})

    @cached_property
    def _variables(self) -> Variables:
        return variables_in(self.lines)

    @cached_property
    def _may_hide_one(self) -> bool:
        """Whether the file speaks of Claude, and so may give its version in a way that nobody has foreseen."""
        if _NPM_FILE.fullmatch(self.path.name):
            # There, every version has its package's name.
            return False
        return _has_claude_in_path(self.path) or any("claude" in line.lower() for line in self.lines)


def _may_own(owner: Owner) -> bool:
    """Whether the block around a number leaves it open that it is the product's."""
    return not owner.is_other and names_nothing_else(owner.nearest_key)


def _is_named(path: PurePath, shared: Variables) -> bool:
    return path.name in shared or _has_claude_in_path(path)


def _has_claude_in_path(path: PurePath) -> bool:
    """`.claude` and `.claude-plugin` hold a project's own files, and don't count."""
    return "claude" in path.name.lower() or any("claude" in name.lower() and name[0] != "." for name in path.parts)


def _name_in_path(path: PurePath) -> Name | None:
    """Return the product if the file is named after it, or lies in a folder that is."""
    of_folder = name_of_whole(path.parent.name)
    if of_folder and (of_folder.is_bare or of_folder.is_carrier):
        # A wrapper's folder is often called so.
        of_folder = None
    return name_of_whole(path.name.lstrip(".")) or of_folder


def _with_continuations(lines: list[str]) -> list[str]:
    """Put in front of each continued line the end of the one before it, as far as that has no number of its own."""
    joined = lines[:1]
    for line in lines[1:]:
        previous = joined[-1].rstrip()[-leads.MAX_LEAD :]
        is_continued = previous.endswith("\\") and not _NUMBER.search(previous)
        joined.append(f"{previous[:-1]} {line.lstrip()}" if is_continued else line)
    return joined


def _cue(variables: Variables) -> re.Pattern[str]:
    return re.compile("|".join(["(?i:claude)|requiredMaximum", *map(re.escape, variables)]))
