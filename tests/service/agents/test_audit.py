import os
import random

import pytest
import yaml

from tests.support.agents import HEAD, agent
from tests.support.pages import EXAMPLE, ROOT, small


@pytest.fixture(autouse=True)
def example_rules(site, cli, write):
    cli("import", write("2026-01-01.md", EXAMPLE))


@pytest.mark.parametrize(
    "fields",
    [
        "tools: Read, Grep",
        "tools: Read Grep",
        "tools: [Read, 'Grep']",
        "tools:\n  - Bash\n  - Bash(git commit:*, git log)",
        "tools: *",
        'tools: "*"',
        "tools:",
        "tools: []",
        "tools: Task, Bash(*), mcp__docs__search",
        "mcpServers: [docs]\neffort: high\nmemory: user",
        "tools: ExitPlanMode\npermissionMode: plan",
        "description: Use it when: a build fails, or # of tests drops\ntools: [Read, Grep]",
        "model: claude-opus-9\npermissionMode: manual",
    ],
)
def test_an_agent_that_works_has_no_finding(found, fields):
    assert found(agent(fields)) == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# Notes\n", ["not-loaded note 1"]),
        ("\n" + agent(), ["not-loaded error 1"]),
        (HEAD, ["not-loaded error 1"]),
        ("---\nname: helper\n---\n", ["not-loaded error 1"]),
        (agent("and it runs on\nover two lines"), ["not-loaded error 4"]),
        (agent("name: team:helper"), ["not-loaded error 4"]),
        (agent("Context: a line that: looks like a field"), ["unknown-field note 4"]),
        (agent("tools: read, codebase"), ["no-usable-tool error 4"]),
        (agent("tools: AskUserQuestion"), ["no-usable-tool error 4", "removed-tool warning 4"]),
        (agent("tools:\n  - Read\n  - ExitPlanMode"), ["removed-tool warning 6"]),
        (agent("tools: CronCreate"), ["background-tool warning 4"]),
        (agent("tools: Read, Grap"), ["unknown-tool warning 4"]),
        (agent("tools: Read, MultiEdit"), ["unknown-tool note 4"]),
        (agent("allowed-tools: Read"), ["unknown-field warning 4"]),
        (agent("model: sonet\npermissionMode: yolo"), ["unknown-model warning 4", "unknown-mode warning 5"]),
        (agent(prompt="Read it.\nIf unsure, ask me."), ["asks-user warning 7"]),
        (b"\x7fELF\x02\x01\0\0" * 9 + b"\xff", ["unreadable-file warning 1"]),
        pytest.param(agent(prompt="a" * 2**20), ["unreadable-file warning 1"], id="huge"),
        (agent("tools: Read").encode("utf-16"), ["unreadable-file warning 1"]),
        ("\ufeff" + agent("tools: Read, EnterPlanMode").replace("\n", "\r\n"), ["removed-tool warning 4"]),
    ],
)
def test_what_is_wrong_is_found_on_its_line(found, content, expected):
    assert found(content) == expected


def test_a_finding_has_the_rule_its_words_and_a_fix(cli, write):
    (finding,) = cli("audit", "--json", write("a.md", agent("tools: Read, AskUserQuestion"))).json["findings"]
    assert finding["rule"] == "tools.removed"
    assert finding["url"].endswith("#tools")
    assert "AskUserQuestion" in finding["quote"]
    assert "stop and report" in finding["fix"]


def test_an_undocumented_rule_gives_no_finding_and_the_skip_is_said(cli, write):
    run = cli("audit", write("a.md", agent("tools: CronCreate\nmodel: x")), "--at", write("page.md", small()))
    assert "no findings" in run.out
    assert "Skipped background-tool: background.tools is undocumented." in run.out


def test_delegating_is_found_while_nesting_is_off(found, write):
    off = ("--at", write("page.md", small(1)))
    assert found(agent("tools: Read, Task"), *off) == ["nesting-off warning 4"]
    assert found(agent(prompt="Spawn two subagents."), *off) == ["nesting-off warning 6"]


def test_main_agents_and_teammates_have_other_rules(found, write):
    fields = "tools: AskUserQuestion, TaskList"
    assert found(agent(f"{fields}\ninitialPrompt: Hello", "Ask the user.")) == []
    assert found(agent(fields, "<!-- ruledrift: main -->")) == []
    assert found(agent(f"# ruledrift: teammate\n{fields}")) == ["removed-tool warning 5"]
    write(".claude/settings.json", '{"agent": "helper"}')
    assert found(agent(fields), name=".claude/agents/x.md") == []


def test_findings_can_be_suppressed_by_line_by_file_and_in_the_settings(found, write):
    prompt = "Ask the user. <!-- ruledrift: ignore asks-user -->\nAsk me."
    assert found(agent(prompt=prompt)) == ["asks-user warning 7"]
    assert found(agent("# ruledrift: ignore asks-user, unknown-model\nmodel: x", prompt)) == []
    config = ("--config", write("c.toml", '[audit]\nignore = ["asks-user:old/*"]'))
    assert [len(found(agent(prompt=prompt), *config, name=name)) for name in ("old/a.md", "new/a.md")] == [0, 1]


def test_in_a_repository_it_finds_agent_folders_and_plugins(cli, write, tmp_path):
    write("repo/README.md", "# Hello")
    write("repo/node_modules/x/.claude/agents/a.md", "broken")
    write("repo/.claude/agents/a.md", agent())
    write("repo/.claude/agents/deep/b.md", agent())
    write("repo/kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    write("repo/kit/agents/broken.md", agent("runs on\nand on"))
    write("repo/kit/agents/hooked.md", agent("hooks: {}"))
    os.mkfifo(tmp_path / "repo/.claude/agents/pipe.md")
    (tmp_path / "repo/.claude/agents/loop").symlink_to(".")
    run = cli("audit", "repo", "--json")
    assert [(finding["path"], finding["check"]) for finding in run.json["findings"]] == [
        ("repo/.claude/agents/pipe.md", "unreadable-file"),
        ("repo/.claude/agents/deep/b.md", "duplicate-name"),
        ("repo/kit/agents/broken.md", "broken-plugin-agent"),
        ("repo/kit/agents/hooked.md", "ignored-in-plugin"),
    ]
    assert run.code == 1


def test_by_default_it_looks_here_and_at_home_and_fails_on_errors_only(cli, write):
    write(".claude/agents/a.md", agent("model: x"))
    write("home/.claude/agents/a.md", agent())
    assert cli("audit", "--json").json["files"] == 2
    assert [cli("audit", *flags).code for flags in ((), ("--fail-on", "warning"), ("nowhere",))] == [0, 1, 2]


def test_sarif_has_the_fields_that_github_requires(cli, write):
    log = cli("audit", "--format", "sarif", write("my agents/a.md", agent("model: x"))).json
    ((result,), driver) = log["runs"][0]["results"], log["runs"][0]["tool"]["driver"]
    assert log["version"] == "2.1.0"
    assert "$schema" in log
    assert driver["name"] == "ruledrift"
    rule = next(rule for rule in driver["rules"] if rule["id"] == result["ruleId"])
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20agents/a.md"
    assert place["region"] == {"startLine": 4, "startColumn": 1, "endLine": 4, "endColumn": 9}
    assert result["message"]["text"]
    assert list(result["partialFingerprints"]) == ["ruledrift/v1"]


def test_sarif_names_a_linked_file_where_it_really_is(cli, write, tmp_path):
    write("shared/a.md", agent("model: x"))
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/agents").symlink_to("../shared")
    (result,) = cli("audit", "--format", "sarif").json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "shared/a.md"


def test_a_file_name_can_not_inject_a_workflow_command_or_an_escape(cli, write):
    path = write("a,b\n::error::\x1b[2J.md", agent("model: 100%"))
    first, *rest = cli("audit", "--format", "github", path).out.splitlines()
    place, _, message = first.replace("\u200b", "").partition(",title=ruledrift unknown-model::")
    assert place == "::warning file=a%2Cb%0A%3A%3Aerror%3A%3A\\x1b[2J.md,line=4"
    assert ":4: `100%25`" in message
    assert "::error::" not in first
    assert not any(line.startswith("::") for line in rest)
    assert "\x1b" not in cli("audit", path).out


def test_no_file_aborts_the_run(cli, write):
    chance, whole = random.Random(3), agent("tools: [Read, Bash(x)]\nhooks:\n  a: &b [*b]", "Ask me.")
    for number in range(300):
        text = whole
        for _ in range(chance.randrange(1, 8)):
            at = chance.randrange(len(text))
            text = (
                text[:at]
                + chance.choice([*"\n\t:-[]{}\"'&*!|>%#?\\\x01\x85", '"\\ud800"', "[" * 900, "!!x "])
                + text[at:]
            )
        write(f"many/{number}.md", text)
    assert cli("audit", "many", "--json").json["files"] == 300


def test_explain_sets_the_foreground_beside_the_background(cli, write):
    fields = (
        "tools: Read, Bash, CronCreate, AskUserQuestion\ndisallowedTools: Bash(rm:*)\nmodel: opus\npermissionMode: plan"
    )
    found = cli("explain", path := write("a.md", agent(fields)), "--json", "--at", "2.1.358").json
    assert {fate["tool"]: (fate["foreground"], fate["background"]) for fate in found["tools"]} == {
        "Read": (True, True),
        "CronCreate": (True, False),
        "Bash": (False, False),
        "AskUserQuestion": (False, False),
    }
    assert found["model"] == "claude-opus-5-6. Its `model` is `opus`"
    assert found["permission_mode"] == "plan, unless the parent is in acceptEdits, bypassPermissions"
    assert "CLAUDE.md" in found["inherits"]
    assert "output style" in found["does_not_inherit"]
    assert "lost in the background" in cli("explain", path).out


@pytest.mark.parametrize("name", ["Explore", "plan"])
def test_explore_and_plan_do_not_get_claude_md(cli, name):
    assert cli("explain", name, "--json").json["does_not_inherit"][:2] == ["CLAUDE.md", "git status"]


def test_explain_finds_an_agent_by_its_name(cli, write):
    write(".claude/agents/any.md", agent("model: haiku\ninitialPrompt: Go"))
    found = cli("explain", "helper", "--json").json
    assert (found["role"], found["permission_mode"]) == ("main", "The session's")
    assert found["profile"]["model"].startswith("claude-haiku")


def test_status_says_when_the_agents_are_not_there(cli, env):
    env(AGENTS="missing")
    assert "RULEDRIFT_AGENTS names a folder that is not there" in cli("status").out


def test_the_pre_commit_hook_audits_the_whole_project_on_every_commit(cli, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert cli(*hook["entry"].split()[1:]).code == 0
    write(".claude/agents/a.md", agent("tools: read"))
    assert cli(*hook["entry"].split()[1:]).code == 1
    assert hook["pass_filenames"] is False
    assert hook["always_run"] is True
