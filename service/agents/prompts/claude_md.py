"""The orders in a prompt to follow CLAUDE.md, and whom they are for."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold
from service.agents.prompts.handed_over import LAUNCHES
from service.agents.prompts.launches import agents_named_in
from service.agents.prompts.lines import MAX_LINE
from service.agents.prompts.orders import is_negated, is_order
from service.agents.prompts.text import Prompt

_FILE = r"claude\.md"
_FOLLOW = (
    r"(?:follow|obey|appl(?:y|ie)|adher(?:e|ing)|respect|honou?r|enforc(?:e|ing)|compl(?:y|ie)|conform|"
    r"abid(?:e|ing)|stick|observ(?:e|ing)|inherit)(?:s|ing)?"
)
# "The following" starts a list, and is no verb.
_FOLLOWS = (
    rf"(?<!\bthe )\b{_FOLLOW}\b(?!-up| up\b)(?:(?![.;] ).){{0,80}}{_FILE}|"
    rf"\b{_FILE}\b[^.;]{{0,40}}\b(?:be (?:followed|obeyed|respected)|appl(?:y|ies) to you)\b"
)
# The verb must have the file as its object: "Review the diff and follow CLAUDE.md" opens no file.
_READS = (
    r"\b(?:re-?)?(?:read|open|load|check|consult|review|see|study|cat|look at|refer to)(?:s|ing)?\b(?: and \w+)?"
    rf"(?:(?!\b{_FOLLOW}\b|[.;] ).){{0,80}}{_FILE}|{_FILE}.{{0,80}}\b(?:read|open|load) (?:it|that|them)\b"
)
_PASSES_ON = rf"\b(?:includ|past|cop[yi]|pass|quot|embed|summari[sz]|restat|repeat)\w*\b(?:(?![.;] ).){{0,80}}{_FILE}"
# What stands before the verb where a launched agent is to follow: "it will", "tell them to", "the Plan agent must".
_ANOTHER_AGENT = (
    r"\b(?:it|they|them|which|each|(?:sub-?)?agents?)"
    r"(?: (?:will|must|should|shall|to|has|have|needs?|is|are|also|always|already|then|automatically|strictly))* $"
)
# After a launch in words, with no quoted or announced prompt, the line goes on to what its reader does next.
_BACK_TO_THE_READER = rf'^[^":]*(?:{LAUNCHES})[^":]*(?:\. |\bthen\b|\byourself\b)[^":]*$'
# How many lines from a launch its prompt, or a remark on it, may stand.
_REACH = 8


class ClaudeMdOrder(NamedTuple):
    """`agents` are the names in the launch that an order belongs to. One for the reader has none."""

    line: int
    agents: tuple[str, ...] = ()


def orders_to_follow(prompt: Prompt, handed_over: Collection[int]) -> Iterator[ClaudeMdOrder]:
    """Yield the orders to follow CLAUDE.md, without those to an agent that is told to read it or is given its rules.

    `handed_over` has the lines that are a launched agent's prompt.
    """
    is_read_by_reader = is_told_to_read(prompt)
    for number in prompt.numbers_with("claude.md"):
        text = _words_of(prompt, number)
        found = pattern(_FOLLOWS).search(text)
        if not found or prompt.is_forbidden(number) or is_negated(text, found.start()):
            continue
        before = text[: found.start()]
        is_for_another = (number in handed_over and not has(_BACK_TO_THE_READER, before)) or has(_ANOTHER_AGENT, before)
        near = list(_lines_near(prompt, number)) if is_for_another else []
        if agents := _agents_of_nearest_launch(prompt, near):
            if not any(_reads(prompt, line) or has(_PASSES_ON, _words_of(prompt, line)) for line in near):
                yield ClaudeMdOrder(number, agents)
        elif number in prompt.prose and is_order(text, found.start()) and not is_read_by_reader:
            yield ClaudeMdOrder(number)


def is_told_to_read(prompt: Prompt) -> bool:
    return any(_reads(prompt, number) for number in prompt.numbers_with("claude.md"))


def _reads(prompt: Prompt, number: int) -> bool:
    """Whether the line has CLAUDE.md read, perhaps as an item under "Read these first:"."""
    announcement = fold(prompt.announcement(number)) if number in prompt.prose else ""
    text = f"{announcement} {_words_of(prompt, number)}"
    return any(not is_negated(text, found.start()) for found in pattern(_READS).finditer(text))


def _words_of(prompt: Prompt, number: int) -> str:
    return fold(prompt.lines[number - 1][:MAX_LINE]).replace("*", "")


def _agents_of_nearest_launch(prompt: Prompt, lines: list[int]) -> tuple[str, ...]:
    """Return the names in the first of these lines that starts an agent, or else those in the very first."""
    for number in lines:
        if has(LAUNCHES, _words_of(prompt, number)) and (names := agents_named_in(prompt.lines[number - 1])):
            return tuple(names)
    return tuple(agents_named_in(prompt.lines[lines[0] - 1])) if lines else ()


def _lines_near(prompt: Prompt, number: int) -> Iterator[int]:
    """Yield the line, those above it up to its heading, and then those below it to the end of its paragraph."""
    for above in range(number, max(number - _REACH, 0), -1):
        yield above
        if prompt.prose.get(above, "").startswith("#"):
            break
    for below in range(number + 1, min(number + _REACH, len(prompt.lines) + 1)):
        if not prompt.lines[below - 1].strip(" `"):
            break
        yield below
