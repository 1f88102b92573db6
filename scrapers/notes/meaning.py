"""Tells an edit of a release note that only rewords it from one that makes it say something else.

Free wording has too many synonyms to compare. So two notes are compared by their *marks*: the names, the amounts, and
the words that choose one of a few alternatives, such as the background or the foreground.
"""

import re
from difflib import SequenceMatcher

from scrapers.notes.moves import moves_a_rule
from scrapers.page.reading.lexicon import stems
from scrapers.text.patterns import occurs, pattern
from scrapers.text.spelling import fold, straighten

# The share of the shorter note's words that both must have, for one to be an edit of the other.
_ALIKE = 0.4
# How much of a name's spelling the mending of a typo leaves.
_SAME_BUT_FOR_A_TYPO = 0.9

# Each entry is a choice. Its alternatives are patterns, and the words of one pattern mean the same.
# These say whom or what a note is about, so it also matters where one is only added or dropped.
_QUALIFIERS = (
    (r"background\w*|asynchronous(?:ly)?|async", "foreground|synchronous(?:ly)?"),
    ("haiku", "sonnet", "opus"),
    ("plugins?", "managed|enterprise", "built-in", "headless|non-interactive", "(?<!non-)interactive"),
)
_CHOICES = (
    ("low", "medium", "high", "xhigh"),
    ("project|repo(?:sitory)?", "user|personal", "plugins?", "managed|enterprise", "local", "built-in", "custom"),
    ("parent|caller", "main|top-level", "child(?:ren)?|own"),
    ("always|all|every|any", "sometimes|some|most"),
    ("default", "maximum|max"),
    ("and", "or"),
    ("subagents?", "teammates?", "fork(?:s|ed)?", "skills?", "workflows?"),
    (
        "(?:per|each|a|every) session|per-session",
        "(?:per|each|a|every) turn|per-turn",
        "(?:per|each|a) (?:message|day)",
    ),
    ("tokens?", "characters?|chars", "lines?", "turns", "[kmg]b"),
    (r"rais\w+|increas\w+|bump\w*|doubl\w+|up from|higher", r"lower\w*|decreas\w+|reduc\w+|halv\w+|down from|cut"),
    ("at most|up to|maximum|max", "at least|minimum"),
    ("before", "after"),
    ("first", "last"),
    (r"at once|at a time|concurrent\w*|simultaneous\w*|parallel", "in total|per session|overall"),
    ("whole|full|entire", r"summar\w+|partial|part"),
    ("stricter|strictest", "looser|loosest"),
    ("inside|within", "outside"),
    ("closest|nearest", "farthest|outermost"),
    ("both", "either"),
    ("opt[- ]in", "opt[- ]out"),
    (r"must|requir\w+", r"may|can|optional\w*"),
    (r"deprecat\w+", r"remov\w+|delet\w+|drop\w*", r"add(?:s|ed)?"),
    (r"queu\w+|wait\w*", r"reject\w*|refus\w+|fail\w*|den(?:y|ies|ied)", r"approv\w+|accept\w*", r"ask\w*|prompts?"),
    (r"(?:keep|kept|retain|continu|surviv|preserv)\w*", r"(?:cancel|stop|kill|discard|delet|remov|terminat)\w*"),
    (r"sends?|sent", r"receiv\w+"),
    (r"read\w*", r"writ\w+|edit\w*"),
)
# Words that turn a statement round. Two of them cancel.
_DENIES = (
    r"\b(?:not|no|never|without|unless|(?<!cut )off|unavailable|unable|unlimited|los[et]s?|"
    r"(?:disabl|skip|omit|exclud|exempt|ignor|withh[eo]ld|den[iy]|prevent|block|remov)\w*)\b"
)
# Words that narrow a statement. One that comes or goes changes whom it is about.
_NARROWS = r"\b(?:only|except|other than|solely|exclusively)\b"
_RANKS = r"\b(?:(?:precedence|priority) over|overrid(?:e|es|ing)|wins? over|outranks?|beats?|then|before|ahead of)\b"
_SECONDS = {
    **dict.fromkeys(("ms", "millisecond"), 0.001),
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
}
_AMOUNT = rf"(?<![\w.#])(\d{{1,12}}(?:\.\d+)*)(k\b)?(?:[ -]?({'|'.join(_SECONDS)})s?\b)?"
_FORMER = r"\b(?:from|was|were|previously|formerly|instead of|rather than) (?:the |an? )?([\w.-]+)"


def is_edit(old: str, new: str) -> bool:
    """Whether the two have enough words in common to be one note."""
    before, after = (set(stems(fold(note).replace("-", " "))) for note in (old, new))
    return len(before & after) >= _ALIKE * min(len(before), len(after))


def is_rewording(old: str, new: str) -> bool:
    """Whether the new note says what the old one did."""
    old, new = _without_links(old), _without_links(new)
    before, after = _plain(old), _plain(new)
    return (
        is_edit(old, new)
        and not (_has_other_names(old, after) or _has_other_names(new, before))
        and _amounts(before) == _amounts(after)
        and _is_denied(before) == _is_denied(after)
        and occurs(_NARROWS, before) == occurs(_NARROWS, after)
        and all(set(_chosen(choice, before)) == set(_chosen(choice, after)) for choice in _QUALIFIERS)
        and not _adds_a_rule(before, after)
        and not any(_chooses_otherwise(choice, before, after) for choice in (*_QUALIFIERS, *_CHOICES))
        and not _is_reordered(before, after)
    )


def _without_links(note: str) -> str:
    return re.sub(r"\]\([^)]*\)|https?://\S+|[\w/-]*#\d+|[*\[\]]", "", straighten(note))


def _plain(note: str) -> str:
    """Return the note folded, with the phrases that only look like a denial put otherwise."""
    return re.sub(r"\b(?:no|not) more than\b", "at most", fold(note))


def _has_other_names(note: str, other: str) -> bool:
    """Whether the note names a tool, a field or a product that the other, which is folded, does not."""
    in_code = (word for code in re.findall(r"`([^`]+)`", note) for word in re.findall(r"[\w~./-]*\w", code))
    coined = re.findall(r"\b(?:[A-Za-z]*[a-z][A-Z]\w*|[A-Z]+_\w+|\w+\+\w+)", note)
    capitalised = re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b(?<!Claude)(?<!Code)|^(?:Explore|Plan)\b", note)
    words = re.findall(r"[\w~./-]*\w", other)
    names = (fold(name) for name in (*in_code, *coined, *capitalised))
    return any(name not in other and not any(_is_typo(name, word) for word in words) for name in names)


def _is_typo(name: str, word: str) -> bool:
    return name.isalpha() and SequenceMatcher(None, name, word).ratio() >= _SAME_BUT_FOR_A_TYPO


def _amounts(folded: str) -> set[str | float]:
    """Return its numbers, with times in seconds. A bare "1" is left out where it only stands for "a"."""
    amounts: set[str | float] = set()
    for number, thousands, unit in pattern(_AMOUNT).findall(re.sub(r"\b(?:the|this|that|each) 1\b", "", folded)):
        is_release = number.count(".") > 1
        amounts.add(number if is_release else float(number) * (1000 if thousands else 1) * _SECONDS.get(unit, 1))
    return amounts


def _is_denied(folded: str) -> bool:
    """Whether it is turned round."""
    return len(pattern(_DENIES).findall(folded)) % 2 == 1


def _chosen(choice: tuple[str, ...], folded: str) -> list[int]:
    """Return which alternatives the note names, in the order in which it first does."""
    found = (pattern(rf"\b(?:{alternative})\b").search(folded) for alternative in choice)
    return [index for _, index in sorted((match.start(), index) for index, match in enumerate(found) if match)]


def _chooses_otherwise(choice: tuple[str, ...], before: str, after: str) -> bool:
    """Whether one alternative has given way to another, or two have changed places in the same words."""
    old, new = _chosen(choice, before), _chosen(choice, after)
    if set(old) - set(new) and set(new) - set(old):
        return True
    in_other_order = old != new and set(old) == set(new)
    return in_other_order and _without(choice, before) == _without(choice, after)


def _without(choice: tuple[str, ...], folded: str) -> list[str]:
    return re.findall(r"\w+", pattern(rf"\b(?:{'|'.join(choice)})\b").sub("", folded))


def _adds_a_rule(before: str, after: str) -> bool:
    """Whether the new note is the old one and then a clause that moves a rule too."""
    old = before.rstrip(".")
    return after.startswith(old) and after[len(old) :].startswith((";", ". ")) and moves_a_rule(after[len(old) + 1 :])


def _is_reordered(before: str, after: str) -> bool:
    """Whether what wins and what loses, or the old value and the new one, have changed places."""
    old_former, new_former = (set(pattern(_FORMER).findall(text)) for text in (before, after))
    if old_former and new_former and old_former.isdisjoint(new_former):
        old_words, new_words = (set(re.findall(r"[\w.-]*\w", text)) for text in (before, after))
        return old_former <= new_words and new_former <= old_words
    old_sides, new_sides = (pattern(_RANKS).split(text, maxsplit=1) for text in (before, after))
    if len(old_sides) < 2 or len(new_sides) < 2:
        return False
    old_winner, old_loser, new_winner, new_loser = (set(stems(side)) for side in (*old_sides, *new_sides))
    return bool((old_winner - new_winner) & new_loser) and bool((new_winner - old_winner) & old_loser)
