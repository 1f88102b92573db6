"""Regular expressions that are compiled late, remember their answers, and show what they match."""

import re
from functools import cache

from scrapers.text.remembering import remembered

# By expression. A test holds each to its example.
EXAMPLES: dict[str, str] = {}
NEVER = r"(?!)"

# For each expression; a little more than the page has sentences.
_REMEMBERED = 1500
# More than the reader has expressions.
_EXPRESSIONS = 2048


def phrase(expression: str, like: str) -> str:
    """Return the expression, and note an example of what it matches."""
    EXAMPLES[expression] = like
    return expression


@cache
def pattern(expression: str) -> re.Pattern[str]:
    """Compile the expression. That waits for its first use, so that a command which needs none pays nothing."""
    return re.compile(expression)


def occurs(expression: str, text: str) -> bool:
    """Whether the text has a match. Unlike `has`, it remembers nothing, which suits the lines of a changelog."""
    return pattern(expression).search(text) is not None


def has(expression: str, text: str) -> bool:
    """Whether the text has a match. The answer is kept, since versions of a page share nearly all their sentences."""
    answers = _answers_of(expression)
    answer = answers.get(text)
    if answer is None:
        if len(answers) >= _REMEMBERED:
            answers.clear()
        answer = answers[text] = occurs(expression, text)
    return answer


@remembered(_EXPRESSIONS)
def _answers_of(expression: str) -> dict[str, bool]:
    """Return the table in which `has` keeps an expression's answers, by text."""
    return {}
