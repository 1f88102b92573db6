"""A file needs to be found and read as written, and its launches need to be accepted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapers.rules.rule import members
from scrapers.text.phrasing import clip
from service.agents.files.inventory import built_in_named
from service.agents.hit import Hit
from service.agents.needs.need import Need, grounds_of
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import INHERIT, LoadFailureKind, Profile
from service.agents.terms import Aspect
from storage.grounds import Case, Column, Grounds

_CHECKS = {
    LoadFailureKind.NO_TOOLS: "no-usable-tool",
    LoadFailureKind.SHADOWED: "duplicate-name",
    LoadFailureKind.DENIED: "denied-agent",
}
_CHECK_IT = "Check that you want Claude to use it, or delete it."
_NO_LONGER = {
    LoadFailureKind.NO_TOOLS: "is now refused, for want of tools",
    LoadFailureKind.SHADOWED: "now loses its name to another file",
}


@dataclass(frozen=True)
class Loads(Need):
    """The file is found, and its launch is accepted."""

    kind = Aspect.LOADS
    check = "not-loaded"

    @property
    def subject(self) -> str:
        return "to load"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return profile.loads, profile.reasons[Aspect.LOADS].words

    def grounds(self, profile: Profile) -> Grounds:
        return grounds_of(Aspect.LOADS, profile)

    def remedy(self, profile: Profile) -> str:
        return profile.load_failure.fix if profile.load_failure else ""

    def loss(self, before: Profile, after: Profile) -> Hit:
        failure = after.load_failure
        assert failure is not None
        return Hit(
            failure.line,
            _NO_LONGER.get(failure.kind, "no longer loads"),
            f"{failure.cause[0].upper()}{failure.cause[1:]}. {failure.fix}",
            breaks=True,
            field=Aspect.LOADS,
            before=True,
            after=False,
            check=_CHECKS.get(failure.kind),
            unquoted_advice=failure.fix,
            grounds=grounds_of(Aspect.LOADS, before, after),
        )

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        if before.loads is None and after.loads is False:
            loss = self.loss(before, after)
            effect = f"{loss.effect}, and may have run before"
            return replace(loss, effect=effect, breaks=False, field=None, before=None, after=None)
        if before.loads is False and after.loads:
            grounds = grounds_of(Aspect.LOADS, before, after)
            return Hit(
                1,
                "now loads",
                _CHECK_IT,
                field=Aspect.LOADS,
                before=False,
                after=True,
                grounds=grounds,
            )
        return super().hit(before, after)


@dataclass(frozen=True)
class BuiltInStarts(Need):
    """A built-in agent that it delegates to can be launched. One of the project's has a need of its own for that."""

    kind = Aspect.LOADS
    is_of_a_launch = True

    agent: str

    @property
    def subject(self) -> str:
        return f"to launch {self.agent}"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return Loads(1).held_by(profile.launching.agent(self.agent))

    def doubt(self, profile: Profile) -> str | None:
        return super().doubt(profile.launching.agent(self.agent))

    def loss(self, before: Profile, after: Profile) -> Hit:
        grounds = grounds_of(Aspect.LOADS, *(side.launching.agent(self.agent) for side in (before, after)))
        effect = f"delegates to {self.agent}, which can no longer be launched"
        return Hit(self.line, effect, "Delegate to another agent.", breaks=True, grounds=grounds)


@dataclass(frozen=True)
class LaunchWithModelId(Need):
    """A launch whose `model` is no alias is accepted."""

    kind = Aspect.LOADS
    check = "launch-model"
    is_of_a_launch = True

    model: str

    @property
    def subject(self) -> str:
        return f"a launch on `{clip(self.model, 60)}`"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return profile.launching.takes_model_id, "By the recording of a launch with a model's full id"

    def doubt(self, profile: Profile) -> str | None:
        return None

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect, advice = "has a launch that is now refused for its `model`", "Use an alias, or leave `model` out."
        return Hit(self.line, effect, advice, breaks=True, grounds=frozenset({Case(Column.OUTCOME, "launch-id")}))


@dataclass(frozen=True)
class BareName(Need):
    """A plugin's agent is found by its name alone."""

    kind = Aspect.LOADS
    check = "plugin-agent-name"

    agent: str
    is_in_frontmatter: bool

    @property
    def subject(self) -> str:
        return f"to find `{clip(self.agent, 60)}` by its bare name"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        launching = profile.launching
        is_found = (self.is_in_frontmatter and launching.takes_bare_name_in_skill) or launching.takes_bare_name
        return is_found, "By the recording of a plugin's agent that is named without its plugin"

    def doubt(self, profile: Profile) -> str | None:
        return None

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect, advice = (
            "no longer finds the plugin's agent by its bare name",
            "Put the plugin's name and `:` before it.",
        )
        grounds = frozenset({Case(Column.OUTCOME, "plugin-bare"), Case(Column.TOOLS, "plugin-skill-bare")})
        return Hit(self.line, effect, advice, breaks=True, grounds=grounds)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance = profiled.file, profiled.reliance
    if file.is_agent or file.is_forked:
        yield Loads(1)
    for name, line in built_in_agents_started(profiled).items():
        yield BuiltInStarts(line, name, is_implied=True)
    for spot, argument in reliance.launch_arguments("model"):
        if is_model_but_no_alias(argument.value, profiled):
            yield LaunchWithModelId(reliance.line_of(spot), argument.value)
    for text, launch in reliance.launches:
        if profiled.inventory.full_name(launch.agent, file):
            yield BareName(launch.line if text is file else 1, launch.agent, is_in_frontmatter=launch.column == 0)


def built_in_agents_started(profiled: ProfiledFile) -> dict[str, int]:
    """Return the built-in agents that the file starts, unless the project has its own of that name."""
    return {
        built_in: line
        for name, line in profiled.reliance.started_agents.items()
        if (built_in := built_in_named(name)) and profiled.inventory.agent(name, profiled.file) is None
    }


def is_model_but_no_alias(word: str, profiled: ProfiledFile) -> bool:
    """Whether a launch's `model` is meant as written, and is no alias. Any other word is a placeholder."""
    aliases = members(profiled.rules.value("model.aliases"))
    is_model = word == INHERIT or word.startswith("claude-") or any(alias in word for alias in aliases)
    return bool(aliases) and is_model and word not in aliases
