"""Finds the questions that are listed under an order to ask, or under a title that says whom they are for."""

from collections.abc import Iterator

from scrapers.text.patterns import has
from service.agents.prompts.lines import depth_of, ends_in_colon, plain, starts_item
from service.agents.prompts.text import Prompt

# This bounds the work for one list.
_MAX_LIST = 60
_MAX_LABEL_WORDS = 6
# A question in brackets only explains its item.
_QUESTION = r"[?？](?![)）])"
_FOR_THE_PERSON = r"\b(?:clarifying|clarification|intake) questions\b"


def listed_questions(prompt: Prompt, asking: set[int]) -> set[int]:
    """Return the numbers of the listed questions. `asking` has the lines that are known to ask."""
    titles = {number for number in asking if _may_open_list(prompt.prose[number])}
    titles.update(number for number, line in prompt.orders_with("clarif", "intake") if _titles_questions(line))
    return {
        number for title in titles for number in _lines_under(prompt, title) if has(_QUESTION, prompt.prose[number])
    }


def questions_beside(prompt: Prompt, number: int) -> Iterator[int]:
    """Yield the other quoted questions in the list of which this one is an item. They all go to the same person."""
    if not starts_item(prompt.prose[number]):
        return
    for step in (-1, 1):
        for other in range(number + step, number + step * _MAX_LIST, step):
            line = prompt.prose.get(other, "")
            if not (starts_item(line) and plain(line).startswith('"') and has(_QUESTION, line)):
                break
            yield other


def _may_open_list(order: str) -> bool:
    return ends_in_colon(order) or has(r"(?i)\bask|question|clarif|interview", order)


def _titles_questions(line: str) -> bool:
    return _is_label(line) and has(_FOR_THE_PERSON, plain(line)) and not has(r"\b(?:no|not|never|avoid)\b", plain(line))


def _lines_under(prompt: Prompt, title: int) -> Iterator[int]:
    """Yield the lines of a heading's section, or those that are set in under another title."""
    paragraph = prompt.wrapped_with(title)
    following = [number for number in range(paragraph.stop, paragraph.stop + _MAX_LIST) if number in prompt.prose]
    level = _heading_level(prompt.prose[title])
    depth = depth_of(prompt.prose[paragraph.start])
    # A list that starts with a label, such as "**Scope**", goes on through more labels.
    has_groups = (
        bool(following) and ends_in_colon(prompt.prose[paragraph[-1]]) and _is_label(prompt.prose[following[0]])
    )
    for number in following:
        line = prompt.prose[number]
        if level:
            if 0 < _heading_level(line) <= level:
                return
        elif has_groups and _is_label(line) and _heading_level(line) == _heading_level(prompt.prose[following[0]]):
            continue
        elif _heading_level(line) or depth_of(line) <= depth:
            return
        yield number


def _heading_level(line: str) -> int:
    """Return the level of a heading, and 0 for any other line."""
    return len(line) - len(line.lstrip("#"))


def _is_label(line: str) -> bool:
    is_marked = line.lstrip().startswith(("#", "**")) or ends_in_colon(line)
    return is_marked and not starts_item(line) and "?" not in line and len(plain(line).split()) <= _MAX_LABEL_WORDS
