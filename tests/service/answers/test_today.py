"""The front page tells what holds now."""

import re
from html import unescape

import pytest

from tests.support.notes import changelog
from tests.support.pages import small

LOSS = "Subagents no longer get the WebSearch tool"
QUIET = ["Added a theme"]


@pytest.fixture
def front(site, cli, serve):
    """Has a page and some notes read, and gives the front page's text."""
    services = []

    def read(page=None, **notes):
        site.serve(page or small())
        site.changelog = changelog({f"9.0.{name[1:]}": lines for name, lines in reversed(notes.items())})
        cli("check")
        services[:] = services or [serve("--no-checks")]
        return " ".join(unescape(re.sub(r"<[^>]*>", "", services[0].get("/").text)).split())

    return read


def test_the_last_break_counts_notes_outlasts_a_quiet_release_and_goes_when_it_is_taken_back(front):
    other = "Subagents can no longer read files outside the project"
    assert f"last breaking v9.0.1, by its notes: {LOSS} (and 1 more)" in front(v0=QUIET, v1=[LOSS, other])
    assert f"last breaking v9.0.1, by its notes: {LOSS} (and 1 more)" in front(v0=QUIET, v1=[LOSS, other], v2=QUIET)
    revert = "Reverted the 9.0.1 change that took the WebSearch tool from subagents"
    text = front(v0=QUIET, v1=[LOSS, other], v2=QUIET, v3=[revert])
    assert f"last breaking v9.0.1, by its notes: {other} What bites" in text
    again = "Subagents can read files outside the project again"
    assert "v9.0.1, by its notes" not in front(v0=QUIET, v1=[LOSS, other], v2=QUIET, v3=[revert], v4=[again])


def test_a_break_on_the_page_goes_when_the_page_takes_it_back(front, env):
    env(BUNDLED_HISTORY="false")
    front(small(5), v0=QUIET)
    assert re.search(r"last breaking The page, on [\w ]+: Subagents can nest less deeply", front(small(2), v0=QUIET))
    assert "last breaking" not in front(small(6), v0=QUIET)


def test_a_first_reading_is_no_change_so_the_recording_is_held_against_it(front):
    text = front(small(7), v0=QUIET)
    assert "contradicts nothing" not in text
    assert re.search(r"Where the page is wrong .*the page says 7", text)
