"""Finds the names in a sentence and puts them in backticks, so that reading does not depend on markup."""

import re
from itertools import cycle

from scrapers.text.patterns import pattern, phrase
from scrapers.text.remembering import remembered
from scrapers.text.spelling import straighten

SEPARATOR = phrase(
    r"(?:[,;] (?:(?:and|or|nor|plus|as well as|along with) )?| (?:and|or|nor|plus|as well as|along with|&) | ?/ ?)",
    ", as well as ",
)

_WORD = phrase(r"(?:`[^`]+`|(?<![\w`./-])[A-Za-z][\w-]*(?![\w`/'-]|\.\w))", "Read")
_RUN = phrase(
    rf"{_WORD}(?:(?:{SEPARATOR}{_WORD})+|(?= (?:tool|field|alias|mode)\b))|(?=[A-Z]){_WORD}|`[^`]+`", "Read and Bash"
)
_NO_ENGLISH_WORD = phrase(
    r"(?<![\w`./~-])(?!macOS)(?:[A-Za-z][a-z]+[A-Z][A-Za-z]*|[a-z]+(?:_[a-z]+)+)(?![\w`(/-]|\.\w)", "WebFetch"
)
_ORDINARY = frozenset(
    """a additionally all also an and any because both but by claude code currently each every finally first for
    however if in instead it likewise mcp neither next no none nor note now on only or other otherwise second so some
    subagent subagents that the their then these they this those to today unless what when which while with yes
    you""".split()
)


def is_ordinary(word: str) -> bool:
    return word.lower() in _ORDINARY


def mark_names(text: str, vocabulary: frozenset[str]) -> str:
    """Put the names of a text in backticks. `vocabulary` holds the words that the page uses as names elsewhere."""
    return _marked(text, vocabulary.intersection(pattern(r"[A-Za-z][\w-]*").findall(straighten(text))))


@remembered(2048)
def _marked(text: str, vocabulary: frozenset[str]) -> str:
    pieces = straighten(text).split("`")
    for index, piece in enumerate(pieces):
        if index % 2:
            # No clause ends inside code.
            pieces[index] = piece.strip("'\"").replace(" ", "\u00a0")
        else:
            piece = pattern(r"(?<!\w)[\"']([A-Za-z]\w*)[\"'](?!\w)").sub(r"`\1`", piece)
            pieces[index] = pattern(_NO_ENGLISH_WORD).sub(r"`\g<0>`", piece)
    text = "`".join(pieces)
    return pattern(_RUN).sub(lambda run: _mark_run(run, vocabulary), text)


def _mark_run(run: re.Match[str], vocabulary: frozenset[str]) -> str:
    """Mark the names in a run of words joined by commas and "and". A likely name is one if it has company."""
    if run[0].count("`") == 2 and run[0][0] == run[0][-1] == "`":
        return run[0]
    parts = _split_run(run[0])
    words = parts[::2]
    following = run.string[run.end() : run.end() + 8]
    if len(words) == 1:
        return f"`{run[0]}`" if run[0] in vocabulary and not is_ordinary(run[0]) else run[0]
    fills_list = run.string.endswith((": ", "("), 0, run.start()) and following[:1] in {"", ".", ")", ","}
    likely = [_is_likely(word, fills_list) for word in words]
    if run.start() == 0 and parts[1] == ", " and len(words) == 2:
        likely[0] = likely[0] and (words[0] in vocabulary or words[0].startswith("`"))
    for index, word in enumerate(words):
        if likely[index] and any(likely[max(index - 1, 0) : index] + likely[index + 1 : index + 2]):
            parts[2 * index] = f"`{word.strip('`')}`"
    return "".join(parts)


def _split_run(run: str) -> list[str]:
    """Split a run into words and separators, alternating."""
    parts: list[str] = []
    position = 0
    for expression in cycle((_WORD, SEPARATOR)):
        match = pattern(expression).match(run, position)
        if match is None:
            break
        parts.append(match[0])
        position = match.end()
    parts[-1] += run[position:]
    return parts


def _is_likely(word: str, fills_list: bool) -> bool:
    if word.startswith("`"):
        return True
    return not is_ordinary(word) and (fills_list or word[0].isupper() or "-" in word)
