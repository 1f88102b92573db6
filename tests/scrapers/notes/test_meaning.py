"""Which notes move a rule, and which edits of a note change what it says."""

import random

import pytest

from scrapers.notes.delegation import Vocabulary, notes_on_delegation
from scrapers.notes.meaning import is_rewording


def read(note):
    found = notes_on_delegation([note], Vocabulary(aliases=["opus"])).statements
    return (found[0].moves_rule, found[0].restricts) if found else (False, False)


@pytest.mark.parametrize(
    ("note", "takes_away"),
    [
        ("Changed the default subagent nesting depth to 1 (was 3)", True),
        ("Lowered the default limit on concurrent subagents to 10", True),
        ("Nesting depth: three → two", True),
        ("Fixed stalls by lowering the concurrent subagent limit to 4", True),
        ("Subagents in background sessions may start 5 agents rather than 8", True),
        ("A session may now spawn 500 subagents, up from 150", False),
        ("`CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH` is 4 when unset", False),
        ("Explore runs on Sonnet", False),
        ("Forking a subagent is on by default: it shares the prompt cache", False),
        ("The `opus` alias now resolves to Opus 9", False),
    ],
)
def test_a_note_moves_a_rule_in_whichever_words(note, takes_away):
    assert read(note) == (True, takes_away)


@pytest.mark.parametrize(
    "note",
    [
        "Reduced subagent startup time from 400ms to 200ms",
        "The agent panel shows 15 subagents instead of 8",
        "The hint for a subagent no longer overlaps the prompt",
        "Added an optional `model` field for subagents",
        "Fixed subagents hanging at the nesting limit",
        "Rewrote the subagent scheduler; its limits are unchanged",
        "Background agent sessions now update in the background",
    ],
)
def test_polish_waits(note):
    assert read(note) == (False, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Subagents stop after 90 seconds", "Subagents stop after 90 minutes"),
        ("Subagents get CLAUDE.md", "Subagents don't get CLAUDE.md"),
        ("Project agents override user agents", "User agents override project agents"),
        ("Subagents move from Opus to Sonnet", "Subagents move from Sonnet to Opus"),
        ("Subagents lose their hooks", "Plugin subagents lose their hooks"),
        ("Subagents get Read and Grep", "Subagents get Read, Grep and Write"),
        ("Teammates can start subagents", "Subagents can start teammates"),
        ("Fixed a subagent crash", "Fixed a subagent crash; subagents also run in a worktree"),
    ],
)
def test_an_edit_that_says_something_else_is_no_rewording(old, new):
    assert not is_rewording(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Subagents cannot call WebFetch", "Sub-agents can't use the `WebFetch` tool."),
        ("Up to 8 subagents run at once", "No more than eight subagents run at the same time"),
        ("Subagents stop after 60 seconds", "A subagent is stopped after one minute (#1234)"),
        ("Subagent effort moves from high to low", "Subagent effort is now low (previously high)"),
        ("Project agents override user agents", "User agents are overridden by project agents"),
        ("Subagents lose NotebookEdt", "Subagents lose NotebookEdit"),
    ],
)
def test_an_edit_that_says_the_same_is_a_rewording(old, new):
    assert is_rewording(old, new)


def test_any_other_value_changes_the_meaning_and_no_styling_does():
    chance = random.Random(7)
    slots = [["Bash", "WebSearch", "Edit"], ["background", "foreground"], ["2", "3", "30"], ["Haiku", "Opus"]]
    styles = [str, str.lower, "{}.".format, "**{}**".format, lambda note: note.replace("can't", "cannot")]
    note = "Subagents can't use {} in the {} after {} turns on {}".format
    for _ in range(200):
        old, new = ([chance.choice(slot) for slot in slots] for _ in range(2))
        assert is_rewording(note(*old), chance.choice(styles)(note(*new))) is (old == new)
