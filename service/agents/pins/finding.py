"""Finds the files that may install Claude Code, and has each read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from scrapers.release_number import Release
from service.agents.files.paths import folders_up_from
from service.agents.pins.pin import Pin, Pins, Role, Unreadable
from service.agents.pins.readers import reader_of
from service.agents.pins.trees import Tree, UnreadableError

# Where a project keeps such files, from its root. `*` is any one folder.
_FOLDERS = (
    ".devcontainer",
    ".devcontainer/*",
    "docker",
    ".docker",
    ".config",
    ".config/mise",
    ".config/mise/conf.d",
    ".mise",
    ".mise/conf.d",
    "mise",
    "requirements",
    ".github/workflows",
    ".github/actions/*",
)


def pins_for(folder: Path, general: Release | None = None, tree: Tree | None = None) -> Pins:
    """Return the pins of the nearest folder that has some. `general` is the `at` of ruledrift's own settings."""
    pins = Pins()
    for above in folders_up_from(folder):
        own = pins_in(above, tree)
        pins = Pins((*pins.found, *own.found), (*pins.unreadable, *own.unreadable))
        # An SDK that names no release says nothing against the pin of the folder above.
        if own.exact or own.unreadable or any(pin.role is Role.MAIN for pin in own.found):
            break
    if general is None or any(pin.role is Role.AT for pin in pins.found):
        return pins
    return replace(pins, found=(Pin(None, general, role=Role.AT), *pins.found))


def pins_in(folder: Path, tree: Tree | None = None) -> Pins:
    """Return the pins of the project whose root is this folder."""
    tree = tree or Tree()
    folders = [folder, *(found for pattern in _FOLDERS for found in _matching(folder, pattern.split("/"), tree))]
    return pins_of((own / name for own in folders for name in tree.names_in(own)), tree)


def pins_of(paths: Iterable[Path], tree: Tree, expected: Collection[Path] = ()) -> Pins:
    """Read the pins in these files. One that is `expected` to have a pin must parse, whatever is left of it."""
    found: list[Pin] = []
    unreadable: list[Unreadable] = []
    for path in paths:
        reader = reader_of(path.as_posix())
        try:
            if reader and (path in expected or reader.is_worth_reading(tree.text(path))):
                found += reader.read(path, tree)
        except UnreadableError as error:
            unreadable.append(Unreadable(error.file, str(error)))
    return Pins(tuple(_with_overruled(found)), tuple(dict.fromkeys(unreadable)))


def _matching(folder: Path, parts: list[str], tree: Tree) -> Iterator[Path]:
    if not parts:
        yield folder
        return
    for name in tree.names_in(folder):
        if parts[0] in {name, "*"}:
            yield from _matching(folder / name, parts[1:], tree)


def _with_overruled(pins: list[Pin]) -> Iterator[Pin]:
    """Let a dev container's pins take the place of those of the Dockerfile that it builds."""
    built = {path for pin in pins for path in pin.also_in}
    for pin in pins:
        if pin.file is None or pin.file not in built or pin.also_in:
            yield pin
        else:
            # Elsewhere, the Dockerfile may also be built by itself.
            yield replace(pin, role=Role.UNUSED if ".devcontainer" in pin.file.parts else Role.SIDE)
