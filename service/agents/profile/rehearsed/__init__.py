"""Has a real release launch a project's own agents, under its own settings. Nothing of the project's is run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scrapers.errors import MeasureError
from scrapers.facts import Json
from scrapers.release_number import Release
from service.agents.files.definition import Definition, Role
from service.agents.files.inventory import Inventory
from service.agents.profile.rehearsed.sightings import Sighting, models_of_aliases, sighting_of, sighting_of_main
from service.agents.profile.rehearsed.stage import CONTROL, Stage, stages_for

if TYPE_CHECKING:
    from scrapers.release.program import Program

_AUTO_MODE = "auto mode, whose check needs the real API"


class Seen(NamedTuple):
    """What one file got in each kind of session, and the model that a launch from it gets for each alias."""

    interactive: Sighting
    headless: Sighting
    aliases: dict[str, str]


@dataclass(frozen=True)
class Rehearsal:
    """`seen` is by path. A file that runs in the main conversation has what that got."""

    release: Release
    sandbox: str
    seen: dict[str, Seen] = field(default_factory=dict)
    # What the copy of the project went without, and that could matter.
    left_out: tuple[str, ...] = ()

    def confirmed_by(self, second: Rehearsal) -> Rehearsal:
        """Return it without what a second run of some of its files did not show too."""
        seen = dict(self.seen)
        for path, again in second.seen.items():
            first = seen.get(path, again)
            interactive = first.interactive.agreed_with(again.interactive)
            seen[path] = Seen(interactive, first.headless.agreed_with(again.headless), first.aliases)
        return replace(self, seen=seen)


def rehearse(files: Sequence[Definition], inventory: Inventory, program: Program, path: Path) -> Rehearsal:
    """Launch the agents and forked skills among the files, interactively and headless."""
    files = [file for file in files if not (file.is_unreadable or file.is_documentation or file.location.is_undeclared)]
    left_out = dict.fromkeys(name for file in files for name in _left_out(file))
    files = [file for file in files if not file.project.unknown_providers]
    stages = stages_for(list(filter(_is_launched, files)), inventory)
    for file in files:
        if not any(stage.is_for(file.project) for stage in stages):
            stages.append(Stage(file.project, inventory))
    sessions = {
        f"rehearsal-{number}-{kind}": session
        for number, stage in enumerate(stages)
        for kind, session in zip(("interactive", "headless"), stage.sessions(), strict=True)
    }
    program.say("Launching the agents against the mock API")
    run = program.run(path, {name: replace(session, optional=False) for name, session in sessions.items()})

    seen: dict[str, Seen] = {}
    for number, stage in enumerate(stages):
        interactive, headless = (run.sessions[f"rehearsal-{number}-{kind}"] for kind in ("interactive", "headless"))
        _require_control(headless, stage, run.release)
        aliases = models_of_aliases(headless)
        main = Seen(sighting_of_main(interactive), sighting_of_main(headless), aliases)
        seen |= {file.path: main for file in files if _has_mains_profile(file) and stage.is_for(file.project)}
        for place, file in enumerate(stage.cast):
            skills = stage.numbers_of_skills(file)
            seen[file.path] = Seen(
                sighting_of(interactive, place, file, skills), sighting_of(headless, place, file, skills), aliases
            )
    return Rehearsal(run.release, run.sandbox.name, seen, tuple(left_out))


def _is_launched(file: Definition) -> bool:
    return file.is_forked or (file.is_agent and file.role is Role.SUBAGENT)


def _has_mains_profile(file: Definition) -> bool:
    return file.name == file.project.main_agent if file.is_agent else not file.runs_as_subagent


def _require_control(transcript: Json, stage: Stage, release: Release) -> None:
    """Raise MeasureError if an agent that is known to be good didn't start, since the files are then not to blame."""
    may_be_barred = stage.project.main_agent or {"Agent", "Task"}.intersection(stage.project.denied)
    if CONTROL not in transcript["requests"] and not may_be_barred:
        said = transcript["results"].get(CONTROL, {}).get("text", "it was offered no tool to launch one")
        raise MeasureError(f"v{release} did not launch a known-good agent, so nothing was tried: {said[:200]}")


def _left_out(file: Definition) -> list[str]:
    names = [f"`{name}` in the settings" for name in file.project.left_out]
    if "hooks" in file.fields and file.fields["hooks"].has_mapping:
        names.append("what the `hooks` of agents and skills run")
    if (file.project.default_mode or ["auto"])[0] == "auto":
        names.append(_AUTO_MODE)
    return names
