"""Finds the lines of a prompt that ask a person something, or wait for an answer."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from scrapers.text.patterns import has
from service.agents.prompts import asking_cjk, asking_english, spoken_questions
from service.agents.prompts.lines import is_forbidding, plain, starts_item
from service.agents.prompts.text import Prompt

_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])")
_CROSSED_OUT = r"^[❌🚫✗](?! ?(?:never|do not))"


def asking_lines(prompt: Prompt) -> list[int]:
    """Return the numbers of the lines that ask, counted from 1."""
    candidates = {*prompt.numbers_with(*asking_english.CUES), *prompt.numbers_matching(asking_cjk.SCRIPTS)}
    paragraphs = {prompt.wrapped_with(number) for number in candidates if number in prompt.prose}
    found = {number for paragraph in paragraphs for number in _asking_in(prompt, paragraph)}
    found.update(number for number in prompt.numbers_with("?") if _is_spoken_question(prompt, number, found))
    if found and _leaves_asking_to_caller(prompt):
        return sorted(number for number in found if has(r"(?i)user|human|[^\x00-\u2fff]", prompt.prose[number]))
    return sorted(found)


def _asking_in(prompt: Prompt, paragraph: range) -> Iterator[int]:
    """Yield the lines that order asking. A wrapped sentence is judged whole, and found where the asking words are."""
    sentences: list[list[tuple[int, str]]] = [[]]
    for number in paragraph:
        first, *others = _SENTENCE_END.split(plain(prompt.prose[number]))
        sentences[-1].append((number, first))
        sentences += [[(number, other)] for other in others]
    for parts in sentences:
        sentence = " ".join(words for _, words in parts)
        # In a list of things not to do, "Deploy without approval" waits for an answer and "Ask the user" doesn't.
        if _is_gate(sentence):
            yield _line_with(parts)
        elif _asks(sentence):
            if not _is_ruled_out(prompt, paragraph.start):
                yield _line_with(parts)
        elif asking_english.is_gate(f"never {sentence}") and _is_ruled_out(prompt, paragraph.start):
            yield _line_with(parts)


def _asks(sentence: str) -> bool:
    return asking_english.asks(sentence) or asking_cjk.asks(sentence)


def _is_gate(sentence: str) -> bool:
    return asking_english.is_gate(sentence) or asking_cjk.is_gate(sentence)


def _line_with(parts: list[tuple[int, str]]) -> int:
    """Return the line of a wrapped sentence on which its asking words start."""
    if len(parts) == 1:
        return parts[0][0]
    pairs = [(number, f"{words} {rest}") for (number, words), (_, rest) in pairwise(parts)]
    return next((n for n, words in chain(parts, pairs) if _asks(words) or _is_gate(words)), parts[0][0])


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


def _is_spoken_question(prompt: Prompt, number: int, asking: set[int]) -> bool:
    """Whether the line is the very question that the agent is to put to a person. `asking` has the orders to ask."""
    line = prompt.prose.get(number, "#")
    if line.startswith("#") or not spoken_questions.may_be_spoken(line):
        return False
    titles = list(prompt.titles_above(number))
    texts = [plain(prompt.prose[title]) for title in titles]
    is_announced = bool(titles) and titles[0] in asking and texts[0].endswith(":")
    is_spoken = spoken_questions.is_put_to_a_person(plain(line), texts, is_announced=is_announced)
    return is_spoken and not _is_ruled_out(prompt, number)


def _leaves_asking_to_caller(prompt: Prompt) -> bool:
    """Whether the prompt says that its questions are passed on. Then only words that name the user count."""
    lines = (prompt.lines[number - 1] for number in prompt.numbers_with("user", "human", "question"))
    return any(asking_english.says_caller_asks(plain(line)) for line in lines)
