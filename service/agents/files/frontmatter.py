"""Frontmatter as Claude Code reads it, which is more lenient than YAML."""

import json
import re
from dataclasses import dataclass

import yaml

from scrapers.facts import Json

MAX_CHARACTERS = 100_000

_FEW_BRACKETS = 300
_FAST_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_TOP_LEVEL = re.compile(r"^([A-Za-z_][\w-]*:[ \t]+)(\S.*)$", re.MULTILINE)
_INDICATOR = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_FIELD_START = re.compile(r"^(?=[^\s#-]|---)", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*")
# PyYAML refuses these, or takes them for line ends; the parser in Claude Code does neither.
_UNUSUAL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class FrontmatterError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Field:
    """One top-level field. `items` holds its value or its members. `is_set` is false for an empty or null value."""

    line: int
    last_line: int
    items: tuple[str, ...]
    is_set: bool
    is_list: bool = False
    # Whether it is a mapping, or a list with one in it.
    has_mapping: bool = False

    @property
    def text(self) -> str:
        return ", ".join(self.items).strip()


def read_fields(source: str) -> dict[str, Field]:
    """Read the text between the `---` lines. Lines are counted as in the file."""
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"its frontmatter is longer than the limit of {MAX_CHARACTERS:,} characters")
    source = _UNUSUAL.sub(" ", source)
    try:
        root = compose(source)
    except FrontmatterError:
        root = compose(_TOP_LEVEL.sub(_quoted, re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), source)))
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise FrontmatterError("it is not a set of `key: value` lines", 2)
    return {key.value: _field(key, value) for key, value in root.value if isinstance(key, yaml.ScalarNode)}


def top_level_fields(source: str) -> list[str]:
    """Split the text before each line that starts a field, whether or not it parses."""
    return _FIELD_START.split(source)


def plain_value(field: str) -> Json | None:
    """Return one field as data. None if it doesn't parse, or has an alias, which could be expanded without end."""
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(field)):
            return None
        value = yaml.safe_load(field)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    return value if isinstance(value, dict) else None


def is_strict_yaml(source: str) -> bool:
    try:
        compose(_UNUSUAL.sub(" ", source))
    except FrontmatterError:
        return False
    return True


def compose(source: str) -> yaml.Node | None:
    """Parse YAML into nodes, which know their lines and never expand an alias."""
    if re.search(r"[\[{][\s\[{]{100}|(?:[-?] ){100}", source):
        raise FrontmatterError("it is nested too deeply", 2)
    # libyaml is ten times as fast, but has no limit on its recursion, so it gets only what can't be nested deeply.
    is_shallow = source.count("[") + source.count("{") < _FEW_BRACKETS
    try:
        node: yaml.Node | None = yaml.compose(source, _FAST_LOADER if is_shallow else yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        if mark is not None and "simple key" not in str(getattr(error, "context", "")):
            mark = getattr(error, "problem_mark", mark)
        raise FrontmatterError(str(getattr(error, "problem", "invalid YAML")), mark.line + 2 if mark else 2) from None
    return node


def _quoted(match: re.Match[str]) -> str:
    key, value = match[1], match[2].rstrip()
    is_quoted = value[0] == value[-1] and value[0] in "'\""
    is_list = re.fullmatch(r"\[[\w\s,'\"./*()-]*\]|\[", value) and not re.search(r"[\[,]\s*\*", value)
    if is_quoted or is_list or _BLOCK_HEADER.fullmatch(value) or not _INDICATOR.search(value):
        return match[0]
    return key + json.dumps(value, ensure_ascii=False)


def _field(key: yaml.Node, value: yaml.Node) -> Field:
    members = value.value if isinstance(value, yaml.SequenceNode) else [value]
    items = tuple(m.value for m in members if isinstance(m, yaml.ScalarNode) and not m.tag.endswith(":null"))
    is_set = any(item.strip() for item in items) or (isinstance(value.value, list) and bool(value.value))
    line = key.start_mark.line + 2
    has_mapping = any(isinstance(member, yaml.MappingNode) and bool(member.value) for member in members)
    is_list = isinstance(value, yaml.SequenceNode)
    return Field(line, max(line, value.end_mark.line + 2), items, is_set, is_list, has_mapping)
