"""Two profiles of one file to hits. A hit breaks the file only if the file relies on what changed."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from scrapers.facts import UNLIMITED, Value
from scrapers.release.recording import Result
from scrapers.release.scenarios import ALIASES, BUILT_IN_AGENTS, MAX_LAYERS
from scrapers.rules import RULES
from scrapers.text.phrasing import counted, first_few
from service.agents.profile.predicted.models import EFFORT_LEVEL, SESSION_MODEL, SUBAGENT_MODEL, TARGETS, family_of
from service.agents.profile.predicted.setup import FORK
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import ANY_MCP, BACKGROUND, FOREGROUND, Action, Aspect, Profile
from service.agents.reliance import Reliance, Spot

_MAX_TOOLS = 6
_ACTIONS = {Action.WRITE: "write a file", Action.COMMAND: "run a command", Action.REPORT: "write its report file"}
_RESULTS = {Result.WORKS: "can now {} unasked", Result.ASKS: "must now ask to {}", Result.FAILS: "can no longer {}"}
_KEEP_MODEL = "Try it on the new model, or write the old model's full id in its `model`."
_KEEP_LAUNCHED_MODEL = (
    "Try it on the new model. A launch takes only an alias, so to stay on the old one, leave `model` out of the launch "
    "and write the id in the agent's own file."
)


@dataclass(frozen=True)
class Difference:
    """One way in which a file fares otherwise. `words` go on from its name, and hold none of its text."""

    aspect: Aspect | None
    line: int
    words: str
    breaks: bool = False
    before: object = None
    after: object = None
    advice: str = ""
    # The rules, members and scenarios by which the change that caused it is found.
    grounds: frozenset[str] = frozenset()


def differences(old: ProfiledFile, new: ProfiledFile) -> list[Difference]:
    """Return one difference for each field that differs, and one for each launch or limit that does."""
    before, after = old.profile, new.profile
    interactive = {found.aspect: found for found in _of_profiles(new, before, after)}
    if before.headless or after.headless:
        headless = _of_profiles(new, before.headless or before, after.headless or after)
        interactive = _of_both_sessions(interactive, {found.aspect: found for found in headless})
    found = list(interactive.values())
    if before.loads is False or after.loads is False:
        return found
    return [*found, *_of_limits(new, before, after), *_of_launches(old, new)]


def _of_both_sessions(
    interactive: dict[Aspect | None, Difference], headless: dict[Aspect | None, Difference]
) -> dict[Aspect | None, Difference]:
    """Keep the worse of each field's two differences, and say so where only one kind of session has it."""
    merged = {}
    for aspect in interactive | headless:
        one, other = interactive.get(aspect), headless.get(aspect)
        if one and other and one.breaks >= other.breaks:
            merged[aspect] = one
        elif other:
            merged[aspect] = replace(other, words=f"{other.words}, in a headless session")
        elif one:
            merged[aspect] = replace(one, words=f"{one.words}, in an interactive session")
    return merged


def _of_profiles(profiled: ProfiledFile, old: Profile, new: Profile) -> Iterator[Difference]:
    reliance = profiled.reliance
    if old.loads is False or new.loads is False:
        found = [_loading(reliance, old, new)]
    elif profiled.setup.is_main and not reliance.file.is_agent:
        # A skill of the main conversation is hit only through the tools that it names.
        tools = _tools(reliance, old, new)
        found = [tools if tools and tools.breaks else None]
    else:
        found = [_model(profiled, old, new), _effort(profiled, old, new)]
        found += [compare(reliance, old, new) for compare in (_tools, _place, _calls, _context)]
    for difference in filter(None, found):
        reasons = [side.reasons[difference.aspect] for side in (old, new) if difference.aspect]
        yield replace(difference, grounds=difference.grounds or frozenset().union(*(own.grounds for own in reasons)))


def _loading(reliance: Reliance, old: Profile, new: Profile) -> Difference | None:
    """Compare whether it loads, where one of the two sides is known not to."""
    if old.loads == new.loads:
        return None
    grounds = old.reasons[Aspect.LOADS].grounds | new.reasons[Aspect.LOADS].grounds
    failure = new.load_failure
    if failure is None or new.loads is not False:
        return (
            Difference(Aspect.LOADS, 1, "now loads", breaks=False, before=False, after=True, advice="", grounds=grounds)
            if new.loads
            else None
        )
    words = {"no_tools": "is now refused, for want of tools", "shadowed": "now loses its name to another file"}
    said = words.get(failure.kind, "no longer loads")
    advice = f"{failure.cause[0].upper()}{failure.cause[1:]}. {failure.fix}"
    if old.loads is None:
        return Difference(None, failure.line, f"{said}, and may have run before", advice=advice, grounds=grounds)
    return Difference(
        Aspect.LOADS, failure.line, said, breaks=True, before=True, after=False, advice=advice, grounds=grounds
    )


def _model(profiled: ProfiledFile, old: Profile, new: Profile) -> Difference | None:
    """Compare the models. It breaks if it leaves one that it or the settings name."""
    if not (old.model and new.model) or old.model == new.model:
        return None
    project = profiled.file.project
    named = [profiled.setup.field("model"), project.variables.get(SUBAGENT_MODEL, ""), project.text("model")]
    named += [project.variables.get(name, "") for name in (SESSION_MODEL, *TARGETS.values())]

    def is_named_by(name: str, model: str) -> bool:
        written = name.partition("[")[0]
        return bool(written) and (written == model or written.lower() == family_of(model))

    leaves = any(is_named_by(name, old.model) and not is_named_by(name, new.model) for name in named)
    words = f"moves from {_shown(old.model)} to {_shown(new.model)}"
    advice = "Make the settings and its `model` name the same one." if leaves else _KEEP_MODEL
    return Difference(Aspect.MODEL, _line(profiled.reliance, "model"), words, leaves, old.model, new.model, advice)


def _effort(profiled: ProfiledFile, old: Profile, new: Profile) -> Difference | None:
    """Compare the efforts. It breaks if it leaves the one that it or the settings name."""
    if not (old.effort and new.effort) or old.effort == new.effort:
        return None
    project = profiled.file.project
    sources = (project.variables.get(EFFORT_LEVEL), profiled.setup.field("effort"), project.text("effortLevel"))
    named = next(filter(None, sources), None)
    words = f"runs at {_shown(new.effort)} effort, not {_shown(old.effort)}".replace("at none effort", "with no effort")
    advice = "Choose a model that takes that effort." if old.effort == named else "To keep it, set its `effort`."
    line = _line(profiled.reliance, "effort" if named else "model")
    return Difference(Aspect.EFFORT, line, words, old.effort == named, old.effort, new.effort, advice)


def _tools(reliance: Reliance, old: Profile, new: Profile) -> Difference | None:
    """Compare the tools where the file runs by default. A loss in the other place is for review."""
    lost, gained, lost_elsewhere = list[str](), list[str](), list[str]()
    elsewhere = FOREGROUND if new.place.runs == BACKGROUND else BACKGROUND
    can_run_elsewhere = new.place.can_wait is not False or elsewhere == BACKGROUND
    for tool in dict.fromkeys([*old.fates, *new.fates]):
        had, has = old.has(tool), new.has(tool)
        # Where it is not known to have had a tool, it still loses one that is now taken from it everywhere.
        is_taken_away = had is None and old.fate(tool).foreground and new.fate(tool).foreground is False
        if (had and has is False) or is_taken_away:
            lost.append(tool)
        elif has and had is False:
            gained.append(tool)
        elif can_run_elsewhere and old.fate(tool).kept_in(elsewhere) and new.fate(tool).kept_in(elsewhere) is False:
            lost_elsewhere.append(tool)
    if not (lost or gained or lost_elsewhere):
        return None
    needed = {tool: line for tool in lost if (line := _line_that_needs(reliance, tool))}
    parts = {"loses {}": [*needed, *(tool for tool in lost if tool not in needed)], "gains {}": gained}
    parts[f"loses {{}} in the {elsewhere}"] = lost_elsewhere
    words = "; ".join(said.format(first_few(tools, _MAX_TOOLS)) for said, tools in parts.items() if tools)
    before, after = ([tool for tool in side.fates if side.has(tool)] for side in (old, new))
    return Difference(
        Aspect.TOOLS,
        next(iter(needed.values()), _line(reliance, "tools")),
        words,
        bool(needed),
        before,
        after,
        "Do those steps in the main conversation, or rewrite them for the tools that it has." if needed else "",
        _grounds_of_tools(list(needed) or [*lost, *gained, *lost_elsewhere], old, new),
    )


def _line_that_needs(reliance: Reliance, tool: str) -> int | None:
    if tool != ANY_MCP:
        return reliance.line_that_needs(tool)
    return next((reliance.line_of(spot) for spot, tools in reliance.tool_uses if tools[0].startswith("mcp__")), None)


def _grounds_of_tools(tools: list[str], old: Profile, new: Profile) -> frozenset[str]:
    grounds = {*tools, *old.reasons[Aspect.TOOLS].grounds}
    if "Agent" in tools:
        # The condition on Agent only restates the depth.
        grounds = grounds - {"Agent"} | {"nesting.max_depth"}
    if any(tool.startswith("mcp__") for tool in tools):
        grounds |= {"background.mcp_tools", "mcp-server"}
    if old.place.runs != new.place.runs:
        grounds |= {"background.default", "forks.skills_in_background"} & new.reasons[Aspect.PLACE].grounds
    return frozenset(grounds)


def _place(reliance: Reliance, old: Profile, new: Profile) -> Difference | None:
    """Compare where it runs. That breaks only a forked skill whose caller can no longer wait."""
    before, after, said = old.place, new.place, []
    if before.runs and after.runs and before.runs != after.runs:
        where = "where Claude decides" if after.runs == "claude_decides" else f"in the {after.runs}"
        said.append(f"now runs {where}")
    if {before.can_wait, after.can_wait} == {True, False} and not reliance.file.is_forked:
        said.append(f"can {'now' if after.can_wait else 'no longer'} be waited for")
    for key, was, now in (
        ("background.permission_prompts", before.permission_prompts, after.permission_prompts),
        ("background.results", before.result, after.result),
    ):
        if was and now and was != now:
            said.append(f"has other {RULES[key].title.lower()}")
    if not said:
        return None
    # The caller of a forked skill goes on with its result.
    breaks = reliance.file.is_forked and before.can_wait is True and after.can_wait is False
    advice = "Add `background: false`, so that its caller gets the result in the same turn." if breaks else ""
    return Difference(Aspect.PLACE, _line(reliance, "background"), ", and ".join(said), breaks, before, after, advice)


def _calls(reliance: Reliance, old: Profile, new: Profile) -> Difference | None:
    """Compare how its calls go. One that stops working breaks it, and so does one that stops asking."""
    moved = {}
    for action, after in new.calls.items():
        before = old.calls.get(action)
        if before and after and before != after and (action is not Action.REPORT or reliance.report_files):
            moved[action] = before, after
    if not moved:
        return None
    is_stopped = any(before is Result.WORKS for before, _ in moved.values())
    is_let_loose = any(pair == (Result.ASKS, Result.WORKS) for pair in moved.values())
    by_result: dict[Result, list[str]] = {}
    for action, (_, after) in moved.items():
        by_result.setdefault(after, []).append(_ACTIONS[action])
    words = ", and ".join(_RESULTS[result].format(" or ".join(actions)) for result, actions in by_result.items())
    line, advice = _line(reliance, "permissionMode"), ""
    if list(moved) == [Action.REPORT]:
        line = reliance.line_of(reliance.report_files[0][0])
        words = words.removesuffix(" unasked")
        advice = "Have it return its report, or give the file another name." if is_stopped else ""
    elif is_stopped:
        then = "delete its `permissionMode`" if reliance.file.text("permissionMode") else "then accept this change"
        advice = f"Allow the edits and commands that it needs in `permissions.allow`, and {then}."
    elif is_let_loose:
        advice = "Take the tool out of its `tools`, or name it in `permissions.ask`."
    grounds = _grounds_of_calls(moved, old, new)
    return Difference(Aspect.CALLS, line, words, is_stopped or is_let_loose, old.calls, new.calls, advice, grounds)


def _grounds_of_calls(actions: Collection[Action], old: Profile, new: Profile) -> frozenset[str]:
    """Return what these calls rest on. A report file has a rule of its own, which decides no other call."""
    grounds = frozenset[str]()
    if Action.REPORT in actions:
        grounds |= {"tools.report_files_refused"}
    if any(action is not Action.REPORT for action in actions):
        grounds |= old.reasons[Aspect.CALLS].grounds | new.reasons[Aspect.CALLS].grounds
    return grounds


def _context(reliance: Reliance, old: Profile, new: Profile) -> Difference | None:
    """Compare what reaches it. It breaks if it goes without a skill that it lists."""
    said = []
    for item, reaches in new.context.items():
        if {reaches, old.context.get(item)} == {True, False}:
            said.append(f"{'now' if reaches else 'no longer'} gets {item}")
    lost = [name for name, is_preloaded in new.skills.items() if old.skills.get(name) and is_preloaded is False]
    gained = [name for name, is_preloaded in new.skills.items() if old.skills.get(name) is False and is_preloaded]
    for names, words in ((lost, "starts without {} that it lists"), (gained, "now starts with {} that it lists")):
        if names:
            said.append(words.format(counted(len(names), "skill")))
    if not said:
        return None
    line = reliance.skills.get(lost[0], 1) if lost else 1
    advice = "Put the skills that it must start with first, and give it the `Skill` tool for the rest." if lost else ""
    grounds = frozenset({"limits.preloaded_skills", "skills-manual", "skills-one"}) if lost else frozenset[str]()
    return Difference(Aspect.CONTEXT, line, ", and ".join(said), bool(lost), old.context, new.context, advice, grounds)


def _of_limits(profiled: ProfiledFile, old: Profile, new: Profile) -> Iterator[Difference]:
    for key, limit in new.limits.items():
        before = old.limits.get(key, UNLIMITED)
        if not isinstance(limit, int) or limit >= _as_number(before):
            continue
        if key == "nesting.max_depth":
            found = _of_depth(profiled, _as_number(before), limit)
        else:
            found = _of_fan_outs(profiled.reliance, _as_number(before), limit, key)
        if found:
            yield replace(found, before=before, after=limit, grounds=frozenset({key}))


def _as_number(limit: Value) -> float:
    """Return a limit as a number. One that was never reached counts as none."""
    return limit if isinstance(limit, int) else math.inf


def _of_fan_outs(reliance: Reliance, before: float, limit: int, key: str) -> Difference | None:
    when = "at once" if key == "limits.concurrent" else "in a session"
    for line, count in reliance.fan_outs:
        if count and limit < count <= before:
            words = f"starts {count} subagents, of which {limit} may run {when}"
            return Difference(None, line, words, breaks=True, advice=f"Start at most {limit} {when}.")
    uncounted = next((line for line, count in reliance.fan_outs if count is None), None)
    words = f"may start many subagents, of which {limit} may run {when}"
    return Difference(None, uncounted, words) if uncounted else None


def _of_depth(profiled: ProfiledFile, before: float, limit: int) -> Difference | None:
    """Compare how deep the file nests with the new limit. With nesting off, an agent's loss of the tool says so."""
    line = profiled.reliance.delegating_line
    if line is None or limit == 1:
        return None
    depth = _depth_of(profiled.reliance, profiled, set())
    if not profiled.setup.is_main:
        depth += 1
    if limit < depth <= before:
        words = f"nests {depth} layers deep, where {limit} are allowed"
        return Difference(None, line, words, breaks=True, advice="Start the innermost agents from a layer further up.")
    return None if profiled.setup.is_main else Difference(None, line, f"can nest only to depth {limit}")


def _depth_of(reliance: Reliance, profiled: ProfiledFile, above: set[str]) -> int:
    """Return how many layers of subagents lie below a file, as far as their names can be followed."""
    names = {launch.agent for _, launch in reliance.launches if launch.column} - above
    if len(above) > MAX_LAYERS or not names:
        return int(reliance.delegating_line is not None and not reliance.launches)
    agents = filter(None, (profiled.inventory.agent(name, reliance.file) for name in names))
    below = (_depth_of(Reliance(agent, reliance.known_tools), profiled, above | names) for agent in agents)
    return 1 + max(below, default=0)


def _of_launches(old: ProfiledFile, new: ProfiledFile) -> Iterator[Difference]:
    """Yield what differs for the subagents that the file starts, as far as that is the launch's doing."""
    reliance = new.reliance
    for text, launch in reliance.launches:
        for name, value, line in launch.arguments:
            spot = reliance.line_of(Spot(text, line))
            if name == "model" and value in ALIASES:
                yield from _of_launched_model(old, new, value, spot)
            elif name == "run_in_background":
                yield from _of_asked_place(old, new, launch.agent, value.lower() == "false", spot)
    for name in (*BUILT_IN_AGENTS, FORK):
        is_own = new.inventory.agent(name, new.file) is not None
        if not is_own and name != new.setup.built_in and (start := reliance.line_that_starts(name)):
            yield from _of_built_in(old.built_in(name), new.built_in(name), start)


def _of_launched_model(old: ProfiledFile, new: ProfiledFile, alias: str, line: int) -> Iterator[Difference]:
    before, after = old.model_of_launch(alias), new.model_of_launch(alias)
    if before.value and after.value and before.value != after.value:
        words = f"launches a subagent that moves from {_shown(before.value)} to {_shown(after.value)}"
        leaves = family_of(before.value) == alias != family_of(after.value)
        grounds = before.reason.grounds | after.reason.grounds
        yield Difference(None, line, words, leaves, before.value, after.value, _KEEP_LAUNCHED_MODEL, grounds)


def _of_asked_place(old: ProfiledFile, new: ProfiledFile, agent: str, waits: bool, line: int) -> Iterator[Difference]:
    """Judge a launch that asks for a place: whether it can be had, and whether the agent keeps its tools there."""
    before, after = old.launched(agent), new.launched(agent)
    if waits and before.profile.place.can_wait and after.profile.place.can_wait is False:
        words = "asks for a subagent in the foreground, and can no longer wait for it"
        advice = "Have it go on only once the subagent's result has come, in a later turn."
        yield Difference(None, line, words, breaks=True, advice=advice, grounds=frozenset({"background.can_wait"}))
        return
    place = FOREGROUND if waits else BACKGROUND
    lost = [
        fate.tool
        for fate in before.profile.tools
        if fate.kept_in(place)
        and after.profile.fate(fate.tool).kept_in(place) is False
        and after.profile.has(fate.tool) == before.profile.has(fate.tool)
        and after.reliance.line_that_needs(fate.tool)
    ]
    if lost:
        words = f"launches an agent in the {place}, where it loses {first_few(lost, _MAX_TOOLS)}"
        grounds = _grounds_of_tools(lost, before.profile, after.profile)
        yield Difference(None, line, words, breaks=True, advice="Launch it in the other place.", grounds=grounds)


def _of_built_in(old: ProfiledFile, new: ProfiledFile, line: int) -> Iterator[Difference]:
    for found in _of_profiles(new, old.profile, new.profile):
        if found.aspect in {Aspect.LOADS, Aspect.MODEL, Aspect.CONTEXT}:
            words = f"delegates to {new.file.name}, which {found.words}"
            breaks = found.breaks and found.aspect is Aspect.LOADS
            yield replace(found, aspect=None, line=line, words=words, breaks=breaks, advice="")


def _line(reliance: Reliance, key: str) -> int:
    """Return the line of a field, or else the one that makes the file an agent or a forked skill."""
    file = reliance.file
    return file.line_of(key if key in file.fields or file.is_agent else "context")


def _shown(name: str) -> str:
    """Return a model or a level by its name, unless that could be any text of the project's."""
    return name if re.fullmatch(r"[a-z]{1,12}|(?:[a-z]+\.){0,2}claude-[\w.:@-]{1,60}", name) else "one of its own"
