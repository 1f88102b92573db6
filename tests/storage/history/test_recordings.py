"""What the bundled recordings show, offline."""

import lzma
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from scrapers.release.recording import Recording
from scrapers.release.scenarios import SCENARIOS
from storage.diff import diff
from storage.history.bundles import RELEASES_BUNDLE
from storage.history.recordings import read_bundle

pytestmark = pytest.mark.usefixtures("started")

RECORDED = {measurement.release: measurement for measurement in read_bundle().measurements}


@pytest.mark.parametrize(
    ("release", "rule", "words"),
    [
        ("2.1.208", None, "An agent whose `tools` names no tool that is available"),
        ("2.1.218", "forks.skills_in_background", "background"),
        ("2.1.233", "tools.default", "TaskCreate"),
        ("2.1.280", "model.targets", "claude-opus-5-5"),
        ("2.1.280", "model.effort", "medium"),
        ("2.1.284", "model.targets", "claude-sonnet-5-5"),
        ("2.1.293", "model.targets", "claude-haiku-5-5"),
        ("2.1.295", "limits.preloaded_skills", "32"),
        ("2.1.302", None, "A fork"),
        ("2.1.317", "model.inherits_effort", "doesn't get"),
        ("2.1.347", "tools.report_files_refused", "no longer refused"),
        ("2.1.349", "limits.concurrent", "64"),
        ("2.1.354", "model.targets", "claude-sonnet-5-6"),
    ],
)
def test_each_known_change_is_named_at_its_release(cli, release, rule, words):
    changes = cli("diff", RECORDED[release].follows, release, "--json").json["changes"]
    assert any(words in c["summary"] for c in changes if (c["rule"], c["release"]) == (rule, release)), changes


def test_the_bundle_has_every_release_from_2_1_198_with_todays_scenarios_and_no_text():
    published = [name for name in read_bundle().published if name >= "2.1.198"]
    assert set(published) <= set(RECORDED)
    declared = {pair for name in published for pair in RECORDED[name].recording.cells["declared"].items()}
    assert declared <= {(name, scenario.digest) for name, scenario in SCENARIOS.items()}
    assert RELEASES_BUNDLE.stat().st_size < 10**6
    assert b"You " not in lzma.decompress(RELEASES_BUNDLE.read_bytes())


def test_the_net_is_quiet():
    exact = [diff(old, new) for old, new in pairwise(RECORDED.values()) if old.release >= "2.1.198"]
    assert max(map(len, exact)) <= 7
    assert sum(any(change.is_material for change in changes) for changes in exact) < len(exact) / 3


@pytest.mark.parametrize("seed", range(10))
def test_scenarios_that_one_side_lacks_or_declares_otherwise_are_not_compared(seed):
    chance = random.Random(seed)
    whole = chance.choice(list(RECORDED.values())[-100:])
    dropped = set(chance.sample(sorted(SCENARIOS), 30))
    cells = {a: {n: v for n, v in column.items() if n not in dropped} for a, column in whole.recording.cells.items()}
    cells["declared"]["color-odd"], cells["outcome"]["color-odd"] = "otherwise", "skipped"
    part = whole.with_recording(Recording(cells))
    assert diff(whole, part) == diff(part, whole) == []


def test_a_difference_between_hosts_is_no_change():
    large = RECORDED["2.1.358"]
    cells = large.recording.cells | {"started": {"crowd": "32"}}
    small = replace(large, host="linux, 2 cores, 4 GB").with_recording(Recording(cells))
    assert (small.value("limits.concurrent"), diff(large, small)) == (32, [])


def test_a_releases_change_is_in_the_history_and_it_and_the_page_point_to_each_other(database_url, cli):
    found = cli("history", "model.resolution_order", "--json").json["changes"]
    page, release = (
        next(change for change in found if change["witness"] == witness) for witness in ("page", "release")
    )
    assert (release["seen_at"][:7], release["release"], page["seen_at"][:10]) == ("2026-08", "2.1.251", "2026-11-18")
    assert [[other["witness"] for other in change["same_as"]] for change in (page, release)] == [["release"], ["page"]]
    assert release in cli("history", "--search", "2.1.251", "--json").json["changes"]
