"""A change in words, for the terminal, the pages, the feed and the chat messages alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrapers.facts import Evidence, Witness
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.text.phrasing import clip, series
from service.text.quoting import quote_naming
from storage.changes import Change, Kind, Severity, verb_for
from storage.diff.edits import changed_words
from storage.history.log import Counterpart

_MOST_CASES = 6


@dataclass(frozen=True)
class Words:
    """A change in words.

    Any part but the first two may be empty. `was` and `now` are quotes, and `values` a rule's two values.
    """

    headline: str
    # Which witness says it, and of which release.
    source: str
    values: str = ""
    was: str = ""
    now: str = ""
    # What the other witnesses say of it.
    beside: tuple[str, ...] = ()
    # For a recorded statement of several cases: each of them.
    cases: tuple[str, ...] = ()
    advice: str = ""
    url: str = ""

    def lines(self, *, with_before: bool = True, most_cases: int = _MOST_CASES) -> list[str]:
        """Return the lines below the headline."""
        was = self.was if with_before or not (self.now and self.values) else ""
        quotes = [f"{label}: “{clip(text, 400)}”" for label, text in (("Was", was), ("Now", self.now)) if text]
        return [*filter(None, [self.values, *quotes, *self.beside]), *self.cases_and_advice(most_cases)]

    def cases_and_advice(self, most_cases: int = _MOST_CASES) -> list[str]:
        """Return the lines that say whom it hits, and what to do."""
        return list(filter(None, [self.seen_with(most_cases), self.advice and f"What to do: {self.advice}"]))

    def seen_with(self, most: int = _MOST_CASES) -> str:
        """Name its cases in a line, if it has several."""
        shown = [*self.cases[:most], *([f"and {len(self.cases) - most} more"] if self.cases[most:] else [])]
        return f"Seen with: {'; '.join(shown)}" if shown else ""


def worded(change: Change) -> Words:
    """Put a change into words."""
    beside = [f"Release note: “{note}”" for note in change.notes]
    if change.measured:
        beside.append(f"Measured: {change.measured.removeprefix('measured ')}")
    words = Words(change.summary, _source(change), beside=tuple(beside), url=change.source.url if change.source else "")
    if change.rule in RULES:
        was, now = (_quote(change, evidence) for evidence in (change.evidence_before, change.evidence))
        is_news_only = change.kind is Kind.DOCUMENTED and change.severity is not Severity.BREAKING
        advice = "" if is_news_only else change.advice or ""
        return replace(words, values=_values(change), was=was, now=now, advice=advice)
    if change.witness is Witness.NOTES:
        return words
    was, now = (text if isinstance(text, str) else "" for text in (change.before, change.after))
    if was and now and was != now and " " in was + now:
        was, now = changed_words(was, now, context=6)
    if change.witness is Witness.RELEASE:
        words = replace(words, cases=_cases(change), advice=change.advice or "")
        # A single word is an outcome or an id, which its summary has already.
        return replace(words, was=was, now=now) if " " in was + now else words
    return replace(words, headline=_sentence_headline(change), was="" if was == now else was, now=now)


def _cases(change: Change) -> tuple[str, ...]:
    """Return the cases that show a recorded statement, where its headline can't name them all."""
    if not change.is_material or len(change.scenarios) < 2:
        return ()
    from scrapers.release.scenarios import SCENARIOS

    return tuple(SCENARIOS[name].subject.rstrip(",") for name in change.scenarios if name in SCENARIOS)


def came_and_went_line(change: Change) -> str:
    """Tell in one line of a break that a later release took back."""
    earlier = change.between.get(change.release or "")
    start = f"a release after v{earlier}" if earlier else f"v{change.release}"
    return f"Only from {start} until v{change.ended_in}: {change.summary}"


def counterpart_line(other: Counterpart) -> str:
    if other.witness is Witness.PAGE:
        return f"The page said so on {other.seen_at:%Y-%m-%d}."
    return f"Recorded in v{other.release}, published on {other.seen_at:%Y-%m-%d}."


def _source(change: Change) -> str:
    if change.witness is Witness.RELEASE:
        return f"recorded {_when_recorded(change)}"
    if change.witness is Witness.NOTES:
        return f"notes of {series([f'v{release}' for release in change.releases])}"
    return f"the page, on v{change.release}" if change.release else "the page"


def _when_recorded(change: Change) -> str:
    """Name the releases that made a change. Where some were not recorded, name the two recordings that show it."""
    exact = [f"v{release}" for release in change.releases if release not in change.between]
    parts = [f"between v{earlier} and v{release}" for release, earlier in change.between.items()]
    if exact:
        is_sure = change.claude_code_version or change.release in change.between
        parts.append(f"in {series(exact)}{'' if is_sure else ' or earlier'}")
    return ", and ".join(parts)


def _values(change: Change) -> str:
    """Put a rule's two values into words; for a long set, only the members that came or went."""
    rule = RULES[change.rule or ""]
    if change.before is None:
        return ""
    if change.after is None:
        return f"{rule.title} was last read as: {rule.show(change.before)}"
    before, after = rule.show(change.before), rule.show(change.after)
    if isinstance(change.after, dict) and change.members:
        # Its summary has each member that moved, with both of its values.
        return ""
    if len(before + after) > 140 and change.members:
        moves = [f"+{rule.word(name)}" for name in change.added] + [f"−{rule.word(name)}" for name in change.removed]
        sizes = f"{len(members(change.before))} → {len(members(change.after))} entries"
        return f"{rule.title}: {sizes} ({', '.join(moves)})" if moves else ""
    return f"{rule.title}: {before} → {after}"


def _quote(change: Change, evidence: Sequence[Evidence]) -> str:
    """Return the page's passage. A recording has none, since what it shows is in its values."""
    return quote_naming(evidence[0].quote or "", change.members) if evidence and evidence[0].url else ""


def _sentence_headline(change: Change) -> str:
    verb = verb_for(change.before, change.after)
    place = f" under “{change.source.section}”" if change.source and change.source.section else ""
    if change.belongs_to:
        place += f", in “{clip(change.belongs_to, 80)}”"
    return change.summary if change.before == change.after else f"A sentence was {verb}{place}"
