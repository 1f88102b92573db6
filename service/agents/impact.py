"""Which of a project's files a move from one point to another hits, and how."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from scrapers.facts import Fact, Observation, Value, Witness
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.text.phrasing import counted, first_few
from service.agents import baseline
from service.agents.audit import findings_of, skipped_checks
from service.agents.causes import Causes, advice_for
from service.agents.checks.finding import Finding, Level
from service.agents.difference import Difference, differences
from service.agents.profile.predicted.loading import scenarios_like
from service.agents.profile.types import Aspect
from service.text.printable import printable
from storage.change_key import ChangeKey, single_keys
from storage.changes import Change, Kind, Severity
from storage.records import to_json

if TYPE_CHECKING:
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.profiled import ProfiledFile
    from service.agents.profile.rehearsed import Rehearsal
    from service.agents.workspace import Workspace

MAX_NAMED = 5
SENTENCES = "sentences"
# What a note quotes counts only if it is more than a plain word, which any file may have.
_QUOTED = re.compile(r"`([^`]{4,80})`")
_IS_TELLING = re.compile(r"[\s_:/.]|[a-z][A-Z]|^--")


@dataclass(frozen=True)
class Move:
    """From one point to another, for any project. `unknown` has the rules that could not be compared."""

    old: Knowledge
    new: Knowledge
    causes: Causes
    unknown: Collection[str] = ()
    notes: Sequence[Change] = ()


@dataclass(frozen=True)
class Hit:
    """What a move does to one file. `effect` goes on from the file's name."""

    path: str
    line: int
    effect: str
    advice: str
    breaks: bool
    # Its cause: the rule, and the key that accepts it. For a new finding of the audit, the check too.
    rule: str | None = None
    key: str | None = None
    check: str | None = None
    # The field of the profile that differs, if one does.
    field: Aspect | None = None
    before: Any = None
    after: Any = None
    accepted: bool = False


@dataclass(frozen=True)
class Impact:
    """What a move does to a project."""

    summary: str
    checked: int = 0
    affected_count: int = 0
    affected: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # By path: what becomes of the file.
    effects: dict[str, list[str]] = field(default_factory=dict)
    # Rules, or `sentences`.
    not_assessed: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    unreadable: int = 0
    rehearsed: bool = False
    # The settings whose effect only a rehearsal shows, and whatever else was not looked at, in words.
    needs_rehearsal: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    # What the rehearsal went without.
    left_out: list[str] = field(default_factory=list)


def impact(
    workspace: Workspace,
    move: Move,
    rehearsals: tuple[Rehearsal, Rehearsal] | None = None,
    accept: Collection[str] = (),
) -> Impact:
    """Work out what a move does to each file: as rehearsed on both releases, or else as predicted."""
    changes = move.causes.changes
    # The earlier side may differ in more than these changes, such as in what the page had yet to say.
    undone = replace(move.old, rules=_undone(move.new.rules, changes), known_tools=move.new.known_tools)
    earlier = workspace.profiled_files(undone, rehearsals[0] if rehearsals else None)
    later = workspace.profiled_files(move.new, rehearsals[1] if rehearsals else None)
    pairs = [(old, new) for old, new in zip(earlier, later, strict=True) if new.is_read and not new.file.is_unreadable]

    hits = [hit for old, new in pairs for hit in _hits_of_file(old, new, move)]
    findings = _new_findings(workspace, earlier, later)
    hits = _with_findings(hits, findings, move)
    accepted = single_keys([*accept, *workspace.settings.accept])
    hits = [replace(hit, accepted=bool(hit.key and accepted >= single_keys([hit.key]))) for hit in hits]

    effects: dict[str, list[str]] = {}
    for hit in hits:
        if hit.field or not hit.check:
            effects.setdefault(hit.path, []).append(hit.effect)
    paths = list(dict.fromkeys([*(finding.path for finding in findings), *effects]))
    found = Impact(
        summary="",
        checked=sum(new.file.is_agent or new.file.is_forked for _, new in pairs),
        affected_count=len(paths),
        affected=paths,
        findings=findings,
        effects=effects,
        not_assessed=_not_assessed(changes, move.unknown),
        hits=hits,
        unreadable=len(workspace.unreadable),
        rehearsed=rehearsals is not None and not any(new.file.project.unknown_providers for _, new in pairs),
        needs_rehearsal=_needing_rehearsal(pairs),
        not_checked=list(_not_checked(workspace, pairs, changes)),
        left_out=list(rehearsals[1].left_out) if rehearsals else [],
    )
    blind = sorted(skipped_checks(move.new.rules).keys() - skipped_checks(undone.rules).keys())
    return with_summary(found, changes, [f"No longer checked: {', '.join(blind)}."] if blind else [])


def combined(impacts: Sequence[Impact], changes: Sequence[Change]) -> Impact:
    """Make one impact of those on several projects."""
    if len(impacts) == 1:
        return impacts[0]

    def each_once(name: str) -> list[str]:
        return list(dict.fromkeys(item for one in impacts for item in getattr(one, name)))

    whole = Impact(
        summary="",
        checked=sum(one.checked for one in impacts),
        affected_count=sum(one.affected_count for one in impacts),
        affected=[path for one in impacts for path in one.affected],
        findings=[finding for one in impacts for finding in one.findings],
        effects={path: own for one in impacts for path, own in one.effects.items()},
        not_assessed=each_once("not_assessed"),
        hits=[hit for one in impacts for hit in one.hits],
        unreadable=sum(one.unreadable for one in impacts),
        rehearsed=bool(impacts) and all(one.rehearsed for one in impacts),
        needs_rehearsal=each_once("needs_rehearsal"),
        not_checked=each_once("not_checked"),
        left_out=each_once("left_out"),
    )
    return with_summary(whole, changes, [])


def with_summary(found: Impact, changes: Sequence[Change], remarks: list[str]) -> Impact:
    """Return the impact with its summary, which never says that none is affected by what was not looked at."""
    changed = {change.rule for change in changes}
    doubts = [name for name in found.not_assessed if name in changed or name == SENTENCES]
    parts = _who_is_affected(found, changes, doubts)
    if doubts:
        left = first_few([RULES[name].title.lower() if name in RULES else "edited sentences" for name in doubts], 3)
        parts.append(f"The effect on your agents is not assessed for {left}.")
    if untold := len(found.not_assessed) - len(doubts):
        parts.append(f"{counted(untold, 'rule')} could not be compared.")
    if found.unreadable:
        parts.append(f"{counted(found.unreadable, 'file')} could not be read.")
    if found.needs_rehearsal:
        parts.append(f"Models are not predicted with {first_few(found.needs_rehearsal, 3)}.")
    return replace(found, summary=printable(" ".join([*parts, *remarks])))


def _who_is_affected(found: Impact, changes: Sequence[Change], doubts: list[str]) -> list[str]:
    agents = f"your {counted(found.checked, 'agent')}"
    if found.affected:
        names = [short_name(path) for path in found.affected]
        count = f"{len(names)} of {agents}" if len(names) <= found.checked else counted(len(names), "file")
        ways = Counter(effect for own in found.effects.values() for effect in own).most_common(3)
        each = [f"{'One' if number == 1 else f'Each of {number}'} {effect}." for effect, number in ways]
        return [f"Affects {count}: {first_few(names, MAX_NAMED)}.", *each]
    if not found.checked:
        return ["No agents were found to check."]
    has_sentences = any(change.rule is None and change.witness is Witness.PAGE for change in changes)
    if not (doubts or has_sentences):
        return [f"Affects none of {agents}."]
    if any(change.rule and change.rule not in doubts for change in changes):
        return [f"The {'other changes' if doubts else 'changes'} of rules affect none of {agents}."]
    return []


def short_name(path: str) -> str:
    own = PurePosixPath(path)
    return f"{own.parent.name}/{own.name}" if own.name == "SKILL.md" else own.name


def _hits_of_file(old: ProfiledFile, new: ProfiledFile, move: Move) -> list[Hit]:
    found = [(difference, move.causes.of(difference)) for difference in differences(old, new)]
    hits = [_hit(new, difference, causes, move) for difference, causes in found]
    if new.profile.loads is not False:
        charged = [cause for _, causes in found for cause in causes]
        hits += _like_a_scenario(new, [change for change in move.causes.changes if change not in charged])
        hits += _quoted_by_notes(new, move.notes)
    return list({(hit.field, hit.line, hit.effect): hit for hit in hits}.values())


def _hit(profiled: ProfiledFile, difference: Difference, causes: list[Change], move: Move) -> Hit:
    """Make a hit of a difference, under the key of the changes that caused it."""
    # The page may be months late, so what it alone says, naming no release, breaks no upgrade.
    is_undated = bool(causes) and all(cause.key and not cause.release for cause in causes)
    is_seen = difference.aspect in profiled.profile.rehearsed
    release = move.new.basis.release
    own_key = ChangeKey.at(difference.aspect or "launch", release) if release else None
    return Hit(
        path=profiled.file.path,
        line=difference.line,
        effect=difference.words,
        advice=advice_for(difference, causes, is_in_plugin=profiled.file.location.plugin is not None),
        breaks=difference.breaks and (is_seen or not is_undated),
        rule=causes[0].rule if causes else None,
        key=move.causes.key(causes, difference) or own_key,
        field=difference.aspect,
        before=to_json(difference.before),
        after=to_json(difference.after),
    )


def _like_a_scenario(profiled: ProfiledFile, changes: Sequence[Change]) -> Iterator[Hit]:
    """Yield the changes to what an agent like this one is told or may do, which no field of a profile holds."""
    if not profiled.file.is_agent or profiled.setup.is_main:
        return
    own = {"plain-file": "name"} | scenarios_like(profiled.file)
    for change in changes:
        keys = [own[name] for name in change.scenarios if name in own]
        is_of_context = change.family == "context" and not change.members
        # The profile has the calls that a permission mode decides.
        is_of_other_calls = change.family == "permissions" and not {"name", "permissionMode"}.intersection(keys)
        if keys and change.is_material and (is_of_context or is_of_other_calls):
            effect = f"is like a case of this change: {change.summary}"
            yield Hit(profiled.file.path, profiled.file.line_of(keys[0]), effect, "", breaks=False, key=change.key)


def _quoted_by_notes(profiled: ProfiledFile, notes: Sequence[Change]) -> Iterator[Hit]:
    """Yield a hit for each note that takes something away, and quotes what the file uses."""
    file = profiled.file
    for note in (note for note in notes if note.takes_away):
        quotes = filter(_IS_TELLING.search, _QUOTED.findall(note.summary))
        for quote in (quote for quote in quotes if quote.encode() in file.content):
            whole = re.compile(rf"(?<![\w-]){re.escape(quote)}(?![\w-])")
            if line := next((number for number, text in enumerate(file.lines, 1) if whole.search(text)), None):
                effect = f"uses `{quote}`, which a note of v{note.release} restricts"
                yield Hit(file.path, line, effect, f"Read the note: {note.summary}", breaks=False, key=note.key)
                break


def _new_findings(workspace: Workspace, earlier: list[ProfiledFile], later: list[ProfiledFile]) -> list[Finding]:
    """Return the findings that are new or worse. A baseline accepts a finding only as bad as it was."""
    levels = {_place_of(finding): finding.level for finding in findings_of(workspace, earlier)[0]}
    findings = findings_of(workspace, later)[0]
    unaccepted = set(map(_place_of, baseline.new_findings(findings, workspace.settings.baseline)))

    def is_new(finding: Finding) -> bool:
        before = levels.get(_place_of(finding))
        return _place_of(finding) in unaccepted if before is None else not before.reaches(finding.level)

    return list(filter(is_new, findings))


def _place_of(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.line, finding.check, finding.subject


def _with_findings(hits: list[Hit], findings: list[Finding], move: Move) -> list[Hit]:
    """Add a hit for each new error or warning, unless one with the same cause already stands for it."""
    hits = list(hits)
    for finding in (finding for finding in findings if finding.level.reaches(Level.WARNING)):
        own = _hit_of_finding(finding, move)
        alike = (n for n, hit in enumerate(hits) if hit.path == own.path and _has_same_cause(hit, own))
        if (index := next(alike, None)) is None:
            hits.append(own)
        else:
            hit = hits[index]
            hits[index] = replace(hit, check=hit.check or own.check, breaks=hit.breaks or own.breaks)
    return hits


def _has_same_cause(hit: Hit, of_finding: Hit) -> bool:
    if hit.field is None:
        return False
    is_about_tools = hit.field is Aspect.TOOLS and of_finding.check in {
        "removed-tool",
        "background-tool",
        "missing-tool",
    }
    return (
        hit.field is Aspect.LOADS
        or (is_about_tools and hit.breaks)
        or (hit.key, hit.rule) == (of_finding.key, of_finding.rule)
    )


def _hit_of_finding(finding: Finding, move: Move) -> Hit:
    changes, release = move.causes.changes, move.new.basis.release
    by_scenario = (change for change in changes if finding.scenario in change.scenarios and change.takes_away)
    by_rule = (change for change in changes if change.rule and change.rule == finding.rule)
    cause = next(by_scenario, None) or next(by_rule, None)
    is_undated = bool(cause and cause.key and not cause.release)
    return Hit(
        path=finding.path,
        line=finding.line,
        effect=finding.message,
        advice=finding.fix,
        breaks=finding.level is Level.ERROR and not is_undated,
        rule=cause.rule if cause else None,
        key=cause.key if cause else release and ChangeKey.at(finding.check, release),
        check=finding.check,
    )


def _needing_rehearsal(pairs: list[tuple[ProfiledFile, ProfiledFile]]) -> list[str]:
    projects = (new.file.project for old, new in pairs if new.file.runs_as_subagent and not (old.seen and new.seen))
    return list(dict.fromkeys(name for project in projects for name in project.needs_rehearsal_for))


def _not_checked(
    workspace: Workspace, pairs: list[tuple[ProfiledFile, ProfiledFile]], changes: Sequence[Change]
) -> Iterator[str]:
    if workspace.code_files:
        yield f"the agents that are defined in code, in {first_few(workspace.code_files, 3)}"
    if not changes:
        return
    running = [(old.profile, new.profile, new.file) for old, new in pairs if new.file.runs_as_subagent]
    running = [own for own in running if False not in (own[0].loads, own[1].loads)]
    for aspect, words in ((Aspect.LOADS, "loading"), (Aspect.MODEL, "model"), (Aspect.EFFORT, "effort")):
        paths = [
            short_name(file.path)
            for old, new, file in running
            if None in (getattr(old, aspect), getattr(new, aspect)) and not file.project.needs_rehearsal_for
        ]
        if paths:
            yield f"the {words} of {first_few(paths, 3)}, which can't be predicted"


def _not_assessed(changes: Sequence[Change], unknown: Collection[str]) -> list[str]:
    """Return what warns of something and can't be judged: a rule that can't be seen, or a restricting sentence."""
    judged = {change.rule for change in changes if change.kind is Kind.CHANGED}
    doubtful = {c.rule for c in changes if c.kind is Kind.UNREADABLE or c.severity is Severity.BREAKING}
    left = [key for key in RULES if (key in unknown or key in doubtful) and key not in judged]
    if any(change.takes_away and change.witness is Witness.PAGE for change in changes):
        left.append(SENTENCES)
    return left


def _undone(after: Observation, changes: Sequence[Change]) -> Observation:
    """Return the rules as they were before these changes."""
    rules = dict(after.rules)
    for change in changes:
        if change.rule in RULES and change.after is not None:
            now = rules.pop(change.rule, None)
            if (value := _value_before(change, now.value if now else None)) is not None:
                rules[change.rule] = Fact(value, change.evidence_before)
    return replace(after, rules=rules)


def _value_before(change: Change, whole: Value | None) -> Value | None:
    """Return a rule's whole earlier value. A change between releases has only the members that could be compared."""
    before, others = change.before, [name for name in members(whole) if name not in members(change.after)]
    if isinstance(before, dict) and isinstance(whole, dict):
        return {name: whole[name] for name in others} | before
    return [*before, *(name for name in others if name not in before)] if isinstance(before, list) else before
