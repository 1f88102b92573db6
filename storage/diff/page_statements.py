"""The edits of sentences that no change of a rule explains, and how much each matters."""

import re
from collections.abc import Callable
from dataclasses import replace
from textwrap import shorten

from scrapers.facts import Bearing, Evidence, Statement
from scrapers.release_number import RELEASE_PATTERN
from scrapers.rules import FAMILIES
from storage.changes import Change, Kind, Severity, verb_for
from storage.diff.edits import StatementEdit, changed_words, edits_between, words_of

MAX_STATEMENT = 2000
_MAX_UNEXPLAINED_WORDS = 4


def with_statements(changes: list[Change], old: tuple[Statement, ...], new: tuple[Statement, ...]) -> list[Change]:
    """Return the changes of rules, followed by each edit of a sentence that they do not explain."""
    edits = edits_between(old, new)
    fresh = _new_sections(old, new, edits)
    statements = [_statement_change(edit, fresh) for edit in edits if not _is_explained(edit, changes)]
    # An alert has room for only the first few.
    statements.sort(key=lambda change: [*FAMILIES, None].index(change.family))
    return [*(_with_changed_words(change, edits) for change in changes), *statements]


def _is_explained(edit: StatementEdit, changes: list[Change]) -> bool:
    """Whether a typed change already reports this edit and quotes its sentence."""

    def quoted(statement: Statement | None, evidence: tuple[Evidence, ...]) -> bool:
        return statement is None or any(statement.text in (item.quote or "") for item in evidence)

    old, new = (set(words_of(side.text)) if side else set() for side in (edit.before, edit.after))
    for change in changes:
        if quoted(edit.before, change.evidence_before) and quoted(edit.after, change.evidence):
            names = {word for name in change.added + change.removed for word in re.split("_", name.lower())}
            says_more = bool(old) and len(new - old - names) - len(old - new - names) > _MAX_UNEXPLAINED_WORDS
            if not says_more and (not names or names & (old ^ new)):
                return True
    return False


def _new_sections(old: tuple[Statement, ...], new: tuple[Statement, ...], edits: list[StatementEdit]) -> set[str]:
    """Return the sections whose heading and sentences are all new, as opposed to renamed or split off."""
    added = {edit.after for edit in edits if edit.before is None}
    return {s.section for s in new} - {s.section for s in old} - {s.section for s in new if s not in added}


def _is_material(edit: StatementEdit, new_sections: set[str]) -> bool:
    sides = [side for side in (edit.before, edit.after) if side]
    if edit.is_rewording:
        return False
    if edit.takes_away:
        return True
    if any(side.bearing is Bearing.GOVERNS for side in sides):
        return True
    if edit.before is None and sides[0].section in new_sections:
        return sides[0].bearing is Bearing.TOUCHES
    return any(side.family for side in sides) and edit.is_flip


def _statement_change(edit: StatementEdit, new_sections: set[str]) -> Change:
    before, after = edit.before, edit.after
    current = after or before
    assert current is not None
    family = current.family or (before.family if before else None)
    verb = verb_for(before, after).capitalize()
    if before and after and edit.is_move:
        verb = f"Moved from place {before.rank} to {after.rank}"
        if before.owner != after.owner:
            verb = f"Moved from “{before.owner[:60]}” to “{after.owner[:60]}”"
    place = f" under “{current.section}”" if current.section else ""
    words = _edit_in_words(before.text, after.text, 90) if before and after else ""
    named = re.search(rf"\bv{RELEASE_PATTERN}\b", after.text) if after else None
    return Change(
        rule=None,
        family=family,
        kind=Kind.STATEMENT,
        severity=Severity.NOTICE if _is_material(edit, new_sections) else Severity.INFO,
        summary=f"{verb}{place}: {words or shorten(current.text[:800], 160, placeholder='…')}",
        before=before.text[:MAX_STATEMENT] if before else None,
        after=after.text[:MAX_STATEMENT] if after else None,
        claude_code_version=named[0] if named and not (before and named[0] in before.text) else None,
        evidence=_evidence(after),
        evidence_before=_evidence(before),
        belongs_to=current.belongs_to or None,
        takes_away=edit.takes_away,
    )


def _edit_in_words(before: str, after: str, width: int) -> str:
    was, now = (shorten(words[:800], width, placeholder=" …") for words in changed_words(before, after))
    if was and now:
        return f"“{was}” is now “{now}”"
    if now:
        return f"“{now}” is new"
    return f"“{was}” is gone" if was else ""


def _evidence(statement: Statement | None) -> tuple[Evidence, ...]:
    return (Evidence(statement.text[:MAX_STATEMENT], statement.section, statement.url),) if statement else ()


def _with_changed_words(change: Change, edits: list[StatementEdit]) -> Change:
    """Add to an unreadable rule's summary how its passage was edited."""
    if change.kind is not Kind.UNREADABLE:
        return change
    before, after = (_in_passage(side) for side in (change.evidence_before, change.evidence))
    own = [edit for edit in edits if before(edit.before) or after(edit.after)]
    if not own:
        return change
    was, now = (
        " ".join(side.text for side in sides if side) for sides in ([e.before for e in own], [e.after for e in own])
    )
    summary = f"{change.summary}. What changed: {_edit_in_words(was, now, 150)}"
    return replace(change, summary=summary)


def _in_passage(evidence: tuple[Evidence, ...]) -> Callable[[Statement | None], bool]:
    return lambda statement: bool(statement and any(statement.text in (item.quote or "") for item in evidence))
