"""The Agent SDK from PyPI: in requirements files, `pyproject.toml` and `Pipfile`, and in their lock files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scrapers.facts import Json
from service.agents.files.json_files import parse_json, table_in, texts_in
from service.agents.files.paths import folders_up_from
from service.agents.pins.pin import Pin, Product, Role, exact_version, is_left_behind
from service.agents.pins.readers.formats import parse_toml, tables_in
from service.agents.pins.trees import Tree

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "requirements.lock", "requirements.txt")


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    for written in dict.fromkeys(_written_in(path, tree)):
        pin = Pin(path, written, Product.PYPI_SDK, Role.SIDE)
        yield pin if pin.version else _locked(pin, path, tree)


def asked_of_sdk(requirement: str) -> str | None:
    """Return the version or range that a requirement asks of the SDK. None if it is for something else."""
    if "claude" not in requirement.lower():
        return None
    # Imported here, because it takes longer than reading a project that has no SDK.
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        parsed = Requirement(requirement.strip())
    except InvalidRequirement:
        # A version that is a variable, or a template's.
        loose = re.match(rf"{Product.PYPI_SDK}(?:\[.*?\])?\s*==(.+)", requirement.strip())
        return loose[1] if loose else None
    if not _is_sdk(parsed.name):
        return None
    return parsed.url or str(parsed.specifier) or "latest"


def _locked(pin: Pin, path: Path, tree: Tree) -> Pin:
    """Return a range with the version from the nearest lock file that has the SDK."""
    compiled = [path.with_suffix(".txt")] if path.suffix == ".in" else []
    for lock in (*compiled, *(folder / name for folder in folders_up_from(path.parent) for name in _LOCKS)):
        if locked := next(filter(None, map(exact_version, _written_in(lock, tree))), None):
            return pin if is_left_behind(locked, pin.written) else replace(pin, locked=locked, lock=lock)
    return pin


def _written_in(path: Path, tree: Tree) -> Iterator[str]:
    """Yield each version or range of the SDK that a file has."""
    if path.name == "pyproject.toml":
        yield from _in_pyproject(tree.parsed(path, parse_toml))
    elif path.name in {"Pipfile", "Pipfile.lock"}:
        sections = tree.parsed(path, parse_toml if path.name == "Pipfile" else parse_json)
        yield from _in_tables(tables_in(sections))
    elif path.suffix in {".txt", ".in"} or "requirements" in path.name:
        lines = tree.text(path).replace("\\\n", " ").splitlines()
        without_options = (re.split(r"(?:^|\s)(?:#|--)", line)[0] for line in lines)
        yield from filter(None, map(asked_of_sdk, without_options))
    else:
        yield from tree.parsed(path, _in_toml_lock)


def _in_pyproject(settings: Json) -> Iterator[str]:
    project, tools = table_in(settings, "project"), table_in(settings, "tool")
    requirements = [*texts_in(project, "dependencies"), *texts_in(table_in(tools, "uv"), "dev-dependencies")]
    for groups in (table_in(project, "optional-dependencies"), table_in(settings, "dependency-groups")):
        requirements += [requirement for name in groups for requirement in texts_in(groups, name)]
    yield from filter(None, map(asked_of_sdk, requirements))

    poetry = table_in(tools, "poetry")
    owners = [poetry, *tables_in(poetry.get("group"))]
    yield from _in_tables([table_in(owner, kind) for owner in owners for kind in ("dependencies", "dev-dependencies")])


def _in_tables(tables: list[Json]) -> Iterator[str]:
    """Read tables from a package's name to its version, or to a table with its version."""
    for table in tables:
        for name, value in table.items():
            if _is_sdk(name):
                yield str(value.get("version", value) if isinstance(value, dict) else value)


def _in_toml_lock(text: str) -> list[str]:
    # A lock can have megabytes, so only the entries that name the SDK are parsed.
    entries = [entry for entry in re.split(r"(?m)^(?=\[\[packages?\]\])", text) if "claude" in entry]
    lock = parse_toml("".join(entries))
    packages = tables_in(lock.get("package") or lock.get("packages"))
    return [str(package.get("version")) for package in packages if _is_sdk(str(package.get("name")))]


def _is_sdk(name: str) -> bool:
    return re.sub(r"[-_.]+", "-", name).lower() == Product.PYPI_SDK
