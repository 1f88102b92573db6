"""What a pull request changes in the settings that let it pass, which its reviewer should be told."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.text.phrasing import first_few
from service.agents.files.definition import DIRECTIVE
from service.agents.files.paths import absolute, shown
from service.agents.pins.readers.project_file import audit_table
from service.agents.pins.revisions import Revisions
from service.agents.pins.trees import Tree
from service.settings import parsers
from service.settings.audit import PROJECT_FILE

_KEYS = ("accept", "ignore", "main", "teammates", "sessions", "baseline")
# As `audit --write-baseline` starts one.
_BASELINE = re.compile(r'\s*\{\s*"findings":\s*\[\s*(?:\]|\{\s*"path":[^}]*"check":)')


def changed_waivers(revisions: Revisions, baselines: Collection[Path], accepted: Collection[str]) -> Iterator[str]:
    """Yield a sentence for each. `accepted` has the keys that were given as flags, which a workflow may hold."""
    new_settings = [revisions.after.root / name for name in revisions.untracked if name.endswith(PROJECT_FILE)]
    named = set(map(absolute, baselines))
    for path in (*revisions.changed, *new_settings):
        # What can't be read is told with the pins.
        with suppress(UsageError):
            if path.name == PROJECT_FILE:
                yield from _in_project_file(path, revisions)
            elif path in named or path.suffix.lower() in {".md", ".json", ".yml", ".yaml"}:
                yield from _in_other_file(path, revisions, path in named, accepted)


def _in_project_file(path: Path, revisions: Revisions) -> Iterator[str]:
    before, after = _entries(path, revisions.before), _entries(path, revisions.after)
    for key in _KEYS:
        ways = {"adds": after[key] - before[key], "removes": before[key] - after[key]}
        said = [f"{verb} {_quoted(entries)}" for verb, entries in ways.items() if entries]
        if said:
            yield f"This change also alters `{key}` in {shown(path)}: it {' and '.join(said)}."


def _in_other_file(path: Path, revisions: Revisions, is_baseline: bool, accepted: Collection[str]) -> Iterator[str]:
    old, new = revisions.before.text(path), revisions.after.text(path)
    if old != new and (is_baseline or _BASELINE.match(new)):
        yield f"This change also alters the baseline, {shown(path)}."
    elif path.suffix.lower() == ".md":
        if _count_directives(new) > _count_directives(old):
            yield f"This change also adds a `ruledrift:` comment to {shown(path)}."
    elif keys := {key for key in accepted if key in new and key not in old}:
        yield f"This change also alters `accept` in {shown(path)}: it adds {_quoted(keys)}."


def _count_directives(text: str) -> int:
    return sum(bool(DIRECTIVE.search(line[:2000].rstrip())) for line in text.split("\n"))


def _entries(path: Path, tree: Tree) -> dict[str, set[str]]:
    try:
        table = audit_table(path, tree)
        return {key: set(parsers.texts(table.get(key, ""))) for key in _KEYS}
    except UsageError:
        # Settings that didn't parse let nothing pass.
        return {key: set() for key in _KEYS}


def _quoted(entries: set[str]) -> str:
    return first_few([f"`{entry[:100]}`" for entry in sorted(entries)], 10)
