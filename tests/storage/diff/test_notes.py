from dataclasses import replace

from scrapers.facts import Witness
from storage.changes import Change, Kind, Severity
from storage.diff.notes import with_notes

DEPTH = Change(
    rule="nesting.max_depth",
    family=None,
    kind=Kind.CHANGED,
    severity=Severity.BREAKING,
    summary="Subagents can now spawn subagents: depth 1 → 4",
    witness=Witness.RELEASE,
    release="9.0.1",
)


def paired(*texts):
    notes = [replace(DEPTH, rule=None, kind=Kind.STATEMENT, witness=Witness.NOTES, summary=text) for text in texts]
    return with_notes([DEPTH], notes)[0].notes


def test_only_the_note_that_fits_best_explains_a_change():
    right = "Subagents spawn their own, to a depth of 4"
    assert paired("The log shows the depth at which each one was spawned", right) == (right,)


def test_notes_that_fit_equally_explain_nothing():
    assert paired("The log shows the depth of a spawn", "The status line shows the depth of a spawn") == ()
