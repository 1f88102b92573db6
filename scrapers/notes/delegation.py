"""Which release notes concern delegation, and which of those take something away."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from scrapers.facts import Observation, Statement, Witness
from scrapers.notes.moves import OPENING, is_about_looks, lowers_a_limit, moves_a_rule
from scrapers.text.patterns import NEVER, occurs, pattern, phrase
from scrapers.text.spelling import fold, straighten

# How far into a fix its subject lies.
_SUBJECT_CHARACTERS = 70


_FOR_ANOTHER_PRODUCT = phrase(r"^\[(?!SDK\])", "[VSCode] Added a button")
_IS_POLISH = phrase(rf"(?i){OPENING}(?:improved|reduced)\b", "Improved startup")
_IS_FIX = phrase(rf"(?i){OPENING}fix(?:e[sd])?\b", "Fixed a crash")
_DELEGATION = phrase(
    r"(?i)sub-?agent|\b(?:teammate|delegat)|\b(?:agent|task)`? tool|`--agents`|context: fork|\bforked (?:skill|agent)|"
    r"\bagent(?:'s|s')? (?:files?|definitions?|frontmatter|markdown|names?|types?|spawns?|results?|memory|`\w+:?`)|"
    r"\b(?:custom|plugin|project|nested|built-in|explore|plan|general-purpose|spawned|isolated) agents?\b|"
    r"\.claude/agents|\bagents(?:, | and )(?:skills|commands)|\bskills(?:, | and )agents\b",
    "an agent's frontmatter",
)
_NEAR_DELEGATION = phrase(
    r"(?i)(?<!claude )(?<![/`-])\b(?:agents?\b(?! (?:view|sdk|list|panel))|forks?\b|worktree.isolat|isolation:)",
    "a fork",
)
_DELEGATION_BY_A_RULES_NAME = phrase(
    r"\b(?:[Nn]esting (?:depth|limit)|[Ss]pawn (?:depth|limit|cap|allowance|budget)|Explore|Task calls?)\b",
    "Nesting depth",
)
# Where "agent" means a whole session, or a hosted one; and a command that merely uses subagents.
_OTHER_AGENTS = phrase(
    r"Managed Agents|`claude(?: agents|-api)`|`/bg`|(?i:\b(?:agent|background) sessions?\b|^(?:changed )?`/\w)",
    "an agent session",
)
_ELSEWHERE = phrase(
    r"(?i)\b(?:spinner|panel|footer|status ?line|rows?|view|scroll\w*|render\w*|display\w*|show(?:n|ed|ing)?|"
    r"flicker\w*|labels?|screen|terminal|transcripts?|telemetry|opentelemetry|otel|costs?|memory (?:leak|use|usage|"
    r"growth)|tips?|mods?|cowork|remote control|desktop|cloud sessions?|prompt.cach\w+|crash\w*)\b",
    "in the panel",
)
_ALTERS = phrase(
    rf"(?i){OPENING}(?:changed|removed|deprecated|renamed|breaking|reverted|lowered|restricted|limited)\b|"
    r"\b(?:no longer|by default|now the default|(?:is|are) now)\b",
    "Changed the default",
)
_TAKES_AWAY = phrase(
    rf"(?i){OPENING}(?:(?:removed|deprecated|lowered|restricted|limited)\b(?!.{{0,50}}\b(?:cap|limit)\b)|breaking\b|"
    r"added an? (?:[\w-]+ )?(?:cap|limit)\b)|"
    r"\b(?:no longer (?!refus|fail|wait|need|requir|stop)|can(?:'t|not) \w|at most\b|"
    r"(?:now|to be|to|(?:is|are) now) (?:only|(?:\w+ )?(?:requir|refus|reject|skip|ignor|block|den[iy]|"
    r"stop after|time out))|"
    r"(?:offered|available|take|get|load|run)s? only\b|without inherit)",
    "subagents no longer get it",
)
_WITHDRAWS = phrase(
    r"(?i)^(?:removed|deprecated) (?:\S+ ){1,3}(?:tools?|fields?)\b|"
    r"no longer (?:available|offered)|(?:available|offered) only",
    "it is no longer offered",
)
_FIX_TAKES_AWAY = phrase(
    r"(?i)(?<!not )\bbeing able to\b|\bnow (?:(?:\w+ ){0,3}(?:requires?|refuse[sd]?|reject(?:s|ed)?)|\w+ (?:with )?an? "
    r"(?:clear )?error)\b",
    "it now requires trust",
)


@dataclass(frozen=True)
class Notes(Observation):
    """The notes of one release that concern delegation. A note never sets a value, so there are no rules."""

    witness: ClassVar[Witness] = Witness.NOTES


@dataclass(frozen=True)
class Vocabulary:
    """The names that the rules and the recordings have for what a subagent gets."""

    tools: Collection[str] = ()
    fields: Collection[str] = ()
    aliases: Collection[str] = ()

    @cached_property
    def expression(self) -> str:
        """Matches any of the names. One that is also an English word needs a word beside it that shows it is a name."""
        tools, fields, aliases = map(_any_of, (self.tools, self.fields, self.aliases))
        coined = [re.escape(name) for name in (*self.tools, *self.fields) if re.search("[a-z][A-Z]|_", name)]
        return (
            rf"\b(?:{'|'.join(coined) or '(?!)'})\b|\b(?:{tools})`? tools?\b|`(?:{fields}):|`(?:{fields})`:? (?:field|"
            rf"frontmatter)|(?i:default (?:{aliases}) model|`(?:{aliases})` (?:alias|now)|"
            r"default effort|effort default)"
        )

    @cached_property
    def moved_alias(self) -> str:
        """Matches the news that an alias stands for another model."""
        aliases = _any_of(self.aliases)
        return (
            rf"(?i)\bnow the default (?:{aliases}) model|`(?:{aliases})` (?:alias )?now (?:resolves|points|means|maps)"
        )


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names))) or NEVER


def notes_on_delegation(lines: Iterable[str], vocabulary: Vocabulary) -> Notes:
    """Pick the notes that concern delegation. What takes something away comes first, and fixes last."""
    kept = [note for line in dict.fromkeys(lines) if (note := _as_statement(line, vocabulary))]
    kept.sort(key=lambda note: (not note.restricts, not note.moves_rule, is_fix(note.text)))
    return Notes({}, statements=tuple(kept))


def is_fix(note: str) -> bool:
    return occurs(_IS_FIX, note)


def _as_statement(line: str, vocabulary: Vocabulary) -> Statement | None:
    """Return a note with what it does to subagents. None if it doesn't concern them."""
    note = straighten(line)
    takes_away = _takes_away(note, vocabulary)
    if _moves_a_rule(note, vocabulary):
        return Statement(line, "", "", restricts=takes_away or lowers_a_limit(fold(note)), moves_rule=True)
    return None if takes_away is None else Statement(line, "", "", restricts=takes_away)


def _moves_a_rule(note: str, vocabulary: Vocabulary) -> bool:
    if occurs(_FOR_ANOTHER_PRODUCT, note) and not occurs(_DELEGATION, note):
        return False
    if occurs(vocabulary.moved_alias, note) and not is_fix(note):
        return True
    before_other_agents = pattern(_OTHER_AGENTS).split(note, maxsplit=1)[0]
    is_on_subagents = occurs(_DELEGATION, before_other_agents) or occurs(
        _DELEGATION_BY_A_RULES_NAME, before_other_agents
    )
    is_on_agents = before_other_agents == note and occurs(_NEAR_DELEGATION, note)
    return (is_on_subagents or is_on_agents) and moves_a_rule(fold(note).replace("_", " "))


def _takes_away(note: str, vocabulary: Vocabulary) -> bool | None:
    """Whether a note takes something away from subagents. None if it doesn't concern them.

    Fixes are most of a changelog, and so have the least leeway.
    """
    is_named, is_elsewhere = occurs(_DELEGATION, note), occurs(_ELSEWHERE, note)
    if occurs(_FOR_ANOTHER_PRODUCT, note):
        return None
    if is_fix(note) or occurs(_IS_POLISH, note):
        if is_named and occurs(_FIX_TAKES_AWAY, note):
            return True
        return False if occurs(_DELEGATION, note[:_SUBJECT_CHARACTERS]) and not is_elsewhere else None
    takes, alters = occurs(_TAKES_AWAY, note), occurs(_ALTERS, note)
    if is_named:
        if is_elsewhere:
            return False if takes or alters else None
        what_is_restricted = pattern(_TAKES_AWAY).split(note, maxsplit=1)[0]
        return takes and not is_about_looks(fold(what_is_restricted))
    if occurs(vocabulary.expression, note) and occurs(_WITHDRAWS, note):
        return True
    is_near = occurs(vocabulary.expression, note) or occurs(_NEAR_DELEGATION, note)
    return False if is_near and (takes or alters) and not is_elsewhere else None
