"""`diff`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from scrapers.errors import UsageError
from scrapers.release_number import Release
from scrapers.text.phrasing import clip, counted
from service.answers.comparison import Comparison, ReleaseSummary, compare_points, compare_views
from service.answers.questions import Agenda, Question
from service.answers.upgrade import Programs, judge_upgrade
from service.answers.verdict import DiffAnswer, judged, move_of
from service.cli import ci_formats, pin_report, upgrade_report
from service.cli.audit_report import show_findings
from service.cli.common import Points, is_saved_page, program_for, settings_for, warn
from service.cli.diff_questions import agenda_for
from service.cli.history import show_change
from service.cli.terminal import level, say
from service.installation import open_installation
from service.settings import Settings
from storage.changes import Severity
from storage.history.upkeep import save_recording
from storage.records import dumps, to_json
from storage.views.view import View

_MOST_RELEASES = 8


def diff(arguments: Namespace) -> int:
    settings, layout = settings_for(arguments), "json" if arguments.json else arguments.format
    agenda = agenda_for(arguments, settings)
    if agenda.notices or not agenda.questions:
        pin_report.show(agenda, layout, arguments.summary)
    answers = []
    for question, answer in _answers(agenda.questions, settings, arguments):
        _show(replace(answer, remarks=agenda.remarks), question, layout, arguments)
        answers.append(answer)
    for answer, question in zip(answers, agenda.questions, strict=True):
        own = (key for workspace in question.workspaces for key in workspace.settings.accept)
        for key in dict.fromkeys(own):
            # A project keeps the keys of earlier upgrades, so only one of this range's releases is suspect.
            if answer.spans_a_release_of(key) and not any(other.has_key(key) for other in answers):
                warn(f"`accept` has {key}, which passed no change of this comparison")
    for key in arguments.accept:
        if answers and not any(answer.has_key(key) for answer in answers):
            warn(f"--accept {key} passed no change of this comparison")
    return int(bool(arguments.fail_on) and _fails(agenda, answers, Severity(arguments.fail_on)))


def _fails(agenda: Agenda, answers: list[DiffAnswer], minimum: Severity) -> bool:
    return agenda.fails(minimum) or any(answer.fails(minimum) for answer in answers)


def _answers(
    questions: list[Question], settings: Settings, arguments: Namespace
) -> Iterator[tuple[Question, DiffAnswer]]:
    """Yield each question with its answer. Downloads are kept only while their question is being answered."""
    # A saved page remembers the rules of the one before it.
    last_page: View | None = None
    for question in questions:
        with Programs(lambda name: program_for(name, settings, arguments)) as programs:
            asked = _recorded(question, programs, settings) if arguments.measure else question
            with Points(settings) as points:
                comparison = _comparison(points, asked, last_page)
                move = move_of(points.store, comparison) if asked.workspaces else None
            last_page = comparison.new if comparison.new.basis.file else None
            if move is None:
                answer = judged(comparison, accept=arguments.accept)
            else:
                to_rehearse = programs if arguments.measure else None
                answer = judge_upgrade(asked.workspaces, comparison, move, to_rehearse, arguments.accept)
            if sandbox := programs.sandbox:
                warn(sandbox)
        yield asked, answer


def _recorded(question: Question, programs: Programs, settings: Settings) -> Question:
    """Record the releases that have no whole recording, and return the question with both spelled out."""
    names = (question.old, question.new)
    if not all(Release.parse(name) or name.lower() == "latest" for name in names):
        raise UsageError("--measure compares two releases: give version numbers, or dist-tags such as `latest`")
    old, new = (Release.parse(name) or programs.release_of("latest") for name in names)
    with open_installation(settings) as installation:
        for release in (old, new):
            with installation.history() as store:
                if store.releases.is_recorded(release):
                    continue
            program, path = programs.fetched(release)
            found = program.record(path)
            with installation.writing() as store:
                save_recording(store, found)
    return replace(question, old=f"v{old}", new=f"v{new}")


def _comparison(points: Points, question: Question, last_page: View | None) -> Comparison:
    if not (is_saved_page(question.old) or is_saved_page(question.new)):
        return compare_points(points.store, question.old, question.new)
    old, new = last_page or points.view(question.old, statements=True), points.view(question.new, statements=True)
    return compare_views(old, replace(new, snapshot=new.snapshot.following(old.snapshot)) if new.basis.file else new)


def _show(answer: DiffAnswer, question: Question, layout: str, arguments: Namespace) -> None:
    if arguments.summary:
        upgrade_report.append_summary(arguments.summary, upgrade_report.markdown(answer, question.origin))
    if layout == "json":
        note = f"From {question.origin}. {answer.old.note}" if question.origin else answer.old.note
        print(
            dumps(
                {
                    **to_json(replace(answer, old=replace(answer.old, note=note))),
                    "rehearsed": _rehearsed(answer, question),
                }
            )
        )
    elif layout == "markdown":
        print("\n".join(upgrade_report.markdown(answer, question.origin)))
    elif answer.verdict:
        if layout == "github":
            for command in ci_formats.annotations_of_hits(answer.open_hits, question.workspaces):
                print(command)
        upgrade_report.show(answer, question.origin, in_full=arguments.all)
    else:
        _show_between_dates(answer)


def _rehearsed(answer: DiffAnswer, question: Question) -> dict[str, list[str]] | None:
    """Return what differed for each file that was launched on both releases."""
    if not (answer.agents and answer.agents.rehearsed):
        return None
    paths = (file.path for own in question.workspaces for file in own.files if file.is_agent or file.is_forked)
    return {path: [hit.effect for hit in answer.agents.hits if hit.path == path and hit.field] for path in paths}


def _show_between_dates(answer: DiffAnswer) -> None:
    say((f"From {answer.old.asked} to {answer.new.asked}", "bold"))
    for change in answer.changes:
        show_change(change, in_detail=change.is_material)
    if not answer.changes:
        say(answer.nothing_found, indent=2)
    _show_releases(answer.releases)
    say()
    for remark in [*answer.warnings, *(f"Not checked: {what}." for what in answer.not_checked)]:
        say((remark, "yellow"))
    notes = [f"{basis.note}." for basis in (answer.old, answer.new) if basis.note]
    if not (answer.statements_compared or notes):
        notes.append("Only rules are compared: the bundled history has no sentences.")
    for note in filter(None, [*notes, answer.new.freshness or answer.old.freshness]):
        say((note, "dim"))
    if answer.agents:
        say(("By the page alone: " if answer.releases else "", "bold"), (answer.agents.summary, "bold"))
        for path, effects in answer.agents.effects.items():
            say(f"{path} {'; '.join(effects)}", indent=2)
        say()
        show_findings(answer.agents.findings)


def _show_releases(releases: list[ReleaseSummary]) -> None:
    """Name the releases that came out between two dates. Of many, only those that break something get a line."""
    if not releases:
        return
    first, last = releases[0], releases[-1]
    span = f"v{first.release} to v{last.release}" if releases[1:] else f"v{first.release}"
    say()
    say((f"{counted(len(releases), 'release')} came out: {span}", "bold"))
    for found in releases:
        if len(releases) <= _MOST_RELEASES or found.severity is Severity.BREAKING:
            say(level(found.severity or Severity.INFO, 10), f"v{found.release}: {clip(found.line, 200)}", indent=2)
    say((f"For all that they change, run `ruledrift diff {first.follows} {last.release}`.", "dim"), indent=2)
