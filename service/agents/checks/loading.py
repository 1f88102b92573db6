"""The checks on whether Claude Code reads the file as it is written."""

from collections.abc import Iterator

from service.agents.checks.fault import Fault
from service.agents.checks.finding import Edit, Level
from service.agents.files.definition import AGENT_FIELDS, Definition, Flaw
from service.agents.files.paths import absolute, shown
from service.agents.profile.subject import Subject
from service.agents.profile.types import Hindrance, Obstacle

BYTE_ORDER_MARK = "\ufeff"


def unreadable(subject: Subject) -> Iterator[Fault]:
    file = subject.file
    if file.problem and file.is_unreadable:
        yield Fault(1, "", f"Not audited: {file.problem.cause}.")
    if encoding := file.wide_encoding:
        message = f"The file is saved as {encoding}, which Claude Code may not read."
        yield Fault(1, encoding, message, "Save it as UTF-8.")


def not_loaded(subject: Subject) -> Iterator[Fault]:
    file, obstacle = subject.file, subject.profile.obstacle
    if obstacle and obstacle.hindrance is Hindrance.SKIPPED:
        release = f"Claude Code {obstacle.since}".strip()
        yield Fault(
            obstacle.line,
            obstacle.subject,
            f"{release} skips this file: {obstacle.cause}.",
            obstacle.fix,
            obstacle.rule,
            _level_of_skipping(file, obstacle),
            scenario=obstacle.scenario,
            edits=_edits_to_load(file, obstacle),
        )


def broken_plugin_agent(subject: Subject) -> Iterator[Fault]:
    file = subject.file
    if file.file.plugin and file.problem:
        message = f"This plugin agent loads with every tool, because {file.problem.cause}."
        yield Fault(file.problem.line, "", message, level=_level_of_unparsed(file))


def cut_short(subject: Subject) -> Iterator[Fault]:
    if line := subject.file.cut_on_line:
        message = "Claude Code ends the frontmatter at this `---`, and reads what follows as the prompt."
        yield Fault(line, "---", message, "Write it without three hyphens in a row.")


def duplicate_name(subject: Subject) -> Iterator[Fault]:
    """Find each but the first of the files with one name; or the audited one, if the first is not audited."""
    file, inventory = subject.file, subject.inventory
    first = min(inventory.twins(file), key=inventory.is_audited, default=file)
    if first is not file and absolute(first.file.path) != absolute(file.file.path):
        message = f"{shown(first.file.path)} has the same name, and only one of them loads."
        yield Fault(file.line_of("name"), file.name, message)


def _level_of_skipping(file: Definition, obstacle: Obstacle) -> Level:
    if file.problem and not file.file.is_undeclared:
        return _level_of_unparsed(file)
    if file.file.is_undeclared:
        return Level.WARNING
    if obstacle.rule and obstacle.subject == "name":
        # Claude Code takes a file with no name for documentation, which it may well be.
        return Level.WARNING if file.fields.keys() & AGENT_FIELDS else Level.NOTE
    return Level.ERROR


def _level_of_unparsed(file: Definition) -> Level:
    is_meant = file.problem is not None and file.problem.flaw is Flaw.BAD_FRONTMATTER and file.has_name_line
    return Level.ERROR if is_meant else Level.NOTE


def _edits_to_load(file: Definition, obstacle: Obstacle) -> tuple[Edit, ...]:
    if obstacle.scenario == "bom":
        return (Edit(1, BYTE_ORDER_MARK, ""),)
    written = file.lines[obstacle.line - 1].partition("#")[0].strip()
    if obstacle.scenario == "hooks-list" and written.replace(" ", "") == "hooks:[]":
        return (Edit(obstacle.line, written, ""),)
    return ()
