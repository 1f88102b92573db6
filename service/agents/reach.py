"""Which projects run on the release that a file installs."""

import os
from collections.abc import Sequence
from pathlib import Path

from service.agents.workspace import Workspace, project_folder
from service.settings.audit import PROJECT_FILE


def projects_on(file: Path, workspaces: Sequence[Workspace]) -> list[Workspace]:
    """Return the projects around the file, and those that take their pin from it. If there is none, return all."""
    projects = [own for own in workspaces if own.is_project]
    around = sorted((own for own in projects if file.is_relative_to(own.folder)), key=lambda own: own.folder)
    heirs = [own for own in projects if any(file in pin.files for pin in own.pins.found)]
    if not around:
        return heirs or projects
    *outer, nearest = around
    # A session in a package also loads the agents above it. They are left out only if both have their own.
    has_agents = any(definition.runs_as_subagent for definition in nearest.files)
    return [nearest, *(own for own in outer if not (has_agents and own.pins.exact)), *heirs]


def other_project_of(file: Path, workspaces: Sequence[Workspace]) -> Path | None:
    """Return the folder of a project beside these, if the file lies in one."""
    if any(file.is_relative_to(own.folder) for own in workspaces):
        return None
    folder = project_folder(file.parent)
    if folder is None or any(own.folder.is_relative_to(folder) for own in workspaces):
        return None
    return folder if any(os.path.lexists(folder / name) for name in (".claude", PROJECT_FILE)) else None
