"""A file needs the model that it or the settings name, also for the agents that it launches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapers.release.scenarios import ALIASES
from scrapers.text.phrasing import clip
from service.agents.files.claude_settings import SESSION_MODEL, SUBAGENT_MODEL, TARGETS
from service.agents.files.project import Project
from service.agents.hit import Hit, shown_name
from service.agents.needs.need import Need, grounds_of
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import INHERIT, Profile, family_of
from service.agents.terms import Aspect

_KEEP_LAUNCHED_MODEL = (
    "Try it on the new model. A launch takes only an alias, so to stay on the old one, leave `model` out of the launch "
    "and write the id in the agent's own file."
)


@dataclass(frozen=True)
class NamedModel(Need):
    """It runs on this family, or on this id."""

    kind = Aspect.MODEL

    name: str

    @property
    def subject(self) -> str:
        return f"the model `{clip(self.name, 60)}`"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        if profile.model is None:
            return None, profile.reasons[Aspect.MODEL].words
        return _is_meant_by(self.name, profile.model), f"It runs on {profile.model}"

    def remedy(self, profile: Profile) -> str:
        return "Make the settings and its `model` name the same one."

    def loss(self, before: Profile, after: Profile) -> Hit:
        return replace(move_of_model(self.line, before, after), breaks=True, advice=self.remedy(after))


@dataclass(frozen=True)
class LaunchedModel(Need):
    """A launch that names an alias gets that model."""

    kind = Aspect.MODEL
    is_of_a_launch = True

    alias: str
    # The alias, or the id that the settings give it.
    name: str

    @property
    def subject(self) -> str:
        return f"a launch on `{self.alias}`"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        model, reason = profile.launching.model(self.alias)
        return (_is_meant_by(self.name, model), f"It gets {model}") if model else (None, reason.words)

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        """Return a hit also where the alias only moves on, since no profile of the project shows that."""
        old, new = (side.launching.model(self.alias).value for side in (before, after))
        if not (old and new) or old == new:
            return None
        return super().hit(before, after) or replace(self.loss(before, after), breaks=False)

    def loss(self, before: Profile, after: Profile) -> Hit:
        old, new = (side.launching.model(self.alias) for side in (before, after))
        effect = f"launches a subagent that moves from {shown_name(old.value or '')} to {shown_name(new.value or '')}"
        grounds = new.reason.grounds
        return Hit(
            self.line, effect, _KEEP_LAUNCHED_MODEL, breaks=True, before=old.value, after=new.value, grounds=grounds
        )


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, project = profiled.file, profiled.file.project
    if file.is_agent or file.is_forked:
        line, written = file.line_for("model"), profiled.profile.frontmatter.get("model", INHERIT)
        in_settings = [project.variables.get(SUBAGENT_MODEL, "")]
        if written == INHERIT:
            in_settings.append(project.variables.get(SESSION_MODEL) or project.text("model"))
        if name := _model_named(written, project):
            yield NamedModel(line, name)
        # Only the first that names one: the session's model is not meant for subagents that have their own.
        for name in [name for setting in in_settings if (name := _model_named(setting, project))][:1]:
            yield NamedModel(line, name, is_implied=True)
    for spot, argument in profiled.reliance.launch_arguments("model"):
        if argument.value in ALIASES:
            yield LaunchedModel(profiled.reliance.line_of(spot), argument.value, _model_named(argument.value, project))


def move_of_model(line: int, before: Profile, after: Profile) -> Hit:
    """Return the hit of a file whose model moves."""
    effect = f"moves from {shown_name(before.model or '')} to {shown_name(after.model or '')}"
    advice = f"Try it on the new model. To stay on the old one, write `model: {shown_name(before.model or '')}`."
    # What it gets now follows from the later grounds alone: an alias that it has left may move as it likes.
    grounds = grounds_of(Aspect.MODEL, after)
    return Hit(line, effect, advice, field=Aspect.MODEL, before=before.model, after=after.model, grounds=grounds)


def _model_named(written: str, project: Project) -> str:
    """Return the family or the id that a value names. Empty for one that leaves the choice open, such as `default`."""
    name = written.partition("[")[0]
    if name.lower() in TARGETS:
        return project.variables.get(TARGETS[name.lower()], name.lower()).partition("[")[0]
    return name if re.search(r"[-./]", name) else ""


def _is_meant_by(name: str, model: str) -> bool | None:
    """Whether a family or an id means this model. A provider may add to an id, or have a name of its own for it."""
    if re.search(rf"{re.escape(name)}(?!-\d\d?\b)" if name not in ALIASES else name, model):
        return True
    return False if family_of(model) else None
