"""The checks on `tools` and `disallowedTools`."""

from collections.abc import Iterator, Sequence

from scrapers.errors import closest
from scrapers.rules.advice import with_way_to_foreground
from scrapers.text.phrasing import clip, first_few
from service.agents.checks import mends
from service.agents.files.definition import ToolEntry
from service.agents.finding import Edit, Finding, Level
from service.agents.needs.loads import Loads
from service.agents.needs.need import Outcome, judge
from service.agents.needs.person import STOP_AND_REPORT
from service.agents.profile.knowledge import OBSOLETE_TOOLS
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import ANY_MCP, BACKGROUND, FOREGROUND, LoadFailureKind, ToolCause, ToolFate
from service.agents.terms import RENAMED, Aspect

MAX_UNKNOWN_NAMED = 6
_MAX_CORRECTED = 50
_WITH_NO_TOOL = {
    Outcome.HOLDS: "it runs with none",
    Outcome.FAILS: "the launch is refused",
    Outcome.UNTRIED: "the launch is refused, or it runs with none",
}
_MCP_FIX = "Name the MCP server in full, as in `mcp__github__*`: a `*` in its name matches nothing."


def no_usable_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find a `tools` list that leaves the agent without any tool."""
    if not _has_no_tool(profiled):
        return
    fates, listed = profiled.profile.tools, list(profiled.reliance.listed)
    if any(fate.cause is ToolCause.DISALLOWED for fate in fates):
        fix = "List another tool, or take this one out of `disallowedTools`."
    elif any(fate.cause is ToolCause.BACKGROUND for fate in fates):
        fix = "List a tool that is kept in the background, or delete `background: true`."
    elif any(fate.cause is ToolCause.NO_SUCH_TOOL and fate.tool.startswith("mcp__") for fate in fates):
        fix = _MCP_FIX
    else:
        corrections = _corrections(profiled, "tools", listed)
        fix = f"{corrections} Use Claude Code's names, such as `Read, Grep, Bash`, or delete `tools`.".lstrip()
    loading = judge(Loads(1), profiled.profile).outcome
    yield Finding(
        profiled.file.line_of("tools"),
        "",
        f"Nothing in `tools` is a tool that it can get ({_some(listed)}), so {_WITH_NO_TOOL[loading]}.",
        fix,
        next((fate.rule for fate in fates if fate.rule), None),
        Level.ERROR if loading is Outcome.FAILS else Level.WARNING,
        scenario="tools-nothing",
        edits=_case_edits(profiled, "tools", listed),
    )


def unknown_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    tools = profiled.file.fields.get("tools")
    if tools and tools.has_mapping and not tools.items:
        message = "`tools` is a table, in which Claude Code finds no tool, so the agent gets none."
        yield Finding(tools.line, "tools", message, "Write a list, such as `Read, Grep`.")
    if not _has_no_tool(profiled):
        yield from _unknown_in(profiled, "tools", profiled.reliance.listed)
    disallowed = {tool: line for tool, line in profiled.reliance.disallowed.items() if tool != ANY_MCP}
    yield from _unknown_in(profiled, "disallowedTools", disallowed)


def _unknown_in(profiled: ProfiledFile, key: str, listed: dict[str, int]) -> Iterator[Finding]:
    """Find the names in one list of tools that are retired or unknown."""
    knowledge, unknown = profiled.knowledge, []
    for tool, line in listed.items():
        if release := knowledge.retired_in(tool):
            message = f"`{tool}` no longer exists: it has been gone since v{release}."
            yield Finding(line, tool, message, f"Take it out of `{key}`.", level=Level.NOTE)
        elif tool != "*" and not knowledge.is_tool(tool):
            unknown.append(tool)
    if not unknown:
        return
    if unknown[0].startswith("mcp__"):
        fix = _MCP_FIX
    else:
        fix = _corrections(profiled, key, unknown) or "Delete them. An MCP tool is named `mcp__server__tool`."
    yield Finding(
        listed[unknown[0]],
        ", ".join(unknown),
        f"Claude Code drops what it doesn't know from `{key}`: {_some(unknown)}.",
        fix,
        level=Level.WARNING if any(_is_missed(profiled, key, tool) for tool in unknown) else Level.NOTE,
        edits=_case_edits(profiled, key, unknown),
    )


def _is_missed(profiled: ProfiledFile, key: str, name: str) -> bool:
    """Whether the agent would be better off if an unknown name were the tool that it seems to mean."""
    if name in OBSOLETE_TOOLS:
        return False
    meant = _meant(profiled, name)
    if key == "disallowedTools":
        return name.startswith("mcp__") or bool(meant and profiled.profile.has(meant))
    return meant is None or not profiled.profile.has(meant)


def removed_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    for fate, line in _listed_with(profiled, ToolCause.REMOVED):
        if fate.rule is None:
            fix = f"Take `{fate.tool}` out of `tools`, or out of `permissions.deny`."
        elif fate.tool == "AskUserQuestion":
            fix = f"Take `{fate.tool}` out of `tools`. {STOP_AND_REPORT}"
        else:
            fix = f"Take `{fate.tool}` out of `tools`. Do that step in the main conversation."
        level = Level.WARNING if fate.foreground is False else Level.NOTE
        yield Finding(line, fate.tool, f"`{fate.tool}` {fate.reason}.", fix, fate.rule, level)


def background_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    place = profiled.profile.place
    for fate, line in _listed_with(profiled, ToolCause.BACKGROUND):
        message, fix = f"`{fate.tool}` {fate.reason}", "Do that step in the main conversation."
        if _is_pinned_to_background(profiled):
            message += ", where it always runs"
        elif place.runs == BACKGROUND:
            message += ", where subagents run by default"
        # Where nobody can wait for it, the foreground takes a variable, which a plugin can't set.
        if fate.foreground and (place.can_wait is not False or not profiled.file.location.plugin):
            fix = with_way_to_foreground(f"{fix[:-1]}, or have it run in the foreground.", profiled.rules)
        is_harmless = place.runs == FOREGROUND or fate.foreground is None
        yield Finding(line, fate.tool, f"{message}.", fix, fate.rule, Level.NOTE if is_harmless else Level.WARNING)


def specifier_removes_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    for tool, entry in _with_specifier(profiled, "disallowedTools").items():
        written = clip(entry.name + entry.specifier, 60)
        message = f"A specifier in `disallowedTools` takes away all of `{tool}`, not only `{written}`."
        fix = f"To keep `{tool}`, move such entries to `permissions.deny` in the settings, or use a PreToolUse hook."
        yield Finding(entry.line, tool, message, fix)


def specifier_ignored(profiled: ProfiledFile) -> Iterator[Finding]:
    for tool, entry in _narrowed(profiled).items():
        if tool != "Agent":
            message = f"A specifier in `tools` is not what limits `{tool}`: the agent gets the whole tool."
            fix = f"Write `{tool}`, and limit it with `permissions` in the settings or with a PreToolUse hook."
            yield Finding(entry.line, tool, message, fix)


def agent_list_ignored(profiled: ProfiledFile) -> Iterator[Finding]:
    if (entry := _narrowed(profiled).get("Agent")) and not profiled.profile.is_main:
        message = f"The list in `{entry.name}(…)` is ignored in a subagent, which can then start any agent."
        fix = "Deny agents in `permissions.deny`. If this one runs with `--agent`, mark it `# ruledrift: main`."
        yield Finding(entry.line, "Agent", message, fix)


def _listed_with(profiled: ProfiledFile, cause: ToolCause) -> Iterator[tuple[ToolFate, int]]:
    for tool, line in profiled.reliance.listed.items():
        if (fate := profiled.profile.fate(tool)).cause is cause:
            yield fate, line


def _with_specifier(profiled: ProfiledFile, key: str) -> dict[str, ToolEntry]:
    """Return each tool's first entry with a specifier, unless another entry stands for the whole tool anyway."""
    if "(" not in profiled.file.text(key):
        return {}
    entries = [(RENAMED.get(entry.name, entry.name), entry) for entry in profiled.file.entries(key)]
    whole = {tool for tool, entry in entries if entry.specifier in {"", "()", "(*)", "(**)"}}
    return {tool: entry for tool, entry in reversed(entries) if tool not in whole and profiled.knowledge.is_tool(tool)}


def _narrowed(profiled: ProfiledFile) -> dict[str, ToolEntry]:
    found = _with_specifier(profiled, "tools")
    return {tool: entry for tool, entry in found.items() if profiled.profile.fate(tool).foreground is not False}


def _is_pinned_to_background(profiled: ProfiledFile) -> bool:
    profile = profiled.profile
    return profile.place.runs == BACKGROUND and profile.frontmatter.get("background", "").lower() == "true"


def _has_no_tool(profiled: ProfiledFile) -> bool:
    """Whether it is left without a tool wherever it can run."""
    profile, reliance = profiled.profile, profiled.reliance
    if reliance.inherits_all_tools or not reliance.listed:
        return False
    is_refused = profile.load_failure is not None and profile.load_failure.kind is LoadFailureKind.NO_TOOLS
    place = BACKGROUND if _is_pinned_to_background(profiled) else FOREGROUND
    if is_refused and Aspect.LOADS in profile.rehearsed:
        has_started_elsewhere = Aspect.TOOLS in profile.rehearsed
        return not has_started_elsewhere or not any(fate.kept_in(place) for fate in profile.tools)
    return all(fate.kept_in(place) is False for fate in profile.tools)


def _meant(profiled: ProfiledFile, name: str) -> str | None:
    return OBSOLETE_TOOLS.get(name) or closest(name, sorted(profiled.knowledge.known_tools))


def _corrections(profiled: ProfiledFile, key: str, names: list[str]) -> str:
    """Ask whether other names were meant, and say what those would do. Empty if none is like a tool's."""
    guesses = ((name, _meant(profiled, name)) for name in names[:_MAX_CORRECTED])
    pairs = [(wrong, right) for wrong, right in guesses if right and right != wrong][:MAX_UNKNOWN_NAMED]
    if not pairs:
        return ""
    question = ", ".join(f"`{right}` for `{clip(wrong, 40)}`" for wrong, right in pairs)
    corrected = mends.with_entries_renamed(profiled.file, key, dict(pairs))
    return f"Did you mean {question}?{mends.what_would_follow(profiled, corrected)}"


def _case_edits(profiled: ProfiledFile, key: str, names: Sequence[str]) -> tuple[Edit, ...]:
    """Return the edits of whole entries that differ from a tool's name only in case, and move no other power."""
    if not mends.is_plain_list(profiled, key):
        return ()
    file, knowledge = profiled.file, profiled.knowledge
    tools = {tool.lower(): tool for tool in knowledge.known_tools if not knowledge.retired_in(tool)}
    with_specifier = {entry.name for entry in file.entries(key) if entry.specifier}
    edits: list[Edit] = []
    for name in names[:_MAX_CORRECTED]:
        tool = tools.get(name.lower())
        if tool is None or knowledge.is_tool(name) or name in with_specifier:
            continue
        if mends.moves_only([tool], profiled, mends.with_entries_renamed(file, key, {name: tool})):
            edits += mends.edits_of_entry(file, key, name, tool)
    return tuple(edits)


def _some(names: list[str]) -> str:
    return first_few([f"`{clip(name, 40)}`" for name in names], MAX_UNKNOWN_NAMED)
