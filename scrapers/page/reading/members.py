"""Finds the names in a sentence, or in the list that it introduces, and accounts for each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from scrapers.page.reading import grammar
from scrapers.page.reading.lexicon import is_common
from scrapers.page.reading.names import SEPARATOR, is_ordinary, mark_names
from scrapers.page.reading.remarks import Remark, Says
from scrapers.page.reading.sentences import MAX_SENTENCE, Clause, ListEntry, Sentence
from scrapers.page.reading.synonyms import gist
from scrapers.text.patterns import NEVER, has, pattern, phrase
from scrapers.text.spelling import fold

NAME = phrase(r"[A-Za-z][\w-]*(?:\[\w+\])?", "propose_skills")

_POINTER = phrase(r"\b(?:these|the following|(?:tools|fields|modes) (?:listed )?below)\b", "the following")
_NOUN = phrase(
    r"(?: (?:built-in|frontmatter|permission))?(?: (?:tool|field|key|mode|agent|subagent|alias|value)(?:e?s)?\b)?",
    " frontmatter fields",
)
_LEADS_ON = phrase(
    rf"^\)?,? (?:and|plus|as well as|along with) (?:[\w-]+ ){{1,2}}(?:tools|fields):? \(?$|{SEPARATOR}(?:the |an? |"
    r"in )?$",
    ") and the cron tools (",
)
_ASIDE = phrase(
    r"^,? ?(?:\(|[—–] ?|(?:which|when|unless|if|until|while|once|only|except|for|outside|as an?|at|in|on|see|"
    r"because)\b)",
    ", unless it plans",
)
_REFERS = phrase(
    r"(?<![\w-])(?:apart from|aside from|except(?: for)?|other than|besides|but not|in|(?<!along )with|via|through|"
    r"alias for|"
    r"see|set)"
    r"(?: the| its| their)? $",
    "even when listed in the ",
)
_POINTS_BACK = phrase(r"\b(?:that|this|those) (?:tool|field)s?\b", "it keeps that tool too")
_HAS_OWN_RULE = phrase(
    r"^,? (?:which |still |both |field )?(?:follows?|obeys?|are subject|accepts|takes|can be)\b", " follow the rule"
)
_OPEN_START = phrase(r"\b(?:such as|including|like|for example|e\.g\.|some of)\b(?: [\w-]+){0,4}[:,]? ?$", "such as ")
_OPEN_END = phrase(
    rf"^{_NOUN}{SEPARATOR}(?:\w+ ){{0,2}}(?:etc\b|so on\b|others?\b|more\b|similar\b|…|\.\.\.)", ", and a few others"
)
_WITHDRAWN = phrase(
    r"^\W*(?:is |are |which (?:is|are) )?(?:not|never)\b(?! (?:when|if|in|for|while|available|even))|"
    r"\b(?:deprecated|retired|obsolete)\b|^\W*(?:removed|dropped) (?:in|as of|since) v",
    "(deprecated)",
)
_OTHER_KIND = phrase(r"^an? (?!few|number)\w+", "a full model id")
_ECHO = phrase(r"^(?:(?:so|neither|nor) (?:is|are|do|does)|the same (?:goes for|applies to))\b", "so does  … .")
_OWN_CONDITION = phrase(r",? (?:unless|outside|when|at the)\b", " outside plan mode")
_BARE_HEAD = phrase(r"^(?:[Tt]he )?([\w-]+)(?=$|[,:;.]| [(—–-]| tool\b| (?:when|unless|if)\b)", "Read, when allowed")


@dataclass(frozen=True)
class Member:
    name: str
    # The gist of what the passage adds about this member alone.
    note: str = ""

    @property
    def is_withdrawn(self) -> bool:
        """Whether the note takes the member back: "(no longer supported)", "before v2.1.200"."""
        opening = re.split(r"[.;] ", self.note)[0]
        return has(_WITHDRAWN, opening) or (len(opening) < 60 and grammar.is_dated(opening))


@dataclass(frozen=True)
class Passage:
    """Members, with the gist of the words before and after them. `whole` is false if a part was not understood."""

    sentence: Sentence
    clause: Clause
    members: list[Member]
    before: str
    after: str
    whole: bool
    is_list: bool = False

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @cached_property
    def stance(self) -> bool | None:
        return grammar.stance(self.before, self.after)

    @property
    def frame(self) -> str:
        """The clause without its members and their notes."""
        return f"{self.before} … {self.after}"

    @property
    def is_pointed_back_to(self) -> bool:
        return has(_POINTS_BACK, self.after)

    def is_conditional(self, given: str = NEVER) -> bool:
        return self.sentence.is_conditional(Clause(self.frame, self.clause.opening), given)

    def remark(self, says: Says, value: list[str] | dict[str, str] | None = None) -> Remark:
        return Remark(says, self.sentence, value, list_quote(self.sentence) if self.is_list else "")


def list_quote(lead: Sentence) -> str:
    """Quote a lead-in with its list, or the list alone where other text stands between them."""
    header = lead.entries[0].header
    lines = [" | ".join(header)] if header else []
    lines += [entry.quote for entry in lead.entries]
    adjoins = not lead.is_heading and lead.next is None and lead.text.endswith(":")
    return "\n".join([lead.text, *lines] if adjoins else lines)


def passages(sentence: Sentence, kind: str = NAME) -> Iterator[Passage]:
    """Yield the passages of a sentence, and of the list that it introduces, whose members match `kind`."""
    may_have_names = has(r"`|_|: |.[A-Z]|^[A-Z]\w* (?:and|\w+s)\b", sentence.text.replace("Claude Code", ""))
    if not ((sentence.entries or (may_have_names and "`" in sentence.marked)) and sentence.clauses):
        return
    listed = list_members(sentence, kind)
    has_list = any(listed) and sum(map(bool, listed)) * 2 >= len(listed)
    if has_list:
        yield _list_passage(sentence, listed, kind)
        if sentence.text.endswith(":"):
            return
    last = None
    for clause in _rejoined(sentence.clauses, kind):
        if passage := _inline_passage(sentence, clause, kind):
            if has(_ECHO, passage.frame) and (last := last or _last_passage(sentence.previous, kind)):
                passage = replace(passage, before=last.before, after=last.after)
            yield (last := passage)


def _list_passage(lead: Sentence, listed: list[list[Member]], kind: str) -> Passage:
    """Make the passage of a list. Prose in a list of what is withheld takes nothing from the names beside it."""
    members = [member for row in listed for member in row]
    passage = lead_passage(lead, members, whole=not any(member.is_withdrawn for member in members))
    prose = [_examples(entry, kind) for entry, row in zip(lead.entries, listed, strict=True) if not row]
    if None in prose or (prose and passage.stance is not False):
        return replace(passage, whole=False)
    return replace(passage, members=[*members, *(Member(name) for names in prose for name in names or ())])


def _examples(entry: ListEntry, kind: str) -> list[str] | None:
    """Return the names that an item of prose gives as examples. None if it has any other name."""
    text = entry.sentences[0].marked if entry.sentences else ""
    groups = [group for group in _series(text, kind) if not _is_something_else(text, group)]
    are_examples = all(has(_OPEN_START, text[: group[0].start()]) for group in groups)
    return [name[1] for group in groups for name in group] if are_examples else None


def _last_passage(sentence: Sentence | None, kind: str) -> Passage | None:
    found = list(passages(sentence, kind)) if sentence else []
    return found[-1] if found else None


def lead_passage(sentence: Sentence, members: list[Member], *, whole: bool) -> Passage:
    """Make the passage of a lead-in and the members of its list."""
    clause = next((c for c in reversed(sentence.clauses) if has(_POINTER, c.gist)), sentence.clauses[-1])
    text = grammar.without_opening_exception(clause.gist)
    pointers = list(pattern(_POINTER).finditer(text))
    before, after = (text[: pointers[-1].start()], text[pointers[-1].end() :]) if pointers else (text, "")
    whole = whole and not has(_OPEN_START, text.rstrip("."))
    return Passage(sentence, clause, members, before, after, whole, is_list=True)


def list_members(lead: Sentence, kind: str) -> list[list[Member]]:
    """Return the members of each item or row. Where most start with code, a plain first word is prose."""
    is_plain = 2 * sum("`" in entry.content[0][:5] for entry in lead.entries) < len(lead.entries)
    return [_entry_members(entry, kind, lead.vocabulary, is_plain=is_plain) for entry in lead.entries]


def _entry_members(entry: ListEntry, kind: str, vocabulary: frozenset[str], *, is_plain: bool) -> list[Member]:
    """Return the names that an item or row starts with, perhaps after a label: "Files: `Read`, `Write`"."""
    name = rf"`(?:{kind})`"
    series = pattern(rf"(?:[Tt]he |`?[\w -]{{1,30}}`?: (?={name}(?:,| and|$)))?({name}(?:{SEPARATOR}{name})*){_NOUN}")
    for index, cell in enumerate(entry.content[:2]):
        text, head = cell[:MAX_SENTENCE], pattern(_BARE_HEAD).match(cell)
        if head and (is_plain or head[1] == cell) and not is_ordinary(head[1]):
            text = f"`{head[1]}`{text[head.end() :]}"
        text = mark_names(text, vocabulary)
        groups_next_cell = index == 0 and "`" not in cell and has(rf"^{name}(?:, `|$)", "".join(entry.content[1:2]))
        if (found := series.match(text)) and not groups_next_cell:
            note = " ".join([text[found.end() :], *entry.content[index + 1 :]])[:MAX_SENTENCE]
            is_description = found[1].islower() and found[1] not in cell and "`" in cell and not is_plain
            if is_description or has(r"^,? (?:and|or|plus)\b(?! only| even)", note):
                return []
            return [Member(name, gist(note).strip(" ,:;.—–-")) for name in re.findall(r"`([^`]+)`", found[1])]
    return []


def _rejoined(clauses: list[Clause], kind: str) -> list[Clause]:
    """Join the clauses again whose semicolons only separate the members of a series."""
    joined: list[Clause] = []
    for clause in clauses:
        member = pattern(rf"(?:and |or )?`(?:{kind})`(?:{SEPARATOR}`(?:{kind})`)*(.*)").match(clause.marked)
        if joined and "`" in joined[-1].marked and member and has(rf"{_ASIDE}|^\.?$", member[1]):
            joined[-1] = Clause(f"{joined[-1].marked}; {clause.marked}", joined[-1].opening)
        else:
            joined.append(clause)
    return joined


def _inline_passage(sentence: Sentence, clause: Clause, kind: str) -> Passage | None:
    """Make the passage of a clause's longest series of names, each with the note that follows it."""
    text = clause.marked
    groups = [group for group in _series(text, kind) if not _is_something_else(text, group)]
    if not groups:
        return None
    main = max(groups, key=len)
    notes = [_note(text[name.end() : following.start()]) for name, following in pairwise(main)]
    before, after = text[: main[0].start()], text[main[-1].end() :]
    last_note = pattern(rf"{_NOUN}( ?\([^()]*\)|, which[^,]*|,? (?:for a|as an? alias|if it|when it)[^,]*)").match(
        after
    )
    if last_note and before.count("(") == before.count(")"):
        notes, after = [*notes, gist(last_note[1])], after[last_note.end() :]
    elif any(notes) and has(_ASIDE, after):
        notes, after = [*notes, gist(after)], ""
    elif len(main) == 1 and (condition := pattern(_OWN_CONDITION).search(after)):
        notes, after = [gist(after[condition.start() :])], after[: condition.start()]
    members = [Member(name[1], note.strip(" ,;.")) for name, note in zip(main, [*notes, ""], strict=False)]

    before, after = grammar.without_opening_exception(gist(before)), gist(after)
    named = {name[1] for group in groups for name in group if len(group) > 1 or name[0] in sentence.text}
    unaccounted = named - {member.name for member in members}
    is_open = has(_OPEN_START, before) or has(_OPEN_END, after)
    is_doubtful = any(m.is_withdrawn or (m.note and not has(rf"{_ASIDE}|{_OTHER_KIND}", m.note)) for m in members)
    return Passage(sentence, clause, members, before, after, not (unaccounted or is_open or is_doubtful))


def _series(text: str, kind: str) -> list[list[re.Match[str]]]:
    """Group the names of a text into series. A separator joins a name to the last; one in a note joins none."""
    groups: list[list[re.Match[str]]] = []
    for name in pattern(rf"`({kind})`").finditer(text):
        if not groups:
            groups.append([name])
            continue
        gap = text[groups[-1][-1].end() : name.start()]
        if gap.count("(") > gap.count(")") or has(_OPEN_START, gap):
            continue
        if has(_LEADS_ON, gap) and not (_note(gap) and _is_something_else(text, groups[-1])):
            groups[-1].append(name)
        elif not has(_ASIDE, _note(gap)) or ":" in gap or _is_something_else(text, groups[-1]):
            groups.append([name])
    return groups


def _is_something_else(text: str, group: list[re.Match[str]]) -> bool:
    """Whether the names are referred to ("listed in `tools`"), set apart, or part of a noun ("`Bash` approvals")."""
    before, after = text[: group[0].start()].lower(), text[group[-1].end() :]
    next_word = re.match(r" ([a-z]+)", pattern(f"^{_NOUN}").sub("", fold(after)))
    qualifies = next_word and not is_common(next_word[1])
    is_conceded = not grammar.without_concessions(f"{before}name").endswith("name")
    referred_to = len(group) < 3 and (is_conceded or has(_REFERS, before)) and not has(_POINTS_BACK, after)
    return bool(qualifies and len(group) < 3) or referred_to or has(_HAS_OWN_RULE, after)


def _note(gap: str) -> str:
    return gist(pattern(rf"{_LEADS_ON}|^{_NOUN}").sub("", gap))
