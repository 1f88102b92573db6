"""What one agent really gets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.snapshot import Snapshot
from service.answers import Basis, Side
from service.audit.checks import Checks
from service.audit.definition import Definition, Role
from service.audit.discovery import AgentFile
from service.audit.findings import Level
from service.audit.toolbox import Toolbox, tools_named_by

BUILT_IN_AGENTS = ("Explore", "Plan")
_MCP = "mcp__*"


@dataclass(frozen=True)
class ToolFate:
    """None where the page doesn't say."""

    tool: str
    foreground: bool | None
    background: bool | None
    reason: str


@dataclass(frozen=True)
class Explanation:
    name: str
    role: Role
    # Whatever keeps it from running as written.
    problems: list[str]
    tools: list[ToolFate]
    runs: str
    model: str
    permission_mode: str
    permission_prompts: str
    inherits: list[str]
    does_not_inherit: list[str]
    notes: list[str]
    basis: Basis


def explain(agent: Definition | str, side: Side, known: frozenset[str]) -> Explanation:
    """`agent` is a definition, or the name of a built-in agent."""
    built_in = agent if isinstance(agent, str) else None
    definition = Definition(AgentFile(Path(agent), Path(), None)) if isinstance(agent, str) else agent
    rules = side.snapshot
    toolbox = Toolbox(rules, known | tools_named_by(rules), definition)
    checks = Checks(toolbox)
    blocker = None if built_in else checks.blocker()
    problems = [blocker] if blocker else [] if built_in else [f for f in checks.run() if f.level is Level.ERROR]

    tools = _tools(toolbox) if blocker is None or blocker.check == "broken-plugin-agent" else []
    notes = [
        f"{key} is {_state(rules, key)}." for key in ("tools.removed", "background.tools") if key not in rules.rules
    ]
    if built_in:
        tools = [fate for fate in tools if fate.foreground is False]
        notes.append(f"{built_in} has a restricted tool set of its own, which no tracked rule lists.")
    inherits, withheld = _context(toolbox, built_in)
    explanation = Explanation(
        name=definition.name,
        role=definition.role,
        problems=[f"{finding.message} {finding.fix}" for finding in problems],
        tools=tools,
        runs="Always in the background" if toolbox.is_on("background") else _says(rules, "background.default"),
        model=_model(toolbox, built_in),
        permission_mode=_permission_mode(toolbox),
        permission_prompts=_says(rules, "background.permission_prompts"),
        inherits=inherits,
        does_not_inherit=withheld,
        notes=notes,
        basis=side.basis,
    )
    if definition.role is Role.MAIN:
        note = "It runs as the main conversation, so the rules for subagents don't apply to it."
        return replace(
            explanation,
            runs="As the main conversation",
            model=toolbox.setting("model") or "The session's",
            permission_mode=toolbox.setting("permissionMode") or "The session's",
            permission_prompts="",
            inherits=[],
            does_not_inherit=[],
            notes=[note],
        )
    return explanation


def _tools(toolbox: Toolbox) -> list[ToolFate]:
    names = [*sorted(toolbox.known), _MCP] if toolbox.inherits_all else list(toolbox.listed())
    fates = [_fate(toolbox, name) for name in names]
    return sorted(fates, key=lambda fate: (fate.foreground is False, fate.background is False))


def _fate(toolbox: Toolbox, tool: str) -> ToolFate:
    rules, denied = toolbox.snapshot, toolbox.listed("disallowedTools")
    if not toolbox.exists(tool):
        return ToolFate(tool, False, False, "is not a Claude Code tool")
    if any(f"{tool}__".startswith(name.removesuffix("*").removesuffix("__") + "__") for name in denied):
        return ToolFate(tool, False, False, "is in `disallowedTools`")
    if loss := toolbox.removal(tool):
        kept = False if loss.certain else None
        return ToolFate(tool, kept, kept, loss.reason)
    if tool == "Agent" and rules.value("nesting.max_depth") == 1 and toolbox.definition.role is not Role.MAIN:
        return ToolFate(tool, False, False, "is of no use, because subagents can't spawn subagents")
    is_mcp = tool.startswith("mcp__")
    foreground = True if is_mcp or "tools.removed" in rules.rules else None
    if loss := toolbox.background_loss(tool):
        return ToolFate(tool, foreground, False, loss.reason)
    background = foreground if ("background.mcp_tools" if is_mcp else "background.tools") in rules.rules else None
    reason = "is inherited" if toolbox.inherits_all else "is listed"
    if tool == "Agent" and isinstance(depth := rules.value("nesting.max_depth"), int):
        reason += f", and kept above depth {depth}"
    return ToolFate(tool, foreground, background, reason)


def _model(toolbox: Toolbox, built_in: str | None) -> str:
    rules, own = toolbox.snapshot, toolbox.setting("model")
    if built_in and built_in != "Explore":
        return "No tracked rule gives it"
    key = "model.explore" if built_in else "model.default"
    if not own and key not in rules.rules:
        return _says(rules, key)
    model = own or str(rules.value(key))
    text = "The main conversation's (inherit)" if model == "inherit" else model
    order = members(rules.value("model.resolution_order"))
    stronger = order[: order.index("frontmatter")] if own and "frontmatter" in order else order[:-1]
    return text + (
        f", unless set by {' or '.join(name for name in stronger if name != 'frontmatter')}" if stronger else ""
    )


def _permission_mode(toolbox: Toolbox) -> str:
    own = toolbox.setting("permissionMode")
    if not own:
        return "The parent's" + (
            "; `permissionMode` is ignored in a plugin" * bool(toolbox.definition.text("permissionMode"))
        )
    modes = members(toolbox.snapshot.value("permissions.modes"))
    stronger = members(toolbox.snapshot.value("permissions.parent_overrides"))
    own += " (not a documented mode)" if modes and own not in modes else ""
    return own + (f", unless the parent is in {', '.join(stronger)}" if stronger else "")


def _context(toolbox: Toolbox, built_in: str | None) -> tuple[list[str], list[str]]:
    rules = toolbox.snapshot
    skipped = [
        item for item in ("claude_md", "git_status") if built_in in members(rules.value(f"context.skips_{item}"))
    ]
    if toolbox.is_on("omitClaudeMd") and "omitClaudeMd" in members(rules.value("frontmatter.fields")):
        skipped.append("claude_md")
    loaded = [item for item in members(rules.value("context.loaded")) if item not in skipped]
    withheld = [*skipped, *members(rules.value("context.not_loaded"))]
    thinking = rules.value("model.inherits_thinking")
    if thinking is not None:
        (loaded if thinking else withheld).append("extended_thinking_setting")
    return _in_words(loaded), _in_words(withheld)


def _in_words(items: list[str]) -> list[str]:
    return ["CLAUDE.md" if item == "claude_md" else item.replace("_", " ") for item in items]


def _says(rules: Snapshot, key: str) -> str:
    return RULES[key].state(rules.rules[key].value) if key in rules.rules else f"Unknown: {key} is {_state(rules, key)}"


def _state(rules: Snapshot, key: str) -> str:
    return "unreadable" if key in rules.unreadable else "undocumented"
