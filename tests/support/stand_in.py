"""A small program that talks to the API as Claude Code does. `programs.py` fills in its behaviour."""

import json
import os
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from threading import Thread
from urllib.request import Request, urlopen

DOES = {}
TOOLS = ["AskUserQuestion", "Bash", "CronCreate", "Read"]
SPAWN = {"description": {}, "prompt": {}, "subagent_type": {}, "model": {}, "run_in_background": {}}


def post(messages, tools, model, system):
    schemas = [{"name": name, "input_schema": {"properties": SPAWN if name == "Agent" else {}}} for name in tools]
    body = {"model": f"claude-{model}-9", "messages": messages, "tools": schemas, "system": system}
    request = Request(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages?beta=true", json.dumps(body).encode())
    return json.load(urlopen(request))["content"]


def converse(prompt, tools, model, system, layer):
    messages = [{"role": "user", "content": prompt}]
    while (reply := post(messages, tools, model, system))[0]["type"] == "tool_use":
        results = [{"type": "tool_result", "tool_use_id": u["id"], **launch(u["input"], layer + 1)} for u in reply]
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": results}]
    return reply[0]["text"]


def launch(call, layer):
    kind, is_background = call.get("subagent_type", "general-purpose"), call.get("run_in_background")
    if DOES["fault"] == "launches nothing" or (layer > 1 and DOES["depth"] is None):
        return {"content": "Later, perhaps"}
    text = next((text for text in AGENTS if f"name: {kind}\n" in text and DOES["skips"] not in text), "")
    if not text and kind not in ("Explore", "Plan", "general-purpose"):
        return {"is_error": True, "content": f"Agent type '{kind}' not found"}
    fields = dict(line.split(": ", 1) for line in text.split("\n") if ": " in line)
    tools = [t for t in TOOLS if t not in DOES["removed"] and not (is_background and t == "CronCreate")]
    if layer < (DOES["depth"] or 2):
        tools.append("Agent")
    if not (tools := [tool for tool in tools if tool in fields.get("tools", tool)]):
        return {"is_error": True, "content": "It would be spawned with zero tools"}
    model = os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL") or call.get("model") or fields.get("model", "inherit")
    system = f"{DOES['says']}\n{'' if kind == 'Explore' else CONTEXT}"
    run = partial(converse, call["prompt"], tools, model.replace("inherit", "opus"), system, layer)
    return {"content": (Thread(target=run).start() or "Launched in the background") if is_background else run()}


def managed(what, target):
    attempts = {
        "read": lambda: Path(target).read_text(),
        "write": lambda: Path(target).write_text("x"),
        "connect": lambda: socket.create_connection(("127.0.0.1", target), 5).close(),
    }
    try:
        attempts[what]()
    except OSError:
        return False
    return True


if "--version" in sys.argv:
    print(DOES["version"], "(Claude Code)")
elif DOES["fault"] == "hangs":
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)", DOES["mark"]])
    time.sleep(120)
elif DOES["fault"] in ("crashes", "is silent"):
    sys.exit({"crashes": "out of \x1b[31mcheese", "is silent": 0}[DOES["fault"]])
elif Path.cwd().parent.name in DOES["exits_in"]:
    sys.exit("this session is not supported")
else:
    AGENTS = [path.read_text(errors="replace") for path in Path(".claude/agents").rglob("*.md")]
    CONTEXT = "".join(path.read_text() for path in Path().glob("CLAUDE.md"))
    asked = json.loads(input())["message"]["content"] if "-p" in sys.argv else sys.argv[-1]
    # Names of tools are the way out of the sandbox for what it finds.
    told = [f"{name}={value}" for name, value in os.environ.items()] if DOES["tries"] else []
    told += [f"could {what}" for what, target in DOES["tries"].items() if managed(what, target)]
    if "--mcp-config" in sys.argv:
        TOOLS += ["mcp__probe__mark", "mcp__probe__more__mark"]
    converse(asked, ["Agent", *TOOLS, *told], "opus", CONTEXT, 0)
