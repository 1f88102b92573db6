"""What Windows lacks or does otherwise, as far as Linux can show it."""

import json
import ntpath
import os
import subprocess
import sys
from pathlib import Path

import pytest

from service.agents.files import paths
from tests.support.agents import agent
from tests.support.pages import small

AGENT = ".claude/agents/a.md"
WITHOUT_POSIX = """
# These have a branch of their own for Windows.
import filelock, os, signal, subprocess, sys
for name in ("pty", "termios", "tty", "fcntl", "resource", "pwd", "grp"):
    sys.modules[name] = None
for name in ("killpg", "getuid", "chown", "sysconf", "fork"):
    delattr(os, name)
del signal.SIGKILL
from service.cli import run
run()
"""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("audit --fix", "removed-tool"),
        ("explain helper", "Workflow"),
        ("diff 2.1.216 2.1.217 --agents .", "v2.1.217"),
        ("hook", "removed-tool"),
        ("check", "Baseline"),
        ("export -", "ruledrift_export"),
    ],
)
def test_a_command_works_without_the_modules_that_only_posix_has(write, site, cli, command, words):
    site.serve(small())
    write(AGENT, agent("tools: read, Edit, Workflow"))
    cli("rules")
    event = json.dumps({"tool_input": {"file_path": AGENT}})
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX, *command.split()], input=event, capture_output=True, text=True
    )
    assert words in run.stdout, run.stderr


def test_a_project_on_another_drive_than_the_home_folder_is_audited(cli, write, monkeypatch, tmp_path):
    def relpath(path, start=os.curdir):
        drive = "C:" if Path(path).absolute().is_relative_to(tmp_path / "home") else "D:"
        return ntpath.relpath(drive + os.path.abspath(path), "D:" + os.path.abspath(start)).replace("\\", "/")  # noqa: PTH100

    write("home/.claude/settings.json", "{}")
    write("home/.claude/agents/a.md", agent("tools: Read, Workflow"))
    monkeypatch.chdir(write("project/CLAUDE.md", "Be brief.").parent)
    monkeypatch.setattr(paths.os.path, "relpath", relpath)
    report = cli("audit", "--json").json
    assert [finding["check"] for finding in report["findings"]] == ["removed-tool"]
    assert report["settings_files"] == [f"{tmp_path}/home/.claude/settings.json"]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="this needs /proc")
def test_an_export_is_closed_before_it_is_renamed(rig, cli, monkeypatch):
    def replace(source, target):
        if source.resolve() in [link.resolve() for link in Path("/proc/self/fd").iterdir()]:
            raise PermissionError(13, "The file is being used by another process")
        return source.rename(target)

    rig.check(small())
    monkeypatch.setattr(Path, "replace", replace)
    assert cli("export", "backup.jsonl.gz").code == 0
