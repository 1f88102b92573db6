"""What a change of the page does to the projects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scrapers.deadline import bounded
from scrapers.facts import Observation
from service.agents.assessment import impact
from service.agents.causes import Causes
from service.agents.impact import Impact
from service.agents.move import Move
from service.agents.profile.knowledge import knowledge_at
from service.agents.workspace import Workspace
from service.installation import Installation
from service.watcher.projects.alert_impact import whole_impact, without_text
from service.watcher.projects.reading import MAX_SECONDS, Failure, read_projects
from storage.changes import Change
from storage.views.by_date import beside
from storage.views.project_rules import as_project_rules
from storage.views.ruling import decide
from storage.views.view import View, newest_basis


def impact_of_page(installation: Installation, page: Observation, changes: Sequence[Change]) -> Impact:
    """Return what changes of the page do to the projects, each at its own pin."""
    impacts, failures = [], {}
    for project in read_projects(installation.settings):
        found = project.tried(partial(_on_page, installation, page, changes))
        if isinstance(found, Failure):
            failures[project.name] = found.cause
        else:
            impacts.append(found)
    return whole_impact(impacts, changes, failures)


def _on_page(installation: Installation, page: Observation, changes: Sequence[Change], workspace: Workspace) -> Impact:
    """Return what the page's changes do to one project, without those that came after its pin."""
    pin = workspace.pins.chosen
    pinned = pin.release if pin else None
    with installation.history() as store:
        release = store.releases.at(pinned) if pinned else store.releases.newest()
        knowledge = knowledge_at(
            store, as_project_rules(store, beside(store, View(newest_basis(store), page), release))
        )

    def is_later(change: Change) -> bool:
        if pinned is None:
            return False
        ruling = decide(change.rule or "", change.after, release, about=change.members or None)
        return bool(change.release and pinned < change.release) or ruling.agree is False

    own = [change for change in changes if not is_later(change)]
    found = without_text(
        bounded(partial(impact, workspace, Move(knowledge, knowledge, Causes(own))), MAX_SECONDS), workspace
    )
    if pin is None:
        return found
    later = f"; {len(changes) - len(own)} of the changes may apply only once you upgrade" if own != changes else ""
    source = Path(pin.source).name
    return replace(found, summary=f"Judged at v{pinned}, the pin in {source}{later}. {found.summary}")
