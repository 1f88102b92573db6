"""Tools that subagents lose, and tools that teammates keep."""

from collections.abc import Iterator

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Reader, Says, all_of, mentions
from scrapers.reading.members import Member, Passage, listed, related_passages
from scrapers.reading.sentences import Sentence
from scrapers.reading.words import has
from scrapers.rules.rule import Rule, gains, loses
from scrapers.snapshot import Value

TOOL = r"(?!Explore`|Plan`|MCP`)[A-Z][A-Za-z0-9]+"

_ABOUT_REMOVAL = (
    r"subagent|\bfilter|\btools? (?:\w+ ){0,3}(?:remov|withh|strip|unavail)|"
    r"\b(?:remov|withh|strip)\w* (?:\w+ ){0,3}(?:tools|more tool)"
)
_SOMETHING_ELSE = (
    r"\b(?:background|foreground|teammates?|plugin|second filter|hooks?|events?|memory|example|explore)\b|"
    r"disallowedtools|permissions\.|(?<!except )(?<!except a )(?<!non-)\bfork|\byou (?:omit|list|remove|deny)|"
    r"\bomitted from|"
    r"resolves to"
)
_CONDITIONS = {
    "unless_plan_mode": r"\b(?:unless|except|outside|other than|not)\b[^;]*\bplan\b|"
    r"\b(?:kept|keeps?|available|stays|retained|allowed)\b[^;]*\bplan\b",
    "at_depth_limit": r"^(?!.*\b(?:unless|until|except (?:at|when)|below|not at)\b)"
    r".*(?:\b(?:depth|nesting) (?:limit|cap)|"
    r"\bat depth \d|"
    r"\b(?:max\w*|deepest|last) (?:\w+ ){0,2}(?:depth|layer|level))",
    "nesting_off": r"\b(?:until|unless) [^;]*\b(?:on|allow|enabl)[^;]*nest|\b(?:until|unless) nest[^;]* (?:on|enabled)|"
    r"nest[\w ]* is (?:turned )?(?:off|disabled)",
}
_ALWAYS = r"^\W*(?:always|none|n/a|yes|all|in all|every|unconditional|no condition|removed\W*$|$)"
# "The tool that Claude calls when it needs you" says what the tool is for, not when it is removed.
_DESCRIBES = (
    r"^\W*(?:which |the tool |a tool |used |lets |\w+s\b(?<!unless))"
    r"(?!.*\b(?:remov|withh|strip|unavail|availab|kept|keep|unless|except|subagent|only (?:when|if|on|in|for)))"
)
_EXPLAINS = r"^\W*(?:which|see|because|since|as|it|this|the|an?|used|\w+s)\b"


def _condition(text: str) -> str:
    return next((name for name, words in _CONDITIONS.items() if has(words, text)), "other")


def _member_condition(member: Member) -> str | None:
    """The condition in a member's note: "" if there is none, None if the note is not understood."""
    first, *later = member.note.partition("; ")[0].split(". ")
    note = ". ".join([first, *(sentence for sentence in later if not grammar.is_history(sentence))])
    if grammar.is_dated(first):
        # "Before v2, a subagent kept it when …" leaves no condition today; any other past says nothing of today.
        return "" if note == first and has(r"\b(?:kept|could)\b", first) and not grammar.is_negated(first) else None
    if has(_DESCRIBES, note) and not grammar.is_negated(note):
        return ""
    # "Which can end only the main conversation" explains the tool; "only on Windows" is a condition.
    explained = grammar.blank(r"only (?:in|for|on|with) parent|^\W*always\b", note)
    if grammar.is_conditional(explained.strip(" (),")) or has(r"^\W*(?:in|on|for|outside|at)\b(?! all| every)", note):
        return _condition(note)
    if has(r"\b(?:kept|available|allowed|retained)\b", note) and not grammar.is_negated(note):
        return None
    return "" if has(_ALWAYS, note) or has(_EXPLAINS, note) or not grammar.is_negated(note) else None


def _removals(passage: Passage) -> dict[str, str] | None:
    """Each tool with its condition, or None if the passage is only partly understood."""
    conditions = {member.name: _member_condition(member) for member in passage.members}
    if passage.is_conditional(given=r"except (?:for )?(?:a )?forks?.*|\bdepend on [^,]*? and\b"):
        bare = [name for name, condition in conditions.items() if not condition]
        if len(bare) > 2:
            return None
        shared = _condition(f"{passage.clause.opening} {passage.frame}".strip())
        conditions |= dict.fromkeys(bare, shared)
    understood = {name: condition for name, condition in conditions.items() if condition is not None}
    return understood if passage.whole and len(understood) == len(conditions) else None


def _removed(*, conditionally: bool) -> Reader:
    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        for passage, follows_up in related_passages(sentences, TOOL, _ABOUT_REMOVAL, _SOMETHING_ELSE):
            if grammar.is_advice(passage.clause.gist) or _is_for_some_subagents(passage):
                continue
            is_main = follows_up or (len(passage.members) > 2 and has("filter|remov|tool", passage.sentence.context))
            if passage.stance is False and (removals := _removals(passage)):
                with_condition = {name: condition for name, condition in removals.items() if condition}
                without = [name for name in removals if name not in with_condition]
                mine, others = (with_condition, without) if conditionally else (without, list(with_condition))
                if mine:
                    yield passage.finding(Says.VALUE, mine)
                yield passage.finding(Says.NOT_MEMBERS, others)
            elif passage.stance is False or (
                is_main and (passage.stance is None or has("filter|remov", passage.frame))
            ):
                yield passage.finding(Says.UNCLEAR)
            elif passage.stance and not conditionally and not passage.is_conditional():
                yield passage.finding(Says.NOT_MEMBERS, passage.names)

    return read


def _is_for_some_subagents(passage: Passage) -> bool:
    """Whether the sentence leans on one about background runs or teammates, or describes one built-in agent."""
    sentence = passage.sentence
    if has(r"\b(?:every|all|any|no|each) subagent|first filter", passage.frame):
        return False
    return has(r"background|teammate", sentence.context) or has(r"^tools\b", sentence.label.lower())


def _conditions_tighten(before: Value, after: Value) -> bool:
    """A tool is newly removed, or under another condition, unless that condition only frees nesting."""
    assert isinstance(before, dict) and isinstance(after, dict)
    loosened = ("nesting_off", "at_depth_limit")
    return any(before.get(tool) != now and (before.get(tool), now) != loosened for tool, now in after.items())


RULES = (
    Rule(
        key="tools.removed",
        title="Tools removed from every subagent",
        read=all_of(_removed(conditionally=False), mentions(r"first filter|tools from every subagent")),
        breaks=gains,
        says="Subagents never get {}",
        gained="Subagents lose {}",
        lost="No longer removed from every subagent: {}",
        advice="Take removed tools out of `tools`, and do the steps that need them in the main conversation.",
        member_advice={"AskUserQuestion": "A subagent can't ask you anything: tell it to stop and report instead."},
    ),
    Rule(
        key="tools.removed_conditionally",
        title="Tools removed under a condition",
        read=_removed(conditionally=True),
        breaks=_conditions_tighten,
        milder_than="tools.removed",
        says="Subagents sometimes lose {}",
        gained="Subagents can now lose {}",
        lost="No longer removed under a condition: {}",
        advice="Check whether your agents that list these tools meet the condition.",
    ),
    Rule(
        key="tools.teammates_keep",
        title="Extra tools that teammates keep",
        read=all_of(
            listed(
                TOOL,
                about=r"teammate|(?:of|in|on) an? (?:agent.)?team|team members",
                unless=r"^(?!.*(?:team|\bthey\b|\bthese\b|\balso\b|\b(?:task|cron) tools))|\bcall\b|\broster\b",
                given=r"\b(?:in|for|on|(?:if|when) you (?:run|use)) (?:an )?agent.teams?[^,]*,?|background subagents?|"
                r"when [^,]*teammates?[^,]*",
            ),
            mentions(r"teammates?\b.{0,60}\b(?:keep|retain|lose)s?\b.{0,40}\btools"),
        ),
        breaks=loses,
        says="Agent-team teammates also keep {}",
        gained="Teammates now keep {}",
        lost="Teammates lose {}",
        advice="Move the steps that need a lost tool from teammates to the team's lead.",
    ),
)
