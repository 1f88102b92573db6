"""Every check, and how they are run on one file. Each sets what the file relies on against its profile."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from scrapers.text.phrasing import clip
from service.agents.checks import fields, loading, needs, plugin_names, prompts, references, tools
from service.agents.files.definition import Definition
from service.agents.finding import Finding
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import MODE_ALIASES
from service.text.printable import printable
from service.text.quoting import quote_naming


@dataclass(frozen=True)
class Check:
    """One kind of finding. It is reported as skipped if the first of `rules` is undocumented, or any is unreadable."""

    description: str
    rules: tuple[str, ...] = ()
    find: Callable[[ProfiledFile], Iterable[Finding]] = lambda _: ()
    # Whether it also reads skills, commands and instructions.
    every_kind: bool = False
    # Whether what it finds leaves nothing else worth saying.
    blocks: bool = False
    # What to do, where a finding has nothing more particular to say.
    fix: str = ""


def _choice(key: str, rule: str, otherwise: str, **also: str) -> Check:
    return Check(f"A value of `{key}` that {otherwise}.", (rule,), fields.one_of(key, rule, otherwise, **also))


CHECKS = {
    "unreadable-file": Check(
        "The file could not be audited, or is not saved as UTF-8.",
        find=loading.unreadable,
        every_kind=True,
        fix="Save it as UTF-8 text, mend the link or the permissions, or move it out of the folder.",
    ),
    "not-loaded": Check("Claude Code skips the file.", find=loading.not_loaded, every_kind=True, blocks=True),
    "broken-plugin-agent": Check(
        "A plugin's agent whose frontmatter doesn't parse loads with every tool.",
        find=loading.broken_plugin_agent,
        fix="Start the file with `name` and `description` between two `---` lines, and indent a long value.",
        blocks=True,
    ),
    "frontmatter-cut": Check("A `---` inside the frontmatter ends it early.", find=loading.cut_short),
    "no-usable-tool": Check("Nothing in `tools` resolves, so the launch is refused.", find=tools.no_usable_tool),
    "unknown-tool": Check("A name in a list of tools that Claude Code doesn't know.", find=tools.unknown_tool),
    "removed-tool": Check(
        "A listed tool that a subagent never gets.",
        ("tools.removed", "tools.removed_conditionally"),
        tools.removed_tool,
    ),
    "background-tool": Check(
        "A listed tool that is lost in the background.",
        ("background.tools", "background.mcp_tools"),
        tools.background_tool,
    ),
    "specifier-removes-tool": Check(
        "A specifier in `disallowedTools` takes away the whole tool.", find=tools.specifier_removes_tool
    ),
    "specifier-ignored": Check("A specifier in `tools` doesn't limit the tool.", find=tools.specifier_ignored),
    "agent-list-ignored": Check("The list in `Agent(…)` is ignored in a subagent.", find=tools.agent_list_ignored),
    "ignored-in-plugin": Check(
        "A field that has no effect in a plugin.", ("frontmatter.ignored_in_plugins",), fields.ignored_in_plugin
    ),
    "unknown-field": Check("A field that Claude Code ignores.", ("frontmatter.fields",), fields.unknown_field),
    "unknown-model": Check("A `model` that is no alias or model id.", ("model.aliases",), fields.unknown_model),
    "unknown-mode": _choice(
        "permissionMode",
        "permissions.modes",
        "is not a permission mode, and has no effect",
        also=f"^(?:{'|'.join(MODE_ALIASES)})$",
    ),
    "unknown-effort": _choice("effort", "frontmatter.effort_levels", "is not an effort level", also=r"^\d+$"),
    "unknown-memory": _choice("memory", "frontmatter.memory_scopes", "is not a memory scope"),
    "bypass-needs-parent": Check(
        "A subagent bypasses permissions only if its parent does.", find=fields.bypass_needs_parent
    ),
    "needs-trust": Check(
        "Hooks and inline MCP servers are skipped until the folder is trusted.",
        ("frontmatter.needs_trust",),
        fields.needs_trust,
    ),
    "asks-user": Check(
        "A subagent is told to ask or wait for the user, which it can't do.",
        ("tools.removed",),
        prompts.asks_user,
        every_kind=True,
    ),
    "nesting-off": Check(
        "The agent delegates, but subagents can't spawn subagents.",
        ("nesting.max_depth",),
        prompts.nesting_off,
        every_kind=True,
    ),
    "nested-result": Check(
        "In a headless session, the result of a subagent's own subagent may not reach it.",
        find=prompts.nested_result,
        every_kind=True,
        fix="Start that subagent from the main conversation. If this agent runs only with `claude -p` or the SDK, "
        "you can instead have it launch with `run_in_background: false`.",
    ),
    "missing-tool": Check(
        "The prompt has the agent use a tool that it won't have.",
        find=prompts.missing_tool,
        every_kind=True,
        fix="Give the agent that tool, or rewrite the step.",
    ),
    "cannot-write": Check(
        "The prompt has the agent save a file, and it has no tool that can write one.",
        find=prompts.cannot_write,
        every_kind=True,
        fix="Give it `Write`, or have it return the text for its caller to save.",
    ),
    "report-file": Check(
        "The prompt has a subagent write a report file, which the release refuses.",
        find=prompts.report_file,
        every_kind=True,
        fix="Have it return its report, or use a name that doesn't start with `report`, `summary`, `findings` or "
        "`analysis`.",
    ),
    "unknown-agent": Check(
        "Work is delegated to an agent that doesn't exist.",
        find=references.unknown_agent,
        every_kind=True,
        fix="Add that agent to `.claude/agents/`, or name one that exists.",
    ),
    "denied-agent": Check(
        "The settings refuse every launch of an agent.",
        find=references.denied_agent,
        every_kind=True,
        fix="Take it out of `permissions.deny`, or use another agent.",
    ),
    "launch-mode": Check(
        "A launch sets a `mode`, which is ignored.",
        ("permissions.modes",),
        references.launch_mode,
        every_kind=True,
        fix="Launch an agent whose own file has the tools or the `permissionMode` that it should have.",
    ),
    "launch-model": Check("A launch's `model` is no alias.", find=references.launch_model, every_kind=True),
    "plugin-agent-name": Check(
        "A plugin launches its own agent by the bare name.", find=plugin_names.bare_agent_name, every_kind=True
    ),
    "plugin-tool-name": Check(
        "A plugin names its own MCP tool without its prefix.", find=plugin_names.bare_tool_name, every_kind=True
    ),
    "plugin-hook-matcher": Check(
        "A hook's matcher misses the plugin's own agent.", find=plugin_names.matcher_misses, every_kind=True
    ),
    "missing-skill": Check(
        "A skill in `skills` doesn't exist.",
        find=references.missing_skill,
        fix="Add the skill to `.claude/skills/`, or take it out of `skills`.",
    ),
    "manual-skill": Check(
        "A skill in `skills` can't be preloaded.",
        find=references.manual_skill,
        fix="Delete `disable-model-invocation` from the skill, or put its text into the agent's prompt.",
    ),
    "too-many-skills": Check(
        "`skills` lists more than are preloaded.",
        find=references.too_many_skills,
        fix="Put the skills that it must start with first. With the `Skill` tool it can load the others.",
    ),
    "unmet-need": Check(
        "Something else that the file counts on fails.",
        find=needs.unmet_need,
        every_kind=True,
        fix="Run `ruledrift explain` on the file.",
    ),
    "untried-need": Check(
        "Something that the file counts on failed on the last recorded release.",
        find=needs.untried_need,
        every_kind=True,
        fix="Add `--measure` to try it.",
    ),
    "duplicate-name": Check(
        "Two files have one name, so only one of them loads.", find=loading.duplicate_name, fix="Rename one."
    ),
}


def run_checks(profiled: ProfiledFile) -> tuple[list[Finding], int]:
    """Return the findings for one file and those that it includes, and how many more were suppressed."""
    if not profiled.is_read:
        return [], 0
    if blocking := blocker(profiled):
        found = [blocking]
    else:
        found = list(_findings(profiled, (name for name, check in CHECKS.items() if not check.blocks)))
    kept = [finding for finding in found if not _is_ignored(profiled.file, finding)]
    kept.sort(key=lambda finding: (finding.path != profiled.file.path, finding.line))
    return kept, len(found) - len(kept)


def blocker(profiled: ProfiledFile) -> Finding | None:
    """Return what stops the file from being read as written."""
    if profiled.file.is_unreadable:
        return next(_findings(profiled, ["unreadable-file"]), None)
    return next(_findings(profiled, (name for name, check in CHECKS.items() if check.blocks)), None)


def _findings(profiled: ProfiledFile, names: Iterable[str]) -> Iterator[Finding]:
    for name in names:
        if CHECKS[name].every_kind or profiled.file.is_agent:
            yield from (_completed(finding, name, profiled) for finding in CHECKS[name].find(profiled))


def _is_ignored(file: Definition, finding: Finding) -> bool:
    return _text_of(finding, file).ignores(finding.check, finding.line) or file.ignores(finding.check, 0)


def _text_of(finding: Finding, file: Definition) -> Definition:
    """Return the file that the finding is in: the checked one, or one that it includes."""
    return next((text for text in file.included if text.path == finding.path), file)


def _completed(finding: Finding, check: str, profiled: ProfiledFile) -> Finding:
    """Return the finding with its check, its file, and the page's passage on its rule."""
    text, fact = _text_of(finding, profiled.file), profiled.rules.rules.get(finding.rule or "")
    evidence = [item for item in fact.evidence if item.url] if fact else []
    naming = (item for item in evidence if finding.subject and finding.subject in (item.quote or ""))
    source = next(naming, next(iter(evidence), None))
    return replace(
        finding,
        check=check,
        path=text.path,
        subject=clip(finding.subject, 200),
        message=printable(clip(finding.message, 500)),
        fix=printable(finding.fix or CHECKS[check].fix),
        url=source.url if source else None,
        quote=clip(quote_naming(source.quote, [finding.subject]), 400) if source and source.quote else None,
        excerpt=printable(finding.excerpt),
        end_column=len("".join(text.lines[finding.line - 1 : finding.line])) + 1,
    )
