"""Keeps the Python names of earlier releases importable. Nothing in the product itself goes through here."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# A module of an earlier release, and where the names that it no longer has are now.
MOVED: dict[str, tuple[str, ...]] = {
    "scrapers.encoding": ("scrapers.compat.reader",),
    "scrapers.reading.claims": ("scrapers.compat.reader",),
    "scrapers.reading.findings": ("scrapers.compat.reader",),
    "scrapers.reading.members": ("scrapers.compat.reader",),
}


def _moved_name(module: str, name: str) -> object:
    for home in () if name.startswith("_") else MOVED[module]:
        if name in (names := vars(import_module(home))):
            return names[name]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Loader(SourceFileLoader):
    """Runs what is left of a module, if anything is, and lets it look up the rest."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_moved_name, self.name)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None, /) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
