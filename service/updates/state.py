"""What is remembered between sessions. It lies in the user's own folder for state, and never in a project."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from platformdirs import user_state_path


def state_file(kind: str, name: str) -> Path:
    """Return the file in which something of this kind is kept. Its folder exists."""
    folder = user_state_path("ruledrift", appauthor=False) / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:32]


def is_first_telling(*subject: object) -> bool:
    """Note that the person is being told of this, and return whether no session has told them before."""
    try:
        state_file("told", repr(subject)).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


@dataclass
class _Kept:
    """Fields that are kept in a file as JSON."""

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read the file. One that is missing or damaged gives the defaults."""
        try:
            return cls(**json.loads(file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def write(self, file: Path) -> None:
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(asdict(self)))
        partial.replace(file)


@dataclass
class ProjectState(_Kept):
    # The release from which the next update is judged.
    last_seen: str | None = None
    # The release that is being recorded, and then has to be judged.
    awaited: str | None = None
    # The updates that were judged, as `OLD..NEW`. Two installations may take turns in one project.
    judged: list[str] = field(default_factory=list)
    unrecordable: list[str] = field(default_factory=list)


@dataclass
class RecordingState(_Kept):
    attempts: int = 0
    # Why the release can't be recorded.
    failure: str = ""
