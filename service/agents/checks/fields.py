"""The checks on the other fields of the frontmatter."""

import re
from collections.abc import Callable, Iterator

from scrapers.errors import closest
from scrapers.release.scenarios import ALIASES, MODEL_IDS
from scrapers.rules.rule import members
from scrapers.text.patterns import NEVER, has
from scrapers.text.phrasing import clip
from service.agents.checks import mends
from service.agents.files.paths import user_home
from service.agents.finding import Finding, Level
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import BYPASS
from service.agents.reliance import CallKind, covers
from service.agents.terms import RENAMED

_MAX_FIELDS = 200
# By a key without its case and its dashes: the field that is meant, and what follows from its being ignored.
_MISTAKEN_FIELDS = {
    "allowedtools": ("tools", ", so the agent gets every tool"),
    "tools": ("tools", ", so the agent gets every tool"),
    "disallowedtools": ("disallowedTools", ", so the agent keeps those tools"),
}
_WELL_FORMED_ID = r"claude-(?:(?:FAMILY)-\d(?:-\d\d?)?|\d(?:-\d)?-(?:FAMILY))(?:-\d{8}|-latest)?(?:@\d{8}|-v\d.*)?"


def ignored_in_plugin(profiled: ProfiledFile) -> Iterator[Finding]:
    rule, file = "frontmatter.ignored_in_plugins", profiled.file
    if not file.location.plugin:
        return
    for key in members(profiled.rules.value(rule)):
        if field := file.fields.get(key):
            fix = "Delete it, or move the agent to `.claude/agents/`."
            level = Level.WARNING if field.is_set and field.text != "default" else Level.NOTE
            yield Finding(field.line, key, f"`{key}` is ignored in a plugin.", fix, rule, level)


def unknown_field(profiled: ProfiledFile) -> Iterator[Finding]:
    rule, fields = "frontmatter.fields", profiled.file.fields
    known = members(profiled.rules.value(rule))
    if not known:
        return
    for key, field in list(fields.items())[:_MAX_FIELDS]:
        if key in known:
            continue
        meant, effect = _MISTAKEN_FIELDS.get(_bare(key)) or (closest(key, known), "")
        message = f"`{clip(key, 60)}` is not a field and is ignored"
        if meant is None or meant not in known or meant in fields:
            yield Finding(field.line, key, f"{message}.", "Delete it, or move it into the prompt.", rule, Level.NOTE)
        else:
            edits = mends.edits_of_key(profiled.file, key, meant) if _can_rename(profiled, key, meant) else ()
            would_follow = mends.what_would_follow(profiled, mends.with_key_renamed(profiled.file, key, meant))
            fix = f"Did you mean `{meant}`?{would_follow}"
            yield Finding(field.line, key, f"{message}{effect}.", fix, rule, edits=edits)


def _bare(key: str) -> str:
    return re.sub(r"[-_]", "", key.lower())


def _can_rename(profiled: ProfiledFile, key: str, meant: str) -> bool:
    """Whether renaming a list of tools gives the agent what it asks for, and leaves it each tool that it names."""
    file, reliance = profiled.file, profiled.reliance
    entries = file.entries(key)
    names = {RENAMED.get(entry.name, entry.name) for entry in entries}
    rivals = [other for other in file.fields if _MISTAKEN_FIELDS.get(_bare(other), ("",))[0] == meant]
    if rivals != [key] or not names or not all(map(profiled.knowledge.is_tool, names)):
        return False
    if meant == "disallowedTools":
        # There a specifier would take away the whole tool.
        is_any_needed = any(covers(names, tool) for tool in reliance.needed_tools)
        if is_any_needed or any(entry.specifier for entry in entries):
            return False
        return mends.moves_only(names, profiled, mends.with_key_renamed(file, key, meant))
    if not any(profiled.profile.has(name) for name in names):
        return False
    needed = set(reliance.needed_tools)
    needed |= {tool for _, tools in reliance.tool_uses for tool in tools}
    needed |= set(re.findall(r"mcp__[\w-]+", "\n".join(file.body)))
    kinds = {call.kind for call in reliance.calls} | {kind for kind, _ in reliance.loose_calls}
    if reliance.runs_commands or CallKind.COMMAND in kinds:
        needed.add("Bash")
    if reliance.saved_files or reliance.report_files or (CallKind.WRITE in kinds and "Edit" not in names):
        needed.add("Write")
    return all(covers(names, tool) for tool in needed)


def one_of(key: str, rule: str, otherwise: str, *, also: str = NEVER) -> Callable[[ProfiledFile], Iterator[Finding]]:
    """Return a check that the field's value is among the rule's, or matches `also`."""

    def find(profiled: ProfiledFile) -> Iterator[Finding]:
        value, options = profiled.profile.frontmatter.get(key, ""), members(profiled.rules.value(rule))
        if not (value and options) or value in options or has(also, value):
            return
        fix = f"Use one of {', '.join(options)}."
        if meant := _option_meant(value, options):
            corrected = mends.with_value(profiled.file, key, meant)
            fix = f"Did you mean `{meant}`?{mends.what_would_follow(profiled, corrected)}"
        yield Finding(profiled.file.line_of(key), value, f"`{clip(value, 60)}` {otherwise}.", fix, rule)

    return find


def _option_meant(value: str, options: list[str]) -> str | None:
    return closest(value, options) or next((name for name in options if name in value.lower()), None)


def unknown_model(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find a `model` that is no alias, and no id that Claude Code knows or that has the usual form."""
    rule, written = "model.aliases", profiled.profile.frontmatter.get("model", "")
    name, aliases = written.partition("[")[0], members(profiled.rules.value(rule))
    if not (name and aliases) or name.lower() in {*aliases, "inherit"} or has(r"anthropic[./]|^arn:", name):
        return
    if name.startswith("claude"):
        known = sorted({*profiled.knowledge.known_models, *MODEL_IDS})
        # An id of the usual form may be a model that is newer than all we know.
        if name in known or re.fullmatch(_WELL_FORMED_ID.replace("FAMILY", "|".join({*aliases, *ALIASES})), name):
            return
        meant = closest(name, known)
        if meant is None and name.startswith("claude-"):
            return
    else:
        meant = _option_meant(name, aliases)
    message = f"`{clip(written, 60)}` is no alias or model id, and is sent to the API as written."
    fix = f"Did you mean `{meant}`?" if meant else f"Use one of {', '.join(aliases)}."
    yield Finding(profiled.file.line_of("model"), written, message, fix, rule)


def bypass_needs_parent(profiled: ProfiledFile) -> Iterator[Finding]:
    if since := profiled.profile.bypass_refused_since:
        scenario = f"default-{BYPASS}"
        message = f"In Claude Code {since}, a subagent bypasses permissions only if its parent does."
        fix = "Allow the edits and commands that it needs in `permissions.allow`, and delete `permissionMode`."
        yield Finding(
            profiled.file.line_of("permissionMode"), BYPASS, message, fix, "permissions.modes", scenario=scenario
        )


def needs_trust(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find the hooks and servers that the file itself defines. A server that it merely names needs no trust."""
    rule, file = "frontmatter.needs_trust", profiled.file
    keys = [key for key in members(profiled.rules.value(rule)) if key in file.fields and file.fields[key].has_mapping]
    if not keys or file.location.plugin or file.location.scope.absolute().is_relative_to(user_home()):
        return
    for key in keys:
        message = f"What `{key}` defines is skipped until the folder is trusted, and `-p` doesn't count as trusted."
        fix = "Accept the trust dialog in this folder. In CI, or for a guard, define it in the settings instead."
        yield Finding(file.line_of(key), key, message, fix, rule, Level.NOTE)
