"""An agent needs the skills that it lists, and CLAUDE.md if it is told to follow that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scrapers.text.phrasing import clip
from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import CLAUDE_MD, Aspect, Profile, SkillFate
from storage.grounds import Case, Column, Grounds, RulePart

_GROUNDS_OF_FATES: dict[SkillFate, Grounds] = {
    SkillFate.OVER_THE_LIMIT: frozenset({RulePart("limits.preloaded_skills")}),
    SkillFate.MANUAL: frozenset({Case(Column.SKILLS, "skills-manual")}),
    SkillFate.LEFT_OUT: frozenset({Case(Column.SKILLS, "skills-one")}),
}
_FATES = {
    SkillFate.PRELOADED: "It is preloaded",
    SkillFate.ELSEWHERE: "It is another plugin's, which may not be installed",
    SkillFate.CONDITIONAL: "A skill with `paths` may not be preloaded; `--measure` can tell",
    SkillFate.MISSING: "There is no such skill",
    SkillFate.MANUAL: "A skill with `disable-model-invocation` is not preloaded",
    SkillFate.OVER_THE_LIMIT: "It is past the limit on preloaded skills",
    SkillFate.FOR_SUBAGENTS_ONLY: "The main conversation preloads no skill",
    SkillFate.LEFT_OUT: "It was not preloaded when it was tried",
}
_CHECKS = {SkillFate.MANUAL: "manual-skill", SkillFate.OVER_THE_LIMIT: "too-many-skills"}


@dataclass(frozen=True)
class PreloadedSkill(Need):
    """It starts with this skill."""

    kind = Aspect.CONTEXT
    check = "missing-skill"

    name: str

    @property
    def subject(self) -> str:
        return f"the skill `{clip(self.name, 60)}`"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        fate = profile.skills[self.name]
        return fate.is_preloaded, _FATES[fate]

    def loss(self, before: Profile, after: Profile) -> Hit:
        fate = after.skills[self.name]
        advice = "Take it out of `skills`, and put its text into the prompt, or give the agent the `Skill` tool."
        if fate is SkillFate.OVER_THE_LIMIT:
            most = sum(own is not SkillFate.OVER_THE_LIMIT for own in after.skills.values())
            advice = f"List at most {most} in `skills`, and give it the `Skill` tool for the rest."
        elif fate is SkillFate.MANUAL:
            advice = "Take `disable-model-invocation` out of the skill, or move its text from `skills` into the prompt."
        return Hit(
            self.line,
            f"starts without {self.subject}",
            advice,
            breaks=True,
            field=Aspect.CONTEXT,
            before=before.context,
            after=after.context,
            check=_CHECKS.get(fate),
            grounds=_GROUNDS_OF_FATES.get(fate, frozenset()),
            unquoted="starts without a skill that it lists",
        )


@dataclass(frozen=True)
class FollowsClaudeMd(Need):
    """CLAUDE.md reaches it, since it is told to follow that and not to read it."""

    kind = Aspect.CONTEXT

    @property
    def subject(self) -> str:
        return CLAUDE_MD

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        reaches = profile.context.get(CLAUDE_MD)
        reasons = {
            True: "It starts with it",
            False: "It doesn't reach this agent",
            None: "Nothing shows that it gets it",
        }
        return reaches, reasons[reaches]

    def remedy(self, profile: Profile) -> str:
        if "omitClaudeMd" in profile.frontmatter:
            return f"Delete its `omitClaudeMd`. Or, if it must start without {CLAUDE_MD}, tell it to read that file."
        return f"Tell it to read {CLAUDE_MD}, or put those rules into its prompt."

    def loss(self, before: Profile, after: Profile) -> Hit:
        return Hit(
            self.line,
            f"no longer gets {CLAUDE_MD}, which it is told to follow",
            self.remedy(after),
            breaks=True,
            field=Aspect.CONTEXT,
            before=before.context,
            after=after.context,
            grounds=before.context_grounds(CLAUDE_MD) | after.context_grounds(CLAUDE_MD),
        )


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance = profiled.file, profiled.reliance
    for name in profiled.agent.skills if file.is_agent or file.is_forked else ():
        yield PreloadedSkill(reliance.skills.get(name, file.line_for("agent")), name)
    if not profiled.profile.is_main and reliance.claude_md_line:
        yield FollowsClaudeMd(reliance.claude_md_line)
