"""What an audit can find."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    """An error means only that the agent can't run as written."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    def reaches(self, minimum: Level) -> bool:
        return list(Level).index(self) <= list(Level).index(minimum)


@dataclass(frozen=True)
class Check:
    """A check is reported as skipped if the first of `rules` is undocumented, or any is unreadable."""

    description: str
    rules: tuple[str, ...] = ()


CHECKS = {
    "not-loaded": Check("Claude Code skips the file."),
    "broken-plugin-agent": Check("A plugin's agent whose frontmatter doesn't parse loads with every tool."),
    "no-usable-tool": Check("Nothing in `tools` resolves, so the launch is refused."),
    "removed-tool": Check(
        "A listed tool that a subagent never gets.", ("tools.removed", "tools.removed_conditionally")
    ),
    "background-tool": Check(
        "A listed tool that is lost in the background.", ("background.tools", "background.mcp_tools")
    ),
    "asks-user": Check("The prompt asks or waits for the user, which a subagent can't do.", ("tools.removed",)),
    "nesting-off": Check("The agent delegates, but subagents can't spawn subagents.", ("nesting.max_depth",)),
    "unknown-tool": Check("A name in a list of tools that Claude Code doesn't know."),
    "unknown-field": Check("A field that Claude Code ignores.", ("frontmatter.fields",)),
    "unknown-model": Check("A model that is neither an alias nor a model id.", ("model.aliases",)),
    "unknown-mode": Check("A permission mode that doesn't exist.", ("permissions.modes",)),
    "ignored-in-plugin": Check("A field that has no effect in a plugin.", ("frontmatter.ignored_in_plugins",)),
    "duplicate-name": Check("Two files have one name, so only one of them loads."),
    "unreadable-file": Check("The file could not be audited, or is not saved as UTF-8."),
}


@dataclass(frozen=True)
class Finding:
    """`subject` is the tool, field or value concerned. `url` and `quote` are the page's, for the rule."""

    check: str
    level: Level
    path: str
    line: int
    subject: str
    message: str
    fix: str
    rule: str | None = None
    url: str | None = None
    quote: str | None = None
