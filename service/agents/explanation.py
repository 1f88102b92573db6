"""One agent's profile, with words for people."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from scrapers.facts import Json
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.text.phrasing import counted
from service.agents.checks import blocker, run_checks
from service.agents.checks.finding import Level
from service.agents.files.definition import Role
from service.agents.files.inventory import skill_name
from service.agents.files.project import count_in
from service.agents.profile.predicted.running import BYPASS, MODE_ALIASES, needs_parent_to_bypass
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Aspect, LoadFailureKind, Place, Profile, Reason, ToolCause, ToolFate
from storage.records import to_json
from storage.views.basis import Basis

_WORKTREE = (
    "A temporary git worktree: a copy of the repository that starts from the default branch. It doesn't see "
    "uncommitted work or your current branch, and its edits stay in the copy"
)
_ORDER = (True, None, False)
# The table of tools has what these checks would say.
_SHOWN_WITH_TOOLS = {"unknown-tool", "removed-tool", "background-tool"}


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
    model_id: str | None = None
    effort: str = ""
    calls: str = ""
    headless: str = ""
    # The skills that it starts with, where it works, and when it stops.
    skills: list[str] = field(default_factory=list)
    works_in: str = ""
    stops: str = ""
    settings_files: tuple[str, ...] = ()


def explain(profiled: ProfiledFile) -> Explanation:
    """Put a file's profile into words."""
    file, setup, profile = profiled.file, profiled.setup, _as_far_as_known(profiled)
    problems, notes = _problems_and_notes(profiled)
    is_found = profile.load_failure is None or profile.load_failure.kind is LoadFailureKind.NO_TOOLS
    tools = [fate for fate in profile.tools if is_found and _is_worth_showing(fate, profiled)]
    skills = [name for name, is_preloaded in profile.skills.items() if is_preloaded is not False]
    inherits = [item for item, reaches in profile.context.items() if reaches and (skills or item != "preloaded skills")]
    prompts, turns = profile.place.permission_prompts, count_in(setup.field("maxTurns"))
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
        profile=profile_as_json(profile),
        model_id=profile.model,
        effort=_with_reason(profile.effort, profile.reasons[Aspect.EFFORT]),
        calls=_calls(profile),
        headless=_headless(profile),
        skills=skills,
        works_in=_WORKTREE if setup.field("isolation") == "worktree" else "",
        stops=f"After {counted(turns, 'turn')}, even if the work is not done" if turns else "",
        settings_files=file.project.settings_files,
    )


def profile_as_json(profile: Profile) -> Json:
    """Return the profile's fields and their reasons. Of an agent that doesn't load, the others are unknown."""
    values: Json = {str(aspect): to_json(getattr(profile, aspect)) for aspect in Aspect}
    if profile.loads is False:
        values = dict.fromkeys(values) | {"loads": False}
    headless = profile_as_json(profile.headless) if profile.headless else values
    return values | {
        "reasons": {str(aspect): profile.reasons[aspect].words for aspect in Aspect},
        "headless": {aspect: headless[aspect] for aspect in values if headless[aspect] != values[aspect]},
        "rehearsed": [aspect for aspect in Aspect if aspect in profile.rehearsed],
    }


def _as_far_as_known(profiled: ProfiledFile) -> Profile:
    """Return the profile without what only another release's recording says."""
    profile, knowledge = profiled.profile, profiled.knowledge
    if not knowledge.is_borrowed or profiled.seen:
        return profile
    reason = Reason(f"v{knowledge.basis.release} has no recording; `--measure` can tell")
    unknown = dict.fromkeys((Aspect.LOADS, Aspect.MODEL, Aspect.EFFORT, Aspect.CALLS), reason)
    calls = dict.fromkeys(profile.calls)
    reasons = profile.reasons | unknown
    return replace(profile, loads=None, model=None, effort=None, calls=calls, reasons=reasons, headless=None)


def _problems_and_notes(profiled: ProfiledFile) -> tuple[list[str], list[str]]:
    """Return the audit's findings for the file in words: those that stop it, and the rest."""
    file, rules = profiled.file, profiled.rules
    findings = run_checks(profiled)[0] if file.lines or file.problem else []
    blocking = blocker(profiled) if file.lines or file.problem else None
    errors = [blocking] if blocking else [finding for finding in findings if finding.level is Level.ERROR]
    problems = [f"{finding.message} {finding.fix}" for finding in errors]
    if (failure := profiled.profile.load_failure) and not problems:
        problems = [f"It doesn't run: {failure.cause}. {failure.fix}"]

    notes = [f.message for f in findings if f not in errors and f.check not in _SHOWN_WITH_TOOLS]
    if profiled.setup.is_main:
        notes.append("It runs as the main conversation, so the rules for subagents don't apply to it.")
        if profiled.reliance.skills:
            notes.append("Its `skills` are not preloaded, which they are only for a subagent.")
    notes += [f"{path} was not applied: {cause}." for path, cause in file.project.unreadable.items()]
    if variables := file.project.variables:
        notes.append(f"The project's settings apply: {', '.join(f'{k}={v}' for k, v in variables.items())}.")
    for key in ("tools.removed", "background.tools"):
        if key not in rules.rules:
            notes.append(f"{key} is {'unreadable' if key in rules.unreadable else 'undocumented'}.")
    return problems, [*notes, *profiled.knowledge.caveats]


def _is_worth_showing(fate: ToolFate, profiled: ProfiledFile) -> bool:
    """Whether the agent could expect the tool. One that inherits all is not told of those that are long gone."""
    return fate.cause is not ToolCause.RETIRED or not profiled.setup.agent.inherits_all_tools


def _with_reason(value: str | None, reason: Reason) -> str:
    return f"{value or 'Unknown'}. {reason.words}".strip()


def _runs(profile: Profile) -> str:
    return _place(profile.place) if Aspect.PLACE in profile.rehearsed else profile.reasons[Aspect.PLACE].words


def _place(place: Place) -> str:
    waiting = ""
    if place.can_wait is not None:
        waiting = ", and can be waited for" if place.can_wait else ", and can't be waited for"
    return f"In the {place.runs}{waiting}" if place.runs else "Unknown"


def _calls(profile: Profile) -> str:
    words = {"write": "a write", "command": "a command", "report": "writing a report file"}
    results = {
        action: result or "is unknown"
        for action, result in profile.calls.items()
        if action != "report" or result == "fails"
    }
    said = ", ".join(f"{words[action]} {result}" for action, result in results.items())
    return said and f"{said.capitalize()}. {profile.reasons[Aspect.CALLS].words}"


def _headless(profile: Profile) -> str:
    """Say what a headless session gives it, where that differs."""
    other = profile.headless
    if other is None:
        return ""
    said = [_place(other.place)] if other.place.runs and other.place != profile.place else []
    for aspect in (Aspect.LOADS, Aspect.MODEL, Aspect.EFFORT):
        if (value := getattr(other, aspect)) != getattr(profile, aspect):
            said.append(f"{aspect.capitalize()}: {value}")
    if other.calls != profile.calls:
        said.append(_calls(other))
    return ". ".join(said)


def _permission_mode(profiled: ProfiledFile) -> str:
    """Say which permission mode it has, and when its parent decides that."""
    setup = profiled.setup
    own = setup.field("permissionMode")
    if setup.is_main:
        return own or "The session's"
    if not own:
        is_ignored = bool(profiled.file.text("permissionMode"))
        return "The parent's; `permissionMode` is ignored in a plugin" if is_ignored else "The parent's"
    if needs_parent_to_bypass(setup):
        since = profiled.knowledge.since_in_words(f"default-{BYPASS}")
        return f"The parent's: {since} it gets {own} only if its parent has it"
    modes = members(profiled.rules.value("permissions.modes"))
    if own in MODE_ALIASES:
        own = f"{MODE_ALIASES[own]} (as `{own}`)"
    elif modes and own not in modes:
        own += " (not a documented mode)"
    overriding = members(profiled.rules.value("permissions.parent_overrides"))
    stronger = [mode for mode in overriding if mode != own]
    return f"{own}, unless the parent is in {', '.join(stronger)}" if stronger else own
