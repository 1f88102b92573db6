"""Predicts the model and the effort in an agent's request."""

import re

from scrapers.release.recording import main_of
from scrapers.release.scenario import Session
from scrapers.release.scenarios import (
    ALIASES,
    EFFORTS,
    MODEL_IDS,
    OLDER_MODEL,
    SESSION_EFFORT,
    TRIED_EFFORTS,
    effort_scenario,
)
from scrapers.rules.rule import members
from scrapers.text.phrasing import series
from service.agents.files.claude_settings import EFFORT_LEVEL, SESSION_MODEL, SUBAGENT_MODEL, TARGETS
from service.agents.files.definition import Role
from service.agents.files.inventory import FORK
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.types import INHERIT, Choice, Reason, family_of
from storage.grounds import DEFAULT_MODEL, Case, Column, Ground, RulePart

FORCED_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"

# The settings whose effect is predicted, or that have none on subagents.
_UNDERSTOOD = {
    *("model", "effortLevel", "fallbackModel", "showThinkingSummaries", "ANTHROPIC_SMALL_FAST_MODEL"),
    *(SESSION_MODEL, SUBAGENT_MODEL, FORCED_MODEL, EFFORT_LEVEL, *TARGETS.values()),
}
_TOUCHES_MODEL = re.compile(r"(?i)model")
_TOUCHES_EFFORT = re.compile(r"(?i)effort|thinking|betas|ultracode")
# The rule on the default effort is read from a session of this family.
_RECORDED_FAMILY = Session().model
_DEFAULT_SESSION = main_of("no-model")


def predict_model(setup: Setup) -> Choice:
    """Predict the model's id, for a launch that names none."""
    session = session_model(setup)
    if setup.is_main or setup.built_in == FORK:
        return session
    written = _written_model(setup, session)
    if written.value is None:
        return written
    if written.value.lower() == INHERIT:
        return session.because(f"The main conversation's. {written.reason.words}", *written.reason.grounds)
    return resolve_for_subagent(written.value, setup).because(written.reason.words, *written.reason.grounds)


def session_model(setup: Setup) -> Choice:
    """Predict the model of the main conversation."""
    project = setup.project
    if unknown := project.needs_rehearsal_for + _not_understood(setup, _TOUCHES_MODEL):
        return _needs_rehearsal(unknown)
    given = project.variables.get(SESSION_MODEL) or project.text("model")
    if (main_agents := _main_agents_field(setup, "model")) not in {"", INHERIT}:
        if given and given != main_agents:
            return _needs_rehearsal(["`agent` beside `model`"])
        given = main_agents
    if given and given != "default":
        return _resolve(given, setup).because(f"The session is set to `{given}`")
    default = setup.knowledge.cell("model", _DEFAULT_SESSION)
    alias = default and family_of(default)
    if not alias or setup.knowledge.cell("model", f"model-{alias}") != default:
        return _unrecorded("what a session with no `model` gets", DEFAULT_MODEL)
    return _resolve(alias, setup).because(f"What `{alias}` means, as no `model` is set", DEFAULT_MODEL)


def resolve_for_subagent(written: str, setup: Setup) -> Choice:
    """Predict the id that a subagent's alias or id stands for. An alias of the session's family means its model."""
    session, own = session_model(setup), _resolve(written, setup)
    if session.value is None:
        is_set_apart = setup.project.needs_rehearsal_for or _not_understood(setup, _TOUCHES_MODEL)
        return session if is_set_apart else own
    if family_of(session.value) != written.lower() or own.value == session.value:
        return own
    tried = setup.knowledge.cell("model", "same-family")
    if tried is None or TARGETS[written.lower()] in setup.project.variables:
        return _unrecorded("what an alias of the session's own family means")
    return (session if tried == OLDER_MODEL else own).because("", _model_of("same-family"))


def _resolve(written: str, setup: Setup) -> Choice:
    name, knowledge = written.partition("[")[0], setup.knowledge
    if (alias := name.lower()) in TARGETS:
        if TARGETS[alias] in setup.project.variables:
            return Choice(setup.project.variables[TARGETS[alias]].partition("[")[0], Reason(""))
        targets = setup.rules.value("model.targets")
        if isinstance(targets, dict) and alias in targets and (name == alias or _is_case_ignored(setup)):
            return Choice(targets[alias], Reason("", frozenset({RulePart("model.targets", alias)})))
        return _unrecorded(f"what `{alias}` means")
    if knowledge.cell("model", "model-nonesuch") != "nonesuch":
        return _unrecorded("that this release takes a model's full id")
    scenario = effort_scenario(name, "default")
    if recorded := knowledge.cell("model", scenario):
        return Choice(recorded, Reason("", frozenset({_model_of(scenario)})))
    # A bare word may be an alias that was never tried, and an old id of Claude's may be replaced by a newer one.
    if name in knowledge.known_models or (re.search(r"[-./]", name) and not family_of(name)):
        return Choice(name, Reason("", frozenset({_model_of("model-nonesuch")})))
    return _unrecorded("what that name means")


def _is_case_ignored(setup: Setup) -> bool:
    return bool(setup.knowledge.cell("model", "model-capital") == setup.knowledge.cell("model", "model-sonnet"))


def _written_model(setup: Setup, session: Choice) -> Choice:
    """Return the alias, id or `inherit` in the source that decides."""
    project, knowledge = setup.project, setup.knowledge
    variable = project.variables.get(SUBAGENT_MODEL, INHERIT)
    variable = "" if variable == INHERIT else variable
    if variable and knowledge.cell("model", "variable") in ALIASES:
        return _unrecorded(f"that this release looks up an alias in {SUBAGENT_MODEL}")
    is_forcible = knowledge.cell("model", "forced") != knowledge.cell("model", "frontmatter-or-variable")
    forcing = (_model_of("forced"),) if project.switch(FORCED_MODEL) else ()
    if forcing and is_forcible:
        if setup.is_specialist and not variable:
            return _unrecorded("what a built-in agent is forced to")
        return _because(variable or INHERIT, "It is forced by the project's settings", *forcing)
    own = setup.field("model")
    if setup.is_specialist and not own:
        return _of_built_in(setup, variable, session)
    if own and variable:
        rule = RulePart("model.resolution_order")
        order = [source for source in members(setup.rules.value(rule.rule)) if source in {"frontmatter", "environment"}]
        if len(order) < 2:
            return _unrecorded(f"whether `model` beats {SUBAGENT_MODEL}")
        if order[0] == "frontmatter":
            return _because(own, f"Its `model`, `{own}`, beats {SUBAGENT_MODEL}", rule, *forcing)
        return _because(variable, f"{SUBAGENT_MODEL} in the settings beats its `model`", rule, *forcing)
    if own:
        return _because(own, f"Its `model` is `{own}`", *forcing)
    if variable:
        return _because(variable, f"{SUBAGENT_MODEL} in the settings is `{variable}`", _model_of("variable"))
    return _by_rule(setup, "model.default")


def _of_built_in(setup: Setup, variable: str, session: Choice) -> Choice:
    """Return the alias or `inherit` that a built-in agent runs on."""
    name, knowledge = setup.built_in, setup.knowledge
    grounds = [_model_of(f"variable-{name}")] if variable else []
    if variable:
        tried = knowledge.cell("model", grounds[0].scenario)
        if tried is None or (name == "Explore" and setup.rules.value("model.explore") == family_of(tried)):
            return _unrecorded(f"whether {name} takes {SUBAGENT_MODEL}")
        if tried == knowledge.cell("model", "variable"):
            return _because(variable, f"{SUBAGENT_MODEL} in the settings is `{variable}`", *grounds)
    if name != "Explore":
        is_inherited = knowledge.cell("model", name or "") == knowledge.cell("model", main_of("sdk"))
        return _because(INHERIT, "It names no model", *grounds) if is_inherited else _unrecorded(f"{name}'s model")
    default = _by_rule(setup, "model.explore")
    scenario = f"on-{family_of(session.value or '')}-Explore"
    tried = family_of(knowledge.cell("model", scenario) or "")
    if default.value == INHERIT and tried and tried != family_of(session.value or ""):
        words = "Explore doesn't take this session's model"
        return _because(tried, words, _model_of(scenario), RulePart("model.explore"), *grounds)
    return default.because(default.reason.words, *grounds)


def _by_rule(setup: Setup, key: str) -> Choice:
    value = setup.rules.value(key)
    if value is None:
        return _unrecorded("the default model", RulePart(key))
    return _because(str(value), "It names no model", RulePart(key))


def _model_of(scenario: str) -> Case:
    return Case(Column.MODEL, scenario)


def predict_effort(setup: Setup, model: Choice) -> Choice:
    """Predict the effort, which each model has its own default for, and may cap or ignore."""
    if model.value is None:
        return Choice(None, Reason(f"It depends on the model. {model.reason.words}"))
    if unknown := _not_understood(setup, _TOUCHES_EFFORT):
        return _needs_rehearsal(unknown)
    knowledge, file = setup.knowledge, setup.file
    if file.role is Role.TEAMMATE and file.text("effort"):
        return Choice(None, Reason("No recording shows whether a teammate takes its `effort`"))
    if file.is_forked and file.text("effort") and knowledge.cell("effort", "skill-effort") != SESSION_EFFORT:
        return _unrecorded("that this release takes a skill's `effort`")
    columns = {knowledge.cell("model", effort_scenario(name, "default")): name for name in (*ALIASES, *MODEL_IDS)}
    column = columns.get(model.value)
    if column is None:
        return _unrecorded(f"the effort of {model.value}")
    source, level, words = _asked_effort(setup)
    if source == "frontmatter":
        source = level if level in TRIED_EFFORTS else SESSION_EFFORT
    scenario = effort_scenario(column, source)
    grounds = model.reason.grounds | {Case(Column.EFFORT, scenario)}
    if source == "settings":
        grounds |= {RulePart("model.inherits_effort")}
    if source == "default" and family_of(model.value) == _RECORDED_FAMILY:
        grounds |= {RulePart("model.effort")}
    sent = knowledge.cell("effort", scenario)
    if sent is None or level not in {"", *EFFORTS} or (source == "settings" and level == "max"):
        return _unrecorded("what that level of effort gives")
    is_ignored = sent != SESSION_EFFORT
    if not level or source == level or is_ignored:
        return Choice(sent, Reason(_effort_in_words(sent, level, words), grounds))
    if level in TRIED_EFFORTS[1:] and knowledge.cell("effort", effort_scenario(column, level)) != level:
        return _unrecorded(f"whether {model.value} takes {level} effort from the settings")
    return Choice(level, Reason(words, grounds))


def _asked_effort(setup: Setup) -> tuple[str, str, str]:
    """Return the source that decides the effort, the level that it asks for, and that in words."""
    own = setup.field("effort")
    if level := setup.project.variables.get(EFFORT_LEVEL):
        return "variable", level, f"From {EFFORT_LEVEL} in the settings{', which beats `effort`' if own else ''}"
    if own:
        return "frontmatter", own, "From `effort`"
    if _main_agents_field(setup, "effort"):
        return "settings", "the main agent's", ""
    if level := setup.project.text("effortLevel"):
        return "settings", level, "From `effortLevel` in the settings"
    return "default", "", "The model's default"


def _effort_in_words(sent: str, level: str, source: str) -> str:
    if sent == "none":
        return "None is sent for this model"
    return source if level in {"", sent} else f"On this model, the release doesn't send the {level} that is asked for"


def _main_agents_field(setup: Setup, key: str) -> str:
    """Return a field of the agent that runs as the main conversation, if there is one."""
    if setup.is_main and setup.file.is_agent:
        return setup.file.text(key)
    name = setup.project.main_agent
    agent = setup.inventory.agent(name, setup.file) if name else None
    return agent.text(key) if agent else ""


def _not_understood(setup: Setup, touches: re.Pattern[str]) -> list[str]:
    """Return the settings that could touch a field, and whose effect is not predicted."""
    project = setup.project
    keys = [key for key, value in project.settings.items() if (key, value) != ("alwaysThinkingEnabled", True)]
    names = [name for name in (*keys, *project.variables) if name not in _UNDERSTOOD] + project.left_out
    return [name for name in names if touches.search(name) and name not in project.needs_rehearsal_for]


def _because(value: str, words: str, *grounds: Ground) -> Choice:
    return Choice(value, Reason(words, frozenset(grounds)))


def _needs_rehearsal(settings: list[str]) -> Choice:
    return Choice(None, Reason(f"With {series(settings)} in the settings, only `--measure` can tell"))


def _unrecorded(what: str, *grounds: Ground) -> Choice:
    return Choice(None, Reason(f"No recording shows {what}; `--measure` can tell", frozenset(grounds)))
