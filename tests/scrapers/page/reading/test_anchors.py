"""A value comes from its rule's own passage, and from nowhere else."""

import random
import re

import pytest

from scrapers.rules import RULES
from scrapers.text.patterns import EXAMPLES
from storage.diff import diff
from tests.support.pages import CAPTURES, EXAMPLE, edited, read, small, values

OTHER_RULE = "\n\n## Thinking\n\nSubagents inherit the extended thinking setting of the main conversation.\n"
FILLERS = {
    "tool": ["`Bash`", "`Edit`", "`WebFetch`", "`AskUserQuestion`", "`open_tab`", "Write"],
    "number": ["2", "five", "64", "1,000"],
    "mode": ["`plan`", "`auto`", "`dontAsk`"],
    "field": ["`model`", "`color`", "`skills`"],
    "model": ["Haiku", "Opus", "`sonnet`"],
}
HARMLESS = [
    "Subagents don't inherit {tool} approvals from your session.",
    "A subagent that audits code without the {tool} and {tool} tools.",
    "A reviewer rarely needs {tool}, {tool}, or {tool}.",
    "To stop a subagent from using {tool}, omit {tool} from its list.",
    "A background subagent's {tool} output is cut after {number} lines.",
    "Teammates can share {tool} results through a file.",
    "Plugins skip CLAUDE.md.",
    "The `--bare` flag skips CLAUDE.md and git status.",
    "{tool} never edits CLAUDE.md unasked.",
    "The status line shows at most {number} subagents at a time.",
    "Agent folders can be nested up to {number} levels deep.",
    "A session keeps the transcripts of its last {number} subagents.",
    "Shell commands that a subagent starts run in the foreground by default.",
    "Prompt hooks in a subagent run on {model} by default.",
    "The debug log prints {field} and {field} for plugin subagents.",
    "When the main conversation is in {mode} mode, the footer says so.",
    "A skill's summary is at most {number} words.",
]


def _harmless(chance):
    return re.sub(r"\{(\w+)\}", lambda slot: chance.choice(FILLERS[slot[1]]), chance.choice(HARMLESS))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("source", ["example", pytest.param("newest capture", marks=pytest.mark.corpus)])
def test_harmless_sentences_move_no_value(source, seed):
    page = EXAMPLE if source == "example" else max(CAPTURES.glob("*.md")).read_text(encoding="utf-8")
    before, chance = read(page), random.Random(seed)
    paragraphs = re.split(r"(?<=\.\n\n)(?=[#A-Z])", page)
    for _ in range(25):
        heading = chance.choice(["", "", "### Good to know\n\n"])
        paragraphs.insert(chance.choice(_before_headings(paragraphs)), f"{heading}{_harmless(chance)}\n\n")
    after = read("".join(paragraphs))
    assert (values(after), after.unreadable) == (values(before), {})


def _before_headings(paragraphs):
    fences = [0]
    for paragraph in paragraphs:
        fences.append(fences[-1] + paragraph.count("```"))
    return [index for index, text in enumerate(paragraphs) if text.startswith("##") and fences[index] % 2 == 0]


def test_every_pattern_matches_its_example():
    assert len(EXAMPLES) > 50
    assert [like for expression, like in EXAMPLES.items() if not re.search(expression, like)] == []


def _anchored(reader):
    cells = [cell.cell_contents for cell in getattr(reader, "__closure__", None) or ()]
    parts = [part for cell in cells if isinstance(cell, tuple) for part in cell]
    return [part for part in (reader, *parts) if hasattr(part, "anchor")]


@pytest.mark.parametrize(
    ("key", "example"),
    [(key, part.anchor.example) for key, rule in RULES.items() for part in _anchored(rule.read)],
)
def test_every_anchor_finds_its_example(key, example):
    snapshot = read(example + OTHER_RULE)
    assert snapshot.value("context.loaded" if key == "context.not_loaded" else key) is not None


@pytest.mark.parametrize("name", ["open_tab", "REPL", "x9", "web-read"])
def test_spelling_does_not_decide_what_is_a_member(name):
    page = edited("* `EnterPlanMode`\n", f"* `EnterPlanMode`\n* `{name}`\n", "`Glob`, ", f"`Glob`, `{name}`, ")
    assert all(name in read(page).value(key) for key in ("tools.removed", "background.tools"))


def test_a_list_may_run_over_sentences_and_its_evidence_holds_every_member():
    passage = (
        "`Agent` follows the first filter wherever it runs. A background subagent keeps every MCP tool, and `Reply` if "
        "it reports that way. It also keeps `Read`, `Grep`, and `Edit`. So does `Find`. It no longer keeps `Edit`."
    )
    reading = read(passage).rules["background.tools"]
    assert reading.value == ["Find", "Grep", "Read", "Reply"]
    assert all(any(name in item.quote for item in reading.evidence) for name in reading.value)


def test_a_name_that_is_not_accounted_for_is_unreadable_and_the_alert_shows_it():
    page = edited("`Write`, and `WebFetch`.", "and `Write`. `WebFetch` is another matter.")
    change = diff(read(EXAMPLE), read(page))[0]
    assert (change.rule, change.kind) == ("background.tools", "unreadable")
    assert "is another matter" in change.summary


def test_a_name_that_its_sentence_points_back_to_is_not_set_aside():
    page = edited("`Write`, and `WebFetch`.", "and `Write`. If it reads through `WebFetch`, it keeps that tool too.")
    assert "background.tools" in read(page).unreadable


def test_a_plain_contradiction_is_unreadable():
    assert "tools.removed" in read(small(extra="## More\n\nSubagents can use `ScheduleWakeup`.")).unreadable


def test_a_removal_outside_the_passage_goes_to_the_statement_net():
    (change,) = diff(read(small()), read(small(extra="## More\n\nSubagents can't use `Bash`.")))
    assert (change.rule, change.severity) == (None, "notice")


@pytest.mark.parametrize(
    "sentence",
    [
        "A hook that lies outside the repository is skipped.",
        "The transcript viewer refuses a file that it can't verify.",
        "WatchState files are capped at 40 lines.",
        "A server in the frontmatter loads only after you sign in.",
        "The colour is ignored in narrow terminals.",
    ],
)
def test_what_stops_something_is_material_whatever_its_topic(sentence):
    for heading, severity in (("Looks", "notice"), ("Example subagents", "info")):
        before, after = (read(small(extra=f"## {heading}\n\nPick one.\n\n{text}")) for text in ("", sentence))
        assert [change.severity for change in diff(before, after)] == [severity]


@pytest.mark.parametrize(("old", "new"), [("cheaper", "lower-cost"), ("to the", "to your"), ("can still", "can")])
def test_filler_words_are_not_material(old, new):
    page = small(extra="A subagent can still send work to the cheaper model.")
    assert not any(change.is_material for change in diff(read(page), read(page.replace(old, new))))


def test_two_notes_about_releases_are_not_one_edit():
    page = small(extra="## Names\n\nPick a name. {}\n\n## Colours\n\nPick a colour. {}")
    before, after = (
        page.format("Requires Claude Code v2.1.9 or later.", ""),
        page.format("", "Requires Claude Code v2.1.70 or later."),
    )
    assert sorted(change.summary.split()[0] for change in diff(read(before), read(after))) == ["Added", "Dropped"]


@pytest.mark.parametrize("heading", ["Run a workflow", "Supported frontmatter fields"])
@pytest.mark.parametrize(
    "text",
    [
        "One of `script`, `name` or `path` is required.",
        "Only `description`, `model` and `prompt` are required in a launch.",
        "The tool takes three inputs. `script`, `label` and `path` are required.",
        "Send it with the SendMessage tool. The `to`, `summary` and `message` fields are required.",
    ],
)
def test_a_set_takes_no_members_from_a_sentence_about_something_else(heading, text):
    page = f"{EXAMPLE}\n\n## {heading}\n\n{text}\n"
    assert read(page).value("frontmatter.required") == ["description", "name"]


def test_a_bare_sentence_under_the_heading_of_the_fields_is_about_them():
    page = f"{EXAMPLE}\n\n## Supported frontmatter fields\n\n`name`, `description` and `owner` are required.\n"
    assert read(page).value("frontmatter.required") == ["description", "name", "owner"]
