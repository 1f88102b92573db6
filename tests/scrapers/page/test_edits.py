"""The same edits on the example page and, where it is at hand, on the newest real capture."""

import re
from functools import cache

import pytest

from scrapers.rules import PAGE_RULES
from storage.diff import diff
from tests.support.pages import CAPTURES, EXAMPLE, edited, read, small, values, with_tool_removed
from tests.support.restyling import FORM_EDITS, as_html

ABSENT = None


def renamed(old, new):
    """An edit that renames a member wherever it stands, and the value that follows."""

    def value(before):
        if isinstance(before, dict):
            return {new if name == old else name: condition for name, condition in before.items()}
        return sorted(new if name == old else name for name in before)

    return rf"\b{old}\b", new, value


def relabelled(label, new):
    old_key, new_key = (text.lower().replace(" ", "_") for text in (label, new))
    return rf"\*\*{label}\*\*", f"**{new}**", renamed(old_key, new_key)[2]


MEANING_EDITS = [
    ("tools.removed", *renamed("ScheduleWakeup", "OpenBrowser")),
    ("tools.removed", r"\* `EnterPlanMode`\n", "* The plan tool, `EnterPlanMode`\n", ABSENT),
    ("tools.removed_conditionally", *renamed("ExitPlanMode", "LeavePlanMode")),
    ("tools.teammates_keep", *renamed("CronCreate", "CronPause")),
    ("background.default", r"\b(starts?|run) in the (\[?)background", r"\1 in the \2foreground", "foreground"),
    ("background.tools", *renamed("WebFetch", "WebRead")),
    (
        "background.tools",
        "only these built-in tools:|(?<=It also keeps )(?=`Read`)",
        "some built-in tools, such as ",
        ABSENT,
    ),
    ("background.mcp_tools", "keeps every MCP tool(,| but)( and)?", "keeps no MCP tools and only", False),
    ("background.permission_prompts", r"\bsurfaces? (the|each|every)\b", r"never surfaces \1", ABSENT),
    ("background.results", "in a later turn", "in the same turn", ABSENT),
    ("forks.skip_tool_filters", r"\bskip both filters[^.]*", "don't skip the filters", False),
    ("forks.on_by_default", r"\bon(?=(?:, as it is)? by default)", "off", False),
    ("nesting.max_depth", "three layers below", "two layers below", 2),
    ("nesting.max_depth", r"(?m)^[^,\n]*(?=, .*three layers below)", "Before v2.1.300", ABSENT),
    ("nesting.max_depth", r"(?m)^[^,\n]*(?=, .*three layers below)", "If your administrator allows it", ABSENT),
    ("limits.concurrent", r"\b20 subagents", "seven subagents", 7),
    ("limits.per_session", "no limit on the total number", "a limit of 50 subagents on the total number", 50),
    ("context.loaded", *relabelled("Task message", "Open files")),
    ("context.not_loaded", *relabelled("Output style", "Shell history")),
    ("context.skips_claude_md", r"(?<=Explore)(,| and) Plan", r"\1 `Scout`", renamed("Plan", "Scout")[2]),
    ("context.skips_git_status", "Explore and Plan", "Explore and `Scout`", ["Explore", "Scout"]),
    (
        "model.default",
        r"on the same model as the [^.]*| or no `model` field",
        lambda m: "on `opus`" * (m[0][0] == "o"),
        "opus",
    ),
    ("model.explore", r"(?<=\*\*Model\*\*: )the \[?\w+ conversation's\S* model", "Haiku", "haiku"),
    ("model.aliases", *renamed("haiku", "verse")),
    (
        "model.resolution_order",
        r"(?m)^1\. (The per-invocation.*)\n2\. (.*)",
        r"1. \2\n2. \1",
        ["frontmatter", "invocation", "environment", "main_conversation"],
    ),
    ("model.inherits_thinking", r"Subagents inherit(?=[^.]*extended thinking)", "Subagents don't inherit", False),
    ("permissions.modes", *renamed("dontAsk", "neverAsk")),
    ("permissions.parent_overrides", *renamed("acceptEdits", "acceptAll")),
    ("frontmatter.fields", *renamed("omitClaudeMd", "omitNotes")),
    ("frontmatter.required", r"(?<=`)description(?=`)", "purpose", ["name", "purpose"]),
    ("frontmatter.ignored_in_plugins", *renamed("mcpServers", "toolServers")),
    ("background.can_wait", r"Claude (also )?can't (?=\[?wait)", "Claude can ", True),
    ("limits.preloaded_skills", r"\b32 ", "8 ", 8),
    ("frontmatter.needs_trust", *renamed("hooks", "triggers")),
    ("frontmatter.effort_levels", *renamed("medium", "moderate")),
    ("frontmatter.memory_scopes", r"`user`", "`personal`", renamed("user", "personal")[2]),
]
NEW_SENTENCES = [
    "Subagents can't use tools that need a display.",
    "A background subagent is paused while you type.",
    "Subagents no longer inherit your environment variables.",
    "Variables that you export aren't passed to a subagent.",
    "Hooks from plugins don't apply inside subagents.",
    "Every subagent nested under a stopped subagent ends with it.",
    "Resuming a background subagent drops its `Bash` tool.",
    "Claude Code no longer passes your skills to subagents.",
    "## Quotas\n\nEach subagent may write 50 files.",
    "## Networking\n\nOutbound traffic of subagents always goes through a relay.",
]


@cache
def _page(name):
    text = EXAMPLE if name == "example" else max(CAPTURES.glob("*.md")).read_text(encoding="utf-8")
    return text, read(text)


@pytest.fixture(params=["example", pytest.param("newest capture", marks=pytest.mark.corpus)])
def page(request):
    return _page(request.param)


def alerting(before, after):
    return [change for change in diff(before, after) if change.is_material]


@pytest.mark.parametrize("name", FORM_EDITS)
def test_restyling_changes_no_value_and_alerts_nobody(page, name):
    text, before = page
    restyled = FORM_EDITS[name](text)
    after = read(restyled)
    assert restyled != text
    assert values(after) == values(before)
    assert alerting(before, after) == alerting(after, before) == []


def test_html_reads_like_its_markdown():
    before, after = read(EXAMPLE), read(as_html(EXAMPLE))
    assert values(after) == values(before)
    assert diff(before, after) == []


def test_a_list_reads_like_a_sentence():
    items = "* `AskUserQuestion`\n* `EnterPlanMode`\n* `Workflow`"
    as_list = f"Claude Code removes these tools from every subagent:\n\n{items}"
    as_sentence = (
        "Claude Code removes these tools from every subagent: `AskUserQuestion`, `EnterPlanMode`, and `Workflow`."
    )
    assert diff(read(as_list), read(as_sentence)) == []


def test_every_rule_has_a_meaning_edit():
    assert {key for key, *_ in MEANING_EDITS} == set(PAGE_RULES)


@pytest.mark.parametrize(("key", "expression", "replacement", "expected"), MEANING_EDITS)
def test_a_change_of_meaning_alerts_with_the_right_value_or_none(page, key, expression, replacement, expected):
    text, before = page
    after = read(re.sub(expression, replacement, text))
    assert after.value(key) == (expected(before.value(key)) if callable(expected) else expected)
    assert key in {change.rule for change in alerting(before, after)}


@pytest.mark.parametrize("sentence", NEW_SENTENCES)
def test_a_new_sentence_that_no_rule_covers_alerts(page, sentence):
    text, before = page
    changes = alerting(before, read(f"{text}\n\n{sentence}\n"))
    assert [change.after for change in changes] == [sentence.rpartition("\n")[2]]


@pytest.mark.parametrize(("old", "new"), [("You can't send", "You can send"), ("is refused when", "goes ahead when")])
def test_one_flipped_word_alerts(old, new):
    (change,) = alerting(read(EXAMPLE), read(edited(old, new)))
    assert old in change.before
    assert new in change.after


def test_a_verb_that_turns_round_alerts_even_in_a_side_remark():
    remark = "\n\n## Resuming\n\nWhen you resume it later, the agent {} that model alias{}.\n"
    before, after = (read(EXAMPLE + remark.format(*words)) for words in (("keeps", ""), ("drops", " for good now")))
    assert len(alerting(before, after)) == 1


def test_an_item_that_moves_to_another_subject_alerts():
    lists = "\n\nIn the background:\n\n- Runs unseen\n{}\nIn the foreground:\n\n- Runs in view\n{}"
    item = "- Subagents can use the browser tool\n"
    (change,) = alerting(read(EXAMPLE + lists.format(item, "")), read(EXAMPLE + lists.format("", item)))
    assert change.summary.startswith("Moved from “In the background:” to “In the foreground:”")


def test_a_new_value_does_not_hide_what_else_its_sentence_gains():
    longer = "30 subagents can run at the same time, and each is killed after five minutes"
    changes = alerting(read(small()), read(edited("20 subagents can run at the same time", longer, page=small())))
    assert [change.rule for change in changes] == ["limits.concurrent", None]


def test_a_heading_with_the_word_history_is_still_about_today():
    assert diff(read(small()), read(edited("## Limits", "## Limits and conversation history", page=small()))) == []


def test_struck_text_is_not_read():
    page = "Background subagents keep `Read`, ~~`Edit`,~~ `Grep`, and `Bash`."
    for form in (page, as_html(page), page.replace("~~", "<del>", 1).replace("~~", "</del>")):
        assert read(form).value("background.tools") == ["Bash", "Grep", "Read"]


def test_a_tool_that_is_now_removed_only_sometimes_breaks_nothing():
    before = with_tool_removed("Agent", edited("`ScheduleWakeup`", "`ScheduleWakeup`, on Windows", page=small()))
    changes = diff(read(before), read(edited("`Agent`", "`Agent`, at the depth limit", page=before)))
    assert [(change.severity, change.summary) for change in changes] == [
        ("notice", "No longer on the page's list of removed tools: Agent"),
        ("notice", "Now removed only under a condition: Agent (at the depth limit)"),
    ]


def test_another_products_version_is_no_citation():
    extra = "As of v2.1.9, hooks need Node.js v22.1.0 and git version 2.39.5."
    assert read(small(extra=extra)).cites == "v2.1.9"


def test_a_heading_that_lays_down_a_rule_alerts():
    changes = alerting(read(small()), read(small(extra="### Subagents can no longer be paused\n\nThis is new.")))
    assert changes[0].after == "Subagents can no longer be paused"


@pytest.mark.parametrize(
    "prose",
    [
        "Any tool that opens a dialog",
        "Every tool, when it needs a display",
        "Tools that need a display",
        "Dialogs (of any kind)",
        "MCP tools that ask for input",
        "anything that shows a dialog",
    ],
)
def test_prose_in_the_list_of_removed_tools_is_an_urgent_statement_and_no_tool(page, prose):
    text, before = page
    after = read(edited("* `EnterPlanMode`\n", f"* `EnterPlanMode`\n* {prose}\n", page=text))
    assert values(after) == values(before)
    assert [(change.after, change.takes_away) for change in alerting(before, after)] == [(prose, True)]


@pytest.mark.parametrize(
    "exception", [", except in a foreground subagent", " (except for forks)", ", apart from forks"]
)
def test_a_removed_tool_with_an_exception_is_removed_under_a_condition(page, exception):
    after = read(edited("* `EnterPlanMode`\n", f"* `EnterPlanMode`{exception}\n", page=page[0]))
    assert "EnterPlanMode" not in after.value("tools.removed")
    assert after.value("tools.removed_conditionally")["EnterPlanMode"] == "other"
