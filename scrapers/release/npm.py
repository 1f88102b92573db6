"""Finds and fetches releases through the npm client, so that people's own registry settings apply."""

from __future__ import annotations

import json
import platform
import re
import shutil
import sys
import tarfile
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from scrapers.errors import MeasureError, UsageError
from scrapers.release import processes
from scrapers.release_number import Release

PACKAGE = "@anthropic-ai/claude-code"
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
_PROGRAMS = ("package/claude", "package/cli.js")


@dataclass(frozen=True)
class Catalogue:
    """What npm lists. `published` has every release, oldest first."""

    published: dict[Release, datetime | None]
    tags: dict[str, str]

    def release(self, name: str) -> Release:
        """Return the release that a number or a dist-tag stands for."""
        release = Release.parse(self.tags.get(name, name))
        if release is None or release not in self.published:
            known = ", ".join(f"{tag} ({release})" for tag, release in self.tags.items())
            raise UsageError(
                f"{name[:60]} is no release or dist-tag of {PACKAGE}; its tags are {known}. A path needs a slash"
            )
        return release

    def before(self, release: Release) -> Release | None:
        return max((other for other in self.published if other < release), default=None)

    def earlier(self, tag: str, length: timedelta, now: datetime) -> Release:
        """Return where a dist-tag stood so long ago. One that lags behind `latest` is taken to have lagged as much."""
        release = self.release(tag)
        own_date, newest_date = self.published[release], self.published[self.release("latest")]
        if own_date is None or newest_date is None:
            raise MeasureError(f"npm doesn't say when v{release} came out, so the recent releases can't be told")
        then = now - length - max(newest_date - own_date, timedelta(0))
        older = (other for other, date in self.published.items() if other <= release and date and date <= then)
        return max(older, default=min(self.published))


def catalogue(stop: threading.Event | None = None) -> Catalogue:
    found = _npm(["view", PACKAGE, "versions", "time", "dist-tags"], 120, stop)
    try:
        releases = sorted(filter(None, map(Release.parse, found["versions"])))
        times = found.get("time", {})
        dates = {v: datetime.fromisoformat(times[v]).astimezone(UTC) if v in times else None for v in releases}
        return Catalogue(dates, dict(found.get("dist-tags", {})))
    except (LookupError, TypeError, ValueError):
        raise MeasureError(f"`npm view {PACKAGE}` gave no list of releases; run it to see why") from None


def download(release: str, folder: Path, stop: threading.Event | None = None) -> Path:
    """Unpack a release into the folder, and return its program."""
    # Later releases have a native program in a package for each platform.
    native = _npm(["view", f"{PACKAGE}@{release}", "name", "optionalDependencies"], 120, stop)
    parts = native.get("optionalDependencies", {}) if isinstance(native, dict) else {}
    package = _native_package() if any(name.startswith(f"{PACKAGE}-") for name in parts) else PACKAGE
    if package != PACKAGE and package not in parts:
        raise MeasureError(f"release {release} has no build for this platform ({package})")
    packed = pack(f"{package}@{release}", folder, stop)
    try:
        with tarfile.open(packed) as archive:
            for member in archive:
                # Plain files inside the folder only.
                if member.isfile() and (folder / member.name).resolve().is_relative_to(folder.resolve()):
                    member.mode &= 0o755
                    archive.extract(member, folder)
    except (tarfile.TarError, OSError, EOFError) as error:
        raise MeasureError(f"release {release} could not be unpacked: {error}") from None
    if program := next((folder / name for name in _PROGRAMS if (folder / name).is_file()), None):
        program.chmod(0o755)
        return program
    raise MeasureError(f"{package}@{release} holds no program that ruledrift knows how to start")


def pack(package: str, folder: Path, stop: threading.Event | None = None) -> Path:
    """Fetch `NAME@VERSION` into the folder, and return its archive. `npm pack` checks integrity and runs no script."""
    _npm(["pack", package, "--ignore-scripts", "--pack-destination", str(folder)], 900, stop)
    if archive := next(folder.glob("*.tgz"), None):
        return archive
    raise MeasureError(f"`npm pack {package}` gave no archive; run it to see why")


def _native_package() -> str:
    processor = "arm64" if _is_translated() else _PROCESSORS.get(platform.machine().lower())
    if processor is None:
        raise MeasureError(f"Claude Code has no build for {platform.machine()}; it needs x86-64 or Arm64")
    is_musl = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    package = f"{PACKAGE}-{sys.platform}-{processor}"
    return f"{package}-musl" if is_musl else package


def _is_translated() -> bool:
    """Whether this runs under Rosetta, where Python takes an Arm processor for x86-64."""
    if sys.platform != "darwin":
        return False
    return processes.run(["sysctl", "-n", "hw.optional.arm64"], Path("/"), 10, None).stdout.strip() == "1"


def _npm(arguments: list[str], seconds: float, stop: threading.Event | None) -> Any:
    """Run npm in an empty folder, and return its answer as JSON data. Raises MeasureError if it fails."""
    if (npm := shutil.which("npm")) is None:
        raise MeasureError("fetching a release needs npm, which comes with Node.js; or give the path of a program")
    with processes.scratch_folder() as folder:
        # npm takes the `.npmrc` of the nearest folder with this file, and a project's could name another registry.
        (folder / "package.json").write_text("{}")
        cache = ["--cache", str(folder / "cache"), "--no-update-notifier"]
        done = processes.run([str(Path(npm).absolute()), *arguments, *cache, "--json"], folder, seconds, stop)
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        answer = None
    if done.returncode or answer is None:
        # npm's own message holds the registry's address, which may hold a token.
        code = re.search(r"\bcode (E\w+)", done.stderr)
        failed = f"`npm {' '.join(arguments[:2])}` failed{f' with {code[1]}' if code else ''}"
        if re.search(r"with a date before|min-release-age", done.stderr + done.stdout):
            raise MeasureError(f"{failed}: npm's setting `min-release-age` or `before` refuses a release this new")
        raise MeasureError(f"{failed}; run it to see why")
    return answer[0] if isinstance(answer, list) and answer else answer
