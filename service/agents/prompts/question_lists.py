"""Finds the questions that are listed under an order to ask."""

from collections.abc import Iterator

from scrapers.text.patterns import has
from service.agents.prompts.lines import depth_of, ends_in_colon, plain, starts_item
from service.agents.prompts.text import Prompt

# This bounds the work for one order.
_MAX_LIST = 60
_MAX_LABEL_WORDS = 6
# A question in brackets only explains its item.
_QUESTION = r"[?？](?![)）])"


def questions_under(prompt: Prompt, order: int) -> Iterator[int]:
    """Yield the numbers of the questions in the list that an asking line opens, if it opens one."""
    line = prompt.prose[order]
    if ends_in_colon(line) or has(r"(?i)\bask|question|clarif|interview", line):
        yield from (number for number in _list_under(prompt, order) if has(_QUESTION, prompt.prose[number]))


def _list_under(prompt: Prompt, title: int) -> Iterator[int]:
    """Yield the lines that are set in under a title. A list that starts with a label goes on through more labels."""
    end = prompt.wrapped_with(title).stop
    numbers = [number for number in range(end, end + _MAX_LIST) if number in prompt.prose]
    if not numbers:
        return
    first = prompt.prose[numbers[0]]
    has_groups = ends_in_colon(prompt.prose[end - 1]) and _is_label(first)
    depth = depth_of(prompt.prose[prompt.wrapped_with(title).start])
    for number in numbers:
        line = prompt.prose[number]
        if has_groups and _is_label(line) and line.count("#") == first.count("#"):
            continue
        if line.startswith("#") or depth_of(line) <= depth:
            return
        yield number


def _is_label(line: str) -> bool:
    is_marked = line.lstrip().startswith(("#", "**")) or ends_in_colon(line)
    return is_marked and not starts_item(line) and "?" not in line and len(plain(line).split()) <= _MAX_LABEL_WORDS
