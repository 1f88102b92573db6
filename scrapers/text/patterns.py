"""Regular expressions that are compiled late, remember their answers, and show what they match."""

import re
from collections import defaultdict
from functools import cache

# By expression. A test holds each to its example.
EXAMPLES: dict[str, str] = {}
NEVER = r"(?!)"

# For each expression; a little more than the page has sentences.
_REMEMBERED = 1500
_answers: dict[str, dict[str, bool]] = defaultdict(dict)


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
    answers = _answers[expression]
    answer = answers.get(text)
    if answer is None:
        if len(answers) >= _REMEMBERED:
            answers.clear()
        answer = answers[text] = occurs(expression, text)
    return answer
