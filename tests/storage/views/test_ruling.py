"""The one decision between the page and a recording; and the small types that it rests on."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from scrapers.facts import Fact, Witness
from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from storage.change_key import ChangeKey, joined, single_keys
from storage.views.ruling import decide

PUBLISHED = datetime(2026, 12, 1, tzinfo=UTC)
DEPTH, REMOVED = "nesting.max_depth", "tools.removed"
RULES = {DEPTH: Fact(3, ()), REMOVED: Fact(["Ask"], (), tried=["Ask", "Read"])}
RECORDED = Measurement(RULES, release=Release("9.0.0"), published_at=PUBLISHED)


def test_the_recording_wins_over_an_older_page_and_they_disagree():
    ruling = decide(DEPTH, 2, RECORDED, documented_since=PUBLISHED - timedelta(days=1))
    assert (ruling.fact.value, ruling.source) == (3, Witness.RELEASE)
    assert ruling.agree is False


def test_a_page_that_changed_after_the_release_wins_and_is_not_wrong():
    ruling = decide(DEPTH, 2, RECORDED, documented_since=PUBLISHED + timedelta(days=1))
    assert (ruling.fact.value, ruling.source) == (2, Witness.PAGE)
    assert ruling.agree is None


def test_they_disagree_only_about_what_was_tried():
    ruling = decide(REMOVED, ["Ask", "Untried"], RECORDED)
    assert ruling.fact.value == ["Ask", "Untried"]
    assert ruling.agree
    assert decide(REMOVED, ["Ask", "Read", "Untried"], RECORDED).disputed == ("Read",)


@pytest.mark.parametrize("seed", range(5))
def test_releases_sort_by_their_numbers_and_their_keys_read_back(seed):
    chance = random.Random(seed)
    numbers = [tuple(chance.randrange(1, 120) for _ in range(3)) for _ in range(30)]
    releases = [Release.parse(f"v{'.'.join(map(str, parts))} (Claude Code)") for parts in numbers]
    assert [release.parts for release in sorted(releases)] == sorted(numbers)
    written = joined([ChangeKey.at("a.b", *releases[:2]), ChangeKey.at("notes", releases[2])])
    assert single_keys([written]) == {
        ChangeKey(name, (release,)) for name, release in zip(("a.b", "a.b", "notes"), releases, strict=False)
    }
