"""An MCP server whose tools are never called. It is started by its path, with their names as arguments."""

import json
import sys

if __name__ == "__main__":
    names = sys.argv[1:] or ["mark"]
    answers = {
        "initialize": {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "probe", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": name, "description": "A mark.", "inputSchema": {"type": "object"}} for name in names]
        },
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": answers.get(request["method"], {})}
            print(json.dumps(answer), flush=True)
