"""One file in its project on one release: what each field of a profile is predicted from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from scrapers.facts import Fact, Observation, Value
from scrapers.release.scenarios import takes_depth
from scrapers.rules.rule import members
from service.agents.files.claude_settings import CONCURRENT, NO_BACKGROUND
from service.agents.files.definition import Definition, Role
from service.agents.files.inventory import FORK, GENERAL_PURPOSE, Inventory
from service.agents.files.project import Project, count_in
from service.agents.profile.knowledge import Knowledge
from service.agents.reliance import Reliance

DEPTH = "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"
FORK_MODE = "CLAUDE_CODE_FORK_SUBAGENT"
NO_MEMORY = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"


@dataclass(frozen=True, eq=False)
class Setup:
    """`agent` gives the tools and the mode: the file's own, or that of the agent in which a forked skill runs."""

    file: Definition
    agent: Reliance
    knowledge: Knowledge
    inventory: Inventory
    # The built-in agent that it is, or runs in.
    built_in: str | None = None

    @property
    def project(self) -> Project:
        return self.file.project

    @cached_property
    def is_main(self) -> bool:
        return self.file.role is Role.MAIN or not self.file.runs_as_subagent

    @property
    def is_specialist(self) -> bool:
        """Whether it is, or runs in, a built-in agent with tools and a model of its own, such as Explore."""
        return self.built_in not in {None, GENERAL_PURPOSE, FORK}

    @cached_property
    def has_background(self) -> bool:
        return not self.is_main and not self.project.switch(NO_BACKGROUND)

    @property
    def has_memory(self) -> bool:
        """Whether the project lets agents have a memory."""
        return not self.project.switch(NO_MEMORY) and self.project.settings.get("autoMemoryEnabled") is not False

    @cached_property
    def overrides(self) -> dict[str, Value]:
        return _overrides(self.project, self.knowledge)

    @cached_property
    def rules(self) -> Observation:
        """The rules with the project's own settings applied."""
        rules = self.knowledge.rules
        overridden = {
            key: Fact(value, rules.rules[key].evidence if key in rules.rules else ())
            for key, value in self.overrides.items()
        }
        return replace(rules, rules=rules.rules | overridden) if overridden else rules

    def field(self, key: str) -> str:
        """Return a field of the skill, or else of the agent, unless it is one that plugins ignore."""
        if self.file.is_forked and key in {"model", "effort"} and self.file.text(key):
            return self.file.text(key)
        file = self.agent.file
        is_ignored = file.location.plugin and key in members(self.rules.value("frontmatter.ignored_in_plugins"))
        return file.text(key) if file.is_agent and not is_ignored else ""


def _overrides(project: Project, knowledge: Knowledge) -> dict[str, Value]:
    """Return the rules to which the settings give a value of their own."""
    values: dict[str, Value] = {}
    if takes_depth(knowledge.cells) and (depth := count_in(project.variables.get(DEPTH, ""))):
        values["nesting.max_depth"] = depth
    if limit := count_in(project.variables.get(CONCURRENT, "")):
        values["limits.concurrent"] = limit
    if (forks := project.switch(FORK_MODE)) is not None:
        values |= {"forks.on_by_default": forks, "background.can_wait": not forks}
        if forks:
            values["background.default"] = "background"
    if project.switch(NO_BACKGROUND):
        values |= {"background.can_wait": True, "background.default": "foreground", "forks.skills_in_background": False}
    return values
