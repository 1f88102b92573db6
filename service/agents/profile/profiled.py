"""A file on one release: what it relies on, and the one way to its profile."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from scrapers.facts import Observation
from service.agents.files.definition import Definition
from service.agents.files.discovery import beside_claude_md
from service.agents.profile.predicted import Predictor, setup_of
from service.agents.profile.types import Profile
from service.agents.reliance import Reliance
from service.settings.audit import SessionKind

if TYPE_CHECKING:
    from service.agents.files.inventory import Inventory
    from service.agents.profile.knowledge import Knowledge
    from service.agents.profile.predicted.setup import Setup
    from service.agents.profile.rehearsed import Rehearsal


@dataclass(frozen=True, eq=False)
class Profiler:
    """Gives a project's files their profiles on one release: as they were rehearsed, or else as predicted."""

    knowledge: Knowledge
    inventory: Inventory
    sessions: Sequence[SessionKind]
    rehearsal: Rehearsal | None = None
    # One that remembers lets several releases share the reading of a file.
    reliance_of: Callable[[Definition, frozenset[str]], Reliance] = Reliance
    _files: dict[Definition, ProfiledFile] = field(default_factory=dict, repr=False)

    def profiled(self, file: Definition) -> ProfiledFile:
        if file not in self._files:
            self._files[file] = ProfiledFile(self.reliance_of(file, self.knowledge.known_tools), self)
        return self._files[file]


@dataclass(frozen=True, eq=False)
class ProfiledFile:
    """A file on one release."""

    reliance: Reliance
    profiler: Profiler
    _profiles: dict[SessionKind, Profile] = field(default_factory=dict, repr=False)

    @property
    def file(self) -> Definition:
        return self.reliance.file

    @property
    def knowledge(self) -> Knowledge:
        return self.profiler.knowledge

    @property
    def inventory(self) -> Inventory:
        return self.profiler.inventory

    @property
    def rules(self) -> Observation:
        """The rules, with the project's own settings applied."""
        return self._setup.rules

    @property
    def agent(self) -> Reliance:
        """What gives it its tools: its own file, or that of the agent in which it runs."""
        return self._setup.agent

    @cached_property
    def is_read(self) -> bool:
        """Whether Claude Code would read the file, wherever it is put. Others are no business of ours."""
        if self.file.location.path.name != "AGENTS.md":
            return not (self.file.is_documentation or self.file.is_unused_handout)
        stands_alone, is_imported = beside_claude_md(self.file.location.path)
        takes_agents_md = "agents_md" in (self.knowledge.cell("marks", "agents-md") or ["agents_md"])
        return is_imported or (stands_alone and takes_agents_md)

    @cached_property
    def profile(self) -> Profile:
        """Its profile in the first kind of session that the project runs in."""
        return self.profile_in(self.profiler.sessions[0])

    @property
    def profiles(self) -> list[Profile]:
        """Its profile in each kind of session that the project runs in."""
        return list(map(self.profile_in, self.profiler.sessions))

    def profile_in(self, session: SessionKind) -> Profile:
        if session not in self._profiles:
            profile = self._predictor.predict(session, lambda name: self.launched(name).profile_in(session))
            if rehearsal := self.profiler.rehearsal:
                profile = rehearsal.applied_to(profile, self.file, self.knowledge.seen_tools)
            self._profiles[session] = profile
        return self._profiles[session]

    def as_if(self, file: Definition) -> ProfiledFile:
        """Return another version of this file. That is always predicted, since only the real one is rehearsed."""
        return Profiler(self.knowledge, self.inventory, self.profiler.sessions).profiled(file)

    @cached_property
    def as_predicted(self) -> ProfiledFile:
        """The file without its rehearsal, which is what another version of it can be compared with."""
        return self.as_if(self.file) if self.profiler.rehearsal else self

    def launched(self, name: str) -> ProfiledFile:
        """Return the agent that a launch from this file starts."""
        return self.profiler.profiled(self.inventory.launched(name, self.file))

    def built_in(self, name: str) -> ProfiledFile:
        """Return a built-in agent, as it runs in this file's project."""
        return self.profiler.profiled(self.inventory.built_in(name, self.file.project))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._setup)

    @cached_property
    def _setup(self) -> Setup:
        return setup_of(self.reliance, self.knowledge, self.inventory)
