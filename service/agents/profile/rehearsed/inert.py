"""Makes a copy of a file's frontmatter that can run nothing and tells nothing, but loads just if the file does."""

from __future__ import annotations

import copy
import hashlib
import re
from typing import Any

import yaml

from scrapers.facts import Json

# These hold names and switches, and are kept as they are.
_INERT_FIELDS = frozenset(
    """name tools disallowedTools allowed-tools disallowed-tools model effort permissionMode background memory maxTurns
    isolation skills color context agent omitClaudeMd user-invocable disable-model-invocation""".split()
)
_HEAD = re.compile(r"\A(?:.{0,200}?^|.{0,3})---[ \t\r]*\n.*?^---[^\n]*\n?", re.DOTALL | re.MULTILINE)
_FIELD_START = re.compile(r"^(?=[^\s#-]|---)", re.MULTILINE)
_KEY = re.compile(r"""(["']?)([A-Za-z_][\w-]{0,60})\1[ \t]*:""")
# With these, YAML could hide another field inside an inert one.
_STRUCTURE = re.compile(r"""[{\\]|:[\s\[]|["']:|(?<![^\s\[,])[&!]""")
_COMMENT = re.compile(r"(?<!\S)#.*")
_MASKED = re.compile(r"(?P<escape>\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U[\da-fA-F]{8}))|\\.|(?P<word>[\w/$;()<~.=]+)")
_MEANINGFUL = re.compile(r"(?i)true|false|null|~|\d{1,4}")
# No program's name is made of these alone.
_LETTERS = "qjzkvQJZKV"
_BY_WIDTH = {2: "é", 3: "あ", 4: "𝑥"}
_HARMLESS_HOOK = {"type": "command", "command": "true"}


def inert_frontmatter(content: bytes, server: Json) -> str:
    """Return the file up to the end of its frontmatter, with the same shape, size and line ends.

    Inert fields stay. Hooks do nothing, `server` stands in for each MCP server, and every other word is masked.
    """
    text = content.decode(errors="surrogateescape")
    head = _HEAD.match(text)
    if head is None:
        return ""
    return "".join(_inert_field(field, server) for field in _FIELD_START.split(head[0]))


def _inert_field(field: str, server: Json) -> str:
    """Make one top-level field inert. It is taken as text, so that no other reading of the YAML can find more in it."""
    key = _KEY.match(field)
    if key is None:
        return _masked(field)
    name, value = key[2], field[key.end() :]
    if name in _INERT_FIELDS and not _STRUCTURE.search(_COMMENT.sub("", value)):
        return key[0] + _COMMENT.sub(lambda comment: _masked(comment[0]), value)
    if name in {"hooks", "mcpServers"} and (rewritten := _rewritten(field, name, server)):
        return rewritten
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


def _rewritten(field: str, name: str, server: Json) -> str | None:
    """Write `hooks` or `mcpServers` anew, with nothing of the project's in it. None if it doesn't parse plainly."""
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(field)):
            return None
        value = yaml.safe_load(field)[name]
        inert = _inert_hooks(value) if name == "hooks" else _inert_servers(value, server)
    except (yaml.YAMLError, RecursionError, ValueError, TypeError, KeyError):
        return None
    if "\n" in field.strip():
        text = yaml.safe_dump({name: inert}, width=10**6, sort_keys=False)
    else:
        text = f"{name}: {yaml.safe_dump([inert], default_flow_style=True, width=10**6).strip()[1:-1]}\n"
    ending = "\r\n" if "\r\n" in field else "\n"
    text = text.replace("\n", ending)
    missing = len(field.encode(errors="replace")) - len(text.encode()) - len(ending)
    return f"{text}#{'q' * (missing - 1)}{ending}" if missing > 0 else text


def _inert_hooks(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_inert_hooks, value))
    if not isinstance(value, dict):
        return _masked(value) if isinstance(value, str) else value
    if value.get("type") in {"prompt", "agent", "http", "mcp_tool"}:
        return dict(_HARMLESS_HOOK)
    own = {key: _inert_hooks(item) for key, item in value.items() if re.fullmatch(r"[A-Za-z]{1,40}", str(key))}
    # What is wrong with a hook stays wrong, since a release may skip the file for it.
    if value.get("type") == "command":
        own["type"] = "command"
    if isinstance(value.get("command"), str):
        own["command"] = _HARMLESS_HOOK["command"]
    return {key: item for key, item in own.items() if key not in {"shell", "args", "if"}}


def _inert_servers(value: Any, server: Json) -> Any:
    """Keep the names of the servers, and put the stand-in behind each that is defined."""
    if isinstance(value, list):
        return [_inert_servers(item, server) for item in value]
    if isinstance(value, dict):
        return {_name(key): copy.deepcopy(server) if isinstance(own, dict) else "q" for key, own in value.items()}
    return _name(value) if isinstance(value, str) else value


def _name(written: object) -> str:
    return str(written) if re.fullmatch(r"[\w.: -]{1,80}", str(written)) else "q"
