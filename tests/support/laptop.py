"""Run inside bubblewrap: installs the plugin with a real release, and prints what each session then shows the person.

Its arguments are the marketplace, an agent's text, and a program for each session. The word `wait` in place of a
program waits until no recording is under way.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from scrapers.release.mock.model import MAIN, Model
from scrapers.release.mock.sessions import run_session
from scrapers.release.scenario import Session

marketplace, agent, *steps = sys.argv[1:]
folder = Path.cwd() / "laptop"
home = folder / "home"


def install(program):
    home.mkdir(parents=True)
    environment = os.environ | {"HOME": str(home), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    for command in (["marketplace", "add", marketplace], ["install", "ruledrift@ruledrift"]):
        subprocess.run([program, "plugin", *command], env=environment, stdout=sys.stderr, check=True)


def shown_in_a_session(program):
    session = asdict(Session(files={".claude/agents/helper.md": agent}, scripts={MAIN: []}))
    # The mock lays these out anew, and the home stays.
    for made in (folder / "bin", folder / "hooks", home / ".claude/projects"):
        shutil.rmtree(made, ignore_errors=True)
    model = Model(session, str(folder / "project"))
    # With its input closed, the program ends by itself, and writes its transcript.
    command = ["/bin/sh", "-c", 'head -n 1 | "$0" "$@"', program]
    plan = {"program": command, "seconds": 60, "landlock": None}
    ended = run_session(plan, session, folder, model)
    assert ended["done"], ended["printed"]
    time.sleep(2)
    lines = [line for path in home.glob(".claude/projects/*/*.jsonl") for line in path.read_text().splitlines()]
    attachments = [json.loads(line).get("attachment", {}) for line in lines]
    return [shown["content"] for shown in attachments if shown.get("type") == "hook_system_message"]


def is_recording():
    return any(b"service.updates.recorder" in cmdline.read_bytes() for cmdline in Path("/proc").glob("[0-9]*/cmdline"))


install(steps[0])
shown = []
for step in steps:
    if step != "wait":
        shown.append(shown_in_a_session(step))
    while step == "wait" and is_recording():
        time.sleep(0.5)
print(json.dumps(shown))
