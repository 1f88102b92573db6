"""The releases that are known: by their recording, or by their notes."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

from scrapers.release_number import Release
from storage.history.notes import noted_dates, noted_releases
from storage.history.versions import History

_MAX_GUESSED_NUMBERS = 1000


def known_releases(store: History) -> list[Release]:
    """Return the releases that are recorded or have notes, newest first."""
    return sorted({*(m.release for m in store.releases.all), *noted_releases(store)}, reverse=True)


def newest_release(store: History) -> Release | None:
    return next(iter(known_releases(store)), None)


def release_dates(store: History) -> dict[Release, datetime]:
    """Return when each release came out: by npm, or else by its recording or its notes."""
    recorded = {own.release: own.date for own in store.releases.all if own.date}
    return noted_dates(store) | recorded | store.releases.published


def releases_before(store: History, releases: Iterable[Release]) -> dict[Release, Release]:
    """Return, for each release, the one from which its own changes are counted.

    A recording is compared with the one before it. Any other release is compared with its neighbour.
    """
    recorded = {step.new.release: step.old.release for step in store.releases.steps}
    # Of a release that is only a number on npm, something can be said only where recordings lie around it.
    published = [own for own in store.releases.published if store.releases.all and own > store.releases.all[0].release]
    known = sorted({*known_releases(store), *published})

    def neighbour(release: Release) -> Release:
        position = bisect_left(known, release)
        return known[position - 1] if position else release.previous_number

    return {release: recorded.get(release) or neighbour(release) for release in releases}


def releases_from_to(store: History, first: Release, last: Release) -> list[Release]:
    """Return each release of a range, oldest first. A number counts unless it is known that npm never had it."""
    bundled = store.releases.bundled_as_published
    known = {*known_releases(store), *store.releases.published}
    ends = {end for end in (first, last) if not (bundled and min(bundled) < end < max(bundled))}
    follows = {found.release: found.follows for found in store.releases.all}
    possible = set(ends)
    for older, newer in pairwise(sorted(known | ends)):
        if newer not in bundled and follows.get(newer) != older:
            possible.update(_numbers_between(max(older, first.previous_number), min(newer, last)))
    return sorted(release for release in known | possible if first <= release <= last)


def _numbers_between(older: Release, newer: Release) -> list[Release]:
    """Return the numbers just below the newer release, down to the older one or to the start of their line."""
    numbers: list[Release] = []
    number = newer.previous_number
    while number > older and len(numbers) < _MAX_GUESSED_NUMBERS:
        numbers.append(number)
        number = number.previous_number
    return numbers
