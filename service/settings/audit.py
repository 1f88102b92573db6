"""The `[audit]` table, from the settings file and from a project's own `.ruledrift.toml`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from scrapers.errors import UsageError, suggestion
from scrapers.release_number import Release
from service.settings import parsers

PROJECT_FILE = ".ruledrift.toml"
# In `ignore`, this stands where a check does, for a file in which `diff --base` can't read the pin.
UNREAD_PIN = "unread-pin"
# What a project gives for these is added to the general settings.
_LISTS = ("ignore", "main", "teammates", "accept")


class SessionKind(StrEnum):
    """Where a project runs."""

    INTERACTIVE = "interactive"
    # With `-p`, or through the SDK.
    HEADLESS = "headless"
    # Headless in a fresh checkout, as in CI.
    UNTRUSTED = "untrusted"


def _sessions(value: Any) -> tuple[SessionKind, ...]:
    names = [name.lower() for name in parsers.texts(value)]
    for name in names:
        if name not in list(SessionKind):
            raise UsageError(f"expected any of {', '.join(SessionKind)}{suggestion(name, list(SessionKind))}")
    if not names:
        raise UsageError(f"name at least one of {', '.join(SessionKind)}")
    return tuple(kind for kind in SessionKind if kind in names)


AUDIT_KEYS: dict[str, parsers.Reader] = {
    **dict.fromkeys(_LISTS, parsers.texts),
    "at": parsers.release,
    "sessions": _sessions,
    "baseline": lambda value: Path(parsers.text(value)),
}


@dataclass(frozen=True)
class AuditSettings:
    """How a project is audited and judged."""

    # Each is `check` or `check:glob`.
    ignore: tuple[str, ...] = ()
    # The names or globs of agents that are not subagents.
    main: tuple[str, ...] = ()
    teammates: tuple[str, ...] = ()
    # The keys of the changes that were reviewed.
    accept: tuple[str, ...] = ()
    # Where it runs, and so where it is judged.
    sessions: tuple[SessionKind, ...] = (SessionKind.INTERACTIVE, SessionKind.HEADLESS)
    # The release that the project is pinned to, and its accepted findings.
    at: Release | None = None
    baseline: Path | None = None
    # The project's own file, if it has one.
    file: Path | None = None


def with_project_file(general: AuditSettings, file: Path) -> AuditSettings:
    """Return the settings with a project's own file applied.

    A cloned repository is not trusted: its file has these keys alone, and leads to nothing outside the project.
    """
    try:
        _require_inside(file, file.parent, "the file is a link that leads")
        document = parsers.toml(str(file))
        table = document.pop("audit", {})
        if not isinstance(table, dict):
            raise UsageError("audit: expected a table")
        for key in [*document, *(f"audit.{key}" for key in table if key.lower() not in AUDIT_KEYS)]:
            close = suggestion(key.removeprefix("audit."), AUDIT_KEYS)
            raise UsageError(f"{parsers.shown_key(key)}: it holds only [audit], with {', '.join(AUDIT_KEYS)}{close}")
        own: dict[str, Any] = parsers.Table(table, lambda key: f"audit.{key}").read(AUDIT_KEYS)
        if "baseline" in own:
            own["baseline"] = file.parent / own["baseline"]
            _require_inside(own["baseline"], file.parent, "audit.baseline: it lies")
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
    lists = {key: (*getattr(general, key), *own.get(key, ())) for key in _LISTS}
    own |= lists
    return replace(general, **own, file=file)


def _require_inside(path: Path, project: Path, what: str) -> None:
    if "\0" in str(path) or not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(project)):
        raise UsageError(f"{what} outside the project")
