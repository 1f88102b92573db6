"""Looks up the release that an SDK or an action brings along. What is fetched for that is read, and never run."""

from __future__ import annotations

import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scrapers.errors import MeasureError
from scrapers.release import npm, processes
from scrapers.release_number import RELEASE_PATTERN, Release

_SECONDS = 600
_MAX_SOURCE_BYTES = 2**20
# How the action's source has named its release: in a variable, or in the command that installs it.
_IN_ACTION = re.compile(
    rf"""(?i)(?:claude_?code_?version\b[^=:\n]*[=:][^\d\n]*|install\.sh[^\d\n]*|{npm.PACKAGE}@)({RELEASE_PATTERN})"""
)
# Early packages name it only at the top of the program that they bundle.
_IN_NPM_PACKAGE = {
    "package/package.json": rf'"claudeCodeVersion":\s*"({RELEASE_PATTERN})"',
    "package/cli.js": rf"(?m)^// Version: ({RELEASE_PATTERN})$",
}
_IN_WHEEL = "claude_agent_sdk/_cli_version.py"
_ACTION_SOURCES = ("src/entrypoints/run.ts", "action.yml")


def release_of_action(action: str, ref: str) -> Release:
    """Return the release that an action's source names at a tag or a commit, through the user's own git."""
    owner, name, *folder = action.split("/")
    with processes.scratch_folder() as scratch:
        git = ["--git-dir", str(scratch / "action.git")]
        _output("git", [*git, "init", "--quiet", "--bare", "--template="], scratch)
        fetch = ["fetch", "--quiet", "--no-tags", "--depth=1", f"https://github.com/{owner}/{name}", ref]
        _output("git", [*git, *fetch], scratch, doing=f"fetch {action} at {ref}")
        names = _output("git", [*git, "ls-tree", "-r", "--name-only", "FETCH_HEAD"], scratch).splitlines()
        for source in ("/".join([*folder, source]) for source in _ACTION_SOURCES):
            if source in names:
                text = _output("git", [*git, "cat-file", "blob", f"FETCH_HEAD:{source}"], scratch)
                if len(releases := set(_IN_ACTION.findall(text))) == 1:
                    return Release(releases.pop())
    raise MeasureError(f"the source of {action} at {ref} doesn't name one release")


def release_of_wheel(package: str, version: str) -> Release:
    """Return the release that the SDK on PyPI bundles, through the user's own pip."""
    with processes.scratch_folder() as scratch:
        # Only a wheel, because pip runs a source package to learn what it is.
        download = ["download", "--quiet", "--no-input", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        wanted = f"{package}=={version}"
        pip = "pip" if shutil.which("pip") else "pip3"
        _output(pip, [*download, "--dest", str(scratch), wanted], scratch, doing=f"download {wanted}")
        try:
            with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel, wheel.open(_IN_WHEEL) as file:
                source = file.read(_MAX_SOURCE_BYTES).decode(errors="replace")
        except (StopIteration, KeyError, zipfile.BadZipFile):
            source = ""
    if found := re.search(rf"""__cli_version__[^=\n]*=\s*["']({RELEASE_PATTERN})["']""", source):
        return Release(found[1])
    raise MeasureError(f"{wanted} names no release")


def release_of_npm_package(package: str, version: str) -> Release:
    """Return the release that the SDK on npm bundles, through the user's own npm."""
    with processes.scratch_folder() as scratch:
        packed = npm.pack(f"{package}@{version}", scratch)
        for name, naming in _IN_NPM_PACKAGE.items():
            if found := re.search(naming, _start_of(name, packed)):
                return Release(found[1])
    raise MeasureError(f"{package}@{version} names no release")


def _start_of(name: str, packed: Path) -> str:
    """Return how a file in a package starts. It is empty if the package lacks it."""
    with suppress(tarfile.TarError, OSError, EOFError, KeyError), tarfile.open(packed) as archive:
        if file := archive.extractfile(name):
            return file.read(_MAX_SOURCE_BYTES).decode(errors="replace")
    return ""


def _output(program: str, arguments: Sequence[str], folder: Path, doing: str = "read what it fetched") -> str:
    """Run the user's own program in an empty folder, so that their settings apply and no project's do."""
    if (path := shutil.which(program)) is None:
        raise MeasureError(f"{program} is not installed")
    # A hook of git's sets these for the project's own repository.
    variables = {name: value for name, value in os.environ.items() if name not in {"GIT_WORK_TREE", "GIT_INDEX_FILE"}}
    variables["GIT_TERMINAL_PROMPT"] = "0"
    done = processes.run([str(Path(path).absolute()), *arguments], folder, _SECONDS, None, variables)
    if done.returncode:
        # Its own message may hold a mirror's address, with its token.
        raise MeasureError(f"{program} could not {doing}")
    return done.stdout
