"""Saved copies of the page: a folder of dated files, or a file's history in a git clone."""

import os
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from scrapers.encoding import MAX_PAGE_BYTES, too_large
from scrapers.errors import PageError, UsageError
from storage import times
from storage.db.database import Database
from storage.history.merging import Capture, merge
from storage.history.page_version import Source
from storage.history.pages import ensure_page
from storage.history.versions import History, digest_of, parse


@dataclass(frozen=True)
class SavedPage:
    name: str
    seen_at: datetime | None
    # Returns None for a commit that deletes the file.
    load: Callable[[], bytes | None]


@dataclass
class ImportReport:
    read: int = 0
    added: int = 0
    outages: int = 0
    skipped: list[str] = field(default_factory=list)
    alerts_left_out: int = 0


def read_file(path: Path) -> bytes:
    """Read a file, up to one byte past the limit, so that a huge one is refused quickly."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_PAGE_BYTES + 1)
    except OSError as error:
        raise PageError(f"can't be read: {error.strerror}") from None


def in_folder(folder: Path) -> list[SavedPage]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    names = {path: path.relative_to(folder) for path in files}
    return [dated_file(path, str(name)) for path, name in names.items() if not any(p[0] == "." for p in name.parts)]


def dated_file(path: Path, name: str) -> SavedPage:
    return SavedPage(name, times.find_time(path.name) or times.find_time(name), partial(read_file, path))


def in_git(clone: Path, file: str) -> list[SavedPage]:
    """Return a file's versions in a clone, oldest first, by commit time along the first parents of HEAD."""
    file = f"./{Path(file).as_posix()}"
    log = _git(clone, "log", "--first-parent", "--reverse", "--no-show-signature", "--format=%H %ct", "--", file)
    if log.returncode:
        raise UsageError(f"{clone}: {log.stderr.decode(errors='replace').strip()}")
    commits = [line.split() for line in log.stdout.decode().splitlines()]
    if not commits:
        raise UsageError(f"{clone}: no commit has {file[2:]}")
    return [
        SavedPage(f"commit {commit[:10]}", datetime.fromtimestamp(int(at), UTC), partial(_blob, clone, commit, file))
        for commit, at in commits
    ]


def _blob(clone: Path, commit: str, file: str) -> bytes | None:
    entry = _git(clone, "ls-tree", "--long", commit, "--", file).stdout.split()
    if not entry:
        return None
    if entry[1] != b"blob" or not entry[3].isdigit():
        raise PageError("the path is not a file, or the clone lacks its content")
    if int(entry[3]) > MAX_PAGE_BYTES:
        raise PageError(too_large())
    return _git(clone, "cat-file", "blob", entry[2].decode()).stdout


def _git(clone: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--literal-pathspecs", "-C", os.fspath(clone), *arguments]
    try:
        return subprocess.run(command, capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError("importing a clone needs git, which is not installed") from None


def import_pages(database: Database, address: str, saved: Iterable[SavedPage], *, bundled: bool) -> ImportReport:
    """Merge saved pages into the history. All are read first, so that the database is locked only briefly."""
    report = ImportReport()
    captures: list[Capture] = []
    for page in saved:
        try:
            capture = _capture(page, address)
        except PageError as error:
            report.skipped.append(f"{page.name}: {error}")
            continue
        if capture:
            captures.append(capture)
        else:
            report.outages += 1
    report.read = len(captures)
    with database.write() as connection:
        parsed = {capture.digest: capture.snapshot for capture in captures}
        report.added = merge(History(connection, ensure_page(connection, address), parsed, bundled=bundled), captures)
    return report


def _capture(page: SavedPage, address: str) -> Capture | None:
    if page.seen_at is None:
        raise PageError("its name has no date, such as 2026-07-23 or 2026-07-23T014610Z")
    if page.seen_at > times.now():
        raise PageError("its date is in the future")
    body = page.load()
    if body is None:
        return None
    seen_at = page.seen_at
    return Capture(seen_at, seen_at, Source.IMPORTED, digest_of(body), parse(body, address), body)
