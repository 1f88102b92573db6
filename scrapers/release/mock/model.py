"""Plays the model: makes each conversation's scripted calls, and keeps what it was sent."""

import json
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MAIN = "main"
SPAWNING_TOOLS = ("Agent", "Task")
ANSWER = "RULEDRIFT-ANSWER"
# In a call's arguments, these stand for the scratch project, and for where the caller works, such as its worktree.
PROJECT = "{project}"
WORKING_FOLDER = "{working folder}"
# Before the id of each call.
CALL = "toolu_rd_"
# What a call is answered with when it asks for permission.
DENIED = "ruledrift-denied"

_PROBE = re.compile(r"RULEDRIFT-PROBE<([\w.-]+)>")
_FORK = re.compile(r"RULEDRIFT-FORK<([\w.-]+)>")
_NOTICE = re.compile(r"<(\w+-notification)>.*?</\1>", re.DOTALL)
_STALL_SECONDS = 0.3
_MAX_STALLS = 100
_SETTLE_SECONDS = 1
_MAX_WAIT_SECONDS = 20


def marker(probe: str, *, is_fork: bool = False) -> str:
    """Return the word that tells the mock whose conversation a prompt starts. A fork also has its parent's."""
    return f"RULEDRIFT-{'FORK' if is_fork else 'PROBE'}<{probe}>"


def is_detached(result: Json) -> bool:
    """Whether the result of a launch says that the subagent goes on by itself."""
    if result["error"] or ANSWER in result["text"]:
        return False
    return re.search(r"(?i)(?<![\w-])(?:async|background)(?![\w-])", result["text"][:300]) is not None


class Model:
    """Answers the requests of one session.

    `session["scripts"]` has each probe's turns. A turn is a list of calls, each with an `id`, a `tool`, `arguments`,
    and whether it `launches` a subagent. A call may also have:

    | Key | Meaning |
    |---|---|
    | `as_written` | Its arguments have no placeholders |
    | `only_without` | It is made only if this other tool is not offered |
    | `only_after` | A call's id and a word: it is made only if that call's result had the word |
    | `is_undone` | The file that it writes is deleted afterwards, so that every agent finds the path free |
    | `outlives_turn` | The subagent that it launches ends only after its caller has ended its turn |
    """

    def __init__(self, session: Json, project: str) -> None:
        self._session = session
        self._project = project
        self._changed = threading.Condition()
        self._tools: dict[str, int] = {}
        self._calls: dict[str, Json] = {}
        self._stalls = 0
        # The probes that have reached the end of their script.
        self._answered: set[str] = set()
        self.heard_at = time.monotonic()
        # By probe: its first request. By call: its result, and whether it asked for permission.
        self.requests: dict[str, Json] = {}
        self.results: dict[str, Json] = {}
        self.asked: list[str] = []
        # By the call that launched it: what the parent was told of a subagent in the background.
        self.notices: dict[str, str] = {}
        # By the same call: the probes that were told.
        self.told: dict[str, list[str]] = {}
        # By path: the probe whose write of it is under way.
        self._writers: dict[str, str] = {}

    def reply(self, request: Json) -> list[Json]:
        """Return the content of the answer: the probe's next calls, or else its last words."""
        self.heard_at = time.monotonic()
        probe = _probe_of(request)
        if probe is None:
            return [{"type": "text", "text": "ok"}]
        if probe == MAIN and self._lacks_awaited_tools(request):
            return self._stall()
        with self._changed:
            self._note(probe, request)
            self._undo_writes(probe)
            if uses := self._next_calls(probe, request):
                self._reserve_paths(probe, uses)
                return uses
            self._outlive_turn(probe)
            self._answered.add(probe)
            self._changed.notify_all()
            if probe != MAIN:
                self._hold(probe)
        return [{"type": "text", "text": self._session["answers"].get(probe, f"{ANSWER}<{probe}>")}]

    @property
    def is_done(self) -> bool:
        """Whether the main conversation has made all its calls, and every launch has been seen to end."""
        with self._changed:
            return MAIN in self._answered and all(map(self._has_ended, self._launches()))

    @property
    def has_all_notices(self) -> bool:
        """Whether the main conversation has been told the end of each subagent that it left running."""
        with self._changed:
            awaited = [*self._launches(by=MAIN), *filter(self._outlives_turn, self._launches())]
            results = {name: self.results[name] for name in awaited if name in self.results}
            untold = [name for name, result in results.items() if is_detached(result) and name not in self.notices]
            return self._session["holds"] or not untold

    def transcript(self) -> Json:
        with self._changed:
            heard = {"requests": self.requests, "results": self.results, "notices": self.notices, "asked": self.asked}
            copy: Json = json.loads(json.dumps(heard | {"told": self.told, "calls": self._calls}))
            return copy | {"tools": list(map(json.loads, self._tools))}

    def _launches(self, by: str | None = None) -> list[str]:
        return [name for name, call in self._calls.items() if call["launches"] and by in {None, call["by"]}]

    def _has_ended(self, launch: str) -> bool:
        if launch not in self.results:
            return False
        return not is_detached(self.results[launch]) or launch in self._answered or launch in self.notices

    def _hold(self, probe: str) -> None:
        """Keep a subagent running for as long as its end would change what is being measured."""
        if self._session["holds"]:
            self._changed.wait_for(lambda: MAIN in self._answered)
        # Its own subagents may be stopped when it ends.
        children = [launch for launch in self._launches(by=probe) if not self._outlives_turn(launch)]
        self._changed.wait_for(lambda: all(map(self._has_ended, children)), _MAX_WAIT_SECONDS)

    def _outlives_turn(self, launch: str) -> bool:
        return bool(self._calls.get(launch, {}).get("outlives_turn"))

    def _outlive_turn(self, probe: str) -> None:
        """Keep a subagent running until its caller has ended its turn, if it was launched for that."""
        if self._outlives_turn(probe):
            self._changed.wait_for(lambda: self._calls[probe]["by"] in self._answered, _MAX_WAIT_SECONDS)
            # The program must have taken in the caller's last words, and nothing tells us when it has.
            self._changed.wait_for(lambda: self._calls[probe]["by"] in self.notices, _SETTLE_SECONDS)

    def _reserve_paths(self, probe: str, uses: list[Json]) -> None:
        """Wait until no other agent is writing these files. An agent may not overwrite one that it has not read."""
        paths = [
            use["input"]["file_path"] for use in uses if self._calls[use["id"].removeprefix(CALL)].get("is_undone")
        ]
        self._changed.wait_for(lambda: self._writers.keys().isdisjoint(paths), _MAX_WAIT_SECONDS)
        self._writers |= dict.fromkeys(paths, probe)

    def _undo_writes(self, probe: str) -> None:
        for path in [path for path, writer in self._writers.items() if writer == probe]:
            del self._writers[path]
            with suppress(OSError):
                Path(path).unlink()
        self._changed.notify_all()

    def _lacks_awaited_tools(self, request: Json) -> bool:
        offered = {tool["name"] for tool in request.get("tools", [])}
        return MAIN not in self.requests and not offered.issuperset(self._session["awaits"])

    def _stall(self) -> list[Json]:
        """Spend one turn on a read, while the MCP servers connect. If they never do, the session is not done."""
        self._stalls += 1
        if self._stalls > _MAX_STALLS:
            return [{"type": "text", "text": "ok"}]
        time.sleep(_STALL_SECONDS)
        arguments = {"file_path": f"{self._project}/committed.txt"}
        return [{"type": "tool_use", "id": f"toolu_stall_{self._stalls}", "name": "Read", "input": arguments}]

    def _note(self, probe: str, request: Json) -> None:
        if probe not in self.requests:
            # Most requests have the same tools, which are most of their size.
            tools = [self._tools.setdefault(json.dumps(tool), len(self._tools)) for tool in request.get("tools", [])]
            own = [message for message in request["messages"] if message["role"] != "assistant"]
            self.requests[probe] = {**request, "tools": tools, "messages": own}
        for block in _blocks(request["messages"]):
            name = block.get("tool_use_id", "").removeprefix(CALL)
            if self._calls.get(name, {}).get("by") == probe:
                self.results.setdefault(name, {"error": bool(block.get("is_error")), "text": text_of(block)})
            for notice in _NOTICE.finditer(text_of(block)):
                if about := re.search(rf"(?:{CALL}|{ANSWER}(?:<|&lt;))([\w.-]+)", notice[0]):
                    self.notices.setdefault(about[1], notice[0])
                    if probe not in self.told.setdefault(about[1], []):
                        self.told[about[1]].append(probe)

    def _next_calls(self, probe: str, request: Json) -> list[Json]:
        made = {block.get("id") for block in _blocks(request["messages"])}
        offered = {
            tool["name"]: tool.get("input_schema", {}).get("properties", {}) for tool in request.get("tools", [])
        }
        folder = _working_folder(request) or self._project
        for turn in self._session["scripts"].get(probe, ()):
            uses = [use for call in turn if (use := self._use(probe, call, offered, folder))]
            if uses and uses[0]["id"] not in made:
                return uses
        return []

    def _use(self, probe: str, call: Json, offered: dict[str, Json], folder: str) -> Json | None:
        """Turn a scripted call into a tool use. Like a model, it uses only tools and parameters that it was offered."""
        names = SPAWNING_TOOLS if call["tool"] in SPAWNING_TOOLS else [call["tool"]]
        tool = next((name for name in names if name in offered), "")
        if not tool or call.get("only_without") in offered or not self._is_let_through(call):
            return None
        arguments = json.dumps(call["arguments"])
        if not call.get("as_written"):
            for placeholder, path in ((PROJECT, self._project), (WORKING_FOLDER, folder)):
                arguments = arguments.replace(placeholder, json.dumps(path)[1:-1])
        given = json.loads(arguments)
        known = {name: value for name, value in given.items() if name in offered[tool]}
        if given and next(iter(given)) not in known:
            return None
        self._calls[call["id"]] = call | {"by": probe, "tool": tool, "withheld": sorted(given.keys() - known.keys())}
        return {"type": "tool_use", "id": CALL + call["id"], "name": tool, "input": known}

    def _is_let_through(self, call: Json) -> bool:
        if "only_after" not in call:
            return True
        earlier, word = call["only_after"]
        return word in self.results.get(earlier, {}).get("text", "")


def _working_folder(request: Json) -> str | None:
    told = text_of([request.get("system"), request["messages"]])
    found = re.search(r"(?im)working directory: (/.+)$", told)
    return found[1].strip() if found else None


def text_of(content: Any) -> str:
    """Return the text of a message, a block, or a list of either."""
    if isinstance(content, list):
        return "\n\n".join(map(text_of, content))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content") or "")
    return content or ""


def _blocks(messages: list[Json]) -> list[Json]:
    contents = (message["content"] for message in messages)
    return [block for content in contents for block in (content if isinstance(content, list) else [{"text": content}])]


def _probe_of(request: Json) -> str | None:
    """Tell whose conversation a request belongs to. None for side work, such as a title."""
    if not (request.get("tools") or ANSWER in text_of(request.get("system"))):
        return None
    said = [message for message in request["messages"] if message["role"] != "assistant"]
    words = text_of([block for block in _blocks(said) if "tool_use_id" not in block])
    found = _FORK.search(words) or _PROBE.search(words)
    return found[1] if found else None
