"""Runs the sessions of a plan, which comes on standard input, and prints their transcripts."""

import json
import os
import pty
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from scrapers.release.mock import CONFINE, LONGEST_SESSION, providers
from scrapers.release.mock.model import CALL, DENIED, MAIN, Json, Model, marker
from scrapers.release.mock.server import Server

KEY = "sk-ant-api03-made-up-for-ruledrift-0000000000"
BRANCH = "ruledrift-mark-git_status"

_MAX_LINE = 2**20
_LAST_WORDS = 2000
# Not every release tells the parent that a subagent has ended. What it would have been told is then left unknown.
_NOTICE_SECONDS = 5


def main() -> None:
    plan = json.load(sys.stdin)
    version, finished = _version(plan, Path.cwd() / "version"), {}
    with ThreadPoolExecutor(plan["at_once"]) as pool:
        running = {name: pool.submit(_session, plan, own, Path.cwd() / name) for name, own in plan["sessions"].items()}
        for name, session in running.items():
            finished[name] = session.result()
            if not (finished[name]["done"] or plan["sessions"][name]["optional"]):
                pool.shutdown(wait=False, cancel_futures=True)
                break
    print(json.dumps({"version": version, "sessions": finished}), flush=True)


def _version(plan: Json, folder: Path) -> str:
    folder.mkdir()
    command = [*_confinement(plan, [folder], []), *plan["program"], "--version"]
    environment = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder)}
    output, given = os.pipe()
    try:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=given, stderr=given
        )
    except OSError as error:
        return str(error.strerror)
    os.close(given)
    console = _Console(output)
    with suppress(subprocess.TimeoutExpired):
        process.wait(plan["seconds"])
    process.kill()
    return console.last_words()


def _confinement(plan: Json, writable: list[Path], ports: list[int]) -> list[str]:
    allowed = {"read": plan["landlock"], "write": list(map(str, writable)), "ports": ports}
    return [sys.executable, "-I", CONFINE, json.dumps(allowed)] if plan["landlock"] else []


def _session(plan: Json, session: Json, folder: Path) -> Json:
    return run_session(plan, session, folder, Model(session, str(folder / "project")))


def run_session(plan: Json, session: Json, folder: Path, model: Model) -> Json:
    """Run the program once against the model, and return the transcript with how the session ended."""
    server = Server(model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = _environment(folder, server.server_port) | session["environment"]
    _lay_out(folder, session, environment)
    command = [*plan["program"], *session["arguments"]]
    for flag, value in (("--model", session["model"]), ("--permission-mode", session["mode"])):
        if value:
            command += [flag, value]
    writable = [folder]
    if session["interactive"]:
        output, given = pty.openpty()
        command, stdin, feed = [*command, "--", marker(MAIN)], given, None
        writable.append(Path(os.ttyname(given)))
    else:
        # As the Agent SDK runs it. Plain -p has no AskUserQuestion even in the main conversation.
        command += ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command += ["--permission-prompt-tool", "stdio"]
        (output, given), (stdin, feed) = os.pipe(), os.pipe()
        _send(feed, {"type": "user", "message": {"role": "user", "content": marker(MAIN)}})
    command = [*_confinement(plan, writable, [server.server_port]), *command]
    process = subprocess.Popen(
        command, cwd=folder / "project", env=environment, stdin=stdin, stdout=given, stderr=given
    )
    os.close(given)
    console = _Console(output, feed, model.asked)
    _wait_for_end(process, model, console, plan["seconds"])
    code = process.poll()
    process.kill()
    ending = {"done": model.is_done, "code": code, "printed": console.last_words(), "folder": str(folder)}
    return model.transcript() | ending | {"hooks": _hook_inputs(folder)}


def _hook_inputs(folder: Path) -> list[Json]:
    """Return what the stand-ins of hooks were given. Each has left it in a file, named `HOOK.PROCESS`."""
    found = []
    for path in sorted((folder / "hooks").iterdir()):
        # One that was killed with the program has left only a part.
        with suppress(ValueError):
            found.append({"hook": path.stem, "input": json.loads(path.read_bytes())})
    return found


def _wait_for_end(process: "subprocess.Popen[bytes]", model: Model, console: "_Console", seconds: float) -> None:
    """Wait until every launch has been seen to end. A session that hangs or exits before that is not done."""
    deadline = time.monotonic() + LONGEST_SESSION * seconds
    while process.poll() is None and time.monotonic() < deadline:
        silence = time.monotonic() - max(model.heard_at, console.heard_at)
        if silence > seconds or (model.is_done and (model.has_all_notices or silence > _NOTICE_SECONDS)):
            return
        time.sleep(0.05)


def _environment(folder: Path, port: int) -> dict[str, str]:
    """Return the program's variables: an empty home, the mock's address, and no traffic of its own."""
    return {
        **os.environ,
        "HOME": str(folder / "home"),
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "TMPDIR": str(folder),
        "CLAUDE_CODE_TMPDIR": str(folder),
        "TERM": "xterm",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        **providers.environment(f"http://127.0.0.1:{port}", KEY),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "DISABLE_AUTOUPDATER": "1",
        # Otherwise half of the tools hide behind ToolSearch.
        "ENABLE_TOOL_SEARCH": "false",
        # Otherwise an MCP server that connects late can wipe out the tools of one whose name starts with its own.
        "MCP_SERVER_CONNECTION_BATCH_SIZE": "1",
        # Otherwise root can't bypass permissions, and other users can.
        "IS_SANDBOX": "1",
    }


def _lay_out(folder: Path, session: Json, environment: dict[str, str]) -> None:
    """Make an empty home in which no dialog comes up, and a project with one commit."""
    project = folder / "project"
    state = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": session["trusted"]}},
    }
    files = {folder / "home/.claude.json": json.dumps(state), project / "committed.txt": "committed\n"}
    for path, text in (files | {project / name: text for name, text in session["files"].items()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
    for name in ("bin", "hooks"):
        (folder / name).mkdir()
    for name, script in session["programs"].items():
        (folder / "bin" / name).write_text(script)
        (folder / "bin" / name).chmod(0o755)
    commit = ["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", f"--message={session['commit_message']}"]
    with suppress(FileNotFoundError):
        for arguments in (["init", f"--initial-branch={BRANCH}"], ["add", "committed.txt"], commit):
            subprocess.run(["git", *arguments], cwd=project, env=environment, capture_output=True, check=False)


def _send(feed: int, message: Json) -> None:
    os.write(feed, json.dumps(message).encode() + b"\n")


class _Console(threading.Thread):
    """Reads the program's output and keeps only its end. With a `feed`, it denies each permission that is asked for."""

    def __init__(self, output: int, feed: int | None = None, asked: list[str] | None = None) -> None:
        super().__init__(daemon=True)
        self._output, self._feed, self._asked = output, feed, [] if asked is None else asked
        self._printed = b""
        self.heard_at = 0.0
        self.start()

    def run(self) -> None:
        line = b""
        with suppress(OSError):
            while chunk := os.read(self._output, 65536):
                self._printed = (self._printed + chunk)[-_LAST_WORDS:]
                *whole, line = (line[-_MAX_LINE:] + chunk).split(b"\n")
                if self._feed:
                    for message in whole:
                        self._answer(message)

    def last_words(self) -> str:
        self.join(0.2)
        return self._printed.decode(errors="replace")

    def _answer(self, line: bytes) -> None:
        if line.startswith(b"{"):
            self.heard_at = time.monotonic()
        with suppress(ValueError, LookupError, TypeError):
            if self._feed and b'"control_request"' in line[:100]:
                message = json.loads(line)
                self._asked.append(message["request"]["tool_use_id"].removeprefix(CALL))
                denial = {"behavior": "deny", "message": DENIED}
                response = {"subtype": "success", "request_id": message["request_id"], "response": denial}
                _send(self._feed, {"type": "control_response", "response": response})
