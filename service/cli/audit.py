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
from service.agents.checks.finding import Level
from service.agents.files.discovery import left_out_by_default
from service.agents.mending import Mend, mends_for, write
from service.agents.workspace import Workspace, read_workspaces, require_files
from service.cli.audit_report import show_findings, show_totals
from service.cli.common import Points, settings_for, warn
from service.text.printable import for_logs
from storage.records import dumps, to_json

if TYPE_CHECKING:
    from service.cli.rehearsals import Measured


def audit(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        workspaces = read_workspaces(arguments.paths, points.settings.audit)
        if not arguments.allow_empty:
            require_files(arguments.paths, workspaces)
        if arguments.diff:
            return _show_mends(workspaces, points, arguments)
        if arguments.fix:
            workspaces = _mended(workspaces, points, arguments)
        reports, measured = _reports(workspaces, points, arguments)
    if written := arguments.write_baseline:
        baseline.write_baseline(written, found := audits.combined(reports).findings)
        warn(f"wrote {counted(len(found), 'finding')} to {written}")
    paths = (written or arguments.baseline or workspace.settings.baseline for workspace in workspaces)
    report = audits.combined(list(map(_without_baseline, reports, paths)))
    report.notes.extend(dict.fromkeys(warning for workspace in workspaces for warning in workspace.pins.warnings))
    if not arguments.paths:
        for folder in left_out_by_default():
            note = f"{folder}/ was left out, since Claude Code doesn't read it there. `ruledrift audit .` checks it."
            report.notes.append(note)
    _show(report, measured, arguments)
    return int(_fails(report, arguments.fail_on))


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
    warn(f"mended {_counted(written)}")
    return read_workspaces(arguments.paths, points.settings.audit) if written else workspaces


def _counted(mends: list[Mend]) -> str:
    return f"{counted(sum(len(mend.findings) for mend in mends), 'finding')} in {counted(len(mends), 'file')}"


def _show(report: Report, measured: Measured | None, arguments: Namespace) -> None:
    layout = "json" if arguments.json else arguments.format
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
