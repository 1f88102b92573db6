"""What a dev container installs: through its Dockerfile with its `build.args`, and through its own commands."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scrapers.facts import Json
from service.agents.files.json_files import table_in
from service.agents.files.paths import absolute, folders_up_from
from service.agents.pins.pin import Pin, Role
from service.agents.pins.readers import dockerfile
from service.agents.pins.readers.formats import parse_jsonc, texts_by_name
from service.agents.pins.readers.installs import Installs
from service.agents.pins.trees import Tree

_COMMANDS = ("onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand")


def read(path: Path, tree: Tree) -> Iterator[Pin]:
    settings = tree.parsed(path, parse_jsonc)
    yield from _in_dockerfile(path, settings, tree)
    installs = Installs(path, Role.SIDE)
    for name in _COMMANDS:
        for script in _scripts(settings.get(name)):
            yield from installs.in_script(script, texts_by_name(table_in(settings, "containerEnv")))


def _in_dockerfile(path: Path, settings: Json, tree: Tree) -> Iterator[Pin]:
    """Yield the pins of the Dockerfile as it is built here. One that an argument decides is this file's."""
    build = table_in(settings, "build")
    name = str(build.get("dockerfile") or settings.get("dockerFile") or "")
    built = absolute(path.parent / name.replace("\0", ""))
    if not (name and built.is_relative_to(folders_up_from(path.parent)[-1])):
        return
    by_default = list(dockerfile.read(built, tree))
    for pin in dockerfile.read(built, tree, texts_by_name(table_in(build, "args"))):
        yield replace(pin, file=built if pin in by_default else path, also_in=(built, path))


def _scripts(command: object) -> list[str]:
    """Return a command's scripts. It is one script, a list of words, or a table of either."""
    if isinstance(command, dict):
        return [script for own in command.values() for script in _scripts(own)]
    if isinstance(command, list):
        return [shlex.join(map(str, command))]
    return [command] if isinstance(command, str) else []
