"""Reads what release 1.3 remembered as told, so that none of it is told again.

It kept digests of each break's words, under a project's name. Those words have changed in part since.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from scrapers.release.recording import digest
from scrapers.release_number import Release
from scrapers.text.phrasing import clip
from service.agents.hit import Hit
from service.agents.terms import Aspect
from service.text.printable import printable
from storage.change_key import single_keys


def name_among(told_breaks: Mapping[str, Sequence[str]], folder: Path) -> str | None:
    """Return the name under which 1.3 remembered the project in this folder, if it did."""
    names = (clip(printable(name), 60) for name in (f"{folder.parent.name}/{folder.name}", folder.name))
    return next((name for name in names if name in told_breaks), None)


def not_yet_told(breaks: Sequence[Hit], digests: Sequence[str], judged_to: Release) -> list[Hit]:
    """Return the breaks that 1.3, which had judged up to that release, has not told.

    Those in other words count as told if they are that old, and there are no more of them than digests are left.
    """
    unmatched = [hit for hit in breaks if _digest_of(hit) not in digests]
    digests_left = set(digests) - set(map(_digest_of, breaks))
    old_enough = [hit for hit in unmatched if _came_by(hit, judged_to)]
    if len({(hit.path, hit.field) for hit in old_enough}) > len(digests_left):
        return unmatched
    return [hit for hit in unmatched if hit not in old_enough]


def _digest_of(hit: Hit) -> str:
    words = "" if hit.field is Aspect.MODEL else clip(hit.effect, 120)
    return digest(f"{clip(hit.path, 120)} {hit.field or hit.check} {words}")


def _came_by(hit: Hit, release: Release) -> bool:
    return not hit.cause or all(release >= key.releases[0] for key in single_keys([hit.key or ""]))
