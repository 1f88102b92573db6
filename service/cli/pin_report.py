"""The answer about pins that give no two releases to compare, or that there is nothing to judge."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from scrapers.text.phrasing import first_few
from service.answers.questions import Agenda
from service.cli import ci_formats
from service.cli.terminal import VERDICT_STYLES, say
from service.cli.upgrade_report import append_summary, with_code
from storage.records import dumps


def show(agenda: Agenda, layout: str, summary: Path | None) -> None:
    if summary:
        append_summary(summary, _markdown(agenda))
    if layout == "json":
        answer = {"verdict": agenda.verdict, "reason": agenda.reason, "changes": [], "pins": agenda.notices}
        print(dumps(answer | {"not_checked": _not_checked(agenda), "remarks": agenda.remarks}))
    elif layout == "markdown":
        print("\n".join(_markdown(agenda)))
    else:
        if layout == "github":
            for command in ci_formats.annotations_of_pins(agenda.notices):
                print(command)
        _show_text(agenda)


def _show_text(agenda: Agenda) -> None:
    if agenda.verdict:
        say((agenda.verdict.upper(), VERDICT_STYLES[agenda.verdict]), ". ", agenda.reason)
        say()
    else:
        say(agenda.reason)
    for notice in agenda.notices:
        say(f"{notice.path}:{notice.line} {notice.reason}", indent=2)
        if notice.remedy:
            say((f"What to do: {notice.remedy}", "dim"), indent=4)
    if agenda.notices:
        say()
    for line in _closing(agenda):
        say((line, "dim"))


def _markdown(agenda: Agenda) -> Iterator[str]:
    if agenda.verdict:
        yield from (f"## Claude Code's pins: {agenda.verdict.upper()}", "")
    yield from (with_code(agenda.reason), "")
    for notice in agenda.notices:
        yield f"- {with_code(f'{notice.path}:{notice.line} {notice.reason}')}"
        if notice.remedy:
            yield f"  - What to do: {with_code(notice.remedy)}"
    yield from (line for text in _closing(agenda) for line in ("", with_code(text)))


def _closing(agenda: Agenda) -> list[str]:
    return [*agenda.remarks, *(f"Not checked: {what}." for what in _not_checked(agenda))]


def _not_checked(agenda: Agenda) -> list[str]:
    return [f"the agents that are defined in code, in {first_few(agenda.code_files, 3)}"] if agenda.code_files else []
