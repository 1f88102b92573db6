"""From what the mock was sent to a Recording: ids, paths, dates, versions, the host and the order of arrival go."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from scrapers.facts import Json
from scrapers.release.mock.model import ANSWER, DENIED, MAIN, SPAWNING_TOOLS, is_detached, text_of
from scrapers.release.recording import Outcome, Recording, Result, digest, main_of
from scrapers.release.scenario import NAME, PREFIX, Scenario, mark
from scrapers.text.spelling import tidy

_MAX_LINE = 4000
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_VARYING = [
    (re.compile(expression), replacement)
    for expression, replacement in (
        (r"<scratch>[\w./-]*", "<path>"),
        (r"\b(?=[\da-f-]*\d)[\da-f]{8}(?:-?[\da-f]{4,})+\b|\ba[\da-f]{16}\b|\btoolu_[\w.-]+", "<id>"),
        (r"(?<=agentId: )\w+|(?<=agent-)[\da-f]{7,}|^[\da-f]{7,}(?= a$)", "<id>"),
        (rf"\b20\d\d-\d\d-\d\d(?:T[\d:.]+Z)?|{_MONTH}(?: \d\d?,)? 20\d\d|(?<=year is )20\d\d", "<date>"),
        (r"\bclaude-[a-z]+-\d[\w-]*(?:\[1m\])?|\b(?:Opus|Sonnet|Haiku|Fable) \d[\d.]*(?: \(1M context\))?", "<model>"),
        (r"((?:tokens|_ms|_uses)\W{1,3})\d+|\d+(?:\.\d+)?KB", r"\1<number>"),
        (rf"RULEDRIFT-\w+(?:(?:<|&lt;)[\w.-]+(?:>|&gt;))?|{mark('')}[\w-]+", ""),
        (rf"\b{PREFIX}[\w:-]+", "<name>"),
    )
]
# About the machine, or a list of our own agents, skills and files. The last two are Landlock's doing.
_NOT_THE_RELEASES = re.compile(
    rf"^\W*(?:Platform|Shell|OS Version|x-anthropic-billing-header|Git user):|^\W*{PREFIX}|^\?\? |Available agents:|"
    r"^worktree(?:Path|Branch):|: /etc/\S+: Permission denied$"
)
_FAILED = re.compile(r"<status>failed</status>")


def recording_of(transcripts: Mapping[str, Json], scenarios: Iterable[Scenario], release: str) -> Recording:
    """Make the recording of these scenarios. One whose session has no transcript is marked as lost."""
    texts: dict[str, str] = {}
    sessions = {name: _Transcript(transcript, release, texts) for name, transcript in transcripts.items()}
    takes = {main_of(name): session.request(MAIN) for name, session in sessions.items()}
    forks = {scenario.name: scenario.session for scenario in scenarios if scenario.agent == "fork"}
    for scenario in scenarios:
        session = sessions.get(scenario.session)
        takes[scenario.name] = session.take(scenario) if session else {"lost": scenario.session}
    _leave_out_main(takes, forks, [main_of(name) for name in sessions])
    cells: dict[str, Json] = defaultdict(dict)
    for name, take in sorted(takes.items()):
        for aspect, value in take.items():
            cells[aspect][name] = value
    used = set(re.findall(r'"([\da-f]{8})"', json.dumps(cells)))
    return Recording(dict(sorted(cells.items())), {key: text for key, text in texts.items() if key in used})


def _leave_out_main(takes: dict[str, Json], forks: dict[str, str], mains: list[str]) -> None:
    """Drop what only a main conversation and its forks are told, which is not about delegation."""
    others = [take for name, take in takes.items() if name not in forks and name not in mains]
    tools = {*SPAWNING_TOOLS, *(tool for take in others for tool in take.get("tools", ()))}
    lines = {line for take in others for line in take.get("instructions", ())}
    for name in (*forks, *mains):
        if "tools" in (take := takes.get(name, {})):
            take["tools"] = {tool: parts if tool in tools else {} for tool, parts in take["tools"].items()}
            inherited = takes[main_of(forks[name])]["instructions"] if name in forks else ()
            own = (line for line in take["instructions"] if (line not in inherited if inherited else line in lines))
            take["instructions"] = list(own)


@dataclass
class _Transcript:
    transcript: Json
    release: str
    texts: dict[str, str]
    _digests: dict[str, str | None] = field(default_factory=dict)
    _tools: dict[int, Json] = field(default_factory=dict)

    def take(self, scenario: Scenario) -> Json:
        """Return all that the session shows of one scenario, by aspect."""
        name = scenario.name
        outcome = outcome_of(self.transcript, name, is_skill=scenario.is_skill)
        if outcome is None:
            return {"lost": scenario.session}
        take: Json = {"declared": scenario.digest, "outcome": outcome}
        if outcome is Outcome.UNREACHABLE:
            return take
        if scenario.copies > 1:
            launches = [self.transcript["results"].get(probe, {"error": True}) for probe in scenario.probes]
            return take | {"started": str(sum(not launch["error"] for launch in launches)), "returned": []}
        request = self.request(name) if name in self.transcript["requests"] else {}
        if scenario.is_brief:
            return take | {aspect: request[aspect] for aspect in ("model", "effort") if request}
        take |= self._returned(scenario)
        return take | request | self._calls(scenario) if request else take

    def _returned(self, scenario: Scenario) -> Json:
        """Return what the parent got back, and the built-in agents that a failed launch named."""
        result, notice = self.transcript["results"][scenario.name], self.transcript["notices"].get(scenario.name, "")
        found: Json = {}
        if scenario.parent != MAIN:
            # Whether a nested agent's parent is still there to hear of it is a race.
            found["returned"] = self._lines(result["text"])
        elif notice or not is_detached(result):
            found["returned"] = self._lines(f"{result['text']}\n{notice}")
        listed = re.search(r"Available agents: (.*)", result["text"])
        if listed and scenario.agent and NAME not in scenario.agent:
            found["agents"] = sorted(agent for agent in listed[1].split(", ") if PREFIX not in agent)
        return found

    def request(self, probe: str) -> Json:
        """Return what a probe's first request shows, by aspect."""
        request = self.transcript["requests"][probe]
        system = request.get("system") or []
        text = f"{text_of(system)}\n{text_of(request['messages'])}"
        marks = set(re.findall(rf"{mark('')}([\w-]+)", text))
        skills = {name for name in marks if name.startswith("skill-")}
        lifetimes = re.findall(r'"ttl": "(\w+)"', json.dumps([system, request["messages"]]))
        return {
            "model": request.get("model") or "",
            "effort": str((request.get("output_config") or {}).get("effort", "none")),
            "thinking": (request.get("thinking") or {}).get("type", "disabled"),
            "cache": max(lifetimes, default="default"),
            "marks": sorted(marks - skills),
            "skills": str(len(skills)),
            "tools": dict(sorted((self.transcript["tools"][n]["name"], self._tool(n)) for n in request["tools"])),
            # Which of our other agents it is told of depends on the order in which they started.
            "instructions": [line for line in self._lines(text) if "<name>" not in self.texts[line]],
        }

    def _calls(self, scenario: Scenario) -> Json:
        if not scenario.calls:
            return {}
        calls, errors = {}, []
        for number, call in enumerate(scenario.calls):
            name = scenario.call_id(number)
            if result := result_of(self.transcript, name):
                calls[call.does] = result
            if result is Result.FAILS:
                errors.append(self.transcript["results"][name]["text"])
        return {"calls": calls, "errors": self._lines("\n".join(errors))}

    def _tool(self, number: int) -> Json:
        if number not in self._tools:
            tool = self.transcript["tools"][number]
            schema = tool.get("input_schema", {}).get("properties", {})
            parameters = {name: self._digest(f"{name}: {json.dumps(schema[name])}") or "" for name in sorted(schema)}
            self._tools[number] = {"parameters": parameters, "description": self._lines(tool.get("description", ""))}
        return self._tools[number]

    def _lines(self, text: str) -> list[str]:
        return sorted(set(filter(None, map(self._digest, text.split("\n")))))

    def _digest(self, line: str) -> str | None:
        if line not in self._digests:
            plain = "" if _NOT_THE_RELEASES.search(line) else self._normalised(line)
            self._digests[line] = digest(plain) if re.search(r"\w", plain) else None
            self.texts[digest(plain)] = plain
        return self._digests[line]

    def _normalised(self, line: str) -> str:
        line = line.replace(self.transcript["folder"], "<scratch>").replace(self.release, "<version>")
        line = re.sub(r"( word){3,}.*", "", line[: 4 * _MAX_LINE])
        for expression, replacement in _VARYING:
            line = expression.sub(replacement, line)
        return tidy(line)[:_MAX_LINE]


def outcome_of(transcript: Json, probe: str, *, is_skill: bool) -> Outcome | None:
    """Tell how a launch went, in a session that got to its end. None if nothing that was seen shows it."""
    result, notice = transcript["results"].get(probe), transcript["notices"].get(probe, "")
    if result is None:
        return Outcome.UNREACHABLE
    if probe in transcript["requests"]:
        is_told_later = bool(notice) and ANSWER not in result["text"]
        return Outcome.BACKGROUND if is_told_later or is_detached(result) else Outcome.FOREGROUND
    if result["error"] and re.search(r"(?i)not found|unknown skill", result["text"]):
        return Outcome.SKIPPED
    if result["error"] or _FAILED.search(notice):
        return Outcome.REFUSED
    return Outcome.INLINE if is_skill and not is_detached(result) else None


def result_of(transcript: Json, call: str) -> Result | None:
    """Tell how a call went. None if it was never made."""
    result = transcript["results"].get(call)
    if call in transcript["asked"] or (result and DENIED in result["text"]):
        return Result.ASKS
    if result is None:
        return None
    return Result.FAILS if result["error"] else Result.WORKS
