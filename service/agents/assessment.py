"""Works out which of a project's files a move from one point to another hits, and how."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapers.facts import Witness
from scrapers.rules import RULES
from scrapers.text.phrasing import counted, first_few
from service.agents import baseline
from service.agents.audit import findings_of, skipped_checks
from service.agents.finding import Finding, Level
from service.agents.hit import Hit
from service.agents.impact import SENTENCES, Impact, short_name, with_summary
from service.agents.move import Move
from service.agents.terms import Aspect
from service.agents.undoing import only_news, undone_rules
from service.agents.upgrade import upgrade_of
from storage.change_key import is_among
from storage.changes import Change, Kind, Severity, keys_meant_by

if TYPE_CHECKING:
    from service.agents.profile.profiled import ProfiledFile
    from service.agents.profile.rehearsed import Rehearsal
    from service.agents.workspace import Workspace


def impact(
    workspace: Workspace,
    move: Move,
    rehearsals: tuple[Rehearsal, Rehearsal] | None = None,
    accept: Collection[str] = (),
) -> Impact:
    """Work out what a move does to each file: as rehearsed on both releases, or else as predicted."""
    changes = move.causes.changes
    rehearsed_before, rehearsed_after = rehearsals or (None, None)
    # The earlier side may differ in more than these changes, such as in what the page had yet to say.
    undone = replace(move.old, rules=undone_rules(move.new.rules, changes), known_tools=move.new.known_tools)
    earlier = workspace.profiled_files(undone, rehearsed_before)
    later = workspace.profiled_files(move.new, rehearsed_after)
    findings = _new_findings(workspace, earlier, later)
    if (news := only_news(changes)) != list(changes):
        # Where the page only catches up with an old release, the audit finds more, but no file breaks today.
        earlier = workspace.profiled_files(replace(undone, rules=undone_rules(move.new.rules, news)), rehearsed_before)
    pairs = [(old, new) for old, new in zip(earlier, later, strict=True) if new.is_read and not new.file.is_unreadable]

    upgrades = [upgrade_of(old, new, move) for old, new in pairs]
    every_hit = [_with_errors(hit, findings) for upgrade in upgrades for hit in upgrade.hits]
    accepted = keys_meant_by([*accept, *workspace.settings.accept], changes)
    hits = [replace(hit, accepted=is_among(hit.key, accepted)) for hit in every_hit if not hit.is_harmless]

    effects: dict[str, list[str]] = {}
    for hit in hits:
        if hit.plain_effect not in effects.setdefault(hit.path, []):
            effects[hit.path].append(hit.plain_effect)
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
        needs=sum(upgrade.needs for upgrade in upgrades),
        tried=sum(upgrade.tried for upgrade in upgrades),
        untried=[need for upgrade in upgrades for need in upgrade.untried],
        unrehearsed=[f"{path}: {why}" for path, why in rehearsals[1].uncopied.items()] if rehearsals else [],
        harmless_count=len({hit.path for hit in every_hit if hit.is_harmless}),
        files_by_effect=Counter(effect for of_file in effects.values() for effect in of_file),
    )
    blind = sorted(skipped_checks(move.new.rules).keys() - skipped_checks(undone.rules).keys())
    return with_summary(found, changes, [f"No longer checked: {', '.join(blind)}."] if blind else [])


def _new_findings(workspace: Workspace, earlier: list[ProfiledFile], later: list[ProfiledFile]) -> list[Finding]:
    """Return the findings that are new or worse. A baseline accepts a finding only as bad as it was."""
    findings = findings_of(workspace, later)[0]
    # Where nothing is found now, it doesn't matter what was found before.
    paths = {finding.repository_path for finding in findings}
    concerned = [old for old in earlier if any(workspace.from_root(text.path) in paths for text in old.file.texts)]
    levels = {finding.place: finding.level for finding in findings_of(workspace, concerned)[0]}
    unaccepted = {finding.place for finding in baseline.new_findings(findings, workspace.settings.baseline)}

    def is_new(finding: Finding) -> bool:
        before = levels.get(finding.place)
        return finding.place in unaccepted if before is None else not before.reaches(finding.level)

    return list(filter(is_new, findings))


def _with_errors(hit: Hit, findings: list[Finding]) -> Hit:
    """Show the errors of a file that loads again. They break nothing, since it didn't work before."""
    if hit.field is not Aspect.LOADS or not hit.after:
        return hit
    errors = [finding for finding in findings if finding.path == hit.path and finding.level is Level.ERROR]
    if not errors:
        return hit
    effect = f"{hit.effect}, with {counted(len(errors), 'error')} that `ruledrift audit` shows"
    advice = " ".join(f"Line {error.line}: {error.message}" for error in errors[:3])
    return replace(hit, effect=effect, advice=advice, unquoted_advice=hit.plain_advice)


def _needing_rehearsal(pairs: list[tuple[ProfiledFile, ProfiledFile]]) -> list[str]:
    """Return the settings whose effect on models only a rehearsal shows, of the projects that had none."""
    projects = [
        new.file.project
        for _, new in pairs
        if new.file.runs_as_subagent and (new.profiler.rehearsal is None or new.file.project.unknown_providers)
    ]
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
            yield f"the {words} of {first_few(paths, 3)}, which only --measure can tell"


def _not_assessed(changes: Sequence[Change], unknown: Collection[str]) -> list[str]:
    """Return what warns of something and can't be judged: a rule that can't be seen, or a restricting sentence."""
    judged = {change.rule for change in changes if change.kind is Kind.CHANGED}
    doubtful = {c.rule for c in changes if c.kind is Kind.UNREADABLE or c.severity is Severity.BREAKING}
    left = [key for key in RULES if (key in unknown or key in doubtful) and key not in judged]
    if any(change.takes_away and change.witness is Witness.PAGE for change in changes):
        left.append(SENTENCES)
    return left
