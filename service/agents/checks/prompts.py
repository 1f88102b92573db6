"""The checks on what a subagent is told to do, in its own file and in those that it includes."""

from collections.abc import Iterator
from dataclasses import replace

from scrapers.text.phrasing import clip
from service.agents.files.inventory import GENERAL_PURPOSE
from service.agents.files.plugins import server_prefix
from service.agents.finding import Finding, Level, finding_at
from service.agents.needs.calls import ReportFile
from service.agents.needs.need import Outcome, judge
from service.agents.needs.person import ASK, STOP_AND_REPORT, CanAsk
from service.agents.needs.tools import Tool, is_searching_with_bash
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BACKGROUND, SEARCH_TOOLS, ToolCause, ToolFate
from service.agents.reliance import Spot, covers
from service.settings.audit import SessionKind

_WRITES = ("Write", "Edit", "Bash")
_MAY_WRITE = ("NotebookEdit", "PowerShell", "Agent")


def asks_user(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find the lines that ask. It is an error where the agent relies on the tool for that, and so can't work."""
    file, reliance = profiled.file, profiled.reliance
    # An agent with no restrictions of its own shows whether any subagent can ask.
    fate = profiled.built_in(GENERAL_PURPOSE).profile.fate(ASK)
    is_taken_from_all = fate.cause is ToolCause.REMOVED and fate.foreground is False
    if not is_taken_from_all or (file.is_agent and profiled.profile.is_main):
        return
    opening, fix = "A subagent", STOP_AND_REPORT
    if file.is_forked:
        opening, fix = "With `context: fork` this runs in a subagent, which", f"{fix} Or delete `context: fork`."
    is_listed = ASK in reliance.listed | reliance.pre_approved
    for spot in reliance.questions:
        if judge(CanAsk(spot.line), profiled.profile).likely is not Outcome.FAILS:
            continue
        relies = is_listed or ASK.lower() in spot.text.told[spot.line - 1].lower()
        level = Level.ERROR if relies and file.runs_as_subagent else Level.WARNING
        finding = finding_at(spot, ASK, f"{opening} can't ask or wait for the user")
        yield replace(finding, fix=fix, rule=fate.rule, level=level)


def missing_tool(profiled: ProfiledFile) -> Iterator[Finding]:
    first_uses: dict[str, tuple[Spot, ToolFate]] = {}
    for spot, tools in profiled.reliance.tool_uses:
        fates = [profiled.profile.fate(tool) for tool in tools]
        if tools[0] != ASK and all(_is_missed(profiled, fate) for fate in fates):
            first_uses.setdefault(tools[0], (spot, fates[0]))
    for tool, (spot, fate) in first_uses.items():
        is_own_doing = fate.cause in {ToolCause.NOT_LISTED, ToolCause.DISALLOWED}
        fix = "" if is_own_doing else "Do that step in the main conversation, or take it out."
        if fate.cause is ToolCause.NOT_OFFERED:
            fix = "Rewrite the step for a tool that it has."
        if scoped := _scoped_name(profiled, tool):
            fix = f"Write `{scoped}` in the prompt, which is what the plugin's tool is called."
        fails = judge(Tool(spot.line, (tool,)), profiled.profile).likely is Outcome.FAILS
        level = Level.WARNING if fails else Level.NOTE
        finding = finding_at(spot, tool, f"The prompt has it use `{tool}`, which {fate.reason}")
        yield replace(finding, fix=fix, rule=fate.rule, level=level)


def _scoped_name(profiled: ProfiledFile, tool: str) -> str | None:
    """Return the full name of a plugin's own MCP tool, if the agent lists it and `tool` is its bare name."""
    plugin = profiled.file.location.plugin
    if plugin is None or not tool.startswith("mcp__"):
        return None
    server, _, name = tool.removeprefix("mcp__").partition("__")
    scoped = f"{server_prefix(server, plugin)}__{name}"
    return scoped if covers(profiled.reliance.listed, scoped) else None


def _is_missed(profiled: ProfiledFile, fate: ToolFate) -> bool:
    """Whether the agent goes without a tool that it is told to use, and no other check says so."""
    reliance, profile = profiled.reliance, profiled.profile
    if profiled.profile.is_main and not profiled.file.is_agent:
        # Such a text also gives orders to others, and may be written for a session with other tools.
        return (
            fate.cause in {ToolCause.NOT_OFFERED, ToolCause.RETIRED}
            and fate.tool in reliance.pre_approved
            and fate.tool not in SEARCH_TOOLS
        )
    if is_searching_with_bash(fate.tool, profile) and fate.tool not in reliance.listed:
        return False
    if fate.cause is ToolCause.NOT_LISTED:
        return not (fate.tool.startswith("mcp__") and "mcpServers" in profiled.agent.file.fields)
    if fate.cause is ToolCause.BACKGROUND:
        return profile.has(fate.tool) is False and fate.tool not in reliance.listed
    return fate.cause not in {ToolCause.GIVEN, ToolCause.NO_SUCH_TOOL, ToolCause.NESTING_OFF}


def cannot_write(profiled: ProfiledFile) -> Iterator[Finding]:
    if profiled.file.runs_as_subagent and not _may_write(profiled):
        for spot in profiled.reliance.saved_files[:1]:
            yield finding_at(spot, "Write", "It is told to save a file, and has no tool that can write one")


def _may_write(profiled: ProfiledFile) -> bool:
    """Whether it has a tool for files, or was given one that may write. Merely inheriting such a one is no way."""
    profile, agent = profiled.profile, profiled.agent
    listed = [tool for tool in agent.listed if tool in _MAY_WRITE or tool.startswith("mcp__")]
    return "mcpServers" in agent.file.fields or any(profile.has(tool) is not False for tool in (*_WRITES, *listed))


def report_file(profiled: ProfiledFile) -> Iterator[Finding]:
    if profiled.file.is_agent and profiled.profile.is_main:
        return
    for spot, name in profiled.reliance.report_files:
        if not judge(ReportFile(spot.line), profiled.profile).fails:
            continue
        message = f"This release refuses a subagent's Write of a report file, such as `{clip(name, 60)}`."
        yield Finding(
            spot.line, name, message, rule="tools.report_files_refused", excerpt=spot.words, path=spot.text.path
        )


def nesting_off(profiled: ProfiledFile) -> Iterator[Finding]:
    rule, reliance = "nesting.max_depth", profiled.reliance
    if profiled.rules.value(rule) != 1 or profiled.profile.is_main:
        return
    if "Agent" in reliance.listed:
        # If a rule removes the tool, `removed-tool` says so.
        is_unsaid = profiled.profile.fate("Agent").cause is ToolCause.NESTING_OFF
        what, line = "`Agent` is listed", reliance.listed["Agent"] if is_unsaid else None
    else:
        what, line = "The prompt delegates", reliance.delegating_line
    if line:
        fix = "Have it report what to delegate, and start those subagents from the main conversation."
        yield Finding(line, "Agent", f"{what}, but subagents can't spawn subagents.", fix, rule)


def nested_result(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find a subagent that delegates and doesn't ask for the foreground, where it may end before its result comes."""
    reliance = profiled.reliance
    line = reliance.delegating_line
    if not line or reliance.waiting_lines or reliance.rules_out_launches:
        return
    for profile in profiled.profiles:
        if profile.is_main or profile.session is SessionKind.INTERACTIVE or not profile.has("Agent"):
            continue
        if profile.launching.hears_later or profile.launching.agent(GENERAL_PURPOSE).place.runs != BACKGROUND:
            continue
        reports = "reports" if profile.launching.hears_later is False else "may report"
        message = (
            f"In headless sessions, a subagent that it starts in the background {reports} to the main conversation, "
            "and not to this agent."
        )
        yield Finding(line, "Agent", message, level=Level.NOTE)
        return
