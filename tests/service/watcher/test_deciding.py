"""The deciders, which do no I/O."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from scrapers.errors import MeasureError
from scrapers.fetch import Fetched
from scrapers.release.recording import Recording
from service.settings import load_settings
from service.watcher import news, release_lookout
from service.watcher.decide import SeenPage, ShrunkenPageError, Stored, decide
from storage.diff import diff
from storage.diff.steps import Step
from storage.history.recordings import read_bundle
from storage.watch import AlertRef, Batch, Outage, ReleaseState, WatchState
from tests.support.pages import EXAMPLE, read, small

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SETTINGS = load_settings({})


def recorded(release):
    return next(measurement for measurement in read_bundle().measurements if measurement.release == release)


def decided(state, old, new):
    before, after = old and read(old), read(new)
    changes = diff(before, after) if before else []
    seen = SeenPage(Fetched(new.encode()), str(hash(new)), after, True, changes, changes)
    return decide(Stored(SETTINGS, state, None, before, before, 1), seen, AlertRef("msg_1", NOW))


def test_the_first_page_is_a_baseline_and_the_next_announces_its_change():
    first = decided(WatchState(), None, small(5))
    assert (first.outcome, list(first.notices), first.changes) == ("baseline", ["watcher.started"], ())
    assert [(change.before, change.after) for change in decided(first.state, small(5), small(1)).changes] == [(5, 1)]


def test_a_page_that_has_shrunk_is_refused_at_first():
    with pytest.raises(ShrunkenPageError):
        decided(decided(WatchState(), None, EXAMPLE).state, EXAMPLE, small())


@pytest.mark.parametrize(
    ("seen", "source", "release", "compared_with"),
    [
        ({}, "latest", "3.0.0", "2.0.0"),
        ({}, "latest", "1.0.0", None),
        ({"latest": "3.0.0"}, "latest", "3.0.1", "3.0.0"),
        ({"latest": "3.0.0"}, "latest", "2.5.0", "3.0.0"),
        ({"latest": "3.0.0"}, "stable", "2.5.0", None),
        ({"latest": "3.0.0", "stable": "2.5.0"}, "stable", "2.6.0", None),
    ],
)
def test_a_release_is_compared_with_the_last_that_people_heard_of(seen, source, release, compared_with):
    state = ReleaseState()
    for pair in seen.items():
        state = release_lookout.having_seen(state, *pair)
    assert release_lookout.baseline(state, source, release, "2.0.0", ["2.0.0"]) == compared_with


def test_a_download_that_is_known_to_fail_rests_unless_it_is_another_release_or_the_clock_went_back():
    state = ReleaseState(tried="3.0.0", tried_at=NOW, outage=Outage(NOW, 3, "no", announced_at=NOW))
    tries = [("3.0.0", 1), ("3.0.0", 13), ("3.0.0", -1), ("3.0.1", 1)]
    assert [release_lookout.is_resting(state, name, NOW + timedelta(hours=h)) for name, h in tries] == [
        True,
        False,
        False,
        False,
    ]


def test_a_second_run_that_leaves_a_changed_rule_unmeasured_confirms_nothing():
    old, first = recorded("2.1.217"), recorded("2.1.219")
    outcomes = {name: value for name, value in first.recording.cells["outcome"].items() if name != "layer-2"}
    second = first.with_recording(Recording(first.recording.cells | {"outcome": outcomes}))
    assert release_lookout.confirmed(first, first, diff(old, first)).rules == first.rules
    with pytest.raises(MeasureError, match=r"different results for .*nesting.max_depth"):
        release_lookout.confirmed(first, second, diff(old, first))


def test_lesser_news_waits_a_week_unless_a_rule_change_takes_it_along():
    changes = Step(recorded("2.1.197"), recorded("2.1.198")).changes
    rule, lesser = changes[0], next(c for c in changes if c.is_material and not (c.rule or c.takes_away))
    waiting = Batch("1.0.0", "1.0.1", NOW, (lesser,))
    assert not news.is_due([waiting], SETTINGS, NOW + timedelta(days=6))
    assert news.is_due([waiting], SETTINGS, NOW + timedelta(days=7))
    (joined,) = news.wanted([waiting, replace(waiting, old="1.0.1", new="1.0.2", changes=(rule,))], SETTINGS)
    assert news.is_due([joined], SETTINGS, NOW)
    assert (joined.old, joined.new, joined.changes) == ("1.0.0", "1.0.2", (rule, lesser))
