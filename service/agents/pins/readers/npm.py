"""The dependencies of a `package.json`, each range by the lock file that its package manager would use."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from service.agents.files.json_files import parse_json, table_in
from service.agents.files.paths import folders_up_from
from service.agents.pins.pin import ON_NPM, Pin, Product, Role, is_left_behind
from service.agents.pins.readers.formats import parse_yaml, texts_by_name
from service.agents.pins.readers.npm_locks import LOCKS, Dependency
from service.agents.pins.trees import Tree

_KINDS = ("dependencies", "devDependencies", "optionalDependencies")
_PNPM_WORKSPACE = "pnpm-workspace.yaml"


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    manifest = tree.parsed(path, parse_json)
    for kind in _KINDS:
        for name, specifier in texts_by_name(table_in(manifest, kind)).items():
            if pin := _declared(path, name, specifier.strip(), tree):
                yield from _with_locks(pin, Dependency(path.parent, name, specifier), tree)


def _declared(path: Path, name: str, specifier: str, tree: Tree) -> Pin | None:
    """Return the pin that one dependency is, also under an alias or through a catalogue of pnpm's."""
    if alias := re.fullmatch(r"npm:(@[^@]+)(?:@(.*))?", specifier):
        name, specifier = alias[1], alias[2] or ""
    if name not in ON_NPM:
        return None
    role = Role.MAIN if name == Product.CLAUDE_CODE else Role.SIDE
    pin = Pin(path, specifier or "latest", Product(name), role)
    if not specifier.startswith("catalog:"):
        return pin
    workspace = next(filter(tree.has, (folder / _PNPM_WORKSPACE for folder in folders_up_from(path.parent))), None)
    if workspace is None:
        return pin
    settings = tree.parsed(workspace, parse_yaml)
    catalogues = {"default": table_in(settings, "catalog")} | table_in(settings, "catalogs")
    catalogue = table_in(catalogues, specifier.removeprefix("catalog:") or "default")
    return replace(pin, written=texts_by_name(catalogue).get(name, specifier), also_in=(workspace,))


def _with_locks(pin: Pin, dependency: Dependency, tree: Tree) -> Iterator[Pin]:
    """Yield the pin as its lock file settles it, and as unused what the overruled lock files say."""
    used, overruled = _lock_files(dependency.folder, tree)
    for lock in overruled:
        yield replace(pin, role=Role.UNUSED, lock=lock, locked=LOCKS[lock.name].version(dependency, lock, tree))
    if used is None:
        yield pin
    elif pin.version:
        yield replace(pin, also_in=(*pin.also_in, used))
    elif (locked := LOCKS[used.name].version(dependency, used, tree)) and not is_left_behind(locked, pin.written):
        yield replace(pin, locked=locked, lock=used)
    else:
        yield pin


def _lock_files(package: Path, tree: Tree) -> tuple[Path | None, list[Path]]:
    """Return the lock file that counts for a package, and those that its package manager is known to pass over."""
    folders = folders_up_from(package)
    locks = [folder / name for folder in folders for name in LOCKS if tree.has(folder / name)]
    if len(locks) < 2:
        return next(iter(locks), None), []
    declared = next(filter(None, (_manager_in(folder, tree) for folder in folders)), None)
    used = next((lock for lock in locks if LOCKS[lock.name].manager == declared), locks[0])
    manager = LOCKS[used.name].manager

    def is_passed_over(lock: Path) -> bool:
        if LOCKS[lock.name].manager == manager:
            return lock != used and lock.parent == used.parent
        return declared == manager

    return used, list(filter(is_passed_over, locks))


def _manager_in(folder: Path, tree: Tree) -> str | None:
    """Return the package manager that a folder says it uses."""
    declared = tree.parsed(folder / "package.json", parse_json).get("packageManager")
    return declared.partition("@")[0] if isinstance(declared, str) else None
