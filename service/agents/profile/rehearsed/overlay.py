"""Puts what a rehearsal saw in place of what was predicted."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from service.agents.profile.rehearsed.observed import Observed
from service.agents.profile.types import (
    ANY_MCP,
    BACKGROUND,
    FIELDS,
    FOREGROUND,
    Action,
    Choice,
    Decision,
    Launching,
    LoadFailure,
    LoadFailureKind,
    Profile,
    Reason,
    SkillFate,
    ToolCause,
    ToolFate,
)
from service.agents.reliance import CallKind, OwnCall, covers
from service.agents.terms import MARKS, Aspect
from service.settings.audit import SessionKind

_ByPlace = dict[str, frozenset[str]]

_SEE_WHY = "Run `claude --debug` in the project, and ask for the agent, to see why."
_NOT_MADE = {
    CallKind.COMMAND: "It was not made: the agent has no `Bash`, or nothing showed that the command would not run",
    CallKind.WRITE: "It was not made: the agent has neither `Write` nor `Edit`",
    CallKind.MCP: "It was not made: the agent was not offered the tool, whose server may not be the project's",
}
_CAUSES = {
    LoadFailureKind.SKIPPED: "it was not found when it was tried",
    LoadFailureKind.SHADOWED: "another file with its name was launched when it was tried",
    LoadFailureKind.NO_TOOLS: "its launch was refused when it was tried",
}


def rehearsed_profile(
    predicted: Profile, seen: dict[SessionKind, Observed], seen_tools: frozenset[str], why_unseen: str
) -> Profile:
    """Return the profile with each field that was seen. The others stay as predicted, and count as guesses.

    `seen_tools` are those that a session without an account can have, and whose absence therefore shows.
    """
    observed = seen.get(predicted.session, Observed())
    # A session may be unable to run it in one of the places.
    tools = {place: names for other in (*seen.values(), observed) for place, names in other.tools.items()}
    profile = _overlaid(predicted, observed, tools, seen_tools)
    return replace(
        profile,
        own_call=partial(_decision, predicted, observed, why_unseen),
        launching=_launching(predicted.launching, observed),
        guessed={aspect: why_unseen for aspect in FIELDS if aspect not in profile.rehearsed},
    )


def with_calls_untried(profile: Profile, why: str) -> Profile:
    """Return the profile with all its calls unknown."""
    reason = Reason(why)
    return replace(
        profile,
        calls=dict.fromkeys(profile.calls),
        own_call=lambda _: Decision(None, reason),
        reasons=profile.reasons | {Aspect.CALLS: reason},
        rehearsed=profile.rehearsed - {Aspect.CALLS},
    )


def _overlaid(predicted: Profile, observed: Observed, tools: _ByPlace, seen_tools: frozenset[str]) -> Profile:
    """Return the profile with each field that one session has shown."""
    profile = predicted
    if tools:
        profile = _with(profile, Aspect.TOOLS, tools=_fates(predicted, tools, seen_tools))
    if observed.failure:
        return _not_loading(profile, observed.failure)
    if observed.runs:
        place = replace(predicted.place, runs=observed.runs, can_wait=observed.can_wait)
        profile = _with(replace(profile, load_failure=None), Aspect.LOADS, loads=True)
        profile = _with(profile, Aspect.PLACE, place=place)
        profile = _with_calls(profile, observed)
    if observed.model:
        profile = _with(profile, Aspect.MODEL, model=observed.model)
    if observed.effort:
        profile = _with(profile, Aspect.EFFORT, effort=observed.effort)
    if observed.marks is not None:
        reached = {item: mark in observed.marks for item, mark in MARKS.items()}
        profile = _with(profile, Aspect.CONTEXT, context=predicted.context | reached)
    skills = {name: _skill_fate(fate, observed.skills.get(name)) for name, fate in predicted.skills.items()}
    return replace(profile, skills=skills)


def _with_calls(profile: Profile, observed: Observed) -> Profile:
    """Return the profile with its general calls as they went. One that was not seen is unknown."""
    tried = [action for action in Action if action in observed.calls or action in profile.calls]
    profile = _with(profile, Aspect.CALLS, calls={action: observed.calls.get(action) for action in tried})
    if why := next((observed.untried_calls[action] for action in tried if action in observed.untried_calls), None):
        return replace(
            profile, reasons=profile.reasons | {Aspect.CALLS: profile.reasons[Aspect.CALLS]._replace(words=why)}
        )
    return profile


def _decision(predicted: Profile, observed: Observed, why_unseen: str, call: OwnCall) -> Decision:
    grounds = predicted.own_call(call).reason.grounds
    if call in observed.calls:
        return Decision(observed.calls[call], Reason("As it went when it was tried", grounds))
    why = observed.untried_calls.get(call, why_unseen)
    if observed.runs and call not in observed.untried_calls:
        why = _NOT_MADE[call.kind]
    return Decision(None, Reason(why, grounds))


def _launching(predicted: Launching, observed: Observed) -> Launching:
    def model(alias: str) -> Choice:
        return Choice(observed.aliases.get(alias), Reason("As it was seen", predicted.model(alias).reason.grounds))

    return replace(predicted, model=model, can_wait=observed.waits_for_child, hears_later=observed.hears_later)


def _skill_fate(predicted: SkillFate, was_preloaded: bool | None) -> SkillFate:
    if was_preloaded is None or predicted.is_preloaded is was_preloaded:
        return predicted
    return SkillFate.PRELOADED if was_preloaded else SkillFate.LEFT_OUT


def _with(profile: Profile, aspect: Aspect, **value: object) -> Profile:
    """Return the profile with one field as it was seen. The prediction's reason stands if it was right."""
    reason = profile.reasons.get(aspect, Reason(""))
    if getattr(profile, aspect) != value[aspect] and aspect is not Aspect.TOOLS:
        reason = Reason("As it was seen when it was launched", reason.grounds)
    reasons, rehearsed = profile.reasons | {aspect: reason}, profile.rehearsed | {aspect}
    return replace(profile, reasons=reasons, rehearsed=rehearsed, **value)  # type: ignore[arg-type]


def _not_loading(profile: Profile, kind: LoadFailureKind) -> Profile:
    if kind is LoadFailureKind.NO_TOOLS and any(_is_untried(fate) for fate in profile.tools):
        # At home it may have the tools of a server that is not the project's.
        return profile
    is_foreseen = profile.load_failure is not None and profile.loads is False
    failure = profile.load_failure if is_foreseen else LoadFailure(kind, _CAUSES[kind], _SEE_WHY)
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
