"""A repository's files at a base revision and now, and which of them differ."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scrapers.encoding import decode
from scrapers.errors import PageError, UsageError
from service.agents.pins.git import Entry, Repository
from service.agents.pins.trees import MAX_BYTES, Tree

_MAX_LINKS = 10
# git takes a file for binary if it has a zero byte this early.
_BINARY_WITHIN = 8000
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Stored(NamedTuple):
    """A file whose content git holds."""

    repository: Repository
    entry: Entry


class Revision(Tree):
    """One state of a repository. `files` names each file from the root, and has None for one to read from disk."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, Stored | None] = {}

    def names_in(self, folder: Path) -> list[str]:
        return sorted(self._folders.get(self._name_of(folder), ()))

    def has(self, path: Path) -> bool:
        return self._name_of(path) in self.files

    def _text(self, path: Path) -> str:
        """Return a file's text, through any links. It is empty for a binary file, and outside the repository."""
        name = self._name_of(path)
        for _ in range(_MAX_LINKS):
            if name not in self.files:
                break
            if (target := self._target_of(name)) is None:
                return _as_text(self._content(name))
            name = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        return ""

    def _target_of(self, name: str) -> str | None:
        """Return where a link leads. None for a plain file."""
        if stored := self.files[name]:
            return os.fsdecode(self._content(name)) if stored.entry.is_link else None
        return os.readlink(self.root / name) if os.path.islink(self.root / name) else None

    def _content(self, name: str) -> bytes:
        if stored := self.files[name]:
            return stored.repository.content(stored.entry, MAX_BYTES + 1)
        try:
            with open(self.root / name, "rb") as file:
                return file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UsageError(f"the file can't be read: {error.strerror}") from None

    def _name_of(self, path: Path) -> str:
        return "/".join(path.relative_to(self.root).parts) if path.is_relative_to(self.root) else ".."

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders: dict[str, set[str]] = {}
        for name in self.files:
            while name:
                name, _, last = name.rpartition("/")
                is_known = name in folders
                folders.setdefault(name, set()).add(last)
                if is_known:
                    break
        return folders


@dataclass(frozen=True)
class Revisions:
    """The base, and the working tree with its uncommitted edits and new files."""

    repository: Repository
    before: Revision
    after: Revision
    untracked: set[str] = field(default_factory=set)
    # The submodules that differ. Those that are `closed` could not be read on both sides.
    submodules: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)

    @cached_property
    def changed(self) -> list[Path]:
        """The tracked files that may differ: those that are edited, new or gone."""
        before, after = self.before.files, self.after.files
        names = {name for name, stored in before.items() if after.get(name) != stored}
        names |= after.keys() - before.keys() - self.untracked
        return [self.before.root / name for name in sorted(names)]


@contextmanager
def revisions_since(base: str, root: Path) -> Iterator[Revisions]:
    """Give the repository at `root` as it was at the base and as it is. Raises UsageError if git can't tell."""
    with ExitStack() as readers:
        repository = readers.enter_context(closing(Repository(root)))
        commit = repository.commit(base)
        if commit is None:
            raise UsageError(f"--base: git knows no revision {base[:80]!r} here; a shallow checkout has to fetch it")
        revisions = Revisions(repository, Revision(root), Revision(root))
        _Lister(revisions, readers).add(repository, "", repository.files_at(commit), None)
        yield revisions


@dataclass(frozen=True)
class _Lister:
    """Fills both revisions with the files of a repository, and of each submodule in it that differs."""

    revisions: Revisions
    readers: ExitStack

    def add(self, repository: Repository, prefix: str, old: dict[str, Entry], new: dict[str, Entry] | None) -> None:
        """Add the files of two commits, with a prefix to their names. If `new` is None, take the working tree."""
        edited, untracked = [], []
        if new is None:
            new, edited, untracked = repository.tracked(), repository.edited(), repository.untracked()
        for revision, entries in ((self.revisions.before, old), (self.revisions.after, new)):
            files = ((name, entry) for name, entry in entries.items() if not entry.is_submodule)
            revision.files.update((prefix + name, Stored(repository, entry)) for name, entry in files)
        for name in (*edited, *untracked):
            self.revisions.after.files.pop(prefix + name, None)
            if os.path.isfile(repository.root / name) or os.path.islink(repository.root / name):
                self.revisions.after.files[prefix + name] = None
        self.revisions.untracked.update(prefix + name for name in untracked)

        was, now = ({name: e.object for name, e in entries.items() if e.is_submodule} for entries in (old, new))
        # A folder with a `.git` that was committed by mistake has no address, so no checkout ever fills it.
        has_addresses = ".gitmodules" in old or ".gitmodules" in new
        for name in was | now if has_addresses else ():
            if was.get(name) != now.get(name) or name in edited:
                self._add_submodule(repository.root / name, prefix + name, was.get(name), now.get(name))

    def _add_submodule(self, folder: Path, name: str, was: str | None, now: str | None) -> None:
        """Add a submodule's files at two commits. If they are the same, its checkout is what differs."""
        submodule = self.readers.enter_context(closing(Repository(folder)))
        if not os.path.lexists(folder / ".git") or not all(map(submodule.commit, filter(None, (was, now)))):
            self.revisions.closed.append(name)
            return
        self.revisions.submodules.append(name)
        old, new = (submodule.files_at(commit) if commit else {} for commit in (was, now))
        self.add(submodule, f"{name}/", old, None if was == now else new)


def _as_text(content: bytes) -> str:
    if b"\0" in content[:_BINARY_WITHIN] and not content.startswith(_UTF_16_MARKS):
        return ""
    if len(content) > MAX_BYTES:
        raise UsageError(f"the file is larger than {MAX_BYTES // 2**20} MB")
    try:
        return decode(content)
    except PageError:
        return ""
