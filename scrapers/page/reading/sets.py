"""Reads a set from its rule's own passage."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import MAX_DISTANCE, OUT_OF_REACH, Anchor
from scrapers.page.reading.members import Passage, passages
from scrapers.page.reading.remarks import Remark, Says
from scrapers.page.reading.sentences import Sentence
from scrapers.text.patterns import has, phrase

_ADDS = phrase(
    r"\b(?:also|too|as well|additionally|in addition|likewise|(?:more|further) tools?|same (?:goes|applies))\b|"
    r"^(?:it|they|so (?:is|are|do|does))\b",
    "it also keeps",
)
_OF_THE_OTHERS = phrase(r"^(?:every|all|any|each|the) (?:others?|rest)\b", "every other agent")
_TELLS_HOW = phrase(r"^(?:to \w+ [^.]*?, )?(?:add|omit|deny|list|remove|put|give)\b", "to stop it, omit ")


def given(passage: Passage) -> bool | None:
    return passage.stance


def withheld(passage: Passage) -> bool | None:
    return None if passage.stance is None else not passage.stance


def _names(passage: Passage) -> list[str] | dict[str, str] | None:
    return passage.names


@dataclass(frozen=True)
class SetOf:
    """Reads a set from its fullest passage, the sentences that carry that on, and the passages that restate it."""

    anchor: Anchor
    # Whether a passage's names are members (True) or are not (False). None if it doesn't say.
    verdict: Callable[[Passage], bool | None] = given
    # None if the passage is only partly understood.
    value: Callable[[Passage], list[str] | dict[str, str] | None] = _names
    find: Callable[[Sentence], Iterable[Passage]] = passages
    # What the page calls the members.
    noun: str = ""
    # How far the passage may be at most, however long its series.
    reach: int = 2 * MAX_DISTANCE
    # For a rule that the page states case by case, so that every passage adds to it.
    in_parts: bool = False

    def __call__(self, sentences: list[Sentence]) -> Iterator[Remark]:
        found = (passage for sentence in filter(self._is_cued, sentences) for passage in self.find(sentence))
        near = [passage for passage in found if self._is_near(passage) and self._is_own_kind(passage)]
        leads = [passage.sentence for passage in near if passage.is_list]
        # An item that was read alone would make its list seem shorter.
        near = [passage for passage in near if passage.sentence.lead not in leads]
        main = max(filter(self._may_be_main, near), key=self._weight, default=None)
        if main is None:
            return
        others = [passage for passage in near if passage is not main]
        own = [main, *(other for other in others if self._restates(other, main))]
        parts = own + [part for passage in own for part in self._carrying_on(passage)]
        excluded = {name for part in parts if self.verdict(part) is False for name in part.names}
        yield from (self._weigh(part, excluded) for part in parts if self.verdict(part) is not False)
        for other in others:
            if self._contradicts(other) and not excluded.issuperset(other.names):
                yield other.remark(Says.NOT_MEMBERS, other.names)
        if self.in_parts:
            yield from self._unread_cases(main.sentence)

    def _is_cued(self, sentence: Sentence) -> bool:
        """Whether the sentence or its subject has the rule's cues. An item is not about a rule because its list is."""
        return all(has(cue, sentence.gist) or has(cue, sentence.subject) for cue in self.anchor.cues)

    def _is_own_kind(self, passage: Passage) -> bool:
        header = " ".join(passage.sentence.entries[0].header).lower() if passage.is_list else ""
        return not header or self.noun in header

    def _distance(self, passage: Passage) -> int:
        return self.anchor.distance(passage.sentence, f"{passage.clause.opening} {passage.frame}".strip())

    def _is_near(self, passage: Passage) -> bool:
        """Whether the passage is about this rule. The longer a series is, the less else it can be."""
        return self._distance(passage) <= min(len(passage.members) + 1, self.reach)

    def _is_plain(self, passage: Passage) -> bool:
        """Whether the passage states a fact, with no condition, and is no instruction."""
        return not (passage.is_conditional(self.anchor.given) or has(_TELLS_HOW, passage.before))

    def _may_be_main(self, passage: Passage) -> bool:
        """Whether the passage could be the rule's own.

        A long series counts even if it can't be understood, so that no stray sentence takes its place.
        """
        verdict, size = self.verdict(passage), len(passage.members)
        if verdict and self._is_plain(passage):
            return size > 1 or passage.is_list or not self._distance(passage)
        return verdict is not False and size > 2 and not self._distance(passage) and self.noun in passage.frame

    def _weight(self, passage: Passage) -> int:
        return len(passage.members) + 2 * (bool(self.verdict(passage)) - self._distance(passage))

    def _weigh(self, passage: Passage, excluded: set[str]) -> Remark:
        kept = replace(passage, members=[member for member in passage.members if member.name not in excluded])
        value = self.value(kept) if passage.whole and self.verdict(passage) and self._is_plain(passage) else None
        return passage.remark(Says.UNCLEAR) if value is None else passage.remark(Says.VALUE, value)

    def _carrying_on(self, main: Passage) -> Iterator[Passage]:
        """Yield the passages in the rest of the paragraph that add to the main one.

        A name there that is neither added nor excluded leaves the rule unreadable.
        """
        for sentence in _paragraph(main.sentence):
            for passage in self.find(sentence):
                if passage.clause.marked == main.clause.marked or self._distance(passage) >= OUT_OF_REACH:
                    continue
                carries_on = self._is_cued(sentence) or has(_ADDS, sentence.gist) or len(passage.members) > 3
                if carries_on and self.verdict(passage) is not None and self._is_plain(passage):
                    if self._is_near(passage):
                        yield passage
                elif _may_add_names(passage, main) and self._is_near(passage):
                    yield replace(passage, before=main.before, after=main.after, whole=False)

    def _unread_cases(self, case: Sentence) -> Iterator[Remark]:
        """Report the items beside this case that name something but were not read. Their members would seem lost."""
        if case.lead is None:
            return
        openings = (entry.sentences[0] for entry in case.lead.entries if entry.sentences)
        for opening in openings:
            verdicts = [self.verdict(passage) for passage in self.find(opening)]
            if any(passages(opening)) and (not verdicts or None in verdicts):
                yield Remark(Says.UNCLEAR, opening)

    def _restates(self, other: Passage, main: Passage) -> bool:
        """Whether another passage gives the same set again, or a part of it."""
        shared = len(set(other.names) & set(main.names))
        is_alike = shared * 2 >= len(other.names) > 1 and shared * 2 >= len(main.names)
        if self._distance(other) > 1 or self.verdict(other) is False:
            return False
        if self.verdict(other) and other.whole and self._is_plain(other):
            return is_alike or self.in_parts
        # Left unread, a longer copy of the list would make its other members seem lost.
        return is_alike and shared < len(other.names)

    def _contradicts(self, other: Passage) -> bool:
        """Whether a passage elsewhere denies the rule, and says nothing else."""
        is_short = len(other.sentence.clauses) == 1 and len(other.frame.split()) <= 10
        return is_short and self._is_plain(other) and self.verdict(other) is False and not self._distance(other)


def _may_add_names(passage: Passage, main: Passage) -> bool:
    """Whether the passage may name further members. A name in a condition, or said of all the others, is none."""
    is_aside = grammar.ends_in_condition(passage.before) or has(_OF_THE_OTHERS, passage.sentence.gist)
    may_be_member = has(r"\b(?:is|are) (?:the )?$", passage.before) or passage.is_pointed_back_to
    is_known = main.is_list or passage.is_list or set(passage.names) <= set(main.names)
    return not is_known and (may_be_member or not is_aside)


def _paragraph(sentence: Sentence) -> list[Sentence]:
    """Return the sentence's paragraph, with the sentence after it if that adds to it."""
    while sentence.previous:
        sentence = sentence.previous
    paragraph = [sentence]
    while following := paragraph[-1].next:
        paragraph.append(following)
    after_paragraph = paragraph[-1].after_paragraph
    return [*paragraph, after_paragraph] if after_paragraph and has(_ADDS, after_paragraph.gist) else paragraph
