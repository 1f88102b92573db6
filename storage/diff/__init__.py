"""Two Observations of one witness to Changes. Pure. Recordings are compared by `steps` and `ranges`."""

from dataclasses import replace

from scrapers.facts import Observation, Witness
from scrapers.rules import RULES
from storage.changes import Change, most_severe_first
from storage.diff.notes import new_notes
from storage.diff.page_statements import with_statements
from storage.diff.rules import rule_change


def diff(old: Observation, new: Observation) -> list[Change]:
    """Return the changes of rules, and then all that no rule explains, most severe first."""
    changes = [change for rule in RULES.values() if (change := rule_change(rule, old, new))]
    if new.witness is Witness.NOTES:
        changes += new_notes(old.statements or (), new.statements or ())
    elif old.statements is not None and new.statements is not None:
        changes = with_statements(changes, old.statements, new.statements)
    return most_severe_first(map(_with_release, changes))


def _with_release(change: Change) -> Change:
    named = change.claude_code_version
    return replace(change, release=named.removeprefix("v")) if named and not change.release else change
