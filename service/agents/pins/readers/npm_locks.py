"""The version that each package manager's lock file gives one dependency of one package."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scrapers.facts import Json
from scrapers.release_number import RELEASE_PATTERN
from service.agents.files.json_files import parse_json, table_in
from service.agents.pins.readers.formats import parse_jsonc, parse_yaml
from service.agents.pins.trees import Tree

# Nearly all of a pnpm lock is in these sections, and they say nothing of who asks for what.
_PNPM_PACKAGES = re.compile(r"(?m)^(?:packages|snapshots):.*\n(?:(?: .*)?\n)*+")
# Bun writes each package on a line, and nearly all are another's.
_BUN_OTHER_PACKAGE = re.compile(r'(?m)^    "(?![^"]*claude)[^"]*": \[.*\],$')
_YARN_ENTRY = re.compile(r"""(?m)^([^\s#].*):\n(?: .*\n)*?  version:? "?([^\s"]+)""")


class Dependency(NamedTuple):
    """What the package in `folder` asks for, as its manifest has it."""

    folder: Path
    name: str
    specifier: str


class Lock(NamedTuple):
    manager: str
    parse: Callable[[str], Json]
    # Takes the parsed lock, the package's folder from the lock's, and the dependency.
    entry: Callable[[Json, str, Dependency], object]

    def version(self, dependency: Dependency, path: Path, tree: Tree) -> str | None:
        package = dependency.folder.relative_to(path.parent).as_posix()
        entry = self.entry(tree.parsed(path, lambda text: _parsed(self.parse, text)), package, dependency)
        found = re.match(rf"(?:[^(]*@)?({RELEASE_PATTERN})(?![\d.-])", str(entry))
        return found[1] if found else None


@lru_cache(maxsize=4)
def _parsed(parse: Callable[[str], Json], text: str) -> Json:
    """Parse a lock once for all the packages of its workspace."""
    return parse(text)


def _in_npm(lock: Json, package: str, dependency: Dependency) -> object:
    packages = table_in(lock, "packages")
    if not packages:
        # The first format had no workspaces.
        return table_in(table_in(lock, "dependencies"), dependency.name).get("version") if package == "." else None
    if package != "." and package not in packages:
        return None
    # As Node.js looks for it: in the package, and then in each folder above.
    places = (
        (folder / "node_modules" / dependency.name).as_posix() for folder in (Path(package), *Path(package).parents)
    )
    return next((table_in(packages, place).get("version") for place in places if place in packages), None)


def _parse_pnpm(text: str) -> Json:
    # An earlier document, if there is one, locks pnpm's own tools.
    return parse_yaml(_PNPM_PACKAGES.sub("", text + "\n").rpartition("\n---\n")[2])


def _in_pnpm(lock: Json, package: str, dependency: Dependency) -> object:
    importer = table_in(table_in(lock, "importers") or {".": lock}, package)
    for kind in ("dependencies", "devDependencies", "optionalDependencies"):
        if entry := table_in(importer, kind).get(dependency.name):
            return entry.get("version") if isinstance(entry, dict) else entry
    return None


def _parse_yarn(text: str) -> Json:
    """Return the version of each request. Yarn 1 has a format of its own, in which Yarn 2's YAML reads alike."""
    entries = _YARN_ENTRY.findall(text)
    return {request.strip(' "'): version for requests, version in entries for request in requests.split(",")}


def _in_yarn(lock: Json, package: str, dependency: Dependency) -> object:
    name, specifier = dependency.name, dependency.specifier
    return lock.get(f"{name}@{specifier}") or lock.get(f"{name}@npm:{specifier}")


def _parse_bun(text: str) -> Json:
    return parse_jsonc(_BUN_OTHER_PACKAGE.sub("", text))


def _in_bun(lock: Json, package: str, dependency: Dependency) -> object:
    workspaces, packages = table_in(lock, "workspaces"), table_in(lock, "packages")
    if package != "." and package not in workspaces:
        return None
    # A package whose version differs from the shared one has its own entry, under the package's name.
    owner = table_in(workspaces, package).get("name")
    entry = packages.get(f"{owner}/{dependency.name}") or packages.get(dependency.name)
    return entry[0] if isinstance(entry, list) and entry else None


# Where nothing says which counts, the first does. npm's comes last, since a stray `npm install` leaves one behind.
LOCKS = {
    "pnpm-lock.yaml": Lock("pnpm", _parse_pnpm, _in_pnpm),
    "yarn.lock": Lock("yarn", _parse_yarn, _in_yarn),
    "bun.lock": Lock("bun", _parse_bun, _in_bun),
    "npm-shrinkwrap.json": Lock("npm", parse_json, _in_npm),
    "package-lock.json": Lock("npm", parse_json, _in_npm),
}
