"""Reads sets: a passage's members, whether they come as bullets, a table or an inline series."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Reader, Says
from scrapers.reading.grammar import NEVER
from scrapers.reading.names import SEPARATOR, mark_names
from scrapers.reading.sentences import MAX_SENTENCE, Clause, Entry, Sentence
from scrapers.reading.words import gist, has, pattern

_POINTER = r"\b(?:these|the following|(?:tools|fields|modes) (?:listed )?below)\b"
_NOUN = r"(?: (?:built-in|frontmatter|permission))?(?: (?:tool|field|key|mode|agent|subagent|alias|value)(?:e?s)?)?"
# "The task tools (A, B) and the cron tools (C, D)" is one series.
_NEXT_GROUP = r"^\)?,? (?:and|plus|as well as|along with) (?:[\w-]+ ){1,2}(?:tools|fields):? \(?$"
_ASIDE = (
    r"^,? ?(?:\(|[—–] ?|(?:which|when|unless|if|until|while|once|only|except|but only|for|as an?|"
    r"at|in|on|see|because|since|whose)\b)"
)
_SET_APART = (
    r"\b(?:apart from|aside from|except(?: for)?|other than|besides|excluding|(?:setting|leaving) aside|"
    r"exception of|beyond)(?: the)? $"
)
_FOLLOWS_OTHER_RULE = r"^,? ?(?:aside|excepted|(?:which |still |both )?(?:follow|obey|are governed))"
# "Such as X" and "X, and others" name some members, not all.
_OPEN_START = (
    r"\b(?:such as|including|like|for example|for instance|e\.g\.|among (?:them|others)|at least|notably|"
    r"some of)\b(?: [\w-]+){0,4}[:,]? ?$"
)
_OPEN_END = (
    rf"^{_NOUN}(?:{SEPARATOR})(?:etc\b|among\b|so on\b|others?\b|more\b|…|\.\.\.)|"
    rf"^{_NOUN},? (?:and|or|plus|as well as|along with)"
    r" (?!(?:even|regardless|\w+ly|can|is|are|do|does|will|never|not|no|so)\b)"
)
_WITHDRAWN = (
    r"^\W*(?:is |are |which (?:is|are) )?(?:not|never)\b(?! (?:when|if|in|for|while|available|even))|"
    r"\b(?:deprecated|retired|obsolete)\b|\bnot (?:removed|supported|included|loaded|accepted|withheld|kept|"
    r"filtered)\b(?! (?:when|if|in|for))|"
    r"^\W*(?:removed|dropped) (?:in|as of|since) v"
)
_CONTINUES = (
    r"\b(?:(?:more|further|additional) (?:built-in )?(?:tools?|fields?|modes?)|also|too|as well|additionally|"
    r"likewise|in addition|same (?:goes|applies|holds|is true)|"
    r"so (?:is|are|do|does))\b"
)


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

    def is_conditional(self, given: str = NEVER) -> bool:
        return self.sentence.is_conditional(Clause(self.frame, self.clause.opening), given)

    def finding(self, says: Says, value: list[str] | dict[str, str] | None = None) -> Finding:
        return Finding(says, self.sentence, value, list_quote(self.sentence) if self.is_list else "")


def list_quote(lead: Sentence) -> str:
    """A lead-in with its list, or the list alone where other text stands between them."""
    header = lead.entries[0].header
    lines = [" | ".join(header)] if header else []
    lines += [entry.quote for entry in lead.entries]
    adjoins = not lead.is_heading and lead.next is None and lead.text.endswith(":")
    return "\n".join([lead.text, *lines] if adjoins else lines)


def passages(sentence: Sentence, kind: str) -> Iterator[Passage]:
    """The passages in a sentence, with the list it introduces, whose members match the expression `kind`."""
    if not (sentence.entries or has(rf"`(?:{kind})`", sentence.marked)) or not sentence.clauses:
        return
    listed = [entry_members(entry, kind, sentence.vocabulary) for entry in sentence.entries]
    if any(listed) and sum(map(bool, listed)) * 2 >= len(listed):
        members = [member for row in listed for member in row]
        yield lead_passage(sentence, members, whole=all(listed) and not any(m.is_withdrawn for m in members))
        return
    for clause in _rejoined(sentence.clauses, kind):
        if passage := _inline_passage(sentence, clause, kind):
            yield passage


def lead_passage(sentence: Sentence, members: list[Member], *, whole: bool) -> Passage:
    """The passage made of a lead-in and the members of its list."""
    clause = next((c for c in reversed(sentence.clauses) if has(_POINTER, c.gist)), sentence.clauses[-1])
    text = grammar.without_opening_exception(clause.gist)
    pointers = list(pattern(_POINTER).finditer(text))
    before, after = (text[: pointers[-1].start()], text[pointers[-1].end() :]) if pointers else (text, "")
    whole = whole and not has(_OPEN_START, text.rstrip("."))
    return Passage(sentence, clause, members, before, after, whole, is_list=True)


def entry_members(entry: Entry, kind: str, vocabulary: frozenset[str]) -> list[Member]:
    """The names that an item or row starts with."""
    for index, cell in enumerate(entry.content[:2]):
        text = re.sub(
            r"^(?:[Tt]he )?([\w-]+)(?=$|[,:;.]| [(—–-]| tool\b| (?:when|unless|if)\b)", r"`\1`", cell[:MAX_SENTENCE]
        )
        text = mark_names(text, vocabulary)
        # A short label may group several names: "Files: `Read`, `Write`".
        series = pattern(
            rf"(?:[Tt]he |`?[\w -]{{1,30}}`?: (?=`(?:{kind})`(?:,| and|$)))?(`(?:{kind})"
            rf"`(?:{SEPARATOR}`(?:{kind})`)*){_NOUN}"
        ).match(text)
        groups_next_cell = (
            index == 0 and "`" not in cell and has(rf"^`(?:{kind})`(?:, `|$)", "".join(entry.content[1:2]))
        )
        if series and not groups_next_cell:
            note = " ".join([text[series.end() :], *entry.content[index + 1 :]])[:MAX_SENTENCE]
            goes_on = series[1].count("`") > 2 and has(rf"^[,;].*`(?:{kind})`", text[series.end() :])
            if goes_on or has(r"^,? (?:and|or|plus)\b(?! only| even)", note):
                return []
            return [Member(name, gist(note).strip(" ,:;.—–-")) for name in re.findall(r"`([^`]+)`", series[1])]
    return []


def _rejoined(clauses: list[Clause], kind: str) -> list[Clause]:
    """Semicolons also separate the members of a series that has commas in it."""
    joined: list[Clause] = []
    for clause in clauses:
        member = pattern(rf"(?:and |or )?`(?:{kind})`(?P<rest>.*)").match(clause.marked)
        continues = member and (has(_ASIDE, member["rest"]) or has(rf"^(?:{SEPARATOR}|\.?$)", member["rest"]))
        if joined and has(rf"`(?:{kind})`", joined[-1].marked) and continues and not _has_predicate(clause, kind):
            joined[-1] = Clause(f"{joined[-1].marked}; {clause.marked}", joined[-1].opening)
        elif joined and has(r"^in a fork\b", clause.gist):
            continue
        else:
            joined.append(clause)
    return joined


def _has_predicate(clause: Clause, kind: str) -> bool:
    return has(rf"^(?:and )?`(?:{kind})`(?:{SEPARATOR}`(?:{kind})`)* (?:is|are|follow|stay|remain)", clause.marked)


def _inline_passage(sentence: Sentence, clause: Clause, kind: str) -> Passage | None:
    text = clause.marked
    groups = _series(text, kind)
    if not groups:
        return None
    main = max(groups, key=lambda group: (not _is_set_apart(text, group), len(group)))
    if len(main) < (longest := max(map(len, groups))) and longest > 2:
        main = max(groups, key=len)
    others = [group for group in groups if group is not main]
    notes = [_note(text[name.end() : following.start()]) for name, following in pairwise(main)]

    before, after = text[: main[0].start()], text[main[-1].end() :]
    own_note = pattern(rf"{_NOUN}( ?\([^()]*\)|, which[^,]*|,? (?:for a|as an? alias)[^,]*)").match(after)
    if own_note and before.count("(") == before.count(")"):
        notes.append(gist(own_note[1]))
        after = after[own_note.end() :]
    elif (
        len(main) > 1
        and (any(notes) or has(r"(?:plus|along with|as well as) (?:the )?$", text[: main[-1].start()]))
        and has(_ASIDE, after)
    ):
        notes.append(gist(after))
        after = ""
    members = [Member(name[1], note.strip(" ,;.")) for name, note in zip(main, [*notes, ""], strict=False)]

    before = re.sub(
        r"^(?:apart from|aside from|except for|other than|besides) [^,]*,(?: which[^,]*,)?", "", gist(before)
    )
    named_elsewhere = {name[1] for group in others if not _is_set_apart(text, group) for name in group}
    whole = not (
        named_elsewhere - {member.name for member in members}
        or has(_OPEN_START, before)
        or has(_OPEN_END, gist(after))
        or any(member.is_withdrawn for member in members)
        or any(note and not has(_ASIDE, note) for note in notes)
    )
    return Passage(sentence, clause, members, before, gist(after), whole)


def _series(text: str, kind: str) -> list[list[re.Match[str]]]:
    """Names in groups: one joins the group before it when a separator leads up to it."""
    groups: list[list[re.Match[str]]] = []
    for name in pattern(rf"`({kind})`").finditer(text):
        gap = text[groups[-1][-1].end() : name.start()] if groups else ""
        if gap.count("(") > gap.count(")") or has(r"\bsee (?:the )?$", gap):
            continue
        if (
            groups
            and has(rf"{_NEXT_GROUP}|(?:{SEPARATOR})(?:the |an? )?$", gap)
            and not _is_set_apart(text, groups[-1], gap)
        ):
            groups[-1].append(name)
        else:
            groups.append([name])
    return groups


def _is_set_apart(text: str, group: list[re.Match[str]], gap: str | None = None) -> bool:
    """Whether the names are an exception to the sentence; with `gap`, whether that exception has ended."""
    if gap is not None and not _note(gap):
        return False
    introduced = has(_SET_APART, text[: group[0].start()].lower()) and text.count(" ", 0, group[0].start()) < 6
    return introduced or has(_FOLLOWS_OTHER_RULE, text[group[-1].end() :])


def _note(gap: str) -> str:
    return gist(pattern(rf"{_NEXT_GROUP}|^{_NOUN}|(?:{SEPARATOR})(?:the |an? )?$").sub("", gap))


def listed(
    kind: str,
    *,
    about: str,
    unless: str = NEVER,
    given: str = NEVER,
    verdict: Callable[[Passage], bool | None] = lambda passage: passage.stance,
) -> Reader:
    """Gather a set from each passage that is `about` the rule.

    `verdict` says whether a passage's names are members (True), are not (False), or neither.
    """

    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        last_read: Sentence | None = None
        for passage, follows_up in related_passages(sentences, kind, about, unless):
            names = passage.names
            included, is_main = verdict(passage), len(names) > 2 or follows_up
            if included is None and not is_main:
                continue
            # "They keep A and B. They no longer keep C, D or E."
            follows_value = last_read is not None and last_read in (passage.sentence, passage.sentence.previous)
            if passage.is_conditional(given):
                if included:
                    yield passage.finding(Says.UNCLEAR if is_main else Says.MENTION)
            elif included and passage.whole:
                last_read = passage.sentence
                yield passage.finding(Says.VALUE, names)
            elif included is False and (follows_value or not is_main):
                yield passage.finding(Says.NOT_MEMBERS, names)
            else:
                yield passage.finding(Says.UNCLEAR)

    return read


def related_passages(sentences: list[Sentence], kind: str, about: str, unless: str) -> Iterator[tuple[Passage, bool]]:
    """Passages about a rule, and whether each carries on from the last one, as in "It also removes X"."""
    last: Sentence | None = None
    list_lead: Sentence | None = None
    for sentence in sentences:
        # An item that was read alone would make a list seem shorter.
        if list_lead and sentence.lead is list_lead:
            continue
        follows_up = bool(last and last.section is sentence.section and has(_CONTINUES, sentence.folded))
        last = last if sentence.previous and sentence.next else None
        if not (follows_up or has(about, sentence.context) or (sentence.is_heading and has(about, sentence.titles))):
            continue
        for passage in passages(sentence, kind):
            list_lead = sentence if passage.is_list else list_lead
            if not has(unless, grammar.without_concessions(f"{passage.clause.opening} {passage.frame}")):
                last = sentence if len(passage.members) > 2 or passage.is_list else last
                yield passage, follows_up
