"""Puts what a rehearsal saw in place of what was predicted."""

from __future__ import annotations

from dataclasses import replace

from service.agents.profile.rehearsed import Seen
from service.agents.profile.rehearsed.sightings import Sighting
from service.agents.profile.types import (
    ANY_MCP,
    BACKGROUND,
    FOREGROUND,
    MARKS,
    Aspect,
    LoadFailure,
    LoadFailureKind,
    Profile,
    Reason,
    ToolCause,
    ToolFate,
)
from service.agents.reliance import covers

_ByPlace = dict[str, frozenset[str]]

_SEE_WHY = "Run `claude --debug` in the project, and ask for the agent, to see why."
_CAUSES = {
    LoadFailureKind.SKIPPED: "it was not found when it was tried",
    LoadFailureKind.SHADOWED: "another file with its name was launched when it was tried",
    LoadFailureKind.NO_TOOLS: "its launch was refused when it was tried",
}


def rehearsed_profile(predicted: Profile, seen: Seen, seen_tools: frozenset[str]) -> Profile:
    """Return the profile with each field that was seen. The others stay as predicted.

    `seen_tools` are those that a session without an account can have, and whose absence therefore shows.
    """
    # An interactive session may be unable to run it in one of the places.
    interactive = _overlaid(predicted, seen.interactive, seen.headless.tools | seen.interactive.tools, seen_tools)
    headless = _overlaid(predicted.headless or predicted, seen.headless, seen.headless.tools, seen_tools)
    is_alike = all(getattr(interactive, aspect) == getattr(headless, aspect) for aspect in Aspect)
    return replace(interactive, headless=None if is_alike else headless)


def _overlaid(predicted: Profile, sighting: Sighting, tools: _ByPlace, seen_tools: frozenset[str]) -> Profile:
    """Return the profile with each field that one session has shown."""
    profile = replace(predicted, headless=None)
    if tools:
        profile = _with(profile, Aspect.TOOLS, tools=_fates(predicted, tools, seen_tools))
    if sighting.hindrance:
        return _hindered(profile, sighting.hindrance)
    if sighting.runs:
        can_wait = predicted.place.can_wait if sighting.can_wait is None else sighting.can_wait
        profile = _with(replace(profile, load_failure=None), Aspect.LOADS, loads=True)
        profile = _with(profile, Aspect.PLACE, place=replace(predicted.place, runs=sighting.runs, can_wait=can_wait))
        profile = _with(profile, Aspect.CALLS, calls=predicted.calls | sighting.calls)
    if sighting.model:
        profile = _with(profile, Aspect.MODEL, model=sighting.model)
    if sighting.effort:
        profile = _with(profile, Aspect.EFFORT, effort=sighting.effort)
    if sighting.marks is not None:
        reached = {item: mark in sighting.marks for item, mark in MARKS.items()}
        profile = _with(profile, Aspect.CONTEXT, context=predicted.context | reached)
    return replace(profile, skills=predicted.skills | sighting.skills)


def _with(profile: Profile, aspect: Aspect, **value: object) -> Profile:
    """Return the profile with one field as it was seen. The prediction's reason stands if it was right."""
    reason = profile.reasons.get(aspect, Reason(""))
    if getattr(profile, aspect) != value[aspect] and aspect is not Aspect.TOOLS:
        reason = Reason("As it was seen when it was launched", reason.grounds)
    reasons, rehearsed = profile.reasons | {aspect: reason}, profile.rehearsed | {aspect}
    return replace(profile, reasons=reasons, rehearsed=rehearsed, **value)  # type: ignore[arg-type]


def _hindered(profile: Profile, hindrance: LoadFailureKind) -> Profile:
    if hindrance is LoadFailureKind.NO_TOOLS and any(_is_untried(fate) for fate in profile.tools):
        # At home it may have the tools of a server that is not the project's.
        return profile
    is_foreseen = profile.load_failure is not None and profile.loads is False
    failure = profile.load_failure if is_foreseen else LoadFailure(hindrance, _CAUSES[hindrance], _SEE_WHY)
    return _with(replace(profile, load_failure=failure), Aspect.LOADS, loads=False)


def _is_untried(fate: ToolFate) -> bool:
    return fate.tool.startswith("mcp__") and fate.foreground is None


def _fates(predicted: Profile, tools: _ByPlace, seen_tools: frozenset[str]) -> tuple[ToolFate, ...]:
    names = dict.fromkeys([*predicted.fates, *sorted(frozenset().union(*tools.values()))])
    return tuple(_fate(replace(predicted.fate(name), tool=name), tools, seen_tools) for name in names)


def _fate(predicted: ToolFate, tools: _ByPlace, seen_tools: frozenset[str]) -> ToolFate:
    """Return a tool's fate as it was seen. The predicted one, with its reason, stands if it was right."""

    def kept_in(place: str) -> bool | None:
        if place not in tools:
            return predicted.kept_in(place)
        if any(covers([predicted.tool], tool) for tool in tools[place]):
            return True
        # An account or an editor may bring what no recorded session has had, such as `LSP`.
        return False if predicted.tool in seen_tools or predicted.kept_in(place) is not None else None

    if predicted.tool == ANY_MCP:
        return predicted
    foreground, background = kept_in(FOREGROUND), kept_in(BACKGROUND)
    if (foreground, background) == (predicted.foreground, predicted.background):
        return predicted
    if foreground is False:
        return ToolFate(
            predicted.tool,
            foreground=False,
            background=background,
            reason="was not given when it was tried",
            cause=ToolCause.NOT_OFFERED,
        )
    if background is False:
        return ToolFate(
            predicted.tool,
            foreground,
            background=False,
            reason="is lost in the background",
            cause=ToolCause.BACKGROUND,
            rule=predicted.rule,
        )
    return ToolFate(predicted.tool, foreground, background, "was given when it was tried")
