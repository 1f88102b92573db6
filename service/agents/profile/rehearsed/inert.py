"""Makes a copy of a file's frontmatter that can run nothing and tells nothing, but loads just if the file does."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from typing import Any

import yaml

from scrapers.facts import Json
from service.agents.files.definition import Definition, read_definition
from service.agents.files.frontmatter import plain_value, top_level_fields
from service.agents.files.hooks import Position, handlers_in
from service.agents.files.project import count_in
from service.settings.audit import AuditSettings

# The command that stands in for the hook at a position, and the settings that stand in for the server with a name.
HookCommand = Callable[[Position | None], str]
Server = Callable[[str], Json]

# These hold names and switches, and are kept as they are.
_INERT_FIELDS = frozenset(
    """name tools disallowedTools allowed-tools disallowed-tools model effort permissionMode background memory maxTurns
    isolation skills color context agent omitClaudeMd user-invocable disable-model-invocation paths""".split()
)
_HEAD = re.compile(r"\A(?:.{0,200}?^|.{0,3})---[ \t\r]*\n.*?^---[^\n]*\n?", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""(["']?)([A-Za-z_][\w-]{0,60})\1[ \t]*:""")
# However YAML is read, an inert field can declare something to run only with one of these: such a key, an escape or a
# tag that could spell it, or an anchor that another field could take it from.
_COULD_RUN = re.compile(
    r"""\b(?:hooks|mcpServers|command|url)["']?\s*(?:#.*\s*)*:(?!\*)|\\[xuU\r\n]|!!|(?<![^\s\[,{])&+[^\s&]|\*&"""
)
_MASKED = re.compile(r"(?P<escape>\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U[\da-fA-F]{8}))|\\.|(?P<word>[\w/$;()<~.=&]+)")
_MEANINGFUL = re.compile(r"(?i)true|false|null|~|\d{1,4}")
# No program's name is made of these alone.
_LETTERS = "qjzkvQJZKV"
_BY_WIDTH = {2: "é", 3: "あ", 4: "𝑥"}
_HOW_A_HOOK_RUNS = {"shell", "args", "if", "async", "asyncRewake", "once", "timeout"}
# The mock makes its calls in a few turns, and the agent must not be stopped before them.
_ENOUGH_TURNS = 9


def inert_frontmatter(content: bytes, hook_command: HookCommand, server: Server) -> str:
    """Return the file up to the end of its frontmatter, with the same shape, size and line ends.

    Inert fields stay. Each hook and each MCP server has a stand-in, and every other word is masked.
    """
    head = _HEAD.match(content.decode(errors="surrogateescape"))
    if head is None:
        return ""
    return "".join(_inert_field(field, hook_command, server) for field in top_level_fields(head[0]))


def why_unfaithful(file: Definition, frontmatter: str) -> str:
    """Say how the copy of a file's frontmatter reads otherwise than the file. Empty if it doesn't."""
    if file.wide_encoding:
        return f"it is saved as {file.wide_encoding}"
    copied = read_definition(file.location, AuditSettings(), file.project, frontmatter.encode(errors="surrogateescape"))
    if bool(copied.problem) != bool(file.problem):
        return "its frontmatter can't be copied"
    for key in sorted(_INERT_FIELDS - {"maxTurns"}):
        if copied.text(key) != file.text(key):
            return f"its `{key}` can't be copied safely"
    for key in ("hooks", "mcpServers"):
        if key in file.fields and file.fields[key].has_mapping and file.value_of(key) is None:
            return f"its `{key}` can't be given a stand-in"
    return ""


def _inert_field(field: str, hook_command: HookCommand, server: Server) -> str:
    """Make one top-level field inert. It is taken as text, so that no other reading of the YAML can find more in it."""
    key = _KEY.match(field)
    if key is None:
        return _masked(field)
    name, value = key[2], field[key.end() :]
    if name == "maxTurns" and 0 < count_in(turns := value.partition("#")[0].strip()) < _ENOUGH_TURNS:
        value = value.replace(turns, str(_ENOUGH_TURNS), 1)
    if name in _INERT_FIELDS and not _COULD_RUN.search(value):
        return key[0] + value
    if name in {"hooks", "mcpServers"} and (data := plain_value(field)) and name in data:
        inert = _inert_hooks(data[name], hook_command) if name == "hooks" else _inert_servers(data[name], server)
        return _written_like(field, name, inert)
    return key[0] + _masked(value)


def _masked(text: str) -> str:
    """Replace each word by a meaningless one of its size. Different words stay different, as keys must."""

    def mask(found: re.Match[str]) -> str:
        word = found["escape"] or found["word"]
        if word is None or _MEANINGFUL.fullmatch(word):
            return found[0]
        noise = hashlib.shake_128(word.encode(errors="replace")).digest(len(word))
        widths = (len(character.encode(errors="replace")) for character in word)
        return "".join(
            _BY_WIDTH.get(width) or _LETTERS[byte % len(_LETTERS)] for width, byte in zip(widths, noise, strict=True)
        )

    return _MASKED.sub(mask, text)


def _written_like(field: str, name: str, inert: Any) -> str:
    """Write a field anew with this value, in the style and with the line ends that it had, and no smaller."""
    if "\n" in field.strip():
        text = yaml.safe_dump({name: inert}, width=10**6, sort_keys=False)
    else:
        text = f"{name}: {yaml.safe_dump([inert], default_flow_style=True, width=10**6).strip()[1:-1]}\n"
    ending = "\r\n" if "\r\n" in field else "\n"
    text = text.replace("\n", ending)
    missing = len(field.encode(errors="replace")) - len(text.encode()) - len(ending)
    return f"{text}#{'q' * (missing - 1)}{ending}" if missing > 0 else text


def _inert_hooks(declared: Any, hook_command: HookCommand) -> Any:
    """Keep the events and the matchers, and put a stand-in in each handler's place."""
    handlers = handlers_in(declared) if isinstance(declared, dict) else ()
    positions = {id(handler): position for position, _, handler in handlers}

    def inert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(inert, value))
        if not isinstance(value, dict):
            return _masked(value) if isinstance(value, str) else value
        stand_in = {"type": "command", "command": hook_command(positions.get(id(value)))}
        if value.get("type") in ("prompt", "agent", "http", "mcp_tool"):
            return stand_in
        keys = (key for key in value if re.fullmatch(r"[A-Za-z]{1,40}", str(key)) and key not in _HOW_A_HOOK_RUNS)
        kept = {key: inert(value[key]) for key in keys}
        # What is wrong with a hook stays wrong, since a release may skip the file for it.
        if value.get("type") == "command":
            kept["type"] = "command"
        if isinstance(value.get("command"), str):
            kept["command"] = stand_in["command"]
        if isinstance(value.get("matcher"), str):
            kept["matcher"] = value["matcher"]
        return kept

    return inert(declared)


def _inert_servers(value: Any, server: Server) -> Any:
    """Keep the names of the servers, and put a stand-in behind each that is defined."""
    if isinstance(value, list):
        return [_inert_servers(item, server) for item in value]
    if isinstance(value, dict):
        return {_name(key): server(_name(key)) if isinstance(own, dict) else "q" for key, own in value.items()}
    return _name(value) if isinstance(value, str) else value


def _name(written: object) -> str:
    return str(written) if re.fullmatch(r"[\w.: -]{1,80}", str(written)) else "q"
