"""What a subagent starts with, and what never reaches it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import Anchor
from scrapers.page.reading.members import Member, Passage, lead_passage
from scrapers.page.reading.names import SEPARATOR
from scrapers.page.reading.sentences import Clause, Sentence
from scrapers.page.reading.sets import SetOf, withheld
from scrapers.page.reading.synonyms import gist
from scrapers.release import readers
from scrapers.rules.rule import Rule, gains, loses
from scrapers.text.patterns import has, pattern, phrase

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
_OWNER = phrase(r"(?:(?:the|an?|your|its|their|any|own|parent's) )*", "your own ")
_REVERSES_ITEM = phrase(
    r"^[^.,;]*\b(?:is|are) (?P<denied>not |never )?(?:now )?(?:loaded|included)\b", "it is not loaded"
)
_THAT = phrase(r"\b(?:it|this|them|these|both|either|neither)\b(?! \w+ and)", "skip it")
_START = Anchor(
    (r"subagent|startup",),
    "A non-fork subagent's initial context contains:\n\n- System prompt: its own.\n- Task message: its task.",
    words="startup state main-conversation carry pass behind consist made item piece part thing window see assemble",
    given=r"\b(?:when|once) (?:[\w'-]+ ){1,7}(?:starts|launches)\b,?|^for (?:a )?non-fork[^,]*,",
)


def _key(label: str) -> str:
    words = pattern(f"^{_OWNER}").sub("", gist(label).strip(" .:"))
    known = (key for key, spelling in _SPELLINGS.items() if re.fullmatch(spelling, words))
    return next(known, re.sub(r"\W+", "_", words).strip("_"))


def _items(sentence: Sentence) -> Iterator[Passage]:
    """A list of labelled items, or a series of such labels in one sentence."""
    if not ((sentence.entries or sentence.text.count(",") > 1) and sentence.clauses):
        return
    if sentence.entries:
        members = [Member(_key(entry.label), gist(entry.description)) for entry in sentence.entries]
        if any(member.name in _SPELLINGS for member in members):
            passage = lead_passage(
                sentence, members, whole=all(0 < len(e.label.split()) <= 6 for e in sentence.entries)
            )
            said = (pattern(_REVERSES_ITEM).match(member.note) for member in members)
            is_reversed = any(match and bool(match["denied"]) is passage.stance for match in said)
            yield replace(passage, whole=passage.whole and not is_reversed)
        return
    text = re.sub(r" \([^()]*\)", "", sentence.gist).rstrip(".")
    if first := pattern(rf"{_OWNER}(?:{'|'.join(_SPELLINGS.values())})(?=,| and | or |;)").search(text):
        series, *after = re.split(r" (?=(?:never|do|are|stay)\b)", text[first.start() :], maxsplit=1)
        members = [Member(_key(label)) for label in pattern(SEPARATOR).split(series)]
        if sum(member.name in _SPELLINGS for member in members) >= 3:
            before = text[: first.start()]
            whole = all(member.name.count("_") < 4 for member in members) and not has(r"(?:,|as|including) $", before)
            yield Passage(sentence, Clause(text), members, before, "".join(after), whole)


def _agents_without(thing: str, example: str) -> SetOf:
    """Agents named in a clause that withholds `thing`, or withholds "it" just after speaking of `thing`."""

    def is_withheld(passage: Passage) -> bool | None:
        frame = passage.frame
        target = pattern(thing).search(frame)
        if target is None and not has(r"claude\.md|git.status", frame):
            target = pattern(_THAT).search(frame)
        gets = grammar.stance(frame[: target.start()], frame[target.end() :]) if target else None
        return None if gets is None or target is None else gets == (target[0] == "neither")

    words = "built-in claude.md git status snapshot project context startup hierarchy whole"
    return SetOf(Anchor((thing,), example, words, given="built-in (?:sub)?agents?"), is_withheld)


_RESTATE = "Put what the subagent needs to know in its own prompt, or in the message that delegates to it."


RULES = (
    Rule(
        key="context.loaded",
        is_coded=True,
        title="What a subagent starts with",
        read=SetOf(_START, find=_items),
        mentioned=r"subagent's initial context",
        breaks=loses,
        says="A subagent starts with {}",
        gained="Subagents now start with {}",
        lost="Subagents no longer start with {}",
        advice=_RESTATE,
    ),
    Rule(
        key="context.not_loaded",
        is_coded=True,
        title="What never reaches a subagent",
        read=SetOf(_START, withheld, find=_items),
        mentioned=r"state\b.{0,40}\breach(?:es)?\b.{0,30}subagent",
        breaks=gains,
        says="A subagent never gets your {}",
        gained="Subagents no longer get your {}",
        lost="No longer kept from subagents: {}",
        advice=_RESTATE,
    ),
    Rule(
        key="context.skips_claude_md",
        title="Built-in agents without CLAUDE.md",
        recorded=readers.agents_without("claude_md"),
        read=_agents_without(r"claude\.md", "`Scout` and `Guide` skip your CLAUDE.md files."),
        breaks=gains,
        says="CLAUDE.md does not reach {}",
        gained="CLAUDE.md no longer reaches {}",
        lost="CLAUDE.md now reaches {}",
        advice="When you delegate to these agents, restate the project rules that they must follow.",
    ),
    Rule(
        key="context.skips_git_status",
        title="Built-in agents without git status",
        recorded=readers.agents_without("git_status"),
        read=_agents_without(r"git[ -]status|git snapshot", "`Scout` and `Guide` start without git status."),
        breaks=gains,
        says="Git status does not reach {}",
        gained="Git status no longer reaches {}",
        lost="Git status now reaches {}",
        advice="When you delegate to these agents, name the branch and the changed files.",
    ),
)
