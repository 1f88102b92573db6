"""All the places where a project delegates, and adopting the audit in one."""

import io
import json
import random
import re

import pytest

from tests.support.agents import agent
from tests.support.processes import imported_by
from tests.support.programs import stand_in

SKILL, COMMAND = ".claude/skills/tidy/SKILL.md", ".claude/commands/tidy.md"


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        (SKILL, "---\nname: tidy\ncontext: fork\nallowed-tools: Bash\n---\nAsk me which folder.", [6]),
        (SKILL, "---\nname: tidy\nallowed-tools: AskUserQuestion\n---\nAsk me which folder.", []),
        (COMMAND, 'Ask me which folder.\n\nSpawn an agent with the prompt "Tidy it. If unsure, ask me."', [3]),
        (COMMAND, "Launch a subagent with this brief:\n\n> Tidy it.\n> Wait for the user's approval.\n\nAsk me.", [4]),
        (COMMAND, "```yaml\nsubagent_type: Explore\nprompt: Confirm the list with the user.\n```", [3]),
        (COMMAND, "Send the agent this:\n\n    Tidy it.\n\n    Ask the user first.\n\nAsk the user.", [5]),
        (COMMAND, "1. Launch the agent:\n\n    Then ask the user to review it.", []),
        (COMMAND, "Launch the agent, and then ask the user.\n\n```\nAsk the user to go on.\n```", []),
        (COMMAND, "Spawn a subagent with these instructions:\n\n1. Tidy it.\n2. Ask me.\n\nAsk me.", [4]),
        (COMMAND, "Spawn a subagent with this prompt:\n<prompt>Ask the user.</prompt>", [2]),
        (COMMAND, 'Start an agent with the prompt "Tidy it.\nIf unsure, ask me." Then wait.\nAsk me.', [2]),
        (COMMAND, "Start an agent with this prompt: 'Don't guess; ask the user.' Then go on.", [1]),
        (COMMAND, "After you run the agent, show the following:\n\n```\nAsk the user to pick.\n```", []),
        (COMMAND, "Subagents should return their questions, and you ask the user.", []),
        (COMMAND, "Use the planner subagent to ask the user about it.", [1]),
        ("CLAUDE.md", "Every subagent must ask the\nuser before it writes.", [1]),
        (COMMAND, "Tell the agent to ask the user before it deletes.", [1]),
        ("CLAUDE.md", "Ask me before you delegate.\n\n- All agents must get my approval first.", [3]),
        ("CLAUDE.md", "Subagents must:\n\n- keep it short\n- ask the user when in doubt", [4]),
        ("AGENTS.md", "## Rules for subagents\n\nAsk me first.\n\n## Commits\n\nAsk me first.", [3]),
        ("AGENTS.md", "Agents must ask the user before pushing.", []),
        ("CLAUDE.md", "Subagents must never ask the user. Subagents can't ask me, so ask me yourself.", []),
    ],
)
def test_only_words_for_a_subagent_are_found(found, name, text, lines):
    assert found(text, name=name) == [f"asks-user warning {line}" for line in lines]


def test_where_a_project_has_agents_an_order_to_agents_is_one_to_them(found, write):
    write(".claude/agents/a.md", agent())
    assert found("Agents must ask the user before pushing.", name="CLAUDE.md") == ["asks-user warning 1"]


def test_agents_md_counts_only_where_the_release_loads_it(cli, write):
    def checks(release):
        return [finding["check"] for finding in cli("audit", "--json", "--at", release).json["findings"]]

    write("AGENTS.md", "Every subagent must ask the user before it commits.")
    assert (checks("2.1.358"), checks("2.1.250")) == (["asks-user"], [])
    write("CLAUDE.md", "Be brief.")
    assert checks("2.1.358") == []


def test_no_text_aborts_the_search_for_prompts(cli, write):
    chance, parts = random.Random(5), ["> ", "- ", "    ", "```", "\n", "\n\n", "## ", '"', "Spawn an agent:", "ask me"]
    for number in range(200):
        write(f".claude/commands/{number}.md", "".join(chance.choices(parts, k=chance.randrange(60))))
    assert cli("audit", "--json").json["kinds"] == {"command": 200}


@pytest.mark.parametrize("arguments", [(), (".",)])
def test_from_a_subfolder_it_walks_up_to_the_repositorys_root(cli, write, monkeypatch, arguments):
    for name in (".claude/agents/above.md", "repo/.claude/agents/a.md", "repo/web/.claude/agents/b.md"):
        write(name, agent())
    for name in ("repo/.git/HEAD", "repo/CLAUDE.md", f"repo/{SKILL}", f"repo/{COMMAND}"):
        write(name, "Text.")
    monkeypatch.chdir(write("repo/web/src/README.md", "Text.").parent)
    assert cli("audit", "--json", *arguments).json["kinds"] == {"agent": 2, "skill": 1, "command": 1, "instructions": 1}


def test_a_package_also_has_the_agents_above_it(cli, write):
    for name in ("repo/.git/HEAD", f"repo/web/{SKILL}", "repo/lib/README.md"):
        write(name, "Text.\n```\nname: CI\n```")
    write("repo/.claude/agents/worktrees/a.md", agent())
    write("repo/.claude/worktrees/copy/.claude/agents/a.md", agent())
    assert [cli("audit", "--json", f"repo/{name}").json["kinds"] for name in ("", "web", "lib")] == [
        {"agent": 1, "skill": 1},
        {"agent": 1, "skill": 1},
        {"agent": 1},
    ]


@pytest.mark.parametrize("arguments", [(), ("..",)])
def test_plugins_are_found_where_their_manifests_say(cli, write, monkeypatch, tmp_path, arguments):
    write("market/.claude-plugin/marketplace.json", '{"plugins": [{"source": "./kit"}]}')
    write("market/kit/agents/a.md", agent("hooks: {}"))
    write("market/kit/own/.claude-plugin/plugin.json", '{"name": "own", "commands": "./verbs"}')
    write("market/kit/own/verbs/go.md", "Go.")
    monkeypatch.chdir(tmp_path / "market/kit/own")
    found = cli("audit", "--json", *arguments).json
    assert (found["kinds"], found["findings"][0]["check"]) == ({"agent": 1, "command": 1}, "ignored-in-plugin")


def test_documentation_is_never_an_error(found):
    assert found("---\ntitle: All\ndescription: Of them\n---\n", name="site/agents/all.md") == []
    assert found("---\nname: Reviewer\nposition: 2\n---\n", name="docs/agents/reviewer.md") == []
    assert found(agent("tools: [codebase]"), name=".github/agents/other.md") == []
    assert found("# All\n", name="docs/agents/all.md") == []
    assert found("---\ntitle: All\n---\n", name=".claude/agents/all.md") == ["not-loaded note 1"]
    assert found("---\ntitle: All\nof\nthem\n---\n", name=".claude/agents/all.md") == ["not-loaded note 3"]
    assert found("---\ndescription: Helps.\ntools: Read\n---\n") == ["not-loaded warning 1"]


def test_repeats_are_grouped(cli, write):
    for number in range(30):
        write(f"agents/{number}.md", agent(f"name: n{number}\ntools: Read, AskUserQuestion"))
    text = cli("audit", "agents").out
    assert text.count("[removed-tool]") == 1
    assert "and 19 more" in text
    assert "30 warnings" in text


def test_notes_are_counted_and_a_shared_finding_is_given_once(cli, write):
    for name in "abc":
        write(f".claude/agents/{name}.md", agent(f"name: {name}\ntools: Read, Workflow\nauthor: me"))
    report = cli("audit").out
    assert report.count("[removed-tool]") == 1
    assert "3 notes (--notes lists them)" in report
    assert "[unknown-field]" not in report
    assert "[unknown-field]" in cli("audit", "--notes").out


def test_a_baseline_survives_edits_that_move_lines(cli, write, found):
    write("helper.md", agent("model: x", "Ask the user."))
    assert cli("audit", "helper.md", "--write-baseline", "old.json", "--fail-on", "note").code == 0
    moved = agent("color: red\nmodel: x", "Wait for my approval.\n\nAsk the user.\nAsk the user.")
    assert found(moved, "--baseline", "old.json") == ["asks-user warning 7", "asks-user warning 10"]
    for content, cause in (("[]", "not a JSON object"), ("{}", "not a baseline")):
        run = cli("audit", "helper.md", "--baseline", write("bad.json", content))
        assert run.code == 2
        assert cause in run.err


def test_measuring_reports_what_the_program_does_and_overrules_the_audit(cli, write, tmp_path):
    write("agents/a.md", agent("tools: Read, CronCreate"))
    write("agents/b.md", "---\nname: b\ndescription: b\ntools: Edit\n---\n")
    write("agents/c.md", "---\nname: c\ndescription: c\nhooks: []\n---\n")
    write("agents/d.md", agent("name: d\ntools: CronCreate").replace("name: helper\n", ""))
    run = cli("audit", "agents", "--measure", stand_in(tmp_path / "claude", "2.1.219"), "--json")
    runs, refused, skipped, timer = run.json["measured"]["agents"]
    assert runs["missing"] == {"foreground": [], "background": ["CronCreate"]}
    assert (timer["outcome"], timer["refused_in"]) == ("runs", ["background"])
    assert (refused["outcome"], skipped["outcome"], run.code) == ("refused", "skipped", 1)
    assert [f["check"] for f in run.json["findings"] if f["level"] == "error"] == ["no-usable-tool", "not-loaded"]


@pytest.fixture
def hook(cli, monkeypatch):
    def call(event):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        return cli("hook")

    return call


def test_the_hook_tells_claude_the_fault_and_the_fix(hook, write):
    run = hook({"tool_input": {"file_path": str(write(".claude/agents/a.md", agent("tools: Read, Workflow")))}})
    told = run.json["hookSpecificOutput"]
    assert (run.code, told["hookEventName"]) == (0, "PostToolUse")
    assert "a.md:4: [removed-tool] `Workflow` is removed from every subagent. Fix: " in told["additionalContext"]


def test_the_hook_speaks_of_the_written_file_alone(hook, write):
    write(".claude/settings.json", "{,}")
    write(".claude/agents/z.md", agent("model: x"))
    told = hook({"tool_input": {"file_path": str(write(".claude/agents/a.md", agent()))}}).out
    assert re.findall(r"\[([\w-]+)\]", told) == ["duplicate-name"]


def test_the_hook_is_silent_on_other_files_and_opens_no_database(hook, write, tmp_path):
    (tmp_path / "test.db").unlink()
    for name in ("main.py", "notes.md", "docs/agents/a.md"):
        run = hook({"cwd": str(tmp_path), "tool_input": {"file_path": str(write(name, agent("model: x")))}})
        assert (run.code, run.out, run.err) == (0, "", "")
    assert not (tmp_path / "test.db").exists()
    assert hook({"tool_input": {"file_path": str(write(".claude/agents/a.md", agent()))}}).out == ""


def test_the_hook_imports_little_for_markdown_that_is_no_agent(write):
    imported = imported_by("hook", stdin=json.dumps({"tool_input": {"file_path": str(write("notes.md", "Text"))}}))
    assert "service.agents.files.discovery" in imported
    assert imported.isdisjoint({"sqlalchemy", "httpx", "bs4"})


def test_a_fault_of_the_hook_never_blocks(hook, write, env):
    assert [(run.code, run.out) for run in (hook([]), hook({"tool_input": 1}))] == [(0, "")] * 2
    env(INTERVAL="often")
    run = hook({"tool_input": {"file_path": str(write(".claude/agents/a.md", agent()))}})
    assert run.code == 0
    assert "RULEDRIFT_INTERVAL" in run.json["systemMessage"]


def test_the_hook_leaves_out_what_the_projects_baseline_accepts_and_a_bad_flag_never_blocks(hook, cli, write):
    path = write(".claude/agents/a.md", agent("tools: Read, Workflow"))
    cli("audit", ".", "--write-baseline", "accepted.json")
    write(".ruledrift.toml", '[audit]\nbaseline = "accepted.json"')
    assert hook({"tool_input": {"file_path": str(path)}}).out == ""
    assert cli("hook", "--no-such-flag").code != 2
