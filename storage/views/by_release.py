"""The rules of one Claude Code release: its measurement, then the release that a passage names, then the page."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from scrapers.errors import NoSuchVersionError
from scrapers.facts import Fact, Observation
from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from scrapers.rules import PAGE_RULES, RULES
from scrapers.rules.rule import members, moved, within
from storage.db.schema import versions
from storage.history import log
from storage.history.log import Entry
from storage.history.notes import noted_at, noted_releases
from storage.history.page_version import Version
from storage.history.versions import Gap, History, gap_between
from storage.views import points
from storage.views.ruling import Ruling, decide
from storage.views.view import View, newest_basis

_MONTH = timedelta(days=30)
# A check reads the page first, and the notes just after.
_SAME_CHECK = timedelta(hours=1)


@dataclass
class _PageView:
    """What the page says of the release, as it is being worked out."""

    rules: dict[str, Fact] = field(default_factory=dict)
    unknown: set[str] = field(default_factory=lambda: set(RULES))
    uncertain: dict[str, list[str]] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)


def gap_warning(gap: Gap) -> str:
    return (
        f"The page was not read between {gap.start:%Y-%m-%d} and {gap.end:%Y-%m-%d}, so it can't be told when the "
        "changes of that time came."
    )


def differing_rules(old: Observation, new: Observation) -> set[str]:
    return {key for key in RULES if old.value(key) != new.value(key)}


def differing_members(old: Observation, new: Observation) -> dict[str, list[str]]:
    """Return the members on which two observations disagree, for each set that both have."""
    found = {}
    for key in differing_rules(old, new):
        before, after = old.value(key), new.value(key)
        if members(before) and members(after) and not RULES[key].ordered:
            found[key] = sorted({*moved(before, after), *(set(members(before)) ^ set(members(after)))})
    return found


def view_of_release(store: History, release: Release) -> View:
    """Return a release's rules: from its recording, and otherwise from the page of its time."""
    releases = store.releases
    measurement, around, recorded = releases.at(release), releases.around(release), releases.recorded_until(release)
    captures, warning = _captures(store, release)
    noted = noted_releases(store)
    is_noted = release in noted
    is_before_notes = release == next(iter(noted), release).previous_number
    if not (captures or measurement or recorded or is_noted or is_before_notes):
        # This raises the errors for an empty history, and for a release older than all of it.
        points.resolve(store, release)
    version = captures[-1] if captures else store.latest()
    stored = store.snapshot(version) if version else Observation({})
    page = _page_view(store, release, captures, stored)
    unreadable = {key: passages for key, passages in stored.unreadable.items() if captures and key not in page.rules}
    documented = replace(stored, rules=dict(page.rules), unreadable=unreadable, known_rules=PAGE_RULES)

    how = f"measured in {' and '.join(f'v{neighbour.release}' for neighbour in around)}"
    if len(around) == 2:
        how += ", on both sides of it"
    if measurement:
        _apply_recording(page, measurement, how)
    sources = [how] if measurement else []
    if captures:
        sources.append(f"read from {_named(captures)}")
    note = f"v{release}: {', and otherwise '.join(sources) or 'not recorded'}"
    is_unpublished = len(around) == 2 and release not in releases.published and not is_noted
    if is_unpublished:
        warning = f"v{release} is not in the list of published releases. {warning or ''}".strip()
    basis = replace(
        newest_basis(store), version=version, note=note, release=release, warning=warning, is_unpublished=is_unpublished
    )
    retired = releases.retired(release)
    doubts = {key: [name for name in names if name not in retired] for key, names in page.uncertain.items()}
    still_unreadable = {key: passages for key, passages in unreadable.items() if key not in page.rules}
    return View(
        basis=basis,
        snapshot=replace(documented, rules=page.rules, unreadable=still_unreadable),
        unknown=frozenset(page.unknown),
        uncertain={key: names for key, names in doubts.items() if names},
        measurement=measurement,
        documented=documented,
        origins=page.origins,
        before_gap=store.snapshot(captures[0]) if captures[1:] else None,
        is_unread=not captures,
        nearest=measurement or next(reversed(recorded), None),
        retired=retired,
        recorded=recorded,
    )


def origin_of(key: str, ruling: Ruling, measurement: Measurement, how: str) -> str:
    """Say where a recorded value comes from, with its caveats."""
    parts = [how]
    if ruling.has_untried:
        parts.append("the page, for what was not tried")
    if key in measurement.varies:
        parts.append(f"it depends on {measurement.varies[key]}")
    return "; ".join(parts)


def _apply_recording(view: _PageView, measurement: Measurement, how: str) -> None:
    for key, recorded in measurement.rules.items():
        ruling = decide(key, view.rules.get(key), measurement)
        view.rules[key], view.origins[key] = ruling.fact or recorded, origin_of(key, ruling, measurement, how)
        view.uncertain[key] = [name for name in view.uncertain.get(key, ()) if name not in (recorded.tried or ())]
        view.unknown.discard(key)


def _named(captures: list[Version]) -> str:
    return f"the page of {' and of '.join(f'{version.seen_at:%Y-%m-%d}' for version in captures)}"


def _captures(store: History, release: Release) -> tuple[list[Version], str | None]:
    """Return the capture that followed its publication, or those on both sides of a gap; and what to warn of."""
    published = store.releases.published_by(release)
    following = store.first(versions.c.last_seen_at >= published) if published else None
    if published and following and following.seen_at <= published:
        return [following], None
    if following and (earlier := store.before(following)):
        gap = gap_between(earlier, following)
        return ([earlier, following], gap_warning(gap)) if gap else ([following], None)
    too_old = f"v{release} is older than the stored pages."
    # With no date to go by, the page shows that it knew a release by citing it or a later one.
    if any(release <= cited for cited in store.citations()):
        with suppress(NoSuchVersionError):
            return [points.resolve(store, release).version], None
        return [], too_old
    latest, known_at = store.latest(), published or noted_at(store, release)
    if latest and known_at and latest.last_seen_at >= known_at - _SAME_CHECK:
        return [], too_old if following else f"The page may not have caught up with v{release} yet."
    return [], f"No stored page is known to follow v{release}. `ruledrift check` reads the page."


def _page_view(store: History, release: Release, captures: list[Version], stored: Observation) -> _PageView:
    """Work out what the page says of a release, from these captures and the releases that its passages name."""
    view = _PageView(dict(stored.rules))
    if not captures:
        return view
    earlier, latest = store.snapshot(captures[0]), store.snapshot(store.latest() or captures[-1])
    view.unknown = differing_rules(earlier, stored) | RULES.keys() - set(PAGE_RULES)
    view.origins = dict.fromkeys(view.rules, _named(captures))
    view.uncertain = differing_members(earlier, stored)
    # The page doesn't tell of a later release long before this one is out.
    told_from = (
        min(captures[0].seen_at, published - _MONTH) if (published := store.releases.published_by(release)) else None
    )
    for change in log.naming_a_release(store.connection, store.page, told_from):
        _apply_named_change(view, change, release, captures)
    for key in list(view.rules):
        since = {
            name: named
            for side in (latest, stored)
            if key in side.rules
            for name, named in side.rules[key].since.items()
        }
        _apply_named_members(view, key, since, release)
    return view


def _apply_named_change(view: _PageView, change: Entry, release: Release, captures: list[Version]) -> None:
    """Apply a change that the page told of only after this release, or undo one that a later release made."""
    key, named = change.rule or "", change.claude_code_version or ""
    is_made = release >= named
    value, evidence = (change.after, change.evidence) if is_made else (change.before, change.evidence_before)
    is_late = is_made and change.seen_at > captures[0].seen_at
    is_early = not is_made and change.seen_at <= captures[-1].seen_at
    if is_late or is_early:
        view.rules.pop(key, None)
        if value is not None:
            view.rules[key] = Fact(value, evidence)
        view.unknown.discard(key)
        view.uncertain.pop(key, None)
        view.origins[key] = f"the page, which names {named}"


def _apply_named_members(view: _PageView, key: str, since: dict[str, str], release: Release) -> None:
    """Keep in a set only those members that had come by this release, as far as the page names their releases."""
    reading, had_doubts = view.rules[key], bool(view.uncertain.get(key))
    doubtful = [name for name in view.uncertain.get(key, ()) if name not in since]
    arrived = {name for name, named in since.items() if release >= named}
    names = (set(members(reading.value)) - since.keys() - set(doubtful)) | arrived
    if since or doubtful:
        value = within(reading.value, names) if isinstance(reading.value, dict) else sorted(names)
        view.rules[key], view.uncertain[key] = replace(reading, value=value), doubtful
    if had_doubts and not doubtful:
        view.unknown.discard(key)
        view.origins[key] = "the page, which names the release of each new member"
