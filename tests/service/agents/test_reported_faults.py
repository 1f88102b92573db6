"""Faults that people report, and harmless files that look like them."""

import json

import pytest

from tests.support.agents import agent
from tests.support.pages import small, with_tool_removed
from tests.support.processes import imported_by
from tests.support.servers import eventually

AGENT, SKILL, COMMAND = ".claude/agents/helper.md", ".claude/skills/a/SKILL.md", ".claude/commands/a.md"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (AGENT, agent("tools: Read", "Save your review to `out/review.txt`."), ["cannot-write warning 6"]),
        (AGENT, agent("tools: Read, Bash", "Save your review to `out/review.txt`."), []),
        (AGENT, agent("tools: Bash, Grep", "Use Grep to find the callers."), ["missing-tool note 6"]),
        (AGENT, agent("tools: Bash, Grep"), []),
        (AGENT, agent("model: claude-sonet-4-5"), ["unknown-model warning 4"]),
        (AGENT, agent("model: claude-sonnet-9"), []),
        (COMMAND, 'Agent(subagent_type="Plan", mode="plan")', ["launch-mode warning 1"]),
        (COMMAND, 'Agent(subagent_type="Plan", model="claude-opus-5")', ["launch-model warning 1"]),
        (COMMAND, 'Do NOT call Agent(subagent_type="sweeper").', []),
        (COMMAND, "Launch it with:\n- `subagent_type`: from the table above", []),
        (COMMAND, '```\nAgent(subagent_type: "Plan", prompt: "Plan it")\nif lost: AskUserQuestion("Go on?")\n```', []),
    ],
)
def test_a_fault_is_found_and_its_look_alike_is_not(found, name, content, expected):
    assert found(content, name=name) == expected


def test_a_skill_of_the_plugin_next_door_is_not_missing(cli, write):
    for plugin in ("review", "styles"):
        write(f"{plugin}/.claude-plugin/plugin.json", json.dumps({"name": plugin}))
    write("styles/skills/house-style/SKILL.md", "---\ndescription: How we write\n---\n")
    write("review/agents/helper.md", agent("skills: house-style, garden-style"))
    assert [finding["subject"] for finding in cli("audit", ".", "--json").json["findings"]] == ["garden-style"]


def test_a_file_that_is_only_mentioned_is_no_prompt(found, write):
    write("docs/style.md", "Ask the user which style they like.")
    assert found(agent(prompt="See [the guide](docs/style.md) for background."), name=AGENT) == []
    assert found(agent(prompt="Read docs/style.md and follow it."), name=AGENT) == ["asks-user warning 1"]


def test_agents_md_counts_only_where_the_release_loads_it(cli, write):
    def checks(release):
        return [finding["check"] for finding in cli("audit", "--json", "--at", release).json["findings"]]

    write("AGENTS.md", "Every subagent must ask the user before it commits.")
    assert (checks("2.1.358"), checks("2.1.250")) == (["asks-user"], [])
    write("CLAUDE.md", "Be brief.")
    assert checks("2.1.358") == []


def test_a_projects_bypass_mode_silences_no_warning(found, write):
    write(".claude/settings.json", '{"permissions": {"defaultMode": "bypassPermissions"}}')
    assert found(agent("permissionMode: bypassPermissions"), name=AGENT) == ["bypass-needs-parent warning 4"]


def test_notes_are_counted_and_a_shared_finding_is_given_once(cli, write):
    for name in "abc":
        write(f".claude/agents/{name}.md", agent(f"name: {name}\ntools: Read, Workflow\nauthor: me"))
    report = cli("audit").out
    assert report.count("[removed-tool]") == 1
    assert "3 notes (--notes lists them)" in report
    assert "[unknown-field]" not in report
    assert "[unknown-field]" in cli("audit", "--notes").out


def test_a_projects_own_explore_is_explained_as_its_own(cli, write):
    write(".claude/agents/explore.md", "---\nname: Explore\ndescription: Looks.\ntools: Read\nmodel: haiku\n---\n")
    found = cli("explain", "Explore", "--json").json
    assert "haiku" in found["profile"]["model"]
    assert [fate["tool"] for fate in found["tools"]] == ["Read"]


def test_the_main_agent_preloads_no_skill(cli, write):
    write(".claude/settings.json", '{"agent": "helper"}')
    write(SKILL, "---\nname: a\ndescription: b\n---\n")
    assert cli("explain", write(AGENT, agent("skills: [a]")), "--json").json["skills"] == []


def test_agents_in_code_are_named_and_the_verdict_is_never_clear(cli, write):
    write("app.py", "from claude_agent_sdk import AgentDefinition\n")
    assert "Not checked: the agents that are defined in code, in app.py" in cli("audit", ".").out
    answer = cli("diff", "2.1.356", "2.1.357", "--agents", ".", "--json").json
    assert answer["verdict"] == "review"
    assert "app.py" in answer["not_checked"][0]


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}},
        {"availableModels": ["sonnet"]},
        {"modelOverrides": {"claude-opus-5": "mine"}},
        {"model": "opusplan"},
    ],
)
def test_what_only_the_program_can_tell_is_unknown_offline(cli, write, settings):
    write(".claude/settings.json", json.dumps(settings))
    profile = cli("explain", write(AGENT, agent()), "--json").json["profile"]
    assert profile["model"] is None
    assert "--measure" in profile["reasons"]["model"]
    assert cli("diff", "2.1.353", "2.1.354", "--agents", ".", "--json").json["verdict"] == "unknown"


def test_an_empty_variable_is_unset(cli, write):
    write(".claude/settings.json", '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "", "CLAUDE_CODE_USE_BEDROCK": ""}}')
    assert "opus" in cli("explain", write(AGENT, agent()), "--json").json["profile"]["model"]


def test_what_the_audit_knows_is_kept_only_while_the_history_stays_the_same(rig, found, monkeypatch):
    monkeypatch.setattr("service.cli.knowledge_cache._SETTLED_SECONDS", 0)
    content = agent("tools: Read, Bash")
    rig.check(small(), days=400)
    assert [found(content) for _ in range(2)] == [[], []]
    rig.check(with_tool_removed("Bash"))
    assert [found(content) for _ in range(2)] == [["removed-tool warning 4"]] * 2


def test_an_audit_that_finds_its_knowledge_kept_loads_no_database(write):
    write(AGENT, agent())
    eventually(lambda: "sqlalchemy" not in imported_by("audit"))


def test_a_break_keeps_its_own_key_over_a_long_range(cli, write):
    write(AGENT, agent("permissionMode: bypassPermissions"))

    def keys(to):
        hits = cli("diff", "2.1.266", to, "--agents", ".", "--json").json["agents"]["hits"]
        return [hit["key"] for hit in hits if hit["breaks"]]

    assert keys("2.1.358") == keys("2.1.267") != []
    accepted = cli("diff", "2.1.266", "2.1.267", "--agents", ".", "--accept", keys("2.1.267")[0])
    assert "beyond what you have accepted" in accepted.out


def test_what_explore_lacks_is_not_blamed_on_the_release(cli):
    reasons = {fate["tool"]: fate["reason"] for fate in cli("explain", "Explore", "--json").json["tools"]}
    assert reasons["Write"] == "is not among the tools of Explore"


def test_a_plugins_agent_and_tool_go_by_their_scoped_names(cli, write):
    write(".claude-plugin/plugin.json", json.dumps({"name": "shop"}))
    write(".mcp.json", json.dumps({"mcpServers": {"stock": {"command": "x"}}}))
    write("agents/helper.md", agent("tools: mcp__plugin_shop_stock__count", "Use mcp__stock__count for the total."))
    (finding,) = cli("audit", ".", "--json").json["findings"]
    assert "Write `mcp__plugin_shop_stock__count` in the prompt" in finding["fix"]
    assert cli("explain", "shop:helper").code == 0
    assert cli("explain", "mall:helper").code == 2
