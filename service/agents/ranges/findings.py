"""The usual audit beside a range: what is wrong on every release, once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from service.agents.audit import Report, audit, findings_of
from service.agents.files.definition import Definition
from service.agents.finding import Finding, Level
from service.agents.profile.knowledge import Knowledge
from service.agents.ranges.stretches import Stretch
from service.agents.ranges.verdicts import Failure, RangeVerdicts
from service.agents.terms import Aspect
from service.agents.workspace import Workspace


def audit_beside(verdicts: RangeVerdicts, workspace: Workspace, newest: Knowledge) -> Report:
    """Audit the project on the range's newest release, less what is told as a failure of that release."""
    report = audit(workspace, newest)
    failures = [
        failure
        for failure in verdicts.failures
        if failure.workspace is workspace and newest.basis.release in failure.releases
    ]
    not_loading = {(failure.path, failure.check) for failure in failures if failure.kind is Aspect.LOADS}
    findings = [finding for finding in report.findings if (finding.path, finding.check) not in not_loading]
    for stretch, files in _files_by_counterexample(failures).items():
        paths = {text.path for file in files for text in (file, *file.included)}
        places = {finding.place for finding in _findings_on(workspace, stretch, files)}
        findings = [finding for finding in findings if finding.path not in paths or finding.place in places]
    known = {finding.place for finding in report.findings}
    earlier = {finding.place: finding for finding in _of_earlier_releases(verdicts, workspace, newest)}
    return replace(report, findings=[*findings, *(earlier[place] for place in earlier if place not in known)])


def _files_by_counterexample(failures: Iterable[Failure]) -> dict[Stretch, set[Definition]]:
    files: dict[Stretch, set[Definition]] = {}
    for failure in failures:
        files.setdefault(failure.counterexample, set()).add(failure.file)
    return files


def _of_earlier_releases(verdicts: RangeVerdicts, workspace: Workspace, newest: Knowledge) -> Iterator[Finding]:
    """Yield the findings on each need that fails only, or otherwise, before the newest release."""
    for unmet in verdicts.unmet:
        last = unmet.stretches[-1]
        if unmet.workspace is not workspace or last.knowledge is newest or unmet.need.is_implied:
            continue
        where = verdicts.range.in_words([release for stretch in unmet.stretches for release in stretch.releases])
        for finding in _findings_on(workspace, last, [unmet.file]):
            if finding.line == unmet.need.line or finding.check == unmet.need.check:
                yield replace(finding, message=f"On {where}: {finding.message}")


def _findings_on(workspace: Workspace, stretch: Stretch, files: Iterable[Definition]) -> list[Finding]:
    profiler = workspace.profiler(stretch.knowledge)
    findings, _ = findings_of(workspace, list(map(profiler.profiled, files)))
    return findings


def failures_as_findings(verdicts: RangeVerdicts) -> list[Finding]:
    """Return each failure as an error, for the formats that know only findings."""
    return [
        Finding(
            failure.line,
            subject=failure.effect,
            message=f"On {verdicts.range.in_words(failure.releases)}, it {failure.effect}. {failure.reason}",
            fix=failure.advice,
            level=Level.ERROR,
            check=failure.check,
            path=failure.path,
            repository_path=failure.workspace.from_root(failure.path),
        )
        for failure in verdicts.failures
    ]
