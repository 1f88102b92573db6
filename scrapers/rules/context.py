"""What a subagent starts with, and what never reaches it."""

import re
from collections.abc import Iterator

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Reader, Says, all_of, mentions
from scrapers.reading.members import Member, Passage, lead_passage
from scrapers.reading.names import SEPARATOR
from scrapers.reading.sentences import Clause, Sentence
from scrapers.reading.words import fold, gist, has, pattern
from scrapers.rules.rule import Rule, gains, loses

# Other wordings of a label keep its key, so that restyling is not reported as one item lost and another gained.
_SPELLINGS = {
    "system_prompt": r"system prompt",
    "task_message": r"(?:task|delegation) (?:message|prompt)",
    "claude_md": r"claude\.md(?: files?| hierarchy| and memory| instructions)?",
    "git_status": r"git status(?: snapshot)?|git snapshot|snapshot of (?:the |your )?git status",
    "preloaded_skills": r"(?:pre-?loaded )?skills",
    "sibling_roster": r"(?:sibling|agent)(?: agent)? roster|roster of (?:its )?sibling(?:s| agents)",
    "output_style": r"output styles?",
    "auto_memory": r"auto(?:matic)?[ -]memory",
    "context_window_size": r"context[ -]window(?: size)?|size of (?:the |your |its )?context window",
}
_ABOUT_START = (
    r"\b(?:initial|starting|startup|opening) context|\b(?:at|on) (?:startup|launch)|"
    r"\b(?:starts?|begins?|launch(?:es)?)\b|"
    r"\b(?:reach|inherit|carr(?:y|ies|ied) over|pass(?:es|ed)|receive|sees?|gets?|loads?|loaded|state|given)"
)
_GIVEN = (
    r"\b(?:when|once|as) (?:[\w'-]+ ){1,7}(?:starts?|launches|begins|is spawned)\b[^,]*,?|"
    r"\b(?:other than|except|unless it is|that is not) (?:for )?(?:a )?forks?|\bfor (?:a )?non-fork[^,]*,"
)
_AGENT = r"(?:`[\w-]+`|\b[A-Z][a-z]+(?:-[a-z]+)?\b|\b[a-z]+(?:-[a-z]+)+\b)"
_NOT_AGENTS = (
    r"(?i)^(?:the|an?|only|both|neither|each|every|all|other|it|they|this|these|you|your|no|to|for|by|in|on|of|if|"
    r"when|as|with|since|unlike|"
    r"because|however|built-in|non-fork|read-only|one-shot|path-scoped|top-level|claude|code|git|custom|subagents?|"
    r"agents?|absent|omitclaudemd|just|there|except|among|apart|\d+)$"
)


def _key(label: str) -> str:
    words = re.sub(r"^(?:(?:the|an?|your|its|their|any|own|parent's) )+", "", gist(label).strip(" .:"))
    known = (key for key, spelling in _SPELLINGS.items() if re.fullmatch(spelling, words))
    return next(known, re.sub(r"\W+", "_", words).strip("_"))


def _labelled_items(sentence: Sentence) -> Passage | None:
    """A list of labelled items, or a series of such labels in one sentence."""
    if sentence.entries:
        members = [Member(_key(entry.label), gist(entry.description)) for entry in sentence.entries]
        whole = all(0 < len(entry.label.split()) <= 6 for entry in sentence.entries)
        return lead_passage(sentence, members, whole=whole) if any(m.name in _SPELLINGS for m in members) else None
    text = re.sub(r" \([^()]*\)", "", sentence.gist).rstrip(".")
    first = pattern(
        rf"(?:(?:the|an?|your|its|any|own|parent's) )*(?:{'|'.join(_SPELLINGS.values())})(?=,| and | or |;)"
    ).search(text)
    if first is None:
        return None
    series, _, after = pattern(r" (?=(?:never|do|are|stay)\b)").sub("\n", text[first.start() :], 1).partition("\n")
    labels = pattern(SEPARATOR).split(series)
    members = [Member(_key(label)) for label in labels]
    if sum(member.name in _SPELLINGS for member in members) < 3:
        return None
    before = text[: first.start()]
    whole = all(len(label.split()) <= 4 or _key(label) in _SPELLINGS for label in labels)
    whole = whole and not has(r"(?:,|such as|including|like) $", before) and not has(r"\b(?:more|others?|etc)$", series)
    return Passage(sentence, Clause(text), members, before, after, whole)


def _items(*, loaded: bool) -> Reader:
    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        for sentence in sentences:
            if not (has("subagent|startup", sentence.folded) and has(_ABOUT_START, sentence.gist) and sentence.clauses):
                continue
            passage = _labelled_items(sentence)
            if passage is None or has(r"^(?:a )?forks?\b|--agent|whole session|teammate", sentence.gist):
                continue
            if passage.stance is None or (passage.stance is loaded and not _is_plain(passage, loaded)):
                yield passage.finding(Says.UNCLEAR if passage.stance is loaded else Says.MENTION)
            elif passage.stance is loaded:
                yield passage.finding(Says.VALUE, passage.names)
            else:
                yield passage.finding(Says.NOT_MEMBERS, passage.names)

    return read


def _is_plain(passage: Passage, loaded: bool) -> bool:
    """Whether the list is whole and unconditional, and no item says the opposite of its lead-in."""
    opposite = (
        r"^[^.,;]*\b(?:is|are) (?:not|never) (?:loaded|included|passed|sent|given|inherited)"
        if loaded
        else r"^[^.,;]*\b(?:is|are) (?:now |also |always )?(?:loaded|included|passed|inherited|shared)\b(?! only)|"
        r"\bnow (?:reach|appl|inherit|shape)"
    )
    contradicted = any(has(opposite, m.note) or (loaded and m.is_withdrawn) for m in passage.members)
    return passage.whole and not contradicted and not passage.is_conditional(_GIVEN)


def _agents_without(thing: str) -> Reader:
    """Agents named in a clause that withholds `thing`, or withholds "it" just after speaking of `thing`."""

    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        for sentence in sentences:
            if not (has(r"[A-Z]|`", sentence.text[1:]) and has(thing, sentence.context)):
                continue
            for clause in sentence.clauses:
                target = pattern(thing).search(clause.gist)
                if target is None and not has(r"claude\.md|git status", clause.gist):
                    target = pattern(
                        r"\b(?:it|this|them|these|both|either|neither)\b(?! \w+ and)(?=\W*$|"
                        r" (?:regardless|too|as well|entirely|in|at|even|no|is|files|snapshot))"
                    ).search(clause.gist)
                agents = _agents(clause)
                if target and agents:
                    yield from _weigh_agents(sentence, clause, target, agents)

    return read


def _agents(clause: Clause) -> list[str]:
    text = re.sub(r"^[^:]{1,30}: |\bCLAUDE\.\S+|\bGit\b", "", clause.marked)
    names = [match[0].strip("`") for match in pattern(_AGENT).finditer(text)]
    return ["general-purpose" if name == "General-purpose" else name for name in names if not has(_NOT_AGENTS, name)]


def _weigh_agents(sentence: Sentence, clause: Clause, target: re.Match[str], agents: list[str]) -> Iterator[Finding]:
    before, after = clause.gist[: target.start()], clause.gist[target.end() :]
    if has(
        r"subdirector|\bparent (?:\w+ )?(?:reads|has)|omitclaudemd|^(?:other|which|whether)\b|\bother built-in",
        clause.gist,
    ) or grammar.is_advice(clause.gist):
        return
    agents = [
        name
        for name in agents
        if name in sentence.vocabulary or f"`{name}`" in clause.marked or name == "general-purpose"
    ] or (agents if len(agents) == 1 and not has(rf"^{agents[0]} (?:the|an?|your)\b", clause.marked) else [])
    gets = grammar.stance(before, after)
    if gets is None or not agents:
        return
    excepted = rf"\b(?:except|other than|apart from|but)(?: for)?(?: the)?(?: built-in)? {re.escape(fold(agents[0]))}\b"
    if has(excepted, clause.gist) ^ (target[0] == "neither"):
        gets = not gets
    if sentence.is_conditional(clause, rf"{excepted}|built-in subagents?|\bonly (?:\w+ ){{1,2}}subagents"):
        yield Finding(Says.MENTION, sentence)
    else:
        yield Finding(Says.NOT_MEMBERS if gets else Says.VALUE, sentence, agents)


_RESTATE = "Put what the subagent needs to know in its own prompt, or in the message that delegates to it."

RULES = (
    Rule(
        key="context.loaded",
        title="What a subagent starts with",
        read=all_of(_items(loaded=True), mentions(r"subagent's initial context")),
        breaks=loses,
        says="A subagent starts with {}",
        gained="Subagents now start with {}",
        lost="Subagents no longer start with {}",
        advice=_RESTATE,
    ),
    Rule(
        key="context.not_loaded",
        title="What never reaches a subagent",
        read=all_of(_items(loaded=False), mentions(r"state\b.{0,40}\breach(?:es)?\b.{0,30}subagent")),
        breaks=gains,
        says="A subagent never gets your {}",
        gained="Subagents no longer get your {}",
        lost="No longer kept from subagents: {}",
        advice=_RESTATE,
    ),
    Rule(
        key="context.skips_claude_md",
        title="Built-in agents without CLAUDE.md",
        read=_agents_without(r"claude\.md"),
        breaks=gains,
        says="CLAUDE.md does not reach {}",
        gained="CLAUDE.md no longer reaches {}",
        lost="CLAUDE.md now reaches {}",
        advice="When you delegate to these agents, restate the project rules that they must follow.",
    ),
    Rule(
        key="context.skips_git_status",
        title="Built-in agents without git status",
        read=_agents_without(r"git[ -]status|git snapshot"),
        breaks=gains,
        says="Git status does not reach {}",
        gained="Git status no longer reaches {}",
        lost="Git status now reaches {}",
        advice="When you delegate to these agents, name the branch and the changed files.",
    ),
)
