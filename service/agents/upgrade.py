"""Judges one file's needs on two releases: the hits, each with its cause, and what was not tried."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from service.agents.differences import differences
from service.agents.hit import Hit, only_in
from service.agents.move import Move, Untried
from service.agents.needs import needs_of
from service.agents.needs.loads import Loads
from service.agents.needs.need import Need, Outcome, judge
from service.agents.profile.types import Profile
from service.agents.terms import Aspect
from service.settings.audit import SessionKind
from storage.change_key import ChangeKey, is_among, joined, single_keys
from storage.changes import Change, Severity
from storage.records import to_json

if TYPE_CHECKING:
    from service.agents.profile.profiled import ProfiledFile


@dataclass(frozen=True)
class FileUpgrade:
    """What a move does to one file. `tried` counts those of its needs that were decided on both releases."""

    hits: list[Hit]
    untried: list[Untried]
    needs: int
    tried: int


def upgrade_of(old: ProfiledFile, new: ProfiledFile, move: Move) -> FileUpgrade:
    """Judge the file in each kind of session that its project runs in."""
    sides = list(zip(old.profiles, new.profiles, strict=True))
    loading = [(before, after) for before, after in sides if False not in (before.loads, after.loads)]
    needs = needs_of(new) if loading else [Loads(1)]
    of_needs = {after.session: dict(_hits_of_needs(needs, before, after)) for before, after in sides}
    by_session = {session: list(own.values()) for session, own in of_needs.items()}
    hit_needs = [need for own in of_needs.values() for need in own]
    for before, after in loading:
        by_session[after.session] += differences(new, before, after, hit_needs)
    hits = [_with_cause(hit, new, move) for hit in _of_all_sessions(by_session)]

    untried, tried, path = [], 0, new.file.path
    for need in needs:
        reasons = _why_untried(need, sides if isinstance(need, Loads) else loading)
        is_untried = bool(reasons)
        tried += not is_untried
        if reasons := [*reasons[:1], *filter(None, [need.never_tried])]:
            untried.append(Untried(path, need.line, need.kind, f"It needs {need.subject}. {'. '.join(reasons)}."))
            hits += _named_by_a_note(need, path, move.notes)
            hits += _concerned_by_a_change(need, path, loading, move, hits) if is_untried else []
    return FileUpgrade(
        list({(hit.field, hit.line, hit.effect, hit.key): hit for hit in hits}.values()), untried, len(needs), tried
    )


def _hits_of_needs(needs: Sequence[Need], before: Profile, after: Profile) -> Iterator[tuple[Need, Hit]]:
    """Yield each need that is hit in one kind of session. Of a file that doesn't load, only that is told."""
    is_loading = False not in (before.loads, after.loads)
    for need in needs:
        if (is_loading or isinstance(need, Loads)) and (hit := need.hit(before, after)):
            yield need, replace(_as_far_as_tried(hit, need, before, after), about=need.identity)


def _as_far_as_tried(hit: Hit, need: Need, before: Profile, after: Profile) -> Hit:
    """Return the hit with the audit's check for it. One that rests on a guess breaks nothing."""
    if need.doubt(before) or need.doubt(after):
        return _with_ending(replace(hit, breaks=False), " (predicted, not tried)") if hit.breaks else hit
    return replace(hit, check=hit.check or need.check) if judge(need, after).fails else hit


def _of_all_sessions(by_session: dict[SessionKind, list[Hit]]) -> Iterator[Hit]:
    """Yield each hit once, and say so where it is only in some kinds of session."""
    alike: dict[tuple[object, ...], dict[SessionKind, Hit]] = {}
    for session, hits in by_session.items():
        for hit in hits:
            # The tools that a file never names differ between sessions anyway, so one session's list stands for all.
            is_of_other_tools = hit.field is Aspect.TOOLS and not hit.breaks
            key = (hit.field, hit.line, hit.breaks, hit.about if is_of_other_tools else hit.effect)
            alike.setdefault(key, {}).setdefault(session, hit)
    for own in alike.values():
        sessions, hit = list(own), next(iter(own.values()))
        grounds = (other.grounds for other in own.values() if other.effect == hit.effect)
        hit = replace(hit, grounds=frozenset().union(*grounds))
        if len(sessions) == len(by_session):
            yield hit
        else:
            yield _with_ending(hit, only_in(sessions))


def _with_ending(hit: Hit, ending: str) -> Hit:
    return replace(hit, effect=hit.effect + ending, unquoted=hit.unquoted and hit.unquoted + ending)


def _with_cause(hit: Hit, profiled: ProfiledFile, move: Move) -> Hit:
    """Return the hit with its file, under the key of the changes that caused it."""
    causes, path = move.causes.of(hit.grounds), profiled.file.path
    # The page may be months late, so what it alone says, naming no release, breaks no upgrade.
    is_undated = bool(causes) and all(cause.key and not cause.release for cause in causes)
    is_seen = profiled.profiler.rehearsal is not None
    return replace(
        hit,
        path=path,
        breaks=hit.breaks and (is_seen or not is_undated),
        cause=". ".join(cause.summary for cause in causes),
        rule=next((cause.rule for cause in causes if cause.rule), None),
        key=joined(cause.key for cause in causes if cause.key) or _own_key(hit, path, move.new.basis.release),
        before=to_json(hit.before),
        after=to_json(hit.after),
    )


def _own_key(hit: Hit, path: str, release: str | None) -> str | None:
    """Return the key of a hit that no change explains. A file's calls and hooks are its own, so that names the file."""
    name = str(hit.field or hit.check or "launch")
    if hit.field in {Aspect.CALLS, Aspect.HOOKS}:
        file = PurePosixPath(path)
        file_name = re.sub(r"[^\w.-]", "-", file.parent.name if file.name == "SKILL.md" else file.name)
        name = f"{file_name}.{name}"
    return ChangeKey.at(name, release) if release else None


def _why_untried(need: Need, sides: Sequence[tuple[Profile, Profile]]) -> list[str]:
    judgements = (judge(need, profile) for before, after in sides for profile in (after, before))
    return [judgement.reason for judgement in judgements if judgement.outcome is Outcome.UNTRIED]


def _named_by_a_note(need: Need, path: str, notes: Sequence[Change]) -> list[Hit]:
    """Return a hit for each release whose notes speak of an untried need."""
    by_release = {note.release: note for note in reversed(notes) if need.is_named_in(note.summary)}
    return [_to_try(need, path, note, f"Release note: {note.summary}") for note in by_release.values()]


def _concerned_by_a_change(
    need: Need, path: str, sides: Sequence[tuple[Profile, Profile]], move: Move, hits: Sequence[Hit]
) -> list[Hit]:
    """Return a hit for each breaking change that may decide an untried need, unless the file has one for it."""
    grounds = frozenset().union(*(need.grounds(profile) for pair in sides for profile in pair))
    told = single_keys(hit.key for hit in hits if hit.key)
    changes = (change for change in move.causes.lasting(grounds) if change.severity is Severity.BREAKING and change.key)
    return [_to_try(need, path, change, change.summary) for change in changes if not is_among(change.key, told)]


def _to_try(need: Need, path: str, change: Change, cause: str) -> Hit:
    advice = "Check whether it relies on what changed. If it doesn't, it needs no edit."
    return Hit(
        need.line,
        need.as_untried,
        f"{advice} If it does: {change.advice}" if change.advice else advice,
        path=path,
        cause=cause,
        rule=change.rule,
        key=change.key,
        unquoted="has a need that was not tried, and that a change concerns",
    )
