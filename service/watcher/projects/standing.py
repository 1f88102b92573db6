"""Works out one project's new standing from its last, and which of its breaks nobody has been told of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scrapers.release.recording import digest
from scrapers.release_number import Release
from scrapers.text.phrasing import clip, counted
from service.agents.hit import Hit
from service.agents.impact import Impact
from service.agents.workspace import Workspace
from service.watcher.projects.judge import Judge, Judgement
from storage.records import dumps
from storage.standings import Standing, StoredHit, ToldBreak, Verdict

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


def judged_anew(before: Standing, workspace: Workspace, judge: Judge) -> Outcome:
    """Judge the project from its `start`. A break that it was told of stays for as long as it has not ended."""
    cleared = replace(before, release=judge.release, hits=(), hits_left_out=0, rehearsed=False, failed_rehearsals=0)
    if before.pin and before.pin >= judge.release:
        reason = f"It is pinned to v{before.pin}, so there is no upgrade to v{judge.release} to judge."
        return Outcome(replace(cleared, verdict=Verdict.CLEAR, reason=reason, is_whole=True, told=()))

    # A project with no pin has moved past the release that broke it, so this move alone would not show the break.
    told = [replace(known, start=before.pin or known.start) for known in before.told]
    starts = dict.fromkeys([before.start, *(known.start for known in told)])
    judgements = {start: judge.judge(workspace, start) for start in starts}
    latest = judgements[before.start]
    breaks = {start: _by_identity(judgement.impact.hits) for start, judgement in judgements.items()}
    new_breaks = breaks[before.start]

    still_told: dict[str, ToldBreak] = {}
    lasting: list[Hit] = []
    unconfirmed = 0
    for known in told:
        if known.identity in new_breaks or known.identity in breaks[known.start]:
            still_told[known.identity] = known
            if known.identity not in new_breaks:
                lasting += breaks[known.start][known.identity]
        elif not _shows_its_end(judgements[known.start], known):
            still_told[known.identity] = known
            unconfirmed += 1
    untold = [hit for identity, hits in new_breaks.items() if identity not in still_told for hit in hits]
    for identity in new_breaks:
        still_told.setdefault(identity, ToldBreak(identity, before.start, latest.impact.rehearsed))

    answer = latest.answer(replace(latest.impact, hits=[*lasting, *latest.impact.hits]))
    verdict, reason = answer.verdict or Verdict.UNKNOWN, answer.reason
    if unconfirmed and verdict.rank > Verdict.UNKNOWN.rank:
        verdict = Verdict.UNKNOWN
        reason = f"{counted(unconfirmed, 'earlier break')} could not be checked again, and may still be there."
    lacks_rehearsal = any(judgement.lacks_rehearsal for judgement in judgements.values())
    standing = replace(
        cleared,
        verdict=verdict,
        reason=clip(reason, _MAX_TEXT),
        rehearsed=latest.impact.rehearsed,
        is_whole=latest.doubt is None,
        hits=_stored(answer.open_hits),
        hits_left_out=max(len(answer.open_hits) - _MAX_HITS, 0),
        told=tuple(still_told.values()),
        failed_rehearsals=before.failed_rehearsals + 1 if lacks_rehearsal else 0,
    )
    return Outcome(standing, latest.impact, untold)


def _by_identity(hits: Iterable[Hit]) -> dict[str, list[Hit]]:
    """Return the open breaks by what they are known by from release to release. Lines, words and keys may move."""
    found: dict[str, list[Hit]] = {}
    for hit in hits:
        if hit.breaks and not hit.accepted:
            found.setdefault(digest(dumps([hit.path, *hit.about])), []).append(hit)
    return found


def _shows_its_end(judgement: Judgement, known: ToldBreak) -> bool:
    """Whether a judgement that lacks the break has looked well enough to show that it is over."""
    return judgement.doubt is None and not (known.rehearsed and judgement.lacks_rehearsal)


def _stored(hits: Sequence[Hit]) -> tuple[StoredHit, ...]:
    worst_first = sorted(hits, key=lambda hit: (not hit.breaks, hit.path, hit.line))
    return tuple(
        StoredHit(hit.path, hit.line, hit.effect, hit.advice, clip(hit.cause, _MAX_TEXT), hit.key, hit.breaks)
        for hit in worst_first[:_MAX_HITS]
    )


def pin_of(workspace: Workspace) -> Release | None:
    pin = workspace.pins.chosen
    return pin.release if pin else None
