"""Finds the projects of RULEDRIFT_AGENTS, reads their files, and gives each an id and a name."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from scrapers.deadline import bounded
from scrapers.errors import NoAnswerError, RuledriftError, StoppingError
from service.agents.workspace import Workspace, read_workspaces
from service.answers.projects import id_of, project_folder_of, roots_of
from service.settings import Settings
from service.text.printable import printable

log = logging.getLogger(__name__)

T = TypeVar("T")

# How long an alert may wait for one project's files to be read, and again for a prediction.
MAX_SECONDS = 30


class Failure(NamedTuple):
    """Why a project can't be judged, as a clause that quotes none of its files."""

    cause: str


@dataclass(frozen=True)
class WatchedProject:
    """A project as it was just found. `root` is the id of the entry of RULEDRIFT_AGENTS that holds it."""

    id: str
    root: str
    folder: Path
    name: str
    workspace: Workspace | Failure

    def tried(self, work: Callable[[Workspace], T]) -> T | Failure:
        """Return what the work makes of its files, or why they could not be read or judged."""
        if isinstance(self.workspace, Failure):
            return self.workspace
        return _tried(partial(work, self.workspace))


def read_projects(settings: Settings) -> list[WatchedProject]:
    """Read every project once. A root that can't be read is one project, with the failure in place of its files."""
    found: dict[Path, tuple[str, Workspace | Failure]] = {}
    for root, paths in roots_of(settings).items():
        read = _tried(partial(bounded, partial(_read_root, paths, settings), MAX_SECONDS))
        if isinstance(read, Failure):
            found.setdefault(project_folder_of(paths[0]), (root, read))
            continue
        for workspace in read:
            found.setdefault(project_folder_of(workspace.paths[0]), (root, workspace))
    # A folder and a link to it are one project, under the first of its names.
    first_names = {os.path.realpath(folder): folder for folder in reversed(found)}
    found = {folder: found[folder] for folder in found if folder in first_names.values()}
    return [
        WatchedProject(id_of(folder), root, folder, _name_of(folder, found), workspace)
        for folder, (root, workspace) in found.items()
    ]


def _tried(work: Callable[[], T]) -> T | Failure:
    """Return what the work gives, or that it failed. The error may quote a file, so only the log has its words."""
    try:
        return work()
    except StoppingError:
        raise
    except NoAnswerError:
        return Failure(f"it took more than {MAX_SECONDS} seconds")
    except RuledriftError as error:
        log.warning("could not check a project: %s", error)
        return Failure("its files or settings can't be read; `ruledrift audit` in its folder says why")
    except Exception as error:
        log.exception("could not check a project")
        return Failure(f"internal error ({type(error).__name__}); see the log")


def _read_root(paths: list[Path], settings: Settings) -> list[Workspace] | Failure:
    if not all(map(os.path.exists, paths)):
        return Failure("its folder is not there")
    workspaces = read_workspaces(paths, settings.audit)
    # A volume that is not mounted looks like an empty folder.
    projects = [workspace for workspace in workspaces if workspace.files or workspace.code_files]
    return projects or Failure("it has no agent, skill, command or CLAUDE.md")


def _name_of(folder: Path, folders: Collection[Path]) -> str:
    """Return the shortest end of the folder's path that no other project's has."""
    length = 1
    while any(other != folder and other.parts[-length:] == folder.parts[-length:] for other in folders):
        length += 1
    return printable(Path(*folder.parts[-length:]).as_posix())
