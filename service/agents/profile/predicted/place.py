"""Predicts where an agent runs."""

from scrapers.release.recording import Outcome
from scrapers.rules import RULES
from service.agents.files.project import boolean_in
from service.agents.profile.predicted.setup import FORK_MODE, Setup
from service.agents.profile.types import BACKGROUND, FOREGROUND, Place, Reason
from service.settings.audit import SessionKind
from storage.grounds import Case, Column, Grounds, RulePart


def predict_place(setup: Setup, session: SessionKind) -> tuple[Place, Reason]:
    """Predict where it runs."""
    if setup.is_main:
        return Place(FOREGROUND), Reason("As the main conversation")
    if not setup.has_background:
        words = "In the foreground: the project's settings turn background runs off"
        return Place(FOREGROUND, can_wait=True), Reason(words)
    interactive, headless, reason = _of_skill(setup) if setup.file.is_forked else _of_agent(setup)
    if session is SessionKind.INTERACTIVE:
        return _with_details(interactive, setup), reason
    words = reason.words if headless == interactive else headless.in_words
    scenarios = ["skill"] if setup.file.is_forked else ["default", "foreground"]
    # A rule's change stands for a headless session too, where the same release moved both.
    return _with_details(headless, setup), Reason(words, reason.grounds | _outcomes_of(*scenarios))


def _of_agent(setup: Setup) -> tuple[Place, Place, Reason]:
    """Predict an agent's place in an interactive session and in a headless one."""
    rules, cell = setup.rules, setup.knowledge.cell
    if setup.field("background").lower() == "true" and cell("outcome", "background-on") != Outcome.FOREGROUND:
        place = Place(BACKGROUND, can_wait=False)
        return place, place, Reason("Always in the background", _outcomes_of("background-on"))
    default, can_wait = rules.value("background.default"), rules.value("background.can_wait")
    interactive = Place(None if default is None else str(default), None if can_wait is None else bool(can_wait))
    headless = Place(_recorded_place(setup, "default"), _is_foreground(setup, "foreground"))
    words = [RULES["background.default"].state(default) if default else "Nothing says where subagents run"]
    if can_wait is False:
        words.append(RULES["background.can_wait"].state(can_wait))
    grounds = frozenset({RulePart("background.default"), RulePart("background.can_wait")})
    if boolean_in(setup.field("background")):
        # Only `true` was tried.
        interactive, headless = Place(), Place()
    elif setup.project.switch(FORK_MODE):
        headless = interactive
    return interactive, headless, Reason(". ".join(words), grounds)


def _of_skill(setup: Setup) -> tuple[Place, Place, Reason]:
    """Predict a forked skill's place. Its caller can wait for it only if it runs in the foreground."""
    rule, written = "forks.skills_in_background", setup.file.text("background")
    if boolean_in(written) is False:
        scenario = "skill-waited-interactive" if written.lower() == "false" else "skill-no-interactive"
        runs = _recorded_place(setup, scenario) or (FOREGROUND if written.lower() == "false" else None)
        words, grounds = "Its `background` keeps it in the foreground", _outcomes_of(scenario)
    else:
        in_background = setup.rules.value(rule)
        runs = None
        if in_background is not None:
            runs = BACKGROUND if in_background else FOREGROUND
        words = "Nothing says where forked skills run" if runs is None else RULES[rule].state(bool(in_background))
        grounds = frozenset({RulePart(rule)})
    headless = _recorded_place(setup, "skill")
    places = [Place(place, None if place is None else place == FOREGROUND) for place in (runs, headless)]
    return places[0], places[1], Reason(words, grounds)


def _outcomes_of(*scenarios: str) -> Grounds:
    return frozenset(Case(Column.OUTCOME, scenario) for scenario in scenarios)


def _recorded_place(setup: Setup, scenario: str) -> str | None:
    return str(setup.knowledge.cell("outcome", scenario)) if setup.knowledge.runs(scenario) else None


def _is_foreground(setup: Setup, scenario: str) -> bool | None:
    place = _recorded_place(setup, scenario)
    return None if place is None else place == FOREGROUND


def _with_details(place: Place, setup: Setup) -> Place:
    if place.runs == FOREGROUND:
        return place
    prompts, result = (setup.rules.value(f"background.{key}") for key in ("permission_prompts", "results"))
    return Place(place.runs, place.can_wait, str(prompts) if prompts else None, str(result) if result else None)
