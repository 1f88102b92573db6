"""`hook`: Claude Code waits for it at each start, prompt and edit, so it imports little until it has work to do."""

import json
import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from scrapers.errors import UsageError, cause_of
from scrapers.facts import Json
from service.text.printable import printable

MAX_SECONDS = 20
MAX_FINDINGS = 15


def hook(arguments: Namespace) -> int:
    """Answer one event. It always returns 0, since 2 would block the prompt, or reach Claude as a refusal."""
    try:
        event = _read_event()
        is_of_session = event.get("hook_event_name") in {"SessionStart", "UserPromptSubmit"}
        if answer := _on_update(event, arguments) if is_of_session else _on_written_file(event, arguments):
            print(json.dumps(answer))
    except Exception as error:
        print(f"ruledrift: the hook checked nothing: {printable(cause_of(error))}", file=sys.stderr)
    return 0


def _read_event() -> Json:
    with suppress(ValueError):
        if isinstance(event := json.load(sys.stdin.buffer), dict):
            return event
    raise UsageError("expected the JSON of a hook's event on standard input")


def _on_update(event: Json, arguments: Namespace) -> Json:
    """Tell the person what an update of Claude Code has done."""
    from service.updates.notice import notice_for

    # After `/clear` or a compaction, the same process goes on.
    is_start = event["hook_event_name"] == "SessionStart" and event.get("source") not in {"clear", "compact"}
    message = notice_for(Path(event.get("cwd") or "."), arguments.config, MAX_SECONDS, is_start=is_start)
    return {"systemMessage": printable(message)} if message else {}


def _on_written_file(event: Json, arguments: Namespace) -> Json:
    """Tell Claude what is wrong with the file that it wrote."""
    if (path := _written_file(event)) is None:
        return {}
    try:
        report = _report(path, arguments)
    except Exception as error:
        return {"systemMessage": printable(f"ruledrift could not check {path.name}: {cause_of(error)}")}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": report}} if report else {}


def _written_file(event: Json) -> Path | None:
    if not isinstance(given := event.get("tool_input"), dict):
        raise UsageError("expected a SessionStart, UserPromptSubmit or PostToolUse event")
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
    from service.agents.finding import Level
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
