"""What one session showed of the files on its stage."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from scrapers.facts import Json
from scrapers.release.mock.model import MAIN, is_detached, text_of
from scrapers.release.recording import RAN, Outcome, Result
from scrapers.release.scenario import mark
from scrapers.release.scenarios import ALIASES
from scrapers.release.transcripts import outcome_of, result_of
from service.agents.files.inventory import built_in_named
from service.agents.profile.rehearsed.firings import approvable_calls
from service.agents.profile.rehearsed.project_copy import probe
from service.agents.profile.rehearsed.script import CONTROL, EDIT, SANDBOX_DECIDES, Script
from service.agents.profile.rehearsed.stage import CONTROL_IN_BACKGROUND, WAYS, Stage
from service.agents.profile.rehearsed.stand_ins import SERVER_TOOL
from service.agents.profile.types import BACKGROUND, FOREGROUND, Action, LoadFailureKind
from service.agents.reliance import OwnCall
from service.agents.terms import RENAMED

_FAILURES = {Outcome.SKIPPED: LoadFailureKind.SKIPPED, Outcome.REFUSED: LoadFailureKind.NO_TOOLS}


@dataclass(frozen=True)
class Observed:
    """What one file got in one session. None, or a missing key, was not seen."""

    # Where its launch ran when it named no place; or else why it didn't.
    runs: str | None = None
    failure: LoadFailureKind | None = None
    can_wait: bool | None = None
    model: str | None = None
    effort: str | None = None
    # By place.
    tools: dict[str, frozenset[str]] = field(default_factory=dict)
    refused_in: tuple[str, ...] = ()
    calls: dict[Action | OwnCall, Result] = field(default_factory=dict)
    # The calls that were not made, or whose result at home may differ, each with why.
    untried_calls: dict[Action | OwnCall, str] = field(default_factory=dict)
    # The marked things that reached it, and whether each skill that it lists did.
    marks: frozenset[str] | None = None
    skills: dict[str, bool] = field(default_factory=dict)
    # Of its own launches: the model for each alias, whether it could wait, and whether a later result reached it.
    aliases: dict[str, str] = field(default_factory=dict)
    waits_for_child: bool | None = None
    hears_later: bool | None = None

    def agreed_with(self, other: Observed) -> Observed:
        """Return only what a second run has shown too. That run makes only some of the calls again."""
        alike: dict[str, Any] = {}
        for name, value in vars(self).items():
            again = getattr(other, name)
            if isinstance(value, dict):
                alike[name] = {key: item for key, item in value.items() if again.get(key, item) == item}
            elif value == again:
                alike[name] = value
        return Observed(**alike)


def observed_launch(transcript: Json, stage: Stage, number: int) -> Observed:
    """Read what the file with this number in the cast got."""
    file, script = stage.cast[number].file, stage.scripts[number]
    launches = {way: probe(number, way) for way in WAYS if probe(number, way) in transcript["results"]}
    # A launch that had to ask was denied by us, which says nothing of the file.
    launches = {way: name for way, name in launches.items() if result_of(transcript, name) is not Result.ASKS}
    outcomes = {way: outcome_of(transcript, name, is_skill=not file.is_agent) for way, name in launches.items()}
    requests = {way: transcript["requests"][launches[way]] for way in launches if outcomes[way] in RAN}
    marks = _marks(next(iter(requests.values()))) if requests else frozenset[str]()
    is_another = any(name.startswith("file-") for name in marks) or built_in_named(file.name)
    if requests and f"file-{number}" not in marks and is_another and not file.is_built_in:
        return Observed(failure=LoadFailureKind.SHADOWED)

    tools = {str(outcomes[way]): _tools(transcript, request) for way, request in requests.items()}
    refused_in = tuple(way for way in (FOREGROUND, BACKGROUND) if outcomes.get(way) is Outcome.REFUSED)
    if "default" not in requests:
        outcome = outcomes.get("default")
        return Observed(failure=_FAILURES.get(outcome) if outcome else None, tools=tools, refused_in=refused_in)
    waited = outcomes.get(FOREGROUND if file.is_agent else "default")
    skills = {name: stage.inventory.skill(name, file) for name in file.names_in("skills")}
    numbers = {original: number for number, original in enumerate(stage.copy.originals)}
    calls, untried_calls = _calls(transcript, stage, number)
    return Observed(
        runs=str(outcomes["default"]),
        can_wait=waited is Outcome.FOREGROUND if waited in RAN else None,
        model=requests["default"].get("model"),
        effort=_effort(requests["default"]),
        tools=tools,
        refused_in=refused_in,
        calls=calls,
        untried_calls=untried_calls,
        marks=frozenset(name for name in marks if not name.startswith("file-")),
        skills={name: f"file-{numbers[skill]}" in marks for name, skill in skills.items() if skill in numbers},
        aliases=_models_of_aliases(transcript),
        waits_for_child=_was_waited_for(transcript, script.waited_child),
        hears_later=_was_told(transcript, script.background_child, script.probe),
    )


def observed_main(transcript: Json) -> Observed:
    """Read what the main conversation got."""
    request = transcript["requests"][MAIN]
    return Observed(
        runs=FOREGROUND,
        model=request.get("model"),
        effort=_effort(request),
        tools=dict.fromkeys((FOREGROUND, BACKGROUND), _tools(transcript, request)),
        aliases=_models_of_aliases(transcript),
        waits_for_child=_was_waited_for(transcript, CONTROL),
        hears_later=_was_told(transcript, CONTROL_IN_BACKGROUND, MAIN),
    )


def _models_of_aliases(transcript: Json) -> dict[str, str]:
    """Return the model that a launch got for each alias that it named."""
    requests = {alias: transcript["requests"].get(f"alias-{alias}") for alias in ALIASES}
    return {alias: request["model"] for alias, request in requests.items() if request}


def _was_waited_for(transcript: Json, launch: str) -> bool | None:
    outcome = outcome_of(transcript, launch, is_skill=False)
    return outcome is Outcome.FOREGROUND if outcome in RAN else None


def _was_told(transcript: Json, launch: str, caller: str) -> bool | None:
    """Whether the result of a subagent in the background reached its caller. None if there was no such subagent."""
    if launch not in transcript["requests"] or not is_detached(transcript["results"].get(launch, {"error": True})):
        return None
    return caller in transcript["told"].get(launch, ())


def _tools(transcript: Json, request: Json) -> frozenset[str]:
    names = (transcript["tools"][number]["name"] for number in request["tools"])
    return frozenset(RENAMED.get(name, name).replace(SERVER_TOOL, "*") for name in names)


def _effort(request: Json) -> str:
    return str((request.get("output_config") or {}).get("effort", "none"))


def _marks(request: Json) -> frozenset[str]:
    return frozenset(re.findall(rf"{mark('')}([\w-]+)", text_of([request.get("system"), request["messages"]])))


def _calls(
    transcript: Json, stage: Stage, number: int
) -> tuple[dict[Action | OwnCall, Result], dict[Action | OwnCall, str]]:
    """Return how a file's calls went, and why each that says nothing of home doesn't."""
    script = stage.scripts[number]
    ids = _ids_of_calls(transcript, script)
    results = {call: result_of(transcript, name) for call, name in ids.items()}
    if results[Action.REPORT] and results[Action.REPORT] is results[Action.WRITE]:
        # It went as any write does, so its name was not held against it; or else that doesn't show.
        results[Action.REPORT] = None if results[Action.WRITE] is Result.FAILS else Result.WORKS

    untried: dict[Action | OwnCall, str] = {
        call: why for call, why in stage.calls_of(stage.cast[number]).items() if why
    }
    if "sandbox" in stage.project.left_out:
        untried[Action.COMMAND] = SANDBOX_DECIDES
    approvable = approvable_calls(transcript, stage)
    for call, name in ids.items():
        if name in approvable and results[call] is not Result.WORKS:
            untried[call] = "A hook of the project may approve it, and what a hook's script decides is never tried"
    return {call: result for call, result in results.items() if result and call not in untried}, untried


def _ids_of_calls(transcript: Json, script: Script) -> dict[Action | OwnCall, str]:
    ids: dict[Action | OwnCall, str] = {call: script.id_of(call) for call in (*Action, *script.own_calls)}
    if ids[Action.WRITE] not in transcript["calls"]:
        ids[Action.WRITE] = script.id_of(EDIT)
    return ids
