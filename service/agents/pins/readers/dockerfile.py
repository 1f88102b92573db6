"""The installs of a Dockerfile, with each stage's own values of `ARG` and `ENV`."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from dockerfile_parse import DockerfileParser

from service.agents.pins.pin import Pin, Role
from service.agents.pins.readers.installs import Installs
from service.agents.pins.readers.shell import Shell
from service.agents.pins.trees import Tree

_OPTIONS = re.compile(r"^(?:--\S+\s+)*")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?["']?([A-Za-z_]\w*)["']?""")


@dataclass
class _Stage:
    arguments: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def variables(self) -> dict[str, str]:
        return self.arguments | self.environment


def read(path: Path, tree: Tree, build_arguments: Mapping[str, str] | None = None) -> Iterator[Pin]:
    installs = Installs(path, Role.MAIN)
    # What stands before the first FROM only gives defaults to the stages.
    stage = preamble = _Stage()
    stages: dict[str, _Stage] = {}
    for instruction, value in _instructions(tree.text(path)):
        if instruction == "FROM" and (words := Shell(preamble.arguments).expanded(value).lower().split()):
            parent = stages.get(words[0], _Stage())
            stage = stages[words[-1]] = _Stage(dict(parent.arguments), dict(parent.environment))
        elif instruction == "ARG":
            declared = [word.partition("=")[0] for word in value.split()]
            values = preamble.arguments | _assigned(value, stage) | dict(build_arguments or {})
            stage.arguments |= {name: values[name] for name in declared if name in values}
        elif instruction == "ENV":
            # The old form has one name, and no `=` after it.
            stage.environment |= _assigned(re.sub(r"^(\w+)\s+", r"\1=", value), stage)
        elif instruction == "ADD":
            yield from installs.in_script(f"curl {value}", stage.variables)
        elif instruction in {"RUN", "CMD", "ENTRYPOINT"}:
            yield from installs.in_script(_as_script(value), stage.variables)


def _instructions(text: str) -> Iterator[tuple[str, str]]:
    """Yield each instruction with its value, without its options. A here-document is a part of the value."""
    lines, next_line = text.split("\n"), 0
    for found in DockerfileParser(fileobj=BytesIO(text.encode(errors="replace"))).structure:
        if found["startline"] < next_line or found["instruction"] == "COMMENT":
            continue
        value = _OPTIONS.sub("", found["value"])
        # The parser knows no here-documents, and takes their lines for instructions.
        if opening := _HERE_DOCUMENT.search(value):
            start = found["endline"] + 1
            end = next((number for number in range(start, len(lines)) if lines[number].strip() == opening[1]), start)
            is_script = re.fullmatch(r"(?:\S*sh\b[\s\w-]*)?", _HERE_DOCUMENT.sub("", value).strip())
            value = "\n".join(lines[start:end] if is_script else [value, *lines[start : end + 1]])
            next_line = end
        yield found["instruction"], value


def _assigned(assignments: str, stage: _Stage) -> dict[str, str]:
    """Return the values that an `ARG` or `ENV` gives. They are quoted and expanded as a shell's are."""
    shell = Shell(stage.variables)
    for _ in shell.commands(f"export {assignments}"):
        pass
    return {name: value for name, value in shell.variables.items() if f"{name}=" in assignments}


def _as_script(value: str) -> str:
    """Return a command as a script, also if it is written as a JSON list."""
    if value.startswith("["):
        with suppress(ValueError, RecursionError):
            return shlex.join(map(str, json.loads(value)))
    return value
