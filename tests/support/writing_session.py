"""Run inside bubblewrap: has a real release write one file, and prints the request that follows."""

import json
import sys
from pathlib import Path

from scrapers.release._stage import Model, run_session


class Writer(Model):
    told = None

    def reply(self, request):
        if not request.get("tools"):
            return [{"type": "text", "text": "ok"}]
        if any(message["role"] == "assistant" for message in request["messages"]):
            self.told = request["messages"]
            return [{"type": "text", "text": "done"}]
        return [{"type": "tool_use", "id": "toolu_write", "name": "Write", "input": WRITE}]

    def is_done(self):
        return self.told is not None


program, settings, name, content = sys.argv[1:]
folder = Path.cwd() / "session"
WRITE = {"file_path": str(folder / "project" / name), "content": content}
# Claude Code asks before it writes in `.claude`, and a hook can answer for the person.
allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
asking = {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": f"echo '{json.dumps(allow)}'"}]}]}}
files = {".claude/settings.json": settings, ".claude/settings.local.json": json.dumps(asking)}
session = {"files": files, "environment": {}, "arguments": [], "interactive": False}
model = Writer(session)
run_session([program], session, folder, 60, model)
print(json.dumps(model.told))
