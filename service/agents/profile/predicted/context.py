"""Predicts what reaches an agent when it starts."""

from enum import Enum, auto

from scrapers.rules.rule import members
from service.agents.files.paths import user_home
from service.agents.files.project import boolean_in
from service.agents.profile.predicted.situation import FORK, Situation
from service.agents.profile.predicted.tools import has_memory
from service.agents.profile.types import CLAUDE_MD, MARKS, Reason

THINKING = "extended thinking setting"
MEMORY = "memory"
_RULES = (
    *("context.loaded", "context.not_loaded", "context.skips_claude_md", "context.skips_git_status"),
    *("model.inherits_thinking", "frontmatter.needs_trust", "frontmatter.ignored_in_plugins"),
    "limits.preloaded_skills",
)


class SkillFate(Enum):
    PRELOADED = auto()
    # In another plugin, which may or may not be installed.
    ELSEWHERE = auto()
    MISSING = auto()
    MANUAL = auto()
    OVER_THE_LIMIT = auto()
    FOR_SUBAGENTS_ONLY = auto()


def predict_context(situation: Situation) -> tuple[dict[str, bool | None], Reason]:
    """Predict whether each thing that a subagent may inherit reaches this one."""
    if situation.is_main or situation.built_in == FORK:
        return {}, Reason("It has the main conversation's")
    rules = situation.rules
    items: dict[str, bool | None] = {}
    for key, reaches in (("context.loaded", True), ("context.not_loaded", False)):
        items |= {_in_words(item): reaches for item in members(rules.value(key))}
    scenarios = _scenarios(situation)
    for item, mark in MARKS.items():
        if (reaches_it := _has_mark(situation, mark, scenarios)) is not None:
            items[item] = reaches_it
    if _is_switched_by_settings(situation):
        items |= dict.fromkeys(MARKS)
    if (thinks := rules.value("model.inherits_thinking")) is not None:
        items[THINKING] = bool(thinks)
    if scope := situation.field("memory"):
        items[MEMORY] = scope in members(rules.value("frontmatter.memory_scopes")) and has_memory(situation)
    own_fields = _own_fields(situation)
    members_meant = {situation.built_in or "", *own_fields, *(item.replace(" ", "_") for item in items), "claude_md"}
    items |= dict(own_fields.values())
    return items, Reason("By the rules for subagents", frozenset({*_RULES, *scenarios, *members_meant}))


def skill_fates(situation: Situation) -> dict[str, SkillFate]:
    """Predict what becomes of each skill that an agent lists."""
    file, listed = situation.agent.file, situation.agent.skills
    if situation.is_main:
        return dict.fromkeys(listed, SkillFate.FOR_SUBAGENTS_ONLY)
    limit, fates = situation.rules.value("limits.preloaded_skills"), {}
    for place, name in enumerate(listed):
        skill = situation.inventory.skill(name, file)
        if isinstance(limit, int) and place >= limit:
            fates[name] = SkillFate.OVER_THE_LIMIT
        elif skill is None:
            inventory = situation.inventory
            is_elsewhere = inventory.is_another_plugins(name, file) or inventory.is_skill_of_a_plugin(name)
            fates[name] = SkillFate.ELSEWHERE if is_elsewhere else SkillFate.MISSING
        elif (
            boolean_in(skill.text("disable-model-invocation"))
            and situation.knowledge.cell("skills", "skills-manual") != "1"
        ):
            fates[name] = SkillFate.MANUAL
        else:
            fates[name] = SkillFate.PRELOADED
    return fates


def _scenarios(situation: Situation) -> list[str]:
    """Return the scenarios that show what such an agent goes without."""
    if situation.built_in:
        return [situation.built_in]
    names = ["plain-file"]
    if situation.field("omitClaudeMd").lower() == "true":
        names.append("omit-claude-md")
    if situation.field("isolation") == "worktree":
        names.append("worktree")
    if situation.agent.file.name in members(situation.rules.value("context.skips_git_status")):
        names.append("own-Explore")
    return names


def _has_mark(situation: Situation, mark: str, scenarios: list[str]) -> bool | None:
    skipping = situation.rules.value(f"context.skips_{mark}")
    if situation.built_in and skipping is not None:
        return situation.built_in not in members(skipping)
    seen = [situation.knowledge.cell("marks", name) for name in scenarios]
    if any(marks is not None and mark not in marks for marks in seen):
        return False
    # For a plain agent the page's list stands, where it has one, so that a change of that list shows.
    is_listed = any(mark in members(situation.rules.value(f"context.{key}")) for key in ("loaded", "not_loaded"))
    return None if is_listed or None in seen else True


def _is_switched_by_settings(situation: Situation) -> bool:
    names = (*situation.project.variables, *situation.project.settings)
    return any(word in name.upper() for name in names for word in ("CLAUDE_MDS", "GIT_INSTR", "GITINSTR"))


def _own_fields(situation: Situation) -> dict[str, tuple[str, bool]]:
    """Return, for each field that defines hooks or servers, when it takes effect in words, and whether it does."""
    file, rules = situation.agent.file, situation.rules
    rule, where = "frontmatter.needs_trust", "in an untrusted folder"
    if file.file.plugin:
        rule, where = "frontmatter.ignored_in_plugins", "in a plugin"
    keys = [key for key in ("hooks", "mcpServers") if key in file.fields and file.fields[key].has_mapping]
    if not keys or rule not in rules.rules or file.file.scope.absolute().is_relative_to(user_home()):
        return {}
    return {key: (f"its `{key}` {where}", key not in members(rules.value(rule))) for key in keys}


def _in_words(item: str) -> str:
    return CLAUDE_MD if item == "claude_md" else item.replace("_", " ")
