"""A project's files as text: those in the working tree, or those at a git revision."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scrapers.encoding import decode
from scrapers.errors import PageError, UsageError
from service.agents.files.paths import repository_of
from service.settings.parsers import file_text

# A lock file can be large.
_MAX_BYTES = 50 * 2**20
_GIT_SECONDS = 60


@dataclass(frozen=True)
class Tree:
    """The working tree. Paths are absolute."""

    def names_in(self, folder: Path) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(folder))
        return []

    def text(self, path: Path) -> str:
        """Return a file's text, which is empty if there is no such file. Raises UsageError if it can't be read."""
        return file_text(str(path), _MAX_BYTES) if os.path.isfile(path) else ""


@dataclass(frozen=True)
class Revision(Tree):
    """The tree of one commit."""

    repository: Path
    commit: str

    @classmethod
    def named(cls, name: str, folder: Path) -> Revision:
        repository = repository_of(folder)
        if repository is None:
            raise UsageError(f"--base needs a git repository, and {folder} is in none")
        commit = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if commit is None:
            raise UsageError(f"--base: git knows no revision {name[:80]!r} here; a shallow checkout has to fetch it")
        return cls(repository, commit.decode().strip())

    def names_in(self, folder: Path) -> list[str]:
        listing = _git(self.repository, "ls-tree", "-z", "--name-only", self._object(folder))
        return sorted(filter(None, os.fsdecode(listing or b"").split("\0")))

    def text(self, path: Path) -> str:
        try:
            return decode(_git(self.repository, "cat-file", "blob", self._object(path)) or b"")
        except PageError as error:
            raise UsageError(str(error)) from None

    def all_files(self) -> list[Path]:
        listing = _git(self.repository, "ls-tree", "-r", "-z", "--name-only", self.commit)
        return [self.repository / name for name in os.fsdecode(listing or b"").split("\0") if name]

    def _object(self, path: Path) -> str:
        return f"{self.commit}:{'/'.join(path.relative_to(self.repository).parts)}"


def _git(repository: Path, *arguments: str) -> bytes | None:
    """Return what git prints, or None if it fails. Only its plumbing is used, which runs no hook or filter."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=repository, capture_output=True, timeout=_GIT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UsageError("--base needs git, which is not installed or did not answer") from None
    return done.stdout if done.returncode == 0 else None
