"""Follows up a release that is new to a project: has it recorded if need be, and judges the update to it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from scrapers.deadline import bounded
from scrapers.errors import MeasureError, cause_of
from scrapers.release_number import Release
from service.updates.recorder import Recorder
from service.updates.state import ProjectState, is_first_telling


class _Progress(Enum):
    JUDGED = auto()
    AWAITED = auto()
    UNRECORDABLE = auto()


@dataclass(frozen=True)
class Update:
    """An update of the project in the working folder. `session_folder` is where the person would run a command."""

    state: ProjectState
    release: Release
    session_folder: Path
    config: str | None

    @property
    def old(self) -> Release:
        """The release before it. At a project's first session there is none, and the new one is only recorded."""
        return Release(self.state.last_seen or self.release)

    def follow_up(self, seconds: float) -> str:
        """Bring the project's state up to date, and return what to tell the person. It gives up after `seconds`."""
        state, update = self.state, f"{self.old}..{self.release}"
        if update in state.judged:
            progress, message = _Progress.JUDGED, ""
        elif Recorder(self.release).is_running:
            progress, message = _Progress.AWAITED, ""
        else:
            try:
                progress, message = bounded(self._judge_or_record, seconds)
            except Exception as error:
                # It counts as judged, so that the same failure doesn't hold up every start.
                progress, message = _Progress.JUDGED, self._not_checked(cause_of(error))

        state.last_seen = self.release if progress is _Progress.JUDGED else self.old
        if progress is _Progress.AWAITED:
            state.awaited = self.release
        elif state.awaited == self.release:
            state.awaited = None
        if progress is _Progress.UNRECORDABLE:
            state.unrecordable.append(self.release)
        elif progress is _Progress.JUDGED and update not in state.judged:
            state.judged.append(update)
        return message

    def _judge_or_record(self) -> tuple[_Progress, str]:
        # Imported here, because a prompt that finds the recording under way needs none of these.
        from service.agents.workspace import read_workspaces
        from service.answers.comparison import compare_points
        from service.answers.upgrade import judge_upgrade
        from service.answers.verdict import move_of
        from service.installation import open_installation
        from service.settings import load_settings
        from service.updates.wording import message_of

        settings = load_settings(config=self.config)
        workspaces = read_workspaces([], settings.audit)
        if not any(workspace.files for workspace in workspaces):
            return _Progress.JUDGED, ""
        with open_installation(settings) as installation, installation.history() as store:
            if not store.releases.is_recorded(self.release):
                return self._start_recording()
            if self.old == self.release:
                return _Progress.JUDGED, ""
            comparison = compare_points(store, f"v{self.old}", f"v{self.release}")
            move = move_of(store, comparison)
        return _Progress.JUDGED, message_of(judge_upgrade(workspaces, comparison, move, None), self.session_folder)

    def _start_recording(self) -> tuple[_Progress, str]:
        try:
            Recorder(self.release).start(self.config)
        except MeasureError as error:
            return _Progress.UNRECORDABLE, self._not_checked(f"it can't be recorded here, as {cause_of(error)}")
        return _Progress.AWAITED, ""

    def _not_checked(self, cause: str) -> str:
        if not is_first_telling(self.release, cause):
            return ""
        message = f"ruledrift has not checked your agents on Claude Code {self.release}: {cause.rstrip('.')}."
        if self.old == self.release:
            return message
        return f"{message} To check them, run `ruledrift diff {self.old} {self.release} --agents . --measure`"
