"""The checks on the agents and skills that a file names, and on how it launches them."""

from collections.abc import Iterator

from scrapers.errors import closest
from scrapers.rules.rule import members
from scrapers.text.phrasing import clip, first_few
from service.agents.files.definition import Definition
from service.agents.files.inventory import FORK, spelling
from service.agents.finding import Finding, Level
from service.agents.needs.calls import LaunchMode
from service.agents.needs.loads import LaunchWithModelId, is_model_but_no_alias
from service.agents.needs.need import judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import SkillFate


def built_in_names(profiled: ProfiledFile) -> set[str]:
    rules = ("context.skips_claude_md", "context.skips_git_status")
    on_page = (name for key in rules for name in members(profiled.rules.value(key)))
    return {FORK, *profiled.knowledge.built_in_agents, *on_page}


def unknown_agent(profiled: ProfiledFile) -> Iterator[Finding]:
    file, inventory = profiled.file, profiled.inventory
    if not (profiled.knowledge.built_in_agents and profiled.reliance.launches):
        return
    built_in, told = built_in_names(profiled), set()
    for text, launch in profiled.reliance.launches:
        name = launch.agent
        is_known = spelling(name) in map(spelling, built_in) or inventory.is_another_plugins(name, file)
        if not (is_known or name in told or inventory.agent(name, file)):
            told.add(name)
            meant = closest(name, [*built_in, *inventory.agent_names(file)])
            message = f"No agent is named `{clip(name, 60)}`{_unless_elsewhere(file)}."
            fix = f"Did you mean `{meant}`?" if meant else ""
            yield Finding(launch.line, name, message, fix, level=_level(file), path=text.path)


def denied_agent(profiled: ProfiledFile) -> Iterator[Finding]:
    file = profiled.file
    if not file.project.denied:
        return
    named = [(file, file.line_of("name"), file.name)] if file.is_agent else []
    named += [(text, launch.line, launch.agent) for text, launch in profiled.reliance.launches]
    for text, line, name in named:
        if file.project.denies_agent(name):
            message = f"`permissions.deny` in the settings refuses every launch of `{clip(name, 60)}`."
            yield Finding(line, name, message, path=text.path)


def launch_mode(profiled: ProfiledFile) -> Iterator[Finding]:
    modes, since = members(profiled.rules.value("permissions.modes")), profiled.profile.launching.ignores_mode_since
    for spot, (_, mode, line) in profiled.reliance.launch_arguments("mode"):
        # Any other word is an argument of the prompt's own.
        if mode in modes and judge(LaunchMode(line, mode), profiled.profile).fails:
            message = f"Claude Code {since} ignores a launch's `mode`, so the agent doesn't run in {mode} mode."
            level = Level.NOTE if mode == "default" else Level.WARNING
            yield Finding(line, mode, message, level=level, path=spot.text.path, scenario="launch-mode")


def launch_model(profiled: ProfiledFile) -> Iterator[Finding]:
    rule = "model.aliases"
    for spot, (_, name, line) in profiled.reliance.launch_arguments("model"):
        if is_model_but_no_alias(name, profiled) and judge(LaunchWithModelId(line, name), profiled.profile).fails:
            aliases = ", ".join(members(profiled.rules.value(rule)))
            message = f"A launch's `model` takes only an alias, so this one with `{clip(name, 60)}` is refused."
            fix = f"Use one of {aliases}, or leave it out and set `model` in the agent's own file."
            yield Finding(line, name, message, fix, rule, path=spot.text.path, scenario="launch-id")


def missing_skill(profiled: ProfiledFile) -> Iterator[Finding]:
    file = profiled.file
    for name, line in _skills_with(profiled, SkillFate.MISSING).items():
        meant = closest(name, profiled.inventory.skills(file))
        message = f"No skill is named `{clip(name, 60)}`{_unless_elsewhere(file)}, so the agent starts without it."
        yield Finding(line, name, message, f"Did you mean `{meant}`?" if meant else "", level=_level(file))


def manual_skill(profiled: ProfiledFile) -> Iterator[Finding]:
    for name, line in _skills_with(profiled, SkillFate.MANUAL).items():
        message = f"`{clip(name, 60)}` can't be preloaded, because it has `disable-model-invocation`."
        yield Finding(line, name, message, scenario="skills-manual")


def too_many_skills(profiled: ProfiledFile) -> Iterator[Finding]:
    if left := _skills_with(profiled, SkillFate.OVER_THE_LIMIT):
        rule, names = "limits.preloaded_skills", first_few([clip(name, 40) for name in left], 4)
        message = f"Only the first {profiled.rules.value(rule)} skills are preloaded, so it starts without {names}."
        yield Finding(min(left.values()), "skills", message, rule=rule)


def _skills_with(profiled: ProfiledFile, fate: SkillFate) -> dict[str, int]:
    lines = profiled.reliance.skills
    return {name: lines[name] for name, found in profiled.profile.skills.items() if found is fate}


def _unless_elsewhere(file: Definition) -> str:
    return " here" if file.project.has_user_home else " in this project (your home folder was not read)"


def _level(file: Definition) -> Level:
    """Return the level of a name that leads nowhere. A file that is shared for copying may count on its neighbours."""
    return Level.WARNING if file.location.is_in_place else Level.NOTE
