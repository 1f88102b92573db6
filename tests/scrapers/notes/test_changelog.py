import json
import random

import pytest

from scrapers.errors import PageError
from scrapers.notes.changelog import read_changelog
from scrapers.notes.delegation import Vocabulary, notes_on_delegation
from tests.support.notes import changelog, docs_changelog
from tests.support.pages import SHARED, small

VOCABULARY = Vocabulary(tools=["Read", "WebFetch"], fields=["tools", "maxTurns"], aliases=["opus"])


def lines_of(text):
    sections = read_changelog(text.encode() if isinstance(text, str) else text).sections
    return {section.release: section.lines for section in sections}


def kept(*lines):
    return [(note.text, note.restricts) for note in notes_on_delegation(lines, VOCABULARY).statements]


@pytest.mark.parametrize("seed", range(10))
def test_both_formats_give_back_the_same_notes_however_they_were_saved(seed):
    chance, words = random.Random(seed), ["Fixed", "subagents", "`a_b`", "[link]", "1.2.3", "<b>", "é", "#", "-"]
    releases = {
        f"2.{chance.randrange(3)}.{number}": [
            " ".join(["Added", *chance.choices(words, k=chance.randrange(9))]) for _ in range(chance.randrange(1, 5))
        ]
        for number in range(chance.randrange(1, 12))
    }
    for text in (changelog(releases), docs_changelog(releases)):
        assert lines_of(text) == lines_of("\ufeff" + text.replace("\n", "\r\n")) == releases
        assert lines_of(text.encode("utf-16")) == releases


@pytest.mark.parametrize("seed", range(10))
def test_any_bytes_give_notes_or_a_clear_error(seed):
    chance = random.Random(seed)
    parts = [
        "## 1.2.3\n",
        '<Update label="4.5.6" description="May 99, 2027">\n',
        "- ",
        "  ",
        "\n",
        "\\",
        "`",
        "a",
        "\0",
    ]
    for _ in range(50):
        try:
            assert any(lines_of("".join(chance.choices(parts, k=chance.randrange(40)))).values())
        except PageError as error:
            assert str(error)


def test_a_page_is_no_changelog():
    with pytest.raises(PageError, match="no changelog"):
        lines_of(small())


def test_what_takes_something_away_comes_first_and_fixes_last():
    fix, new, loss = "Fixed subagents hanging on exit", "Added a subagent queue", "Subagents no longer get `Read`"
    assert kept(fix, new, loss) == [(loss, True), (new, False), (fix, False)]


@pytest.mark.parametrize(
    ("note", "is_kept"),
    [
        ("Removed the WebFetch tool", True),
        ("Changed `maxTurns` to count tool calls", True),
        ("The `opus` alias is now the newest Opus", True),
        ("Skills with `context: fork` now wait for a slot", True),
        ("Fixed the subagent panel flickering", False),
        ("[Editor] Added a list of subagents", False),
        ("Improved how fast you can read long files", False),
        ("Added a theme", False),
    ],
)
def test_notes_are_kept_by_their_subject_and_by_the_names_that_the_rules_know(note, is_kept):
    assert bool(kept(note)) is is_kept


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["CHANGELOG.md", "docs-changelog.md"])
def test_nine_in_ten_breaking_notes_are_kept_in_a_twentieth_of_the_lines(name, rig, site, cli):
    site.serve(small())
    site.changelog = (SHARED / "notes" / name).read_text()
    cli("check")
    notes = cli("history", "--witness", "notes", "--json").json["changes"]
    releases = lines_of(site.changelog)
    labels = json.loads((SHARED / "notes/labels.json").read_text())
    breaking = [label for label in labels if label["class"] == "breaking" and label["release"] in releases]
    found = [label for label in breaking if any(note["summary"].startswith(label["starts"][:60]) for note in notes)]
    assert len(found) >= 0.9 * len(breaking) > 0
    assert len(notes) <= 0.05 * sum(map(len, releases.values()))
