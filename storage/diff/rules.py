"""The change of one rule between two observations."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from scrapers.facts import Evidence, Fact, Observation, Value, Witness
from scrapers.release.measurement import Measurement
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.rules.advice import with_way_to_foreground
from scrapers.rules.rule import CONDITIONS, LIMIT_TOOLS, Rule, loses, members, moved, within
from scrapers.text.phrasing import series
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity

_REMOVED = "tools.removed"
_NO_ACTION = "Nothing: what worked before still does."


def rule_change(rule: Rule, old: Observation, new: Observation) -> Change | None:
    """Return how one rule changed, if it did. Pages are compared only on rules that both their parsers knew."""
    if isinstance(new, Measurement):
        change = _recorded_change(rule, old, new)
    else:
        change = _rule_change(rule, old, new) if rule.key in old.known_rules and rule.key in new.known_rules else None
    return change and replace(change, advice=change.advice and with_way_to_foreground(change.advice, new))


def summary_about(change: Change, names: Collection[str]) -> str:
    """Say what a change of a rule does to some of its members."""
    if change.before is None or change.after is None or set(change.members) <= set(names):
        return change.summary
    return _changed_summary(RULES[change.rule or ""], within(change.before, names), within(change.after, names))


def differs_by_host(old: Fact, new: Fact) -> bool:
    return old.value != new.value and bool(old.hosts and new.hosts) and set(old.hosts).isdisjoint(new.hosts)


def _recorded_change(rule: Rule, old: Observation, new: Measurement) -> Change | None:
    """Return how a recorded rule changed from its last known value, in the members that were tried in both."""
    last, now = old.rules.get(rule.key) or old.last_read.get(rule.key), new.rules.get(rule.key)
    if last is None or now is None or last.value == now.value or differs_by_host(last, now):
        return None
    names = None if last.tried is None or now.tried is None else set(last.tried) & set(now.tried)
    if rule.key == _REMOVED:
        rule = replace(rule, lost="Subagents now get {}", caution=LIMIT_TOOLS)
    before, after = (
        Observation({**side.rules, rule.key: replace(fact, value=within(fact.value, names))})
        for side, fact in ((old, last), (new, now))
    )
    change = _rule_change(rule, before, after)
    if rule.key == _REMOVED:
        change = _with_tools_come_and_gone(change, last, now)
    if change is None:
        return None
    summary = change.summary if rule.key in old.rules else f"{change.summary} (unmeasured in between)"
    return replace(
        change, summary=summary, witness=Witness.RELEASE, release=new.release, key=ChangeKey.at(rule.key, new.release)
    )


def _with_tools_come_and_gone(change: Change | None, before: Fact, after: Fact) -> Change | None:
    """Add the tools that are new to Claude Code, or deleted from it. Subagents neither lose nor gain by those."""
    come = tuple(tool for tool in members(after.value) if tool not in (before.tried or ()))
    gone = tuple(tool for tool in members(before.value) if tool not in (after.tried or ()))
    if not (change or come or gone):
        return None
    change = change or Change(_REMOVED, "tools", Kind.CHANGED, Severity.NOTICE, "")
    parts = [change.summary] if change.summary else []
    if come:
        parts.append(f"New, and not for subagents: {', '.join(come)}")
    if gone:
        parts.append(f"Gone, from the main conversation too: {', '.join(gone)}")
    return replace(
        change,
        summary=". ".join(parts),
        before=before.value,
        after=after.value,
        added=change.added + come,
        removed=change.removed + gone,
        evidence=after.evidence,
        evidence_before=before.evidence,
    )


def _rule_change(rule: Rule, old: Observation, new: Observation) -> Change | None:
    """Return the change of a value, or of whether the rule can be read or is documented."""
    last = old.rules.get(rule.key) or old.last_read.get(rule.key)
    now = new.rules.get(rule.key)
    was_read, was_unreadable = rule.key in old.rules, rule.key in old.unreadable

    if now is None:
        if rule.key in new.unreadable and not was_unreadable:
            summary = f"{rule.title}: the page's wording can't be read"
            advice = "Read the passage yourself. Until it can be read again, the last value may be out of date."
            change = _change(rule, Kind.UNREADABLE, summary, last, None)
            return replace(change, evidence=_edited_first(new.unreadable[rule.key], old), advice=advice)
        if rule.key not in new.unreadable and (was_read or was_unreadable):
            change = _change(rule, Kind.UNDOCUMENTED, f"{rule.title}: no longer documented", last, None)
            return replace(change, advice="The page is silent now, which doesn't mean that the behaviour is gone.")
        return None

    if last is not None and last.value != now.value:
        if was_read and (freed := _only_freed(rule, old, last.value, now.value)):
            change = _change(rule, Kind.CHANGED, f"Now removed only under a condition: {rule.show(freed)}", last, now)
            return replace(change, severity=Severity.NOTICE, advice=rule.caution)
        if was_read or was_unreadable:
            summary = _changed_summary(rule, last.value, now.value)
            if was_unreadable:
                summary += " (unreadable in between)"
            return _change(rule, Kind.CHANGED, summary, last, now)
        summary = f"Documented again: {rule.state(now.value)} (last stated: {rule.show(last.value)})"
        return _change(rule, Kind.DOCUMENTED, summary, last, now)
    if was_read:
        return None
    opening = "Now documented"
    if was_unreadable:
        opening = "Readable again" if last else "Now readable"
    return _change(rule, Kind.DOCUMENTED, f"{opening}: {rule.state(now.value)}", None, now)


def _edited_first(passages: tuple[Evidence, ...], old: Observation) -> tuple[Evidence, ...]:
    earlier = {statement.text for statement in old.statements or ()}
    return tuple(sorted(passages, key=lambda passage: passage.quote in earlier))


def _only_freed(rule: Rule, old: Observation, before: Value, after: Value) -> dict[str, str]:
    """Return the members that came from a stricter rule, if nothing else about the change breaks."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return {}
    stricter = members(old.value(rule.milder_than))
    freed = {name: condition for name, condition in after.items() if name in stricter}
    return {} if rule.breaks(before | freed, after) or before.keys() - after.keys() else freed


def _change(rule: Rule, kind: Kind, summary: str, last: Fact | None, now: Fact | None) -> Change:
    """Make a rule's change from its two facts, with its severity, advice and passages."""
    before, after = (reading.value if reading else None for reading in (last, now))
    added = _missing_from(before, after)
    breaking = before is not None and after is not None and rule.breaks(before, after)
    removed = _missing_from(after, before) if now else ()
    hurt = removed if rule.breaks is loses else (*added, *moved(before, after))
    of_members = [rule.member_advice[name] for name in hurt if name in rule.member_advice]
    advice = " ".join([*of_members, rule.advice_at(after)]).strip()
    evidence = _most_telling_first(now, last, added)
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
        claude_code_version=_newly_named_version(last, now) or _named_for_member(last, now, added + removed),
        advice=rule.caution or _NO_ACTION if before is not None and after is not None and not breaking else advice,
        evidence=evidence,
        evidence_before=_most_telling_first(last, now, removed),
    )


def _missing_from(value: Value | None, other: Value | None) -> tuple[str, ...]:
    present = set(members(value))
    return tuple(name for name in members(other) if name not in present)


def _most_telling_first(reading: Fact | None, other: Fact | None, names: tuple[str, ...]) -> tuple[Evidence, ...]:
    """Return three passages at most: those that name a member that came or went, then those that were edited."""
    unchanged = {item.quote for item in other.evidence} if other else set()

    def dullness(item: Evidence) -> tuple[bool, bool]:
        return not any(name in (item.quote or "") for name in names[:50]), item.quote in unchanged

    return tuple(sorted(reading.evidence, key=dullness)[:3]) if reading else ()


def _newly_named_version(last: Fact | None, now: Fact | None) -> str | None:
    """Return the release that only the new passage names. One that the old named too dates the old rule."""
    old, new = ({item.claude_code_version for item in r.evidence} if r else set() for r in (last, now))
    return max(filter(None, new - old), key=Release, default=None)


def _named_for_member(last: Fact | None, now: Fact | None, names: tuple[str, ...]) -> str | None:
    return now.since.get(names[0]) if last and now and len(names) == 1 else None


def _changed_summary(rule: Rule, before: Value, after: Value) -> str:
    if custom := rule.summary(before, after):
        return custom
    if not isinstance(after, list | dict):
        return rule.state(after) + ("" if isinstance(after, bool) else f" (before: {rule.show(before)})")
    parts = []
    for words, names in ((rule.gained, _missing_from(before, after)), (rule.lost, _missing_from(after, before))):
        if names:
            parts.append(words.format(series([rule.word(name) for name in names])))
    if isinstance(before, dict) and isinstance(after, dict):
        parts += _moves(rule, before, after)
    return ". ".join(parts)


def _moves(rule: Rule, before: dict[str, str], after: dict[str, str]) -> Iterator[str]:
    for name in moved(before, after):
        now, then = (CONDITIONS.get(side[name], side[name]) for side in (after, before))
        yield rule.moves.format(name=name, now=now, then=then)
