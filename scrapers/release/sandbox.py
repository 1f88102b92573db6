"""Runs sessions of a program with an empty home, a made-up key, and nothing of ours."""

from __future__ import annotations

import json
import re
import shutil
import sys
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from scrapers.errors import MeasureError
from scrapers.facts import Json
from scrapers.release import processes
from scrapers.release.mock import CONFINE, LONGEST_SESSION
from scrapers.release.scenario import PYTHON, Session
from scrapers.release_number import RELEASE_PATTERN, Release
from scrapers.text.spelling import tidy

# A session that is silent for this long has hung.
SESSION_SECONDS = 40.0
_SESSIONS_AT_ONCE = 3

_PACKAGE = Path(__file__).resolve().parents[1]
_MOCK = f"import sys; sys.path[:0] = [{str(_PACKAGE.parent)!r}]; import scrapers.release.mock.sessions as s; s.main()"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# They apply whatever the home is, and can run hooks or point at a real gateway.
_MANAGED_SETTINGS = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "/Library/Managed Preferences/com.anthropic.claudecode.plist",
)
# The discard port, which nothing serves.
_CLOSED_PROXY = "http://127.0.0.1:9"
_LANDLOCK_LIMITS_TCP = 4


@dataclass(frozen=True)
class Sandbox:
    """What confines a program. `name` is `bubblewrap`, `landlock` or `none`, which is false."""

    name: str
    confined: str

    def __bool__(self) -> bool:
        return self.name != "none"

    def __str__(self) -> str:
        return f"{'Sandbox: ' + self.name if self else 'There was no sandbox'}. {self.confined}"


@dataclass(frozen=True)
class Run:
    """One run of a program. `sessions` has the transcripts of those that got to their end."""

    release: Release
    sessions: dict[str, Json]
    sandbox: Sandbox


def best_sandbox(stop: threading.Event | None = None) -> Sandbox:
    """Return the strongest sandbox that works here. Each is tried: a container may have bubblewrap and forbid it."""
    files = "The program could read only the system's programs and its own, and write only a scratch folder."
    with processes.scratch_folder() as folder:

        def works(*wrapper: str) -> bool:
            command = [*wrapper, PYTHON, "-I", "-c", ""]
            return processes.run(command, folder, SESSION_SECONDS, stop, {}).returncode == 0

        if shutil.which("bwrap") and works(*_bubblewrap(folder, _readable())):
            return Sandbox("bubblewrap", f"{files} It had no network, and saw no other process.")
        allowed = json.dumps({"read": _readable(), "write": [], "ports": []})
        if sys.platform == "linux" and works(sys.executable, "-I", CONFINE, allowed):
            from py_landlock import get_abi_version

            network = "TCP was limited to the mock's port; UDP and Unix sockets were not"
            network = network if get_abi_version() >= _LANDLOCK_LIMITS_TCP else "This kernel can't limit its network"
            return Sandbox("landlock", f"{files} {network}.")
    return Sandbox("none", "The program ran with your rights, but with an empty home and with its proxies closed.")


def run_sessions(
    program: Path, sessions: Mapping[str, Session], sandbox: Sandbox, stop: threading.Event | None = None
) -> Run:
    """Run the program through these sessions inside the sandbox, and return their transcripts."""
    node = shutil.which("node")
    is_script = program.suffix == ".js"
    if is_script and node is None:
        raise MeasureError("this release runs on Node.js, which is not installed")
    tools = [Path(tool).resolve() for tool in (node, shutil.which("git"), PYTHON) if tool]
    readable = _readable(_package_of(program), *tools)
    plan = {
        "program": [str(tools[0]), str(program)] if is_script else [str(program)],
        "seconds": SESSION_SECONDS,
        "at_once": _SESSIONS_AT_ONCE,
        "landlock": readable if sandbox.name == "landlock" else None,
        "sessions": {name: asdict(session) for name, session in sessions.items()},
    }
    with processes.scratch_folder() as folder:
        search = dict.fromkeys(["/usr/bin", "/bin", *(str(tool.parent) for tool in tools)])
        environment = {"PATH": ":".join(search), "HOME": str(folder), "LANG": "C.UTF-8", "TZ": "UTC"}
        if sandbox.name == "bubblewrap":
            command = [*_bubblewrap(folder, readable), PYTHON]
        else:
            command, environment = [sys.executable], environment | _closed_proxies()
        managed = next((path for path in _MANAGED_SETTINGS if Path(path).exists()), None)
        # Asking for the version starts no session, so no hook of theirs runs.
        if managed and sessions and not sandbox:
            raise MeasureError(f"this machine has managed settings in {managed}; recording here needs a sandbox")
        seconds = SESSION_SECONDS * (LONGEST_SESSION * len(sessions) + 2)
        done = processes.run([*command, "-I", "-c", _MOCK], folder, seconds, stop, environment, json.dumps(plan))
    try:
        report = json.loads(done.stdout)
    except ValueError:
        raise MeasureError(f"the mock API stopped: {_last_words(done.stderr)}") from None
    release = release_in_output(report["version"], _hint_on_wrappers(program, sandbox))
    return Run(release, _finished(report["sessions"], sessions), sandbox)


def _readable(*own: Path) -> list[str]:
    return [*_SYSTEM, sys.base_prefix, sys.prefix, str(_PACKAGE), *map(str, own)]


def _package_of(program: Path) -> Path:
    """Return what the sandbox must show of a program: its whole npm package, or else its file alone."""
    packages = (folder for folder in program.parents[:2] if (folder / "package.json").is_file())
    return next((folder for folder in packages if folder.name == "package" or "node_modules" in folder.parts), program)


def _bubblewrap(folder: Path, readable: list[str]) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in readable:
        command += ["--ro-bind-try", path, path]
    return [*command, "--tmpfs", str(folder), "--chdir", str(folder)]


def _closed_proxies() -> dict[str, str]:
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), _CLOSED_PROXY) | {"NO_PROXY": "127.0.0.1"}
    return proxies | {name.lower(): value for name, value in proxies.items()}


def release_in_output(output: str, hint: str = "") -> Release:
    """Read what `--version` has printed. Raises MeasureError, which ends with the hint, if it gives no release."""
    if found := re.search(rf"(?m)^v?({RELEASE_PATTERN})\b", output):
        return Release(found[1])
    raise MeasureError(f"the program gave no version, so it may not be Claude Code: {_last_words(output)}{hint}")


def _hint_on_wrappers(program: Path, sandbox: Sandbox) -> str:
    with program.open("rb") as file:
        is_script = file.read(2) == b"#!"
    if not (sandbox and (is_script or program.name != "claude")):
        return ""
    return (
        f". {program} may start the real program. If it is a wrapper or a version manager, that is out of reach in the "
        "sandbox, which has none of your files or variables: name its own path, or a release such as `latest`"
    )


def _finished(transcripts: dict[str, Json], sessions: Mapping[str, Session]) -> dict[str, Json]:
    for name, session in transcripts.items():
        if not (session["done"] or sessions[name].optional):
            ending = "hung" if session["code"] is None else f"exited with {session['code']}"
            when = "before its subagents had run" if session["requests"] else "and never called the mock API"
            if sessions[name].awaits and not session["requests"]:
                when += ", or never offered the tools of its MCP servers"
            raise MeasureError(f"the program {ending} {when}, in the {name} session: {_last_words(session['printed'])}")
    return {name: session for name, session in transcripts.items() if session["done"]}


def _last_words(output: str) -> str:
    return tidy(re.sub(r"\x1b\[[\d;?<>=]*[ -/]*[@-~]", " ", output))[-300:] or "it printed nothing"
