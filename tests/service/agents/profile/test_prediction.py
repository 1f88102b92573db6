"""A predicted profile is right or unknown: for every bundled recording, and every scenario that has a file."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from scrapers.release.mock.model import MAIN
from scrapers.release.recording import Outcome
from scrapers.release.scenario import NAME, PLUGIN, PREFIX, planned
from scrapers.release.scenarios import RUN, SCENARIOS, SESSIONS, WRITE
from service.agents.files.definition import Role
from service.agents.files.paths import absolute
from service.agents.profile.knowledge import knowledge_at
from service.agents.profile.types import Action
from service.agents.terms import RENAMED
from service.agents.workspace import read_workspaces
from service.installation import open_installation
from service.settings import load_settings
from service.settings.audit import AuditSettings, SessionKind
from storage.history.recordings import read_bundle
from storage.views.project_rules import view_to_judge

PARTS = 4
RAN = {Outcome.FOREGROUND, Outcome.BACKGROUND}
# A profile is for a launch from the main conversation that sets nothing.
WITH_A_FILE = [
    scenario
    for scenario in SCENARIOS.values()
    if scenario.agent and NAME in scenario.agent and scenario.parent == MAIN and not scenario.launch
]


def lay_out(folder, session):
    """Write the session as a project. Its flags and variables become the user's settings."""
    own = {"env": session.environment, "permissions": {"defaultMode": session.mode}, "model": session.model}
    files = {**session.files, "../home/.claude/settings.json": json.dumps({k: v for k, v in own.items() if v})}
    if "--mcp-config" in session.arguments:
        files[".mcp.json"] = session.arguments[-1]
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.fixture
def stages(tmp_path, monkeypatch):
    """Each session's folder and workspace, with the place among its files of each scenario's file."""
    found = []
    for name, session in planned(SESSIONS, WITH_A_FILE).items():
        lay_out(folder := tmp_path / name / "project", session)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", str(folder.parent / "home"))
        (workspace,) = read_workspaces([], AuditSettings())
        if Path(PLUGIN).exists():
            project = workspace.files[0].project
            (plugin,) = read_workspaces([Path(PLUGIN)], AuditSettings())
            workspace.files.extend(replace(file, project=project) for file in plugin.files)
        places = {absolute(file.location.path): place for place, file in enumerate(workspace.files)}
        own = (scenario for scenario in WITH_A_FILE if scenario.session == name)
        files = {s.name: places[absolute(Path(s.path.replace(NAME, PREFIX + s.name)))] for s in own}
        found.append((folder, workspace, files))
    return found


def claims(profiled, scenario, recording, seen_tools):
    """Yield each predicted value beside the recorded one."""
    session, outcome = SESSIONS[scenario.session], recording.get("outcome", scenario.name)
    profile = profiled.profile_in(SessionKind.INTERACTIVE if session.interactive else SessionKind.HEADLESS)
    is_in_default_place = scenario.waits is None or scenario.is_skill or outcome == profile.place.runs
    is_launched_by_its_name = scenario.path.startswith(PLUGIN) == scenario.agent.startswith(PLUGIN)
    if is_launched_by_its_name and scenario.waits is not False and scenario.name != "twins":
        yield "loads", profile.loads, outcome in RAN or outcome == Outcome.INLINE
    if outcome not in RAN or recording.get("model", scenario.name) is None:
        return
    if scenario.waits is None or scenario.is_skill:
        yield "place", profile.place.runs if profile.place.runs != "claude_decides" else None, outcome
    yield "model", profile.model, recording.get("model", scenario.name)
    if "--effort" not in session.arguments:
        yield "effort", profile.effort, recording.get("effort", scenario.name)
    if (given := recording.get("tools", scenario.name)) is not None:
        tools = {RENAMED.get(tool, tool) for tool in given}
        yield from ((tool, profile.fate(tool).kept_in(outcome), tool in tools) for tool in seen_tools)
    calls = recording.get("calls", scenario.name) or {}
    for action, call in ((Action.WRITE, WRITE), (Action.COMMAND, RUN)):
        # That scenario writes outside its worktree on purpose.
        if call.does in calls and is_in_default_place and scenario.name != "worktree":
            yield action, profile.calls.get(action), calls[call.does]


@pytest.mark.parametrize("part", [0, *(pytest.param(part, marks=pytest.mark.journey) for part in range(1, PARTS))])
def test_a_prediction_agrees_with_the_recording_or_is_unknown(stages, monkeypatch, part):
    wrong, answered = {}, []
    with open_installation(load_settings()) as installation, installation.history() as store:
        for release in read_bundle().measurements[part::PARTS]:
            knowledge = knowledge_at(store, view_to_judge(store, release.release))
            for folder, workspace, files in stages:
                monkeypatch.chdir(folder)
                profiled_files = workspace.profiled_files(knowledge)
                for name, place in files.items():
                    if release.recording.get("outcome", name) in {None, Outcome.UNREACHABLE}:
                        continue
                    if profiled_files[place].file.role is Role.MAIN:
                        # It is taken for the main conversation, and was recorded as a subagent.
                        continue
                    for what, said, seen in claims(
                        profiled_files[place], SCENARIOS[name], release.recording, knowledge.seen_tools
                    ):
                        answered.append(said is not None)
                        if said not in {None, seen}:
                            wrong.setdefault(f"{name}: {what} is {seen}, not {said}", []).append(release.release)
    assert not wrong, "\n".join(f"{fault} in {', '.join(releases)}" for fault, releases in wrong.items())
    assert sum(answered) > 0.8 * len(answered)
