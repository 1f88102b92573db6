"""Tells a release note that is new from one that was only corrected."""

import re

from scrapers.text.spelling import fold

# The share of the shorter note's words that both must have.
_ALIKE = 0.6


def is_correction(old: str, new: str) -> bool:
    """Whether the new note says what the old did. Another number or another name in code says something else."""
    before, after = fold(old), fold(new)
    if after.startswith(before.rstrip(".")):
        return True
    old_words, new_words = (set(re.findall(r"\w+", text)) for text in (before, after))
    is_alike = len(old_words & new_words) >= _ALIKE * min(len(old_words), len(new_words))
    old_names, new_names = _names_in(old), _names_in(new)
    return is_alike and (old_names <= new_names or new_names <= old_names) and _numbers(after) <= _numbers(before)


def _names_in(note: str) -> set[str]:
    return {*re.findall(r"\b[A-Za-z]*[a-z][A-Z]\w*", note), *re.findall(r"`([^`]+)`", note)}


def _numbers(folded: str) -> set[str]:
    return set(re.findall(r"\d+", folded))
