"""An agent needs the skills that it lists, and CLAUDE.md if it or its caller says to follow that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from scrapers.text.phrasing import clip
from service.agents.files.inventory import built_in_named
from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile, SkillFate
from service.agents.terms import CLAUDE_MD, Aspect
from storage.grounds import Case, Column, Grounds, RulePart

_GROUNDS_OF_FATES: dict[SkillFate, Grounds] = {
    SkillFate.OVER_THE_LIMIT: frozenset({RulePart("limits.preloaded_skills")}),
    SkillFate.MANUAL: frozenset({Case(Column.SKILLS, "skills-manual")}),
    SkillFate.LEFT_OUT: frozenset({Case(Column.SKILLS, "skills-one")}),
}
_FATES = {
    SkillFate.PRELOADED: "It is preloaded",
    SkillFate.ELSEWHERE: "A plugin may supply it, which can't be seen from here",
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
            True: f"The agent starts with {CLAUDE_MD}",
            False: "Claude Code doesn't give the agent that file",
            None: "Nothing shows that the agent gets that file",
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


@dataclass(frozen=True)
class LaunchedAgentFollowsClaudeMd(Need):
    """CLAUDE.md reaches an agent that the file launches, and expects to follow it."""

    kind = Aspect.CONTEXT
    is_of_a_launch = True

    agent: str

    @property
    def subject(self) -> str:
        return f"`{clip(self.agent, 60)}` to follow {CLAUDE_MD}"

    @property
    def as_unmet(self) -> str:
        return f"expects {self.subject}, which doesn't reach it"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return FollowsClaudeMd(self.line).held_by(profile.launching.agent(self.agent))

    def doubt(self, profile: Profile) -> str | None:
        return super().doubt(profile.launching.agent(self.agent))

    def remedy(self, profile: Profile) -> str:
        return f"Put the rules that matter into the task that you give it, or tell it to read {CLAUDE_MD}."

    def loss(self, before: Profile, after: Profile) -> Hit:
        old, new = (side.launching.agent(self.agent) for side in (before, after))
        effect = f"expects {self.subject}, which no longer reaches it"
        grounds = old.context_grounds(CLAUDE_MD) | new.context_grounds(CLAUDE_MD)
        unquoted = f"expects an agent to follow {CLAUDE_MD}, which no longer reaches it"
        return Hit(self.line, effect, self.remedy(after), breaks=True, grounds=grounds, unquoted=unquoted)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance = profiled.file, profiled.reliance
    for name in profiled.agent.skills if file.is_agent or file.is_forked else ():
        yield PreloadedSkill(reliance.skills.get(name, file.line_for("agent")), name)
    lines_for_itself = [order.line for order in reliance.claude_md_orders if not order.agents]
    if lines_for_itself and not profiled.profile.is_main:
        yield FollowsClaudeMd(lines_for_itself[0])
    for order in reliance.claude_md_orders:
        agent = next((name for name in order.agents if _is_agent(name, profiled)), None)
        if agent and not profiled.launched(agent).reliance.reads_claude_md:
            yield LaunchedAgentFollowsClaudeMd(order.line, agent)


def _is_agent(name: str, profiled: ProfiledFile) -> bool:
    # "Plan" and "Explore" are common words too, so a built-in agent counts only as it is spelled.
    return built_in_named(name) == name or profiled.inventory.agent(name, profiled.file) is not None
