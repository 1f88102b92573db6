"""Predicts what reaches an agent when it starts."""

from scrapers.rules.rule import members
from service.agents.files.inventory import FORK
from service.agents.files.paths import user_home
from service.agents.files.project import boolean_in
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.types import Reason, SkillFate
from service.agents.terms import CLAUDE_MD, GIT_STATUS, MARKS
from storage.grounds import Case, Column, Ground, Grounds, RulePart

THINKING = "extended thinking setting"
MEMORY = "memory"


def predict_context(setup: Setup) -> tuple[dict[str, bool | None], Reason]:
    """Predict whether each thing that a subagent may inherit reaches this one."""
    if setup.is_main or setup.built_in == FORK:
        return {}, Reason("It has the main conversation's")
    rules = setup.rules
    items: dict[str, bool | None] = {}
    for key, reaches in (("context.loaded", True), ("context.not_loaded", False)):
        items |= {_in_words(item): reaches for item in members(rules.value(key))}
    scenarios = _scenarios(setup)
    for item, mark in MARKS.items():
        if (reaches_it := _has_mark(setup, mark, scenarios)) is not None:
            items[item] = reaches_it
    if _is_switched_by_settings(setup):
        items |= dict.fromkeys(MARKS)
    if (thinks := rules.value("model.inherits_thinking")) is not None:
        items[THINKING] = bool(thinks)
    if scope := setup.field("memory"):
        items[MEMORY] = scope in members(rules.value("frontmatter.memory_scopes")) and setup.has_memory
    items |= dict(_own_fields(setup).values())
    return items, Reason("By the rules for subagents")


def grounds_of_item(setup: Setup, item: str) -> Grounds:
    """Return what decides whether one of the things that `predict_context` names reaches the agent."""
    if item == THINKING:
        return frozenset({RulePart("model.inherits_thinking")})
    if item == MEMORY:
        return frozenset({RulePart("frontmatter.memory_scopes", setup.field("memory"))})
    for key, (words, _) in _own_fields(setup).items():
        if item == words:
            return frozenset({RulePart(_rule_on_own_fields(setup), key)})
    member = MARKS.get(item, item.replace(" ", "_"))
    grounds: set[Ground] = {RulePart("context.loaded", member), RulePart("context.not_loaded", member)}
    if item in MARKS:
        grounds.update(Case(Column.MARKS, scenario, member) for scenario in _scenarios(setup))
        if name := setup.built_in or setup.agent.file.name:
            grounds.add(RulePart(f"context.skips_{member}", name))
    return frozenset(grounds)


def skill_fates(setup: Setup) -> dict[str, SkillFate]:
    """Predict what becomes of each skill that an agent lists."""
    file, listed = setup.agent.file, setup.agent.skills
    if setup.is_main:
        return dict.fromkeys(listed, SkillFate.FOR_SUBAGENTS_ONLY)
    limit, fates = setup.rules.value("limits.preloaded_skills"), {}
    for place, name in enumerate(listed):
        skill = setup.inventory.skill(name, file)
        if isinstance(limit, int) and place >= limit:
            fates[name] = SkillFate.OVER_THE_LIMIT
        elif skill is None:
            is_elsewhere = setup.inventory.may_be_skill_of_a_plugin(name, file)
            fates[name] = SkillFate.ELSEWHERE if is_elsewhere else SkillFate.MISSING
        elif (
            boolean_in(skill.text("disable-model-invocation"))
            and setup.knowledge.cell("skills", "skills-manual") != "1"
        ):
            fates[name] = SkillFate.MANUAL
        elif "paths" in skill.fields:
            fates[name] = SkillFate.CONDITIONAL
        else:
            fates[name] = SkillFate.PRELOADED
    return fates


def _scenarios(setup: Setup) -> list[str]:
    """Return the scenarios that show what such an agent goes without."""
    if setup.built_in:
        return [setup.built_in]
    names = ["plain-file"]
    if setup.field("omitClaudeMd").lower() == "true":
        names.append("omit-claude-md")
    if setup.field("isolation") == "worktree":
        names.append("worktree")
    if setup.agent.file.name in members(setup.rules.value("context.skips_git_status")):
        names.append("own-Explore")
    return names


def _has_mark(setup: Setup, mark: str, scenarios: list[str]) -> bool | None:
    skipping = setup.rules.value(f"context.skips_{mark}")
    if setup.built_in and skipping is not None:
        return setup.built_in not in members(skipping)
    if mark == MARKS[GIT_STATUS]:
        # That mark is the main checkout's branch. In a worktree the status is there, with another branch.
        scenarios = [name for name in scenarios if name != "worktree"]
    seen = [setup.knowledge.cell("marks", name) for name in scenarios]
    if any(marks is not None and mark not in marks for marks in seen):
        return False
    # For a plain agent the page's list stands, where it has one, so that a change of that list shows.
    is_listed = any(mark in members(setup.rules.value(f"context.{key}")) for key in ("loaded", "not_loaded"))
    return None if is_listed or None in seen else True


def _is_switched_by_settings(setup: Setup) -> bool:
    names = (*setup.project.variables, *setup.project.settings)
    return any(word in name.upper() for name in names for word in ("CLAUDE_MDS", "GIT_INSTR", "GITINSTR"))


def _own_fields(setup: Setup) -> dict[str, tuple[str, bool]]:
    """Return, for each field that defines hooks or servers, when it takes effect in words, and whether it does."""
    file, rules = setup.agent.file, setup.rules
    rule, where = _rule_on_own_fields(setup), "in a plugin" if file.location.plugin else "in an untrusted folder"
    keys = [key for key in ("hooks", "mcpServers") if key in file.fields and file.fields[key].has_mapping]
    if not (keys and file.is_agent and rule in rules.rules):
        return {}
    is_users_own = file.location.scope.absolute().is_relative_to(user_home())
    if is_users_own:
        return {}
    return {key: (f"its `{key}` {where}", key not in members(rules.value(rule))) for key in keys}


def _rule_on_own_fields(setup: Setup) -> str:
    return "frontmatter.ignored_in_plugins" if setup.agent.file.location.plugin else "frontmatter.needs_trust"


def _in_words(item: str) -> str:
    return CLAUDE_MD if item == "claude_md" else item.replace("_", " ")
