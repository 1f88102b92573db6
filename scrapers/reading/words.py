"""Spelling that carries no meaning: case, quotes, contractions, numbers as words, and synonyms."""

import re
from collections import defaultdict
from functools import cache, lru_cache

# For each expression; a little more than the page has sentences.
_REMEMBERED = 1500

_STRAIGHT = str.maketrans("‘’‚′“”„‐‑−\u00a0", "''''\"\"\"--- ")
_CONTRACTIONS = (
    (r"\bcan't\b|\bcannot\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\b(it|that|there|what|here|who)'s\b", r"\1 is"),
    (r"\bsub[ -]agent", "subagent"),
    (r"\bfront[ -]matter", "frontmatter"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
)
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = {word: n for n, word in enumerate(_UNITS)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_SMALL = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_UNITS[1:10])})\b)?|{'|'.join(_UNITS)})\b"
_NUMBER = rf"\b(?:(?:{_SMALL}|a) (?:{'|'.join(_SCALES)})\b(?: (?:and )?{_SMALL}(?: hundred\b)?)?|{_SMALL})"

_LEFT_UNSET = r"(?:omit|unset|left (?:unset|out|blank|empty)|not (?:set|specif|configur|given|provid)|absent|missing)"
# Applied in order, to folded text. Rules are written against the right-hand words.
_SYNONYMS = (
    (r"\b(?:main|parent|primary|top-level|calling|invoking)[ -](?:conversation|session|thread|chat)s?\b", "parent"),
    (
        r"\bthe (?:conversation|session) that (?:start|spawn|launch|invok|call|creat|delegat)\w* (?:to )?(?:it|them)",
        "parent",
    ),
    (r"\b(?:your|the|its|their) parent\b", "parent"),
    (r"\b(an? )?subagents? (?:that (?:is|are) not|other than) (?:a )?forks?", r"\1non-fork subagent"),
    (r"\b(?:child|delegated|helper) agent", "subagent"),
    (r"\b(?:with|given) no(?:thing| \w+)? (?:else )?(?:configur\w+|settings?|set|specified)\b", "by default"),
    (r"\bwithout (?:any |further |extra )*(?:configur\w+|setup)\b|\bout of the box\b|\bas standard\b", "by default"),
    (r"\b(?:unless|until) (?:[\w']+ ){1,4}(?:otherwise|something else|differently)\b", "by default"),
    (
        r"\b(?:unless|until) you (?:\w+ )?(?:change|configure|override|raise|"
        r"adjust)(?: (?:it|this|that|the \w+))?(?=[,.]|$)",
        "by default",
    ),
    (r"\bunless you (?:(?:turn|switch) it o(?:n|ff)|(?:en|dis)able it)(?=[,.]|$)", "by default"),
    (r"\b(?:if|when) you (?:do not|have not) (?:change|configure|set)d? anything\b", "by default"),
    (
        r"\b(?:if|when) (?:you (?:have )?(?:configure|change|set)d? nothing|nothing is (?:configured|set))\b",
        "by default",
    ),
    (rf"\b(?:if|when) (?:it is |the field is )?{_LEFT_UNSET}\w*", "by default"),
    (r"\b(?:if|when) you (?:omit (?:it|the field)|leave (?:it|the field) (?:unset|out|blank))", "by default"),
    (r"\b(?:normally|ordinarily|absent (?:any |other )*configuration|in the default configuration)\b", "by default"),
    (
        r"\bat (?:the same|any(?: 1| given)?|a|1) (?:time|moment)\b|\bat once\b|\bin parallel\b|\bside by side\b",
        "concurrently",
    ),
    (r"\bsimultaneous", "concurrent"),
    (r"\bno longer\b|\bnot any ?more\b", "not"),
    (r"\bnot only\b", "both"),
)


@cache
def pattern(expression: str) -> re.Pattern[str]:
    """Compiled on first use, so that a command that reads no page pays nothing."""
    return re.compile(expression)


_answers: dict[str, dict[str, bool]] = defaultdict(dict)


def has(expression: str, text: str) -> bool:
    """Remembered, because neighbouring versions of a page share nearly all their sentences."""
    answers = _answers[expression]
    answer = answers.get(text)
    if answer is None:
        if len(answers) >= _REMEMBERED:
            answers.clear()
        answer = answers[text] = pattern(expression).search(text) is not None
    return answer


def straighten(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Lower case, no backticks, contractions spelled out, numbers in digits."""
    text = straighten(text).replace("`", "").lower()
    for expression, replacement in _CONTRACTIONS:
        text = pattern(expression).sub(replacement, text)
    return pattern(_NUMBER).sub(_digits, text)


@lru_cache(maxsize=4096)
def gist(text: str) -> str:
    """Folded text with one wording for each thing that the page says in many."""
    text = fold(text)
    for expression, replacement in _SYNONYMS:
        text = pattern(expression).sub(replacement, text)
    return text


def _digits(match: re.Match[str]) -> str:
    total = current = 0
    for word in re.split("[ -]", match[0]):
        if word in _SCALES:
            total, current = total + (current or 1) * _SCALES[word], 0
        else:
            current += _NUMBERS.get(word, 0)
    return str(total + current)
