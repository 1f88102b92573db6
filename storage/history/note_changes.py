"""Picks from a release's notes those that concern delegation, by the names that the other witnesses have."""

from collections.abc import Iterable
from dataclasses import replace

from scrapers.facts import Observation
from scrapers.notes.delegation import Notes, Vocabulary, notes_on_delegation
from scrapers.release_number import Release
from scrapers.rules.rule import members
from storage.change_key import ChangeKey
from storage.changes import Change
from storage.diff import diff
from storage.history.versions import History


def on_delegation(release: Release, lines: Iterable[str], vocabulary: Vocabulary) -> list[Change]:
    """Return, as changes, those of a release's lines that concern delegation."""
    found, key = diff(Notes({}), notes_on_delegation(lines, vocabulary)), ChangeKey.at("notes", release)
    return [replace(change, release=release, claude_code_version=f"v{release}", key=key) for change in found]


def vocabulary_of(store: History) -> Vocabulary:
    """Return the names of tools, fields and aliases that the other witnesses have."""
    witnesses: list[Observation] = [*store.releases.all]
    if latest := store.latest():
        witnesses.append(store.snapshot(latest))

    def named(*keys: str) -> set[str]:
        return {name for witness in witnesses for key in keys for name in members(witness.value(key))}

    tools = named("tools.removed", "tools.removed_conditionally", "tools.default", "background.tools")
    return Vocabulary(tools, named("frontmatter.fields", "frontmatter.ignored_in_plugins"), named("model.aliases"))
