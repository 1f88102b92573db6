"""The checks on any need, whatever its kind. The commonest failures have checks of their own, with their mends."""

from collections.abc import Iterator
from dataclasses import replace

from scrapers.release.recording import Result
from service.agents.finding import Finding, Level
from service.agents.needs import needs_of
from service.agents.needs.calls import SpelledCall
from service.agents.needs.need import Need, Outcome, judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile
from service.agents.terms import Aspect

# Offline, these are either untried or reported by a check of their own, and reading them is the slowest.
_ONLY_WHEN_REHEARSED = {Aspect.CALLS, Aspect.TOOLS, Aspect.PERSON, Aspect.LOADS}


def unmet_need(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find each need that is written in the file, fails in some kind of session, and has no check of its own."""
    is_rehearsed = profiled.profiler.rehearsal is not None
    kinds = [kind for kind in Aspect if is_rehearsed or kind not in _ONLY_WHEN_REHEARSED]
    for need in needs_of(profiled, kinds):
        if need.check or need.is_implied:
            continue
        failing = [profile for profile in profiled.profiles if profile.loads and judge(need, profile).fails]
        if failing:
            sessions = " and ".join(profile.session for profile in failing)
            where = "" if len(failing) == len(profiled.profiles) else f", in {sessions} sessions"
            message = f"It needs {need.subject}. {judge(need, failing[0]).reason}{where}."
            yield Finding(need.line, need.subject, message, need.remedy(failing[0]), level=_level(need, failing[0]))


def untried_need(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find what fails on the last recorded release, where the release that was asked about has no recording."""
    knowledge = profiled.knowledge
    if not knowledge.is_borrowed or profiled.profiler.rehearsal:
        return
    for need in needs_of(profiled, [Aspect.LOADS, Aspect.CALLS]):
        judgement = judge(need, profiled.profile)
        if judgement.guess is Outcome.FAILS and not need.is_implied and not _only_asks(need, profiled.profile):
            reason = judge(need, replace(profiled.profile, guessed={})).reason
            message = f"It needs {need.subject}. On v{knowledge.recorded}: {reason}. {judgement.reason}."
            yield Finding(need.line, need.subject, message, need.remedy(profiled.profile))


def _level(need: Need, profile: Profile) -> Level:
    return Level.NOTE if _only_asks(need, profile) else Level.WARNING


def _only_asks(need: Need, profile: Profile) -> bool:
    """Whether it is a call that a person may still approve."""
    return isinstance(need, SpelledCall) and need.decision(profile).result is Result.ASKS
