"""One of Claude Code's settings files, with only what is inert: names, switches and limits."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum

from scrapers.facts import Json
from service.agents.files.json_files import table_in, texts_in

PROVIDERS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
RULE_LISTS = ("allow", "ask", "deny")

_INERT_KEY = re.compile(r"(?i).*(?:model|effort|thinking).*|agent|autoMemoryEnabled|includeGitInstructions|ultracode")
_INERT_VARIABLE = re.compile(
    rf"{'|'.join(PROVIDERS)}|AWS_(?:DEFAULT_)?REGION|CLOUD_ML_REGION|VERTEX_REGION_\w+|MAX_THINKING_TOKENS|"
    r"(?!.*_(?:PATH|DIR|FILE|URL|KEY|TOKEN|COMMAND|PROMPT)(?:_|$))(?:ANTHROPIC|CLAUDE)_\w*"
    r"(?:MODEL|EFFORT|THINKING|BETAS|AGENT|BACKGROUND|FORK|MEMORY|TODO_TOOLS|TASKS|MAX_|CLAUDE_MDS|GIT_INSTR)\w*"
)
# A name, an id or a number. It has no room for a command, a path or an address.
_INERT_VALUE = re.compile(r"(?!/|.*//)[\w.:/@,\[\]-]{0,200}", re.ASCII)
# A whole tool, or one with a short pattern. Longer ones are often pasted commands, with their credentials.
_INERT_RULE = re.compile(r"[\w*-]+|(?:Agent|Task|Skill|Read|Edit|Write|Bash)\([\w .:*/~-]{0,60}\)", re.ASCII)
_KEYS_THAT_MATTER = ("hooks", "sandbox", "enabledPlugins", "apiKeyHelper")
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
    inert: Json = field(default_factory=dict)
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, scope: Scope, written: Json) -> ClaudeSettings:
        inert = {key: value for key, value in written.items() if _INERT_KEY.fullmatch(key) and _is_inert(value)}
        variables = {name: str(value).strip() for name, value in table_in(written, "env").items() if value is not None}
        inert["env"] = {
            name: value for name, value in variables.items() if _INERT_VARIABLE.fullmatch(name) and _is_inert(value)
        }
        inert["permissions"] = _inert_permissions(table_in(written, "permissions"))

        left_out = [key for key in written if key in _KEYS_THAT_MATTER or _INERT_KEY.fullmatch(key)]
        left_out += [n for n in variables if _INERT_VARIABLE.fullmatch(n) or _VARIABLE_THAT_MATTERS.fullmatch(n)]
        return cls(
            scope, inert, tuple(name[:80] for name in left_out if name not in inert and name not in inert["env"])
        )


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
