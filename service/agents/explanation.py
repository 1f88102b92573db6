"""One agent's needs and its profile, with words for people."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from typing import Any

from scrapers.facts import Json
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.text.phrasing import counted, series
from service.agents.checks import blocker, run_checks
from service.agents.files.claude_settings import PRINT_WAIT, is_inert_variable
from service.agents.files.definition import Role
from service.agents.files.inventory import skill_name
from service.agents.files.project import Project, count_in
from service.agents.finding import Level
from service.agents.needs import needs_of
from service.agents.needs.loads import Loads
from service.agents.needs.need import Outcome, judge
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import (
    FIELDS,
    FOREGROUND,
    MODE_ALIASES,
    LoadFailureKind,
    Profile,
    Reason,
    SkillFate,
    ToolCause,
    ToolFate,
)
from service.agents.terms import Aspect
from service.settings.audit import SessionKind
from storage.records import INTERNAL, to_json
from storage.views.basis import Basis

_WORKTREE = (
    "A temporary git worktree: a copy of the repository that starts from the default branch. It doesn't see "
    "uncommitted work or your current branch, and its edits stay in the copy"
)
_ORDER = (True, None, False)
# The tables of tools and of needs have what these checks would say.
_IN_A_TABLE = {"unknown-tool", "removed-tool", "background-tool", "unmet-need"}


@dataclass(frozen=True)
class JudgedNeed:
    """One need of the file, with the worst outcome that it has in any kind of session."""

    line: int
    kind: Aspect
    outcome: Outcome
    reason: str
    # What to do, if it fails.
    remedy: str = ""
    # Whether the file doesn't ask for it in so many words, so that its failing is no fault of the file's.
    is_implied: bool = field(default=False, metadata=INTERNAL)


@dataclass(frozen=True)
class Explanation:
    """`profile` has the values. The other fields put them into words."""

    name: str
    role: Role
    # Whatever keeps it from running as written.
    problems: list[str]
    tools: list[ToolFate]
    runs: str
    model: str
    permission_mode: str
    permission_prompts: str
    inherits: list[str]
    does_not_inherit: list[str]
    notes: list[str]
    basis: Basis
    profile: Json
    needs: list[JudgedNeed]
    model_id: str | None = None
    effort: str = ""
    calls: str = ""
    headless: str = ""
    print_wait: str = ""
    # The skills that it starts with, where it works, and when it stops.
    skills: list[str] = field(default_factory=list)
    works_in: str = ""
    stops: str = ""
    settings_files: tuple[str, ...] = ()


def explain(profiled: ProfiledFile) -> Explanation:
    """Put a file's profile into words."""
    file, profiles = profiled.file, list(map(_without_guesses, profiled.profiles))
    profile = profiles[0]
    headless = next((other for other in profiles if other.session is not SessionKind.INTERACTIVE), profile)
    problems, notes = _problems_and_notes(profiled)
    is_found = profile.load_failure is None or profile.load_failure.kind is LoadFailureKind.NO_TOOLS
    tools = [fate for fate in profile.tools if is_found and _is_worth_showing(fate, profiled)]
    skills = [name for name, fate in profile.skills.items() if fate in {SkillFate.PRELOADED, SkillFate.ELSEWHERE}]
    inherits = [item for item, reaches in profile.context.items() if reaches and (skills or item != "preloaded skills")]
    prompts, turns = profile.place.permission_prompts, count_in(profile.frontmatter.get("maxTurns", ""))
    return Explanation(
        name=file.name if file.is_agent or file.text("name") else skill_name(file),
        role=file.role,
        problems=problems,
        tools=sorted(tools, key=lambda fate: [_ORDER.index(kept) for kept in (fate.foreground, fate.background)]),
        runs=_runs(profile),
        model=_with_reason(profile.model, profile.reasons[Aspect.MODEL]),
        permission_mode=_permission_mode(profiled),
        permission_prompts=RULES["background.permission_prompts"].state(prompts) if prompts else "",
        inherits=inherits,
        does_not_inherit=[item for item, reaches in profile.context.items() if reaches is False],
        notes=notes,
        basis=profiled.knowledge.basis,
        profile=_as_json(profile, headless),
        needs=_needs(profiled),
        model_id=profile.model,
        effort=_with_reason(profile.effort, profile.reasons[Aspect.EFFORT]),
        calls=_calls(profile),
        headless=_headless(profile, headless),
        print_wait=_print_wait(profiled, headless),
        skills=skills,
        works_in=_WORKTREE if profile.frontmatter.get("isolation") == "worktree" else "",
        stops=f"After {counted(turns, 'turn')}, even if the work is not done" if turns else "",
        settings_files=file.project.settings_files,
    )


def _as_json(profile: Profile, headless: Profile) -> Json:
    """Return the profile's fields and their reasons, and what a headless session has otherwise."""
    values, headless_values = _values(profile), _values(headless)
    return values | {
        "reasons": {str(aspect): profile.reasons[aspect].words for aspect in FIELDS},
        "headless": {name: value for name, value in headless_values.items() if value != values[name]},
        "rehearsed": [aspect for aspect in FIELDS if aspect in profile.rehearsed],
    }


def _values(profile: Profile) -> Json:
    """Return the profile's fields. Of an agent that doesn't load, the others are unknown."""
    values: Json = {str(aspect): to_json(getattr(profile, aspect)) for aspect in FIELDS}
    return dict.fromkeys(values) | {"loads": False} if profile.loads is False else values


def _needs(profiled: ProfiledFile) -> list[JudgedNeed]:
    """Judge each need in every kind of session, and keep the worst. A file that doesn't load has only that need."""
    found = []
    for need in needs_of(profiled):
        profiles = [profile for profile in profiled.profiles if profile.loads is not False or isinstance(need, Loads)]
        judgements = {profile.session: judge(need, profile) for profile in profiles}
        if not judgements:
            continue
        worst = min(judgements.values(), key=lambda judgement: list(Outcome).index(judgement.outcome))
        sessions = [session for session, judgement in judgements.items() if judgement.outcome is worst.outcome]
        where = "" if len(sessions) == len(judgements) else f", in {' and '.join(sessions)} sessions"
        reason = ". ".join(filter(None, [f"It needs {need.subject}", worst.reason + where, need.never_tried]))
        failing = next((profile for profile in profiles if judgements[profile.session].fails), None)
        remedy = need.remedy(failing) if failing else ""
        found.append(JudgedNeed(need.line, need.kind, worst.outcome, f"{reason}.", remedy, need.is_implied))
    return sorted(found, key=lambda need: need.line)


def _without_guesses(profile: Profile) -> Profile:
    """Return the profile with those values unknown that must be right or absent, and that are only a guess."""
    unknown: dict[Aspect, Any] = {
        Aspect.LOADS: None,
        Aspect.MODEL: None,
        Aspect.EFFORT: None,
        Aspect.CALLS: dict.fromkeys(profile.calls),
    }
    guessed = {aspect: why for aspect, why in profile.guessed.items() if aspect in unknown}
    if profile.loads is False and Aspect.LOADS not in guessed:
        return profile
    reasons = profile.reasons | {aspect: Reason(why) for aspect, why in guessed.items()}
    values = {str(aspect): unknown[aspect] for aspect in guessed}
    return replace(profile, reasons=reasons, load_failure=None, **values) if guessed else profile


def _problems_and_notes(profiled: ProfiledFile) -> tuple[list[str], list[str]]:
    """Return the audit's findings for the file in words: those that stop it, and the rest."""
    file, rules = profiled.file, profiled.rules
    findings = run_checks(profiled)[0] if file.lines or file.problem else []
    blocking = blocker(profiled) if file.lines or file.problem else None
    errors = [blocking] if blocking else [finding for finding in findings if finding.level is Level.ERROR]
    problems = [f"{finding.message} {finding.fix}" for finding in errors]
    if (failure := _without_guesses(profiled.profile).load_failure) and not problems:
        problems = [f"It doesn't run: {failure.cause}. {failure.fix}"]

    notes = [f.message for f in findings if f not in errors and f.check not in _IN_A_TABLE]
    if profiled.profile.is_main:
        notes.append("It runs as the main conversation, so the rules for subagents don't apply to it.")
        if profiled.reliance.skills:
            notes.append("Its `skills` are not preloaded, which they are only for a subagent.")
    notes += [f"{path} was not applied: {cause}." for path, cause in file.project.unreadable.items()]
    if variables := file.project.variables:
        notes.append(f"The project's settings apply: {', '.join(f'{k}={v}' for k, v in variables.items())}.")
    if variables_of_shell := _variables_of_shell(file.project):
        notes.append(
            f"Your shell sets {series(variables_of_shell)}, which is left out here and could change the answer."
        )
    for key in ("tools.removed", "background.tools"):
        if key not in rules.rules:
            notes.append(f"{key} is {'unreadable' if key in rules.unreadable else 'undocumented'}.")
    return problems, [*notes, *profiled.knowledge.caveats]


def _is_worth_showing(fate: ToolFate, profiled: ProfiledFile) -> bool:
    """Whether the agent could expect the tool. One that inherits all is not told of those that are long gone."""
    return fate.cause is not ToolCause.RETIRED or not profiled.agent.inherits_all_tools


def _with_reason(value: str | None, reason: Reason) -> str:
    return f"{value or 'Unknown'}. {reason.words}".strip()


def _runs(profile: Profile) -> str:
    return profile.place.in_words if Aspect.PLACE in profile.rehearsed else profile.reasons[Aspect.PLACE].words


def _calls(profile: Profile) -> str:
    words = {"write": "a write", "command": "a command", "report": "writing a report file"}
    results = {
        action: result or "is unknown"
        for action, result in profile.calls.items()
        if action != "report" or result == "fails"
    }
    said = ", ".join(f"{words[action]} {result}" for action, result in results.items())
    return said and f"{said.capitalize()}. {profile.reasons[Aspect.CALLS].words}"


def _headless(profile: Profile, headless: Profile) -> str:
    """Say what a headless session gives it, where that differs."""
    said = [headless.place.in_words] if headless.place.runs and headless.place != profile.place else []
    for aspect in (Aspect.LOADS, Aspect.MODEL, Aspect.EFFORT):
        if (value := getattr(headless, aspect)) != getattr(profile, aspect):
            said.append(f"{aspect.capitalize()}: {value}")
    if headless.calls != profile.calls:
        said.append(_calls(headless))
    return ". ".join(said)


def _print_wait(profiled: ProfiledFile, headless: Profile) -> str:
    """Say how long `claude -p` waits for an agent in the background, if this one may run there."""
    if headless.session is SessionKind.INTERACTIVE or headless.is_main or headless.place.runs == FOREGROUND:
        return ""
    if milliseconds := count_in(profiled.file.project.variables.get(PRINT_WAIT, "")):
        return (
            f"In the background, `-p` waits for it at most {milliseconds / 1000:g} s, by {PRINT_WAIT} in the settings"
        )
    return (
        f"In the background, `-p` waits for it only as long as {PRINT_WAIT} says, and then exits. "
        "The default is ten minutes by report, which was not tried"
    )


def _variables_of_shell(project: Project) -> list[str]:
    """Return the variables of the caller's shell that a session would take, and that the answer leaves out."""
    names = (name for name, value in os.environ.items() if value and is_inert_variable(name, value))
    return sorted(
        name for name in names if name not in project.variables and name.startswith(("ANTHROPIC", "CLAUDE", "MAX_"))
    )


def _permission_mode(profiled: ProfiledFile) -> str:
    """Say which permission mode it has, and when its parent decides that."""
    profile = profiled.profile
    own = profile.frontmatter.get("permissionMode", "")
    if profile.is_main:
        return own or "The session's"
    if not own:
        is_ignored = bool(profiled.file.text("permissionMode"))
        return "The parent's; `permissionMode` is ignored in a plugin" if is_ignored else "The parent's"
    if since := profile.bypass_refused_since:
        return f"The parent's: {since} it gets {own} only if its parent has it"
    modes = members(profiled.rules.value("permissions.modes"))
    if own in MODE_ALIASES:
        own = f"{MODE_ALIASES[own]} (as `{own}`)"
    elif modes and own not in modes:
        own += " (not a documented mode)"
    overriding = members(profiled.rules.value("permissions.parent_overrides"))
    stronger = [mode for mode in overriding if mode != own]
    return f"{own}, unless the parent is in {', '.join(stronger)}" if stronger else own
