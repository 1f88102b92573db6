"""Asks git what a repository holds. Only its plumbing is used, and any failure of it is an error."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scrapers.errors import UsageError

_SECONDS = 60
_NO_GIT = "--base needs git, which is not installed or did not answer"


class Entry(NamedTuple):
    """A file, a link or a submodule in a commit or in the index."""

    mode: str
    object: str

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


class Repository:
    """One git repository. Files are named from its root, with `/`. Close it after reading."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def commit(self, name: str) -> str | None:
        """Return the commit that a name stands for. None if the repository doesn't have it."""
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", allows=1)
        return found.strip() or None

    def files_at(self, commit: str) -> dict[str, Entry]:
        rows = (row.split("\t", 1) for row in self._rows("ls-tree", "-r", "--full-tree", commit))
        return {name: Entry(details.split()[0], details.split()[2]) for details, name in rows}

    def tracked(self) -> dict[str, Entry]:
        rows = (row.split("\t", 1) for row in self._rows("ls-files", "--stage"))
        return {name: Entry(*details.split()[:2]) for details, name in rows}

    def edited(self) -> list[str]:
        """Return the tracked files that may differ on disk from the index, or are gone."""
        return self._rows("diff-files", "--name-only", "--ignore-submodules=untracked")

    def untracked(self) -> list[str]:
        """Return the new files that git isn't told to ignore."""
        return self._rows("ls-files", "--others", "--exclude-standard")

    def lines_matching(self, pattern: str) -> list[tuple[str, str]]:
        """Return each line of a tracked text file that has this pattern in any case, after the file's name."""
        found = self._run("grep", "--no-color", "--no-line-number", "--no-column", "-zIiE", "-e", pattern, allows=1)
        return [(name, line) for name, _, line in (row.partition("\0") for row in found.split("\n") if row)]

    def content(self, entry: Entry, limit: int) -> bytes:
        """Return a file's content, or its first `limit` bytes. Raises UsageError if git doesn't have it."""
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests is not None and answers is not None
        with suppress(OSError):
            requests.write(f"{entry.object}\n".encode())
            requests.flush()
        header = answers.readline().split()
        if header[1:2] != [b"blob"]:
            raise UsageError("git can't give its content")
        size = int(header[2])
        content = answers.read(min(size, limit))
        if len(content) < min(size, limit):
            raise UsageError("git gave only a part of its content")
        if size > limit:
            self.close()
        else:
            answers.readline()
        return content

    def close(self) -> None:
        if reader := vars(self).pop("_reader", None):
            reader.kill()
            with suppress(OSError):
                reader.communicate()

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        """One process for all contents, since a repository can have hundreds of manifests."""
        pipe = subprocess.PIPE
        return subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=self.root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def _rows(self, command: str, *arguments: str) -> list[str]:
        return list(filter(None, self._run(command, "-z", *arguments).split("\0")))

    def _run(self, *arguments: str, allows: int = 0) -> str:
        """Return what git prints. `allows` is the exit code by which the command says that it found nothing."""
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.root, capture_output=True, timeout=_SECONDS, check=False
            )
        except (OSError, subprocess.TimeoutExpired):
            raise UsageError(_NO_GIT) from None
        if done.returncode not in {0, allows}:
            # git's own message may hold a remote's address, with its token.
            raise UsageError(f"--base: `git {arguments[0]}` failed in {self.root}; run `git status` there to see why")
        return os.fsdecode(done.stdout)
