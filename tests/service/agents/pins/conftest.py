import json

import pytest

from tests.support.agents import agent
from tests.support.pins import AGENT
from tests.support.repositories import commit, git


class Project:
    """A git repository whose agent loses a tool between v2.1.216 and v2.1.217."""

    def __init__(self, root, cli):
        self.root, self.cli = root, cli
        root.mkdir()
        git("init", cwd=root)
        self.write({AGENT: agent("tools: Read, Agent")})

    def write(self, files):
        """Writes each file, or with None deletes it."""
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if text is not None:
                path.write_bytes(text.encode() if isinstance(text, str) else text)

    def commit(self, *states):
        for files in states:
            self.write(files)
            commit(self.root)

    def gate(self, *flags, base="HEAD^"):
        return self.cli("diff", "--base", base, "--fail-on", "breaking", *flags)

    def answers(self, *flags, base="HEAD^"):
        return [json.loads(line) for line in self.gate("--json", *flags, base=base).out.splitlines()]

    def judged(self, *flags, base="HEAD^"):
        """The pairs of releases that got a verdict, and the verdict of any answer that has no pair."""
        answers = self.answers(*flags, base=base)
        return [(own["old"]["release"], own["new"]["release"]) if "old" in own else own["verdict"] for own in answers]


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    made = Project(tmp_path / "project", cli)
    monkeypatch.chdir(made.root)
    return made
