"""Predicts a profile from the recordings and the page, offline. A value is right, or it is unknown."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from scrapers.release.scenarios import BUILT_IN_AGENTS
from service.agents.files.definition import Definition, Role
from service.agents.files.discovery import Location
from service.agents.files.inventory import Inventory, spelling
from service.agents.files.project import Project
from service.agents.profile.knowledge import Knowledge
from service.agents.profile.predicted.context import SkillFate, predict_context, skill_fates
from service.agents.profile.predicted.loading import Loading, predict_finding, predict_refusal
from service.agents.profile.predicted.models import predict_effort, predict_model, session_model
from service.agents.profile.predicted.running import predict_calls, predict_place
from service.agents.profile.predicted.setup import FORK, GENERAL_PURPOSE, Setup
from service.agents.profile.predicted.tools import predict_tools
from service.agents.profile.types import Aspect, Place, Profile, Reason, ToolFate
from service.agents.reliance import Reliance

LIMITS = ("nesting.max_depth", "limits.concurrent", "limits.per_session")
_BUILT_IN = {spelling(name): name for name in (*BUILT_IN_AGENTS, FORK)}
_IS_PRELOADED = {SkillFate.PRELOADED: True, SkillFate.ELSEWHERE: None}


def built_in_agent(name: str, project: Project) -> Definition:
    """Return a stand-in for the file that a built-in agent doesn't have."""
    return Definition(Location(Path(name), Path(), None), project=project)


def built_in_named(name: str) -> str | None:
    return _BUILT_IN.get(spelling(name))


def setup_of(reliance: Reliance, knowledge: Knowledge, inventory: Inventory) -> Setup:
    """Find out whose tools and mode a file runs with: its own, another agent's, or the main conversation's."""
    file = reliance.file
    if file.is_agent:
        is_built_in = not file.lines and not file.problem
        return Setup(file, reliance, knowledge, inventory, built_in_named(file.name) if is_built_in else None)
    name = (file.text("agent") or GENERAL_PURPOSE) if file.is_forked else file.project.main_agent
    agent = inventory.agent(name, file) if name else None
    is_bare_name = file.is_forked and agent and agent.location.plugin and ":" not in (name or "")
    if agent and not (is_bare_name and "Bash" in (knowledge.cell("tools", "plugin-skill-bare") or ())):
        return Setup(file, Reliance(agent, reliance.known_tools), knowledge, inventory)
    # A forked skill whose agent isn't found runs in the general-purpose one.
    built_in = (built_in_named(name or "") or GENERAL_PURPOSE) if file.is_forked else None
    return Setup(file, reliance, knowledge, inventory, built_in)


def predict(setup: Setup) -> Profile:
    """Predict a file's profile in an interactive session, and in a headless one where that differs."""
    finding, model = predict_finding(setup), predict_model(setup)
    effort = predict_effort(setup, model)
    fates, headless_fates = predict_tools(setup, session_model(setup).value)
    interactive, headless, where = predict_place(setup)
    context, given = predict_context(setup)
    shared = Profile(
        model=model.value,
        effort=effort.value,
        context=context,
        reasons={
            Aspect.MODEL: model.reason,
            Aspect.EFFORT: effort.reason,
            Aspect.TOOLS: Reason("Each tool has its own reason", _grounds_of_tools(setup)),
            Aspect.PLACE: where,
            Aspect.CONTEXT: given,
        },
        skills={name: _IS_PRELOADED.get(fate, False) for name, fate in skill_fates(setup).items()},
        limits={key: setup.rules.rules[key].value for key in LIMITS if key in setup.rules.rules},
    )
    profile = _in_place(shared, interactive, setup, finding, fates)
    if (headless, headless_fates) == (interactive, fates):
        return profile
    return replace(profile, headless=_in_place(shared, headless, setup, finding, headless_fates))


def _in_place(shared: Profile, place: Place, setup: Setup, finding: Loading, fates: list[ToolFate]) -> Profile:
    """Complete a profile with what depends on the type of session."""
    loading = finding
    if finding.loads and not setup.is_main and (refusal := predict_refusal(setup, fates, place.runs)):
        loading = refusal._replace(reason=Reason(refusal.reason.words, refusal.reason.grounds | finding.reason.grounds))
    calls, permitted = predict_calls(setup, {fate.tool for fate in fates if fate.kept_in(place.runs)})
    reasons = {Aspect.LOADS: loading.reason, **shared.reasons, Aspect.CALLS: permitted}
    own = replace(shared, loads=loading.loads, load_failure=loading.load_failure, reasons=reasons)
    return replace(own, tools=tuple(fates), place=place, calls=calls)


def _grounds_of_tools(setup: Setup) -> frozenset[str]:
    """Return the rules that can take any tool away or give it. Their members show which tool they are about."""
    grounds = {"tools.removed", "tools.removed_conditionally", "tools.default", "background.tools"}
    if setup.file.role is Role.TEAMMATE:
        grounds.add("tools.teammates_keep")
    if setup.built_in == FORK:
        grounds.add("forks.skip_tool_filters")
    return frozenset(grounds)
