"""The changes between two releases: what their recordings show, and what only the page says."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from scrapers.facts import Fact, Observation
from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.rules.rule import members, within
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity, most_severe_first
from storage.diff import diff
from storage.diff.rules import differs_by_host
from storage.history.releases import changes_between
from storage.views.ruling import decide, spoken_for
from storage.views.view import View


def upgrade_changes(old: View, new: View, recorded: Sequence[Measurement]) -> tuple[list[Change], set[str]]:
    """Return the changes, and the rules that can't be compared. One of the two may be a view of the page."""
    changes = changes_between(old.measurement, new.measurement, recorded) if old.measurement and new.measurement else []
    told, unknown = {change.rule for change in changes}, set()
    for key in RULES:
        if old.is_measured(key) and new.is_measured(key):
            if key not in told and differs_by_host(old.snapshot.rules[key], new.snapshot.rules[key]):
                unknown.add(key)
            found = _of_untried_members(key, old, new)
        elif key in told:
            found = []
        else:
            found = None if key in old.unknown | new.unknown else _from_page(key, old, new)
        if found is None:
            unknown.add(key)
        else:
            changes += [_as_part_of(change, old, new) for change in found]
    return most_severe_first(changes), unknown


def changes_since_recording(recorded: View, new: View, newer: Iterable[str]) -> list[Change]:
    """Return what the page has changed, in the rules that are `newer` than the last recording before a release."""
    facts = ((key, recorded.snapshot.rules.get(key), new.page.rules.get(key)) for key in newer)
    found = (_between(key, before, after, None, new) for key, before, after in facts if before and after)
    return [_as_part_of(change, recorded, new) for changes in found for change in changes]


def _as_part_of(change: Change, old: View, new: View) -> Change:
    """Return a change of the page with its key. One that names no release may be months old, and breaks nothing."""
    if not (old.basis.release and new.basis.release):
        return change
    low, high = sorted((old.basis.release, new.basis.release))
    if change.release and low < change.release and high >= change.release:
        return replace(change, key=ChangeKey.at(change.rule or "", change.release), measured="no; it is from the page")
    doubt = "no; it is from the page, which names no release, so an earlier one may have made the change"
    undated = replace(change, release=None, claude_code_version=None, key=ChangeKey.at(f"page.{change.rule}", high))
    return replace(undated, severity=Severity.NOTICE, measured=doubt)


def _of_untried_members(key: str, old: View, new: View) -> list[Change] | None:
    """Compare the members of a set on which the page speaks for both sides, and neither recording does."""
    facts, tried = [view.page.rules.get(key) for view in (old, new)], [_tried(key, view) for view in (old, new)]
    if not (facts[0] and facts[1]) or None in tried or old.is_unread or new.is_unread:
        return []
    doubtful = {*old.uncertain.get(key, ()), *new.uncertain.get(key, ()), *(tried[0] or ()), *(tried[1] or ())}
    return _between(key, facts[0], facts[1], {*members(facts[0].value), *members(facts[1].value)} - doubtful, new)


def _from_page(key: str, old: View, new: View) -> list[Change] | None:
    """Compare a rule that was recorded on one side at most. None if it can't be compared."""
    before, after = old.snapshot.rules.get(key), new.snapshot.rules.get(key)
    if before is None or after is None:
        is_silent = not (before or after or key in old.snapshot.unreadable or key in new.snapshot.unreadable)
        return [] if is_silent else _introduced(key, old, new)
    measured, other = (old, after) if old.is_measured(key) else (new, before)
    if measured.measurement and measured.is_measured(key):
        if decide(key, other, measured.measurement).agree:
            return _between(key, before, after, None, new) if _tried(key, measured) else []
        if old.page.value(key) == new.page.value(key):
            # The page has not changed, and was already at odds with the program.
            return None
    return _between(key, before, after, None, new)


def _between(key: str, before: Fact, after: Fact, names: set[str] | None, new: View) -> list[Change]:
    earlier, later = ({key: replace(fact, value=within(fact.value, names))} for fact in (before, after))
    found = diff(Observation(earlier, known_rules=(key,)), Observation(new.snapshot.rules | later, known_rules=(key,)))
    since = before.since | after.since
    for index, change in enumerate(found):
        if not change.release and change.members and all(name in since for name in change.members):
            named = max((since[name] for name in change.members), key=Release)
            found[index] = replace(change, claude_code_version=named, release=named.removeprefix("v"))
    return found


def _introduced(key: str, old: View, new: View) -> list[Change] | None:
    """Return a rule that only the new side has as a change, if its passage names a release within the upgrade."""
    stated = new.page.rules.get(key)
    named = next(filter(None, (item.claude_code_version for item in stated.evidence)), None) if stated else None
    if not (stated and named and old.basis.release and old.basis.release < named):
        return None
    found = diff(Observation({}, known_rules=(key,)), replace(new.page, statements=None))
    return [replace(change, kind=Kind.CHANGED, summary=f"New: {RULES[key].state(stated.value)}") for change in found]


def _tried(key: str, view: View) -> list[str] | None:
    return spoken_for(key, view.measurement) if view.measurement else None
