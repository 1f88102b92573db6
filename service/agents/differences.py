"""How a file's two profiles differ beyond its needs. Such a difference is for review, and breaks nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from scrapers.facts import UNLIMITED
from service.agents.files.definition import Definition
from service.agents.hit import Hit
from service.agents.needs import calls, context, effort, hooks, loads, model, place, tools
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BACKGROUND, FOREGROUND, Profile
from service.agents.terms import CLAUDE_MD, Aspect
from storage.grounds import RulePart

# The powers whose gain is for review, each with the tools that give it.
_POWERS = {
    "write files": ("Write", "Edit", "NotebookEdit"),
    "run commands": ("Bash", "PowerShell", "Monitor"),
    "start subagents of its own": ("Agent",),
}
_FOR_OWN_FIELDS = (
    "If it needs them there, move them out of the agent's file: hooks to `.claude/settings.json` or a plugin's "
    "`hooks/hooks.json`, and servers to `.mcp.json`."
)
_NEVER_NAMED = "Probably nothing, since the file never mentions what it loses."
_FOR_BUILT_IN: dict[Aspect | None, str] = {
    Aspect.MODEL: "Try it on the new model. Or delegate to an agent of your own in place of {}, and set its `model`.",
    Aspect.CONTEXT: "Put what {} needs to know into the message that delegates to it.",
}


def differences(profiled: ProfiledFile, before: Profile, after: Profile, hit_needs: Sequence[Need]) -> Iterator[Hit]:
    """Yield what differs for the file and for what it launches. `hit_needs` have told of their part already."""
    file = profiled.file
    if file.is_agent or file.is_forked:
        yield from _of_fields(file, before, after, hit_needs)
        for call in calls.general_calls_for_review(profiled):
            if _is_comparable(Aspect.CALLS, before, after) and (hit := call.hit(before, after)):
                yield replace(hit, effect=f"{hit.effect}, other than those that it names", breaks=False)
    yield from _of_limits(profiled, before, after, hit_needs)
    for name, line in loads.built_in_agents_started(profiled).items():
        old, new = before.launching.agent(name), after.launching.agent(name)
        if False in (old.loads, new.loads):
            continue
        for hit in _of_fields(profiled.built_in(name).file, old, new, ()):
            if hit.field in _FOR_BUILT_IN:
                effect, advice = f"delegates to {name}, which {hit.effect}", _FOR_BUILT_IN[hit.field].format(name)
                yield replace(hit, field=None, field_of_launched=hit.field, line=line, effect=effect, advice=advice)


def _of_fields(file: Definition, before: Profile, after: Profile, hit_needs: Sequence[Need]) -> Iterator[Hit]:
    told = {type(need) for need in hit_needs}
    found: list[Hit | None] = []
    if before.model and after.model and before.model != after.model and model.NamedModel not in told:
        found.append(model.move_of_model(file.line_for("model"), before, after))
    if before.effort and after.effort and before.effort != after.effort and effort.NamedEffort not in told:
        found.append(
            effort.move_of_effort(file.line_for("effort" if "effort" in file.fields else "model"), before, after)
        )
    told_tools = [tool for need in hit_needs if isinstance(need, tools.Tool) for tool in need.tools]
    found.extend(_of_tools(file, before, after, told_tools))
    if place.CallerWaits not in told:
        found.append(place.move_of_place(file.line_for("background"), before, after, is_forked=file.is_forked))
    told_items = [CLAUDE_MD] if context.FollowsClaudeMd in told else []
    if hooks.HookFires in told:
        told_items += [item for item in after.context if "`hooks`" in item]
    found.extend(_of_context(before, after, told_items))
    return (hit for hit in found if hit and hit.field and _is_comparable(hit.field, before, after))


def _is_comparable(aspect: Aspect, before: Profile, after: Profile) -> bool:
    """Whether a difference in the field is the releases' doing. One between a sight and a guess may be ours."""
    return (aspect in before.rehearsed) == (aspect in after.rehearsed)


def _of_tools(file: Definition, before: Profile, after: Profile, told: Collection[str]) -> Iterator[Hit]:
    """Compare the tools where the file runs by default, and then in the other place."""

    def hit(about: str, names: Sequence[str], effect: str, advice: str = "") -> Hit:
        return Hit(
            file.line_for("tools"),
            effect,
            advice,
            field=Aspect.TOOLS,
            before=tools.tools_of(before),
            after=tools.tools_of(after),
            grounds=tools.grounds_of_tools(names, before, after),
            about=(about,),
            is_harmless=not advice,
        )

    names = [tool for tool in dict.fromkeys([*before.fates, *after.fates]) if tool not in told]
    names = [tool for tool in names if not tools.is_searching_with_bash(tool, after)]
    if lost := [tool for tool in names if tools.is_lost(tool, before, after)]:
        yield hit("lost", lost, f"loses {tools.tools_in_words(lost)}", _NEVER_NAMED)

    elsewhere = FOREGROUND if after.place.runs == BACKGROUND else BACKGROUND
    if after.place.can_wait is not False or elsewhere == BACKGROUND:
        had = [tool for tool in names if tool not in lost and before.fate(tool).kept_in(elsewhere)]
        if lost := [tool for tool in had if after.fate(tool).kept_in(elsewhere) is False]:
            advice = f"Nothing, unless you have it run in the {elsewhere} and it uses what it loses there."
            yield hit("lost elsewhere", lost, f"loses {tools.tools_in_words(lost)} in the {elsewhere}", advice)

    gained = [tool for tool in names if after.has(tool) and before.has(tool) is False]
    for power, giving in _POWERS.items():
        if (own := [tool for tool in giving if tool in gained]) and not any(map(before.has, giving)):
            advice = f"If it must not, put {', '.join(own)} in its `disallowedTools`."
            if file.is_forked:
                advice = f"If it must not, name an `agent` in it whose `tools` leave out {', '.join(own)}."
            yield hit(power, own, f"can now {power}: it gains {tools.tools_in_words(own)}", advice)
            gained = [tool for tool in gained if tool not in own]
    if gained:
        yield hit("gained", gained, f"gains {tools.tools_in_words(gained)}")


def _of_context(before: Profile, after: Profile, told: Collection[str]) -> Iterator[Hit]:
    """Yield a hit for each thing that it no longer starts with, and a harmless one for what it gains."""
    hit = partial(Hit, 1, field=Aspect.CONTEXT, before=before.context, after=after.context)
    was_left_out = {name for name, fate in before.skills.items() if fate.is_preloaded is False}
    gains = any(fate.is_preloaded and name in was_left_out for name, fate in after.skills.items())
    for item, reaches in after.context.items():
        if reaches is False and before.context.get(item) and item not in told:
            advice = "If it needs that, put it into its prompt, or into the message that delegates to it."
            if "`" in item:
                advice = _FOR_OWN_FIELDS
            grounds = before.context_grounds(item) | after.context_grounds(item)
            yield hit(f"no longer gets {item}", advice, grounds=grounds)
        gains = gains or bool(reaches and before.context.get(item) is False)
    if gains:
        yield hit("starts with more than before", is_harmless=True)


def _of_limits(profiled: ProfiledFile, before: Profile, after: Profile, hit_needs: Sequence[Need]) -> Iterator[Hit]:
    """Yield a hit for each limit that falls, where the text doesn't say how far the file goes."""
    reliance, told = profiled.reliance, {need.rule for need in hit_needs if isinstance(need, place.WithinLimit)}
    for rule, limit in after.launching.limits.items():
        earlier = before.launching.limits.get(rule, UNLIMITED)
        if not isinstance(limit, int) or (isinstance(earlier, int) and limit >= earlier) or rule in told:
            continue
        if rule == place.DEPTH:
            line = reliance.delegating_line if limit > 1 and not after.is_main else None
            effect = f"delegates, and subagents can now nest only {limit} deep"
        else:
            line = next((line for line, count in reliance.fan_outs if count is None), None)
            effect = f"may start many subagents, of which {limit} may run {place.FAN_OUT_LIMITS[rule]}"
        if line:
            advice = f"Nothing, unless it goes beyond {limit}. The file doesn't say how far it goes."
            yield Hit(line, effect, advice, before=earlier, after=limit, grounds=frozenset({RulePart(rule)}))
