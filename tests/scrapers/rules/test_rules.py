import re

import pytest

from scrapers.rules import PAGE_RULES
from tests.support.pages import EXAMPLE, read, values

EXPECTED = {
    "tools.removed": ["AskUserQuestion", "EnterPlanMode", "ScheduleWakeup"],
    "tools.removed_conditionally": {"Agent": "at_depth_limit", "ExitPlanMode": "unless_plan_mode"},
    "tools.teammates_keep": ["CronCreate", "TaskCreate", "TaskList"],
    "background.default": "background",
    "background.tools": ["Bash", "Edit", "Glob", "Grep", "Read", "WebFetch", "Write"],
    "background.mcp_tools": True,
    "background.permission_prompts": "surface",
    "background.results": "later_turn",
    "forks.skip_tool_filters": True,
    "forks.on_by_default": True,
    "nesting.max_depth": 3,
    "limits.concurrent": 20,
    "limits.per_session": "unlimited",
    "context.loaded": ["claude_md", "git_status", "system_prompt", "task_message"],
    "context.not_loaded": ["auto_memory", "output_style"],
    "context.skips_claude_md": ["Explore", "Plan"],
    "context.skips_git_status": ["Explore", "Plan"],
    "model.default": "inherit",
    "model.explore": "inherit",
    "model.aliases": ["haiku", "opus", "sonnet"],
    "model.resolution_order": ["invocation", "frontmatter", "environment", "main_conversation"],
    "model.inherits_thinking": True,
    "permissions.modes": ["acceptEdits", "bypassPermissions", "default", "dontAsk", "plan"],
    "permissions.parent_overrides": ["acceptEdits", "bypassPermissions"],
    "frontmatter.fields": sorted(
        "name description tools disallowedTools model permissionMode background hooks mcpServers initialPrompt "
        "effort memory omitClaudeMd".split()
    ),
    "frontmatter.required": ["description", "name"],
    "frontmatter.ignored_in_plugins": ["hooks", "mcpServers", "permissionMode"],
    "background.can_wait": False,
    "limits.preloaded_skills": 32,
    "frontmatter.needs_trust": ["hooks"],
    "frontmatter.effort_levels": ["high", "low", "medium"],
    "frontmatter.memory_scopes": ["project", "user"],
}
THREE = ["Bash", "Grep", "Read"]
# A page needs one readable rule, so each passage is read beside this one.
OTHER_RULE = "\n\n## Thinking\n\nSubagents inherit the extended thinking setting of the main conversation.\n"

READ = [
    *(
        ("context.skips_claude_md", f"`Scout` and `Guide` skip your CLAUDE.md files. {elaboration}", ["Guide", "Scout"])
        for elaboration in (
            "Every other agent loads them, unless its file has the `lean` field to skip CLAUDE.md.",
            "A custom agent loads CLAUDE.md unless `lean` is set.",
            "All other agents load CLAUDE.md, though `lean` turns that off.",
        )
    ),
    (
        "frontmatter.fields",
        "## Frontmatter\n\nIf a file didn't load, see the log.\n\n|Field|Use|\n|-|-|\n|`name`|a|\n|`model`|b|",
        ["model", "name"],
    ),
    ("tools.removed", "Subagents lose these tools:\n\n- Read\n- Grep\n- Bash\n- Any tool that opens a window", THREE),
    ("tools.removed", "Subagents lose these tools:\n\n- `Read`\n- `Grep`\n- Any shell, such as `Bash`", THREE),
    (
        "tools.teammates_keep",
        "Teammates also keep `Read`, `Grep`, and `Bash`. They no longer keep `Edit`, `Glob`, or `Write`.",
        THREE,
    ),
    (
        "tools.removed",
        "Subagents never get these, even if you list them:\n\n- `Agent`, at the depth limit\n- `Read`\n- `Grep`",
        ["Grep", "Read"],
    ),
    (
        "tools.removed",
        "The filter takes the following away:\n\n- `Read`. Before v2.1.9, a subagent kept this tool whenever it "
        "was running in plan mode\n- `Grep`\n- `Bash`",
        THREE,
    ),
    (
        "tools.removed_conditionally",
        "Subagents lose `Read`, `Grep`, and `Bash`. (That is for safety.) They also lose `Edit` outside plan mode.",
        {"Edit": "unless_plan_mode"},
    ),
    ("limits.concurrent", "| Count | Limit |\n|---|---|\n| Subagents running at once | 8 |", 8),
    ("limits.per_session", "| Count | Limit |\n|---|---|\n| Total subagents per session | No limit |", "unlimited"),
    ("background.mcp_tools", "Background subagents have no browser and keep every MCP tool.", True),
    ("model.inherits_thinking", "Subagents have no thinking switch and follow your session's thinking.", True),
    (
        "model.resolution_order",
        "Each source of a model overrides the ones before it:\n\n1. The environment variable\n2. The frontmatter",
        ["frontmatter", "environment"],
    ),
    (
        "background.permission_prompts",
        "Background subagents never show a permission prompt to you. They auto-deny any call that would prompt.",
        "auto_deny",
    ),
    (
        "permissions.modes",
        "`permissionMode` takes `default` (alias `manual`), `auto`, or `plan`.",
        ["auto", "default", "plan"],
    ),
    ("permissions.parent_overrides", "If your session is in `plan` mode, so is the subagent.", ["plan"]),
    (
        "tools.removed",
        "Subagents lose these tools:\n\n- `Read`\n- `Grep`\n\nIt removes one more tool:\n\n- `Bash`",
        THREE,
    ),
    ("nesting.max_depth", "Subagents cannot spawn other subagents.", 1),
    ("nesting.max_depth", "The nesting depth limit is 4.", 4),
    ("nesting.max_depth", "Subagents can't nest deeper than twelve levels.", 12),
    ("nesting.max_depth", "Subagents could once nest five layers deep, but they now nest two layers deep.", 2),
    ("nesting.max_depth", "A subagent can delegate until it reaches the depth limit, which defaults to 6 layers.", 6),
    ("limits.concurrent", "No more than twenty-five subagents run in parallel.", 25),
    ("limits.concurrent", "`MAX` sets how many subagents run at once. It takes a number and defaults to 8.", 8),
    ("limits.per_session", "Claude can spawn at most 1,000 subagents per session.", 1000),
    (
        "background.default",
        "Claude decides whether a subagent runs in the foreground or the background.",
        "claude_decides",
    ),
    ("background.default", "Unless you say otherwise, subagents run in the foreground.", "foreground"),
    ("background.mcp_tools", "MCP tools are not available in background subagents.", False),
    ("background.permission_prompts", "Background subagents auto-deny any call that would prompt.", "auto_deny"),
    ("background.permission_prompts", "A background subagent asks for its permissions up front.", "pre_approve"),
    ("background.tools", "Background subagents keep only Read, Grep and Bash.", THREE),
    ("background.tools", "Background subagents keep these tools:\n\n- Files: `Read`, `Grep`\n- Shell: `Bash`", THREE),
    ("background.tools", "Background subagents keep these tools:\n\n|Tool|\n|-|\n|Read|\n|Grep|\n|Bash|", THREE),
    ("background.tools", "The built-in tools left to a background subagent are `Read`, `Grep`, and `Bash`.", THREE),
    ("tools.removed", "No subagent can use `Read`, `Grep`, or `Bash`.", THREE),
    (
        "tools.removed",
        "Subagents lose these tools:\n\n- `Read`, which Claude calls when it needs a file\n- `Grep`\n- `Bash`",
        THREE,
    ),
    (
        "tools.removed",
        "Under the first filter, these tools are withheld from subagents:\n\n- `Read`\n- `Grep`\n- `Bash`",
        THREE,
    ),
    ("tools.teammates_keep", "Teammates keep two file tools (`Read`, `Grep`) and the shell tools (`Bash`).", THREE),
    ("forks.on_by_default", "Fork mode is enabled unless you turn it off.", True),
    ("context.skips_claude_md", "To stay quick, Claude Code leaves CLAUDE.md out of `Explore`.", ["Explore"]),
    ("model.default", "If the `model` field is omitted, a subagent uses `sonnet`.", "sonnet"),
    ("frontmatter.required", "Every definition must have a `name` and a `description`.", ["description", "name"]),
    (
        "frontmatter.ignored_in_plugins",
        "The `hooks` and `color` fields don't work in plugin subagents.",
        ["color", "hooks"],
    ),
    (
        "permissions.parent_overrides",
        "Your `permissionMode` has no effect while the main conversation is in `auto` or `plan` mode.",
        ["auto", "plan"],
    ),
]
UNREADABLE = [
    ("background.default", "Subagents run in the background by default. By default, they don't run in the background."),
    ("forks.on_by_default", "Fork mode is on by default if you opt in. Otherwise fork mode is off by default."),
    ("nesting.max_depth", "Subagents can nest three layers deep. The nesting depth limit is 4."),
    ("nesting.max_depth", "On Enterprise plans, subagents can nest five layers deep."),
    ("nesting.max_depth", "Subagents can nest three layers deep. This applies only on Linux."),
    ("nesting.max_depth", "The depth limit depends on the weather."),
    ("background.default", "By default, subagents no longer run in the background."),
    ("background.mcp_tools", "A background subagent keeps some MCP tools."),
    ("background.tools", "Background subagents keep tools such as `Read`, `Grep`, and `Bash`."),
    ("background.tools", "Background subagents keep `Read`, `Grep`, `Bash`, and a few others."),
    (
        "background.tools",
        "Background subagents keep these tools:\n\n- `Read`\n- `Grep`, `Glob`, and, if set up, `Bash`",
    ),
    ("tools.removed", "Subagents lose these tools:\n\n- `Read`\n- `Grep`\n- the shell, meaning `Bash`"),
    ("background.tools", "Background subagents keep these tools:\n\n- `Read`\n- `Grep`\n- those that edit files"),
    ("context.skips_claude_md", "`Scout` and `Guide` skip CLAUDE.md. An agent loads it, unless it is `Clerk`."),
]
UNDOCUMENTED = [
    ("tools.removed_conditionally", "In a subagent, listing `Agent` lets it delegate, but a type after it is ignored."),
    ("tools.removed_conditionally", "In a subagent, `Bash` can't reach other hosts unless you allow them."),
    ("tools.removed", "A subagent's `Read` tool never accesses your home folder."),
    ("background.mcp_tools", "Subagents inherit MCP tools; some of them run in the background."),
    ("nesting.max_depth", "Before v2.1.217, subagents could nest five layers deep."),
    ("nesting.max_depth", "For example, this caps nesting at two layers."),
    ("nesting.max_depth", "```\n# Subagents can nest five layers deep.\n```"),
    ("nesting.max_depth", "<!-- Subagents can nest five layers deep. -->"),
    ("tools.removed", "Earlier versions removed `Read`, `Grep`, and `Bash` from every subagent."),
    ("limits.concurrent", "Only one subagent at a time can edit a file."),
]


def letters(text):
    return re.sub(r"[\W_]+", "", text).lower()


def test_the_example_page_gives_every_rule():
    assert values(read(EXAMPLE)) == EXPECTED
    assert set(EXPECTED) == set(PAGE_RULES)


def test_every_quote_is_an_unbroken_run_of_the_page():
    quotes = [item.quote for reading in read(EXAMPLE).rules.values() for item in reading.evidence]
    assert len(quotes) >= len(PAGE_RULES)
    assert [quote for quote in quotes if letters(quote) not in letters(EXAMPLE)] == []


def test_evidence_names_the_section_its_link_and_the_release():
    snapshot = read(EXAMPLE)
    (evidence,) = snapshot.rules["nesting.max_depth"].evidence
    assert (evidence.section, evidence.claude_code_version) == ("Limits", "v2.1.219")
    assert evidence.url == "https://code.claude.com/docs/en/sub-agents#limits"
    assert snapshot.cites == "v2.1.219"


@pytest.mark.parametrize(("key", "passage", "value"), READ)
def test_a_passage_gives_its_value(key, passage, value):
    assert read(passage + OTHER_RULE).value(key) == value


@pytest.mark.parametrize(("key", "passage"), UNREADABLE)
def test_a_passage_that_is_not_plain_is_unreadable(key, passage):
    snapshot = read(passage + OTHER_RULE)
    assert key not in snapshot.rules
    assert letters(snapshot.unreadable[key][0].quote) in letters(passage)


@pytest.mark.parametrize(("key", "passage"), UNDOCUMENTED)
def test_history_examples_and_code_are_never_the_rule(key, passage):
    snapshot = read(passage + OTHER_RULE)
    assert key not in snapshot.rules
    assert key not in snapshot.unreadable
