"""Which of a project's hooks fired in one session, and with which fields."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from scrapers.facts import Json
from scrapers.release.mock.model import CALL, MAIN, SPAWNING_TOOLS
from scrapers.release.recording import Result
from scrapers.release.transcripts import result_of
from service.agents.files.definition import Definition
from service.agents.files.discovery import FileKind
from service.agents.files.hooks import Hook
from service.agents.profile.rehearsed.project_copy import TRIED_EVENTS, launch_name, probe
from service.agents.profile.rehearsed.stage import Stage
from service.agents.profile.types import Firing, Reason

# By event: how a call must have gone for its hooks to be due. One that is refused outright may never reach them.
_DUE_AFTER = {
    "PreToolUse": {Result.WORKS, Result.ASKS},
    "PostToolUse": {Result.WORKS},
}
_STARTS_AND_STOPS = {"SubagentStart", "SubagentStop"}
_STOPS = {"Stop", "SubagentStop"}
_NO_OCCASION = Firing(None, Reason("The rehearsal gave it no occasion to fire"))


def firings_in(transcript: Json, stage: Stage) -> dict[Hook, Firing]:
    """Return what became of each hook that had a stand-in."""
    inputs = _inputs_by_hook(transcript, stage)
    return {hook: _firing(hook, file, inputs[hook], transcript, stage) for hook, file in stage.copy.hooks.items()}


def approvable_calls(transcript: Json, stage: Stage) -> set[str]:
    """Return the calls for which a hook fired whose script can approve them."""
    inputs = _inputs_by_hook(transcript, stage)
    calls = {_call_of(given) for hook in inputs if hook.may_approve for given in inputs[hook]}
    if "" in calls:
        # A request for permission doesn't say which call it is for.
        tools = {given.get("tool_name") for hook in inputs if hook.may_approve for given in inputs[hook]}
        calls |= {name for name, call in transcript["calls"].items() if call["tool"] in tools}
    return calls


def merged(firings: Iterable[Firing]) -> Firing:
    """Return what several sessions show of one hook. One in which it was due and didn't fire decides."""
    firings = list(firings)
    if missed := next((firing for firing in firings if firing.fires is False), None):
        return missed
    fired = [firing for firing in firings if firing.fires]
    if not fired:
        return firings[0]
    fields: dict[str, frozenset[str]] = defaultdict(frozenset)
    for firing in fired:
        for tool, names in firing.fields.items():
            fields[tool] |= names
    return replace(fired[0], fields=dict(fields))


def _inputs_by_hook(transcript: Json, stage: Stage) -> dict[Hook, list[Json]]:
    hooks, inputs = list(stage.copy.hooks), defaultdict(list)
    for firing in transcript["hooks"]:
        inputs[hooks[int(firing["hook"])]].append(firing["input"])
    return inputs


def _firing(hook: Hook, file: Definition, inputs: list[Json], transcript: Json, stage: Stage) -> Firing:
    is_shared = file.location.kind is FileKind.HOOKS
    if hook.event not in TRIED_EVENTS | _STOPS or not (is_shared or file in (member.file for member in stage.cast)):
        return _NO_OCCASION
    due = _calls_due(hook, file, transcript, stage)
    fired_for = set(map(_call_of, inputs))
    # Early releases don't tell a hook which call it is for.
    if "" not in fired_for and due - fired_for:
        words = "It fired for only some of the calls that it matches" if inputs else "It did not fire when it was due"
        return Firing(fires=False, reason=Reason(words))
    if not inputs:
        is_due = _is_due_at_start_or_stop(hook, file, transcript, stage)
        return Firing(fires=False, reason=Reason("It did not fire when it was due")) if is_due else _NO_OCCASION
    launches = [call for call in transcript["calls"].values() if call["by"] == MAIN and call["tool"] in SPAWNING_TOOLS]
    is_on_launches = any(given.get("tool_name") in SPAWNING_TOOLS for given in inputs)
    withheld = frozenset(name for call in launches for name in call["withheld"] if is_on_launches)
    return Firing(fires=True, reason=Reason("It fired"), fields=_fields(inputs, transcript), withheld=withheld)


def _calls_due(hook: Hook, file: Definition, transcript: Json, stage: Stage) -> set[str]:
    """Return the calls that the hook should have fired for: anybody's, or those of the agent whose hook it is."""
    caller = None if file.location.kind is FileKind.HOOKS else probe(stage.copy.originals.index(file), "default")
    return {
        name
        for name, call in transcript["calls"].items()
        if caller in {None, call["by"]}
        and result_of(transcript, name) in _DUE_AFTER.get(hook.event, ())
        and _matches(hook.matcher, SPAWNING_TOOLS if call["tool"] in SPAWNING_TOOLS else [call["tool"]])
    }


def _is_due_at_start_or_stop(hook: Hook, file: Definition, transcript: Json, stage: Stage) -> bool:
    cast = enumerate(member.file for member in stage.cast)
    agents = [agent for number, agent in cast if agent.is_agent and probe(number, "default") in transcript["requests"]]
    if file.location.kind is not FileKind.HOOKS:
        return hook.event in _STOPS and file in agents and _matches(hook.matcher, [launch_name(file)])
    return hook.event in _STARTS_AND_STOPS and _matches(hook.matcher, map(launch_name, agents))


def _matches(matcher: str, names: Iterable[str]) -> bool:
    """Whether the matcher is meant for one of these names. One that could take long to try is taken for none."""
    if matcher in {"", "*"}:
        return any(names)
    if re.fullmatch(r"[\w |,:-]+", matcher):
        return not set(re.findall(r"[\w:-]+", matcher)).isdisjoint(names)
    if len(re.findall(r"[*+{]", matcher)) > 3 or re.search(r"\)[*+{]", matcher):
        return False
    try:
        return any(re.search(matcher, name) for name in names)
    except re.error:
        return False


def _fields(inputs: list[Json], transcript: Json) -> dict[str, frozenset[str]]:
    """Return the fields that the hook got, with those that each tool takes and that the mock happened not to send."""
    fields: dict[str, set[str]] = defaultdict(set)
    for given in inputs:
        tool = given.get("tool_name", "")
        names = fields["Agent" if tool in SPAWNING_TOOLS else tool]
        names.update(given, *(part for part in given.values() if isinstance(part, dict)))
    for tool in transcript["tools"]:
        name = "Agent" if tool["name"] in SPAWNING_TOOLS else tool["name"]
        if name in fields:
            fields[name].update(tool.get("input_schema", {}).get("properties", ()))
    return {tool: frozenset(names) for tool, names in fields.items()}


def _call_of(given: Json) -> str:
    return str(given.get("tool_use_id", "")).removeprefix(CALL)
