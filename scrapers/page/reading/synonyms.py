"""Gives the page one wording for each thing that it says in many."""

from scrapers.text.patterns import pattern, phrase
from scrapers.text.remembering import remembered
from scrapers.text.spelling import fold

# Applied in order, to folded text. Rules are written against the right-hand words.
_SYNONYMS = {
    phrase(
        r"\b(?:(?:your|the|its|their) )?(?:(?:main|parent|primary|top-level)[ -](?:conversation|session|thread)s?\b|"
        r"parent\b|(?:conversation|session) that (?:start|spawn|launch|invok|call|delegat)\w* (?:to )?(?:it|them))",
        "the main conversation",
    ): "parent",
    phrase(r"\bsubagents? (?:that (?:is|are) not|other than) (?:a )?forks?", "subagent that is not a fork"): (
        "non-fork subagent"
    ),
    phrase(
        r"\bwith no(?:thing| \w+)? (?:else )?(?:configur\w+|settings?|set)\b|\bwithout (?:any )?configur\w+|"
        r"\b(?:out of the box|normally)\b|\b(?:if|when) (?:you (?:configure|change|set) nothing|nothing is \w+)|"
        r"\bunless (?:[\w']+ ){1,4}(?:otherwise|different(?:ly| 1)|else|(?:it|this|the limit)(?: on| off)?(?=[,.]|$))|"
        r"\b(?:if|when) (?:you omit it|you leave it unset|(?:it is )?(?:omitted|unset|not (?:set|specified)))",
        "unless you say otherwise",
    ): "by default",
    phrase(
        r"\bat (?:the same|any(?: 1| given)?|a|1) (?:time|moment)\b|\b(?:at once|in parallel|side by side|"
        r"simultaneous\w*)\b",
        "at the same time",
    ): "concurrently",
    phrase(r"\bno longer\b|\bnot any ?more\b", "no longer"): "not",
    phrase(r"\bnot only\b", "not only"): "both",
}


@remembered(4096)
def gist(text: str) -> str:
    """Fold the text, and replace each synonym with the words that rules are written against."""
    text = fold(text)
    for expression, replacement in _SYNONYMS.items():
        text = pattern(expression).sub(replacement, text)
    return text
