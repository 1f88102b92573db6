"""Judges one file's needs on two releases: the hits, each with its cause, and what was not tried."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from service.agents.causes import Causes, advice_for
from service.agents.differences import differences
from service.agents.hit import Hit
from service.agents.needs import needs_of
from service.agents.needs.loads import Loads
from service.agents.needs.need import Need, Outcome, judge
from service.agents.profile.types import Aspect, Profile
from service.settings.audit import SessionKind
from storage.change_key import ChangeKey
from storage.changes import Change
from storage.records import to_json

if TYPE_CHECKING:
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.profiled import ProfiledFile


@dataclass(frozen=True)
class Move:
    """From one point to another, for any project. `unknown` has the rules that could not be compared."""

    old: Knowledge
    new: Knowledge
    causes: Causes
    unknown: Collection[str] = ()
    notes: Sequence[Change] = ()


@dataclass(frozen=True)
class Untried:
    """A need, or a part of one, that nothing has shown to hold or to fail on both releases."""

    path: str
    line: int
    kind: Aspect
    reason: str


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
        tried += not reasons
        if reasons := [*reasons[:1], *filter(None, [need.never_tried])]:
            untried.append(Untried(path, need.line, need.kind, f"It needs {need.subject}. {'. '.join(reasons)}."))
            hits += _named_by_a_note(need, path, move.notes)
    if loading:
        hits += _like_a_scenario(new, move, hits)
    return FileUpgrade(
        list({(hit.field, hit.line, hit.effect): hit for hit in hits}.values()), untried, len(needs), tried
    )


def _hits_of_needs(needs: Sequence[Need], before: Profile, after: Profile) -> Iterator[tuple[Need, Hit]]:
    """Yield each need that is hit in one kind of session. Of a file that doesn't load, only that is told."""
    is_loading = False not in (before.loads, after.loads)
    for need in needs:
        if (is_loading or isinstance(need, Loads)) and (hit := need.hit(before, after)):
            yield need, _as_far_as_tried(hit, need, before, after)


def _as_far_as_tried(hit: Hit, need: Need, before: Profile, after: Profile) -> Hit:
    """Return the hit with the audit's check for it. One that rests on a guess breaks nothing."""
    if need.doubt(before) or need.doubt(after):
        return _with_ending(replace(hit, breaks=False), " (predicted, not tried)") if hit.breaks else hit
    return replace(hit, check=hit.check or need.check) if judge(need, after).fails else hit


def _of_all_sessions(by_session: dict[SessionKind, list[Hit]]) -> Iterator[Hit]:
    """Yield each hit once, and say so where it is only in some kinds of session."""
    sessions_of: dict[tuple[object, ...], list[SessionKind]] = {}
    first: dict[tuple[object, ...], Hit] = {}
    for session, hits in by_session.items():
        for hit in hits:
            # The tools that a file never names differ between sessions anyway, so one session's list stands for all.
            is_of_other_tools = hit.field is Aspect.TOOLS and not hit.breaks
            key: tuple[object, ...] = (hit.field, hit.line, hit.breaks, "" if is_of_other_tools else hit.effect)
            first.setdefault(key, hit)
            sessions_of.setdefault(key, []).append(session)
    for key, hit in first.items():
        sessions = list(dict.fromkeys(sessions_of[key]))
        if len(sessions) == len(by_session):
            yield hit
        else:
            article = "a" if sessions[0] is SessionKind.HEADLESS else "an"
            yield _with_ending(hit, f", in {article} {' or '.join(sessions)} session")


def _with_ending(hit: Hit, ending: str) -> Hit:
    return replace(hit, effect=hit.effect + ending, unquoted=hit.unquoted and hit.unquoted + ending)


def _with_cause(hit: Hit, profiled: ProfiledFile, move: Move) -> Hit:
    """Return the hit with its file, under the key of the changes that caused it."""
    causes, release = move.causes.of(hit), move.new.basis.release
    # The page may be months late, so what it alone says, naming no release, breaks no upgrade.
    is_undated = bool(causes) and all(cause.key and not cause.release for cause in causes)
    is_seen = profiled.profiler.rehearsal is not None
    own_key = ChangeKey.at(hit.field or hit.check or "launch", release) if release else None
    return replace(
        hit,
        path=profiled.file.path,
        advice=advice_for(hit, causes, is_in_plugin=profiled.file.location.plugin is not None),
        breaks=hit.breaks and (is_seen or not is_undated),
        rule=causes[0].rule if causes else None,
        key=move.causes.key(causes, hit) or own_key,
        before=to_json(hit.before),
        after=to_json(hit.after),
    )


def _why_untried(need: Need, sides: Sequence[tuple[Profile, Profile]]) -> list[str]:
    judgements = (judge(need, profile) for before, after in sides for profile in (after, before))
    return [judgement.reason for judgement in judgements if judgement.outcome is Outcome.UNTRIED]


def _named_by_a_note(need: Need, path: str, notes: Sequence[Change]) -> list[Hit]:
    """Return a hit for each release whose notes speak of an untried need."""
    by_release = {note.release: note for note in reversed(notes) if need.is_named_in(note.summary)}
    return [
        Hit(
            need.line,
            f"needs {need.subject}, which a note of v{release} speaks of",
            f"Read the note: {note.summary}",
            path=path,
            key=note.key,
            unquoted=f"has an untried need, which a note of v{release} speaks of",
        )
        for release, note in by_release.items()
    ]


def _like_a_scenario(profiled: ProfiledFile, move: Move, hits: Sequence[Hit]) -> Iterator[Hit]:
    """Yield the changes to what an agent like this one is told or may do, which no field of a profile holds."""
    file, profile = profiled.file, profiled.profile
    if not file.is_agent or profile.is_main:
        return
    fields = {"plain-file": "name"} | profile.scenarios
    charged = [cause for hit in hits for cause in move.causes.of(hit)]
    for change in move.causes.changes:
        keys = [fields[name] for name in change.scenarios if name in fields]
        is_of_context = change.family == "context" and not change.members
        # The profile has the calls that a permission mode decides.
        is_of_other_calls = change.family == "permissions" and not {"name", "permissionMode"}.intersection(keys)
        if keys and change.is_material and (is_of_context or is_of_other_calls) and change not in charged:
            effect = f"is like a case of this change: {change.summary}"
            yield Hit(file.line_of(keys[0]), effect, path=file.path, key=change.key)
