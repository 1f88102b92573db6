"""Runs beside the program, inside its sandbox: plays the model, starts the sessions, and prints what it was sent.

It is started by its path, and so imports only the standard library. The plan comes on standard input.
"""

import json
import os
import pty
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

KEY = "sk-ant-api03-made-up-for-ruledrift-0000000000"
MAIN = "main"
SPAWNING_TOOLS = ("Agent", "Task")
# Words that a session's files hold, to be looked for in its requests.
MARKS = {"claude_md": "RULEDRIFT-NOTES-MARK", "git_status": "ruledrift-branch-mark"}
_PROBE = re.compile(r"RULEDRIFT-PROBE<([\w.-]+)>")
# A launch in the background is accepted first, and may be refused afterwards.
_FAILED_LATER = re.compile(r"toolu_([\w.-]+)<.{0,1000}?<status>failed</status>.{0,20}<summary>(.*?)</summary>")
ANSWER = "RULEDRIFT-ANSWER"
_MAX_REQUEST = 32 * 2**20


class Model(ThreadingHTTPServer):
    """Asks for the session's subagents, and for nothing else. `seen` has the first request of each, by its probe."""

    request_queue_size = 128

    def __init__(self, session: Json) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.session = session
        self.seen: dict[str, Json] = {}
        self.results: dict[str, Json] = {}
        self.has_results = threading.Event()

    def reply(self, request: Json) -> list[Json]:
        messages = request.get("messages", [])
        opening = [message for message in messages[:3] if message["role"] != "assistant"]
        probe = _PROBE.search(json.dumps(opening))
        # A request without tools is side work, such as a title, unless its system prompt is that of one of our agents.
        if probe is None or not (request.get("tools") or ANSWER in json.dumps(request.get("system"))):
            return [{"type": "text", "text": "ok"}]
        name, is_first = probe[1], all(message["role"] != "assistant" for message in messages)
        self._note_results(messages)
        if is_first:
            self.seen.setdefault(name, _summary(request))
        elif name == MAIN:
            self.has_results.set()
        if self.session["holds"] and name != MAIN:
            self.has_results.wait(10)
        calls = self.session["calls"].get(name, {}) if is_first else {}
        return _tool_uses(request, calls) or [{"type": "text", "text": ANSWER}]

    def is_done(self) -> bool:
        launched = [name for name, result in dict(self.results).items() if not result["error"]]
        asked_nothing = MAIN in self.seen and not (self.seen[MAIN]["spawns"] and self.session["calls"])
        return asked_nothing or (self.has_results.is_set() and all(name in self.seen for name in launched))

    def handle_error(self, *_: object) -> None:
        """The program is killed in mid-request."""

    def _note_results(self, messages: list[Json]) -> None:
        blocks = (block for message in messages if isinstance(message["content"], list) for block in message["content"])
        for block in blocks:
            if block.get("type") == "tool_result":
                text = json.dumps(block.get("content"))
                result = {"error": bool(block.get("is_error")), "waited": ANSWER in text, "text": text[:400]}
                self.results.setdefault(block["tool_use_id"].removeprefix("toolu_"), result)
        for notice in json.dumps(messages).split("<tool-use-id>")[1:]:
            if failed := _FAILED_LATER.match(notice):
                self.results[failed[1]] = {"error": True, "waited": False, "text": failed[2][:400]}


def _spawning_tool(request: Json) -> Json | None:
    return next((tool for tool in request.get("tools", []) if tool["name"] in SPAWNING_TOOLS), None)


def _summary(request: Json) -> Json:
    text, spawning = json.dumps([request.get("system"), request["messages"]]), _spawning_tool(request)
    return {
        "model": request.get("model", ""),
        "tools": sorted(tool["name"] for tool in request.get("tools", [])),
        "thinks": (request.get("thinking") or {}).get("type", "disabled") != "disabled",
        "marks": [name for name, mark in MARKS.items() if mark in text],
        "spawns": sorted(spawning["input_schema"]["properties"]) if spawning else [],
    }


def _tool_uses(request: Json, calls: dict[str, Json]) -> list[Json]:
    if (tool := _spawning_tool(request)) is None:
        return []
    uses = []
    for name, given in calls.items():
        arguments = {"description": "A probe", "prompt": f"RULEDRIFT-PROBE<{name}>", **given}
        known = {key: value for key, value in arguments.items() if key in tool["input_schema"]["properties"]}
        uses.append({"type": "tool_use", "id": f"toolu_{name}", "name": tool["name"], "input": known})
    return uses


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(min(int(self.headers.get("content-length", 0)), _MAX_REQUEST)) or "{}")
        if self.path.partition("?")[0] != "/v1/messages":
            return self._send("application/json", '{"input_tokens": 1}')
        content = self.server.reply(request)
        message = {
            "id": f"msg_{time.monotonic_ns()}",
            "type": "message",
            "role": "assistant",
            "model": request.get("model"),
            "content": content,
            "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if not request.get("stream"):
            return self._send("application/json", json.dumps(message))
        return self._send(
            "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        )

    def do_GET(self) -> None:
        self._send("application/json", "{}")

    do_HEAD = do_GET

    def log_message(self, *_: object, **__: object) -> None:
        """Standard output is for the result."""

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


def _events(message: Json) -> list[Json]:
    events: list[Json] = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start, delta = (
                {**block, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    return [*events, ending, {"type": "message_stop"}]


def _prepare(folder: Path, session: Json, port: int) -> tuple[Path, dict[str, str]]:
    """An empty home, and a project that is trusted, so that no dialog comes up."""
    home, project = folder / "home", folder / "project"
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    files = {home / ".claude.json": json.dumps(state), project / "CLAUDE.md": MARKS["claude_md"]}
    for path, text in (files | {project / name: text for name, text in session["files"].items()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
    environment = {
        **os.environ,
        "HOME": str(home),
        "TMPDIR": str(folder),
        "TERM": "xterm",
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        # Otherwise half of the tools hide behind ToolSearch.
        "ENABLE_TOOL_SEARCH": "false",
        **session["environment"],
    }
    with suppress(OSError):
        commit = ["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "--allow-empty", "--message=a"]
        for arguments in (["init", f"--initial-branch={MARKS['git_status']}"], commit):
            subprocess.run(["git", *arguments], cwd=project, env=environment, capture_output=True, check=False)
    return project, environment


def run_session(program: list[str], session: Json, folder: Path, seconds: float, model: Model) -> Json:
    threading.Thread(target=model.serve_forever, daemon=True).start()
    project, environment = _prepare(folder, session, model.server_port)
    # Opus, so that inheriting can be told from Sonnet and Haiku. The default mode, because auto opens a dialog.
    command = [*program, *session["arguments"], "--model", "opus", "--permission-mode", "default"]
    prompt = f"RULEDRIFT-PROBE<{MAIN}>"
    if session["interactive"]:
        output, terminal = pty.openpty()
        command, stdin, feed = [*command, prompt], terminal, None
    else:
        # As the Agent SDK runs it. Plain -p has no AskUserQuestion even in the main conversation.
        command += ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command += ["--permission-prompt-tool", "stdio"]
        (output, terminal), (stdin, feed) = os.pipe(), os.pipe()
        os.write(feed, json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}).encode() + b"\n")
    process = subprocess.Popen(command, cwd=project, env=environment, stdin=stdin, stdout=terminal, stderr=terminal)
    os.close(terminal)
    printed = bytearray()
    reader = threading.Thread(target=_drain, args=(output, printed), daemon=True)
    reader.start()
    deadline = time.monotonic() + seconds
    while not model.is_done() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.05)
    code = process.poll()
    process.kill()
    reader.join(0.2)
    text = printed.decode(errors="replace")
    return {
        "seen": dict(model.seen),
        "results": dict(model.results),
        "done": model.is_done(),
        "code": code,
        "printed": text,
    }


def _drain(output: int, printed: bytearray) -> None:
    with suppress(OSError):
        while chunk := os.read(output, 65536):
            printed[:] = (printed + chunk)[-2000:]


def _serve_mcp() -> None:
    """An MCP server with one tool, which is never called."""
    answers = {
        "initialize": {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "p", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "mark", "description": "A mark.", "inputSchema": {"type": "object"}}]},
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(
                json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answers.get(request["method"], {})}),
                flush=True,
            )


def _main() -> None:
    plan = json.load(sys.stdin)
    program, folder, seconds = plan["program"], Path.cwd(), plan["seconds"]
    try:
        asked = subprocess.run([*program, "--version"], capture_output=True, timeout=seconds, stdin=subprocess.DEVNULL)
        version = (asked.stdout + asked.stderr)[-2000:].decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as error:
        print(json.dumps({"version": getattr(error, "strerror", "it hung"), "sessions": {}}), flush=True)
        return
    with ThreadPoolExecutor(2) as pool:
        running = {
            name: pool.submit(run_session, program, session, folder / name, seconds, Model(session))
            for name, session in plan["sessions"].items()
        }
        for session in running.values():
            if not session.result()["done"]:
                pool.shutdown(wait=False, cancel_futures=True)
                break
        finished = {name: run.result() for name, run in running.items() if not run.cancelled()}
    print(json.dumps({"version": version, "sessions": finished}), flush=True)


if __name__ == "__main__":
    _serve_mcp() if sys.argv[1:] == ["mcp"] else _main()
