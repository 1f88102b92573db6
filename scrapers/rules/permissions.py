"""Permission modes, and when the parent's mode wins."""

import re
from collections.abc import Iterator
from dataclasses import replace

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.field_table import options_of
from scrapers.page.reading.members import Member, Passage, passages
from scrapers.page.reading.names import SEPARATOR
from scrapers.page.reading.sentences import Clause, Sentence
from scrapers.page.reading.sets import SetOf
from scrapers.page.reading.synonyms import gist
from scrapers.release import readers
from scrapers.rules.rule import Rule, always, loses
from scrapers.text.patterns import has, pattern, phrase

_MODES = phrase(rf"`\w+`(?: modes?)?(?:{SEPARATOR}(?:in )?`\w+`(?: modes?)?)*", "`auto` or `plan` mode")
_PARENT_IS_IN = phrase(
    rf"(?i:(?:main|parent|your)[ -](?:conversation|session)|\bparent)(?:'s)?(?: [a-z]+){{0,3}} (?:in|is|uses?|to|"
    rf"under) (?P<modes>{_MODES})",
    "the main conversation is in `plan` mode",
)
_UNMARKED_MODE = phrase(
    r"(?:(?<=or )|(?<=`, )|(?<=in )|(?<=uses ))(?!permission|that|this)([a-z]+)(?= mode\b)", "in auto mode"
)
_OWN = r"(?:permissionmode|(?:mode|value) (?:that )?you (?:set|choose)|(?:its|their|subagent's) own)"
_PARENT_WINS = phrase(
    r"\btakes? (?:precedence|priority)|\b(?:wins?|overrides?|ignor\w+|inherits?|no effect|so (?:does|is))\b|"
    r"\b(?:same|that|parent's) (?:permission )?mode|\b(?:stays?|remains?|too|regardless)\b",
    "that mode takes precedence",
)
_OWN_WINS = phrase(
    rf"\b(?:runs? in|uses?|keeps?|honou?rs?|follows?) (?:\w+ ){{0,3}}{_OWN}|\bcan (?:not )?be overridden|"
    rf"{_OWN}(?: \w+){{0,3}} (?:applies|wins|takes? (?:effect|precedence)|is (?:not )?(?:used|honou?red|applied))",
    "runs in the mode you set",
)


def _cases(sentence: Sentence) -> Iterator[Passage]:
    """The parent's modes with what follows from them: a sentence for each case, or a table with a row for each."""
    if sentence.entries and has("parent", gist("".join(sentence.entries[0].header[:1])) or sentence.gist):
        for table in (passage for passage in passages(sentence) if passage.is_list):
            rows = [(member, _parent_wins(member.note or sentence.gist)) for member in table.members]
            whole = table.whole and all(wins is not None for _, wins in rows)
            yield replace(table, members=[row for row, wins in rows if wins], before="it wins", after="", whole=whole)
    text = pattern(_UNMARKED_MODE).sub(r"`\1`", ", ".join(clause.marked for clause in sentence.clauses[:1]))
    if match := pattern(_PARENT_IS_IN).search(text):
        modes = [Member(name) for name in re.findall(r"`(\w+)`", match["modes"])]
        before, after = gist(text[: match.start("modes")]), gist(text[match.end() :])
        outcome = re.split(
            r",? (?:unless|except)\b|: ", re.sub(r"(?<=stays in |inherits )\w+ mode\b", "that mode", after)
        )
        narrowed = has(r"\b(?:not|unless|other than) (?:\w+ ){0,3}$", before) or has(
            r"^,? (?:and|or|but) (?!the)", after
        )
        yield Passage(sentence, Clause(text), modes, before, outcome[0], whole=not narrowed)


def _parent_wins(outcome: str) -> bool | None:
    """Whether the words give the parent's mode the last word, or the subagent's own."""
    outcome = outcome.replace("can not leave", "stays in")
    own, parent = (pattern(words).search(outcome) for words in (_OWN_WINS, _PARENT_WINS))
    match = own if own and (parent is None or own.start() <= parent.start()) else parent
    if match is None:
        return None
    return (match is parent) ^ grammar.is_negated(re.split(r",| and |no(?= effect)", outcome[: match.end()])[-1])


RULES = (
    Rule(
        key="permissions.modes",
        title="Permission modes",
        read=options_of(
            "permissionMode", "permission mode", "`permissionMode` accepts `ask` or `trust`.", "manual alias"
        ),
        mentioned=r"^permissionmode (?:accepts|takes)|^set permissionmode",
        breaks=loses,
        says="`permissionMode` takes {}",
        gained="`permissionMode` now takes {}",
        lost="`permissionMode` no longer takes {}",
        advice="Replace a dropped mode in your agents: an unknown one loads without complaint.",
    ),
    Rule(
        key="permissions.parent_overrides",
        title="Parent modes that override a subagent's",
        recorded=readers.parent_overrides,
        read=SetOf(
            Anchor(
                (r"mode|permissions\b|acceptedits", r"parent|your session"),
                "If the main conversation is in `ask` mode, that mode takes precedence over `permissionMode`.",
                words="permission priority win override overridden effect",
                given=r"\b(?:when|if|while|whenever)\b(?= parent| your session)|\bin (?:\w+ ){1,2}mode",
            ),
            lambda passage: _parent_wins(passage.frame),
            find=_cases,
            in_parts=True,
        ),
        mentioned=r"conversation's permission mode decides",
        breaks=always,
        says="A subagent's own mode is ignored when its parent is in {} mode",
        gained="A subagent's own mode is now ignored when its parent is in {} mode",
        lost="A subagent's own mode now applies when its parent is in {} mode",
        advice="In such a session the agent runs in the session's mode. To restrict it, limit its `tools`. To let it "
        "do more, change the session's mode first.",
    ),
)
