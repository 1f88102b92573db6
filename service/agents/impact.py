"""What a move does to a project, and its summary. `assessment.py` works it out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from scrapers.facts import Witness
from scrapers.rules import RULES
from scrapers.text.phrasing import counted, first_few
from service.agents.finding import Finding
from service.agents.hit import Hit
from service.agents.move import Untried
from service.text.printable import printable
from storage.changes import Change
from storage.records import INTERNAL

MAX_NAMED = 5
SENTENCES = "sentences"


@dataclass(frozen=True)
class Impact:
    """What a move does to a project."""

    summary: str
    checked: int = 0
    affected_count: int = 0
    affected: list[str] = field(default_factory=list)
    # What the audit finds on the new release and not on the old. They are shown, and decide nothing.
    findings: list[Finding] = field(default_factory=list)
    # By path: what becomes of the file.
    effects: dict[str, list[str]] = field(default_factory=dict)
    # Rules, or `sentences`.
    not_assessed: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    unreadable: int = 0
    rehearsed: bool = False
    # The settings whose effect only a rehearsal shows, and whatever else was not looked at, in words.
    needs_rehearsal: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    # What the rehearsal went without.
    left_out: list[str] = field(default_factory=list)
    # How many needs the files have, how many were decided on both releases, and what is left.
    needs: int = 0
    tried: int = 0
    untried: list[Untried] = field(default_factory=list)
    # The files that could not be rehearsed as they are written, each with why.
    unrehearsed: list[str] = field(default_factory=list)
    # How many files change in a way that needs no review, as by gaining a tool that gives them no new power.
    harmless_count: int = 0
    # How many files have each effect. Projects may share paths, so `effects` can't tell that for several.
    files_by_effect: Counter[str] = field(default_factory=Counter, metadata=INTERNAL)


def combined(impacts: Sequence[Impact], changes: Sequence[Change]) -> Impact:
    """Make one impact of those on several projects."""
    if len(impacts) == 1:
        return impacts[0]

    def each_once(name: str) -> list[Any]:
        return list(dict.fromkeys(item for one in impacts for item in getattr(one, name)))

    whole = Impact(
        summary="",
        checked=sum(one.checked for one in impacts),
        affected_count=sum(one.affected_count for one in impacts),
        affected=[path for one in impacts for path in one.affected],
        findings=[finding for one in impacts for finding in one.findings],
        effects={path: own for one in impacts for path, own in one.effects.items()},
        not_assessed=each_once("not_assessed"),
        hits=[hit for one in impacts for hit in one.hits],
        unreadable=sum(one.unreadable for one in impacts),
        rehearsed=bool(impacts) and all(one.rehearsed for one in impacts),
        needs_rehearsal=each_once("needs_rehearsal"),
        not_checked=each_once("not_checked"),
        left_out=each_once("left_out"),
        needs=sum(one.needs for one in impacts),
        tried=sum(one.tried for one in impacts),
        untried=each_once("untried"),
        unrehearsed=each_once("unrehearsed"),
        harmless_count=sum(one.harmless_count for one in impacts),
        files_by_effect=sum((one.files_by_effect for one in impacts), Counter()),
    )
    return with_summary(whole, changes, [])


def with_summary(found: Impact, changes: Sequence[Change], remarks: list[str]) -> Impact:
    """Return the impact with its summary, which never says that none is affected by what was not looked at."""
    changed = {change.rule for change in changes}
    doubts = [name for name in found.not_assessed if name in changed or name == SENTENCES]
    parts = _who_is_affected(found, changes, doubts)
    if doubts:
        left = first_few([RULES[name].title.lower() if name in RULES else "edited sentences" for name in doubts], 3)
        parts.append(f"The effect on your agents is not assessed for {left}.")
    if untold := len(found.not_assessed) - len(doubts):
        parts.append(f"{counted(untold, 'rule')} could not be compared.")
    if found.unreadable:
        parts.append(f"{counted(found.unreadable, 'file')} could not be read.")
    if found.needs_rehearsal:
        parts.append(f"Models are not predicted with {first_few(found.needs_rehearsal, 3)}.")
    return replace(found, summary=printable(" ".join([*parts, *remarks])))


def _who_is_affected(found: Impact, changes: Sequence[Change], doubts: list[str]) -> list[str]:
    agents = f"your {counted(found.checked, 'agent')}"
    if found.affected:
        names = [short_name(path) for path in found.affected]
        count = f"{len(names)} of {agents}" if len(names) <= found.checked else counted(len(names), "file")
        ways = found.files_by_effect.most_common(3)
        each = [f"{'One' if number == 1 else f'Each of {number}'} {effect}." for effect, number in ways]
        return [f"Affects {count}: {first_few(names, MAX_NAMED)}.", *each]
    if not found.checked:
        return ["No agents were found to check."]
    has_sentences = any(change.rule is None and change.witness is Witness.PAGE for change in changes)
    if not (doubts or has_sentences):
        return [f"Affects none of {agents}."]
    if any(change.rule and change.rule not in doubts for change in changes):
        return [f"The {'other changes' if doubts else 'changes'} of rules affect none of {agents}."]
    return []


def short_name(path: str) -> str:
    own = PurePosixPath(path)
    return f"{own.parent.name}/{own.name}" if own.name == "SKILL.md" else own.name
