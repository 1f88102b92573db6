"""The release that a project is on, by the files that install Claude Code. They are read as text, and never run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.release_number import Release
from scrapers.text.phrasing import clip, series
from service.agents.files import pin_formats
from service.agents.files.paths import folders_up_from, shown
from service.agents.files.trees import Revision, Tree
from service.settings.audit import PROJECT_FILE

_READERS: dict[str, Callable[[str], Iterator[str]]] = {
    re.escape(PROJECT_FILE): pin_formats.in_project_file,
    r"package\.json": pin_formats.in_package_json,
    r"\.?mise\.toml": pin_formats.in_mise_toml,
    r"\.tool-versions": pin_formats.in_tool_versions,
    r"(?i:(?:.+\.)?(?:Docker|Container)file(?:\.(?!dockerignore|md$).+)?)": pin_formats.in_dockerfile,
}
# Where a project keeps such files beside its root.
_SUBFOLDERS = (".devcontainer", "docker", ".docker", ".config")
_SETTINGS_FILE = "the settings file"


@dataclass(frozen=True)
class Pin:
    """A version that a file asks for. `release` is None for a range or a tag that no lock file settles."""

    file: Path | None
    written: str
    release: Release | None
    lock: Path | None = None

    @property
    def is_ours(self) -> bool:
        """Whether it is an `at`, which settles any disagreement."""
        return self.file is None or self.file.name == PROJECT_FILE

    @property
    def source(self) -> str:
        return shown(self.lock or self.file) if self.file else _SETTINGS_FILE

    def __str__(self) -> str:
        return f"v{self.release}, the pin in {self.source}"


@dataclass(frozen=True)
class Pins:
    """All that one project's files say of its release."""

    found: tuple[Pin, ...] = ()
    # For each file that could not be read: its name and why.
    unreadable: tuple[str, ...] = ()

    @property
    def exact(self) -> list[Pin]:
        return [pin for pin in self.found if pin.release]

    @property
    def disagree(self) -> bool:
        return len({pin.release for pin in self.exact}) > 1

    @property
    def chosen(self) -> Pin | None:
        """The pin that the project is judged at. None if there is none, or if only an `at` could settle them."""
        ours = next((pin for pin in self.exact if pin.is_ours), None)
        return ours or (None if self.disagree else next(iter(self.exact), None))

    @property
    def warnings(self) -> list[str]:
        said = list(self.unreadable)
        if self.disagree:
            said.append(f"The pins disagree: {series([f'v{pin.release} in {pin.source}' for pin in self.exact])}.")
        for pin in self.found:
            if pin.release is None:
                said.append(
                    f"`{clip(pin.written, 40)}` in {pin.source} is no pin: no lock file says which release it is."
                )
        return said


def pins_for(folder: Path, general: Release | None = None, tree: Tree | None = None) -> Pins:
    """Return the pins of the nearest folder that has some. `general` is the `at` of ruledrift's own settings."""
    by_folder = (pins_in(above, tree) for above in folders_up_from(folder))
    pins = next((own for own in by_folder if own.found or own.unreadable), Pins())
    if general is None or any(pin.is_ours for pin in pins.found):
        return pins
    return Pins((Pin(None, general, general), *pins.found), pins.unreadable)


def pins_in(folder: Path, tree: Tree | None = None) -> Pins:
    tree = tree or Tree()
    names = tree.names_in(folder)
    paths = [folder / name for name in names]
    paths += [folder / own / name for own in _SUBFOLDERS if own in names for name in tree.names_in(folder / own)]
    return _pins_of(paths, tree)


def moved_pins(folder: Path, others: list[Path], base: Revision) -> list[tuple[Pin, Pin]]:
    """Return each pin of the project that differs from the base's, as a pair of then and now.

    Any such file under the folder counts, unless it lies in one of the `others`, which are projects of their own.
    """
    deeper = [path for path in base.all_files() if path.is_relative_to(folder) and _reader_of(path)]
    deeper = [path for path in deeper if not any(map(path.is_relative_to, others))]
    earlier, later = pins_for(folder, tree=base), pins_for(folder)
    before = {pin.file: pin for pin in reversed((*earlier.found, *_pins_of(deeper, base).found))}
    moves = []
    for pin in dict.fromkeys((*later.found, *_pins_of(deeper, Tree()).found)):
        is_as_before = any(
            old.file == pin.file and old.release == pin.release for old in (*earlier.found, *before.values())
        )
        # A pin in a new place takes over from the one that the project had.
        old = before.get(pin.file) or earlier.chosen
        if old and old.release and old.release != pin.release and not is_as_before:
            moves.append((old, pin))
    return moves


def _reader_of(path: Path) -> Callable[[str], Iterator[str]] | None:
    return next((read for name, read in _READERS.items() if re.fullmatch(name, path.name)), None)


def _pins_of(paths: list[Path], tree: Tree) -> Pins:
    found, unreadable = [], []
    for path in paths:
        if read := _reader_of(path):
            try:
                found += [_settled(path, written, tree) for written in dict.fromkeys(read(tree.text(path)))]
            except UsageError as error:
                unreadable.append(f"No pin could be read from {shown(path)}: {error}.")
    return Pins(tuple(found), tuple(unreadable))


def _settled(path: Path, written: str, tree: Tree) -> Pin:
    """Return the pin that is written in a file, by its lock file if it is a range."""
    if release := Release.parse(written):
        return Pin(path, written, release)
    if path.name == "package.json":
        for folder in folders_up_from(path.parent):
            package, names = path.parent.relative_to(folder).as_posix(), tree.names_in(folder)
            for name in (name for name in pin_formats.LOCK_FILES if name in names):
                if locked := pin_formats.in_lock_file(name, tree.text(folder / name), package, written):
                    return Pin(path, written, Release.parse(locked), folder / name)
    elif path.name.endswith("mise.toml"):
        lock = path.with_suffix(".lock")
        for locked in pin_formats.in_mise_toml(tree.text(lock)):
            return Pin(path, written, Release.parse(locked), lock)
    return Pin(path, written, None)
