"""`import`, `export` and `reparse`."""

import gzip
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import count
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.text.phrasing import counted
from service.cli.common import PAGE_SUFFIXES, settings_for, warn
from service.installation import open_database, open_installation
from service.settings import PREFIX
from storage.db.database import Database, StorageError, parse_url
from storage.export.reading import read_export
from storage.export.restoring import left_out, restore
from storage.export.writing import export_lines, has_own_history
from storage.history import captures, pages, upkeep
from storage.history.captures import ImportReport, SavedPage
from storage.records import dumps


def import_history(arguments: Namespace) -> int:
    settings = settings_for(arguments)
    bundled = settings.bundled_history
    saved = _saved_pages(arguments.source, arguments.in_clone or arguments.path)
    with open_database(settings) as database:
        # The bundle is merged at the next use, so that a restored export keeps its ids.
        upkeep.open_page(database, settings.address, bundled=bundled, merges=False)
        if saved is None:
            report = _import_export(database, arguments.source, bundled=bundled)
        else:
            report = captures.import_pages(database, settings.address, _with_progress(saved), bundled=bundled)
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr)
    for problem in report.skipped:
        warn(f"skipped {problem}")
    if report.alerts_left_out:
        warn(
            f"left out {counted(report.alerts_left_out, 'undelivered alert')}, because this database already watches "
            "that page; to have them sent, import into a new database"
        )
    if arguments.json:
        print(dumps(report))
    else:
        outages = f"; {counted(report.outages, 'outage')}" if report.outages else ""
        print(f"Read {counted(report.read, 'capture')}: {report.added} new, {len(report.skipped)} skipped{outages}.")
    return 0 if report.read or not report.skipped else 1


def _saved_pages(source: Path, in_clone: str | None) -> list[SavedPage] | None:
    """Return the pages that a source holds, or None if it is an export."""
    if not source.exists():
        raise UsageError(f"{source}: no such file or folder")
    if in_clone:
        return captures.in_git(source, in_clone)
    if source.is_dir():
        found = captures.in_folder(source)
        if (source / ".git").exists() and not any(page.seen_at for page in found):
            raise UsageError(f"{source} is a git clone; name the page's file too: import {source} docs/sub-agents.md")
        if not found:
            raise UsageError(f"{source}: the folder has no files")
        return found
    if source.suffix.lower() not in PAGE_SUFFIXES:
        return None
    page = captures.dated_file(source, source.name)
    in_a_clone = any((folder / ".git").exists() for folder in source.absolute().parents)
    return captures.in_git(source.parent, source.name) if in_a_clone and page.seen_at is None else [page]


def _import_export(database: Database, path: Path, *, bundled: bool) -> ImportReport:
    done = count(1)
    exported = read_export(path, lambda: _progress(next(done), None))
    read, added = sum(len(page.captures) for page in exported), restore(database, exported, bundled=bundled)
    return ImportReport(read, added, alerts_left_out=left_out(database, exported))


def _with_progress(saved: list[SavedPage]) -> Iterator[SavedPage]:
    for done, page in enumerate(saved, 1):
        yield page
        _progress(done, len(saved))


def _progress(done: int, total: int | None) -> None:
    line = f"Read {done} of {total}" if total else f"Read {done}"
    if sys.stderr.isatty():
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
    elif done % 25 == 0 or done == total:
        print(line, file=sys.stderr)


def export(arguments: Namespace) -> int:
    target = arguments.output or arguments.file
    settings = settings_for(arguments)
    # A new database has the bundled history, so its export would look like a backup.
    is_new_file = target not in {None, "-"} and not Path(target).exists()
    mistyped = f"check {PREFIX}DATABASE_URL"
    if not (arguments.facts_only or is_new_file) and (missing := _missing_file(settings.database_url)):
        raise StorageError(f"there is no database at {missing}, so nothing was exported; {mistyped}")
    with open_installation(settings) as installation, installation.database.read() as connection:
        if not (arguments.facts_only or has_own_history(connection)):
            if target and Path(target).is_file() and Path(target).stat().st_size:
                raise StorageError(f"this database has no history of its own, so {target} was kept; {mistyped}")
            warn(f"this database has no history of its own; if it should have, {mistyped}")
        lines = export_lines(connection, facts_only=arguments.facts_only)
        if target in {None, "-"}:
            sys.stdout.writelines(lines)
        else:
            _write_whole(Path(target), lines)
    return 0


def _missing_file(database_url: str) -> str | None:
    file = parse_url(database_url).database if database_url.startswith("sqlite") else None
    return file if file and not Path(file).exists() else None


def _write_whole(path: Path, lines: Iterable[str]) -> None:
    """Write the file under another name first, so that a failure leaves the last backup as it was."""
    is_device = path.exists() and not path.is_file()
    partial = path if is_device else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            # No name or time in the header, so that the same history gives the same bytes.
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) if path.suffix == ".gz" else nullcontext(file) as out:
                out.writelines(line.encode() for line in lines)
            if not is_device:
                file.flush()
                os.fsync(file.fileno())
        # Windows can't rename a file that is open.
        if not is_device:
            partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path}: can't be written: {error.strerror}") from None
    finally:
        if not is_device:
            partial.unlink(missing_ok=True)


def reparse(arguments: Namespace) -> int:
    with open_database(settings := settings_for(arguments)) as database:
        with database.read() as connection:
            stored = pages.all_pages(connection)
        versions = sum(upkeep.reparse(database, page, bundled=settings.bundled_history) for page in stored)
    print(
        dumps({"reparsed": versions})
        if arguments.json
        else f"Reparsed {counted(versions, 'version')}; nothing was sent."
    )
    return 0
