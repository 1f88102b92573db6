"""The newest break that still holds, by whichever witness."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from scrapers.facts import Witness
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.rules.rule import within
from storage.changes import Change, Severity
from storage.diff.notes import is_reverted, with_notes
from storage.diff.ranges import is_taken_back
from storage.history import log
from storage.history.corroboration import with_measured
from storage.history.log import Entry, Filter
from storage.history.versions import History
from storage.views.project_rules import view_to_judge
from storage.views.view import View

# How far back each witness is searched.
_MOST_ENTRIES = 200


@dataclass(frozen=True)
class LastBreaking:
    """A break, and how many more came with it that still hold."""

    entry: Entry
    others: int


def last_breaking(store: History) -> LastBreaking | None:
    """Return the newest breaking change, or note that takes something away, that has not been taken back."""
    breaking = log.find(store.connection, store.page, Filter(severity=Severity.BREAKING), _MOST_ENTRIES)
    notes = log.find(store.connection, store.page, Filter(witness=Witness.NOTES), _MOST_ENTRIES)
    found = [*with_notes(breaking, notes), *(note for note in notes if note.takes_away)]
    explaining = {text for entry in found for text in entry.notes}
    found.sort(key=lambda entry: (entry.seen_at, _point(entry)), reverse=True)
    now = _Now(store, notes)
    for _, entries in groupby(found, _point):
        # A note that explains a change comes and goes with that.
        holding = [entry for entry in entries if entry.summary not in explaining and now.still_holds(entry)]
        if holding:
            return LastBreaking(holding[0], len(holding) - 1)
    return None


def _point(entry: Entry) -> tuple[int, ...]:
    """Return what an entry came with: its version of the page, or else its release."""
    return (entry.version_id,) if entry.version_id else Release(entry.release or "").parts


@dataclass
class _Now:
    """Tells which breaks hold today."""

    store: History
    notes: Sequence[Change]

    @cached_property
    def view(self) -> View:
        return view_to_judge(self.store, "latest")

    def still_holds(self, entry: Entry) -> bool:
        if entry.witness is Witness.PAGE:
            return self._is_news_of_the_page(entry) and self._is_in_force(entry)
        release = Release(entry.release or "")
        if entry.witness is Witness.NOTES:
            return not is_reverted(entry, [note for note in self.notes if release < (note.release or "")])
        step, *later = (step for step in self.store.releases.steps if step.new.release >= release)
        newest = later[-1].new.release if later else release
        # Up to the newest recording, what the program does counts for more than what a note says.
        unrecorded = [note for note in self.notes if newest < (note.release or "")]
        return not (is_taken_back(entry.key or "", step, later) or is_reverted(entry, unrecorded))

    def _is_news_of_the_page(self, entry: Entry) -> bool:
        return not with_measured(entry, self.store.releases, entry.seen_at).caught_up

    def _is_in_force(self, entry: Entry) -> bool:
        """Whether the rule, by the best that is known of it today, still breaks what worked before the entry."""
        rule, today = RULES[entry.rule or ""], self.view.snapshot.value(entry.rule or "")
        if today is None or entry.after is None or today == entry.after:
            return True
        names = entry.members or None
        after, today = within(entry.after, names), within(today, names)
        is_as_before = entry.before is not None and today == within(entry.before, names)
        return today == after or (not is_as_before and rule.breaks(after, today))
