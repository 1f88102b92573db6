"""Finds the lines of a prompt that ask a person something, or wait for an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from scrapers.text.patterns import has
from service.agents.prompts import asking_cjk, asking_english, persons, spoken_questions
from service.agents.prompts.lines import MAX_LINE, is_forbidding, plain, starts_item
from service.agents.prompts.text import Prompt

_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
# A prompt that asks on this many lines holds a conversation, so that a bare "ask" means the person too.
_CONVERSATION = 2
_CROSSED_OUT = r"^[❌🚫✗](?! ?(?:never|do not))"


def asking_lines(prompt: Prompt) -> list[int]:
    """Return the numbers of the lines that ask, counted from 1. An order stands for the questions listed under it."""
    mentions = persons.mentions(prompt)
    found = _orders_to_ask(prompt, mentions)
    found |= _spoken_questions(prompt, found)
    if len(found) >= _CONVERSATION:
        found.update(number for number, line in prompt.orders_with("ask") if asking_english.says_ask(plain(line)))
    if found and _leaves_asking_to_caller(prompt, mentions):
        return sorted(number for number in found if _names_the_person(prompt.prose[number]))
    return sorted(found)


def _orders_to_ask(prompt: Prompt, mentions: set[int]) -> set[int]:
    """Return the lines that tell the agent to ask, or to wait."""
    candidates = {*mentions, *prompt.numbers_with(*asking_english.CUES), *prompt.numbers_matching(asking_cjk.CUE)}
    lines = (number for number in candidates if number in prompt.prose and not _names_a_topic(prompt.prose[number]))
    paragraphs = set(map(prompt.wrapped_with, lines))
    reader = _Reader(prompt, persons.is_in_agents_voice(prompt))
    return {number for paragraph in paragraphs for number in reader.asking_in(paragraph)}


def _names_a_topic(line: str) -> bool:
    return line.startswith("#") and line.isascii() and asking_english.is_topic(plain(line))


@dataclass(frozen=True)
class _Reader:
    """Judges the sentences of one prompt, knowing who "I" is in it."""

    prompt: Prompt
    in_agents_voice: bool

    def asking_in(self, paragraph: range) -> Iterator[int]:
        """Yield the lines that order asking. A wrapped sentence is judged whole, and found at its asking words."""
        for index, parts in enumerate(self._sentences(paragraph)):
            sentence = self._with_person_named(" ".join(words for _, words in parts))
            # In a list of things not to do, "Deploy without approval" waits for an answer and "Ask the user" doesn't.
            # An item's later sentences say what to do instead.
            if _is_gate(sentence):
                yield self._line_with(parts)
            elif _asks(sentence):
                if index > 0 or not _is_ruled_out(self.prompt, paragraph.start):
                    yield self._line_with(parts)
            elif asking_english.is_gate(f"never {sentence}") and _is_ruled_out(self.prompt, paragraph.start):
                yield self._line_with(parts)

    def _sentences(self, paragraph: range) -> list[list[tuple[int, str]]]:
        """Return each sentence as its parts: the number of a line, and the words that stand on it."""
        sentences: list[list[tuple[int, str]]] = [[]]
        for number in paragraph:
            first, *others = _SENTENCE_END.split(plain(self.prompt.prose[number]))
            sentences[-1].append((number, first))
            sentences += [[(number, other)] for other in others]
        return sentences

    def _line_with(self, parts: list[tuple[int, str]]) -> int:
        """Return the line of a wrapped sentence on which its asking words start."""
        if len(parts) == 1:
            return parts[0][0]
        pairs = [(number, f"{words} {rest}") for (number, words), (_, rest) in pairwise(parts)]
        named = ((number, self._with_person_named(words)) for number, words in chain(parts, pairs))
        return next((number for number, words in named if _asks(words) or _is_gate(words)), parts[0][0])

    def _with_person_named(self, words: str) -> str:
        return persons.name_the_person(words, in_agents_voice=self.in_agents_voice)


def _asks(sentence: str) -> bool:
    return asking_english.asks(sentence) or asking_cjk.asks(sentence)


def _is_gate(sentence: str) -> bool:
    return asking_english.is_gate(sentence) or asking_cjk.is_gate(sentence)


def _is_ruled_out(prompt: Prompt, number: int) -> bool:
    """Whether a mark, its own label or a title above it says not to do what the line says."""
    line = prompt.prose[number]
    label, colon, _ = line.partition(":")
    if has(_CROSSED_OUT, plain(line)) or (colon and is_forbidding(label)):
        return True
    if not starts_item(line):
        return False
    for title in prompt.titles_above(number):
        if is_forbidding(prompt.prose[title]):
            return True
        if plain(prompt.prose[title]).endswith(":") and not starts_item(prompt.prose[title]):
            # It opens a list of its own, whatever the heading is.
            return False
    return False


def _spoken_questions(prompt: Prompt, orders: set[int]) -> set[int]:
    """Return the lines that dictate a question for a person.

    A question that merely stands there is taken for part of an earlier order to ask. With none, the first counts.
    """
    found: set[int] = set()
    for number in prompt.numbers_with("?"):
        line = prompt.prose.get(number, "#")
        if line.startswith("#") or not spoken_questions.may_be_spoken(line):
            continue
        titles = {title: plain(prompt.prose[title]) for title in prompt.titles_above(number)}
        if not spoken_questions.is_put_to_a_person(plain(line), [*titles.values()]) or _is_ruled_out(prompt, number):
            continue
        if announcing := [title for title, text in titles.items() if spoken_questions.says_to_ask(text)]:
            found.add(announcing[0])
        elif spoken_questions.is_dictated(plain(line)) or not any(other < number for other in chain(orders, found)):
            found.add(number)
    return found


def _leaves_asking_to_caller(prompt: Prompt, mentions: set[int]) -> bool:
    """Whether the prompt says that its questions are passed on. Then only words that name the person count."""
    numbers = {*mentions, *prompt.numbers_with("question")}.intersection(
        prompt.numbers_with(*asking_english.CALLER_CUES)
    )
    lines = (prompt.lines[number - 1][:MAX_LINE] for number in numbers)
    return any(asking_english.says_caller_asks(persons.name_the_person(plain(line))) for line in lines)


def _names_the_person(line: str) -> bool:
    return "user" in persons.name_the_person(plain(line)) or has(asking_cjk.SCRIPTS, line)
