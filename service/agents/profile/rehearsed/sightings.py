"""What one session showed of the files on its stage."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from scrapers.facts import Json
from scrapers.release.mock.model import MAIN, text_of
from scrapers.release.recording import RAN, Outcome, Result
from scrapers.release.scenario import mark
from scrapers.release.scenarios import ALIASES
from scrapers.release.transcripts import outcome_of, result_of
from service.agents.files.definition import Definition
from service.agents.profile.predicted import built_in_named
from service.agents.profile.rehearsed.stage import SERVER_TOOL, WAYS, call_id, probe
from service.agents.profile.types import BACKGROUND, FOREGROUND, Action, LoadFailureKind
from service.agents.reliance import RENAMED


@dataclass(frozen=True)
class Sighting:
    """What one file got in one session. None, or a missing key, was not seen."""

    # Where its launch ran when it named no place; or else what hindered it.
    runs: str | None = None
    hindrance: LoadFailureKind | None = None
    can_wait: bool | None = None
    model: str | None = None
    effort: str | None = None
    # By place.
    tools: dict[str, frozenset[str]] = field(default_factory=dict)
    refused_in: tuple[str, ...] = ()
    calls: dict[Action, Result] = field(default_factory=dict)
    # The marked things that reached it, and whether each skill that it lists did.
    marks: frozenset[str] | None = None
    skills: dict[str, bool] = field(default_factory=dict)

    def agreed_with(self, other: Sighting) -> Sighting:
        """Return only what a second run has shown too."""
        alike = {name: value for name, value in vars(self).items() if value == getattr(other, name)}
        return Sighting(**alike)


def sighting_of(transcript: Json, number: int, file: Definition, skills: dict[str, int]) -> Sighting:
    """Read what the file with this number got. `skills` has the number of each skill that it lists."""
    launches = {way: probe(number, way) for way in WAYS if probe(number, way) in transcript["results"]}
    # A launch that had to ask was denied by us, which says nothing of the file.
    launches = {way: name for way, name in launches.items() if result_of(transcript, name) is not Result.ASKS}
    outcomes = {way: outcome_of(transcript, name, is_skill=not file.is_agent) for way, name in launches.items()}
    requests = {way: transcript["requests"][launches[way]] for way in launches if outcomes[way] in RAN}
    marks = _marks(next(iter(requests.values()))) if requests else frozenset[str]()
    is_another = any(name.startswith("file-") for name in marks) or built_in_named(file.name)
    if requests and f"file-{number}" not in marks and is_another:
        return Sighting(hindrance=LoadFailureKind.SHADOWED)

    tools = {str(outcomes[way]): _tools(transcript, request) for way, request in requests.items()}
    refused_in = tuple(way for way in (FOREGROUND, BACKGROUND) if outcomes.get(way) is Outcome.REFUSED)
    if "default" not in requests:
        hindrance = {Outcome.SKIPPED: LoadFailureKind.SKIPPED, Outcome.REFUSED: LoadFailureKind.NO_TOOLS}
        outcome = outcomes.get("default")
        return Sighting(hindrance=hindrance.get(outcome) if outcome else None, tools=tools, refused_in=refused_in)
    waited = outcomes.get(FOREGROUND if file.is_agent else "default")
    return Sighting(
        runs=str(outcomes["default"]),
        can_wait=waited is Outcome.FOREGROUND if waited in RAN else None,
        model=requests["default"].get("model"),
        effort=_effort(requests["default"]),
        tools=tools,
        refused_in=refused_in,
        calls=_calls(transcript, launches["default"]),
        marks=frozenset(name for name in marks if not name.startswith("file-")),
        skills={name: f"file-{own}" in marks for name, own in skills.items()},
    )


def sighting_of_main(transcript: Json) -> Sighting:
    request = transcript["requests"][MAIN]
    tools = dict.fromkeys((FOREGROUND, BACKGROUND), _tools(transcript, request))
    return Sighting(runs=FOREGROUND, model=request.get("model"), effort=_effort(request), tools=tools)


def models_of_aliases(transcript: Json) -> dict[str, str]:
    """Return the model that a launch got for each alias that it named."""
    requests = {alias: transcript["requests"].get(f"alias-{alias}") for alias in ALIASES}
    return {alias: request["model"] for alias, request in requests.items() if request}


def _tools(transcript: Json, request: Json) -> frozenset[str]:
    names = (transcript["tools"][number]["name"] for number in request["tools"])
    return frozenset(RENAMED.get(name, name).replace(SERVER_TOOL, "*") for name in names)


def _effort(request: Json) -> str:
    return str((request.get("output_config") or {}).get("effort", "none"))


def _marks(request: Json) -> frozenset[str]:
    return frozenset(re.findall(rf"{mark('')}([\w-]+)", text_of([request.get("system"), request["messages"]])))


def _calls(transcript: Json, launch: str) -> dict[Action, Result]:
    results = {action: result_of(transcript, call_id(launch, action)) for action in Action}
    results[Action.WRITE] = results[Action.WRITE] or result_of(transcript, call_id(launch, "edit"))
    if results[Action.REPORT] and results[Action.REPORT] is results[Action.WRITE]:
        # It went as any write does, so its name was not held against it; or else that doesn't show.
        results[Action.REPORT] = None if results[Action.WRITE] is Result.FAILS else Result.WORKS
    return {action: result for action, result in results.items() if result}
