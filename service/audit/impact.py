"""Which agents a change of rules hits: the findings under the new rules, minus those under the old."""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from scrapers.errors import RuledriftError
from scrapers.http import bounded
from scrapers.rules.rule import members
from scrapers.snapshot import Snapshot
from service.answers.wording import clip
from service.audit.auditing import findings_under, read_agents, skipped_checks
from service.audit.definition import Definition, Flaw
from service.audit.findings import Finding
from service.audit.toolbox import Toolbox, tools_named_by
from service.printable import printable
from service.settings import Settings
from storage.changes import Change
from storage.times import counted

log = logging.getLogger(__name__)

# How long an alert may wait for it.
MAX_SECONDS = 15
MAX_NAMED = 5
MAX_PATHS_IN_ALERT = 20


@dataclass(frozen=True)
class Impact:
    summary: str
    checked: int = 0
    affected_count: int = 0
    affected: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def impact(
    agents: list[Definition],
    old: Snapshot,
    new: Snapshot,
    known: frozenset[str],
    changes: list[Change] | None = None,
    unknown: Collection[str] = (),
) -> Impact:
    known |= tools_named_by(old) | tools_named_by(new)
    before, after = (findings_under(agents, side, known)[0] for side in (old, new))
    existing = set(map(_identity, before))
    findings = [finding for finding in after if _identity(finding) not in existing]
    paths = list(dict.fromkeys(finding.path for finding in findings))
    unread = sum(agent.problem is not None and agent.problem.flaw is Flaw.UNREADABLE for agent in agents)
    checked = len(agents) - unread

    if paths:
        named = ", ".join(PurePosixPath(path).name for path in paths[:MAX_NAMED])
        more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
        summary = f"Affects {len(paths)} of your {counted(checked, 'agent')}: {named}{more}."
    else:
        summary = f"Affects none of your {counted(checked, 'agent')}." if checked else "No agents were found to check."
    summary += _inherited_losses([Toolbox(new, known, agent) for agent in agents if not agent.problem], old, new)
    if unread:
        summary += f" {counted(unread, 'file')} could not be read."
    if blind := skipped_checks(new).keys() - skipped_checks(old).keys():
        summary += f" No longer checked: {', '.join(sorted(blind))}."
    return Impact(printable(summary), checked, len(paths), paths, findings)


def _inherited_losses(toolboxes: list[Toolbox], old: Snapshot, new: Snapshot) -> str:
    """An agent that lists no tools gets no finding for one that it loses."""
    removed = set(members(new.value("tools.removed"))) - set(members(old.value("tools.removed")))
    lost = sorted(removed) if "tools.removed" in old.rules else []
    count = sum(tools.inherits_all and any(map(tools.removal, lost)) for tools in toolboxes)
    return f" {counted(count, 'agent')} with no `tools` list will lose {', '.join(lost[:MAX_NAMED])}." if count else ""


def bounded_impact(
    settings: Settings, known: frozenset[str], old: Snapshot, new: Snapshot, changes: list[Change] | None = None
) -> Impact:
    """Small enough for a webhook. Nothing that goes wrong with the agents may hold back the alert."""
    try:
        whole = bounded(lambda: impact(read_agents(settings.agents, settings.audit), old, new, known), MAX_SECONDS)
    except Exception as error:
        cause = str(error) if isinstance(error, RuledriftError) else f"internal error ({type(error).__name__})"
        log.warning("could not check the agents: %s", cause, exc_info=not isinstance(error, RuledriftError))
        return Impact(printable(f"Your agents could not be checked: {clip(cause, 200)}."))
    paths = [clip(printable(path), 120) for path in whole.affected[:MAX_PATHS_IN_ALERT]]
    findings = [replace(f, path=clip(printable(f.path), 120), quote=None) for f in whole.findings[:MAX_NAMED]]
    return replace(whole, summary=clip(whole.summary, 480), affected=paths, findings=findings)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.line, finding.check, finding.subject, finding.level
