"""`audit --fix`. `tests/test_releases.py` shows each mend on a real release."""

import random
from pathlib import Path

import pytest

from tests.support.agents import agent
from tests.support.mends import AGENT, MENDED_ON, MENDS


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", MENDS)
def test_a_mend_ends_its_finding_changes_nothing_else_and_is_made_once(cli, write, name, ending):
    mend = MENDS[name]
    for path, text in mend.files.items():
        write(path, text.replace("\n", ending))
    audit, before = ("audit", ".", "--at", MENDED_ON), Path(mend.path).read_bytes()
    assert mend.check in [found["check"] for found in cli(*audit, "--json").json["findings"] if found["edits"]]
    assert "With `ruledrift audit --fix`, `" in cli(*audit, "--notes").out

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
        agent("allowed-tools: Read", "Update `CHANGELOG.md` with the entry."),
        agent("allowed-tools: Read", "Create a file called `plan.md`."),
        agent("permissionMode: bypasspermissions"),
        agent("effort: High"),
        agent("tools: Read, but never edit, write"),
        agent("tools: Read (no write)"),
        agent("tools: &both Read, edit\ndisallowedTools: *both"),
        agent("disallowed-tools: Bash"),
        agent("tools: Reed, Edit"),
    ],
)
def test_what_is_not_certain_is_left_alone(cli, write, content):
    path = write(AGENT, content)
    assert cli("audit", ".", "--fix", "--json").json["findings"]
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("fields", "would_follow"),
    [
        ("tools: Read, never write", "gain `Write`"),
        ("tools: Read, bash(git status:*)", "gain `Bash` (the whole tool)"),
        ("tools: Read\nmemory: Project", "gain `Edit` and `Write`"),
        ("tools: Read, Write\npermissionMode: acceptedits", "write files without asking"),
        ("tools: Read, Grep, bash", "gain `Bash`, and lose `Grep`"),
    ],
)
def test_a_correction_that_would_move_a_power_is_left_to_the_person(cli, write, fields, would_follow):
    path = write(AGENT, content := agent(fields))
    findings = cli("audit", ".", "--at", MENDED_ON, "--fix", "--json").json["findings"]
    assert any(f"It would then {would_follow}." in found["fix"] for found in findings)
    assert path.read_text() == content


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        ("tools: Bash(git grep:*), grep  # grep only", "tools: Bash(git grep:*), Grep  # grep only", 4),
        (
            "tools:\n  # grep is for callers\n  - Read\n  - grep",
            "tools:\n  # grep is for callers\n  - Read\n  - Grep",
            7,
        ),
        ('tools: ["mcp__grep__find", "grep"]', 'tools: ["mcp__grep__find", "Grep"]', 4),
    ],
)
def test_a_mend_edits_the_entry_alone_and_says_where(cli, write, mark, before, after, line):
    path = write(AGENT, mark + agent(before))
    assert f"{AGENT}:{line}: `grep` becomes `Grep`" in cli("audit", ".", "--fix").err
    assert path.read_text() == mark + agent(after)


def test_after_any_mends_an_agent_has_gained_or_lost_only_what_whole_entries_name(cli, write):
    chance = random.Random(7)
    whole = ["read", "Read", "grep", "Grep", "GLOB", "bash", "Bash", "write", "edit", "Edit", "webfetch", "agent"]
    others = ["bash(git log:*)", "Bash(ls:*)", "never write", "no bash", "notebookedit if asked", "lookup"]
    values = ["memory: Project", "memory: user", "permissionMode: acceptedits", "permissionMode: PLAN", "effort: LOW"]

    def powers(path):
        profile = cli("explain", path, "--at", MENDED_ON, "--json").json["profile"]
        fates = profile["tools"] or ()
        return {fate["tool"].lower() for fate in fates if fate["foreground"] or fate["background"]}, profile

    agents = {}
    for number in range(24):
        keys = chance.choice([["tools"], ["tools"], ["disallowedTools"], ["tools", "disallowedTools"]])
        lists = {key: chance.sample(whole, chance.randint(1, 3)) + chance.sample(others, number % 2) for key in keys}
        lines = [f"{key}: {', '.join(entries)}  # no write" for key, entries in lists.items()]
        text = agent("\n".join(lines + chance.sample(values, 1))).replace("helper", f"helper-{number}")
        path = write(f"project-{number}/{AGENT}", text)
        named = {entry.lower() for entries in lists.values() for entry in entries if entry in whole}
        agents[path] = text, named, powers(path)

    cli("audit", ".", "--at", MENDED_ON, "--fix")

    mended = [path for path, (text, _, _) in agents.items() if path.read_text() != text]
    assert len(mended) > 8
    for path in mended:
        text, named, (tools_before, before) = agents[path]
        tools_after, after = powers(path)
        edited = {old for old, new in zip(text.split(), path.read_text().split(), strict=True) if old != new}
        assert tools_before ^ tools_after <= {word.lower().rstrip(",") for word in edited} <= named
        if before["loads"]:
            assert all(after["calls"].get(call, result) == result for call, result in before["calls"].items())
            assert (before["model"], before["effort"]) == (after["model"], after["effort"])


@pytest.mark.parametrize("linked", [AGENT, ".claude/agents", ".claude"])
@pytest.mark.parametrize("home", ["elsewhere", "project/.store"])
def test_no_mend_is_written_through_a_link(cli, write, tmp_path, linked, home):
    target = write(f"{home}/copy/{AGENT}".replace(".claude", "claude"), content := agent("tools: read"))
    write("project/.git/HEAD", "")
    (link := tmp_path / "project" / linked).parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(tmp_path / home / "copy" / linked.removeprefix("."))
    assert f"{linked} is a link" in cli("audit", "project/.claude", "--fix").err
    assert target.read_text() == content


def test_a_write_that_fails_leaves_the_file_whole(cli, write, monkeypatch):
    path = write(AGENT, content := agent("tools: read"))

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("service.agents.mending.os.replace", full_disk)
    assert "No space left" in cli("audit", ".", "--fix").err
    assert path.read_text() == content
    assert list(path.parent.iterdir()) == [path]
