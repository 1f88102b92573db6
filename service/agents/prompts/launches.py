"""The subagents that a prompt starts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold
from service.agents.prompts.handed_over import LAUNCHES
from service.agents.prompts.lines import MAX_LINE
from service.agents.prompts.orders import is_order
from service.agents.prompts.text import Prompt

_AGENT_TYPE = (
    r"""\bsubagent_type[`*"']{0,3} ?(?:[:=]|is|of|set to)? ?[`*]{0,3}(["'`]?)([A-Za-z][\w:.-]{0,100}\w)(?![\w<{$|/])"""
)
# As in "the Explore subagent", "use Plan to", "Task(Explore)" and "@agent-reviewer".
_NAME_IN_WORDS = (
    r"(?<![\w:-])([\w:-]{1,100})[`*\"']{0,3} (?i:(?:sub-?)?agents?)\b|"
    r"(?:@agent-|\b(?:Task|Agent)\(|\b(?i:use|launch|spawn|start|dispatch|delegate \w* ?to) [`*]{0,2})([\w:-]{1,100})"
)
_PLACEHOLDER = (
    r"(?i)^(?:(?:your|my|the|some|an?)[-_])?(?:sub)?(?:agent)?[-_]?(?:name|type|id|string|here|x+)?$|"
    r"^(?:str|parameter|field)$"
)
# A bare word that others follow describes the value, as in "subagent_type: from the table above".
_OPENS_PROSE = r"^ [a-z]+ [a-z]"
_ARGUMENT = (
    r"""(?<![\w-])(model|mode|run_in_background)["'`*]{0,3} ?[:=] ?["'`*]{0,3}([\w.\[\]-]*[\w\]])(?![\w<{$|/])"""
)
# How many lines from its `subagent_type` another argument of a launch may stand.
_REACH = 4
_MANY = r"\b(?:parallel|concurrent\w*|simultaneous\w*|at once|at the same time|for (?:each|every)|1 \w* ?\w* ?per)\b"
_COUNT = (
    r"\b(?:max(?:imum)?\.?(?: of)?:?|up to|at most|no more than) (\d{1,5})\b|"
    r"\b(\d{1,5}) (?:[\w-]+ ){0,3}(?:sub)?agents\b"
)
# As in "use the Office 365 Agents Toolkit".
_NUMBER_IN_A_NAME = r"(?<=[a-z] )(?!Max)[A-Z][a-z]+ \d+(?= [A-Z])"
_DELEGATES = (
    r"(?i)^(?!.*\b(?:not|never|cannot|don't|can't|you (?:were|are) (?:started|launched|spawned|invoked|called))\b)"
    r".*\b(?:(?:use|call|via|with) the `?(?:Agent|Task)`? tool|"
    r"(?:spawn|launch|dispatch|delegate \w+ to|delegate to)(?: [\w-]+){0,3} sub-?agents?)\b"
)

# "Launch them in the same turn" asks only for launches side by side, so a result must be what is meant.
_RESULT = r"(?:results?|answers?|verdicts?|reports?|returns?|outputs?|findings|responses?|summary|summaries)"
_STARTS = r"\b(?:launch|spawn|start|run|dispatch|invoke|call|use|delegate)\w*\b"
# Between an agent and "in the foreground", these begin something else that is done there.
_SAME_STEP = r"(?: (?!(?:and|then|run|runs|while)\b)[^\s,;]+){0,8}"
_WAITS = (
    rf"(?:{_STARTS}[^,;]{{0,80}}?(?:agents?|task tool)\b{_SAME_STEP}|\b(?:run|launch) (?:it|them|each|both)|"
    r"agents? (?:(?:must|should|always|be) )+(?:run|launched|started)),? \(?(?:in the foreground|synchronously)\b|"
    rf"{_STARTS}[^,;]{{0,80}}?\bforeground (?:sub)?agents?\b|\brun_in_background\W{{1,4}}false\b|"
    rf"\b{_RESULT}\b[^.;]{{0,40}}\b(?:in|within|during) (?:the same|this|this same|the current) turn\b|"
    r"\b(?:in|within) (?:the same|this) turn, (?:use|read|apply|merge|act on)\b"
)


class Argument(NamedTuple):
    name: str
    value: str
    line: int


@dataclass(frozen=True)
class Launch:
    """A call of the tool that starts a subagent. `column` is where the agent's name starts in its line."""

    agent: str
    line: int
    column: int = 0
    arguments: tuple[Argument, ...] = ()


def launches(prompt: Prompt) -> Iterator[Launch]:
    """Yield the launches that name a `subagent_type`, also in blocks of code, where most are written."""
    numbers = prompt.numbers_with("subagent_type")
    for number in numbers:
        line = prompt.lines[number - 1][:MAX_LINE]
        for found in pattern(_AGENT_TYPE).finditer(line):
            is_value = found[1] or has(r"[:=]", line[found.start() : found.start(2)])
            is_whole = line[found.end() : found.end() + 1] not in set("-_:")
            is_name = not has(_PLACEHOLDER, found[2]) and not has(_OPENS_PROSE, line[found.start(2) - 1 :])
            # Beside the plugin's full name, the bare one is for those who have copied the agent out.
            is_alternative = ":" not in found[2] and re.search(rf"\w:{re.escape(found[2])}(?![\w-])[\"'`]", line)
            if is_value and is_whole and is_name and not is_alternative and _is_meant(prompt, number, found.start()):
                yield Launch(found[2], number, found.start(2), tuple(_arguments(prompt, number, numbers)))


def _is_meant(prompt: Prompt, number: int, position: int) -> bool:
    """Whether a launch is to be made, and is no example of what not to do."""
    line = prompt.lines[number - 1]
    # What forbids it stands before the call, and not among its arguments.
    call = pattern(r"\b(?:Agent|Task)\(").search(line, 0, position)
    return is_order(line, call.start() if call else position) and not prompt.is_bad_example(number)


def _arguments(prompt: Prompt, number: int, all_launches: Collection[int]) -> Iterator[Argument]:
    """Yield the arguments around a launch's line, up to a blank line or another launch."""
    own = [number]
    for step in (-1, 1):
        for other in range(number + step, number + step * (_REACH + 1), step):
            has_words = 0 < other <= len(prompt.lines) and prompt.lines[other - 1].strip(" `")
            if other in all_launches or not has_words:
                break
            own.append(other)
    for other in sorted(own):
        for found in pattern(_ARGUMENT).finditer(prompt.lines[other - 1][:MAX_LINE]):
            yield Argument(found[1], found[2], other)


def launches_in_words(prompt: Prompt, agent: str) -> int | None:
    """Return the first line that has such an agent started, as in "spawn an Explore agent"."""
    mention = re.compile(rf"\b{re.escape(agent)}[`*]* (?:sub-?)?agents?\b")
    for number, line in prompt.orders_with(agent):
        if (found := mention.search(line)) and is_order(line, found.start()):
            return number
    return None


def agents_named_in(line: str) -> list[str]:
    """Return the words of a line that may be agents' names, last first. Only a project's inventory can tell."""
    line = line[:MAX_LINE]
    names = {found.start(2): found[2] for found in pattern(_AGENT_TYPE).finditer(line)}
    names |= {found.start(): found[1] or found[2] for found in pattern(_NAME_IN_WORDS).finditer(line)}
    return [names[position] for position in sorted(names, reverse=True)]


def fan_outs(prompt: Prompt) -> Iterator[tuple[int, int | None]]:
    """Yield the lines that start several subagents, each with how many, if it says."""
    for number, line in prompt.orders_with("agent", "subagent"):
        text = fold(pattern(_NUMBER_IN_A_NAME).sub("", line))
        launch = pattern(LAUNCHES).search(text.replace("agents", "agent"))
        if launch is None or not is_order(text, launch.start()):
            continue
        if count := pattern(_COUNT).search(text):
            yield number, int(count[1] or count[2])
        elif has(_MANY, text):
            yield number, None


def delegating_line(prompt: Prompt) -> int | None:
    """Return the first line that has its reader start subagents."""
    lines = prompt.orders_with("agent", "subagent", "Task")
    return next((number for number, line in lines if has(_DELEGATES, line)), None)


def lines_that_wait(prompt: Prompt) -> Iterator[int]:
    """Yield the lines that ask for a subagent in the foreground, or for its result in the same turn."""
    for number, line in prompt.orders_with("foreground", "synchronously", "run_in_background", "turn"):
        text = fold(line).replace("*", "")
        for sentence in re.split(r"[.!?] ", text):
            found = pattern(_WAITS).search(sentence)
            is_of_agents = has(r"agents?\b|\btask tool\b", text if has(r"\bturn\b", sentence) else sentence)
            if found and is_of_agents and is_order(sentence, found.start()) and not prompt.is_bad_example(number):
                yield number
                break
