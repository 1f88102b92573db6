"""The usual audit beside a range: what is wrong on every release, once."""

from __future__ import annotations

from dataclasses import replace

from service.agents.audit import Report, audit, findings_of
from service.agents.checks.finding import Finding, Level
from service.agents.profile.knowledge import Knowledge
from service.agents.ranges.verdicts import RangeVerdicts
from service.agents.workspace import Workspace


def audit_beside(verdicts: RangeVerdicts, workspace: Workspace, newest: Knowledge) -> Report:
    """Audit the project on the range's newest release, less the findings that are told as failures of that release."""
    report = audit(workspace, newest)
    failures = (failure for failure in verdicts.failures if failure.workspace is workspace)
    others = {failure.counterexample for failure in failures if newest.basis.release in failure.releases}
    findings = report.findings
    for stretch in others:
        found_there, _ = findings_of(workspace, workspace.profiled_files(stretch.knowledge))
        places = {finding.place for finding in found_there}
        findings = [finding for finding in findings if finding.place in places]
    return replace(report, findings=findings)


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
