"""Which changes some kind of need can try. Any other that takes something away is left for a person to review."""

from scrapers.release.scenarios import HOOK_SCENARIOS, MODES, SCENARIOS
from service.agents.terms import MARKS
from storage.changes import Change
from storage.grounds import Case, Column

# The rules that a profile is predicted from. A new rule is reviewed until a need reads it, and it is added here.
_FAMILIES = {"tools", "nesting", "limits", "context", "model"}
_RULES = {
    *("background.default", "background.can_wait", "background.tools", "background.mcp_tools"),
    *("forks.skills_in_background", "forks.on_by_default", "forks.skip_tool_filters", "permissions.parent_overrides"),
    *("frontmatter.required", "frontmatter.ignored_in_plugins", "frontmatter.needs_trust"),
}
_NOT_IN_A_PROFILE = {"model.inherits_thinking"}

# The scenarios that a file's loading is predicted from, besides those that one field sets apart.
_LOADING = {
    *("bom", "crlf", "loose", "crlf-loose", "bad-yaml", "late-start", "no-name", "no-description", "empty-description"),
    *("name-dash", "name-colon", "name-long", "size-under", "size-over", "denied", "launch-id", "plugin-bare"),
    *("tools-nothing", "tools-denied", "tools-denied-in-part"),
}
_CALLS = {"launch-mode", "worktree", *HOOK_SCENARIOS}
_LAUNCH_PARAMETERS = {"run_in_background", "mode"}


def is_triable(change: Change) -> bool:
    """Whether a file that the change breaks would get a hit for it."""
    if change.rule:
        return (change.family in _FAMILIES or change.rule in _RULES) and change.rule not in _NOT_IN_A_PROFILE
    return any(map(_is_triable, change.cases))


def _is_triable(case: Case) -> bool:
    if case.column is Column.OUTCOME:
        return case.scenario in _LOADING or bool(SCENARIOS[case.scenario].telling_field)
    if case.column is Column.CALLS:
        # Such as `default-acceptEdits` and `project-acceptEdits`, which try a permission mode.
        is_of_a_mode = case.scenario.partition("-")[0] in {*MODES, "project"}
        return is_of_a_mode or case.scenario in _CALLS
    if case.column is Column.MARKS:
        return case.member in MARKS.values() and case.scenario in {"plain-file", "omit-claude-md"}
    if case.column is Column.PARAMETERS:
        return case.member in _LAUNCH_PARAMETERS
    return case.column is not Column.AGENTS
