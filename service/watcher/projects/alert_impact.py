"""An impact as an alert carries it: small enough for a webhook, and with none of the files' text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from scrapers.text.phrasing import clip
from service.agents.checks import CHECKS
from service.agents.finding import Finding
from service.agents.hit import Hit
from service.agents.impact import MAX_NAMED, Impact, combined
from service.agents.workspace import Workspace
from service.text.printable import printable
from storage.changes import Change

MAX_PATHS = 20
_MAX_SUMMARY = 700
_MAX_HITS = 8
_MAX_EFFECTS = 4
_SEE_AUDIT = "Run `ruledrift audit` to see the line."


def path_in_alerts(path: str, workspace: Workspace) -> str:
    return printable(workspace.from_project(path))


def without_text(found: Impact, workspace: Workspace) -> Impact:
    """Return the impact with paths from the project. A finding's own words quote the prompt, so it gets its check's."""
    from_project = partial(path_in_alerts, workspace=workspace)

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
            effect=printable(hit.plain_effect),
            advice=printable(hit.plain_advice),
            before=None,
            after=None,
        )

    unrehearsed = (entry.partition(": ") for entry in found.unrehearsed)
    return replace(
        found,
        affected=list(map(from_project, found.affected)),
        findings=list(map(finding_without_text, found.findings)),
        effects={from_project(path): own for path, own in found.effects.items()},
        hits=list(map(hit_without_text, found.hits)),
        untried=[],
        unrehearsed=[f"{from_project(path)}: {why}" for path, _, why in unrehearsed],
    )


def whole_impact(impacts: Sequence[Impact], changes: Sequence[Change], failures: Mapping[str, str]) -> Impact:
    """Make one impact for an alert. `failures` says, by name, why each other project could not be checked."""
    remarks = [f"{name} could not be checked: {cause}." for name, cause in failures.items()]
    if not impacts:
        return Impact(clip(" ".join(["Your agents could not be checked.", *remarks]), _MAX_SUMMARY))
    whole = combined(impacts, changes)
    return _cut_to_size(replace(whole, summary=" ".join([whole.summary, *remarks]).strip()))


def _cut_to_size(whole: Impact) -> Impact:
    # One for each change, so that a message can lead with those.
    by_change = {(hit.rule, hit.key): hit for hit in sorted(whole.hits, key=lambda hit: hit.breaks)}
    hits = sorted(by_change.values(), key=lambda hit: not hit.breaks)[:_MAX_HITS]
    effects = list(whole.effects.items())[:MAX_NAMED]
    return replace(
        whole,
        summary=clip(whole.summary, _MAX_SUMMARY),
        affected=list(map(short, whole.affected[:MAX_PATHS])),
        findings=[_short_finding(finding) for finding in whole.findings[:MAX_NAMED]],
        effects={short(path): list(map(short, words[:_MAX_EFFECTS])) for path, words in effects},
        hits=list(map(_short_hit, hits)),
        left_out=whole.left_out[:MAX_NAMED],
        not_checked=[],
        unrehearsed=[],
    )


def _short_finding(finding: Finding) -> Finding:
    return replace(finding, path=short(finding.path), repository_path=short(finding.path))


def _short_hit(hit: Hit) -> Hit:
    return replace(hit, path=short(hit.path), effect=short(hit.effect), cause=short(hit.cause), advice="")


def short(text: str) -> str:
    return clip(printable(text), 120)
