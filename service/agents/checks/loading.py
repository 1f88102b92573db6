"""The checks on whether Claude Code reads the file as it is written."""

from collections.abc import Iterator

from service.agents.files.definition import AGENT_FIELDS, Definition, Flaw
from service.agents.files.paths import absolute, shown
from service.agents.finding import Edit, Finding, Level
from service.agents.needs.loads import Loads
from service.agents.needs.need import judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import LoadFailure, LoadFailureKind


def unreadable(profiled: ProfiledFile) -> Iterator[Finding]:
    file = profiled.file
    if file.problem and file.is_unreadable:
        yield Finding(1, "", f"Not audited: {file.problem.cause}.")
    if encoding := file.wide_encoding:
        message = f"The file is saved as {encoding}, which Claude Code may not read."
        yield Finding(1, encoding, message, "Save it as UTF-8.")


def not_loaded(profiled: ProfiledFile) -> Iterator[Finding]:
    file, failure = profiled.file, profiled.profile.load_failure
    if failure and failure.kind is LoadFailureKind.SKIPPED and judge(Loads(1), profiled.profile).fails:
        release = f"Claude Code {failure.since}".strip()
        yield Finding(
            failure.line,
            failure.subject,
            f"{release} skips this file: {failure.cause}.",
            failure.fix,
            failure.rule,
            _level_of_skipping(file, failure),
            scenario=failure.scenario,
            edits=_edits_to_load(file, failure),
        )


def broken_plugin_agent(profiled: ProfiledFile) -> Iterator[Finding]:
    file = profiled.file
    if file.location.plugin and file.problem:
        message = f"This plugin agent loads with every tool, because {file.problem.cause}."
        yield Finding(file.problem.line, "", message, level=_level_of_unparsed(file))


def cut_short(profiled: ProfiledFile) -> Iterator[Finding]:
    if line := profiled.file.cut_on_line:
        message = "Claude Code ends the frontmatter at this `---`, and reads what follows as the prompt."
        yield Finding(line, "---", message, "Write it without three hyphens in a row.")


def duplicate_name(profiled: ProfiledFile) -> Iterator[Finding]:
    """Find each but the first of the files with one name; or the audited one, if the first is not audited."""
    file, inventory = profiled.file, profiled.inventory
    first = min(inventory.twins(file), key=inventory.is_audited, default=file)
    if first is not file and absolute(first.location.path) != absolute(file.location.path):
        message = f"{shown(first.location.path)} has the same name, and only one of them loads."
        yield Finding(file.line_of("name"), file.name, message)


def _level_of_skipping(file: Definition, failure: LoadFailure) -> Level:
    if file.project.refusal:
        return Level.ERROR
    if file.problem and not file.location.is_undeclared:
        return _level_of_unparsed(file)
    if file.location.is_undeclared:
        return Level.WARNING
    if failure.rule and failure.subject == "name":
        # Claude Code takes a file with no name for documentation, which it may well be.
        return Level.WARNING if file.fields.keys() & AGENT_FIELDS else Level.NOTE
    return Level.ERROR


def _level_of_unparsed(file: Definition) -> Level:
    is_meant = file.problem is not None and file.problem.flaw is Flaw.BAD_FRONTMATTER and file.has_name_line
    return Level.ERROR if is_meant else Level.NOTE


def _edits_to_load(file: Definition, failure: LoadFailure) -> tuple[Edit, ...]:
    written = file.lines[failure.line - 1].partition("#")[0].rstrip()
    if failure.scenario == "hooks-list" and written.replace(" ", "") == "hooks:[]":
        return (Edit(failure.line, written, "", 0),)
    return ()
