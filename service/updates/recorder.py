"""Records the running release in a process of its own, which outlives the hook. Only one runs for a release."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scrapers.errors import MeasureError, cause_of
from scrapers.release_number import Release
from service.updates.running import running_program
from service.updates.state import RecordingState, state_file

# A recording ends with no result when the machine or the container is shut down, so it is tried again.
_MAX_ATTEMPTS = 3
# Longer than a hook holds the lock to look at it.
_LOCK_SECONDS = 1


class Recorder:
    """The background recording of one release."""

    def __init__(self, release: Release) -> None:
        self._release = release
        self._file = state_file("recordings", release)
        self._lock = FileLock(self._file.with_suffix(".lock"))

    @property
    def is_running(self) -> bool:
        try:
            with self._lock.acquire(blocking=False):
                return False
        except Timeout:
            return True

    def start(self, config: str | None) -> None:
        """Start it, and don't wait. Raises MeasureError if the release can't be recorded."""
        state = RecordingState.read(self._file)
        if state.failure:
            raise MeasureError(state.failure)
        if state.attempts >= _MAX_ATTEMPTS and not self.is_running:
            raise MeasureError(f"the recording was interrupted {state.attempts} times")
        # With -P, no module of the project stands in for one of ours.
        command = [sys.executable, "-P", "-m", __name__, self._release, str(running_program()), config or ""]
        # Claude Code waits for as long as any process has the hook's output open.
        nothing = subprocess.DEVNULL
        subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)

    def run(self, program: Path, config: str | None) -> None:
        """Record the program, or note why that failed. If another process is at it, do nothing."""
        with suppress(Timeout), self._lock.acquire(_LOCK_SECONDS):
            state = RecordingState.read(self._file)
            if state.failure:
                return
            state.attempts += 1
            state.write(self._file)
            try:
                _record(self._release, program, config)
            except Exception as error:
                state.failure = cause_of(error)
                state.write(self._file)
            else:
                self._file.unlink()


def _record(release: Release, path: Path, config: str | None) -> None:
    # Imported here, because a hook that only looks at the lock needs none of these.
    from scrapers.release.measurement import partial_error
    from scrapers.release.program import Program
    from service.installation import open_installation
    from service.settings import load_settings
    from storage.history.upkeep import save_recording

    with open_installation(load_settings(config=config)) as installation:
        with installation.history() as store:
            if store.releases.is_recorded(release):
                return
        program = Program(str(path))
        with program.fetched() as file:
            if program.release != release:
                raise MeasureError(f"the program that was found is v{program.release}")
            found = program.record(file)
        with installation.writing() as store:
            save_recording(store, found)
        with installation.history() as store:
            if not store.releases.is_recorded(release):
                raise partial_error(found, store.releases.lost_by(found))


if __name__ == "__main__":
    Recorder(Release(sys.argv[1])).run(Path(sys.argv[2]), sys.argv[3] or None)
