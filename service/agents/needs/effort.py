"""A file needs the effort that it or the settings name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapers.release.scenarios import EFFORTS
from service.agents.files.claude_settings import EFFORT_LEVEL
from service.agents.hit import Hit, shown_name
from service.agents.needs.need import Need, grounds_of
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile
from service.agents.terms import Aspect

# In a profile, where the request names no level.
_NONE = "none"


@dataclass(frozen=True)
class NamedEffort(Need):
    """It runs at this level."""

    kind = Aspect.EFFORT

    level: str

    @property
    def subject(self) -> str:
        return f"{self.level} effort"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        if profile.effort is None:
            return None, profile.reasons[Aspect.EFFORT].words
        return profile.effort == self.level, f"It runs {_at(profile.effort)}"

    def remedy(self, profile: Profile) -> str:
        return "Choose a model that takes that effort."

    def loss(self, before: Profile, after: Profile) -> Hit:
        return replace(move_of_effort(self.line, before, after), breaks=True, advice=self.remedy(after))


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, project = profiled.file, profiled.file.project
    written = profiled.profile.frontmatter.get("effort")
    level = project.variables.get(EFFORT_LEVEL) or written or project.text("effortLevel")
    if (file.is_agent or file.is_forked) and level in EFFORTS:
        yield NamedEffort(file.line_for("effort"), level, is_implied=level != written)


def move_of_effort(line: int, before: Profile, after: Profile) -> Hit:
    """Return the hit of a file whose effort moves."""
    old, new = shown_name(before.effort or ""), after.effort or ""
    if new == _NONE:
        effect, advice = f"no longer has an effort level (before: {old})", "If it needs one, choose another `model`."
    elif after.frontmatter.get("effort") == new:
        effect = f"now runs {_at(new)}, as it asks (before: {'no level' if old == _NONE else old})"
        advice = "Nothing, if you want the level that its `effort` names."
    elif old == _NONE:
        effect = f"now runs {_at(new)} (before, Claude Code set no level for it)"
        advice = "For another level, set its `effort`."
    else:
        effect, advice = f"now runs {_at(new)} (before: {old})", f"To keep the level, write `effort: {old}`."
    # What it gets now follows from the later grounds alone.
    grounds = grounds_of(Aspect.EFFORT, after)
    return Hit(line, effect, advice, field=Aspect.EFFORT, before=before.effort, after=after.effort, grounds=grounds)


def _at(level: str) -> str:
    return "with no effort level" if level == _NONE else f"at {shown_name(level)} effort"
