"""`explain`."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from scrapers.errors import UsageError
from scrapers.release.scenarios import BUILT_IN_AGENTS
from service.agents import explanation
from service.agents.explanation import Explanation, JudgedNeed
from service.agents.files.definition import Definition
from service.agents.files.inventory import built_in_agent, built_in_named, skill_name, spelling
from service.agents.files.plugins import plugin_names
from service.agents.files.project import project_of
from service.agents.needs.need import Outcome
from service.agents.terms import Aspect
from service.agents.workspace import Workspace, read_workspaces
from service.cli.common import Points, settings_for
from service.cli.terminal import Part, labelled, say, table
from service.settings.audit import AuditSettings
from storage.records import dumps

_KEPT: dict[bool | None, Part] = {True: ("kept", "green"), False: ("lost", "red"), None: ("unknown", "yellow")}
_OUTCOMES: dict[Outcome, Part] = {
    Outcome.HOLDS: ("holds", "green"),
    Outcome.FAILS: ("fails", "red"),
    Outcome.UNTRIED: ("untried", "yellow"),
}


def explain(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        workspace, rehearsal, point = _workspace_of(arguments.file, points.settings.audit), None, arguments.at
        if arguments.measure is not None:
            from service.cli.rehearsals import rehearse_each

            (rehearsal,) = rehearse_each([workspace], points.settings, arguments)
            point = rehearsal.release
        profiled = workspace.profiled_files(points.knowledge_for(point, workspace), rehearsal)[0]
    found = explanation.explain(profiled)
    if rehearsal:
        found.notes.append(f"Rehearsed on v{rehearsal.release}.")
        if rehearsal.left_out:
            found.notes.append(f"Left out of the rehearsal: {'; '.join(rehearsal.left_out)}.")
    if arguments.json:
        print(dumps(found))
    else:
        _show(found)
    return int(bool(found.problems))


def _workspace_of(name: str, settings: AuditSettings) -> Workspace:
    """Return a workspace with the one agent or forked skill that a path or a name stands for."""
    path = Path(name)
    if path.is_dir():
        raise UsageError(f"{name} is a folder; explain takes one file, and audit takes folders")
    if not path.exists() and (workspace := _workspace_of_named(name, settings)):
        return workspace
    (workspace,) = read_workspaces([path], settings)
    found = next((file for file in workspace.files if file.location.path == path), None)
    if found is None or not (found.is_agent or found.is_forked):
        raise UsageError(f"{name} is read by the main conversation, and is no agent; `ruledrift audit` checks it")
    return replace(workspace, files=[found])


def _workspace_of_named(name: str, settings: AuditSettings) -> Workspace | None:
    """Find an agent or a forked skill by its name. The project's own replaces a built-in one."""
    (workspace,) = read_workspaces([], settings)
    plugin, _, name = name.rpartition(":")
    named = [file for file in workspace.files if spelling(_name_of(file)) == spelling(name)]
    if plugin:
        named = [file for file in named if file.location.plugin and plugin in plugin_names(file.location.plugin)]
    if named:
        return replace(workspace, files=[min(named, key=lambda file: _name_of(file) != name)])
    if (built_in := built_in_named(name)) in BUILT_IN_AGENTS and built_in and not plugin:
        return replace(workspace, files=[built_in_agent(built_in, project_of(Path(), None, with_user=True))])
    return None


def _name_of(file: Definition) -> str:
    if file.is_forked:
        return file.text("name") or skill_name(file)
    return file.name if file.is_agent else ""


def _show(found: Explanation) -> None:
    """Print what is wrong with the file, then what else it needs and gets, and its tools last."""
    say((found.name, "bold"), f" ({found.role})")
    for problem in found.problems:
        say(("Problem: ", "bold red"), problem)
    if found.problems and not found.tools:
        return
    failing = [need for need in found.needs if need.outcome is Outcome.FAILS and not need.is_implied]
    for need in failing:
        say((f"Line {need.line} fails: ", "bold red"), " ".join(filter(None, [need.reason, need.remedy])))
    if not (failing or found.problems):
        say("Nothing that the file asks for is known to fail. `ruledrift audit` makes further checks.")
    say()
    _show_needs([need for need in found.needs if need not in failing])
    facts = {
        "Runs": found.runs,
        "Model": found.model,
        "Effort": found.effort,
        "Calls": found.calls,
        "Headless": found.headless,
        "With -p": found.print_wait,
        "Works in": found.works_in,
        "Stops": found.stops,
        "Permission mode": found.permission_mode,
        "Permission prompts": found.permission_prompts,
        "Starts with": ", ".join(found.inherits),
        "Preloaded skills": ", ".join(found.skills),
        "Does not get": ", ".join(found.does_not_inherit),
        "Settings": ", ".join(found.settings_files),
    }
    labelled(facts)
    say()
    _show_tools(found)
    say()
    for note in [*found.notes, found.basis.describe()]:
        say((note, "dim"))


def _show_needs(needs: list[JudgedNeed]) -> None:
    """Print some needs, without the tools that it has, which the table of tools shows."""
    rows: list[list[Part]] = [
        [str(need.line), need.kind, _OUTCOMES[need.outcome], need.reason]
        for need in needs
        if need.kind is not Aspect.TOOLS or need.outcome is not Outcome.HOLDS
    ]
    if rows:
        table(("Line", "Need", "Outcome", "Why"), rows, wrapping={"Why"})
        say()


def _show_tools(found: Explanation) -> None:
    tools_by_fate = defaultdict(list)
    for fate in found.tools:
        tools_by_fate[_KEPT[fate.foreground], _KEPT[fate.background], fate.reason.removeprefix("is ")].append(fate.tool)
    rows = [[", ".join(tools), *columns] for columns, tools in tools_by_fate.items()]
    if rows:
        table(("Tools", "Foreground", "Background", "Why"), rows, wrapping={"Tools", "Why"})
    else:
        say("No tools are listed.")
