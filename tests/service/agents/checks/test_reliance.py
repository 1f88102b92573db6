"""What a file is told to use, against what it will have."""

import json

import pytest

from tests.support.agents import agent
from tests.support.manifests import lay_out
from tests.support.pages import edited, small

AGENT = ".claude/agents/helper.md"


@pytest.fixture
def audit(cli):
    def run(*arguments):
        return [
            f"{f['check']} {f['level']} {f['path']}:{f['line']}"
            for f in cli("audit", "--json", *arguments).json["findings"]
        ]

    return run


@pytest.mark.parametrize(
    ("fields", "prompt", "expected"),
    [
        ("tools: Read", "Use AskUserQuestion to pick a name.", ["asks-user error 6"]),
        ("tools: Read, AskUserQuestion", "Ask the user for a name.", ["removed-tool warning 4", "asks-user error 6"]),
        ("tools: AskUserQuestion\ninitialPrompt: Go", "Ask the user for a name.", []),
        ("tools: Read", "Use WebSearch to check the date.", ["missing-tool warning 6"]),
        ("tools: Read", "Start them with the `Bash` tool.", ["missing-tool warning 6"]),
        ("tools: Read", "Run the tests with Bash.", ["missing-tool warning 6"]),
        ("tools: Read", "1. WebFetch the changelog.", ["missing-tool warning 6"]),
        ("tools: Read", "Use WebSearch or WebFetch to check.", ["missing-tool warning 6"]),
        ("tools: WebFetch", "Use WebSearch or WebFetch to check.", []),
        ("tools: Read", "Review scripts that were written with Bash.", []),
        ("", "Call EnterPlanMode first.", ["missing-tool warning 6"]),
        ("disallowedTools: WebFetch", "Get the page via WebFetch.", ["missing-tool warning 6"]),
        ("tools: Read", "Write a summary. You have no Bash. Never use WebFetch.", []),
        ("tools: Read", "If it is available, use WebSearch.", []),
        ("tools: mcp__docs__*", "Use mcp__docs__find to look it up.", []),
        ("tools: mcp__*doc*__find", "Look it up.", ["no-usable-tool error 4"]),
        ("tools: Read", "Save your review to `out/review.txt`.", ["cannot-write warning 6"]),
        ("tools: Read", "Create a file called `plan.md`.", ["cannot-write warning 6"]),
        ("tools: Read", "Write what you found to `notes.md`.", ["cannot-write warning 6"]),
        ("tools: Read", "Output the faults that you found in `package.json`.", []),
        ("tools: Read", "Save time by looking in `docs/index.md` first.", []),
        ("tools: Read", "Write a reply that points to `docs/faq.md`.", []),
        ("tools: Read", "Example finding:\n> Save the key to `config.json`.", []),
        ("tools: Agent", "You were started with the Task tool.", []),
        ("disallowedTools: Write, Edit, Bash", "Save your review to `out/review.txt`.", ["cannot-write warning 6"]),
        ("tools: Read, mcp__notes__save", "Save your review to `out/review.txt`.", []),
        ("tools: Read, Bash", "Save your review to `out/review.txt`.", []),
        ("tools: Bash, Grep", "Use Grep to find the callers.", ["missing-tool note 6"]),
        ("tools: Bash, Grep", "Do the work.", []),
    ],
)
def test_a_prompt_that_relies_on_a_tool_that_it_lacks(found, fields, prompt, expected):
    assert found(agent(fields, prompt), name=AGENT) == expected


@pytest.mark.parametrize(
    ("name", "is_found"),
    [("helpr", True), ("helper", False), ("Explore", False), ("general-purpose", False), ("other:helper", False)],
)
def test_delegating_to_an_agent_that_does_not_exist(found, write, name, is_found):
    write(AGENT, agent())
    skill, command = f"---\ncontext: fork\nagent: {name}\n---\n", f'Call Task with subagent_type: "{name}".'
    assert found(skill, name=".claude/skills/a/SKILL.md") == ["unknown-agent warning 3"] * is_found
    assert found(command, name=".claude/commands/a.md") == ["unknown-agent warning 1"] * is_found


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('Agent(subagent_type="Plan", mode="plan")', ["launch-mode warning 1"]),
        ('Agent(subagent_type="Plan", model="claude-opus-5")', ["launch-model warning 1"]),
        ('Do NOT call Agent(subagent_type="sweeper").', []),
        ("Launch it with:\n- `subagent_type`: from the table above", []),
        ('```\nAgent(subagent_type: "Plan", prompt: "Plan it")\nif lost: AskUserQuestion("Go on?")\n```', []),
    ],
)
def test_a_faulty_launch_is_found_and_its_look_alike_is_not(found, command, expected):
    assert found(command, name=".claude/commands/a.md") == expected


def test_skills_that_will_not_be_preloaded(found, write, cli):
    write(".claude/skills/good/SKILL.md", "---\ndescription: Good\n---\n")
    write(".claude/skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\n")
    listed = agent("skills:\n  - good\n  - manual\n  - absent")
    assert found(listed, name=AGENT) == ["manual-skill warning 6", "missing-skill warning 7"]
    assert cli("explain", AGENT, "--json").json["skills"] == ["good"]
    many = [write(f".claude/skills/s{number}/SKILL.md", "Text.").parent.name for number in range(33)]
    assert found(agent(f"skills: {many}"), name=AGENT) == ["too-many-skills warning 4"]


def test_a_skill_of_the_plugin_next_door_is_not_missing(cli, write):
    for plugin in ("review", "styles"):
        write(f"{plugin}/.claude-plugin/plugin.json", json.dumps({"name": plugin}))
    write("styles/skills/house-style/SKILL.md", "---\ndescription: How we write\n---\n")
    write("review/agents/helper.md", agent("skills: house-style, garden-style"))
    assert [finding["subject"] for finding in cli("audit", ".", "--json").json["findings"]] == ["garden-style"]


def test_a_prompt_in_a_file_of_its_own_is_followed_inside_the_project_only(audit, write):
    write("repo/.git/HEAD", "")
    write("repo/.claude/commands/go.md", "Start a subagent with the prompt in @.claude/prompts/one.md")
    write(f"repo/{AGENT}", agent(prompt="Follow @docs/two.md and @../outside.md"))
    for name in ("repo/.claude/prompts/one.md", "repo/docs/two.md", "outside.md"):
        write(name, "Read it.\nAsk the user first.\n@two.md")
    assert sorted(audit("repo")) == [
        "asks-user warning repo/.claude/prompts/one.md:2",
        "asks-user warning repo/docs/two.md:2",
    ]


def test_a_file_that_is_only_mentioned_is_no_prompt(found, write):
    write("docs/style.md", "Ask the user which style they like.")
    assert found(agent(prompt="See [the guide](docs/style.md) for background."), name=AGENT) == []
    assert found(agent(prompt="Read docs/style.md and follow it."), name=AGENT) == ["asks-user warning 1"]


def test_an_unreadable_rule_is_judged_by_its_recorded_value_and_that_is_said(cli, write):
    page = write("page.md", edited("* `ScheduleWakeup`", "* the timer, meaning `ScheduleWakeup`", page=small()))
    run = cli("audit", write(AGENT, agent("tools: Read, Workflow")), "--at", page)
    assert "[removed-tool]" in run.out
    assert "tools.removed is unreadable on the page" in run.out


def test_a_named_path_with_nothing_to_check_is_a_usage_error(cli, write):
    empty = write("src/main.py", "").parent
    assert [cli("audit", empty, *flags).code for flags in ((), ("--allow-empty",))] == [2, 0]
    assert cli("diff", "2.1.357", "2.1.358", "--agents", empty).code == 2


def test_the_plugins_of_a_marketplace_are_said_to_be_left_out(cli, write):
    lay_out(write, {}, {})
    assert "Each plugin of this marketplace was left out" in cli("audit").out
    assert "left out" not in cli("audit", ".").out


def test_a_bare_name_beside_the_full_one_is_no_launch(audit, write):
    lay_out(write, {}, {})
    write("kit/commands/go.md", 'Use `subagent_type: "kit:helper"`, or `subagent_type: "helper"` for a copy.')
    assert audit(".") == []


def test_top_level_agents_are_audited_or_said_to_be_left_out(cli, audit, write):
    write(".git/HEAD", "")
    write(AGENT, agent())
    write("agents/b.md", agent("name: b\nmodel: x"))
    assert audit(".") == ["unknown-model warning agents/b.md:5"]
    assert "agents/ was left out" in cli("audit").out


def test_the_users_settings_count_only_when_no_path_is_named(cli, audit, write, monkeypatch, tmp_path):
    write(f"repo/{AGENT}", agent("tools: Read, WebSearch"))
    write("config/settings.json", json.dumps({"permissions": {"deny": ["Agent(helper)"]}}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.chdir("repo")
    assert ([finding.split()[0] for finding in audit()], audit(".")) == (["denied-agent"], [])
    assert "config/settings.json" in cli("audit", "--json").json["settings_files"][0]


def test_the_roots_local_settings_reach_an_agent_in_a_package(cli, write):
    write(".git/HEAD", "")
    write(".claude/settings.local.json", json.dumps({"env": {"CLAUDE_CODE_EFFORT_LEVEL": "low"}}))
    assert cli("explain", write(f"web/{AGENT}", agent("effort: high")), "--json").json["effort"].startswith("low")


def test_plugins_are_found_by_manifest_marketplace_entry_and_root_skill(cli, write):
    entries = [{"name": "one", "source": "one", "agents": ["./crew/a.md"]}, {"name": "two", "source": "two"}]
    write(".claude-plugin/marketplace.json", json.dumps({"metadata": {"pluginRoot": "./kits"}, "plugins": entries}))
    write("kits/one/crew/a.md", agent())
    write("kits/two/SKILL.md", "---\ndescription: Two\n---\n")
    assert cli("audit", ".", "--json").json["kinds"] == {"agent": 1, "skill": 1}


def test_explain_says_what_a_worktree_and_a_limit_of_turns_mean(cli, write):
    told = cli("explain", write(AGENT, agent("isolation: worktree\nmaxTurns: 8")), "--json").json
    assert ("default branch" in told["works_in"], "uncommitted" in told["works_in"], "8" in told["stops"]) == (
        True,
    ) * 3


def test_ci_formats_name_a_file_of_an_inner_repository_from_the_outer_root(cli, write):
    for name in (".git/HEAD", "sub/.git/HEAD"):
        write(name, "")
    write(f"sub/{AGENT}", agent('model: "{x}"'))
    (result,) = cli("audit", ".", "--format", "sarif").json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == f"sub/{AGENT}"
    assert "{{x}}" in result["message"]["text"]
    assert f"file=sub/{AGENT}," in cli("audit", ".", "--format", "github").out


def test_any_baseline_that_was_written_can_be_read(cli, write, tmp_path):
    for number in range(12):
        write(
            f"agents/{number}.md",
            agent(f"name: n{number}", "".join(f"Ask the user about {n} {'a' * 150}.\n\n" for n in range(450))),
        )
    cli("audit", "agents", "--write-baseline", "old.json")
    assert (tmp_path / "old.json").stat().st_size > 2**20
    assert cli("audit", "agents", "--baseline", "old.json", "--json").json["findings"] == []
