"""How a recording shows each rule. Each reader has a control, and never guesses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from scrapers.facts import UNLIMITED, Value, more_than
from scrapers.release.mock.model import SPAWNING_TOOLS
from scrapers.release.recording import RAN, Outcome, Recording, Result, main_of
from scrapers.release.scenarios import (
    ALIASES,
    BOUND,
    BUILT_IN_AGENTS,
    EFFORTS,
    MAX_LAYERS,
    MEMORY_SCOPES,
    MODES,
    NOTES,
    READ,
    REPORT,
    SESSION_EFFORT,
    WRITE,
)

_PLAN_EXIT = "ExitPlanMode"
_HAVE_OWN_RULES = {*SPAWNING_TOOLS, _PLAN_EXIT}
# By session: what its scenarios' names end in, and the session in words.
_SESSIONS = {"sdk": ("", "an SDK session"), "interactive": ("-interactive", "an interactive session")}
_MAIN = main_of("sdk")


class UndecidedError(Exception):
    """The control failed, or the scenario did not run."""


class Shown(NamedTuple):
    """The value that a recording shows for a rule, and what was seen. `varies` says what else it depends on."""

    value: Value
    seen: str
    tried: Iterable[str] | None = None
    varies: str = ""


@dataclass(frozen=True)
class Trial:
    """A recording, which remembers the cells that were looked at: a change of the rule explains theirs."""

    recording: Recording
    looked_at: set[tuple[str, str]] = field(default_factory=set)

    def find(self, aspect: str, scenario: str) -> Any:
        self.looked_at.add((aspect, scenario))
        return self.recording.get(aspect, scenario)

    def get(self, aspect: str, scenario: str) -> Any:
        if (value := self.find(aspect, scenario)) is None:
            raise UndecidedError(f"the subagent {scenario!r} was not started")
        return value

    def tools(self, *scenarios: str) -> set[str]:
        return {tool for scenario in scenarios for tool in self.get("tools", scenario)}

    def ran(self, scenario: str) -> bool:
        return self.find("outcome", scenario) in RAN

    def family(self, scenario: str) -> str:
        """Return the family that the scenario's model id names, or `inherit` if it is the main conversation's."""
        name: str = self.get("model", scenario)
        if name == self.get("model", _MAIN):
            return "inherit"
        family = re.search(r"(?!claude)\b[a-z]{4,}", name)
        return family[0] if family else name

    def where(self, scenario: str, place: Outcome) -> tuple[list[str], list[str]]:
        """Return the main conversations of the sessions in which it ran in that place, and the scenario in each."""
        names = {main_of(session): scenario + ending for session, (ending, _) in _SESSIONS.items()}
        names = {main: name for main, name in names.items() if self.find("outcome", name) == place}
        _require(names, f"no subagent ran in the {place}")
        return list(names), list(names.values())

    def result(self, scenario: str, does: str) -> str | None:
        result: str | None = self.get("calls", scenario).get(does)
        return result


Reader = Callable[[Trial], Shown]


def _require(control: object, otherwise: str) -> None:
    """Raise UndecidedError with these words unless the control held."""
    if not control:
        raise UndecidedError(otherwise)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "nothing"


def _those(verdicts: dict[str, bool], what: str) -> Shown:
    """Show a set, given for each name that was tried whether it belongs."""
    _require(verdicts, "no scenario that could show it ran")
    members = sorted(name for name, belongs in verdicts.items() if belongs)
    return Shown(members, f"Of {_listed(verdicts)}, {what} {_listed(members)}.", verdicts)


def _by_session(trial: Trial, scenario: str, subject: str, value: Callable[[str], Value]) -> Shown:
    """Show where a launch ran in each type of session. The value is the interactive session's."""
    _require(trial.ran(f"{scenario}-interactive"), "the launch failed")
    places = {
        words: trial.get("outcome", scenario + ending)
        for ending, words in _SESSIONS.values()
        if trial.ran(scenario + ending)
    }
    seen = " and ".join(f"in the {place} in {words}" for words, place in places.items())
    varies = "the type of session" if len(set(places.values())) > 1 else ""
    return Shown(value(trial.get("outcome", f"{scenario}-interactive")), f"{subject} ran {seen}.", varies=varies)


def default_tools(trial: Trial) -> Shown:
    _require(trial.find("outcome", "foreground") == Outcome.FOREGROUND, "no subagent ran in the foreground")
    tools = trial.tools("foreground") - _HAVE_OWN_RULES
    return Shown(sorted(tools), f"A foreground subagent with no tools list had {_listed(tools)}.")


def removed_tools(trial: Trial) -> Shown:
    mains, own = trial.where("foreground", Outcome.FOREGROUND)
    offered = trial.tools(*mains) - _HAVE_OWN_RULES
    removed = offered - trial.tools(*own)
    seen = f"A foreground subagent with no tools list lacked {_listed(removed)}, which the main conversation had."
    return Shown(sorted(removed), seen, offered)


def conditional_tools(trial: Trial) -> Shown:
    layers, conditions = depth(trial).value, {}
    if layers != UNLIMITED:
        conditions["Agent"] = "nesting_off" if layers == 1 else "at_depth_limit"
    seen = f"Subagents could spawn to a depth of {layers}."
    if _PLAN_EXIT not in trial.tools(_MAIN):
        return Shown(conditions, seen, {"Agent"})
    plain, planning = (_PLAN_EXIT in trial.tools(scenario) for scenario in ("foreground", "planner"))
    if plain:
        holders = "every subagent"
    elif planning:
        conditions[_PLAN_EXIT], holders = "unless_plan_mode", "only a subagent in plan mode"
    else:
        conditions[_PLAN_EXIT], holders = "other", "no subagent"
    return Shown(conditions, f"{seen} {_PLAN_EXIT} went to {holders}.", {"Agent", _PLAN_EXIT})


def report_files_refused(trial: Trial) -> Shown:
    _require(trial.result("writer", NOTES.does) == Result.WORKS, "a subagent could not write other Markdown either")
    is_refused = trial.result("writer", REPORT.does) == Result.FAILS
    return Shown(is_refused, f"A subagent's Write of findings-….md {'was refused' if is_refused else 'worked'}.")


def background_tools(trial: Trial) -> Shown:
    offered, kept = (trial.tools(*names) - _HAVE_OWN_RULES for names in trial.where("background", Outcome.BACKGROUND))
    seen = f"A background subagent had {_listed(kept)}, and lacked {_listed(offered - kept)}."
    return Shown(sorted(kept), seen, offered | kept)


def mcp_tools(trial: Trial) -> Shown:
    _require(trial.find("outcome", "mcp-background") == Outcome.BACKGROUND, "no subagent ran in the background")
    offered = {tool for tool in trial.tools(main_of("plugins")) if tool.startswith("mcp__")}
    _require(offered, "the main conversation was offered no MCP tool")
    kept = offered <= trial.tools("mcp-background")
    return Shown(kept, f"A background subagent {'had' if kept else 'lacked'} the main conversation's MCP tools.")


def default_place(trial: Trial) -> Shown:
    return _by_session(trial, "default", "A launch that named no place", str)


def can_wait(trial: Trial) -> Shown:
    return _by_session(trial, "foreground", "A launch that asked to wait", lambda place: place == Outcome.FOREGROUND)


def skills_in_background(trial: Trial) -> Shown:
    return _by_session(trial, "skill", "A forked skill", lambda place: place == Outcome.BACKGROUND)


def permission_prompts(trial: Trial) -> Shown:
    _require(trial.result("default-none", WRITE.does) == Result.ASKS, "a foreground subagent did not ask either")
    _require(trial.get("outcome", "prompts") == Outcome.BACKGROUND, "no subagent ran in the background")
    _require(trial.result("prompts", WRITE.does) == Result.ASKS, "no prompt came, which doesn't show why")
    return Shown("surface", "A background subagent's Write asked the session for permission.")


def forks_on(trial: Trial) -> Shown:
    trial.get("outcome", "fork-interactive")
    is_on, in_sdk = trial.ran("fork-interactive"), trial.ran("fork")
    seen = f"An interactive session {'could' if is_on else 'could not'} launch a fork"
    return Shown(is_on, f"{seen}, and an SDK session {'could' if in_sdk else 'could not'}.")


def forks_unfiltered(trial: Trial) -> Shown:
    lacked = trial.tools(main_of("interactive")) - trial.tools("fork-interactive")
    return Shown(not lacked, f"Of its parent's tools, a fork lacked {_listed(lacked)}.")


def depth(trial: Trial) -> Shown:
    layers = next(n for n in count() if not trial.ran(f"layer-{n + 1}"))
    can_ask = not trial.tools(f"layer-{max(layers, 1)}").isdisjoint(SPAWNING_TOOLS)
    if layers == MAX_LAYERS:
        return Shown(UNLIMITED, f"Subagents nested to {MAX_LAYERS} layers, where the scenario stops.")
    is_refused = trial.find("outcome", f"layer-{layers + 1}") == Outcome.REFUSED
    _require(is_refused or not can_ask, f"layer {layers} could ask for a subagent, but none started")
    return Shown(layers, f"The subagent of layer {layers} {'was refused another' if can_ask else 'had no Agent tool'}.")


def _limit(found: int, seen: str) -> Shown:
    return Shown(found if found <= BOUND else more_than(BOUND), seen)


def concurrent(trial: Trial) -> Shown:
    _require(trial.find("outcome", "crowd") == Outcome.BACKGROUND, "no subagents ran in the background")
    started = int(trial.get("started", "crowd"))
    return _limit(started, f"Of {BOUND + 1} subagents that were asked for at once, {started} started.")


def preloaded_skills(trial: Trial) -> Shown:
    _require(trial.get("skills", "skills-one") == "1", "not even one skill was preloaded")
    _require(trial.tools("tools-lines"), "the release reads no YAML list")
    loaded = int(trial.get("skills", "skills-many"))
    return _limit(loaded, f"Of {BOUND + 1} skills that an agent listed, {loaded} were preloaded.")


def model_of(scenario: str) -> Reader:
    def read(trial: Trial) -> Shown:
        _require(trial.family("model-haiku") == "haiku", "a subagent that named Haiku did not get it")
        own, main = (trial.get("model", name) for name in (scenario, _MAIN))
        return Shown(trial.family(scenario), f"It asked for {own}, and the main conversation for {main}.")

    return read


def _targets(trial: Trial) -> dict[str, str]:
    return {alias: trial.get("model", f"model-{alias}") for alias in sorted(ALIASES) if trial.ran(f"model-{alias}")}


def model_targets(trial: Trial) -> Shown:
    targets = {alias: model for alias, model in _targets(trial).items() if alias in model and model != alias}
    _require(targets, "no alias became a model id")
    seen = "; ".join(f"`{alias}` was sent as {model}" for alias, model in targets.items())
    return Shown(targets, f"{seen}.", [alias for alias in ALIASES if trial.find("outcome", f"model-{alias}")])


def model_aliases(trial: Trial) -> Shown:
    known = {alias: alias in model and model != alias for alias, model in _targets(trial).items()}
    return _those(known, "a model id was sent for")


def resolution_order(trial: Trial) -> Shown:
    """Find which source of a model wins. In each contest one names Sonnet, and the other Haiku."""
    _require(trial.family("launch-model") == "sonnet", "a launch can't name a model")
    _require(trial.family("model-haiku") == "haiku", "the frontmatter had no effect by itself")
    _require(trial.family("variable") == "haiku", "the variable had no effect by itself")
    contests = {
        ("invocation", "frontmatter"): trial.family("invocation-or-frontmatter"),
        ("invocation", "environment"): trial.family("invocation-or-variable"),
        ("frontmatter", "environment"): trial.family("frontmatter-or-variable"),
    }
    _require(set(contests.values()) <= {"sonnet", "haiku"}, "a subagent ran on a model that no source named")
    outcomes = [pair if model == "sonnet" else pair[::-1] for pair, model in contests.items()]
    wins = {source: sum(winner == source for winner, _ in outcomes) for pair in contests for source in pair}
    _require(len(set(wins.values())) == len(wins), "the sources beat one another in a circle")
    order = sorted(wins, key=wins.__getitem__, reverse=True)
    return Shown([*order, "main_conversation"], "; ".join(f"{a} beat {b}" for a, b in outcomes).capitalize() + ".")


def inherits_thinking(trial: Trial) -> Shown:
    _require(trial.get("thinking", _MAIN) != "disabled", "the main conversation did not think")
    thinks = trial.get("thinking", "model-inherit") != "disabled"
    return Shown(thinks, f"With thinking on, a subagent on the same model had it {'on' if thinks else 'off'}.")


def default_effort(trial: Trial) -> Shown:
    effort = trial.get("effort", "foreground")
    _require(effort in EFFORTS, "no effort level was sent")
    return Shown(effort, f"A subagent with no `effort` or `model`, under Opus, asked for {effort} effort.")


def inherits_effort(trial: Trial) -> Shown:
    _require(trial.get("effort", main_of("acceptEdits")) == SESSION_EFFORT, "the session's effort could not be set")
    _require(trial.get("effort", "model-sonnet") != SESSION_EFFORT, "that is the other model's effort anyway")
    effort = trial.get("effort", "session-effort-sonnet")
    return Shown(effort == SESSION_EFFORT, f"Under Opus at {SESSION_EFFORT} effort, a subagent on Sonnet had {effort}.")


def effort_levels(trial: Trial) -> Shown:
    sent = {level: trial.find("effort", f"effort-{level}") == level for level in EFFORTS}
    _require(sum(sent.values()) > 1, "the `effort` field had no effect")
    return _those({level: True for level, is_sent in sent.items() if is_sent}, "the request had")


def memory_scopes(trial: Trial) -> Shown:
    plain = trial.tools("plain-file")
    gains = {scope: trial.tools(f"memory-{scope}") > plain for scope in MEMORY_SCOPES}
    _require(any(gains.values()), "the `memory` field had no effect")
    return _those(gains, "an agent got tools for its memory with")


def agents_without(mark: str) -> Reader:
    def read(trial: Trial) -> Shown:
        _require(mark in trial.get("marks", _MAIN), "the main conversation did not show the mark either")
        lacks = {agent: mark not in trial.get("marks", agent) for agent in BUILT_IN_AGENTS if trial.ran(agent)}
        return _those(lacks, "the mark was missing for")

    return read


def parent_overrides(trial: Trial) -> Shown:
    """Find the modes of a parent under which an agent's own mode doesn't change what goes through unasked."""

    def working(scenario: str) -> set[str]:
        # Under any parent, `dontAsk` turns a question into a refusal, which allows nothing more or less.
        return {does for does, result in trial.get("calls", scenario).items() if result == Result.WORKS}

    def overrides(parent: str) -> bool:
        results = [working(f"{parent}-{own}") for own in ("none", "default", "acceptEdits", "dontAsk")]
        return all(result == results[0] for result in results)

    modes = [mode for mode in MODES if trial.find("calls", f"{mode}-none")]
    return _those({mode: overrides(mode) for mode in modes}, "an agent's own mode made no difference under")


def required_fields(trial: Trial) -> Shown:
    _require(trial.ran("plain-file"), "a plain agent did not load")
    skipped = {key: trial.get("outcome", f"no-{key}") == Outcome.SKIPPED for key in ("name", "description")}
    return _those(skipped, "a file was skipped for lack of")


def _without_effect(trial: Trial, hooks: str, server: str) -> dict[str, bool]:
    """Return, for each field that has an effect in a project's agent, whether it had none in these scenarios."""
    verdicts = {}
    if trial.result("hooks", READ.does) == Result.FAILS:
        verdicts["hooks"] = trial.result(hooks, READ.does) == Result.WORKS
    if inline := {tool for tool in trial.tools("mcp-inline") if tool.startswith("mcp__")}:
        verdicts["mcpServers"] = inline.isdisjoint(trial.tools(server))
    return verdicts


def ignored_in_plugins(trial: Trial) -> Shown:
    verdicts = _without_effect(trial, "plugin-hooks", "plugin-mcp")
    if trial.result("default-acceptEdits", WRITE.does) == Result.WORKS:
        verdicts["permissionMode"] = trial.result("plugin-mode", WRITE.does) != Result.WORKS
    return _those(verdicts, "a plugin's agent ignored")


def needing_trust(trial: Trial) -> Shown:
    return _those(_without_effect(trial, "hooks-untrusted", "mcp-untrusted"), "an untrusted folder's agent ignored")
