"""Predicts whether Claude Code finds a file, and accepts its launch."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from scrapers.release.scenarios import FRONTMATTER_SIZES, SCENARIOS
from scrapers.rules.rule import members
from service.agents.files.definition import Definition, Flaw
from service.agents.files.frontmatter import is_strict_yaml
from service.agents.files.inventory import FORK
from service.agents.files.paths import absolute, shown
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.types import LoadFailure, LoadFailureKind, Reason, ToolCause, ToolFate
from storage.grounds import Case, Column, Ground, Grounds, RulePart

_MAX_NAME = 256
_BY_EVENT = "Delete it, or give the hooks by their event."
_START_RIGHT = "Start the file with `name` and `description` between two `---` lines"
# The scenarios that one field sets apart, by that field's line.
_BY_FIELD = {scenario.fields.splitlines()[-1]: name for name, scenario in SCENARIOS.items() if scenario.telling_field}


class Loading(NamedTuple):
    loads: bool | None
    reason: Reason
    load_failure: LoadFailure | None = None


def _scenarios_like(file: Definition) -> dict[str, str]:
    """Return the scenarios that one of the file's fields sets apart, each with that field."""
    lines = {f"{key}: {field.text}": key for key, field in file.fields.items()}
    return {_BY_FIELD[line]: key for line, key in lines.items() if line in _BY_FIELD and key != "tools"}


def predict_finding(setup: Setup) -> Loading:
    """Predict whether the file is found under its name."""
    file, knowledge = setup.file, setup.knowledge
    if file.problem and file.is_unreadable:
        fix = "Save it as UTF-8 text, mend the link, or move it out of the folder."
        return _hindered(LoadFailure(LoadFailureKind.UNREADABLE, file.problem.cause, fix), loads=None)
    if setup.built_in == FORK:
        is_on = setup.rules.value("forks.on_by_default")
        return Loading(
            None if is_on is None else bool(is_on), Reason("By fork mode", frozenset({RulePart("forks.on_by_default")}))
        )
    if refusal := file.project.refusal:
        cause = f"the whole plugin is refused, because {refusal.cause}"
        return _hindered(LoadFailure(LoadFailureKind.SKIPPED, cause, refusal.fix, 1, "manifest"))
    if setup.is_main and not file.is_agent:
        return Loading(loads=True, reason=Reason("It runs in the main conversation"))
    if file.location.is_undeclared:
        cause = "the plugin declares its `agents`, and that list replaces this folder"
        return _hindered(
            LoadFailure(LoadFailureKind.SKIPPED, cause, "Add it to the list, or delete the list.", 1, "agents")
        )

    oddities = list(_oddities(setup)) if file.is_agent and file.lines and not file.location.plugin else []
    for failure in oddities:
        # With no recording, only what the page requires is known to matter.
        runs = knowledge.runs(failure.scenario or "")
        if runs is False or (runs is None and not failure.since):
            return _hindered(failure)
    grounds = frozenset(ground for failure in oddities for ground in _grounds_of(failure))
    if doubt := _doubt(setup, oddities):
        return Loading(None, Reason(doubt, grounds))
    is_launched = file.is_agent and not setup.is_main
    if is_launched and setup.project.denies_agent(file.name) and not knowledge.runs("denied"):
        cause, fix = "`permissions.deny` in the settings names it", "Take it out of `permissions.deny`."
        line = file.line_of("name")
        return _hindered(LoadFailure(LoadFailureKind.DENIED, cause, fix, line, file.name, scenario="denied"))
    return _among_twins(setup) or Loading(loads=True, reason=Reason("It is found, and its launch is accepted", grounds))


def predict_refusal(setup: Setup, fates: tuple[ToolFate, ...], place: str | None) -> Loading | None:
    """Predict whether the launch is refused for want of tools. None if the agent surely has some."""
    agent, knowledge = setup.agent, setup.knowledge
    if agent.inherits_all_tools or not agent.listed:
        return None
    kept = {fate.kept_in(place) for fate in fates if fate.cause is not ToolCause.NOT_LISTED}
    if True in kept:
        return None
    # A tool that is disallowed whole still counts as found.
    plainly_disallowed = {entry.name for entry in agent.file.entries("disallowedTools") if not entry.specifier}
    if plainly_disallowed.issuperset(agent.listed):
        scenario = "tools-denied"
    else:
        scenario = "tools-denied-in-part" if set(agent.disallowed).issuperset(agent.listed) else "tools-nothing"
    grounds: Grounds = frozenset(RulePart(fate.rule, fate.tool) for fate in fates if fate.rule)
    grounds |= {Case(Column.OUTCOME, scenario)}
    if knowledge.runs(scenario):
        return Loading(loads=True, reason=Reason("It is launched, though it may have no tool", grounds))
    if None in kept:
        return Loading(None, Reason("It is refused unless the session has a tool that it lists", grounds))
    cause, fix = "nothing in `tools` is a tool that it can get", "List a tool that it can get, or delete `tools`."
    failure = LoadFailure(LoadFailureKind.NO_TOOLS, cause, fix, agent.file.line_of("tools"), scenario=scenario)
    return Loading(loads=False, reason=Reason(f"Its launch is refused: {cause}", grounds), load_failure=failure)


def _hindered(failure: LoadFailure, *, loads: bool | None = False) -> Loading:
    return Loading(loads, Reason(failure.cause[0].upper() + failure.cause[1:], _grounds_of(failure)), failure)


def _grounds_of(failure: LoadFailure) -> Grounds:
    grounds: set[Ground] = set()
    if failure.scenario:
        grounds.add(Case(Column.OUTCOME, failure.scenario))
    if failure.rule:
        grounds.add(RulePart(failure.rule, failure.subject))
    return frozenset(grounds)


def _doubt(setup: Setup, oddities: list[LoadFailure]) -> str | None:
    """Say why it can't be told whether a file loads that nothing is known to stop."""
    file, knowledge = setup.file, setup.knowledge
    if any(knowledge.runs(failure.scenario or "") is None for failure in oddities):
        return "No recording shows what this release does with such a file"
    if file.problem and file.is_agent and not file.location.plugin:
        return "This release reads frontmatter that doesn't parse, in a way of its own"
    is_large = _frontmatter_size(file) > min(FRONTMATTER_SIZES.values())
    if is_large and not knowledge.runs(max(FRONTMATTER_SIZES, key=FRONTMATTER_SIZES.__getitem__)):
        return "Its frontmatter is close to the size that this release skips"
    if file.is_forked and not knowledge.runs("skill" if file.location.path.name.upper() == "SKILL.MD" else "command"):
        return "No recording shows that this release runs it in a subagent"
    return None


def _among_twins(setup: Setup) -> Loading | None:
    """Predict whether the file wins its name. None if no other file has that."""
    file = setup.file
    twins = setup.inventory.twins(file) if file.is_agent and file.lines else []
    if len(twins) < 2:
        return None
    grounds = frozenset({Case(Column.MARKS, "twins", "last_twin")})
    if "last_twin" not in (setup.knowledge.cell("marks", "twins") or ()):
        return Loading(None, Reason("Another file has its name, and their order on the disk decides", grounds))
    if absolute(twins[-1].location.path) == absolute(file.location.path):
        return Loading(loads=True, reason=Reason("Of the files that have its name, it is the last by path", grounds))
    cause = f"{shown(twins[-1].location.path)} has the same name, and wins"
    failure = LoadFailure(LoadFailureKind.SHADOWED, cause, "Rename one.", file.line_of("name"), scenario="twins")
    shadowed = _hindered(failure)
    return shadowed._replace(reason=Reason(shadowed.reason.words, grounds))


def _oddities(setup: Setup) -> Iterator[LoadFailure]:
    """Yield what some release skips such a file for. Its scenario shows whether this one does."""
    file = setup.file
    if problem := file.problem:
        is_meant = problem.flaw is Flaw.BAD_FRONTMATTER and file.has_name_line
        ending = "; indent a long value under `description: |`." if is_meant else ", if it is an agent."
        scenario = "bad-yaml" if file.prompt_start else "late-start"
        yield LoadFailure(
            LoadFailureKind.SKIPPED, problem.cause, _START_RIGHT + ending, problem.line, scenario=scenario
        )
        return
    yield from _without_identity(setup)
    # Parsing it again is slow, so that is done only for a release on which it could matter.
    if setup.knowledge.runs("loose") is False and not is_strict_yaml(_frontmatter_of(file)):
        cause, fix = "it has a value that YAML needs in quotes", "Put values that hold `: ` in quotes."
        yield LoadFailure(
            LoadFailureKind.SKIPPED, cause, fix, scenario="loose", since=setup.knowledge.since_in_words("loose")
        )
    for scenario, subject, cause, fix in _odd_forms(file):
        since = setup.knowledge.since_in_words(scenario)
        yield LoadFailure(
            LoadFailureKind.SKIPPED, cause, fix, file.line_of(subject), subject, scenario=scenario, since=since
        )


def _without_identity(setup: Setup) -> Iterator[LoadFailure]:
    file, rule = setup.file, "frontmatter.required"
    required = members(setup.rules.value(rule)) or ["name", "description"]
    for key in sorted(required, key=lambda key: key != "name"):
        field = file.fields.get(key)
        if field is None or not field.is_set:
            meant = file.misspelling_of(key)
            fix = f"Rename `{meant}` to `{key}`." if meant else f"Add `{key}` to the frontmatter."
            scenario = "empty-description" if field and key == "description" else f"no-{key}"
            yield LoadFailure(LoadFailureKind.SKIPPED, f"it has no `{key}`", fix, 1, key, rule, scenario)
        elif field.is_list or field.has_mapping:
            cause = f"YAML reads `{key}` as a list or a table"
            yield LoadFailure(LoadFailureKind.SKIPPED, cause, "Put it in quotes.", field.line, key)


def _odd_forms(file: Definition) -> Iterator[tuple[str, str, str, str]]:
    """Yield each odd thing about the file as its scenario, its subject, what it is, and its fix."""
    name, hooks = file.text("name"), file.fields.get("hooks")
    if file.content.startswith(codecs.BOM_UTF8):
        yield "bom", "BOM", "it starts with a byte order mark", "Save it as UTF-8 without one."
    if b"\r\n" in file.content[:8]:
        if is_strict_yaml(_frontmatter_of(file)):
            yield "crlf", "CRLF", "it has CRLF line ends", "Save it with LF line ends."
        else:
            cause = "it has CRLF line ends, and a value that YAML needs in quotes"
            yield "crlf-loose", "CRLF", cause, "Put values that hold `: ` in quotes, or save it with LF line ends."
    if hooks and hooks.is_list:
        yield "hooks-list", "hooks", "`hooks` is a list", _BY_EVENT
    elif hooks and hooks.text:
        yield "hooks-text", "hooks", "`hooks` is text", _BY_EVENT
    if name.startswith("-"):
        yield "name-dash", "name", "its name starts with `-`", "Rename the agent."
    if ":" in name:
        yield "name-colon", "name", "its name holds `:`", "Rename the agent."
    if len(name) > _MAX_NAME:
        yield "name-long", "name", f"its name is longer than {_MAX_NAME} characters", "Rename the agent."
    for scenario, size in FRONTMATTER_SIZES.items():
        if _frontmatter_size(file) >= size:
            cause = f"its frontmatter is larger than {size // 1000} kB"
            yield scenario, "description", cause, "Move long text into the prompt."
    for scenario, key in _scenarios_like(file).items():
        yield scenario, key, f"its `{key}` has a value that this release refuses", f"Change `{key}`, or delete it."


def _frontmatter_of(file: Definition) -> str:
    return "\n".join(file.lines[1 : file.prompt_start - 1])


def _frontmatter_size(file: Definition) -> int:
    return sum(len(line) + 1 for line in file.lines[: file.prompt_start])
