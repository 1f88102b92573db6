"""Fields that don't do what their author thinks, under the bundled rules and releases."""

import json

import pytest

from tests.support.agents import agent

HOOK = "hooks:\n  Stop:\n    - hooks: [{type: command, command: ./tidy}]"
PLACED = ".claude/agents/helper.md"


@pytest.fixture
def explained(cli, write):
    def explain(fields, *flags):
        found = cli("explain", write(PLACED, agent(fields)), "--json", *flags).json
        return found | {"tools": {fate["tool"]: (fate["foreground"], fate["background"]) for fate in found["tools"]}}

    return explain


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("disallowedTools: Bash(curl *), Bash(wget *)", ["specifier-removes-tool warning 4"]),
        ("disallowedTools: Bash, Bash(curl *)", []),
        ("tools: Edit\ndisallowedTools: Edit(docs/**)", ["no-usable-tool error 4", "specifier-removes-tool warning 5"]),
        ("tools:\n  - Read\n  - Bash(make test, make lint)", ["specifier-ignored warning 6"]),
        ("tools: Task(one, two)", ["agent-list-ignored warning 4"]),
        ("tools: Agent(one, two)\ninitialPrompt: Go", []),
        ("tools: Agent(one, two)\ndescription: Start it with `claude --agent helper`.", []),
        ("permissionMode: bypassPermissions", ["bypass-needs-parent warning 4"]),
        (HOOK, ["needs-trust note 4"]),
        ("mcpServers:\n  - docs: {command: serve}", ["needs-trust note 4"]),
        ("mcpServers: [docs]", []),
        ("effort: highest\nmemory: shared", ["unknown-effort warning 4", "unknown-memory warning 5"]),
        ("tools: CronList\nbackground: true", ["no-usable-tool error 4", "background-tool warning 4"]),
        ("tools: lookup\nmemory: user", ["unknown-tool warning 4"]),
        ("# --- Limits ---\ntools: Read", ["frontmatter-cut warning 4"]),
        ("tools:\n\t- Read\n\t- Bash", []),
        ("tools:\n  read: true", ["unknown-tool warning 4"]),
        ("description: [to do]", ["not-loaded error 4"]),
        ("tools: Read, TaskOutput", ["unknown-tool note 4"]),
        ("model: claude-sonet-4-5", ["unknown-model warning 4"]),
        ("model: claude-sonnet-9", []),
    ],
)
def test_a_restriction_that_misleads_is_found(found, fields, expected):
    assert found(agent(fields), name=PLACED) == expected


@pytest.mark.parametrize(
    ("content", "skipped_by", "loaded_by"),
    [
        ("\ufeff" + agent(), "2.1.232", "2.1.239"),
        (agent("description: When: always").replace("\n", "\r\n"), "2.1.319", "2.1.340"),
        (agent("hooks: []"), "2.1.276", "2.1.251"),
    ],
)
def test_a_file_that_some_releases_skip_is_an_error_on_those(found, content, skipped_by, loaded_by):
    assert [finding.rpartition(" ")[0] for finding in found(content, "--at", skipped_by)] == ["not-loaded error"]
    assert found(content, "--at", loaded_by) == []


def test_what_does_not_apply_is_not_found(found):
    assert found(agent("permissionMode: bypassPermissions"), "--at", "2.1.251") == []
    assert found(agent(HOOK), name="home/.claude/agents/helper.md") == []
    # The page had no list then, and these were not tried.
    assert found(agent("tools: Glob, Grep"), "--at", "2.1.198") == []


def test_a_projects_bypass_mode_silences_no_warning(found, write):
    write(".claude/settings.json", '{"permissions": {"defaultMode": "bypassPermissions"}}')
    assert found(agent("permissionMode: bypassPermissions"), name=PLACED) == ["bypass-needs-parent warning 4"]


def test_the_foreground_is_advised_only_where_it_can_be_had(cli, write):
    def fix(tool, *flags):
        return cli("audit", "--json", write("a.md", agent(f"tools: Read, {tool}")), *flags).json["findings"][0]["fix"]

    assert "FORK_SUBAGENT=0" not in fix("CronList", "--at", "2.1.231")
    assert "FORK_SUBAGENT=0" in fix("CronList", "--at", "2.1.232")
    assert "foreground" not in fix("TaskOutput")


def test_explain_agrees_with_the_page(explained):
    assert explained("permissionMode: manual")["permission_mode"].startswith("default (as `manual`)")
    assert "only if its parent" in explained("permissionMode: bypassPermissions")["permission_mode"]
    assert explained("tools: Grep\nmemory: project")["tools"] == dict.fromkeys(
        ("Grep", "Read", "Write", "Edit"), (True, True)
    )
    assert "ignored in a subagent" in explained("tools: Agent(one)")["notes"][0]


def test_explain_never_says_kept_of_a_tool_that_may_not_be_offered(explained, cli):
    assert explained("tools: Bash, Grep, TaskList, TaskOutput")["tools"] == {
        "Bash": (True, True),
        "Grep": (False, False),
        "TaskList": (False, False),
        "TaskOutput": (False, False),
    }
    fates = {fate["tool"]: fate["foreground"] for fate in cli("explain", "General-Purpose", "--json").json["tools"]}
    assert fates["Write"] is True
    assert fates["TaskCreate"] is False
    assert fates["AskUserQuestion"] is False


def test_the_projects_settings_apply(explained, found, write):
    variables = {"MAX_SUBAGENT_SPAWN_DEPTH": 1, "DISABLE_BACKGROUND_TASKS": "1", "SUBAGENT_MODEL": "haiku"}
    settings = {"env": {f"CLAUDE_CODE_{name}": value for name, value in variables.items()} | {"TOKEN": "sesame"}}
    write(".claude/settings.json", "\ufeff" + json.dumps(settings))
    fields = "tools: Agent, CronCreate\nmodel: opus"
    assert found(agent(fields), name=PLACED) == ["removed-tool warning 4"]
    told = explained(fields)
    assert told["tools"]["CronCreate"][0] is True
    assert told["tools"]["Agent"][0] is False
    assert "sesame" not in str(told)
    assert told["runs"].startswith("In the foreground")
    assert told["profile"]["model"].startswith("claude-opus")
    write(".claude/settings.local.json", '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "true"}}')
    assert [explained(fields, "--at", at)["model"][7:11] for at in ("2.1.251", "latest")] == ["opus", "haik"]


def test_settings_that_can_not_be_read_are_named(cli, write):
    write(".claude/settings.json", '{"env": {},}')
    write(PLACED, agent())
    (finding,) = cli("audit", "--json").json["findings"]
    assert finding["path"] == ".claude/settings.json"
    assert "not valid JSON" in finding["message"]
