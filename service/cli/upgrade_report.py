"""An upgrade's verdict for people, in the terminal or as Markdown: the files to change first, then the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Witness
from scrapers.text.phrasing import clip, counted, first_few, series
from service.agents.hit import Hit
from service.agents.impact import Impact
from service.agents.profile.types import Aspect
from service.answers.verdict import DiffAnswer, Verdict
from service.cli.terminal import level, say
from service.text.printable import as_markdown, for_logs
from service.text.wording import worded
from storage.changes import Change

# Without --all, so that a month of releases fits a screen.
_MOST_PLACES = 4
_MOST_CHANGES = 4
_MOST_NOTES = 5
_MOST_CHARACTERS = 150
_UNTRIED = {
    Aspect.LOADS: ("file's loading", "files' loading"),
    Aspect.MODEL: ("model", "models"),
    Aspect.EFFORT: ("effort", "efforts"),
    Aspect.TOOLS: ("tool", "tools"),
    Aspect.PLACE: ("wait for a result", "waits for a result"),
    Aspect.CALLS: ("call", "calls"),
    Aspect.CONTEXT: ("skill or CLAUDE.md", "skills or CLAUDE.md"),
    Aspect.HOOKS: ("hook's script", "hooks' scripts"),
    Aspect.PERSON: ("question to the user", "questions to the user"),
}
VERDICT_STYLES = {
    Verdict.BREAKS: "bold red",
    Verdict.UNKNOWN: "bold yellow",
    Verdict.REVIEW: "bold yellow",
    Verdict.CLEAR: "bold green",
}


@dataclass(frozen=True)
class _Line:
    text: str
    key: str | None = None
    label: str = ""
    details: list[str] = field(default_factory=list)


def show(answer: DiffAnswer, origin: str, *, in_full: bool) -> None:
    """Print the verdict. `origin` says where its first release comes from, if from a pin."""
    say((_title(answer), VERDICT_STYLES[answer.verdict] if answer.verdict else "bold"), ". ", _opening(answer, origin))
    for name, rows in _sections(answer, in_full):
        say()
        say((name, "bold"))
        for row in rows:
            label = level(row.label, 10) if row.label else ""
            say(label, row.text, (f"  [{row.key}]" if row.key else "", "dim"), indent=2)
            for detail in row.details:
                say((detail, "dim"), indent=12 if row.label else 4)
    say()
    for line in _closing(answer):
        say((line, "dim"))


def markdown(answer: DiffAnswer, origin: str) -> Iterator[str]:
    yield from (f"## Claude Code upgrade: {with_code(_title(answer))}", "", with_code(_opening(answer, origin)))
    for name, rows in _sections(answer, in_full=True):
        lesser = [row for row in rows if row.label == "info"]
        yield from ("", f"### {name}", "")
        yield from (line for row in rows if row not in lesser for line in _bullet(row))
        if lesser:
            yield from ("", f"<details><summary>{counted(len(lesser), 'rewording')}</summary>", "")
            yield from (*(line for row in lesser for line in _bullet(row)), "", "</details>")
    yield from (line for text in _closing(answer) for line in ("", with_code(text)))


def append_summary(path: Path, lines: Iterable[str]) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n\n")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def _title(answer: DiffAnswer) -> str:
    old, new = (f"v{basis.release}" if basis.release else basis.asked for basis in (answer.old, answer.new))
    return f"{answer.verdict.upper()}: {old} → {new}" if answer.verdict else f"{old} → {new}"


def _opening(answer: DiffAnswer, origin: str) -> str:
    return f"{answer.reason} From {origin}." if origin else answer.reason


def _closing(answer: DiffAnswer) -> list[str]:
    """Return the last lines of a report: what to do next, and what was not looked at."""
    lines, agents = [], answer.agents
    if not (answer.changes or answer.notes or answer.verdict is Verdict.CLEAR or (agents and agents.hits)):
        lines.append(answer.nothing_found)
    if answer.unassessed and not agents:
        lines.append("To judge it for your project, add --agents PATH.")
    if answer.verdict is Verdict.BREAKS:
        lines.append(
            "To pass a change that you have reviewed, put its key in `accept` in .ruledrift.toml, or add --accept KEY."
        )
    if answer.verdict is Verdict.UNKNOWN and not (agents and (agents.unreadable or agents.unrehearsed)):
        commands = series([f"`ruledrift measure {release}`" for release in answer.unrecorded])
        other_way = f", or record them with {commands}" if commands else ""
        lines.append(f"Add --measure to run the real releases{other_way}.")
    lines += [*answer.remarks, *answer.warnings]
    if agents and agents.untried:
        lines.append(_not_tried(agents))
    if agents and agents.left_out:
        lines.append(f"Left out of the rehearsal: {'; '.join(agents.left_out)}.")
    if answer.not_checked:
        lines.append(f"Not checked: {'; '.join(answer.not_checked)}.")
    return lines


def _not_tried(agents: Impact) -> str:
    """Say in one line what was not tried, and how to try it."""
    kinds = Counter(need.kind for need in agents.untried)
    what = series([counted(number, *_UNTRIED[kind]) for kind, number in kinds.most_common()])
    if not agents.rehearsed and agents.tried < agents.needs:
        return f"Not tried: {what}. --measure tries more, on the real releases; --all says why."
    return f"Not tried: {what}. --all says why; to try them, run the project on the new release."


def _sections(answer: DiffAnswer, in_full: bool) -> list[tuple[str, list[_Line]]]:
    breaking, undated = answer.breaking_hits, answer.undated
    others = [hit for hit in answer.agents.hits if hit.accepted or not hit.breaks] if answer.agents else []
    changes = [change for change in answer.changes if change not in undated]
    untried = answer.agents.untried if answer.agents and in_full else []
    sections: dict[str, Iterable[_Line]] = {
        "Files to change": _hit_rows(breaking, in_full, with_advice=True),
        "Files to review": _hit_rows(others, in_full, with_advice=in_full),
        "Not tried": (_Line(f"{need.path}:{need.line} {need.reason}") for need in untried),
        "Changes": _change_rows(changes, answer, in_full),
        "Only on the page, which names no release": _change_rows(undated, answer, in_full),
        "Release notes": _note_rows(answer, in_full),
    }
    return [(name, rows) for name, found in sections.items() if (rows := list(found))]


def _hit_rows(hits: list[Hit], in_full: bool, *, with_advice: bool) -> Iterator[_Line]:
    """Yield one row for each cause, with its files under it."""
    by_cause: dict[tuple[str | None, bool], dict[str, list[Hit]]] = {}
    for hit in hits:
        by_cause.setdefault((hit.key, hit.accepted), {}).setdefault(hit.effect, []).append(hit)
    for (key, is_accepted), by_effect in by_cause.items():
        lines = []
        for effect, alike in by_effect.items():
            first, *others = (f"{hit.path}:{hit.line}" for hit in alike)
            lines.append(f"{first} {effect}")
            if others:
                lines.append(f"Also {first_few(others, len(others) if in_full else _MOST_PLACES)}")
        if with_advice:
            advice = dict.fromkeys(alike[0].advice for alike in by_effect.values() if alike[0].advice)
            lines += [f"What to do: {words}" for words in advice]
        yield _Line(f"{lines[0]} (accepted)" if is_accepted else lines[0], key, details=lines[1:])


def _change_rows(changes: list[Change], answer: DiffAnswer, in_full: bool) -> Iterator[_Line]:
    if answer.agents and not in_full:
        # The files say what matters to a project. The rest is counted.
        if changes:
            yield _Line(f"{counted(len(changes), 'change')} in all; --all shows them.")
        return
    shows_all = in_full or len(changes) <= _MOST_CHANGES
    for change in changes:
        if shows_all or change.is_material:
            yield _change_row(change, answer, in_full)
    lesser = sum(not change.is_material for change in changes)
    if lesser and not shows_all:
        yield _Line(f"{counted(lesser, 'rewording')} of descriptions and shared text; --all shows them.", label="info")


def _change_row(change: Change, answer: DiffAnswer, in_full: bool) -> _Line:
    words = worded(change)
    details = [_cut(f"Release note: “{note}”") for note in change.notes[:1]]
    if change in answer.unassessed and words.advice:
        details.append(f"What to do: {words.advice}")
    if change.rule is None and change.is_material and not change.notes:
        details += map(_cut, words.lines()[:2])
    needs_source = change.witness is Witness.PAGE or not change.claude_code_version
    return _Line(
        f"{words.headline} ({words.source})" if needs_source else words.headline,
        change.key,
        "accepted" if answer.is_accepted(change.key) else change.severity,
        words.lines() if in_full else details,
    )


def _note_rows(answer: DiffAnswer, in_full: bool) -> Iterator[_Line]:
    # With a project, the change that a note explains is not shown.
    notes = answer.notes if answer.agents and not in_full else answer.lone_notes
    shown = notes if in_full else notes[:_MOST_NOTES]
    for note in shown:
        label = "accepted" if answer.is_accepted(note.key) else ""
        yield _Line(note.text if in_full else _cut(note.text), note.key, label)
    if len(shown) < len(notes):
        yield _Line(f"{len(notes) - len(shown)} more; --all shows them.")


def _cut(text: str) -> str:
    return clip(text, _MOST_CHARACTERS)


def _bullet(row: _Line) -> list[str]:
    label = f"**{row.label}** " if row.label else ""
    key = f" (`{row.key}`)" if row.key else ""
    return [f"- {label}{with_code(row.text)}{key}", *(f"  - {with_code(detail)}" for detail in row.details)]


def with_code(text: str) -> str:
    """Escape text for Markdown. Code stays code, in which nothing is markup."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return "".join(f"`{for_logs(part)}`" if index % 2 else as_markdown(part) for index, part in enumerate(parts))
