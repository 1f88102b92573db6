"""Predicts how an agent's calls go."""

import re
from pathlib import PurePosixPath

from scrapers.release.recording import Result
from scrapers.release.scenarios import RUN, TAG, WRITE
from scrapers.rules.rule import members
from service.agents.files.claude_settings import RULE_LISTS, Scope
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.types import BYPASS, MODE_ALIASES, REPORT_RULE, Action, Decision, Reason, ToolFate
from service.agents.prompts.orders import is_report_file
from service.agents.reliance import CallKind, OwnCall
from storage.grounds import Case, Column, Ground, RulePart

# Permission rules that could decide any write, or any command.
_DECIDES = {
    Action.WRITE: re.compile(r"(?:Edit|Write)(?:\([./~]*\*.*)?"),
    Action.COMMAND: re.compile(r"Bash(?:\((?:\*|git[: ]\*|git config).*)?"),
}
_TOOLS = {Action.WRITE: ("Write", "Edit"), Action.COMMAND: ("Bash",)}
# A file in a folder, or a text. At the top of a project, a tool's settings may be protected by their name.
_ORDINARY_PATH = re.compile(r"(?:\w[\w.-]*/)+\w[\w.-]*|\w[\w.-]*\.(?:md|txt)")


def parent_mode(setup: Setup) -> str | None:
    """Predict the permission mode that the session starts in. With no `defaultMode`, auto mode is taken to be off."""
    mode, scope = setup.project.default_mode or ("default", Scope.PROJECT)
    if mode == BYPASS and scope is not Scope.USER:
        calls = setup.knowledge.cell("calls", f"project-{BYPASS}")
        if calls is None:
            return None
        return mode if calls.get(RUN.does) == Result.WORKS else "default"
    return MODE_ALIASES.get(mode, mode)


def bypass_refused_since(setup: Setup) -> str:
    """Return since when a subagent can't bypass permissions under a parent that doesn't, if this one asks to."""
    scenario = f"default-{BYPASS}"
    if setup.field("permissionMode") != BYPASS or setup.is_main or parent_mode(setup) == BYPASS:
        return ""
    calls = setup.knowledge.cell("calls", scenario) or {}
    return setup.knowledge.since_in_words(scenario) if calls.get(RUN.does) == Result.ASKS else ""


def predict_calls(
    setup: Setup, fates: tuple[ToolFate, ...], place: str | None
) -> tuple[dict[Action, Result | None], Reason]:
    """Predict how a write, a command and the writing of a report file go, with the tools that it has in this place."""
    if setup.is_main:
        return {}, Reason("It has the session's permissions")
    tools = {fate.tool for fate in fates if fate.kept_in(place)}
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
    if "Write" in tools and (is_refused := setup.rules.value(REPORT_RULE)) is not None:
        calls[Action.REPORT] = Result.FAILS if is_refused else Result.WORKS

    grounds: set[Ground] = {Case(Column.CALLS, scenario)}
    if parent and setup.file.text("permissionMode"):
        grounds.add(RulePart("permissions.parent_overrides", parent))
    if setup.project.default_mode:
        grounds.add(Case(Column.CALLS, f"project-{setup.project.default_mode[0]}"))
    if setup.file.location.plugin and setup.file.text("permissionMode"):
        grounds.add(RulePart("frontmatter.ignored_in_plugins", "permissionMode"))
    if None in calls.values():
        return calls, Reason("No recording has the project's permissions; `--measure` can tell", frozenset(grounds))
    return calls, Reason(f"Under a parent in {parent} mode", frozenset(grounds))


def _is_decided_by_settings(setup: Setup, action: Action) -> bool:
    is_sandboxed = action is Action.COMMAND and "sandbox" in setup.project.left_out
    return is_sandboxed or any(map(_DECIDES[action].fullmatch, _permission_rules(setup)))


def predict_own_call(setup: Setup, general: dict[Action, Result | None], reason: Reason, call: OwnCall) -> Decision:
    """Predict a call that the file spells out. Only a write that is like a recorded one is decided."""
    grounds, is_in_worktree = reason.grounds, setup.field("isolation") == "worktree"
    if is_in_worktree and call.kind is CallKind.COMMAND:
        grounds |= {Case(Column.CALLS, "worktree", TAG.does)}
    if is_in_worktree and call.is_in_main_checkout:
        grounds |= {Case(Column.CALLS, "worktree", WRITE.does)}
    is_report = call.kind is CallKind.WRITE and is_report_file(PurePosixPath(call.target).name)
    if is_report:
        grounds |= {RulePart(REPORT_RULE)}
    untried = Decision(None, Reason("No recording has this call; `--measure` can tell", grounds))
    if call.kind is CallKind.INLINE:
        return Decision(None, Reason("A skill's inline command is never tried"))
    if call.kind is not CallKind.WRITE:
        return untried
    if is_report and general.get(Action.REPORT) is not Result.WORKS:
        # A memory's own files are excepted on some releases, and no recording has one.
        if general.get(Action.REPORT) is None or not _ORDINARY_PATH.fullmatch(call.target):
            return untried
        return Decision(
            Result.FAILS, Reason("A subagent may not write a report file", frozenset({RulePart(REPORT_RULE)}))
        )
    has_rule_on_paths = any(rule.startswith(("Read", "Edit", "Write")) for rule in _permission_rules(setup))
    has_hooks = "hooks" in setup.agent.file.fields or any(layer.has_hooks for layer in setup.project.layers)
    is_like_recorded = _ORDINARY_PATH.fullmatch(call.target) and not is_in_worktree
    if has_rule_on_paths or has_hooks or not is_like_recorded or general.get(Action.WRITE) is None:
        return untried
    return Decision(general[Action.WRITE], Reason(reason.words, grounds))


def _permission_rules(setup: Setup) -> list[str]:
    rules = [rule for kind in RULE_LISTS for rule in setup.project.permission_rules(kind)]
    if setup.file.is_forked:
        rules += [entry.name + entry.specifier for entry in setup.file.entries("allowed-tools")]
    return rules
