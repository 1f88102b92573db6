"""Whether an English line is the very question that the agent is to put to the user. It takes folded text."""

from enum import IntEnum

from scrapers.text.patterns import has, pattern
from service.agents.prompts.asking_english import ANOTHER_ADDRESSEE, PARENT, PRODUCT_TALK, is_meant

# A question that only a person can answer, and that the agent would not put to itself.
_TO_A_PERSON = (
    r"\b(?:(?:would|do|did|can|could|are|will|have) you|(?:should|shall|may|can) (?:i|we) (?:\w+ ){0,6}(?:or|proceed|"
    r"continue)|(?:shall|may) i|want me to|your)\b[^?]*\?|"
    r"\b(?:proceed|continue|confirm|approve|correct|accurate|sounds? good|looks? (?:good|right)|ok|okay)\?"
)
_OFFERS = r"\b(?:(?:would|do) you (?:like|want|prefer)|(?:shall|may) i|want me to)\b[^?]*\?|\? [\[(]y/n|sounds? good\?"
_SAYS = r"\b(?:ask|say|present|prompt|offer|confirm|respond|reply|tell the user|clarify|probe)\b[^\"]{0,40}\""
# Whose questions those below are: the agent's own, the user's, or some for a report or a product.
_NOT_FOR_USER = (
    r"\b(?:yourself|self-\w+|checklist|criteria|consider|evaluate|triggers?|example (?:interaction|request|quer|use|"
    r"prompt)\w*|(?:users?|they|someone) (?:might |may )?(?:says?|asks?|requests?|input)|open questions|survey)\b|"
    r"^\W*(?:user|human|q\d*|input|request)\W*:"
)
_QUESTIONS_FOR_USER = r"\b(?:clarif\w+|interview|discovery|intake|follow-up) questions\b"
_RELAYED = (
    rf"{PARENT} (?:will |then )?(?:relay|forward|ask|surface)s? (?:\w+ ){{0,3}}(?:questions?|user|human)\b|"
    r"\byou (?:can not|have no way to) (?:ask|talk to|reach|interact with|prompt) the (?:user|human)"
)


class Announced(IntEnum):
    """What a line says of the questions under it."""

    NOTHING = 0
    QUESTIONS = 1
    FOR_USER = 2
    FOR_OTHERS = 3


def is_question_for_user(text: str, announced: Announced) -> bool:
    is_announced = announced is Announced.FOR_USER
    if "?" not in text:
        return is_announced and text.startswith('"')
    if announced is Announced.FOR_OTHERS or has(_NOT_FOR_USER, text.partition('"')[0]) or has(ANOTHER_ADDRESSEE, text):
        return False
    if said := pattern(_SAYS).search(text):
        return is_meant(said) and (is_announced or has(_TO_A_PERSON, text[said.end() :]))
    is_quoted = has(r'^(?:[^"]{0,40}[:→—] ?)?"', text)
    if is_announced or announced is Announced.QUESTIONS:
        return is_quoted or (is_announced and has(r"\?(?:\W*| \([^)]*\))$", text))
    return has(_TO_A_PERSON if is_quoted else _OFFERS, text) and not has(PRODUCT_TALK, text)


def announces(text: str, *, asks: bool) -> Announced:
    if asks:
        return Announced.FOR_USER if text.endswith(":") or len(text) < 60 else Announced.QUESTIONS
    if has(_NOT_FOR_USER, text) or has(ANOTHER_ADDRESSEE, text):
        return Announced.FOR_OTHERS
    if has(_QUESTIONS_FOR_USER, text):
        return Announced.FOR_USER
    return Announced.QUESTIONS if has(r"\bquestions?\b", text) else Announced.NOTHING


def is_relayed(text: str) -> bool:
    return has("user|human|question", text) and has(_RELAYED, text)


def names_user(text: str) -> bool:
    return has(r"user|human|[^\x00-\u2fff]", text)
