"""One of Claude Code's settings files, with only what is inert: names, switches and limits."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from scrapers.facts import Json
from scrapers.release.scenarios import ALIASES
from service.agents.files.json_files import table_in, texts_in

PROVIDERS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
SESSION_MODEL = "ANTHROPIC_MODEL"
SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL"
EFFORT_LEVEL = "CLAUDE_CODE_EFFORT_LEVEL"
# By alias: the variable that says which model it stands for.
TARGETS = {alias: f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL" for alias in ALIASES}
CONCURRENT = "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS"
NO_BACKGROUND = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"
PRINT_WAIT = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS"
RULE_LISTS = ("allow", "ask", "deny")

_INERT_KEY = re.compile(
    r"(?i).*(?:model|effort|thinking).*|agent|autoMemoryEnabled|includeGitInstructions|ultracode|disableAllHooks"
)
# The variables that can change what an agent gets. Those of the first kind hold a name; the rest, a switch or a number.
_NAMING_VARIABLE = re.compile(
    r"AWS_(?:DEFAULT_)?REGION|CLOUD_ML_REGION|VERTEX_REGION_\w+|"
    r"(?:ANTHROPIC|CLAUDE)_\w*(?:MODEL|MODEL_SUPPORTED_CAPABILITIES|MODEL_AWS_REGION|EFFORT|EFFORT_LEVEL|BETAS)"
)
_SWITCHING_VARIABLE = re.compile(
    rf"{'|'.join(PROVIDERS)}|MAX_THINKING_TOKENS|{PRINT_WAIT}|"
    r"(?!.*_(?:PATH|DIR|FILE|URL|KEY|TOKEN|COMMAND|PROMPT|SECRET|PASSWORD|ID)(?:_|$))(?:ANTHROPIC|CLAUDE)_\w*"
    r"(?:MODEL|EFFORT|THINKING|BETAS|AGENT|BACKGROUND|FORK|MEMORY|TODO_TOOLS|TASKS|MAX_|CLAUDE_MDS|GIT_INSTR)\w*"
)
_SWITCH = re.compile(r"(?i)true|false|yes|no|on|off|\d{0,9}", re.ASCII)
# A name, an id or a number. It has no room for a command, a path or an address.
_INERT_VALUE = re.compile(r"(?!/|.*//)[\w.:/@,\[\]-]{0,200}", re.ASCII)
# A whole tool, paths, or a short command. Longer ones are often pasted commands, with their credentials.
_INERT_RULE = re.compile(r"[\w*-]+|(?:Read|Edit|Write)\(.*\)|(?:Agent|Task|Skill|Bash)\([\w .:*/~-]{0,60}\)", re.ASCII)
_KEYS_THAT_MATTER = ("enabledPlugins", "apiKeyHelper")
_VARIABLE_THAT_MATTERS = re.compile(r"(?:CLAUDE_CODE_(?:USE|ENABLE|DISABLE|SIMPLE)|ANTHROPIC_\w*BASE_URL)\w{0,60}")
_MAX_DEPTH = 3


class Scope(StrEnum):
    """Whose settings they are. Later ones win."""

    USER = "user"
    PROJECT = "project"
    LOCAL = "local"


@dataclass(frozen=True)
class ClaudeSettings:
    """`inert` has the shape of a settings file. `left_out` names what else it holds that could matter to agents."""

    scope: Scope
    path: Path
    inert: Json
    left_out: tuple[str, ...]
    has_hooks: bool
    # By `allow`, `ask` and `deny`: the rules for commands that are not inert.
    long_rules: dict[str, list[str]] = field(repr=False)

    @classmethod
    def of(cls, scope: Scope, path: Path, written: Json) -> ClaudeSettings:
        inert = {key: value for key, value in written.items() if _INERT_KEY.fullmatch(key) and _is_inert(value)}
        variables = {name: str(value).strip() for name, value in table_in(written, "env").items() if value is not None}
        permissions = table_in(written, "permissions")
        inert["env"] = {name: value for name, value in variables.items() if is_inert_variable(name, value)}
        inert["permissions"] = _inert_permissions(permissions)

        left_out = [key for key in written if key in _KEYS_THAT_MATTER or _INERT_KEY.fullmatch(key)]
        if table_in(written, "sandbox").get("enabled"):
            left_out.append("sandbox")
        if permissions.get("additionalDirectories"):
            left_out.append("additionalDirectories")
        left_out += [name for name in variables if _is_known_variable(name) or _VARIABLE_THAT_MATTERS.fullmatch(name)]
        return cls(
            scope=scope,
            path=path,
            inert=inert,
            left_out=tuple(name[:80] for name in left_out if name not in inert and name not in inert["env"]),
            has_hooks=bool(table_in(written, "hooks")),
            long_rules={kind: list(filter(_is_long_rule, texts_in(permissions, kind))) for kind in RULE_LISTS},
        )

    def for_commands(self, commands: Collection[str]) -> Json:
        """Return the inert settings, with each long rule that could match one of the commands.

        All the words of such a rule are in the command, so it gives away nothing more.
        """
        permissions = dict(self.inert["permissions"])
        for kind, rules in self.long_rules.items():
            permissions[kind] = [*permissions[kind], *(rule for rule in rules if _could_match(rule, commands))]
        return self.inert | {"permissions": permissions}


def is_inert_variable(name: str, value: str) -> bool:
    """Whether the variable can change what an agent gets, and its value can be no secret."""
    if _NAMING_VARIABLE.fullmatch(name):
        return _is_inert(value)
    return bool(_SWITCHING_VARIABLE.fullmatch(name) and _SWITCH.fullmatch(value))


def _is_known_variable(name: str) -> bool:
    return bool(_NAMING_VARIABLE.fullmatch(name) or _SWITCHING_VARIABLE.fullmatch(name))


def _is_long_rule(rule: str) -> bool:
    return rule.startswith("Bash(") and rule.endswith(")") and not _INERT_RULE.fullmatch(rule)


def _could_match(rule: str, commands: Collection[str]) -> bool:
    words = re.findall(r"\w+", rule.removeprefix("Bash"))
    return any(all(word in command for word in words) for command in commands)


def _inert_permissions(written: Json) -> Json:
    kept: Json = {key: list(filter(_INERT_RULE.fullmatch, texts_in(written, key))) for key in RULE_LISTS}
    for key in ("defaultMode", "disableBypassPermissionsMode"):
        if isinstance(written.get(key), str) and _is_inert(written[key]):
            kept[key] = written[key]
    return kept


def _is_inert(value: object, depth: int = 0) -> bool:
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _MAX_DEPTH and all(_is_inert(part, depth + 1) for part in parts)
    return not isinstance(value, str) or _INERT_VALUE.fullmatch(value) is not None
