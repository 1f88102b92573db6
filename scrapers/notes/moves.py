"""Whether a note on subagents moves the value of a rule.

A release note tells of a change whatever its verb. So it moves a rule if it speaks of what a rule settles, unless it is
about how that is shown, is a repair, or offers something that nobody has to take.
"""

import re

from scrapers.text.patterns import occurs, pattern, phrase

OPENING = r"^(?:(?:\[[^\]]*\]|[\w -]{1,20}:) )?"

_LIMITS = phrase(
    r"\b(?:limit\w*|caps?|(?:un)?capped|unlimited|ceiling|max\w*|quota|budget|allowance|at most|up to \d+|"
    r"depth|deep\w*|nest\w*|"
    r"concurren\w+|parallel\w*|at (?:once|a time|the same time)|simultaneous\w*|fan.out|"
    r"time[ds]? ?out|after \d+|retr(?:y|ied|ies)|"
    r"\d+ (?:\w+ )?(?:turns|levels?|layers?|subagents|agents|teammates))\b",
    "at most 5",
)
# By line: defaults, models, where it runs, tools, permissions, what it starts with, precedence, and who starts it.
_SETTLED_BY_A_RULE = phrase(
    r"\b(?:default\w*|opt.(?:in|out)|unless|regardless|"
    r"models?|haiku|sonnet|opus|effort|thinking|"
    r"foreground|(?:in|to|into) the background|a?synchronous\w*|block(?:s|ing)? until|waits? for|worktrees?|isolat\w+|"
    r"tools?|toolset|mcp|access|read.only|receives?|gets?|keeps?|"
    r"allowed|permitted|permissions?|permissionmode|\w+ mode|sandbox\w*|"
    r"inherit\w*|claude\.md|memory|git status|history|conversation|context window|system prompt|\w*load(?:s|ed)?|"
    r"precedence|priority|overrid\w+|wins?|shadow\w*|outrank\w*|order|same.name\w*|fall(?:s )?back|"
    r"spawn\w*|delegat\w+|launch\w*)\b",
    "by default",
)
_HOW_IT_IS_SHOWN = phrase(
    r"\b(?:spinner|panel|footer|header|status ?(?:line|bar)|rows?|view(?:er)?|labels?|screen|terminal|transcripts?|"
    r"badge|icon|colou?r\w*|theme|menu|picker|wizard|typeahead|autocomplet\w+|tooltip|dialog|banner|indicator|"
    r"scroll\w*|render\w*|re?draw\w*|drawn|display\w*|show\w*|flicker\w*|preview\w*|visible|collaps\w+|indent\w*|"
    r"keyboard|keybinding|sound|"
    r"(?:error|warning) (?:messages?|text)|wording|reworded|typo|hint|notice|print\w*|tips?|"
    r"warns|explains?|mentions?|says|names the|clarif\w+|clearer|docs?|document\w+|guide|help text|"
    r"logs?|logg\w+|telemetry|opentelemetry|otel|metrics?|spans?|"
    r"faster|quicker|speed|sped|latency|startup time|overhead|performance|saving|cpu us\w+|disk|cach\w+|crash\w*|"
    r"memory (?:leak|use|usage|growth|footprint)|less memory|mods?|cowork|remote control|desktop|cloud sessions?)\b|"
    r"(?<!\S)/(?:agents|tasks|context|cost|usage|stats|status|doctor|export|help)\b|\d ?ms\b",
    "in the panel",
)
_REPAIRS = phrase(rf"{OPENING}(?:fix(?:e[sd])?|improved?|corrected|resolved)\b", "fixed a crash")
_OFFERS = phrase(
    rf"{OPENING}(?:add(?:s|ed)?|new|introduc\w+|you can)\b|"
    r"\boptional\w*|\bcan (?:now )?(?:be )?(?:set|specif|configur)",
    "added a field",
)
_IMPOSES = phrase(
    rf"{OPENING}\w+ an? (?:[\w-]+ ){{0,2}}(?:cap|limit|ceiling|budget|maximum|quota)\b|"
    r"\bto the (?:[\w']+ ){0,3}(?:tools|tool ?(?:set|list))\b",
    "added a cap",
)
# The number that a note replaces.
_FORMERLY = phrase(
    r"\b(?:from|was|were|previously|formerly|used to be|instead of|rather than)(?: [a-z]+){0,2} (\d{1,9})\b|"
    r"\b(\d{1,9}) ?[a-z]* ?(?:→|->)",
    "down from 3",
)
_MOVES_A_LIMIT = phrase(
    r"\b(?:(?:rais|lower|halv|doubl|lift)\w+ the (?:[\w-]+ ){0,3}(?:limit|cap|ceiling|number)|"
    r"by (?:limit|capp)ing \w+|default [\w -]{1,30} (?:of|to) \d)",
    "raising the limit",
)
_WAS_OTHERWISE = phrase(r"\((?:previously|was|it was)\b|\b(?:was|were) (?:\w+ )?before\b", "(previously unlimited)")
_DOES_NOW = phrase(
    r"\b(?:(?:can|may) (?:now|no longer)|agents? now (?:queue|run|start|use|get)s?)\b", "it may now write"
)
_BEHAVES_OTHERWISE = phrase(
    r"\bsubagents?\b.*\b(?:now|used to|no longer)\b|\b(?:now|stops?)\b.*\bto subagents\b", "subagents now wait"
)
_SCALES = phrase(r"\b(?:halv|doubl|tripl)ed\b", "halved")
_KEEPS = phrase(r"\b(?:unchanged|no (?:[\w-]+ )?changes?|(?:stays?|remains?) the same)\b", "the limit is unchanged")
_LOWERS = phrase(r"\b(?:lower\w*|reduc\w+|decreas\w+|halv\w+|tighten\w*|down (?:from|to))\b", "lowered")
# A note's first clause says what it is about. The rest may tell where to see it, or how to undo it.
_END_OF_CLAUSE = r"[;(]|\. |(?<=.{21}): | [—-] |, (?:so|and|which) | by default\b"


def moves_a_rule(folded: str) -> bool:
    """Whether a note that is about subagents moves a rule. It must be folded, as `spelling.fold` does."""
    if occurs(_MOVES_A_LIMIT, folded) and occurs(_LIMITS, folded) and not occurs(_HOW_IT_IS_SHOWN, folded):
        return True
    if is_about_looks(folded) or occurs(_KEEPS, folded):
        return False
    if occurs(_REPAIRS, folded):
        has_new_limit = occurs(_LIMITS, folded) and (_old_and_new(folded) is not None or occurs(_WAS_OTHERWISE, folded))
        return has_new_limit or (folded.startswith("improve") and occurs(_DOES_NOW, folded))
    if occurs(_OFFERS, folded) and not occurs(_IMPOSES, folded):
        return False
    signs = (_LIMITS, _SETTLED_BY_A_RULE, _SCALES, _BEHAVES_OTHERWISE)
    return _old_and_new(folded) is not None or any(occurs(sign, folded) for sign in signs)


def is_about_looks(folded: str) -> bool:
    """Whether a note is about what people see, or how fast it goes."""
    return occurs(_HOW_IT_IS_SHOWN, re.split(_END_OF_CLAUSE, folded, maxsplit=1)[0])


def lowers_a_limit(folded: str) -> bool:
    """Whether a note that moves a rule leaves less than there was."""
    numbers = _old_and_new(folded)
    is_lower = numbers is not None and numbers[1] < numbers[0]
    return occurs(_LIMITS, folded) and (is_lower or occurs(_LOWERS, folded))


def _old_and_new(folded: str) -> tuple[int, int] | None:
    """Return the number that a note replaces, and the one that it puts there, if it has both."""
    text = re.sub(r"\bv?\d+(?:\.\d+)+|\d{10,}", "", folded)
    former = pattern(_FORMERLY).search(text)
    if former is None:
        return None
    old = int(former[1] or former[2])
    new = next((number for number in map(int, re.findall(r"\b\d+\b", text)) if number != old), None)
    return None if new is None else (old, new)
