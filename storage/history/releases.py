"""The recorded releases of Claude Code: the bundled ones, and this installation's own."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from itertools import accumulate, pairwise

from sqlalchemy import Connection

from scrapers.facts import Json
from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from scrapers.rules.rule import members, within
from storage.db import schema
from storage.diff.steps import Step
from storage.history import recordings
from storage.history.recordings import Bundle


class _Texts(UserDict[str, str]):
    """The lines of the recordings, by digest. They are read from the database when the first is asked for."""

    def __init__(self, load: Callable[[], Json]) -> None:
        self._load = load

    @cached_property
    def data(self) -> Json:  # type: ignore[override]
        return self._load()


class Releases:
    """What the recordings show, as one connection sees them."""

    def __init__(self, connection: Connection, *, bundled: bool = True) -> None:
        self._connection = connection
        self._bundle = recordings.read_bundle() if bundled else Bundle()
        self._bundled = _bundled_chain() if bundled else []

    @cached_property
    def own(self) -> list[Measurement]:
        parts = cache(lambda: recordings.contents(self._connection, schema.parts))
        texts = _Texts(lambda: recordings.contents(self._connection, schema.texts))
        return [recordings.unpacked(record, parts, texts) for record in recordings.own_records(self._connection)]

    @cached_property
    def all(self) -> list[Measurement]:
        """Every recorded release, oldest first. Each remembers the last value of what it has none for."""
        return self.including(*self.own)

    def including(self, *own: Measurement) -> list[Measurement]:
        """Return the bundled releases with these among them, oldest first."""
        found = {measurement.release: measurement for measurement in self._bundled}
        for measurement in own:
            release = measurement.release
            dated = replace(measurement, published_at=measurement.published_at or self._bundle.published.get(release))
            found[release] = merged(dated, found[release]) if release in found else dated
        first_own = min((measurement.release for measurement in own), default=None)
        chain: list[Measurement] = []
        for release in sorted(found):
            # Those before our own are as in the bundle.
            is_affected = chain and first_own and release >= first_own
            chain.append(found[release].after(chain[-1]) if is_affected else found[release])
        return chain

    @cached_property
    def published(self) -> dict[Release, datetime]:
        return self._bundle.published | {own.release: own.published_at for own in self.own if own.published_at}

    @property
    def bundled_as_published(self) -> Collection[Release]:
        """The releases that npm had when the bundle was made. That list has no gaps."""
        return self._bundle.published.keys()

    def published_by(self, release: Release) -> datetime | None:
        """Return the date of a release. A number that was never published counts as the next one that was."""
        if release in self.published:
            return self.published[release]
        following = min((other for other in self.published if other > release), default=None)
        return self.published[following] if following else None

    @property
    def newest_bundled(self) -> Release | None:
        return self._bundled[-1].release if self._bundled else None

    @cached_property
    def steps(self) -> list[Step]:
        """Every step, oldest first."""
        return _steps_of(self.all, bundled=bool(self._bundled))

    def steps_with(self, *unsaved: Measurement) -> list[Step]:
        """Return the steps as they would be if these recordings were stored too."""
        return _steps_of(self.including(*self.own, *unsaved), bundled=bool(self._bundled))

    def around(self, release: Release) -> list[Measurement]:
        """Return the release itself if it was recorded; else its two recorded neighbours; else nothing."""
        below = [measurement for measurement in self.all if measurement.release <= release]
        if below and below[-1].release == release:
            return below[-1:]
        return [below[-1], self.all[len(below)]] if 0 < len(below) < len(self.all) else []

    def at(self, release: Release) -> Measurement | None:
        """Return the release's measurement. For one that was not recorded, that is what its neighbours agree on."""
        found = self.around(release)
        return _in_common(found[0], found[1], release) if len(found) == 2 else next(iter(found), None)

    def is_recorded(self, release: Release) -> bool:
        """Whether it has a whole recording."""
        return any(measurement.release == release and measurement.is_whole for measurement in self.all)

    def lost_by(self, found: Measurement) -> list[str]:
        """Return the scenarios that a new recording has lost, and that worked on its own release or an earlier one."""
        known = [measurement for measurement in self.all if measurement.release <= found.release]
        seen = known[-1].last_known if known else None
        return found.recording.lost_since(seen) if found.recording and seen else []

    def newest(self, until: datetime | None = None) -> Measurement | None:
        return next((m for m in reversed(self.all) if until is None or (m.date and m.date <= until)), None)

    def recorded_until(self, release: Release) -> tuple[Measurement, ...]:
        return tuple(
            measurement for measurement in self.all if measurement.recording and measurement.release <= release
        )

    def retired(self, release: Release) -> dict[str, str]:
        """Return the tools that subagents were denied and that then left Claude Code, each with its release."""
        gone: dict[str, str] = {}
        for old, new in pairwise(measurement for measurement in self.all if measurement.release <= release):
            gone |= dict.fromkeys(members(old.value("tools.removed")), new.release)
            gone = {tool: since for tool, since in gone.items() if tool not in new.offered_tools}
        return gone


def merged(newer: Measurement, older: Measurement) -> Measurement:
    """Make one of two measurements of a release. The one that saw more leads, so a poorer one only fills its gaps."""
    # A session that was cut short loses dozens of values, where two whole runs differ by a few.
    richer, poorer = (newer, older) if newer.size >= 0.99 * older.size else (older, newer)
    if richer.recording and poorer.recording and richer.system == poorer.system:
        richer = richer.with_recording(replace(richer.recording.filled_from(poorer.recording), texts=_texts(newer)))
    rules = poorer.rules | richer.rules
    for key, fact in richer.rules.items():
        if fact.hosts and fact.value == poorer.value(key):
            rules[key] = replace(fact, hosts=fact.hosts + poorer.rules[key].hosts)
    return replace(
        richer,
        rules=rules,
        follows=richer.follows or poorer.follows,
        published_at=richer.published_at or poorer.published_at,
    )


def _texts(measurement: Measurement) -> Mapping[str, str]:
    return measurement.recording.texts if measurement.recording else {}


def _steps_of(chain: Sequence[Measurement], *, bundled: bool) -> list[Step]:
    """Return the steps along these releases. Those between bundled ones are worked out once in a process."""
    known = {(id(step.old), id(step.new)): step for step in _bundled_steps()} if bundled else {}
    return [known.get((id(old), id(new))) or Step(old, new) for old, new in pairwise(chain)]


def steps_between(old: Release, new: Release, steps: Sequence[Step]) -> list[Step]:
    """Return the steps that surely lie on the way from one release to the other, in the order of that way."""
    low, high = sorted((old, new))
    inside = [
        step for step in steps if low < step.new.release <= high and (low <= step.old.release or step.are_neighbours)
    ]
    return inside if old <= new else [replace(step, is_backwards=True) for step in reversed(inside)]


def steps_astride(old: Release, new: Release, steps: Sequence[Step]) -> list[Step]:
    """Return the steps that lie only in part on the way, because it starts or ends at a release with no recording."""
    astride = [
        replace(step, is_backwards=True) if new < old else step
        for step in steps
        if not step.are_neighbours and any(step.old.release < end < step.new.release for end in (old, new))
    ]
    return astride if old != new else []


@cache
def _bundled_chain() -> list[Measurement]:
    return list(accumulate(recordings.read_bundle().measurements, lambda earlier, later: later.after(earlier)))


@cache
def _bundled_steps() -> list[Step]:
    return [Step(*pair) for pair in pairwise(_bundled_chain())]


def _in_common(old: Measurement, new: Measurement, release: Release) -> Measurement:
    """Return what holds for a release between these two, because both show it."""
    rules = {}
    for key, fact in old.rules.items():
        if other := new.rules.get(key):
            tried = None if fact.tried is None else sorted(set(fact.tried) & set(other.tried or ()))
            if (value := within(fact.value, tried)) == within(other.value, tried):
                rules[key] = replace(fact, value=value, tried=tried)
    return Measurement(rules, release=release, offered_tools=sorted(set(old.offered_tools) & set(new.offered_tools)))
