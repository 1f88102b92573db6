"""Two Observations of one witness to Changes. Pure."""

from dataclasses import replace

from scrapers.facts import Observation, Witness
from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from storage.changes import Change, most_severe_first
from storage.diff.notes import new_notes
from storage.diff.page_statements import with_statements
from storage.diff.recorded_statements import recorded_statements
from storage.diff.rules import rule_change


def diff(old: Observation, new: Observation, ends: tuple[Measurement, Measurement] | None = None) -> list[Change]:
    """Return the changes of rules, and then all that no rule explains, most severe first.

    Where two releases are one step on the way between `ends`, what another step undoes is no statement.
    """
    changes = [change for rule in RULES.values() if (change := rule_change(rule, old, new))]
    if isinstance(old, Measurement) and isinstance(new, Measurement):
        changes += recorded_statements(old, new, changes, ends)
    elif new.witness is Witness.NOTES:
        changes += new_notes(old.statements or (), new.statements or ())
    elif old.statements is not None and new.statements is not None:
        changes = with_statements(changes, old.statements, new.statements)
    return most_severe_first(map(_with_release, changes))


def _with_release(change: Change) -> Change:
    named = change.claude_code_version
    return replace(change, release=named.removeprefix("v")) if named and not change.release else change
