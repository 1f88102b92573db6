"""An impact as an alert carries it: small enough for a webhook, and with none of the files' text."""

from __future__ import annotations

from dataclasses import replace

from scrapers.text.phrasing import clip
from service.agents.checks import CHECKS
from service.agents.checks.finding import Finding
from service.agents.hit import Hit
from service.agents.impact import MAX_NAMED, Impact
from service.agents.workspace import Workspace
from service.text.printable import printable

MAX_PATHS = 20
_MAX_HITS = 8
_MAX_EFFECTS = 4
_SEE_AUDIT = "Run `ruledrift audit` to see the line."


def without_text(found: Impact, workspace: Workspace) -> Impact:
    """Return the impact with paths from the project. A finding's own words quote the prompt, so it gets its check's."""

    def from_project(path: str) -> str:
        return short(workspace.from_project(path))

    def finding_without_text(finding: Finding) -> Finding:
        check, path = CHECKS[finding.check], from_project(finding.path)
        return Finding(
            check=finding.check,
            level=finding.level,
            path=path,
            line=finding.line,
            subject="",
            message=check.description,
            fix=check.fix or _SEE_AUDIT,
            rule=finding.rule,
            url=finding.url,
            repository_path=path,
        )

    def hit_without_text(hit: Hit) -> Hit:
        return replace(
            hit,
            path=from_project(hit.path),
            effect=short(hit.plain_effect),
            cause=short(hit.cause),
            advice="",
            before=None,
            after=None,
        )

    return replace(
        found,
        affected=list(map(from_project, found.affected)),
        findings=list(map(finding_without_text, found.findings)),
        effects={from_project(path): own for path, own in found.effects.items()},
        hits=list(map(hit_without_text, found.hits)),
        not_checked=[],
        untried=[],
        unrehearsed=[],
    )


def cut_to_size(whole: Impact) -> Impact:
    # One for each change, so that a message can lead with those.
    hits = {(hit.rule, hit.key): hit for hit in sorted(whole.hits, key=lambda hit: hit.breaks)}
    return replace(
        whole,
        summary=clip(whole.summary, 700),
        affected=whole.affected[:MAX_PATHS],
        findings=whole.findings[:MAX_NAMED],
        effects={path: list(map(short, own[:_MAX_EFFECTS])) for path, own in list(whole.effects.items())[:MAX_NAMED]},
        hits=sorted(hits.values(), key=lambda hit: not hit.breaks)[:_MAX_HITS],
        left_out=whole.left_out[:MAX_NAMED],
    )


def short(text: str) -> str:
    return clip(printable(text), 120)
