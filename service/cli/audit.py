"""`audit`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrapers.errors import UsageError
from scrapers.text.phrasing import counted
from service.agents import audit as audits
from service.agents import baseline
from service.agents.audit import Report
from service.agents.files.discovery import left_out_by_default
from service.agents.finding import Level
from service.agents.mending import Mend, mends_for, write
from service.agents.workspace import Workspace, read_workspaces, require_files
from service.cli.audit_report import show_findings, show_totals
from service.cli.common import Points, is_range, settings_for, warn
from service.text.printable import for_logs
from storage.records import dumps, to_json

if TYPE_CHECKING:
    from service.agents.ranges.verdicts import RangeVerdicts
    from service.cli.rehearsals import Measured


def audit(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        workspaces = read_workspaces(arguments.paths, points.settings.audit)
        if not arguments.allow_empty:
            require_files(arguments.paths, workspaces)
        if is_range(arguments.at or ""):
            return _audit_range(workspaces, points, arguments)
        if arguments.diff:
            return _show_mends(workspaces, points, arguments)
        if arguments.fix:
            workspaces = _mended(workspaces, points, arguments)
        reports, measured = _reports(workspaces, points, arguments)
    report = _as_one_report(reports, workspaces, arguments)
    report.notes.extend(dict.fromkeys(warning for workspace in workspaces for warning in workspace.pins.warnings))
    _show(report, measured, arguments)
    return int(_fails(report, arguments.fail_on))


def _audit_range(workspaces: list[Workspace], points: Points, arguments: Namespace) -> int:
    from service.agents.ranges.findings import audit_beside
    from service.agents.ranges.verdicts import judge_range

    if arguments.fix or arguments.diff or arguments.measure is not None:
        raise UsageError("--fix, --diff and --measure work on one release, and --at has a range")
    verdicts = judge_range(workspaces, points.release_range(arguments.at))
    stretches, releases = verdicts.range.stretches, verdicts.range.releases
    newest = stretches[-1].knowledge if stretches else points.knowledge_for(releases[-1], workspaces[0])
    reports = [audit_beside(verdicts, workspace, newest) for workspace in workspaces]
    report = _as_one_report(reports, workspaces, arguments)
    report = replace(report, suppressed=report.suppressed + verdicts.suppressed)
    _show_with_range(report, verdicts, arguments)
    if arguments.fail_on == "never" or (arguments.allow_empty and not report.files):
        return 0
    return int(not verdicts.works_on_all or _fails(report, arguments.fail_on))


def _as_one_report(reports: list[Report], workspaces: list[Workspace], arguments: Namespace) -> Report:
    """Join the projects' reports, less what their baselines accept. A new baseline is written first."""
    if written := arguments.write_baseline:
        baseline.write_baseline(written, found := audits.combined(reports).findings)
        warn(f"wrote {counted(len(found), 'finding')} to {written}")
    paths = (written or arguments.baseline or workspace.settings.baseline for workspace in workspaces)
    report = audits.combined(list(map(_without_baseline, reports, paths)))
    if not arguments.paths:
        for name in left_out_by_default():
            note = f"{name} was left out, since Claude Code doesn't read it there. `ruledrift audit .` checks it."
            report.notes.append(note)
    return report


def _fails(report: Report, minimum: str) -> bool:
    return minimum != "never" and any(finding.level.reaches(Level(minimum)) for finding in report.findings)


def _reports(workspaces: list[Workspace], points: Points, arguments: Namespace) -> tuple[list[Report], Measured | None]:
    if arguments.measure is None:
        return [audits.audit(own, points.knowledge_for(arguments.at, own)) for own in workspaces], None
    from service.cli.rehearsals import measured, rehearse_each

    rehearsals, reports, profiled_files = rehearse_each(workspaces, points.settings, arguments), [], []
    for workspace, rehearsal in zip(workspaces, rehearsals, strict=True):
        knowledge = points.knowledge_for(arguments.at or rehearsal.release, workspace)
        reports.append(audits.audit(workspace, knowledge, rehearsal))
        profiled_files += workspace.profiled_files(knowledge, rehearsal)
    return reports, measured(rehearsals, profiled_files)


def _without_baseline(report: Report, path: Path | None) -> Report:
    new = baseline.new_findings(report.findings, path)
    return replace(report, findings=new, in_baseline=len(report.findings) - len(new))


def _mends(workspace: Workspace, points: Points, arguments: Namespace) -> list[Mend]:
    mends, left = mends_for(workspace, points.knowledge_for(arguments.at, workspace))
    for reason in left:
        warn(reason)
    return mends


def _show_mends(workspaces: list[Workspace], points: Points, arguments: Namespace) -> int:
    """Print what `--fix` would do, as a diff."""
    if arguments.json or arguments.format != "text":
        raise UsageError("--diff prints a diff, so it takes no other format")
    mends = [mend for workspace in workspaces for mend in _mends(workspace, points, arguments)]
    for mend in mends:
        print("\n".join(map(for_logs, mend.as_diff())))
    warn(f"--fix would mend {_counted(mends)}")
    return 0


def _mended(workspaces: list[Workspace], points: Points, arguments: Namespace) -> list[Workspace]:
    """Make the mends, and return the workspaces as they are then."""
    written = []
    for mend in (mend for workspace in workspaces for mend in _mends(workspace, points, arguments)):
        try:
            write(mend)
        except OSError as error:
            warn(f"{mend.path} was not mended: {error.strerror}")
        else:
            written.append(mend)
            for edit in mend.edits:
                warn(f"{mend.path}:{edit.line}: {edit.in_words}")
    warn(f"mended {_counted(written)}")
    return read_workspaces(arguments.paths, points.settings.audit) if written else workspaces


def _counted(mends: list[Mend]) -> str:
    return f"{counted(sum(len(mend.findings) for mend in mends), 'finding')} in {counted(len(mends), 'file')}"


def _show(report: Report, measured: Measured | None, arguments: Namespace) -> None:
    layout = _layout(arguments)
    if layout == "json":
        print(dumps({**to_json(report), "measured": measured}))
        return
    from service.cli import ci_formats

    if layout == "sarif":
        print(dumps(ci_formats.sarif(report)))
        return
    lists_notes = arguments.notes or arguments.fail_on == Level.NOTE or layout == "github"
    if layout == "github":
        for command in ci_formats.annotations_of_findings(report.findings):
            print(command)
    else:
        show_findings([found for found in report.findings if lists_notes or found.level is not Level.NOTE])
    if measured:
        from service.cli.rehearsals import show_measured

        show_measured(measured)
    show_totals(report, has_listed_notes=lists_notes)


def _show_with_range(report: Report, verdicts: RangeVerdicts, arguments: Namespace) -> None:
    from service.agents.ranges.findings import failures_as_findings
    from service.cli import range_report

    if _layout(arguments) == "json":
        print(dumps({**to_json(report), "measured": None, **range_report.as_json(verdicts, report.findings)}))
        return
    whole = replace(report, findings=[*failures_as_findings(verdicts), *report.findings])
    if _layout(arguments) == "sarif":
        _show(replace(whole, notes=[*whole.notes, range_report.summary(verdicts, report.findings)]), None, arguments)
        return
    _show(whole, None, arguments)
    range_report.show_range(verdicts, report.findings, lists_all=arguments.notes)


def _layout(arguments: Namespace) -> str:
    return "json" if arguments.json else str(arguments.format)
