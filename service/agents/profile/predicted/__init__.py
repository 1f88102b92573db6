"""Predicts a profile from the recordings and the page, offline. A value is right, or it is unknown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from scrapers.release.recording import Outcome, Result
from scrapers.release.scenarios import WRITE
from service.agents.files.inventory import GENERAL_PURPOSE, Inventory, built_in_named
from service.agents.profile.knowledge import Knowledge
from service.agents.profile.predicted.calls import bypass_refused_since, predict_calls, predict_own_call
from service.agents.profile.predicted.context import grounds_of_item, predict_context, skill_fates
from service.agents.profile.predicted.hooks import predict_firing
from service.agents.profile.predicted.loading import Loading, predict_finding, predict_refusal
from service.agents.profile.predicted.models import predict_effort, predict_model, resolve_for_subagent, session_model
from service.agents.profile.predicted.place import predict_place
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.predicted.tool_setup import ToolSetup
from service.agents.profile.predicted.tools import grounds_of_tools, predict_tools
from service.agents.profile.types import Launching, LoadFailureKind, Profile, Reason
from service.agents.reliance import Reliance
from service.agents.terms import Aspect
from service.settings.audit import SessionKind

_LIMITS = ("nesting.max_depth", "limits.concurrent", "limits.per_session")
# What only a recording shows. The rest of a profile follows from the rules, which the page has too.
_FROM_RECORDING = (Aspect.LOADS, Aspect.MODEL, Aspect.EFFORT, Aspect.CALLS, Aspect.HOOKS)


def setup_of(reliance: Reliance, knowledge: Knowledge, inventory: Inventory) -> Setup:
    """Find out whose tools and mode a file runs with: its own, another agent's, or the main conversation's."""
    file = reliance.file
    if file.is_agent:
        return Setup(file, reliance, knowledge, inventory, built_in_named(file.name) if file.is_built_in else None)
    name = (file.text("agent") or GENERAL_PURPOSE) if file.is_forked else file.project.main_agent
    agent = inventory.agent(name, file) if name else None
    is_bare_name = file.is_forked and agent and agent.location.plugin and ":" not in (name or "")
    if agent and not (is_bare_name and "Bash" in (knowledge.cell("tools", "plugin-skill-bare") or ())):
        return Setup(file, Reliance(agent, reliance.known_tools), knowledge, inventory)
    # A forked skill whose agent isn't found runs in the general-purpose one.
    built_in = (built_in_named(name or "") or GENERAL_PURPOSE) if file.is_forked else None
    return Setup(file, reliance, knowledge, inventory, built_in)


class Predictor:
    """Predicts one file's profiles. What is the same in every kind of session is worked out once."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._model = predict_model(setup)
        self._session_model = session_model(setup).value
        self._effort = predict_effort(setup, self._model)
        self._finding = predict_finding(setup)
        self._tool_setup = ToolSetup.of(setup)
        self._tools_reason = Reason("Each tool has its own reason", grounds_of_tools(setup))
        self._context, self._context_reason = predict_context(setup)
        self._skills = skill_fates(setup)
        self._bypass_refused_since = bypass_refused_since(setup)
        keys = setup.agent.file.fields | setup.file.fields
        self._frontmatter = {key: value for key in keys if (value := setup.field(key))}

    def predict(self, session: SessionKind, launched: Callable[[str], Profile]) -> Profile:
        """Predict the profile in one kind of session. `launched` gives that of an agent which the file starts."""
        setup, loading = self._setup, self._finding
        place, place_reason = predict_place(setup, session)
        fates = predict_tools(self._tool_setup, self._session_model, session)
        if loading.loads and not setup.is_main and (refusal := predict_refusal(setup, fates, place.runs)):
            grounds = refusal.reason.grounds | loading.reason.grounds
            loading = refusal._replace(reason=Reason(refusal.reason.words, grounds))
        calls, calls_reason = predict_calls(setup, fates, place.runs)
        return Profile(
            launching=_launching(setup, launched),
            session=session,
            is_main=setup.is_main,
            is_in_plugin=setup.file.location.plugin is not None,
            built_in=setup.built_in,
            frontmatter=self._frontmatter,
            loads=loading.loads,
            load_failure=loading.load_failure,
            model=self._model.value,
            effort=self._effort.value,
            tools=fates,
            place=place,
            calls=calls,
            own_call=partial(predict_own_call, setup, calls, calls_reason),
            hook=partial(predict_firing, setup, session),
            context=self._context,
            context_grounds=partial(grounds_of_item, setup),
            skills=self._skills,
            reasons={
                Aspect.LOADS: loading.reason,
                Aspect.MODEL: self._model.reason,
                Aspect.EFFORT: self._effort.reason,
                Aspect.TOOLS: self._tools_reason,
                Aspect.PLACE: place_reason,
                Aspect.CALLS: calls_reason,
                Aspect.CONTEXT: self._context_reason,
            },
            bypass_refused_since=self._bypass_refused_since,
            guessed=_borrowed(setup.knowledge, loading),
        )


def _borrowed(knowledge: Knowledge, loading: Loading) -> dict[Aspect, str]:
    """Return the aspects that rest on the recording of another release than was asked about, with that in words."""
    if not knowledge.is_borrowed:
        return {}
    borrowed = dict.fromkeys(_FROM_RECORDING, f"v{knowledge.basis.release} has no recording; `--measure` can tell")
    failure = loading.load_failure
    # No release loads a file that has no name, for one.
    if failure and not failure.since and failure.kind in {LoadFailureKind.SKIPPED, LoadFailureKind.DENIED}:
        del borrowed[Aspect.LOADS]
    return borrowed


def _launching(setup: Setup, launched: Callable[[str], Profile]) -> Launching:
    knowledge, rules = setup.knowledge, setup.rules.rules
    with_mode = (knowledge.cell("calls", "launch-mode") or {}).get(WRITE.does)
    with_id = knowledge.cell("outcome", "launch-id")
    return Launching(
        agent=launched,
        model=partial(resolve_for_subagent, setup=setup),
        limits={key: rules[key].value for key in _LIMITS if key in rules},
        # No recording has a subagent that ends its turn before its own subagent does.
        hears_later=True if setup.is_main and "background.results" in rules else None,
        takes_mode=None if with_mode is None else with_mode != Result.ASKS,
        ignores_mode_since=knowledge.since_in_words("launch-mode"),
        takes_model_id=None if with_id is None else with_id != Outcome.REFUSED,
        takes_bare_name=knowledge.runs("plugin-bare"),
        takes_bare_name_in_skill=knowledge.cell("tools", "plugin-skill-bare") == ["Read"],
    )
