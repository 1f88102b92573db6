"""Decides which corrections of the frontmatter are certain, and says what would follow from the others.

A correction is first made in the parsed value. The file's profile with it shows what the agent would gain or lose.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from scrapers.release.recording import Result
from scrapers.text.phrasing import series
from service.agents.files.definition import TOOL_ENTRY, Definition
from service.agents.finding import Edit
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Action, Profile
from service.agents.terms import RENAMED

# These bound the work, since the frontmatter is parsed again for each place at which a word stands.
_MAX_ENTRIES = 100
_MAX_PLACES = 10
_ACTIONS = {Action.WRITE: "write files", Action.COMMAND: "run commands"}


def with_value(file: Definition, key: str, *items: str) -> Definition:
    """Return the file as it would be parsed if a field had this value, or these members."""
    return replace(file, fields={**file.fields, key: replace(file.fields[key], items=items)})


def with_entries_renamed(file: Definition, key: str, names: Mapping[str, str]) -> Definition:
    """Return the file as it would be parsed if these entries of a field had other names."""

    def renamed(entry: re.Match[str]) -> str:
        return names.get(entry[1], entry[1]) + (entry[2] or "")

    return with_value(file, key, *(TOOL_ENTRY.sub(renamed, item) for item in file.fields[key].items))


def with_key_renamed(file: Definition, old: str, new: str) -> Definition:
    return replace(file, fields={new if key == old else key: field for key, field in file.fields.items()})


def edits_of_entry(file: Definition, key: str, old: str, new: str) -> tuple[Edit, ...]:
    """Return the edit that renames one entry of a field, and touches no comment and no other word."""
    if len(file.entries(key)) > _MAX_ENTRIES:
        return ()
    return _edits_that_give(with_entries_renamed(file, key, {old: new}), file, key, old, new)


def edits_of_key(file: Definition, old: str, new: str) -> tuple[Edit, ...]:
    return _edits_that_give(with_key_renamed(file, old, new), file, old, old, new)


def is_plain_list(profiled: ProfiledFile, key: str) -> bool:
    """Whether a list of tools has no words of prose, as `never write` is. Those may turn a name's meaning around."""
    tools = {tool.lower() for tool in (*profiled.knowledge.known_tools, *RENAMED)}
    for item in TOOL_ENTRY.sub(r"\1", profiled.file.text(key)).split(","):
        words = item.lower().split()
        if len(words) > 1 and not all(word in tools or word.startswith("mcp__") for word in words):
            return False
    return True


def moves_only(tools: Collection[str], profiled: ProfiledFile, corrected: Definition) -> bool:
    """Whether, once corrected, the agent would gain or lose nothing but these tools, and would still load."""
    named = {RENAMED.get(tool, tool) for tool in tools}
    for before, after in zip(profiled.as_predicted.profiles, profiled.as_if(corrected).profiles, strict=True):
        gained, lost = _tools_added(before, after), _tools_added(after, before)
        if not named.issuperset([*gained, *lost]) or (before.loads and not after.loads):
            return False
    return True


def what_would_follow(profiled: ProfiledFile, corrected: Definition) -> str:
    """Say which powers a correction would move, in a sentence with a space before it. Empty if none is known to."""
    before, after, effects = profiled.as_predicted.profile, profiled.as_if(corrected).profile, []
    if gained := _tools_added(before, after):
        effects.append(f"gain {series([_as_granted(tool, corrected) for tool in gained], 4)}")
    if lost := _tools_added(after, before):
        effects.append(f"lose {series([f'`{tool}`' for tool in lost], 4)}")
    for action, words in _ACTIONS.items():
        may_have_asked = action in before.calls and before.calls[action] is not Result.WORKS
        if may_have_asked and after.calls.get(action) is Result.WORKS:
            effects.append(f"{words} without asking")
    return f" It would then {', and '.join(effects)}." if effects else ""


def _as_granted(tool: str, file: Definition) -> str:
    has_specifier = any(entry.name == tool and entry.specifier for entry in file.entries("tools"))
    return f"`{tool}` (the whole tool)" if has_specifier else f"`{tool}`"


def _tools_added(before: Profile, after: Profile) -> list[str]:
    """Return the tools that the second profile has, or may have, in a place where the first has not."""
    added = []
    for new in after.tools:
        old = before.fate(new.tool)
        places = ((old.foreground, new.foreground), (old.background, new.background))
        if any(was is False and now is not False for was, now in places):
            added.append(new.tool)
    return added


def _edits_that_give(intended: Definition, file: Definition, key: str, old: str, new: str) -> tuple[Edit, ...]:
    """Return the one edit in a field's lines after which the file is parsed as intended, if there is one."""
    for line, column in islice(_places_of(old, file, key), _MAX_PLACES):
        edit = Edit(line, old, new, column)
        if _values_of(file.with_line(line, edit.applied_to(file.lines[line - 1]))) == _values_of(intended):
            return (edit,)
    return ()


def _places_of(word: str, file: Definition, key: str) -> Iterator[tuple[int, int]]:
    field = file.fields[key]
    for number, line in enumerate(file.lines[field.line - 1 : field.last_line], field.line):
        for found in re.finditer(re.escape(word), line):
            yield number, found.start()


def _values_of(file: Definition) -> dict[str, tuple[str, ...]]:
    return {key: field.items for key, field in file.fields.items()}
