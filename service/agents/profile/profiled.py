"""One file under judgement: what it relies on, and what it gets."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from scrapers.facts import Observation
from service.agents.files.definition import Definition
from service.agents.files.discovery import beside_claude_md
from service.agents.files.project import Project
from service.agents.profile.predicted import built_in_agent, built_in_named, predict, setup_of
from service.agents.profile.predicted.models import Choice, resolve_for_subagent
from service.agents.profile.predicted.setup import GENERAL_PURPOSE
from service.agents.profile.types import Profile
from service.agents.reliance import Reliance

if TYPE_CHECKING:
    from service.agents.files.inventory import Inventory
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.predicted.setup import Setup
    from service.agents.profile.rehearsed import Seen


@dataclass(frozen=True, eq=False)
class ProfiledFile:
    """A file on one release. `seen` is what a rehearsal showed of it, if there was one."""

    reliance: Reliance
    knowledge: Knowledge
    inventory: Inventory
    seen: Seen | None = None

    @property
    def file(self) -> Definition:
        return self.reliance.file

    @cached_property
    def is_read(self) -> bool:
        """Whether Claude Code would read the file, wherever it is put. Others are no business of ours."""
        if self.file.location.path.name != "AGENTS.md":
            return not self.file.is_documentation
        stands_alone, is_imported = beside_claude_md(self.file.location.path)
        return is_imported or (
            stands_alone and "agents_md" in (self.knowledge.cell("marks", "agents-md") or ["agents_md"])
        )

    @cached_property
    def setup(self) -> Setup:
        return setup_of(self.reliance, self.knowledge, self.inventory)

    @property
    def rules(self) -> Observation:
        """The rules, with the project's own settings applied."""
        return self.setup.rules

    @cached_property
    def profile(self) -> Profile:
        predicted = predict(self.setup)
        if self.seen is None:
            return predicted
        from service.agents.profile.rehearsed.overlay import rehearsed_profile

        return rehearsed_profile(predicted, self.seen, self.knowledge.seen_tools)

    def model_of_launch(self, alias: str) -> Choice:
        """Return the model that a subagent gets when a launch from this file names the alias."""
        predicted = resolve_for_subagent(alias, self.setup)
        return predicted._replace(value=self.seen.aliases.get(alias)) if self.seen else predicted

    def launched(self, name: str) -> ProfiledFile:
        """Return the agent that a launch from this file starts. One that isn't known counts as general-purpose."""
        if agent := self.inventory.agent(name, self.file):
            return ProfiledFile(Reliance(agent, self.reliance.known_tools), self.knowledge, self.inventory)
        return self.built_in(built_in_named(name) or GENERAL_PURPOSE)

    def built_in(self, name: str) -> ProfiledFile:
        """Return a built-in agent, as it runs in this file's project."""
        return _built_in(name, self.file.project, self.knowledge, self.inventory)


@lru_cache(maxsize=64)
def _built_in(name: str, project: Project, knowledge: Knowledge, inventory: Inventory) -> ProfiledFile:
    return ProfiledFile(Reliance(built_in_agent(name, project), knowledge.known_tools), knowledge, inventory)
