"""An upgrade's verdict for people, in the terminal or as Markdown: the files to change first, then the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.facts import Witness
from scrapers.text.phrasing import clip, counted, first_few, series
from service.agents.hit import Hit
from service.agents.impact import Impact
from service.agents.terms import Aspect
from service.answers.verdict import DiffAnswer
from service.cli.terminal import VERDICT_STYLES, level, say
from service.text.printable import as_markdown, for_logs
from service.text.wording import came_and_went_line, worded
from storage.changes import Change
from storage.standings import Verdict

# Without --all, so that a month of releases fits a screen.
_MOST_PLACES = 4
_MOST_ON_OWN_LINES = 3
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


@dataclass(frozen=True)
class _Line:
    text: str
    key: str | None = None
    label: str = ""
    details: list[str] = field(default_factory=list)
    # Whether its details are the point, and not to be dimmed.
    is_about_files: bool = False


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
                say((detail, "" if row.is_about_files else "dim"), indent=12 if row.label else 4)
    say()
    for line in [*([] if in_full else _left_out(answer)), *_closing(answer)]:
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


def _left_out(answer: DiffAnswer) -> list[str]:
    """Count what a project's short report doesn't show."""
    parts = ((answer.changes, "change"), (answer.notes, "release note"))
    counts = [counted(len(own), noun) for own, noun in parts if own]
    return [f"In all: {series(counts)}; --all shows them."] if answer.agents and counts else []


def _closing(answer: DiffAnswer) -> list[str]:
    """Return the last lines of a report: what to do next, and what was not looked at."""
    lines, agents = [], answer.agents
    if not (answer.changes or answer.notes or answer.verdict is Verdict.CLEAR or (agents and agents.hits)):
        lines.append(answer.nothing_found)
    if answer.unassessed and not agents:
        lines.append("To judge it for your project, add --agents PATH.")
    if answer.verdict is Verdict.BREAKS:
        key = answer.breaking_hits[0].key if agents else answer.unassessed[0].key
        lines.append(
            f"To pass a change that you have reviewed, give its key from the brackets, as in `--accept {key}`, or put "
            "that in `accept` in .ruledrift.toml."
        )
    if answer.verdict is Verdict.UNKNOWN and not (agents and (agents.unreadable or agents.unrehearsed)):
        commands = series([f"`ruledrift measure {release}`" for release in answer.unrecorded])
        other_way = f", or record them with {commands}" if commands else ""
        lines.append(f"Add --measure to run the real releases{other_way}.")
    if agents and agents.harmless_count:
        files = counted(agents.harmless_count, "file")
        lines.append(f"Harmless differences, such as a gained tool that gives no new power, are left out for {files}.")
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
    # The files say what matters to a project. The rest is only counted, in the closing lines.
    shows_rest = in_full or answer.agents is None
    untried = answer.agents.untried if answer.agents and in_full else []
    sections: dict[str, Iterable[_Line]] = {
        "Files to change": _hit_rows(breaking, names_all=True),
        "Files to review": _hit_rows(others, names_all=in_full),
        "To review yourself: ruledrift can't tell whether these touch your files": ()
        if shows_rest
        else _untriable_rows(answer),
        "Not tried": (_Line(f"{need.path}:{need.line} {need.reason}") for need in untried),
        "Changes": _change_rows(changes, answer, in_full) if shows_rest else (),
        "Only on the page, which names no release": _change_rows(undated, answer, in_full) if shows_rest else (),
        "Breaks that came and went, which this upgrade skips": map(
            _Line, map(came_and_went_line, answer.came_and_went)
        ),
        "Perhaps also": _perhaps_rows(answer, in_full),
        "Release notes": _note_rows(answer, in_full) if shows_rest else (),
    }
    return [(name, rows) for name, found in sections.items() if (rows := list(found))]


def _hit_rows(hits: list[Hit], *, names_all: bool) -> Iterator[_Line]:
    """Yield one row for each cause, with its files and what to do under it."""
    by_cause: dict[tuple[str | None, str, bool], list[Hit]] = {}
    for hit in hits:
        by_cause.setdefault((hit.key, hit.cause, hit.accepted), []).append(hit)
    for (key, cause, is_accepted), own in by_cause.items():
        by_advice: dict[str, dict[str, list[Hit]]] = {}
        for hit in own:
            by_advice.setdefault(hit.advice, {}).setdefault(hit.effect, []).append(hit)
        lines = []
        for advice, by_effect in by_advice.items():
            lines += [line for alike in by_effect.values() for line in _places(alike, names_all=names_all)]
            if advice and not is_accepted:
                lines.append(f"What to do: {advice}")
        heading = cause or "No recorded change explains this"
        yield _Line(f"{heading} (accepted)" if is_accepted else heading, key, details=lines, is_about_files=True)


def _places(hits: list[Hit], *, names_all: bool) -> list[str]:
    """Say where some hits are that have one effect."""
    places, effect = [f"{hit.path}:{hit.line}" for hit in hits], hits[0].effect
    if len(places) <= _MOST_ON_OWN_LINES:
        return [f"{place} {effect}" for place in places]
    shown = first_few(places, len(places) if names_all else _MOST_PLACES)
    if not names_all and places[_MOST_PLACES:]:
        shown += " (--all names them)"
    return [f"Each of these {len(places)} {effect}: {shown}"]


def _untriable_rows(answer: DiffAnswer) -> Iterator[_Line]:
    for change in answer.untriable_changes:
        yield _Line(change.summary, change.key, details=worded(change).cases_and_advice())
    for note in answer.untriable_notes:
        yield _Line(f"Release note: {clip(note.text, 2 * _MOST_CHARACTERS)}", note.key)


def _perhaps_rows(answer: DiffAnswer, in_full: bool) -> Iterator[_Line]:
    for (earlier, later), changes in answer.perhaps_by_recordings.items():
        count = counted(len(changes), "change")
        opening = f"{count} between the recordings of v{earlier} and v{later}, which may have come in this range"
        if in_full:
            yield _Line(f"{opening}:", details=[change.summary for change in changes])
        else:
            yield _Line(f"{opening}; --all shows them.")


def _change_rows(changes: list[Change], answer: DiffAnswer, in_full: bool) -> Iterator[_Line]:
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
    if change.rule is None and change.is_material and not change.notes:
        details += map(_cut, replace(words, advice="", cases=()).lines()[:2])
    if change in answer.unassessed:
        details += words.cases_and_advice()
    needs_source = change.witness is Witness.PAGE or not change.claude_code_version
    return _Line(
        f"{words.headline} ({words.source})" if needs_source else words.headline,
        change.key,
        "accepted" if answer.is_accepted(change.key) else change.severity,
        words.lines(most_cases=len(words.cases)) if in_full else details,
    )


def _note_rows(answer: DiffAnswer, in_full: bool) -> Iterator[_Line]:
    notes = answer.lone_notes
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
