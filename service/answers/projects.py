"""The watched projects as people are shown them, and the secret address of their page."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from scrapers.release_number import Release
from service.agents.files.paths import absolute
from service.installation import Installation
from service.settings import Settings
from storage.standings import Standing, load_standings, page_token


@dataclass(frozen=True)
class ProjectList:
    """`standings` come worst first. `gone` names the packages that their root no longer holds."""

    release: Release | None
    looked_at: datetime | None
    standings: list[Standing]
    gone: list[str]


def project_list(installation: Installation) -> ProjectList:
    """Return the projects of RULEDRIFT_AGENTS, as the watcher last saw them."""
    with installation.database.read() as connection:
        stored = load_standings(connection, installation.page)
    # A shell may lack the watcher's settings, or spell its folders from another place.
    watched = {standing.root for standing in stored.by_project.values()} & roots_of(installation.settings).keys()
    roots = watched | set(stored.roots)
    listed = [standing for standing in stored.by_project.values() if standing.root in roots]
    listed.sort(key=lambda standing: (standing.verdict_now.rank, standing.name))
    present = [standing for standing in listed if not standing.is_gone]
    gone = [standing.name for standing in listed if standing.is_gone]
    return ProjectList(stored.release, stored.looked_at, present, gone)


def projects_url(installation: Installation) -> str | None:
    """Return the address of the projects' page: a path without RULEDRIFT_PUBLIC_URL, and None without projects."""
    if not (installation.settings.agents or project_list(installation).standings):
        return None
    return f"{installation.settings.public_url or ''}/projects/{page_token(installation.database)}"


def roots_of(settings: Settings) -> dict[str, list[Path]]:
    """Return the entries of RULEDRIFT_AGENTS by the id of their project, outer ones first."""
    roots: dict[str, list[Path]] = {}
    for path in sorted(settings.agents, key=lambda path: len(absolute(path).parts)):
        roots.setdefault(id_of(project_folder_of(path)), []).append(path)
    return roots


def project_folder_of(path: Path) -> Path:
    """Return the folder of the project that a path belongs to. It is the same whether or not the path is there."""
    whole = absolute(path)
    for folder in (whole, *whole.parents):
        if folder.name == ".claude" and "worktrees" not in whole.relative_to(folder).parts[:1]:
            return folder.parent
    return whole.parent if whole.suffix.lower() == ".md" else whole


def id_of(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
