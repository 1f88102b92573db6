"""Two Snapshots to Changes. Pure."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from textwrap import shorten

from scrapers.rules import FAMILIES, RULES
from scrapers.rules.rule import CONDITIONS, Rule, members
from scrapers.snapshot import Bearing, Evidence, Reading, Snapshot, Statement, Value, release_order
from storage.changes import Change, Kind, Severity, most_severe_first
from storage.substance import Edit, changed_words, edits_between, words_of

MAX_STATEMENT = 2000
_MAX_UNEXPLAINED_WORDS = 4
_NO_ACTION = "Nothing: what worked before still does."


def diff(old: Snapshot, new: Snapshot) -> list[Change]:
    """What changed, most severe first. Only rules that both parsers knew are compared."""
    known = set(old.known_rules) & set(new.known_rules)
    changes = [change for key, rule in RULES.items() if key in known and (change := _rule_change(rule, old, new))]
    if old.statements is not None and new.statements is not None:
        edits = edits_between(old.statements, new.statements)
        changes = [_with_changed_words(change, edits) for change in changes]
        fresh = _new_sections(old.statements, new.statements, edits)
        statements = [_statement_change(edit, fresh) for edit in edits if not _is_explained(edit, changes)]
        # An alert has room for only the first few.
        changes += sorted(statements, key=lambda change: [*FAMILIES, None].index(change.family))
    return most_severe_first(changes)


def same_state(old: Snapshot, new: Snapshot) -> bool:
    """Whether nothing above `info` separates the two."""
    return not any(change.is_material for change in diff(old, new))


def _rule_change(rule: Rule, old: Snapshot, new: Snapshot) -> Change | None:
    last = old.rules.get(rule.key) or old.last_read.get(rule.key)
    now = new.rules.get(rule.key)
    was_read, was_unreadable = rule.key in old.rules, rule.key in old.unreadable

    if now is None:
        if rule.key in new.unreadable and not was_unreadable:
            summary = f"{rule.title}: the page's wording can't be read"
            advice = "Read the passage yourself. Until it can be read again, the last value may be out of date."
            change = _change(rule, Kind.UNREADABLE, summary, last, None)
            return replace(change, evidence=new.unreadable[rule.key], advice=advice)
        if rule.key not in new.unreadable and (was_read or was_unreadable):
            change = _change(rule, Kind.UNDOCUMENTED, f"{rule.title}: no longer documented", last, None)
            return replace(change, advice="The page is silent now, which doesn't mean that the behaviour is gone.")
        return None

    if last is not None and last.value != now.value:
        if was_read and (freed := _only_freed(rule, old, last.value, now.value)):
            change = _change(rule, Kind.CHANGED, f"Now removed only under a condition: {rule.show(freed)}", last, now)
            return replace(change, severity=Severity.NOTICE, advice=_NO_ACTION)
        if was_read or was_unreadable:
            summary = _changed_summary(rule, last.value, now.value)
            return _change(rule, Kind.CHANGED, summary + " (unreadable in between)" * was_unreadable, last, now)
        summary = f"Documented again: {rule.state(now.value)} (last stated: {rule.show(last.value)})"
        return _change(rule, Kind.DOCUMENTED, summary, last, now)
    if was_read:
        return None
    opening = "Now documented" if not was_unreadable else "Readable again" if last else "Now readable"
    return _change(rule, Kind.DOCUMENTED, f"{opening}: {rule.state(now.value)}", None, now)


def _with_changed_words(change: Change, edits: list[Edit]) -> Change:
    """The summary of an unreadable rule shows how its passage was edited."""
    if change.kind is not Kind.UNREADABLE:
        return change
    before, after = (_in_passage(side) for side in (change.evidence_before, change.evidence))
    own = [edit for edit in edits if before(edit.before) or after(edit.after)]
    if not own:
        return change
    was, now = (
        " ".join(side.text for side in sides if side) for sides in ([e.before for e in own], [e.after for e in own])
    )
    summary = f"{change.summary}. What changed: {shorten(changed_words(was, now), 300, placeholder='…')}"
    return replace(change, summary=summary)


def _in_passage(evidence: tuple[Evidence, ...]) -> Callable[[Statement | None], bool]:
    return lambda statement: bool(statement and any(statement.text in (item.quote or "") for item in evidence))


def _only_freed(rule: Rule, old: Snapshot, before: Value, after: Value) -> dict[str, str]:
    """The members that came from a stricter rule, if nothing else about the change breaks."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return {}
    stricter = members(old.value(rule.milder_than))
    freed = {name: condition for name, condition in after.items() if name in stricter}
    return {} if rule.breaks(before | freed, after) or before.keys() - after.keys() else freed


def _change(rule: Rule, kind: Kind, summary: str, last: Reading | None, now: Reading | None) -> Change:
    before, after = (reading.value if reading else None for reading in (last, now))
    added = _missing_from(before, after)
    breaking = before is not None and after is not None and rule.breaks(before, after)
    advice = " ".join([*(rule.member_advice[name] for name in added if name in rule.member_advice), rule.advice])
    evidence = _most_telling_first(now, last, added)
    removed = _missing_from(after, before) if now else ()
    return Change(
        rule=rule.key,
        family=rule.family,
        kind=kind,
        severity=Severity.BREAKING if breaking else Severity.NOTICE,
        summary=summary,
        before=before,
        after=after,
        added=added,
        removed=removed,
        claude_code_version=_newly_named_version(last, now),
        advice=_NO_ACTION if before is not None and after is not None and not breaking else advice,
        evidence=evidence,
        evidence_before=_most_telling_first(last, now, removed),
    )


def _missing_from(value: Value | None, other: Value | None) -> tuple[str, ...]:
    present = set(members(value))
    return tuple(name for name in members(other) if name not in present)


def _most_telling_first(reading: Reading | None, other: Reading | None, names: tuple[str, ...]) -> tuple[Evidence, ...]:
    """At most three passages, led by those that name a member that came or went, then by those that were edited."""
    unchanged = {item.quote for item in other.evidence} if other else set()

    def dullness(item: Evidence) -> tuple[bool, bool]:
        return not any(name in (item.quote or "") for name in names[:50]), item.quote in unchanged

    return tuple(sorted(reading.evidence, key=dullness)[:3]) if reading else ()


def _newly_named_version(last: Reading | None, now: Reading | None) -> str | None:
    """A version that the old passage named too dates the old rule, not this change."""
    old, new = ({item.claude_code_version for item in r.evidence} if r else set() for r in (last, now))
    return max(filter(None, new - old), key=release_order, default=None)


def _changed_summary(rule: Rule, before: Value, after: Value) -> str:
    if custom := rule.summary(before, after):
        return custom
    if not isinstance(after, list | dict):
        values = " (before: the opposite)" if isinstance(after, bool) else f": {before} → {after}"
        return rule.state(after) + values
    parts = [rule.gained.format(_series(added))] if (added := _missing_from(before, after)) else []
    parts += [rule.lost.format(_series(removed))] if (removed := _missing_from(after, before)) else []
    if isinstance(before, dict) and isinstance(after, dict):
        parts += _moved_conditions(before, after)
    return ". ".join(parts)


def _moved_conditions(before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
    for name, condition in after.items():
        if before.get(name, condition) != condition:
            now, then = (CONDITIONS.get(side, side) for side in (condition, before[name]))
            yield f"{name} is now removed {now} (before: {then})"


def _series(names: tuple[str, ...]) -> str:
    shown = [*names[:8], f"{len(names) - 8} more"] if len(names) > 9 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _is_explained(edit: Edit, changes: list[Change]) -> bool:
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


def _new_sections(old: tuple[Statement, ...], new: tuple[Statement, ...], edits: list[Edit]) -> set[str]:
    """Sections whose heading and sentences are all new, as opposed to renamed or split off."""
    added = {edit.after for edit in edits if edit.before is None}
    return {s.section for s in new} - {s.section for s in old} - {s.section for s in new if s not in added}


def _is_material(edit: Edit, new_sections: set[str]) -> bool:
    sides = [side for side in (edit.before, edit.after) if side]
    if edit.is_rewording:
        return False
    if any(side.bearing is Bearing.GOVERNS for side in sides):
        return True
    if edit.before is None and sides[0].section in new_sections:
        return sides[0].bearing is Bearing.TOUCHES
    return any(side.family for side in sides) and edit.is_flip


def _statement_change(edit: Edit, new_sections: set[str]) -> Change:
    before, after = edit.before, edit.after
    current = after or before
    assert current is not None
    family = current.family or (before.family if before else None)
    verb = "Added" if before is None else "Dropped" if after is None else "Changed"
    if before and after and edit.is_move:
        verb = f"Moved from place {before.rank} to {after.rank}"
        if before.owner != after.owner:
            verb = f"Moved from “{before.owner[:60]}” to “{after.owner[:60]}”"
    place = f" under “{current.section}”" if current.section else ""
    named = re.search(r"\bv\d{1,3}\.\d{1,3}\.\d{1,5}\b", after.text) if after else None
    return Change(
        rule=None,
        family=family,
        kind=Kind.STATEMENT,
        severity=Severity.NOTICE if _is_material(edit, new_sections) else Severity.INFO,
        summary=f"{verb}{place}: {shorten(current.text[:400], 160, placeholder='…')}",
        before=before.text[:MAX_STATEMENT] if before else None,
        after=after.text[:MAX_STATEMENT] if after else None,
        claude_code_version=named[0] if named and not (before and named[0] in before.text) else None,
        evidence=_evidence(after),
        evidence_before=_evidence(before),
    )


def _evidence(statement: Statement | None) -> tuple[Evidence, ...]:
    return (Evidence(statement.text[:MAX_STATEMENT], statement.section, statement.url),) if statement else ()
