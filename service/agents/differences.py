"""How a file's two profiles differ beyond its needs. Such a difference is for review, and breaks nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from scrapers.facts import UNLIMITED
from scrapers.text.phrasing import counted, first_few
from service.agents.files.definition import Definition
from service.agents.hit import Hit
from service.agents.needs import calls, context, effort, hooks, loads, model, place, tools
from service.agents.needs.need import Need, grounds_of
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BACKGROUND, CLAUDE_MD, FOREGROUND, Aspect, Profile

_MAX_TOOLS = 6


def differences(profiled: ProfiledFile, before: Profile, after: Profile, hit_needs: Sequence[Need]) -> Iterator[Hit]:
    """Yield what differs for the file and for what it launches. `hit_needs` have told of their part already."""
    file = profiled.file
    if file.is_agent or file.is_forked:
        yield from _of_fields(file, before, after, hit_needs)
        for call in calls.general_calls_for_review(profiled):
            if _is_comparable(Aspect.CALLS, before, after) and (hit := call.hit(before, after)):
                yield replace(hit, effect=f"{hit.effect}, other than those that it names", advice="", breaks=False)
    yield from _of_limits(profiled, before, after, hit_needs)
    for name, line in loads.built_in_agents_started(profiled).items():
        old, new = before.launching.agent(name), after.launching.agent(name)
        if False in (old.loads, new.loads):
            continue
        for hit in _of_fields(profiled.built_in(name).file, old, new, ()):
            if hit.field in {Aspect.MODEL, Aspect.CONTEXT}:
                yield replace(hit, field=None, line=line, effect=f"delegates to {name}, which {hit.effect}", advice="")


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
    found.append(_of_tools(file, before, after, told_tools))
    if place.CallerWaits not in told:
        found.append(place.move_of_place(file.line_for("background"), before, after, is_forked=file.is_forked))
    told_items = [CLAUDE_MD] if context.FollowsClaudeMd in told else []
    if hooks.HookFires in told:
        told_items += [item for item in after.context if "`hooks`" in item]
    found.append(_of_context(before, after, told_items))
    return (hit for hit in found if hit and hit.field and _is_comparable(hit.field, before, after))


def _is_comparable(aspect: Aspect, before: Profile, after: Profile) -> bool:
    """Whether a difference in the field is the releases' doing. One between a sight and a guess may be ours."""
    return (aspect in before.rehearsed) == (aspect in after.rehearsed)


def _of_tools(file: Definition, before: Profile, after: Profile, told: Collection[str]) -> Hit | None:
    """Compare the tools where the file runs by default, and then in the other place."""
    lost, gained, lost_elsewhere = list[str](), list[str](), list[str]()
    elsewhere = FOREGROUND if after.place.runs == BACKGROUND else BACKGROUND
    can_run_elsewhere = after.place.can_wait is not False or elsewhere == BACKGROUND
    for tool in dict.fromkeys([*before.fates, *after.fates]):
        if tool in told:
            continue
        if tools.is_lost(tool, before, after):
            lost.append(tool)
        elif after.has(tool) and before.has(tool) is False:
            gained.append(tool)
        elif (
            can_run_elsewhere and before.fate(tool).kept_in(elsewhere) and after.fate(tool).kept_in(elsewhere) is False
        ):
            lost_elsewhere.append(tool)
    parts = {"loses {}": lost, "gains {}": gained, f"loses {{}} in the {elsewhere}": lost_elsewhere}
    said = [words.format(first_few(names, _MAX_TOOLS)) for words, names in parts.items() if names]
    if not said:
        return None
    return Hit(
        file.line_for("tools"),
        "; ".join(said),
        field=Aspect.TOOLS,
        before=tools.tools_of(before),
        after=tools.tools_of(after),
        grounds=tools.grounds_of_tools([*lost, *gained, *lost_elsewhere], before, after),
    )


def _of_context(before: Profile, after: Profile, told: Collection[str]) -> Hit | None:
    said = [
        f"{'now' if reaches else 'no longer'} gets {item}"
        for item, reaches in after.context.items()
        if {reaches, before.context.get(item)} == {True, False} and item not in told
    ]
    was_left_out = {name for name, fate in before.skills.items() if fate.is_preloaded is False}
    if gained := [name for name, fate in after.skills.items() if fate.is_preloaded and name in was_left_out]:
        said.append(f"now starts with {counted(len(gained), 'skill')} that it lists")
    if not said:
        return None
    grounds = grounds_of(Aspect.CONTEXT, before, after) | (context.GROUNDS_OF_SKILLS if gained else frozenset())
    return Hit(
        1, ", and ".join(said), field=Aspect.CONTEXT, before=before.context, after=after.context, grounds=grounds
    )


def _of_limits(profiled: ProfiledFile, before: Profile, after: Profile, hit_needs: Sequence[Need]) -> Iterator[Hit]:
    """Yield a hit for each limit that falls, where the text doesn't say how far the file goes."""
    reliance, told = profiled.reliance, {need.rule for need in hit_needs if isinstance(need, place.WithinLimit)}
    for rule, limit in after.launching.limits.items():
        earlier = before.launching.limits.get(rule, UNLIMITED)
        if not isinstance(limit, int) or (isinstance(earlier, int) and limit >= earlier) or rule in told:
            continue
        if rule == place.DEPTH:
            line = reliance.delegating_line if limit > 1 and not after.is_main else None
            effect = f"can nest only to depth {limit}"
        else:
            line = next((line for line, count in reliance.fan_outs if count is None), None)
            effect = f"may start many subagents, of which {limit} may run {place.FAN_OUT_LIMITS[rule]}"
        if line:
            yield Hit(line, effect, before=earlier, after=limit, grounds=frozenset({rule}))
