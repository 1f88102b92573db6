"""Two profiles to a hit, with no file system, history or command between."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from scrapers.release.recording import Result
from service.agents.difference import differences
from service.agents.files.definition import read_definition
from service.agents.files.discovery import Location
from service.agents.files.inventory import Inventory
from service.agents.files.project import Project
from service.agents.profile.types import Action, Aspect, LoadFailure, LoadFailureKind, Place, Profile, Reason, ToolFate
from service.agents.reliance import Reliance
from service.settings.audit import AuditSettings
from tests.support.agents import agent


def tools(*kept, lost=()):
    return tuple(ToolFate(tool, tool in kept, tool in kept, "") for tool in (*kept, *lost))


BEFORE = Profile(
    loads=True,
    model="claude-sonnet-5",
    effort="high",
    tools=tools("Read", "WebFetch"),
    place=Place("foreground", True),
    calls={Action.WRITE: Result.WORKS, Action.COMMAND: Result.ASKS},
    reasons=dict.fromkeys(Aspect, Reason("")),
)


def subject(content, profile):
    file = read_definition(Location(Path("a.md"), Path(), None), AuditSettings(), Project(), content.encode())
    setup = SimpleNamespace(is_main=False, built_in=None, field=file.text)
    reliance = Reliance(file, frozenset({"Read", "WebFetch"}))
    return SimpleNamespace(file=file, reliance=reliance, setup=setup, profile=profile, inventory=Inventory())


@pytest.mark.parametrize(
    ("content", "change", "expected"),
    [
        (agent(), {"loads": False, "failure": LoadFailure(LoadFailureKind.SKIPPED, "why", "")}, "loads breaks"),
        (agent("tools: Read, WebFetch"), {"tools": tools("Read", lost=["WebFetch"])}, "tools breaks"),
        (agent(prompt="Use WebFetch for links."), {"tools": tools("Read", lost=["WebFetch"])}, "tools breaks"),
        (agent(), {"tools": tools("Read", lost=["WebFetch"])}, "tools review"),
        (agent("model: sonnet"), {"model": "claude-haiku-5"}, "model breaks"),
        (agent("model: sonnet"), {"model": "claude-sonnet-6"}, "model review"),
        (agent("model: claude-sonnet-5"), {"model": "claude-sonnet-6"}, "model breaks"),
        (agent("effort: high"), {"effort": "low"}, "effort breaks"),
        (agent(), {"effort": "low"}, "effort review"),
        (agent(), {"calls": {Action.WRITE: Result.ASKS}}, "calls breaks"),
        (agent(), {"calls": {Action.COMMAND: Result.WORKS}}, "calls breaks"),
        (agent(), {"place": Place("background", False)}, "place review"),
        (agent("model: sonnet"), {"model": None, "effort": None}, ""),
    ],
)
def test_a_difference_breaks_only_a_file_that_relies_on_it(content, change, expected):
    found = differences(subject(content, BEFORE), subject(content, replace(BEFORE, **change)))
    assert ", ".join(f"{own.aspect} {'breaks' if own.breaks else 'review'}" for own in found) == expected
