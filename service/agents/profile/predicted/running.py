"""Predicts where an agent runs, and how its calls go."""

import re

from scrapers.release.recording import Outcome, Result
from scrapers.release.scenarios import RUN, WRITE
from scrapers.rules import RULES
from scrapers.rules.rule import members
from service.agents.files.claude_settings import RULE_LISTS, Scope
from service.agents.files.project import boolean_in
from service.agents.profile.predicted.setup import FORK_MODE, Setup
from service.agents.profile.types import BACKGROUND, FOREGROUND, Action, Place, Reason

BYPASS = "bypassPermissions"
MODE_ALIASES = {"manual": "default"}

# Permission rules that could decide any write, or any command.
_DECIDES = {
    Action.WRITE: re.compile(r"(?:Edit|Write)(?:\([./~]*\*.*)?"),
    Action.COMMAND: re.compile(r"Bash(?:\((?:\*|git[: ]\*|git config).*)?"),
}
_TOOLS = {Action.WRITE: ("Write", "Edit"), Action.COMMAND: ("Bash",)}


def predict_place(setup: Setup) -> tuple[Place, Place, Reason]:
    """Predict where it runs in an interactive session and in a headless one."""
    if setup.is_main:
        return Place(FOREGROUND), Place(FOREGROUND), Reason("As the main conversation")
    if not setup.has_background:
        place = Place(FOREGROUND, can_wait=True)
        return place, place, Reason("In the foreground: the project's settings turn background runs off")
    interactive, headless, reason = _of_skill(setup) if setup.file.is_forked else _of_agent(setup)
    grounds = reason.grounds | {"background.permission_prompts", "background.results"}
    return _with_details(interactive, setup), _with_details(headless, setup), Reason(reason.words, grounds)


def _of_agent(setup: Setup) -> tuple[Place, Place, Reason]:
    """Predict an agent's place in an interactive session and in a headless one."""
    rules, cell = setup.rules, setup.knowledge.cell
    if setup.field("background").lower() == "true" and cell("outcome", "background-on") != Outcome.FOREGROUND:
        place = Place(BACKGROUND, can_wait=False)
        return place, place, Reason("Always in the background", frozenset({"background-on"}))
    default, can_wait = rules.value("background.default"), rules.value("background.can_wait")
    interactive = Place(None if default is None else str(default), None if can_wait is None else bool(can_wait))
    headless = Place(_recorded_place(setup, "default"), _is_foreground(setup, "foreground"))
    words = [RULES["background.default"].state(default) if default else "Nothing says where subagents run"]
    if can_wait is False:
        words.append(RULES["background.can_wait"].state(can_wait))
    grounds = frozenset({"background.default", "background.can_wait", "default", "foreground"})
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
        words, grounds = "Its `background` keeps it in the foreground", frozenset({scenario})
    else:
        in_background = setup.rules.value(rule)
        runs = None
        if in_background is not None:
            runs = BACKGROUND if in_background else FOREGROUND
        words = "Nothing says where forked skills run" if runs is None else RULES[rule].state(bool(in_background))
        grounds = frozenset({rule, "skill"})
    headless = _recorded_place(setup, "skill")
    places = [Place(place, None if place is None else place == FOREGROUND) for place in (runs, headless)]
    return places[0], places[1], Reason(words, grounds)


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


def parent_mode(setup: Setup) -> str | None:
    """Predict the permission mode that the session starts in. With no `defaultMode`, auto mode is taken to be off."""
    mode, scope = setup.project.default_mode or ("default", Scope.PROJECT)
    if mode == BYPASS and scope is not Scope.USER:
        calls = setup.knowledge.cell("calls", f"project-{BYPASS}")
        if calls is None:
            return None
        return mode if calls.get(RUN.does) == Result.WORKS else "default"
    return MODE_ALIASES.get(mode, mode)


def needs_parent_to_bypass(setup: Setup) -> bool:
    """Whether it asks to bypass permissions on a release that allows that only under a parent that does."""
    calls = setup.knowledge.cell("calls", f"default-{BYPASS}") or {}
    return setup.field("permissionMode") == BYPASS and not setup.is_main and calls.get(RUN.does) == Result.ASKS


def predict_calls(setup: Setup, tools: set[str]) -> tuple[dict[Action, Result | None], Reason]:
    """Predict how a write, a command and the writing of a report file go, for an agent with these tools."""
    if setup.is_main:
        return {}, Reason("It has the session's permissions")
    parent, own = parent_mode(setup), setup.field("permissionMode")
    own = MODE_ALIASES.get(own, own)
    overriding = members(setup.rules.value("permissions.parent_overrides"))
    scenario = f"{parent}-{own or 'none'}"
    if parent in overriding and setup.knowledge.cell("calls", scenario) is None:
        scenario = f"{parent}-none"
    recorded = setup.knowledge.cell("calls", scenario) or {}

    calls: dict[Action, Result | None] = {}
    for action, call in ((Action.WRITE, WRITE), (Action.COMMAND, RUN)):
        if tools.intersection(_TOOLS[action]):
            is_known = call.does in recorded and not _is_decided_by_settings(setup, action)
            calls[action] = Result(recorded[call.does]) if is_known else None
    rule = "tools.report_files_refused"
    if "Write" in tools and (is_refused := setup.rules.value(rule)) is not None:
        calls[Action.REPORT] = Result.FAILS if is_refused else Result.WORKS

    grounds = {scenario, "permissions.parent_overrides", parent or ""}
    if setup.project.default_mode:
        grounds.add(f"project-{setup.project.default_mode[0]}")
    if setup.file.text("permissionMode"):
        grounds |= {"frontmatter.ignored_in_plugins", "permissionMode"}
    if None in calls.values():
        return calls, Reason("No recording has the project's permissions; `--measure` can tell", frozenset(grounds))
    return calls, Reason(f"Under a parent in {parent} mode", frozenset(grounds))


def _is_decided_by_settings(setup: Setup, action: Action) -> bool:
    rules = [rule for kind in RULE_LISTS for rule in setup.project.permission_rules(kind)]
    rules += [entry.name + entry.specifier for entry in setup.file.entries("allowed-tools") if setup.file.is_forked]
    is_sandboxed = action is Action.COMMAND and "sandbox" in setup.project.left_out
    return is_sandboxed or any(map(_DECIDES[action].fullmatch, rules))
