"""Decides, at a session's start or prompt, whether there is anything to say of an update."""

from __future__ import annotations

import os
from contextlib import chdir
from pathlib import Path

from scrapers.errors import RuledriftError, cause_of
from scrapers.release_number import Release
from service.agents.files.paths import folders_up_from
from service.updates.running import running_release
from service.updates.state import ProjectState, is_first_telling, state_file


def notice_for(folder: Path, config: str | None, seconds: float, *, is_start: bool) -> str:
    """Return the message for a session in this folder. Usually there is none, and finding that out is quick."""
    project = _project_of(folder)
    file = state_file("projects", str(project))
    state = ProjectState.read(file)
    if not (is_start or state.awaited):
        return ""
    try:
        release = running_release()
    except RuledriftError as error:
        message = f"ruledrift can't tell which release of Claude Code this is, and so sees no update: {cause_of(error)}"
        return message if is_first_telling("unknown release") else ""
    if not _is_news(release, state, is_start=is_start):
        return ""

    from filelock import FileLock, Timeout

    from service.updates.update import Update

    try:
        with FileLock(file.with_suffix(".lock"), blocking=False), chdir(project):
            state = ProjectState.read(file)
            if not _is_news(release, state, is_start=is_start):
                return ""
            message = Update(state, release, folder, config).follow_up(seconds)
            state.write(file)
            return message
    except Timeout:
        # Another session of this project is about to say it.
        return ""


def _is_news(release: Release, state: ProjectState, *, is_start: bool) -> bool:
    if release == state.awaited:
        return True
    # A session that was left open still runs the release from before the update.
    return is_start and release != state.last_seen and release not in state.unrecordable


def _project_of(folder: Path) -> Path:
    """Return the nearest folder that has `.claude`, or is a repository."""
    start = Path(os.path.realpath(folder))
    marked = (above for above in folders_up_from(start) if (above / ".claude").is_dir() or (above / ".git").exists())
    return next(marked, start)
