import random

import pytest

from scrapers.encoding import MAX_PAGE_BYTES
from scrapers.errors import PageError
from storage.diff import diff
from tests.support.pages import EXAMPLE, read, small, values
from tests.support.restyling import as_html

FRENCH = "Les sous-agents ne peuvent pas lancer d'autres sous-agents depuis une conversation ordinaire. " * 8
NOISE = [
    *"`*_[]()<>|#>\\\n\t-{}",
    *("```", "\n\n", "\n    ", "\n> ", "\n* ", "\n|a|b|\n|-|-|\n", "<Tab title='", "</h3>", "<table>", "{/*", "<!--"),
    *("[tab]", "\x1b", "\u202e", "²", "İ", " not ", " `Tool`, ", ": ", " and ", " 99999999999 ", "&#0;", "&#xd800;"),
]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (" \n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        ("# Subagents".encode("utf-16-le"), "UTF-16 without a byte order mark"),
        ("# Pricing\n\nIt is free for the first month.", "no subagent rule"),
        ("<html><title>Just a moment...</title></html>", "bot challenge"),
        ('<html><form><input type="password"></form></html>', "login page"),
        (FRENCH, "not in English"),
        ("サブエージェントは他のサブエージェントを起動できません。`Agent`", "not in English"),
        pytest.param(b"a" * (MAX_PAGE_BYTES + 1), "limit of 5 MB", id="huge"),
        pytest.param(">" * 500 + " x", "nested", id="deep quotes"),
        pytest.param("<html>" + "<div>" * 5000, "nested", id="deep html"),
    ],
)
def test_what_is_not_the_page_is_refused_with_its_cause(body, cause):
    with pytest.raises(PageError, match=cause):
        read(body)


def test_one_sentence_is_enough_for_a_page():
    assert values(read("Subagents can't spawn other subagents.")) == {"nesting.max_depth": 1}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_any_usual_encoding_reads_the_same(encoding):
    page = small(extra="Subagents don’t get a café.")
    assert read(page.encode(encoding)) == read(page)


def test_every_tab_panel_is_read_under_its_name():
    page = (
        '<html><div id="content"><h2 id="kinds">Kinds</h2><ul role="tablist"><li>Plan</li><li>Explore</li></ul>'
        '<div role="tabpanel"><ul><li>Model: Sonnet</li></ul></div>'
        '<div role="tabpanel" aria-hidden="true"><ul><li>Model: Haiku</li></ul></div></div></html>'
    )
    reading = read(page).rules["model.explore"]
    assert (reading.value, reading.evidence[0].url.partition("#")[2]) == ("haiku", "kinds")


@pytest.mark.parametrize("seed", range(12))
def test_any_bytes_give_a_snapshot_or_a_clear_error(seed):
    chance = random.Random(seed)
    for _ in range(6):
        text = chance.choice([EXAMPLE, as_html(EXAMPLE)])
        for _ in range(chance.randrange(1, 120)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(NOISE) + text[at + chance.choice([0, 0, 1, 30]) :]
        for body in (text.encode(), chance.randbytes(chance.randrange(300))):
            try:
                snapshot = read(body)
            except PageError as error:
                assert str(error)
            else:
                assert snapshot.rules.keys().isdisjoint(snapshot.unreadable)
                assert diff(snapshot, snapshot) == []
