"""Follows a project's breaks from one judgement to the next, so that none is lost and none is told twice.

A project with no pin moves past the release that broke it, so its latest move alone would not show the break. It is
therefore also judged from where each known break began, and from where each file that comes back was last seen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from scrapers.release.recording import digest
from scrapers.release_number import Release
from service.agents.hit import Hit
from service.watcher.projects.judge import Judgement
from storage.records import dumps
from storage.standings import AbsentFile, Standing, ToldBreak

# For so long, a project, a file or a break that comes back is known again.
REMEMBERED_FOR = timedelta(days=90)


class Identity(NamedTuple):
    """What a break is known by. Its line, its words and its key may all change from release to release."""

    file: str
    need: str

    @classmethod
    def of(cls, hit: Hit) -> Identity:
        return cls(digest(hit.path), digest(dumps(hit.about)))


@dataclass
class Breaks:
    """What has become of a project's breaks."""

    # The open ones that the latest move doesn't show, and those that nobody has been told of.
    older: list[Hit] = field(default_factory=list)
    untold: list[Hit] = field(default_factory=list)
    told: list[ToldBreak] = field(default_factory=list)
    absent: list[AbsentFile] = field(default_factory=list)
    # How many were not found by a judgement that may have missed them.
    unconfirmed: int = 0


def follow_breaks(
    before: Standing, files: tuple[str, ...], judged_from: Callable[[Release], Judgement], now: datetime
) -> Breaks:
    """Find the open breaks of a project that has these files now, and sort them by what was told."""
    remembered = {
        Identity(told.file, told.need): replace(told, start=before.pin or told.start)
        for told in before.told
        if now - (told.missing_since or now) < REMEMBERED_FOR
    }
    returned = [absent for absent in before.absent if absent.file in files and not before.pin]
    breaks = Breaks(absent=list(_absent_files(before, files, judged_from, now)))

    for identity, (start, hits) in _open_breaks(before.start, list(remembered.values()), returned, judged_from).items():
        told = remembered.pop(identity, None) or _take_renamed(remembered, identity, files)
        if start != before.start:
            breaks.older += hits
        if told is None or told.is_mended:
            breaks.untold += hits
            told = ToldBreak(*identity, start, judged_from(start).impact.rehearsed)
        breaks.told.append(replace(told, file=identity.file, missing_since=None))

    for told in remembered.values():
        missing = replace(told, missing_since=told.missing_since or now)
        if told.file not in files or told.is_mended:
            breaks.told.append(missing)
        elif _shows_its_end(judged_from(told.start), told):
            breaks.told.append(replace(missing, is_mended=True))
        else:
            breaks.told.append(told)
            breaks.unconfirmed += 1
    return breaks


def _open_breaks(
    start: Release, known: list[ToldBreak], returned: list[AbsentFile], judged_from: Callable[[Release], Judgement]
) -> dict[Identity, tuple[Release, list[Hit]]]:
    """Return each open break with the release that shows it. From an earlier one, only what is looked for counts."""
    found: dict[Identity, tuple[Release, list[Hit]]] = {}
    for release in dict.fromkeys([start, *(told.start for told in known), *(absent.start for absent in returned)]):
        needs = {told.need for told in known if told.start == release}
        files = {absent.file for absent in returned if absent.start == release}
        for hit in judged_from(release).impact.hits:
            identity = Identity.of(hit)
            is_looked_for = release == start or identity.need in needs or identity.file in files
            if hit.breaks and not hit.accepted and is_looked_for:
                shown_by, hits = found.setdefault(identity, (release, []))
                if shown_by == release:
                    hits.append(hit)
    return found


def _take_renamed(remembered: dict[Identity, ToldBreak], new: Identity, files: tuple[str, ...]) -> ToldBreak | None:
    """Take out the break of the same need whose file has only just gone, if there is one."""
    for identity, told in remembered.items():
        if told.need == new.need and told.file not in files and told.missing_since is None:
            return remembered.pop(identity)
    return None


def _absent_files(
    before: Standing, files: tuple[str, ...], judged_from: Callable[[Release], Judgement], now: datetime
) -> Iterator[AbsentFile]:
    """Yield the files that are away, and those that are back and could not be judged whole yet."""
    if before.pin:
        return
    for absent in before.absent:
        is_caught_up = absent.file in files and judged_from(absent.start).is_whole
        if not is_caught_up and now - absent.missing_since < REMEMBERED_FOR:
            yield absent
    known = {*files, *(absent.file for absent in before.absent)}
    yield from (AbsentFile(file, before.start, now) for file in before.files if file not in known)


def _shows_its_end(judgement: Judgement, told: ToldBreak) -> bool:
    """Whether a judgement that lacks the break has looked well enough to show that it is over."""
    return judgement.is_whole and not (told.rehearsed and judgement.lacks_rehearsal)
