import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from scrapers.facts import Witness
from storage.db.database import Database
from storage.diff import diff
from storage.history import merging
from storage.history.log import Filter, find
from storage.history.merging import Capture
from storage.history.page_version import Source
from storage.history.pages import ensure_page
from storage.history.versions import History, digest_of, gap_between
from tests.support.pages import UNREADABLE, read, small


def capture(day, page, source=Source.IMPORTED):
    at, body = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day), page.encode()
    if source is Source.BUNDLED:
        return Capture(at, at, source, digest_of(body), read(body).facts_only())
    return Capture(at, at, source, digest_of(body), read(body), body)


@pytest.fixture
def new_store(database_url):
    database = Database(database_url)
    with database.write() as connection:
        yield lambda name="page": History(connection, ensure_page(connection, f"https://example.com/{name}"))
    database.close()


def watch(store, seen):
    latest = store.latest()
    merging.append(store, seen, diff(store.snapshot(latest), seen.snapshot) if latest else [])


def story(store):
    entries = find(store.connection, store.page, Filter("nesting.max_depth", witness=Witness.PAGE))
    return [(entry.seen_at.day, entry.before, entry.after) for entry in reversed(entries)]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_imports_does_not_change_the_history(new_store, seed):
    chance = random.Random(seed)
    captures = [capture(day, chance.choice([small(1), small(3), small(5), UNREADABLE])) for day in range(9)]
    in_order, shuffled = new_store("a"), new_store("b")
    merging.merge(in_order, captures)
    for _ in range(2):
        for one in chance.sample(captures, len(captures)):
            merging.merge(shuffled, [one])
    assert story(shuffled) == story(in_order) != []
    assert merging.merge(shuffled, captures) == 0


def test_a_capture_inside_a_quiet_span_leaves_the_latest_rules_alone(new_store):
    store = new_store()
    for day in (0, 8):
        watch(store, capture(day, small(3), Source.LIVE))
    merging.merge(store, [capture(4, small(1))])
    assert story(store) == [(5, 3, 1), (9, 1, 3)]


def test_a_real_capture_takes_the_place_of_a_bundled_one(new_store):
    store = new_store()
    merging.merge(store, [capture(day, small(day + 2), Source.BUNDLED) for day in range(2)])
    merging.merge(store, [capture(0, small(2)), capture(1, small(3).replace("\n", "\r\n"))])
    assert [(version.id, version.source) for version in store.all()] == [(1, "imported"), (2, "imported")]
    assert "3 layers" in store.snapshot(store.latest()).rules["nesting.max_depth"].evidence[0].quote


def test_a_newer_bundle_corrects_bundled_versions_and_spares_what_was_watched(new_store):
    store, old = new_store(), capture(0, small(2), Source.BUNDLED)
    merging.merge(store, [old])
    for day, depth in ((3, 3), (6, 4)):
        watch(store, capture(day, small(depth), Source.LIVE))
    corrected = replace(old, snapshot=read(small(7)).facts_only())
    merging.merge(store, [corrected, capture(4, small(9), Source.BUNDLED)])
    assert story(store) == [(4, 7, 3), (7, 3, 4)]


def test_a_live_version_is_the_latest_even_if_the_clock_went_back(new_store):
    store = new_store()
    for day, depth in ((5, 3), (1, 2)):
        watch(store, capture(day, small(depth), Source.LIVE))
    assert store.snapshot(store.latest()).value("nesting.max_depth") == 2


def test_a_gap_is_a_long_silence_of_the_archive_or_a_short_one_of_the_watcher(database_url, rig, cli, write):
    for day, depth in (("2025-01-01", 1), ("2025-02-01", 2), ("2025-11-01", 3)):
        cli("import", write(f"{day}.md", small(depth)))
    for depth, days in ((4, 0), (5, 2), (6, 4)):
        rig.check(small(depth), days=days)
    with rig.installation() as installation, installation.history() as store:
        assert store.gaps() == [gap for pair in pairwise(store.all()) if (gap := gap_between(*pair))]
        assert [f"{gap.end:%m-%d}" for gap in store.gaps()] == ["11-01", "01-05", "01-11"]
