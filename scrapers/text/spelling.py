"""Takes out of text the spelling that carries no meaning: case, quotes, contractions and numbers as words."""

import re
import unicodedata

from scrapers.text.patterns import pattern
from scrapers.text.remembering import remembered

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_STRAIGHT = str.maketrans("‘’‚′“”„‐‑−\u00a0", "''''\"\"\"--- ")
_CONTRACTIONS = (
    (r"\bcan't\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\b(it|that|there|what|here|who)'s\b", r"\1 is"),
)
_SPELLINGS = (
    (r"cannot\b", "can not"),
    (r"sub[ -]agent", "subagent"),
    (r"front[ -]matter", "frontmatter"),
    (r",(?<=\d,)(?=\d{3}\b)", ""),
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


def tidy(text: str) -> str:
    """Return the text as one line, without invisible characters."""
    visible = _INVISIBLE.sub("", _CONTROL.sub(" ", text))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def straighten(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


@remembered(4096)
def fold(text: str) -> str:
    """Return the text in lower case, with no backticks, contractions spelled out and numbers in digits."""
    text = straighten(text).replace("`", "").lower()
    for expression, replacement in _CONTRACTIONS + _SPELLINGS if "'" in text else _SPELLINGS:
        text = pattern(expression).sub(replacement, text)
    return pattern(_NUMBER).sub(_digits, text)


def _digits(match: re.Match[str]) -> str:
    total = current = 0
    for word in re.split("[ -]", match[0]):
        if word in _SCALES:
            total, current = total + (current or 1) * _SCALES[word], 0
        else:
            current += _NUMBERS.get(word, 0)
    return str(total + current)
