"""What only the page says of the way from one release to another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from scrapers.facts import Fact, Observation, Witness
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.rules.rule import members, within
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity
from storage.diff import diff
from storage.diff.rules import differs_by_host
from storage.grounds import have_in_common
from storage.history import log
from storage.history.versions import History
from storage.views.ruling import decide, spoken_for
from storage.views.view import View

_UNDATED = "no; it is from the page, which names no release, so an earlier one may have made the change"


def changes_on_the_page(old: View, new: View, recorded: Sequence[Change]) -> tuple[list[Change], set[str]]:
    """Return the changes beyond the `recorded` ones, and the rules that can't be compared from end to end.

    One of the two may be a view of the page.
    """
    changes, unknown = list[Change](), set[str]()
    for key in RULES:
        told = [change for change in recorded if change.rule == key]
        if told or (old.is_measured(key) and new.is_measured(key)):
            if not told and differs_by_host(old.snapshot.rules[key], new.snapshot.rules[key]):
                unknown.add(key)
            changes += _of_untried_members(key, old, new, told)
        elif key in old.unknown | new.unknown:
            unknown.add(key)
            changes += _as_far_as_read(key, old, new)
        elif (found := _from_page(key, old, new)) is None:
            unknown.add(key)
        else:
            changes += found
    return changes, unknown


def edits_naming(low: Release, high: Release, store: History) -> list[Change]:
    """Return the page's edits that name a release after `low` and up to `high`, oldest first."""
    edits = log.naming_a_release(store.connection, store.page)
    return [edit.change for edit in edits if low < Release(edit.release or "") <= high]


def last_of_other_rules(named: Sequence[Change], told: Sequence[Change]) -> list[Change]:
    """Return the last of the `named` changes of each rule that is not `told` of."""
    last_by_rule = {edit.rule: edit for edit in named if edit.kind is Kind.CHANGED}
    return [change for rule, change in last_by_rule.items() if all(other.rule != rule for other in told)]


def changes_since_recording(recorded: View, new: View, newer: Iterable[str]) -> list[Change]:
    """Return what the page has changed, in the rules that are `newer` than the last recording before a release."""
    facts = ((key, recorded.snapshot.rules.get(key), new.page.rules.get(key)) for key in newer)
    found = (_between(key, before, after, None, new) for key, before, after in facts if before and after)
    return [change for changes in found for change in changes]


def with_keys(
    changes: Sequence[Change], low: Release, high: Release, perhaps: Sequence[Change], store: History
) -> list[Change]:
    """Return the page's changes as part of an upgrade. One that names no release may be months old, and breaks nothing.

    `perhaps` has the recorded changes that may lie in the upgrade. Where the page places one there, it keeps its key.
    """
    keyed = []
    for change in changes:
        rule = change.rule or ""
        if change.release and low < change.release <= high:
            own_key = change.key or ChangeKey.at(rule, change.release)
            key = next((other.key for other in perhaps if _is_same(change, other)), own_key)
            keyed.append(replace(change, key=key, measured="no; it is from the page"))
        else:
            releases = [release for release in _first_releases_with(change, store) if low < release <= high]
            key = ChangeKey.at(f"page.{rule}", *releases or [high])
            undated = replace(change, release=None, claude_code_version=None, key=key)
            keyed.append(replace(undated, severity=Severity.NOTICE, measured=_UNDATED))
    return keyed


def dated_by_earlier_text(change: Change, named: Sequence[Change]) -> Change:
    """Give a change the release that the page named when it first told of it. Later texts drop it, or name others."""
    for edit in reversed(named) if change.key is None and change.after is not None else ():
        is_same_move = edit.rule == change.rule and set(edit.members) == set(change.members)
        if is_same_move and (change.members or edit.after == change.after):
            return replace(change, release=edit.release, claude_code_version=edit.claude_code_version)
    return change


def _is_same(documented: Change, recorded: Change) -> bool:
    """Whether the page's change is the one that two recordings show, somewhere between them."""
    is_between = any(
        earlier < Release(documented.release or "") <= later for later, earlier in recorded.between.items()
    )
    return is_between and have_in_common(documented.grounds, recorded.grounds)


def _first_releases_with(change: Change, store: History) -> list[Release]:
    """Return, for each edit of the page that is a part of the change, the first release whose page has the edit."""
    firsts = set()
    for edit in log.find(store.connection, store.page, log.Filter(change.rule, witness=Witness.PAGE)):
        is_part = edit.kind is Kind.CHANGED and have_in_common(edit.grounds, change.grounds)
        if is_part and (before := store.at(edit.seen_at - timedelta(microseconds=1))):
            later = [own for own, date in store.releases.published.items() if date > before.last_seen_at]
            firsts.update([min(later)] if later else [])
    return sorted(firsts)


def _last_read(key: str, old: View, new: View) -> tuple[Fact, Fact] | None:
    """Return a rule's values at the first and the last time that the page was read on the way, in the way's order."""
    is_upgrade = bool(old.basis.release and new.basis.release)
    is_backwards = is_upgrade and Release(new.basis.release or "") < Release(old.basis.release or "")
    earlier, later = (new, old) if is_backwards else (old, new)
    if earlier.is_unread or (later.is_unread and not is_upgrade):
        return None
    first, last = earlier.page.rules.get(key), later.page.rules.get(key)
    if later.before_gap and key in later.unknown:
        last = later.before_gap.rules.get(key) if earlier.basis.version != later.basis.version else None
    if first is None or last is None:
        return None
    return (last, first) if is_backwards else (first, last)


def _as_far_as_read(key: str, old: View, new: View) -> list[Change]:
    """Compare a rule whose value is not known at one end of an upgrade, since the page was not read at that time."""
    facts = _last_read(key, old, new) if old.basis.release and new.basis.release else None
    if facts is None or old.is_measured(key) or new.is_measured(key):
        return []
    names = {*members(facts[0].value), *members(facts[1].value)} - _doubtful(key, old, new)
    return _between(key, *facts, None if RULES[key].ordered else names, new)


def _of_untried_members(key: str, old: View, new: View, told: Sequence[Change]) -> list[Change]:
    """Compare the members of a set on which the page speaks for both sides, and no recording does."""
    facts, tried = _last_read(key, old, new), [_tried(key, view) for view in (old, new) if view.is_measured(key)]
    if facts is None or None in tried or not tried:
        return []
    recorded = {name for names in (*tried, *(change.members for change in told)) for name in names or ()}
    names = {*members(facts[0].value), *members(facts[1].value)} - _doubtful(key, old, new) - recorded
    return _between(key, *facts, names, new)


def _doubtful(key: str, old: View, new: View) -> set[str]:
    return {*old.uncertain.get(key, ()), *new.uncertain.get(key, ())}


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
    """Compare two facts, in the members `names`. Those whose release the page names make a change of their own."""
    since = before.since | after.since

    def changes_in(part: set[str] | None) -> list[Change]:
        earlier, later = ({key: replace(fact, value=within(fact.value, part))} for fact in (before, after))
        known = (key,)
        return diff(Observation(earlier, known_rules=known), Observation(new.snapshot.rules | later, known_rules=known))

    whole = changes_in(names)
    moved = {name for change in whole for name in change.members}
    dated = moved & since.keys()
    if not dated:
        return whole
    every = {*members(before.value), *members(after.value)} if names is None else names
    releases = sorted({Release(since[name]) for name in dated})
    of_dated = [
        replace(change, claude_code_version=f"v{releases[-1]}", release=releases[-1], key=ChangeKey.at(key, *releases))
        for change in changes_in(every - (moved - dated))
    ]
    return of_dated + changes_in(every - dated)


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
