"""The Claude Code that has started this hook."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from scrapers.errors import MeasureError
from scrapers.release_number import Release

# As in `claude-code_2-1-358_harness`. The form is not documented, and other programs set this variable too.
_AI_AGENT = re.compile(r"claude-code_(\d{1,6})-(\d{1,6})-(\d{1,6})(?:_|$)")


def running_release() -> Release:
    """Return its release: from `AI_AGENT`, or else by asking the program."""
    if found := _AI_AGENT.match(os.environ.get("AI_AGENT", "")):
        return Release(".".join(found.groups()))
    # Imported here, because a start with nothing new must be quick.
    from scrapers.release.program import Program

    return Program().release_at(running_program())


def running_program() -> Path:
    """Return its file. Where the system doesn't show that, return the `claude` on the PATH."""
    for path in _files_of_process(os.environ.get("CLAUDE_PID", "")):
        if _is_claude_code(path):
            return path
    if installed := shutil.which("claude"):
        return Path(installed).absolute()
    raise MeasureError("the running program was not found, and there is no `claude` on the PATH")


def _files_of_process(pid: str) -> list[Path]:
    """Return a process's executable, and the script that it runs if it is an interpreter. Only Linux shows these."""
    with suppress(OSError, ValueError):
        process = Path("/proc", str(int(pid)))
        script = os.fsdecode((process / "cmdline").read_bytes()).split("\0")[1:2]
        return [(process / "exe").readlink(), *map(Path, script)]
    return []


def _is_claude_code(path: Path) -> bool:
    # The native installer names each file after its release, and older packages have a script.
    is_named_so = path.name in {"claude", "claude.exe"} or Release.parse(path.name) is not None
    is_script = path.parts[-2:] == ("claude-code", "cli.js")
    return (is_named_so or is_script) and path.is_absolute() and os.path.isfile(path)  # noqa: PTH113 - it never raises
