"""Reads Claude Code's version out of the files that install it. Each reader gives what is written, exact or not."""

import re
import tomllib
from collections.abc import Iterator

from scrapers.errors import UsageError
from scrapers.release_number import RELEASE_PATTERN
from service.agents.files.json_files import parse_json, table_in

PACKAGE = "@anthropic-ai/claude-code"
LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")

_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")
_MISE_TOOL = re.compile(rf"(?:\w+:(?:anthropics/)?)?claude(?:-code)?|npm:{PACKAGE}")
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_INSTALLS = re.compile(
    rf"""{PACKAGE}(?![\w/-])(?:@["']?([^\s"';&|,\]]*))?|"""
    r"""claude\.ai/install\.sh["']?\s*\|\s*(?:ba)?sh(?:\s+-s(?:\s+--)?\s+["']?([^\s"';&|]*))?"""
)


def in_package_json(text: str) -> Iterator[str]:
    manifest = parse_json(text) if PACKAGE in text else {}
    written = (table_in(manifest, key).get(PACKAGE) for key in _DEPENDENCIES)
    yield from (version.strip().removeprefix("=") for version in written if isinstance(version, str))


def in_lock_file(name: str, text: str, package: str, wanted: str) -> str | None:
    """Return the version that a lock file gives the package in this folder, which asks for `wanted`."""
    if PACKAGE not in text:
        return None
    if name.endswith(".json"):
        lock = parse_json(text)
        places = (f"{package}/node_modules/{PACKAGE}", f"node_modules/{PACKAGE}")
        entries = [table_in(table_in(lock, "packages"), place) for place in places]
        entries.append(table_in(table_in(lock, "dependencies"), PACKAGE))
        return next((str(entry["version"]) for entry in entries if "version" in entry), None)
    asked = re.escape(wanted)
    expression = {
        "pnpm-lock.yaml": rf"""{PACKAGE}['"]?:\s+specifier: ['"]?{asked}['"]?\s+version: ({RELEASE_PATTERN})""",
        "yarn.lock": rf"""{PACKAGE}@(?:npm:)?{asked}[",:][^\n]*\s+version:? "?({RELEASE_PATTERN})""",
        "bun.lock": rf"""\["{PACKAGE}@({RELEASE_PATTERN})""",
    }[name]
    found = re.search(expression, text)
    return found[1] if found else None


def in_mise_toml(text: str) -> Iterator[str]:
    """Read `mise.toml`, or `mise.lock`, which has the same shape. Of several versions, the first is the one used."""
    for name, value in table_in(_toml(text) if "claude" in text else {}, "tools").items():
        first = value[0] if isinstance(value, list) and value else value
        version = first.get("version") if isinstance(first, dict) else first
        if _MISE_TOOL.fullmatch(name) and isinstance(version, str):
            yield version


def in_tool_versions(text: str) -> Iterator[str]:
    for line in text.splitlines():
        words = line.partition("#")[0].split()
        if len(words) > 1 and _MISE_TOOL.fullmatch(words[0]):
            yield words[1]


def in_dockerfile(text: str) -> Iterator[str]:
    """Read each install by npm or by the installer script, with the values of `ARG` and `ENV` put in."""
    variables: dict[str, str] = {}

    def value_of(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[3]) or found[2] or found[0]

    without_comments = re.sub(r"(?m)^[ \t]*#.*\n?", "", text)
    for line in re.sub(r"\\[ \t]*\n", " ", without_comments).splitlines():
        instruction, _, rest = _VARIABLE.sub(value_of, line.strip()[:10_000]).partition(" ")
        if instruction.upper() in {"ARG", "ENV"}:
            assignments = rest if "=" in rest else "=".join(rest.split(maxsplit=1))
            variables |= {name: value.strip("\"'") for name, value in re.findall(r"(\w+)=(\S+)", assignments)}
        else:
            yield from (found[1] or found[2] or "latest" for found in _INSTALLS.finditer(rest))


def in_project_file(text: str) -> Iterator[str]:
    tables = [table for key, table in _toml(text).items() if key.lower() == "audit" and isinstance(table, dict)]
    yield from (str(value) for table in tables for key, value in table.items() if key.lower() == "at" and value)


def _toml(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"it is not valid TOML ({error})") from None
