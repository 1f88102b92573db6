"""Tells a link from a real file or folder, since ruledrift writes through no link."""

from pathlib import Path


def is_link(path: Path) -> bool:
    """Whether the last part of the path leads elsewhere. Unlike `is_symlink`, this sees a junction on Windows too."""
    return path.is_symlink() or path.resolve() != path.parent.resolve() / path.name
