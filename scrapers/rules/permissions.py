"""Permission modes, and when the parent's mode wins."""

import re
from collections.abc import Iterator

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Says, all_of, mentions
from scrapers.reading.members import Passage, passages
from scrapers.reading.names import SEPARATOR
from scrapers.reading.sentences import Sentence
from scrapers.reading.words import fold, gist, has, pattern
from scrapers.rules.rule import Rule, always, loses

_MODE = r"(?!permissionMode`)[a-z][A-Za-z]+"
_PARENT = (
    r"(?i:(?:main|parent|primary|top-level)[ -](?:conversation|session|thread|agent)|\bparent\b|"
    r"\b(?:your|the) (?:own |current )?(?:session|conversation))"
)
_MODES = rf"`(?:{_MODE})`(?: modes?)?(?:{SEPARATOR}(?:in )?`(?:{_MODE})`(?: modes?)?)*"
_PARENT_IS_IN = (
    rf"{_PARENT}(?:'s)?(?: [a-z]+){{0,6}}:? (?P<modes>{_MODES})|(?P<first>{_MODES})(?: [a-z]+){{0,3}} {_PARENT}"
)
_UNMARKED_MODE = (
    r"\b(?!(?:permission|same|that|this|the|its|own|any|fork|parent|which|whose|s|a|in|of|other|session|"
    r"conversation)\b)([a-z]+)(?= mode\b)"
)
_OWN = (
    r"(?:permissionmode|(?:mode|value|1|whatever|what) (?:that )?you (?:set|chose|choose|configure|specif)\w*|"
    r"(?:its|their|subagent's) own|(?:your|subagent's) (?:setting|value|mode)|frontmatter)"
)
_PARENT_WINS = (
    r"\btakes? (?:precedence|priority)|\b(?:wins?|prevails?|overrid(?:es?|ing)|overrules?|trumps?|ignor\w+|"
    r"disregard\w*|forces?|forced|locked)\b|"
    r"\b(?:same|that|this|parent's) (?:permission )?mode|\b(?:stays?|remains?) in\b|\binherits?\b|\bno effect\b|"
    r"\b(?:too|as well)\b|\bso (?:does|is)\b|\b(?:whichever|whatever) (?:permissionmode|mode|value)\b"
)
_OWN_WINS = (
    rf"\b(?:runs? (?:in|with|under)|uses?|keeps?|honou?rs?|respects?|applies|follows?|gets?) (?:\w+ ){{0,3}}{_OWN}|"
    rf"{_OWN}(?: \w+){{0,3}} (?:applies|wins|takes? (?:effect|precedence|priority)|"
    r"is (?:not )?(?:used|honou?red|respected|applied)|overrides)|"
    rf"\b(?:can|may) (?:not |never )?(?:be overridden|override)|^(?:the )?{_OWN}(?: you set| mode)?$"
)
_OFFERS_MODES = (
    r"permission ?modes?\b.*\b(?:accepts?|takes?|values?|1 of|supports?|can be|are|is|following|these)\b|"
    r"\b(?:values?|these|following|supported|valid|available)\b.*permission ?mode|set permissionmode to"
)
# "(alias `manual`)" names an alias of the mode; it doesn't make the mode one.
_IS_ALIAS = r"\b(?:(?:alias|synonym|another name|shorthand)(?= (?:for|of)\b|\W*$)|same as)\b(?! [^.]*\bis\b)"


def _modes(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        header = fold(sentence.entries[0].header[0]) if sentence.entries and sentence.entries[0].header else ""
        is_table = has(r"^(?:permission )?mode$", header) and "permission" in sentence.titles + header
        offers = fold(sentence.label) == "permissionmode" or has(_OFFERS_MODES, sentence.folded)
        if "parent" in header or not (
            is_table or offers or (sentence.is_heading and "permission mode" in sentence.titles)
        ):
            continue
        for passage in passages(sentence, _MODE):
            is_other_list = has(r"\bparent\b|plugin|frontmatter fields|--agents", passage.frame)
            if len(passage.members) > 1 and (is_table or not is_other_list):
                yield _weigh_modes(passage, is_table)


def _weigh_modes(passage: Passage, is_table: bool) -> Finding:
    names = [member.name for member in passage.members if not has(_IS_ALIAS, member.note[:40])]
    if not is_table and (grammar.is_negated(passage.before) or passage.is_conditional()):
        return passage.finding(Says.UNCLEAR if len(names) > 2 else Says.MENTION)
    if passage.whole or has(r"^[,;]? (?:or|and|plus|with)\b[^.]*\balias", passage.after):
        return passage.finding(Says.VALUE, names)
    return passage.finding(Says.UNCLEAR)


def _parent_wins(outcome: str) -> bool | None:
    """Whether the words give the parent's mode the last word, or the subagent's own."""
    outcome = re.split(r",? (?:unless|except)\b|: the classifier", outcome)[0]
    own = pattern(_OWN_WINS).search(outcome)
    parent = pattern(_PARENT_WINS).search(outcome)
    match = own if own and (parent is None or own.start() <= parent.start()) else parent
    if match is None:
        return None
    return (match is parent) ^ grammar.is_negated(re.split(r",| and |no(?= effect)", outcome[: match.end()])[-1])


def _parent_overrides(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        if not has(r"mode|permissions\b|acceptedits", sentence.context) or not has(_PARENT, sentence.context):
            continue
        if sentence.entries and sentence.clauses:
            yield from _listed_parent_modes(sentence)
        text = pattern(_UNMARKED_MODE).sub(r"`\1`", " ; ".join(clause.marked for clause in sentence.clauses))
        for part in re.split(r" ; (?=(?:[Ww]hen|[Ii]f|[Ii]n|[Uu]nder) )", text):
            if (match := pattern(_PARENT_IS_IN).search(part)) and not has(
                r"by default|\bstarts as\b|\bmodel\b|\basks? for\b", gist(part)
            ):
                yield from _weigh_parent_modes(sentence, part, match)


def _weigh_parent_modes(sentence: Sentence, text: str, match: re.Match[str]) -> Iterator[Finding]:
    modes = re.findall(r"`(\w+)`", match["modes"] or match["first"])
    before, after = gist(text[: match.start()]), gist(text[match.end() :])
    if (wins := _parent_wins(after)) is None:
        wins = _parent_wins(before)
    is_case = has(r"^(?:when|if|while|whenever|with|an?|the)\b(?: \w+)? ?$|^$", before)
    narrowed = has(r"\b(?:not|unless|except|other than)\b", gist(match[0]) + before[-12:]) or has(
        r"^,? (?:and|or|but) (?!the subagent)|\bonly (?:if|when|on|for|in)\b", after
    )
    if wins is None or narrowed:
        if is_case or wins is not None:
            yield Finding(Says.UNCLEAR, sentence)
    elif wins and not is_case and grammar.is_conditional(before, r"\b(?:when|if|while|whenever)(?: \w+)? ?$"):
        yield Finding(Says.UNCLEAR, sentence)
    else:
        yield Finding(Says.VALUE if wins else Says.NOT_MEMBERS, sentence, modes)


def _listed_parent_modes(lead: Sentence) -> Iterator[Finding]:
    """A table of the parent's modes with what follows from each, or a list of those that win."""
    header = gist(" ".join(lead.entries[0].header[:1]))
    if not has("parent", header or lead.gist):
        return
    for passage in passages(lead, _MODE):
        if not passage.is_list:
            continue
        verdicts = [_parent_wins(member.note or lead.gist) for member in passage.members]
        if None in verdicts or not passage.whole:
            yield passage.finding(Says.UNCLEAR)
        elif any(verdicts):
            yield passage.finding(
                Says.VALUE, [name for name, wins in zip(passage.names, verdicts, strict=True) if wins]
            )


RULES = (
    Rule(
        key="permissions.modes",
        title="Permission modes",
        read=all_of(_modes, mentions(r"^permissionmode (?:accepts|takes)|^set permissionmode")),
        breaks=loses,
        says="`permissionMode` takes {}",
        gained="`permissionMode` now takes {}",
        lost="`permissionMode` no longer takes {}",
        advice="Replace a dropped mode in your agents: an unknown one loads without complaint.",
    ),
    Rule(
        key="permissions.parent_overrides",
        title="Parent modes that override a subagent's",
        read=all_of(_parent_overrides, mentions(r"conversation's permission mode decides")),
        breaks=always,
        says="A subagent's own mode is ignored when its parent is in {} mode",
        gained="A subagent's own mode is now ignored when its parent is in {} mode",
        lost="A subagent's own mode now applies when its parent is in {} mode",
        advice="Don't count on `permissionMode` alone to restrict or free an agent; limit its `tools` as well.",
    ),
)
