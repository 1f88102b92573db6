"""A small program that talks to the API as Claude Code does. `programs.py` fills in its behaviour."""

import json
import os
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
    schemas = [{"name": name, "input_schema": {"properties": SPAWN}} for name in tools]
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
    kind, is_background = call["subagent_type"], call.get("run_in_background")
    texts = (path.read_text() for path in Path(".claude/agents").rglob("*.md"))
    text = next((text for text in texts if f"name: {kind}\n" in text and "hooks: []" not in text), "")
    if not text and kind not in ("Explore", "Plan", "general-purpose"):
        return {"is_error": True, "content": f"Agent type '{kind}' not found"}
    fields = dict(line.split(": ", 1) for line in text.split("\n") if ": " in line)
    tools = [t for t in TOOLS if t not in DOES["removed"] and not (is_background and t == "CronCreate")]
    tools += ["Agent"] * (layer < DOES["depth"])
    if not (tools := [tool for tool in tools if tool in fields.get("tools", tool)]):
        return {"is_error": True, "content": "It would be spawned with zero tools"}
    model = os.environ.get("CLAUDE_CODE_SUBAGENT_MODEL") or call.get("model") or fields.get("model", "inherit")
    system = "" if kind == "Explore" else Path("CLAUDE.md").read_text()
    run = partial(converse, call["prompt"], tools, model.replace("inherit", "opus"), system, layer)
    return {"content": (Thread(target=run).start() or "Launched") if is_background else run()}


if "--version" in sys.argv:
    print(DOES["version"], "(Claude Code)")
elif DOES["fault"] == "hangs":
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", DOES["mark"]])
    time.sleep(600)
elif DOES["fault"]:
    sys.exit({"crashes": "out of \x1b[31mcheese", "is silent": 0}[DOES["fault"]])
else:
    asked = json.loads(input())["message"]["content"] if "-p" in sys.argv else sys.argv[-1]
    told = [f"{name}={value}" for name, value in os.environ.items()] if DOES["tells"] else []
    told += [f"sees {path}" for path in DOES["tells"] if Path(path).exists()]
    converse(asked, ["Agent", *TOOLS, *told], "opus", Path("CLAUDE.md").read_text(), 0)
