"""Works out one project's new standing from its last, and which of its breaks nobody has been told of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from scrapers.release.recording import digest
from scrapers.release_number import Release
from scrapers.text.phrasing import clip, counted
from service.agents.hit import Hit
from service.agents.impact import Impact
from service.agents.workspace import Workspace
from service.watcher.projects.alert_impact import path_in_alerts
from service.watcher.projects.breaks import follow_breaks
from service.watcher.projects.judge import Judge, Judgement
from storage.standings import Standing, StoredHit, Verdict

_MAX_HITS = 200
_MAX_TEXT = 600


@dataclass(frozen=True)
class Outcome:
    """What came of one look at a project. It has an impact only if it was judged just now."""

    standing: Standing
    impact: Impact | None = None
    untold: list[Hit] = field(default_factory=list)
    # Whether it is about a release other than the watched one, and so is not stored.
    is_preview: bool = False


def judged_anew(before: Standing, workspace: Workspace, judge: Judge, now: datetime) -> Outcome:
    """Judge the project from its `start`. A break that it was told of stays for as long as it has not ended."""
    files = tuple(digest(path_in_alerts(file.path, workspace)) for file in (*workspace.files, *workspace.hook_files))
    cleared = replace(before, release=judge.release, hits=(), hits_left_out=0, judged_at=now, files=files)
    if before.pin and before.pin >= judge.release:
        reason = f"It is pinned to v{before.pin}, so there is no upgrade to v{judge.release} to judge."
        ended = tuple(replace(told, is_mended=True, missing_since=told.missing_since or now) for told in before.told)
        cleared = replace(cleared, is_whole=True, rehearsed=False, failed_rehearsals=0, told=ended)
        return Outcome(replace(cleared, verdict=Verdict.CLEAR, reason=reason))

    judgements: dict[Release, Judgement] = {}

    def judged_from(start: Release) -> Judgement:
        if start not in judgements:
            judgements[start] = judge.judge(workspace, start)
        return judgements[start]

    latest, breaks = judged_from(before.start), follow_breaks(before, files, judged_from, now)
    answer = latest.answer(replace(latest.impact, hits=[*breaks.older, *latest.impact.hits]))
    verdict, reason = answer.verdict or Verdict.UNKNOWN, answer.reason
    if breaks.unconfirmed and verdict.rank > Verdict.UNKNOWN.rank:
        verdict = Verdict.UNKNOWN
        reason = f"{counted(breaks.unconfirmed, 'earlier break')} could not be checked again, and may still be there."
    lacks_rehearsal = any(judgement.lacks_rehearsal for judgement in judgements.values())
    standing = replace(
        cleared,
        verdict=verdict,
        reason=clip(reason, _MAX_TEXT),
        rehearsed=latest.impact.rehearsed,
        is_whole=latest.is_whole,
        hits=_stored(answer.open_hits),
        hits_left_out=max(len(answer.open_hits) - _MAX_HITS, 0),
        told=tuple(breaks.told),
        absent=tuple(breaks.absent),
        failed_rehearsals=before.failed_rehearsals + 1 if lacks_rehearsal else 0,
    )
    return Outcome(standing, latest.impact, breaks.untold)


def _stored(hits: Sequence[Hit]) -> tuple[StoredHit, ...]:
    worst_first = sorted(hits, key=lambda hit: (not hit.breaks, hit.path, hit.line))
    return tuple(
        StoredHit(hit.path, hit.line, hit.effect, hit.advice, clip(hit.cause, _MAX_TEXT), hit.key, hit.breaks)
        for hit in worst_first[:_MAX_HITS]
    )
