"""`hook`: Claude Code runs it after each file that Claude writes, so it imports little until it has work to do."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from scrapers.errors import RuledriftError
from service.text.printable import printable

MAX_SECONDS = 20
MAX_FINDINGS = 15


def hook(arguments: Namespace) -> int:
    """Tell Claude what is wrong with the file. It always returns 0, since 2 would reach Claude as a refusal."""
    path = None
    try:
        if (path := _written_file(json.load(sys.stdin.buffer))) and (report := _report(path, arguments)):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": report}}))
    except Exception as error:
        cause = printable(str(error)) if isinstance(error, RuledriftError | ValueError) else type(error).__name__
        print(f"ruledrift: the hook checked nothing: {cause}", file=sys.stderr)
        if path:
            print(json.dumps({"systemMessage": f"ruledrift could not check {printable(path.name)}: {cause}"}))
    return 0


def _written_file(event: object) -> Path | None:
    if not (isinstance(event, dict) and isinstance(given := event.get("tool_input"), dict)):
        raise ValueError("expected the JSON of a PostToolUse event on standard input")
    path = Path(event.get("cwd") or "", str(given.get("file_path", "")))
    return path if path.suffix.lower() == ".md" and os.path.isfile(path) else None  # noqa: PTH113 - it never raises


def _report(path: Path, arguments: Namespace) -> str:
    from service.agents.files.discovery import locate

    if not locate(path, path).is_in_place:
        return ""
    from scrapers.deadline import bounded

    return bounded(lambda: _audited(path, arguments), MAX_SECONDS)


def _audited(path: Path, arguments: Namespace) -> str:
    """Audit one file, and return the words for Claude. Empty if it has nothing new to mend."""
    from service.agents import baseline
    from service.agents.audit import findings_of
    from service.agents.checks.finding import Level
    from service.agents.workspace import read_workspaces
    from service.cli.common import Points, settings_for

    with Points(settings_for(arguments)) as points:
        (workspace,) = read_workspaces([path], points.settings.audit)
        found, _ = findings_of(workspace, workspace.profiled_files(points.knowledge_for(None, workspace)))
    own = (f for f in baseline.new_findings(found, workspace.settings.baseline) if f.path.lower().endswith(".md"))
    # Claude seldom writes notes among the agents, except as a README.
    is_meant = path.stem.upper() != "README"
    findings = [f for f in own if f.level.reaches(Level.WARNING) or (f.check == "not-loaded" and is_meant)]
    if not findings:
        return ""
    pin = f", judged at {workspace.pins.chosen}" if workspace.pins.chosen else ""
    lines = [f"ruledrift: this file won't work as written in a Claude Code subagent{pin}."]
    lines += [f"- {printable(f.path)}:{f.line}: [{f.check}] {f.message} Fix: {f.fix}" for f in findings[:MAX_FINDINGS]]
    if findings[MAX_FINDINGS:]:
        lines.append(f"- and {len(findings) - MAX_FINDINGS} more; run `ruledrift audit`.")
    return "\n".join(lines)
