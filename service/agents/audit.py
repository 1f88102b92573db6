"""Runs the checks over the files of a workspace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from scrapers.facts import Observation
from service.agents.checks import CHECKS, run_checks
from service.agents.finding import Finding

if TYPE_CHECKING:
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.profiled import ProfiledFile
    from service.agents.profile.rehearsed import Rehearsal
    from service.agents.workspace import Workspace
    from storage.views.basis import Basis


@dataclass(frozen=True)
class Report:
    """What an audit found, and what it rests on."""

    findings: list[Finding]
    files: int
    suppressed: int
    # For each check that could not be made: why.
    skipped: dict[str, str]
    basis: Basis
    kinds: dict[str, int] = field(default_factory=dict)
    # How many findings were left out as old.
    in_baseline: int = 0
    # The settings files that were applied, and what else the reader should know of how the files were judged.
    settings_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The source files that define agents.
    not_checked: list[str] = field(default_factory=list)


def audit(workspace: Workspace, knowledge: Knowledge, rehearsal: Rehearsal | None = None) -> Report:
    files = workspace.files
    findings, suppressed = findings_of(workspace, workspace.profiled_files(knowledge, rehearsal))
    return Report(
        findings,
        len(files),
        suppressed,
        skipped_checks(knowledge.rules),
        knowledge.basis,
        dict(Counter(str(file.location.kind) for file in files)),
        settings_files=list(dict.fromkeys(name for file in files for name in file.project.settings_files)),
        notes=list(knowledge.caveats),
        not_checked=workspace.code_files,
    )


def combined(reports: Sequence[Report]) -> Report:
    """Make one report of those of several projects. It names the basis of the first."""
    return Report(
        findings=[finding for report in reports for finding in report.findings],
        files=sum(report.files for report in reports),
        suppressed=sum(report.suppressed for report in reports),
        skipped={check: why for report in reports for check, why in report.skipped.items()},
        basis=reports[0].basis,
        kinds=dict(sum((Counter(report.kinds) for report in reports), Counter())),
        in_baseline=sum(report.in_baseline for report in reports),
        settings_files=list(dict.fromkeys(name for report in reports for name in report.settings_files)),
        notes=list(dict.fromkeys(note for report in reports for note in report.notes)),
        not_checked=[name for report in reports for name in report.not_checked],
    )


def findings_of(workspace: Workspace, profiled_files: Sequence[ProfiledFile]) -> tuple[list[Finding], int]:
    """Return the findings, and how many more were suppressed. A prompt that several files include counts once."""
    results = list(map(run_checks, profiled_files))
    unique: dict[tuple[object, ...], Finding] = {}
    for finding in (*_unread_settings(workspace), *(finding for own, _ in results for finding in own)):
        place = workspace.from_root(finding.path)
        known = unique.get(key := (place, finding.line, finding.check, finding.subject))
        if known is None or not known.level.reaches(finding.level):
            unique[key] = replace(finding, repository_path=place)
    return list(unique.values()), sum(suppressed for _, suppressed in results)


def _unread_settings(workspace: Workspace) -> list[Finding]:
    causes = {path: cause for file in workspace.files for path, cause in file.project.unreadable.items()}
    return [
        Finding(1, "", f"These settings were not applied: {cause}.", "Mend them.", check="unreadable-file", path=path)
        for path, cause in causes.items()
    ]


def skipped_checks(rules: Observation) -> dict[str, str]:
    """Return why each check can't be made: its first rule is undocumented, or one of its rules is unreadable."""
    skipped = {}
    for name, check in CHECKS.items():
        blind = [key for key in check.rules if key in rules.unreadable]
        if blind:
            skipped[name] = f"{blind[0]} is unreadable"
        elif check.rules and check.rules[0] not in rules.rules:
            skipped[name] = f"{check.rules[0]} is undocumented"
    return skipped
