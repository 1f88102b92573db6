"""`audit --fix`. `tests/test_releases.py` shows each mend on a real release."""

from pathlib import Path

import pytest

from tests.support.agents import agent
from tests.support.mends import AGENT, MENDS


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", MENDS)
def test_a_mend_ends_its_finding_changes_nothing_else_and_is_made_once(cli, write, name, ending):
    mend = MENDS[name]
    for path, text in mend.files.items():
        write(path, text.replace("\n", ending))
    audit, before = ("audit", ".", "--at", mend.release), Path(mend.path).read_bytes()
    assert mend.check in [found["check"] for found in cli(*audit, "--json").json["findings"] if found["edits"]]
    assert "`ruledrift audit --fix` mends it" in cli(*audit, "--notes").out

    assert f"--- {mend.path}" in cli(*audit, "--diff").out
    assert Path(mend.path).read_bytes() == before

    expected = mend.files[mend.path].replace(mend.old, mend.new).replace("\n", ending).encode()
    for mended in ("mended 1 finding in 1 file", "mended 0 findings"):
        run = cli(*audit, "--fix", "--json")
        assert mended in run.err
        assert run.json["findings"] == []
        assert Path(mend.path).read_bytes() == expected


@pytest.mark.parametrize(
    "content",
    [
        agent("allowed-tools: Read\ntools: Edit"),
        agent("allowed-tools: Read, lookup"),
        agent("allowed-tools: Read", "Use the WebFetch tool for links."),
        agent("allowed-tools: Read", "Run `make test` first."),
        agent("allowed-tools: Read", "Save the review to `out/review.txt`."),
        agent("permissionMode: bypasspermissions"),
        agent("tools: Reed, Edit"),
    ],
)
def test_what_is_not_certain_is_left_alone(cli, write, content):
    path = write(AGENT, content)
    assert cli("audit", ".", "--fix", "--json").json["findings"]
    assert path.read_text() == content


def test_a_file_outside_the_project_is_left_alone(cli, write, tmp_path):
    outside = write("elsewhere/helper.md", content := agent("tools: read"))
    write("project/.git/HEAD", "")
    (link := tmp_path / "project" / AGENT).parent.mkdir(parents=True)
    link.symlink_to(outside)
    assert "outside the project" in cli("audit", "project", "--fix").err
    assert outside.read_text() == content


def test_a_write_that_fails_leaves_the_file_whole(cli, write, monkeypatch):
    path = write(AGENT, content := agent("tools: read"))

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("service.agents.mending.os.replace", full_disk)
    assert "No space left" in cli("audit", ".", "--fix").err
    assert path.read_text() == content
    assert list(path.parent.iterdir()) == [path]
