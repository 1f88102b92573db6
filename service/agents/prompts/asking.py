"""Finds the lines of a prompt that ask the user something, or wait for them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from scrapers.text.patterns import has
from service.agents.prompts import asking_cjk, asking_english
from service.agents.prompts.asking_questions import Announced, announces, is_question_for_user, is_relayed, names_user
from service.agents.prompts.lines import is_forbidding, plain, runs_on, starts_item
from service.agents.prompts.text import Prompt

_MAX_RUN = 12

_LANGUAGES = (asking_english, asking_cjk)


@dataclass(frozen=True)
class _Lead:
    """A heading, a label or an item, for the lines that stand under it."""

    indent: int = -1
    forbids: bool = False
    announces: Announced = Announced.NOTHING


def asking_lines(prompt: Prompt) -> Iterator[int]:
    """Line numbers, counted from 1."""
    runs = [(run[0][1], {n: plain(line) for n, line in run}) for run in _runs(prompt.prose.items())]
    # Where the caller is said to do the asking, only words that name the user count.
    caller_asks = any(is_relayed(text) for _, texts in runs for text in texts.values())
    heading = _Lead()
    leads: list[_Lead] = []
    for raw, texts in runs:
        text, is_item = " ".join(texts.values()), starts_item(raw)
        indent = len(raw) - len(raw.lstrip()) + (is_item or has(r"^\W*[>\"“]", raw) or text.endswith("?"))
        leads = [] if raw.startswith("#") else [lead for lead in leads if lead.indent < indent]
        above = [*reversed(leads), heading]
        is_forbidden = (is_item and any(lead.forbids for lead in above)) or _forbids_itself(raw, text)
        found = set(_asking_among(texts, is_forbidden=is_forbidden))
        announced = next((lead.announces for lead in above if lead.announces), Announced.NOTHING)
        is_open = not (found or is_forbidden or raw.startswith("#"))
        if is_open and is_question_for_user(text, announced):
            found = {next(iter(texts))}
        found = found if not caller_asks or names_user(text) else set()
        yield from sorted(found)

        lead = _Lead(indent, is_forbidding(raw), announces(text, asks=bool(found)))
        if raw.startswith("#"):
            heading = lead
        elif not text.endswith(("?", '?"')):
            leads.append(lead)
            heading = replace(heading, forbids=False) if text.endswith(":") and not is_item else heading


def _forbids_itself(raw: str, text: str) -> bool:
    """By a mark, or by a label before a colon."""
    label, colon, _ = raw.partition(":")
    return has(r"^[❌🚫✗](?! ?(?:never|do not))", text) or bool(colon and is_forbidding(label))


def _runs(lines: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    run: list[tuple[int, str]] = []
    for number, line in lines:
        if run and not (run[-1][0] == number - 1 and len(run) < _MAX_RUN and runs_on(run[-1][1], line)):
            yield run
            run = []
        run.append((number, line))
    yield from [run] if run else []


def _asking_among(texts: dict[int, str], *, is_forbidden: bool) -> Iterator[int]:
    """A wrapped sentence is judged whole, and is found on the line that has the asking words."""

    def asks(text: str) -> bool:
        return any(language.asks(text, is_forbidden=is_forbidden) for language in _LANGUAGES)

    sentences: list[list[tuple[int, str]]] = [[]]
    for number, text in texts.items():
        first, *others = re.split(r"(?<=[.!?]) |(?<=[。！？])", text)
        sentences[-1].append((number, first))
        sentences += [[(number, other)] for other in others]
    for parts in sentences:
        if asks(" ".join(words for _, words in parts)):
            pairs = zip(parts, [*parts[1:], (0, "")], strict=True)
            alone = (number for number, words in parts if asks(words))
            split = (number for (number, words), (_, rest) in pairs if asks(f"{words} {rest}"))
            yield next(chain(alone, split), parts[0][0])
