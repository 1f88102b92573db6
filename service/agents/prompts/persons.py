"""The many words for the person whom an agent works for, and the one word that stands for them all: "user"."""

from scrapers.text.patterns import occurs, pattern
from service.agents.prompts.text import Prompt

_NOUN = r"user|human|operator|requester"
# Without an article, these are as often the name of another agent, or of somebody's job.
_ROLE = r"developer|engineer|author|owner|maintainer|person|learner|student|stakeholder|expert|founder"
_FIRST_PERSON = r"me|us|i|we|my|our"
_NAMED = rf"\b(?:(?:the|an?|your) (?:human )?(?:{_NOUN}|{_ROLE})|{_NOUN}|(?<=\bask )(?:{_ROLE}))\b(?!-)"
# Whoever wrote the prompt. "We" mostly takes in the agent, as in "once we know the cause", except where it says yes.
_WRITER = r"\b(?:me|us|i|(?<=until )we|(?<=unless )we|we(?= (?:have )?(?:approve|say|sign)))\b(?![/.-]\w)"

# Words in quotes are somebody's speech, unless they are the prompt of a call. A sentence may hold only one mark.
_QUOTED = r'((?<!prompt=)(?<!prompt: )(?<![^\s(\[:])"[^"]*"?|^[^"]*[.!?]")'
# The agent speaks of itself: "Ask me to review your code", "I will ask the user", "Let me look".
_AGENT_SPEAKS = (
    r"\b(?:use|invoke) me\b|\bask me (?:anything|about\W*$|to (?!confirm|approve|clarify|choose)[^.]{0,60}\byour\b)|"
    r"(?<!when )(?<!if )(?<!unless )(?<!until )\bi (?:will |always |must |then |first )*(?:ask|wait)\b|"
    r"^let me (?!choose|pick|select|decide|approve|answer|know|[^.]{0,60}\bbefore you\b)"
)
# Nobody is meant: "Let us pick an example", "This will let us choose later".
_FIGURE_OF_SPEECH = r"(?:^|\b(?:will|would|to|now) )let us\b(?![^.]{0,60}\bbefore you\b)"
_INTRODUCES_ITSELF = r"\n[^\w\n]{0,6}i(?:(?: am|.m) (?:an?|the|your)|(?: will|.ll| speciali[sz]e| help)) "
_IS_ADDRESSED = r"you(?: are|.re) (?:an?|the)\b"


def mentions(prompt: Prompt) -> set[int]:
    """Return the numbers of the lines that may speak of the person."""
    # With a space before every line, the search can skip from space to space.
    text = f" {prompt.lower}".replace("\n", "\n ")
    numbers, number, position = set(), 1, 0
    for mention in pattern(rf" (?:{_NOUN}|{_FIRST_PERSON}|the (?:{_ROLE}))\b(?!-)").finditer(text):
        number += text.count("\n", position, mention.start())
        position = mention.start()
        numbers.add(number)
    return numbers


def is_in_agents_voice(prompt: Prompt) -> bool:
    """Whether the prompt is written as the agent's account of itself, so that "I" is the agent and "you" the person."""
    return not occurs(_IS_ADDRESSED, prompt.lower) and occurs(_INTRODUCES_ITSELF, f"\n{prompt.lower}")


def name_the_person(sentence: str, *, in_agents_voice: bool = False) -> str:
    """Return a folded sentence with "user" for each word that means the person, and "user's" for what is theirs."""
    sentence = pattern(_NAMED).sub("user", sentence)
    if not occurs(rf"\b(?:{_FIRST_PERSON})\b", sentence) or occurs(_FIGURE_OF_SPEECH, sentence):
        return sentence
    if in_agents_voice or occurs(_AGENT_SPEAKS, sentence):
        pronouns, possessives = r"\byou\b", r"\byour\b"
    else:
        pronouns, possessives = _WRITER, r"\b(?:my|our)\b"
    parts = pattern(_QUOTED).split(sentence)
    parts[::2] = [pattern(possessives).sub("user's", pattern(pronouns).sub("user", part)) for part in parts[::2]]
    return "".join(parts)
