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
    "storage.differ": ("storage.differ._statements", "service.compat"),
    "storage.outbox": ("service.compat",),
    "storage.substance": ("storage.differ.edits",),
    "service.alerts.deciding": ("service.watcher.flapping", "service.watcher.decide", "service.compat"),
    "service.audit.checks": ("service.audit.checks._tools",),
    "service.audit.findings": ("service.audit.checks",),
    "service.audit.impact": ("service.compat",),
    "service.destinations": ("service.settings.destinations",),
    "service.ledger": ("service.watcher.decide", "service.watcher.check", "service.compat"),
    "service.memory": ("service.watcher.state", "service.compat"),
    "service.scheduler": ("service.watcher.schedule",),
    "service.status": ("service.answers.status",),
    "service.values": ("service.settings.parsers",),
    "service.watcher": ("service.watcher.check",),
    "service.wording": ("service.answers.wording",),
}


def _moved_name(module: str, name: str) -> object:
    is_submodule = PathFinder.find_spec(name, vars(sys.modules[module]).get("__path__", []))
    for home in () if name.startswith("_") or is_submodule else MOVED[module]:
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
