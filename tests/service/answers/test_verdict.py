"""May this project move to that release?"""

import os

import pytest

from scrapers.release_number import Release
from tests.support.agents import agent
from tests.support.notes import changelog
from tests.support.pages import small
from tests.support.programs import publish

pytestmark = pytest.mark.usefixtures("started")

AGENT, SKILL, COMMAND = ".claude/agents/a.md", ".claude/skills/a/SKILL.md", ".claude/commands/a.md"


@pytest.fixture
def gate(cli):
    def run(*arguments):
        done = cli("diff", *arguments, "--fail-on", "breaking", "--json")
        return done.code, done.json["verdict"]

    return run


@pytest.fixture
def with_notes(site, cli):
    def read(releases):
        site.serve(small())
        site.changelog = changelog(releases)
        cli("check")

    return read


@pytest.mark.parametrize(
    ("name", "content", "old", "new", "place"),
    [
        (AGENT, agent("hooks: []"), "2.1.251", "2.1.276", "a.md:4"),
        (AGENT, agent("tools: Read\nmodel: haiku"), "2.1.292", "2.1.293", None),
        (AGENT, agent(), "2.1.215", "2.1.358", None),
        (AGENT, agent("permissionMode: bypassPermissions"), "2.1.266", "2.1.267", "a.md:4"),
        (AGENT, agent("tools: CronList"), "2.1.207", "2.1.208", "a.md:4"),
        (
            SKILL,
            "---\nallowed-tools: TaskCreate\n---\nUse TaskCreate for each step.",
            "2.1.232",
            "2.1.233",
            "SKILL.md:2",
        ),
        (SKILL, "---\ncontext: fork\nbackground: no\n---\nOutline it.", "2.1.217", "2.1.218", None),
        (COMMAND, "Spawn 30 subagents in parallel.", "2.1.216", "2.1.217", "a.md:1"),
        (COMMAND, "Spawn subagents in parallel (max 3).", "2.1.216", "2.1.217", None),
        (AGENT, agent("tools: Read\nmodel: claude-haiku-4-5"), "2.1.292", "2.1.293", None),
        (AGENT, agent("tools: editFiles"), "2.1.207", "2.1.208", "a.md:4"),
        (SKILL, "---\ncontext: fork\n---\nOutline it.", "2.1.217", "2.1.218", "SKILL.md:2"),
        (SKILL, "---\ncontext: fork\nbackground: false\n---\nOutline it.", "2.1.217", "2.1.218", None),
        (COMMAND, 'Agent(subagent_type="Plan",\n  run_in_background=false)', "2.1.231", "2.1.232", "a.md:2"),
        (COMMAND, 'Agent(subagent_type="Plan", model="haiku")', "2.1.292", "2.1.293", None),
        (AGENT, agent("tools: Read"), "2.1.216", "2.1.217", None),
        (AGENT, agent("tools: Read\nmodel: claude-opus-4-8\neffort: high"), "2.1.319", "2.1.358", None),
    ],
)
def test_the_gate_fails_just_where_a_file_is_hit_and_names_its_line(gate, cli, write, name, content, old, new, place):
    write(name, content)
    assert gate(old, new, "--agents", ".") == ((1, "breaks") if place else (0, "review"))
    lead = cli("diff", old, new, "--agents", ".").out.partition("\nChanges")[0]
    assert not place or all(words in lead for words in ("BREAKS", place, "What to do"))


def test_without_a_project_any_breaking_change_breaks(gate):
    assert [gate("2.1.340", "2.1.358"), gate("2.1.357", "2.1.358")] == [(1, "breaks"), (0, "review")]


def test_what_only_the_page_says_breaks_no_upgrade(cli):
    changes = cli("diff", "2.1.319", "2.1.358", "--json").json["changes"]
    assert [c for c in changes if c["witness"] == "page" and c["severity"] == "breaking"] == []


def test_a_release_with_no_recording_is_unknown_and_the_command_is_given(gate, cli):
    assert gate("2.1.358", "2.1.999") == (1, "unknown")
    assert "ruledrift measure 2.1.999" in cli("diff", "2.1.358", "2.1.999").out


def test_clear_needs_the_notes_and_nothing_left(gate, cli, with_notes):
    assert "release notes have not been read" in cli("diff", "2.1.356", "2.1.357").out
    note = "Added a queue for subagents, " + "which is long " * 40 + "indeed"
    with_notes({"2.1.358": [note], "2.1.357": ["Added a theme"]})
    assert [gate("2.1.356", "2.1.357"), gate("2.1.357", "2.1.358")] == [(0, "clear"), (0, "review")]
    assert cli("diff", "2.1.357", "2.1.358", "--json").json["notes"] == [
        {"release": "2.1.358", "text": note, "takes_away": False}
    ]


def test_a_reviewed_change_can_be_accepted_but_only_at_its_release(gate, cli, write):
    write(AGENT, agent("tools: Read\nmodel: sonnet\neffort: high"))
    assert "[model.targets@2.1.284]" in cli("diff", "2.1.283", "2.1.284", "--agents", ".").out
    accept = ("--agents", ".", "--accept", "model.targets@2.1.284")
    hits = [cli("diff", "2.1.283", new, *accept, "--json").json["agents"]["hits"] for new in ("2.1.284", "2.1.354")]
    assert hits[0][0]["accepted"]
    assert not hits[1][0]["accepted"]

    write(AGENT, agent("hooks: []"))
    (key,) = {hit["key"] for hit in cli("diff", "2.1.251", "2.1.257", "--agents", ".", "--json").json["agents"]["hits"]}
    assert gate("2.1.251", "2.1.257", "--agents", ".", "--accept", key)[0] == 0


def test_an_accepted_change_stays_so_when_a_later_release_moves_another_alias(gate, write):
    write(AGENT, agent("tools: Read\nmodel: haiku\neffort: low"))
    assert gate("2.1.292", "2.1.358", "--agents", ".", "--accept", "model.targets@2.1.293") == (0, "review")


def test_the_projects_settings_can_shield_it_but_only_if_they_can_be_read(gate, cli, write):
    write(AGENT, agent("tools: Read, Agent\nmodel: sonnet"))
    variables = '"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-5", "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": "5"'
    write(".claude/settings.json", f'{{"env": {{{variables}}}}}')
    for pair in (("2.1.353", "2.1.354"), ("2.1.216", "2.1.217")):
        assert cli("diff", *pair, "--agents", ".", "--json").json["agents"]["affected"] == []
    write(".claude/settings.json", "{,}")
    assert gate("2.1.292", "2.1.293", "--agents", ".") == (1, "unknown")
    assert "1 file that can't be read" in cli("diff", "2.1.292", "2.1.293", "--agents", ".").out


def test_markdown_keeps_a_file_name_and_a_note_as_text(cli, write, with_notes):
    write(".claude/agents/<img src=x>[a](b).md", agent("model: haiku"))
    with_notes({"2.1.293": ["Subagents can't open <script> or [links](http://127.0.0.1)"]})
    text = cli("diff", "2.1.292", "2.1.293", "--agents", ".", "--format", "markdown").out
    assert text.startswith("## Claude Code upgrade: REVIEW")
    assert [markup for markup in ("<img", "<script", "](") if markup in text.replace(f"\\{markup}", "")] == []


@pytest.mark.journey
def test_measure_records_what_is_missing_and_tries_the_agents_on_both(cli, write, monkeypatch, tmp_path):
    for version, skips in (("9.0.0", "nothing"), ("9.0.1", "color: teal")):
        publish(tmp_path / "bin", version, skips=skips)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    write(".ruledrift.toml", '[audit]\nat = "9.0.0"')
    write(AGENT, agent("color: teal"))
    run = cli("diff", "--measure", "--no-sandbox", "--fail-on", "breaking", "--json")
    assert (run.json["new"]["release"], run.json["rehearsed"]) == ("9.0.1", {AGENT: ["no longer loads"]})
    assert (run.code, run.json["verdict"]) == (1, "breaks")


def test_an_agent_with_no_model_is_told_that_its_model_moved_and_notice_stops_that(cli, write):
    write(AGENT, agent())
    run = cli("diff", "2.1.353", "2.1.354", "--agents", ".", "--json", "--fail-on", "notice")
    (hit,) = [hit for hit in run.json["agents"]["hits"] if hit["field"] == "model"]
    assert (hit["before"], hit["after"]) == ("claude-opus-5-5", "claude-opus-5-6")
    assert (run.code, run.json["verdict"]) == (1, "review")
    assert run.json["reason"].endswith("Predicted from the recordings, without running your agents.")


def test_one_cause_is_one_entry_with_its_files_under_it(cli, write):
    for name in "abc":
        write(f".claude/agents/{name}.md", agent(f"name: {name}\ntools: Read, Agent"))
    report = cli("diff", "2.1.216", "2.1.217", "--agents", ".").out
    assert report.count("[nesting.max_depth@2.1.217]") == 1
    assert all(f"    .claude/agents/{name}.md:5 loses the Agent tool\n" in report for name in "abc")
    assert report.count("What to do:") == 1


@pytest.mark.parametrize("release", ["2.1.208", "2.1.292"])
def test_with_no_project_a_recorded_loss_breaks(gate, release):
    assert gate(Release(release).previous_number, release) == (1, "breaks")


def test_a_note_that_takes_away_names_the_file_that_uses_what_it_quotes(cli, write, with_notes):
    write(AGENT, agent("tools: Bash", "Find the commit with `git bisect run`."))
    with_notes({"2.1.357": ["Subagents can no longer use `git bisect run`"], "2.1.356": ["Added a theme"]})
    answer = cli("diff", "2.1.356", "2.1.357", "--agents", ".", "--json").json
    assert answer["verdict"] == "review"
    assert [(hit["path"], hit["line"]) for hit in answer["agents"]["hits"]] == [(AGENT, 6)]


@pytest.mark.parametrize("kind", ["dangling", "text"])
def test_a_folder_of_agents_that_can_not_be_read_never_passes(gate, cli, write, tmp_path, kind):
    write(".claude/settings.json", "{}")
    if kind == "text":
        write(".claude/agents", "../shared/agents")
    else:
        (tmp_path / ".claude/agents").symlink_to("../shared/agents")
    assert gate("2.1.356", "2.1.357", "--agents", ".") == (1, "unknown")
    assert [finding["check"] for finding in cli("audit", "--json").json["findings"]] == ["unreadable-file"]


def test_a_bare_diff_with_nothing_to_check_does_not_pass(cli, write):
    write(".ruledrift.toml", '[audit]\nat = "2.1.340"')
    assert cli("diff").code == 2


def test_a_baselined_warning_does_not_hide_the_error_that_it_becomes(gate, cli, write):
    write(AGENT, agent("tools: nonesuch"))
    write(".ruledrift.toml", '[audit]\nat = "2.1.207"\nbaseline = "old.json"')
    cli("audit", ".", "--write-baseline", "old.json")
    assert gate("2.1.207", "2.1.208", "--agents", ".") == (1, "breaks")


def test_advice_works_where_it_is_given(cli, write):
    def advice(*points):
        return " ".join(hit["advice"] for hit in cli("diff", *points, "--agents", ".", "--json").json["agents"]["hits"])

    write(".claude-plugin/plugin.json", '{"name": "shed"}')
    write("commands/go.md", 'Agent(subagent_type="Plan", model="sonnet")')
    write("agents/a.md", agent("tools: Read, Agent\nmodel: claude-haiku-4-5"))
    assert "A launch takes only an alias" in advice("2.1.283", "2.1.284")
    assert advice("2.1.216", "2.1.217")
    assert "CLAUDE_CODE_" not in advice("2.1.216", "2.1.217")


def test_a_release_past_the_recordings_is_compared_as_far_as_they_go(cli, with_notes):
    with_notes({"2.9.0": ["Added a theme"]})
    answer = cli("diff", "2.1.340", "latest", "--json").json
    assert answer["new"]["release"] == "2.9.0"
    assert "model.targets" in [change["rule"] for change in answer["changes"]]
    assert "has no recording" in " ".join(answer["not_checked"])


def test_the_notes_of_each_release_in_the_range_must_have_been_read(gate, with_notes):
    with_notes({"2.1.358": ["Added a theme"]})
    assert gate("2.1.356", "2.1.357") == (0, "review")
    # A release may have no section, if the changelog spans it.
    with_notes({"2.1.358": ["Added a theme"], "2.1.355": ["Added a font"]})
    assert gate("2.1.356", "2.1.357") == (0, "clear")


@pytest.mark.parametrize("layout", ["text", "markdown", "github"])
def test_a_note_is_neither_a_heading_nor_a_command_to_ci(cli, with_notes, layout):
    notes = ["\\# Subagents lose ::error::a tool", "Subagents can't use ##[error]this"]
    with_notes({"2.1.357": notes, "2.1.356": ["Added a theme"]})
    report = cli("diff", "2.1.356", "2.1.357", "--format", layout).out
    assert "Subagents lose" in report
    assert [mark for mark in ("::error::", "##[error]", "- # ") if mark in report] == []
