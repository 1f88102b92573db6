"""A prompt, read once for all that looks for something in it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice

from scrapers.text.patterns import has
from service.agents.prompts.lines import (
    CROSS,
    depth_of,
    ends_in_colon,
    is_forbidding,
    prose_lines,
    runs_on,
    starts_item,
)

# These bound the work for one line, however long its paragraph or its section is.
_MAX_WRAPPED = 12
_MAX_SECTION = 200
# A blank line and a fence may stand between a label and its example.
_LABEL_REACH = 3
_LABELS_AS_BAD = r"(?i)^[\s#/*❌]*(?:bad|wrong|incorrect)(?: example)?(?:\W*$|\** ?[-—–] )"


class Prompt:
    """Few lines of a prompt hold anything of interest, so readers ask for those that have a cue."""

    def __init__(self, lines: Sequence[str]) -> None:
        # Text that is pasted from a web page often has no-break spaces.
        self.lines = [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def lower(self) -> str:
        """The text in lower case, character for character."""
        return self.text.encode("ascii", "replace").lower().decode()

    @cached_property
    def prose(self) -> dict[int, str]:
        """The lines of prose, by their numbers."""
        return dict(prose_lines(self.lines))

    @cached_property
    def _prose_numbers(self) -> list[int]:
        return list(self.prose)

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.lines))

    def numbers_with(self, *cues: str) -> list[int]:
        """Return the numbers of the lines that hold one of these at a word's start. Lower case matches any case."""
        found = set()
        for cue in cues:
            text = self.lower if cue.islower() and cue.isascii() else self.text
            position = text.find(cue)
            while position >= 0:
                if position and cue[0].isalpha() and text[position - 1].isalpha():
                    position = text.find(cue, position + 1)
                    continue
                index = bisect_right(self._line_ends, position)
                found.add(index + 1)
                position = text.find(cue, self._line_ends[index])
        return sorted(found)

    def numbers_matching(self, characters: str) -> list[int]:
        """Return the numbers of the lines that hold one of a class of characters outside ASCII."""
        if self.text.isascii():
            return []
        return [number for number, line in enumerate(self.lines, 1) if not line.isascii() and has(characters, line)]

    def wrapped_with(self, number: int) -> range:
        """Return the lines of prose over which this one's sentences are wrapped."""
        start = end = number
        while number - start < _MAX_WRAPPED and self._runs_on(start - 1):
            start -= 1
        while end - number < _MAX_WRAPPED and self._runs_on(end):
            end += 1
        return range(start, end + 1)

    def _runs_on(self, number: int) -> bool:
        is_prose = number in self.prose and number + 1 in self.prose
        return is_prose and runs_on(self.prose[number], self.prose[number + 1])

    def titles_above(self, number: int) -> Iterator[int]:
        """Yield the items and labels that the line stands under, nearest first, and then its heading."""
        depth = depth_of(self.prose[number])
        for other, line in islice(self.above(number), _MAX_SECTION):
            if line.startswith("#"):
                yield other
                return
            if depth_of(line) < depth:
                depth = depth_of(line)
                yield other

    def orders_with(self, *cues: str) -> Iterator[tuple[int, str]]:
        """Yield the lines of prose that hold a cue, without the items of a list of things not to do."""
        for number in self.numbers_with(*cues):
            if number in self.prose and not self.is_forbidden(number):
                yield number, self.prose[number]

    def above(self, number: int) -> Iterator[tuple[int, str]]:
        """Yield the lines of prose before this one, nearest first."""
        for index in reversed(range(bisect_left(self._prose_numbers, number))):
            yield self._prose_numbers[index], self.prose[self._prose_numbers[index]]

    def lead_in(self, number: int) -> str:
        """Return the line before this one, if that announces it with a colon."""
        _, previous = next(self.above(number), (0, ""))
        return previous if ends_in_colon(previous) else ""

    def announcement(self, number: int) -> str:
        """Return the line that announces this one, or the list that it is in, with a colon."""
        title = self._titles.get(number, "")
        return self.lead_in(number) or (title if ends_in_colon(title) else "")

    def is_forbidden(self, number: int) -> bool:
        """Whether the line is crossed out, or is an item in a list of things not to do."""
        line = self.lines[number - 1]
        if has(CROSS, line[:8]):
            return True
        return is_forbidding(self._titles.get(number, line) if starts_item(line) else line)

    def is_bad_example(self, number: int) -> bool:
        """Whether the line is forbidden, or stands right under a label or a comment such as "Wrong:"."""
        above = reversed(self.lines[max(number - _LABEL_REACH - 1, 0) : number - 1])
        label = next((line for line in above if has(r"\w", line) and not line.lstrip().startswith("```")), "")
        return self.is_forbidden(number) or has(_LABELS_AS_BAD, label[:80])

    @cached_property
    def _titles(self) -> dict[int, str]:
        """For each item, the nearest line above it that is none."""
        titles, title = {}, ""
        for number, line in self.prose.items():
            if starts_item(line):
                titles[number] = title
            else:
                title = line
        return titles
