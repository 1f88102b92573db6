"""A hit has the key of its own causes, and advice that clears it."""

import json

import pytest

from storage.change_key import single_keys
from storage.history.recordings import read_bundle
from tests.support.agents import agent

AGENT, SKILL, COMMAND = ".claude/agents/a.md", ".claude/skills/a/SKILL.md", ".claude/commands/a.md"
SETTINGS = ".claude/settings.json"
SKILLS = [f"skill-{number}" for number in range(40)]


@pytest.fixture
def upgrade(cli):
    return lambda old, new, *flags: cli("diff", old, new, "--agents", ".", "--json", *flags).json


@pytest.fixture
def with_skills(write):
    for name in SKILLS:
        write(f".claude/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Helps.\n---\nBe brief.\n")


def test_accepting_one_cause_passes_no_hit_of_another(upgrade, write, with_skills):
    fields = f"tools: Read\nmodel: claude-haiku-4-5\nomitClaudeMd: true\nskills: [{', '.join(SKILLS)}]"
    write(AGENT, agent(fields, "Follow the conventions in CLAUDE.md."))
    hits = upgrade("2.1.250", "2.1.299", "--accept", "limits.preloaded_skills@2.1.295")["agents"]["hits"]
    assert {(hit["key"], "CLAUDE.md" in hit["effect"], hit["accepted"]) for hit in hits} == {
        ("omit-claude-md.claude_md@2.1.271", True, False),
        ("limits.preloaded_skills@2.1.295", False, True),
    }


def test_a_move_of_a_model_is_charged_only_to_the_releases_that_moved_its_alias(upgrade, write):
    write(AGENT, agent("tools: Read\nmodel: haiku"))
    (move,) = (hit for hit in upgrade("2.1.250", "2.1.358")["agents"]["hits"] if hit["field"] == "model")
    assert (move["key"], move["cause"].count("now means")) == ("model.targets@2.1.293", 1)


@pytest.mark.journey
def test_each_hit_of_each_step_is_charged_to_changes_of_that_step(cli, upgrade, write):
    kinds = ["", "tools: Read, Agent, TaskCreate", "model: sonnet", "permissionMode: bypassPermissions", "hooks: []"]
    for number, fields in enumerate([*kinds, "model: haiku\neffort: low", "isolation: worktree", "background: true"]):
        write(f".claude/agents/{number}.md", agent(fields).replace("helper", f"helper-{number}"))
    write(SKILL, "---\ncontext: fork\n---\nOutline it.")
    recorded = [measurement.release for measurement in read_bundle().measurements]
    for release in (own for own in recorded if own > "2.1.197"):
        answer = upgrade(max(own for own in recorded if own < release), release)
        known = single_keys(change["key"] for change in answer["changes"])
        assert [hit for hit in answer["agents"]["hits"] if not single_keys([hit["key"]]) <= known] == []


@pytest.mark.parametrize(
    ("old", "new", "files", "advice", "mended"),
    [
        ("2.1.252", "2.1.257", {AGENT: agent("hooks: []")}, "Delete it", {AGENT: agent()}),
        (
            "2.1.216",
            "2.1.217",
            {AGENT: agent("tools: Read, Agent")},
            "Take it out of `tools`",
            {AGENT: agent("tools: Read")},
        ),
        (
            "2.1.217",
            "2.1.218",
            {SKILL: "---\ncontext: fork\n---\nOutline it."},
            "Add `background: false`",
            {SKILL: "---\ncontext: fork\nbackground: false\n---\nOutline it."},
        ),
        (
            "2.1.216",
            "2.1.217",
            {COMMAND: "Spawn 30 subagents in parallel."},
            "Start at most 20 at once",
            {COMMAND: "Spawn 20 subagents in parallel."},
        ),
        (
            "2.1.231",
            "2.1.232",
            {COMMAND: 'Agent(subagent_type="Plan", run_in_background=false)'},
            "set `CLAUDE_CODE_FORK_SUBAGENT` to `0` under `env`",
            {SETTINGS: json.dumps({"env": {"CLAUDE_CODE_FORK_SUBAGENT": "0"}})},
        ),
        (
            "2.1.292",
            "2.1.293",
            {AGENT: agent("tools: Read\nmodel: haiku")},
            "write `model: claude-haiku-4-5-20251001`",
            {AGENT: agent("tools: Read\nmodel: claude-haiku-4-5-20251001")},
        ),
        (
            "2.1.294",
            "2.1.295",
            {AGENT: agent(f"tools: Read\nskills: [{', '.join(SKILLS)}]")},
            "List at most 32 in `skills`",
            {AGENT: agent(f"tools: Read, Skill\nskills: [{', '.join(SKILLS[:32])}]")},
        ),
    ],
)
def test_advice_that_is_followed_clears_its_hit_and_raises_no_other(
    cli, upgrade, write, with_skills, old, new, files, advice, mended
):
    for name, content in files.items():
        write(name, content)
    assert advice in upgrade(old, new)["agents"]["hits"][0]["advice"]
    assert advice in " ".join(cli("diff", old, new, "--agents", ".").out.split())
    for name, content in mended.items():
        write(name, content)
    assert upgrade(old, new)["agents"]["hits"] == []
    assert cli("audit", ".", "--at", new, "--json").json["findings"] == []


def test_a_change_names_a_file_only_through_a_need_that_it_concerns(upgrade, write):
    write(AGENT, agent("tools: Read\nisolation: worktree"))
    write(".claude/agents/b.md", agent("tools: Bash\nisolation: worktree", "Run `git log -3`.").replace("helper", "b"))
    (hit,) = upgrade("2.1.215", "2.1.216")["agents"]["hits"]
    assert (hit["path"], hit["line"], hit["key"]) == (".claude/agents/b.md", 7, "worktree.calls@2.1.216")
    assert (hit["breaks"], hit["effect"]) == (False, "needs to run `git log -3`, which was not tried")


def test_a_loss_that_no_need_can_try_gets_one_line_and_names_no_file(cli, upgrade, write):
    write(AGENT, agent("tools: Read\nmodel: claude-haiku-4-5"))
    assert upgrade("2.1.252", "2.1.257")["agents"]["hits"] == []
    report = cli("diff", "2.1.252", "2.1.257", "--agents", ".").out
    assert "1 change to review" in report
    assert "whether these touch your files\n  A launch under `CLAUDE_CODE_SUBAGENT_MODEL_FORCE`" in report


def test_a_gain_that_gives_no_new_power_is_only_counted(upgrade, write):
    write(AGENT, agent())
    found = upgrade("2.1.309", "2.1.310")["agents"]
    assert (found["hits"], found["harmless_count"]) == ([], 1)


def test_a_key_of_this_range_in_the_projects_file_that_passes_nothing_is_warned_of(cli, write):
    write(AGENT, agent("hooks: []"))
    write(".ruledrift.toml", '[audit]\naccept = ["3fa91c@2.1.257", "model.targets@2.1.219"]')
    assert cli("diff", "2.1.252", "2.1.257", "--agents", ".").err.count("passed no change") == 1


def test_a_page_that_only_catches_up_breaks_no_file(cli, write):
    write(AGENT, agent("tools: Read, Workflow"))
    found = cli("history", "tools.removed", "--witness", "page", "--json").json["changes"]
    (late,) = (change for change in found if "Workflow" in change["added"])
    day = late["seen_at"][:10]
    answer = cli("diff", day, day, "--agents", ".", "--json").json
    assert "already so since v2.1.154" in late["measured"]
    assert [hit for hit in answer["agents"]["hits"] if "Workflow" in hit["effect"]] == []


def test_explain_starts_with_what_fails_and_ends_with_the_tools(cli, write):
    write(AGENT, agent("omitClaudeMd: true", "Follow the conventions in CLAUDE.md."))
    lines = cli("explain", AGENT).out.splitlines()
    assert lines[1].startswith("Line 6 fails: It needs CLAUDE.md.")
    assert "Delete its `omitClaudeMd`" in lines[1]
    starts = [line.split()[0] for line in lines if line.strip()]
    assert starts.index("Model") < starts.index("Tools")


def test_a_hit_keeps_its_cause_in_a_range_over_which_the_rule_ends_as_it_began(upgrade, write):
    write(COMMAND, "---\nallowed-tools: TaskCreate\n---\nUse TaskCreate for each step.")
    for old, new in (("2.1.232", "2.1.233"), ("2.1.112", "2.1.299")):
        assert [hit["key"] for hit in upgrade(old, new)["agents"]["hits"]] == ["tools.default@2.1.233"]


def test_a_break_keeps_its_own_key_over_a_long_range(cli, write):
    write(AGENT, agent("permissionMode: bypassPermissions"))

    def keys(to):
        hits = cli("diff", "2.1.266", to, "--agents", ".", "--json").json["agents"]["hits"]
        return [hit["key"] for hit in hits if hit["breaks"]]

    assert keys("2.1.358") == keys("2.1.267") != []
    accepted = cli("diff", "2.1.266", "2.1.267", "--agents", ".", "--accept", keys("2.1.267")[0])
    assert "beyond what you have accepted" in accepted.out


def test_a_part_of_a_hits_key_passes_nothing_and_is_no_mistake(cli, write):
    write(AGENT, agent("tools: Read\nmodel: opus\neffort: low"))
    run = cli("diff", "2.1.275", "2.1.358", "--agents", ".", "--json", "--accept", "model.targets@2.1.280")
    assert ([hit["accepted"] for hit in run.json["agents"]["hits"]], run.err) == ([False], "")


@pytest.mark.parametrize(("prompt", "hits"), [("Find the callers.", []), ("Use Grep to find the callers.", [False])])
def test_the_loss_of_grep_beside_bash_is_for_review_only_where_the_text_names_it(upgrade, write, prompt, hits):
    write(AGENT, agent("tools: Bash, Grep", prompt))
    assert [hit["breaks"] for hit in upgrade("2.1.154", "2.1.170")["agents"]["hits"]] == hits


def test_an_mcp_tool_is_lost_when_a_release_starts_to_obey_the_star_that_disallows_it(upgrade, write):
    write(".mcp.json", json.dumps({"mcpServers": {"db": {"command": "db"}}}))
    write(AGENT, agent("disallowedTools: mcp__db__*", "Call `mcp__db__query` for the rows."))
    breaks = [hit for hit in upgrade("2.1.176", "2.1.178")["agents"]["hits"] if hit["breaks"]]
    assert [hit["key"] for hit in breaks] == ["mcp-disallowed.server@2.1.178"]
