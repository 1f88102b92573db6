"""Keeps libraries from loading the optional packages that they import whenever those are installed."""

import sys


def withhold(name: str) -> None:
    """Make importing the module fail, as if it were not installed. One that is loaded already stays."""
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def allow(name: str) -> None:
    """Undo `withhold`."""
    if sys.modules.get(name) is None:
        sys.modules.pop(name, None)
