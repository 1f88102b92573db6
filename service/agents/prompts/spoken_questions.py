"""Whether an English line is the very question that the agent is to put to a person."""

from collections.abc import Sequence

from scrapers.text.patterns import has, pattern
from service.agents.prompts.addressees import ANOTHER_ADDRESSEE, PRODUCT_TALK, is_meant

# An agent would not put these to itself.
_TO_YOU = (
    r"\b(?:(?:would|do|did|can|could|are|will|have|should) you|your|"
    r"(?:should|shall|may|can) (?:i|we) (?:\w+ ){0,6}(?:or|proceed|continue)|(?:shall|may) i|want me to)\b[^?]*\?|"
    r"\b(?:proceed(?: \w+){0,3}|confirm|approve|is th(?:is|at) correct|sounds? good|looks? (?:good|right|correct))\?"
)
_OFFER = r"\b(?:(?:would|do) you (?:like|want|prefer)|(?:shall|may) i|want me to)\b[^?]*\?|\? [\[(]y/n"
_ABOUT_YOU = r"\byou (?:\w+ )?(?:want|need|prefer|like|expect|plan|using|trying)\b[^?]*\?"
_SAYS = r'\b(?:ask|say|present|prompt|offer|confirm|respond|reply|tell the user|clarify)\b[^"]{0,40}"'
_QUOTED = r'^(?:[^"]{0,40}[:→—] ?)?"'
# The user is speaking: "Can you check my code?", or a quotation that an arrow or the rest of a sentence follows.
_REQUEST = (
    r"\b(?:can|could|would|will) you (?!like|prefer|rather|tell|share|provide|clarify|confirm|give|describe)\w+|"
    r'\?" ?(?:→|->|(?!or |and |then )[a-z]+ [a-z])'
)
# Whose questions these are: the agent's own, the user's, or some for a report or a product.
_NOT_FOR_USER = (
    r"\b(?:yourself|self-(?:check|review|assess|verif|valid|reflect|eval|crit|test|question|audit)\w*|"
    r"checklist|criteria|consider|evaluate|rubric|triggers?|open questions|survey|"
    r"example (?:interaction|request|quer|use|prompt)\w*|"
    r"(?:users?|they|someone) (?:might |may )?(?:says?|asks?|requests?|input))\b|"
    r"^\W*(?:user|human|q\d*|input|request)\W*:"
)


def may_be_spoken(line: str) -> bool:
    """Whether a line with a question mark is worth a closer look."""
    return has(r"[\"“]|(?i:\b(?:you|me|i|y/n)\b)", line)


def says_to_ask(title: str) -> bool:
    """Whether the folded title of a spoken question is the order to ask it."""
    return has(r"\bask\b[^.]{0,60}:$", title)


def is_dictated(text: str) -> bool:
    """Whether a folded line says itself that, or when, its question is to be put."""
    return has(rf'{_SAYS}|^(?:if|when)\b[^"]*"', text)


def is_put_to_a_person(text: str, titles: Sequence[str]) -> bool:
    """Judge a folded line under its folded titles, of which the nearest comes first."""
    label = text.partition('"')[0]
    if any(has(_NOT_FOR_USER, words) or has(ANOTHER_ADDRESSEE, words) for words in (label, *titles)):
        return False
    if said := pattern(_SAYS).search(text):
        is_ruled_out = has(r'\b(?:not|never) "$', said[0])
        return is_meant(said) and not is_ruled_out and has(f"{_TO_YOU}|{_OFFER}", text[said.end() :])
    if has(PRODUCT_TALK, text):
        return False
    if has(_QUOTED, text):
        return has(_TO_YOU, text) and not has(_REQUEST, text)
    return has(_OFFER, text) or (bool(titles) and says_to_ask(titles[0]) and has(_ABOUT_YOU, text))
