"""The checks on one definition. Every rule value comes from the Snapshot."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scrapers.errors import closest
from scrapers.reading.words import has
from scrapers.rules.rule import members
from service.answers.wording import clip, quote_naming
from service.audit.asking import prose_lines
from service.audit.definition import Flaw, Role
from service.audit.findings import Finding, Level
from service.audit.toolbox import RETIRED, Toolbox
from service.printable import printable

MAX_UNKNOWN_NAMED = 6

_STOP_AND_REPORT = "Tell it to stop and report the open question, so that the main conversation can ask."
_DELEGATES = (
    r"(?i)^(?!.*\b(?:not|never|cannot|don't|can't)\b).*\b(?:(?:use|call|via|with) the `?(?:Agent|Task)`? tool|"
    r"(?:spawn|launch|dispatch|delegate \w+ to|delegate to)(?: [\w-]+){0,3} sub-?agents?)\b"
)
# The page lists these apart from the values themselves.
_MODE_ALIASES = {"manual"}
_MODEL_ID = r"claude-|anthropic[./]|^arn:|^inherit$"
_MISTAKEN_FIELDS = {
    "allowedtools": ("tools", ", so the agent gets every tool"),
    "disallowedtools": ("disallowedTools", ", so the agent keeps those tools"),
}


class Checks:
    def __init__(self, toolbox: Toolbox) -> None:
        self._tools = toolbox
        self._agent = toolbox.definition
        self._rules = toolbox.snapshot

    def run(self) -> list[Finding]:
        if blocker := self.blocker():
            return [blocker]
        return [
            *self._encoding(),
            *self._listed_tools(),
            *self._unknown_tools("disallowedTools"),
            *self._fields(),
            *self._choices(),
            *self._prompt(),
        ]

    def blocker(self) -> Finding | None:
        """What stops the file from being read as written."""
        agent, problem = self._agent, self._agent.problem
        if problem and problem.flaw is Flaw.UNREADABLE:
            fix = "Save it as UTF-8 text, or move it out of the agents folder."
            return self.finding("unreadable-file", Level.WARNING, 1, "", f"Not audited: {problem.cause}.", fix)
        if problem:
            level = Level.NOTE if problem.flaw is Flaw.NO_FRONTMATTER else Level.ERROR
            fix = "Start the file with `name` and `description` between two `---` lines"
            fix += ", if it is an agent." if level is Level.NOTE else "; indent a long value under `description: |`."
            if agent.file.plugin:
                message = f"This plugin agent loads with every tool, because {problem.cause}."
                return self.finding("broken-plugin-agent", level, problem.line, "", message, fix)
            message = f"Claude Code skips this file: {problem.cause}."
            return self.finding("not-loaded", level, problem.line, "", message, fix)
        return None if agent.file.plugin else self._missing_identity()

    def finding(
        self, check: str, level: Level, line: int, subject: str, message: str, fix: str, rule: str | None = None
    ) -> Finding:
        reading = self._rules.rules.get(rule or "")
        evidence = reading.evidence if reading else ()
        source = next(
            (item for item in evidence if subject and subject in (item.quote or "")), next(iter(evidence), None)
        )
        quote = clip(quote_naming(source.quote, [subject]), 400) if source and source.quote else None
        path, url = self._agent.file.path.as_posix(), source.url if source else None
        return Finding(
            check,
            level,
            path,
            line,
            clip(subject, 200),
            printable(clip(message, 500)),
            printable(fix),
            rule,
            url,
            quote,
        )

    def _missing_identity(self) -> Finding | None:
        fields, name = self._agent.fields, self._agent.text("name")
        required = members(self._rules.value("frontmatter.required")) or ["name", "description"]
        for key in required:
            if key not in fields or not fields[key].is_set:
                meant = closest(key, [other for other in fields if other != key])
                fix = f"Rename `{meant}` to `{key}`." if meant else f"Add `{key}` to the frontmatter."
                message = f"Claude Code skips this file: it has no `{key}`."
                return self.finding("not-loaded", Level.ERROR, 1, key, message, fix, "frontmatter.required")
        if name.startswith("-") or ":" in name or len(name) > 256:
            message = "Claude Code skips this file: a name can't start with `-`, hold `:` or exceed 256 characters."
            return self.finding("not-loaded", Level.ERROR, fields["name"].line, "name", message, "Rename the agent.")
        return None

    def _encoding(self) -> Iterator[Finding]:
        if encoding := self._agent.wide_encoding:
            message = f"The file is saved as {encoding}, which Claude Code may not read."
            yield self.finding("unreadable-file", Level.WARNING, 1, encoding, message, "Save it as UTF-8.")

    def _listed_tools(self) -> Iterator[Finding]:
        listed, denied = self._tools.listed(), self._tools.listed("disallowedTools")
        existing = [tool for tool in listed if self._tools.exists(tool)]
        losses = {tool: self._tools.removal(tool) for tool in existing}
        usable = [tool for tool, loss in losses.items() if not (loss and loss.certain)]
        refused = bool(listed) and not usable and not self._tools.inherits_all
        if refused:
            message = f"Nothing in `tools` is a tool that it can get ({_some(list(listed))}), so the launch is refused."
            fix = (
                f"{self._corrections(list(listed))}Use Claude Code's names, such as `Read, Grep, Bash`, or delete "
                "`tools`."
            )
            rule = next((loss.rule for loss in losses.values() if loss), None)
            yield self.finding("no-usable-tool", Level.ERROR, self._agent.fields["tools"].line, "", message, fix, rule)
        else:
            yield from self._unknown_tools("tools")
        for tool in existing:
            if tool not in denied:
                yield from self._lost(tool, listed[tool])

    def _lost(self, tool: str, line: int) -> Iterator[Finding]:
        if loss := self._tools.removal(tool):
            fix = f"Take `{tool}` out of `tools`. "
            fix += _STOP_AND_REPORT if tool == "AskUserQuestion" else "Do that step in the main conversation."
            level = Level.WARNING if loss.certain else Level.NOTE
            yield self.finding("removed-tool", level, line, tool, f"`{tool}` {loss.reason}.", fix, loss.rule)
        elif loss := self._tools.background_loss(tool):
            default = self._rules.value("background.default")
            pinned = self._tools.is_on("background")
            where = (
                ", where it always runs" if pinned else ", where subagents run by default" * (default == "background")
            )
            level = Level.NOTE if default == "foreground" and not pinned else Level.WARNING
            fix = "Have it run in the foreground, or do that step in the main conversation."
            yield self.finding("background-tool", level, line, tool, f"`{tool}` {loss.reason}{where}.", fix, loss.rule)
        elif tool == "Agent":
            yield from self._nesting(line, "`Agent` is listed")

    def _nesting(self, line: int, what: str) -> Iterator[Finding]:
        if self._rules.value("nesting.max_depth") == 1 and self._agent.role is not Role.MAIN:
            fix = "Have it report what to delegate, and start those subagents from the main conversation."
            message = f"{what}, but subagents can't spawn subagents."
            yield self.finding("nesting-off", Level.WARNING, line, "Agent", message, fix, "nesting.max_depth")

    def _unknown_tools(self, key: str) -> Iterator[Finding]:
        listed = self._tools.listed(key)
        unknown = [tool for tool in listed if tool != "*" and not self._tools.exists(tool)]
        if unknown:
            level = Level.NOTE if set(unknown) <= set(RETIRED) else Level.WARNING
            message = f"Claude Code drops what it doesn't know from `{key}`: {_some(unknown)}."
            fix = self._corrections(unknown).strip() or "Delete them. An MCP tool is named `mcp__server__tool`."
            yield self.finding("unknown-tool", level, listed[unknown[0]], ", ".join(unknown), message, fix)

    def _corrections(self, tools: list[str]) -> str:
        meant = {tool: RETIRED.get(tool) or closest(tool, sorted(self._tools.known)) for tool in tools[:50]}
        pairs = [f"`{right}` for `{clip(wrong, 40)}`" for wrong, right in meant.items() if right and right != wrong]
        return f"Did you mean {', '.join(pairs[:MAX_UNKNOWN_NAMED])}? " if pairs else ""

    def _fields(self) -> Iterator[Finding]:
        known = members(self._rules.value("frontmatter.fields"))
        ignored = members(self._rules.value("frontmatter.ignored_in_plugins")) if self._agent.file.plugin else []
        for key, field in list(self._agent.fields.items())[:200]:
            if key in ignored:
                message, fix = f"`{key}` is ignored in a plugin.", "Delete it, or move the agent to `.claude/agents/`."
                yield self.finding(
                    "ignored-in-plugin", Level.WARNING, field.line, key, message, fix, "frontmatter.ignored_in_plugins"
                )
            elif known and key not in known:
                meant, effect = _MISTAKEN_FIELDS.get(re.sub(r"[-_]", "", key.lower()), (closest(key, known), ""))
                meant = meant if meant in known else None
                effect = "" if meant in self._agent.fields else effect
                fix = f"Did you mean `{meant}`?" if meant else "Delete it, or move it into the prompt."
                level = Level.WARNING if meant else Level.NOTE
                message = f"`{clip(key, 60)}` is not a field and is ignored{effect}."
                yield self.finding("unknown-field", level, field.line, key, message, fix, "frontmatter.fields")

    def _choices(self) -> Iterator[Finding]:
        model, aliases = self._tools.setting("model"), members(self._rules.value("model.aliases"))
        if model and aliases and model.partition("[")[0] not in aliases and not has(_MODEL_ID, model):
            message = f"`{clip(model, 60)}` is no alias or model id, and is sent to the API as written."
            yield self._unknown_choice("unknown-model", "model", message, [*aliases, "inherit"], "model.aliases")
        mode, modes = self._tools.setting("permissionMode"), members(self._rules.value("permissions.modes"))
        if mode and modes and mode not in {*modes, *_MODE_ALIASES}:
            message = f"`{clip(mode, 60)}` is not a permission mode, and has no effect."
            yield self._unknown_choice("unknown-mode", "permissionMode", message, modes, "permissions.modes")

    def _unknown_choice(self, check: str, key: str, message: str, options: list[str], rule: str) -> Finding:
        field = self._agent.fields[key]
        meant = closest(field.text, options) or next((name for name in options if name in field.text.lower()), None)
        fix = f"Did you mean `{meant}`?" if meant else f"Use one of {', '.join(options)}."
        return self.finding(check, Level.WARNING, field.line, field.text, message, fix, rule)

    def _prompt(self) -> Iterator[Finding]:
        agent, loss = self._agent, self._tools.removal("AskUserQuestion")
        if loss and loss.certain:
            for line in agent.asks_on_lines:
                message = f"A subagent can't ask or wait for the user: “{clip(agent.lines[line - 1].strip(), 160)}”"
                yield self.finding(
                    "asks-user", Level.WARNING, line, "AskUserQuestion", message, _STOP_AND_REPORT, loss.rule
                )
        if self._rules.value("nesting.max_depth") == 1 and "Agent" not in self._tools.listed():
            for line, text in prose_lines(agent.lines, agent.prompt_start):
                if has(_DELEGATES, text):
                    yield from self._nesting(line, "The prompt delegates")
                    return


def _some(names: list[str]) -> str:
    shown = ", ".join(f"`{clip(name, 40)}`" for name in names[:MAX_UNKNOWN_NAMED])
    return shown + (f" and {len(names) - MAX_UNKNOWN_NAMED} more" if len(names) > MAX_UNKNOWN_NAMED else "")
