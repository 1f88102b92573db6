"""A comparison holds its steps, and each change has one name."""

import random
import re
from html import unescape

import pytest

from scrapers.release_number import Release
from storage.change_key import single_keys
from storage.history.recordings import read_bundle
from tests.support.agents import agent
from tests.support.pages import FIXTURES

pytestmark = pytest.mark.usefixtures("started")

RECORDED = [measurement.release for measurement in read_bundle().measurements]
PUBLISHED = sorted(release for release in read_bundle().published if RECORDED[0] <= release <= RECORDED[-1])


@pytest.fixture
def diff(cli):
    return lambda old, new: cli("diff", old, new, "--json").json


@pytest.fixture
def logged(cli):
    return cli("history", "--witness", "release", "--json").json["changes"]


def keys_of(changes):
    return single_keys(change["key"] for change in changes)


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def test_every_bundled_key_stays(logged):
    found, pinned = [change["key"] for change in logged], (FIXTURES / "bundled-keys.txt").read_text().split()
    assert sorted(set(pinned) - set(found)) == [], "people have committed these keys"
    assert sorted(set(found) - set(pinned)) == [], "pin these new keys"
    assert len(found) == len(set(found))


def test_every_breaking_change_has_advice_with_no_gap_for_a_number(logged):
    breaking = {change["key"]: change["advice"] for change in logged if change["severity"] == "breaking"}
    assert [key for key, advice in breaking.items() if not advice or "{}" in advice] == []
    assert breaking["limits.concurrent@2.1.217"].startswith("Start at most 20 at once")


def test_a_statement_names_the_cases_behind_its_count(cli):
    report = " ".join(cli("diff", "2.1.207", "2.1.208").out.split())
    assert "(and 2 more cases)" in report
    assert "; a background agent that lists only `CronList`" in report


def topics_of(change):
    """What a change is about, coarsely. Only a change with one of the same topics can undo it."""
    members = {*change["added"], *change["removed"]}
    return {change["rule"] or change["key"].partition("@")[0], *members, *change["scenarios"]}


def assert_holds_its_steps(answer, old, new, logged):
    inside = [
        change
        for change in logged
        if old < change["release"] <= new and all(old <= earlier for earlier in change["between"].values())
    ]
    never_undone = [
        change
        for change in inside
        if change["severity"] != "info"
        and not any(other["key"] != change["key"] and topics_of(other) & topics_of(change) for other in inside)
    ]
    found = keys_of(change for change in answer["changes"] if change["witness"] == "release")
    assert keys_of(never_undone) <= found <= keys_of(inside), (old, new)
    # A break lasts or gets its line, unless it only takes away what an earlier step of the range had given.
    breaks_what_was_there = keys_of(
        change
        for change in inside
        if change["severity"] == "breaking"
        and not any(
            Release(other["release"]) < change["release"] and topics_of(other) & topics_of(change) for other in inside
        )
    )
    assert breaks_what_was_there <= found | keys_of(answer["came_and_went"]), (old, new)


def test_a_range_holds_its_steps(diff, logged):
    chance = random.Random(1)
    for old, new in (sorted(chance.sample(PUBLISHED, 2)) for _ in range(12)):
        assert_holds_its_steps(diff(old, new), old, new, logged)


def test_a_range_from_an_unrecorded_release_has_every_later_move_of_a_model(diff):
    answer = diff("2.1.195", "2.1.358")
    (moves,) = (change for change in answer["changes"] if change["rule"] == "model.targets")
    assert moves["key"] == "model.targets@2.1.219+2.1.257+2.1.280+2.1.284+2.1.293+2.1.321+2.1.354"
    assert "model.targets@2.1.197" in [change["key"] for change in answer["perhaps"]]


@pytest.mark.parametrize(("old", "new"), [("2026-09-15", "2026-11-26"), ("2.1.270", "2.1.358"), ("2.1.327", "2.1.328")])
def test_a_start_in_a_gap_hides_no_later_change_of_the_page(diff, old, new):
    (loss,) = (change for change in diff(old, new)["changes"] if "propose_skills" in change["added"])
    assert loss["key"] in {None, "page.tools.removed@2.1.328"}


def test_a_range_holds_what_the_page_puts_down_to_its_releases(diff):
    steps = single_keys(["frontmatter.fields@2.1.248+2.1.271+2.1.296", "background.permission_prompts@2.1.186"])
    for old in ("2.0.60", "2.1.185"):
        assert steps <= keys_of(diff(old, "2.1.358")["changes"])
    assert steps & keys_of(diff("2.1.182", "2.1.198")["changes"])


def test_a_break_that_came_and_went_gets_a_line_and_decides_nothing(cli, diff):
    line = "Only from v2.1.217 until v2.1.219: Subagents can no longer spawn subagents by default"
    assert line in cli("diff", "2.1.216", "2.1.220").out
    assert "2.1.347" in [change["ended_in"] for change in diff("2.1.124", "2.1.358")["came_and_went"]]
    assert diff("2.1.220", "2.1.216")["came_and_went"] == []


def test_a_change_between_two_recordings_is_told_as_that(cli, diff):
    assert "(recorded between v2.1.182 and v2.1.197)" in " ".join(cli("diff", "2.1.182", "2.1.197").out.split())
    inside = diff("2.1.190", "2.1.191")
    assert (inside["verdict"], inside["changes"]) == ("unknown", [])
    assert {"2.1.197": "2.1.182"} in [change["between"] for change in inside["perhaps"]]


def test_a_comparison_of_dates_names_the_releases_that_came_out(cli, diff):
    assert [found["release"] for found in diff("2026-07-24", "2026-07-24")["releases"]] == ["2.1.219", "2.1.220"]
    report = cli("diff", "2026-07-24", "2026-07-24").out
    assert "v2.1.219: `opus` now means claude-opus-5" in report
    assert "No changes" not in report


def test_a_comparison_of_dates_says_that_it_judged_no_release_for_the_agents(cli, write):
    write(".claude/agents/a.md", agent().replace("helper", "my:helper"))
    report = " ".join(cli("diff", "2026-07-22", "2026-07-22", "--agents", ".").out.split())
    assert "By the page alone: Affects none" in report
    assert "`ruledrift diff 2.1.217 2.1.218 --agents PATH` tells" in report


def listed_releases(service):
    """By release: whether the list of releases calls it breaking."""
    listed, offset = {}, 0
    while rows := re.findall(
        r'(?s)<article class="release">.*?</article>', service.get(f"/releases?offset={offset}").text
    ):
        listed |= {Release(re.search(r"to=v([\d.]+)", row)[1]): "badge breaking" in row for row in rows}
        offset += len(rows)
    return listed


@pytest.mark.journey
def test_every_release_has_one_account_in_the_command_the_api_and_the_pages(diff, logged, serve):
    service = serve("--no-checks")
    listed = listed_releases(service)
    assert sorted(listed) == RECORDED
    for release in PUBLISHED:
        page = service.get(f"/compare?to=v{release}").text
        old, verdict = re.search(r"<title>v([\d.]+) → v[\d.]+: (\w+)", page).groups()
        answer = diff(old, release)
        assert service.get(f"/api/v1/diff?from=v{old}&to=v{release}").json()["changes"] == answer["changes"]
        assert (release > old, verdict) == (True, answer["verdict"]), release
        assert listed.get(release, verdict == "breaks") == (verdict == "breaks"), release
        if release not in RECORDED:
            assert f"recorded in v{release}" not in text_of(page)
        if release == RECORDED[0]:
            assert verdict == "unknown"

        whole = service.get(f"/api/v1/diff?from=v{release}&to=v{RECORDED[-1]}").json()
        assert_holds_its_steps(whole, release, RECORDED[-1], logged)
        assert_holds_its_steps(diff(RECORDED[0], release), RECORDED[0], release, logged)


@pytest.mark.journey
def test_every_day_of_a_release_names_it_in_the_api_and_on_its_page(serve):
    service = serve("--no-checks")
    for release in PUBLISHED:
        day = f"{read_bundle().published[release]:%Y-%m-%d}"
        answer = service.get(f"/api/v1/diff?from={day}&to={day}").json()
        assert release in [found["release"] for found in answer["releases"]]
        assert f">v{release}</a>" in service.get(f"/compare?from={day}&to={day}").text
