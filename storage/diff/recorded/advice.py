"""What to do about something that a scenario has lost."""

from fnmatch import fnmatchcase

from scrapers.release.recording import Result
from scrapers.release.scenarios import FORCED_SESSION, SCENARIOS, TAG, UNCOMMITTED, WRITE
from storage.grounds import OTHER_SERVER, Case, Column

_ALLOW = "Allow the edits and commands that it needs in `permissions.allow`"
_QUOTE = "Put each value that holds `: ` or `---` in quotes."
_RENAME = "Give the agent a `name` of at most 256 lower-case letters, digits and `-`, which starts with a letter."

# In each table, the first pattern that fits the scenario's name counts.
_TO_LOAD = {
    "bom": "Save the file as UTF-8 without a byte order mark.",
    "crlf": "Save the file with LF line ends.",
    "*loose": _QUOTE,
    "cut": _QUOTE,
    "bad-yaml": "Make the frontmatter valid YAML. `ruledrift audit` shows the line.",
    "plugin-broken": "Make the frontmatter valid YAML. `ruledrift audit` shows the line.",
    "late-start": "Make `---` the first line of the file.",
    "no-name": "Give the agent a `name`.",
    "*-description": "Give the agent a `description` of a sentence or two.",
    "no-prompt": "Write a prompt below the frontmatter.",
    "name-*": _RENAME,
    "size-*": "Move long text, such as examples in the `description`, from the frontmatter into the prompt.",
    "subfolder": "Move the file up into `.claude/agents/`.",
    "user": "Copy the agent into the project's `.claude/agents/`.",
    "twins": "Give each file a `name` of its own.",
    "hooks-*": "Delete `hooks`, or give the hooks by their event, as in `hooks: {PreToolUse: [...]}`.",
    "tools-*": "List a tool that the agent can get, or delete `tools`. `ruledrift explain FILE` shows which it gets.",
    "denied": "To use the agent, take it out of `permissions.deny`.",
    "*-type": "Name an agent that exists in `subagent_type`, spelled as in its file.",
    "plugin*bare": "Put the plugin's name and `:` before the agent's name.",
    "launch-id": "Give the launch an alias such as `sonnet`, or write the id in the agent's own file.",
    "launch-*": "Take that argument out of the launch, and set it in the agent's own file.",
    "*layer-*": "Start the innermost agents from a layer further up.",
    "nest*": "Start the inner agent from the main conversation.",
    "fork*": "Launch an agent by its name, and put what it needs to know into the message.",
    "*skill": "Take `context: fork` out of the skill, or make it an agent.",
    "skill-*": "Take `context: fork` out of the skill, or make it an agent.",
    "command": "Take `context: fork` out of the command, or make it an agent.",
}
_TO_CALL = {
    "*hooks*": "Move the hook to `.claude/settings.json`.",
    "turns-*": "An agent ends after `maxTurns` turns, whatever the number. Raise it where it is tight, or delete it.",
    "project-bypassPermissions": f"{_ALLOW}, or start Claude Code with `--permission-mode bypassPermissions`.",
    "*-bypassPermissions": f"{_ALLOW}, and delete its `permissionMode`.",
    "launch-mode": "Set `permissionMode` in the agent's own file, and take `mode` out of the launch.",
}
_IN_A_WORKTREE = {
    WRITE.does: "Have it write by relative paths, which lead into its worktree, or delete its `isolation`.",
    UNCOMMITTED.does: "Commit the files that it needs, or delete its `isolation`.",
    TAG.does: "Have it run git in its own worktree, with no path to the main checkout, or delete its `isolation`.",
}
_TO_GET_TOOLS = {
    "mcp-disallowed": "To keep the tools, take `mcp__NAME__*` out of `disallowedTools`.",
    "mcp-inline": "Declare the server in `.mcp.json`.",
    "mcp-untrusted": "Trust the folder, or declare the server in `.mcp.json`.",
    "plugin-mcp": "Declare the server in the plugin's `.mcp.json`.",
    "memory-*": "List the tools that it needs in `tools`.",
}
_WITHOUT_ARGUMENT = "Remove that argument from the Agent calls in your prompts, and from the hooks that read it."
_TO_LAUNCH = {
    "run_in_background": f"{_WITHOUT_ARGUMENT} To keep it, set `CLAUDE_CODE_FORK_SUBAGENT=0`.",
    "max_turns": f"{_WITHOUT_ARGUMENT} To limit turns, set `maxTurns` in the agent's own file.",
}
_TO_GET_CONTEXT = {
    "claude_md": "Tell the agent to read CLAUDE.md, or put those rules into its prompt.",
    "agents_md": "Tell the agent to read AGENTS.md, or put those rules into its prompt.",
    "git_status": "Name the branch and the changed files in the message that delegates to it.",
}


def advice_for(case: Case, after: object) -> str:
    """Say what to do about a case that is lost. `after` is its new value."""
    if case.column is Column.OUTCOME:
        return _fitting(_TO_LOAD, case) or _to_load(case)
    if case.column is Column.CALLS:
        return _to_call(case, after)
    if case.column is Column.TOOLS:
        return _to_get_tool(case)
    if case.column is Column.AGENTS:
        return "Delegate to general-purpose in its place, or define an agent of that name."
    if case.column is Column.PARAMETERS and case.scenario == FORCED_SESSION:
        return "That variable now puts all subagents on one model. Where a launch must choose its own, don't set it."
    if case.column is Column.PARAMETERS:
        return _TO_LAUNCH.get(case.member, _WITHOUT_ARGUMENT)
    if case.column is Column.SKILLS:
        return "Give the agent the `Skill` tool, or put the skill's text into its prompt."
    if case.scenario == "omit-claude-md":
        return "If the agent needs CLAUDE.md, delete its `omitClaudeMd`."
    return _TO_GET_CONTEXT.get(case.member, "Put what the agent needs to know into the message that delegates to it.")


def _to_load(case: Case) -> str:
    if field := SCENARIOS[case.scenario].telling_field:
        return f"Change `{field}` in such agents, or delete it."
    return "Find such agents with `ruledrift audit --measure`, and delegate to another until they run again."


def _to_call(case: Case, after: object) -> str:
    if case.scenario == "worktree":
        return _IN_A_WORKTREE[case.member]
    if after == Result.ASKS:
        return _fitting(_TO_CALL, case) or f"{_ALLOW}."
    return _fitting(_TO_CALL, case) or f"{_ALLOW}. If the call is still refused, make it in the main conversation."


def _to_get_tool(case: Case) -> str:
    if case.member == OTHER_SERVER and case.scenario != "mcp-disallowed":
        return "Give that other server an entry of its own in `tools`, as in `mcp__NAME__more__*`."
    if case.member in {"Glob", "Grep"}:
        return "One that has `Bash` searches with that, and needs no edit. For the two tools, list them without `Bash`."
    return _fitting(_TO_GET_TOOLS, case) or "Take the tool out of `tools`, and have the prompt do without it."


def _fitting(table: dict[str, str], case: Case) -> str | None:
    return next((advice for pattern, advice in table.items() if fnmatchcase(case.scenario, pattern)), None)
