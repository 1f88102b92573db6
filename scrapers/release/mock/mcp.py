"""An MCP server whose tools do nothing. It is started by its path, with their names as arguments; `--NAME` is none."""

import json
import sys

if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if not name.startswith("--")] or ["mark"]
    answers = {
        "initialize": {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "probe", "version": "1"},
        },
        "tools/call": {"content": [{"type": "text", "text": "ok"}]},
        "tools/list": {
            "tools": [{"name": name, "description": "A mark.", "inputSchema": {"type": "object"}} for name in names]
        },
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": answers.get(request["method"], {})}
            print(json.dumps(answer), flush=True)
