"""Where a file lies: in which repository, and how to name it to people."""

import os
from fnmatch import fnmatch
from pathlib import Path


def absolute(path: Path) -> Path:
    """Make the path absolute without following links, since a linked file belongs where the link is."""
    return Path(os.path.abspath(path))


def folder_of(path: Path) -> Path:
    """Return the path if it is a folder, and otherwise the folder that holds it. The result is absolute."""
    return absolute(path if os.path.isdir(path) else path.parent)


def relative(path: Path) -> Path:
    """Return the path from the working folder. On Windows there is none to another drive, so it stays absolute."""
    try:
        return Path(os.path.relpath(path))
    except ValueError:
        return absolute(path)


def shown(path: Path) -> str:
    """Name the path from the working folder, unless that would lead far out of it."""
    own = relative(path)
    return (absolute(path) if own.parts[:3] == ("..",) * 3 else own).as_posix()


def matches(path: Path, glob: str) -> bool:
    """Whether a glob from the settings matches the end of the path, or with a leading `/` all of it."""
    return fnmatch(path.absolute().as_posix(), glob if glob.startswith("/") else f"*/{glob.removeprefix('./')}")


def is_inside(path: Path, folder: Path) -> bool:
    """Whether the path lies in the folder once all links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def folders_up_from(folder: Path) -> list[Path]:
    """Return the folder, and those above it up to the repository's root. The home folder is no part of a project."""
    start, home = absolute(folder), Path.home()
    folders = [start]
    for parent in start.parents:
        if os.path.lexists(folders[-1] / ".git") or parent == home:
            break
        folders.append(parent)
    return folders


def repository_of(path: Path) -> Path | None:
    top = folders_up_from(path)[-1]
    return top if os.path.lexists(top / ".git") else None


def user_home() -> Path:
    """Return the user's own `.claude` folder."""
    return absolute(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser())
