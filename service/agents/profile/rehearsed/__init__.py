"""Has a real release launch a project's own agents, under its own settings. Nothing of the project's is run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrapers.errors import MeasureError
from scrapers.facts import Json
from scrapers.release_number import Release
from service.agents.files.definition import Definition, Role
from service.agents.files.hooks import Hook
from service.agents.files.inventory import Inventory
from service.agents.files.plugins import plugin_hooks
from service.agents.profile.knowledge import BUILT_IN_TOOLS
from service.agents.profile.rehearsed.firings import firings_in, merged
from service.agents.profile.rehearsed.inert import why_unfaithful
from service.agents.profile.rehearsed.observed import Observed, observed_launch, observed_main
from service.agents.profile.rehearsed.overlay import rehearsed_profile, with_calls_untried
from service.agents.profile.rehearsed.script import CONTROL
from service.agents.profile.rehearsed.stage import Lines, Stage, stages_for
from service.agents.profile.types import Firing, Profile, Reason
from service.agents.reliance import Reliance
from service.settings.audit import SessionKind

if TYPE_CHECKING:
    from scrapers.release.program import Program

__all__ = ["Lines", "Observed", "Rehearsal", "rehearse"]

# A built-in agent has the same path in every project, so the project's folders are a part of what it is known by.
_FileKey = tuple[str, tuple[Path, ...]]

_AUTO_MODE = "auto mode, whose check needs the real API"
_NOT_STEADY = Firing(None, Reason("Two runs did not agree on it"))
_NO_STAND_IN = Firing(None, Reason("A rehearsal gives it no occasion to fire"))


@dataclass(frozen=True)
class Rehearsal:
    """What a release did with a project. A file that runs in the main conversation has what that got."""

    release: Release
    sandbox: str
    observed: dict[_FileKey, dict[SessionKind, Observed]] = field(default_factory=dict)
    firings: dict[tuple[Hook, SessionKind], Firing] = field(default_factory=dict)
    # What the copy of the project went without, and that could matter.
    left_out: tuple[str, ...] = ()
    # By path: the files that could not be copied as they are written, each with why.
    uncopied: dict[str, str] = field(default_factory=dict)

    def seen_of(self, file: Definition) -> dict[SessionKind, Observed]:
        return self.observed.get(_key(file), {})

    def applied_to(self, predicted: Profile, file: Definition, seen_tools: frozenset[str]) -> Profile:
        """Return the profile with all that was seen in place of what was predicted. The rest is marked as a guess."""
        profile = rehearsed_profile(predicted, self.seen_of(file), seen_tools, self._why_unseen(file))

        def firing(hook: Hook) -> Firing:
            seen = self.firings.get((hook, predicted.session), _NO_STAND_IN)
            return replace(seen, reason=Reason(seen.reason.words, predicted.hook(hook).reason.grounds))

        is_in_auto_mode = "auto" in {profile.frontmatter.get("permissionMode"), (file.project.default_mode or [""])[0]}
        if is_in_auto_mode:
            profile = with_calls_untried(profile, f"It runs in {_AUTO_MODE}")
        return replace(profile, hook=firing)

    def confirmed_by(self, second: Rehearsal) -> Rehearsal:
        """Return it without what a second run of some of its files did not show too."""
        observed, firings = dict(self.observed), dict(self.firings)
        for key, again in second.observed.items():
            if key in observed:
                observed[key] = {session: first.agreed_with(again[session]) for session, first in observed[key].items()}
        for hook, firing in second.firings.items():
            if hook in firings and firing.fires is not None and firing.fires != firings[hook].fires:
                firings[hook] = _NOT_STEADY
        return replace(self, observed=observed, firings=firings)

    def _why_unseen(self, file: Definition) -> str:
        if file.path in self.uncopied:
            return f"It could not be rehearsed as it is written: {self.uncopied[file.path]}"
        if file.role is Role.TEAMMATE:
            return "A teammate is not rehearsed"
        return "The rehearsal did not show it"


def rehearse(
    files: Sequence[Definition],
    inventory: Inventory,
    sessions: Sequence[SessionKind],
    program: Program,
    path: Path,
    only_lines: Lines | None = None,
) -> Rehearsal:
    """Launch the agents and forked skills among the files, and those that they start, in each kind of session.

    With `only_lines`, only the calls on those lines are made.
    """
    files = list(filter(_is_loadable, files))
    left_out = dict.fromkeys(name for file in files for name in _left_out(file))
    files = [file for file in files if not file.project.unknown_providers]
    stages = _stages(files, inventory, only_lines, is_sandboxed=bool(program.sandbox))
    plans = {
        f"rehearsal-{number}-{kind}": stage.session(kind) for number, stage in enumerate(stages) for kind in sessions
    }
    program.say("Launching the agents against the mock API")
    run = program.run(path, plans)

    observed: dict[_FileKey, dict[SessionKind, Observed]] = defaultdict(dict)
    firings: dict[tuple[Hook, SessionKind], list[Firing]] = defaultdict(list)
    uncopied = {path: why for stage in stages for path, why in _uncopied(stage).items()}
    for number, stage in enumerate(stages):
        for kind in sessions:
            transcript = run.sessions[f"rehearsal-{number}-{kind}"]
            _require_control(transcript, stage, run.release)
            main = observed_main(transcript)
            for file in files:
                if _has_mains_profile(file) and stage.is_for(file.project):
                    observed[_key(file)][kind] = main
            for place, member in enumerate(stage.cast):
                if member.file.path not in uncopied:
                    observed[_key(member.file)][kind] = observed_launch(transcript, stage, place)
            for hook, firing in firings_in(transcript, stage).items():
                firings[hook, kind].append(firing)
    hooks = {key: merged(found) for key, found in firings.items()}
    return Rehearsal(run.release, run.sandbox.name, dict(observed), hooks, tuple(left_out), uncopied)


def _stages(
    files: Sequence[Definition], inventory: Inventory, only_lines: Lines | None, *, is_sandboxed: bool
) -> list[Stage]:
    """Return the stages for these files. Each project has one at least, which shows its main conversation."""
    reliances = {file: Reliance(file, BUILT_IN_TOOLS) for file in files}
    for reliance in list(reliances.values()):
        for agent in (inventory.launched(name, reliance.file) for name in reliance.agents_to_try):
            if _is_loadable(agent):
                reliances.setdefault(agent, Reliance(agent, BUILT_IN_TOOLS))
    cast = [reliance for file, reliance in reliances.items() if _is_launched(file)]
    stages = stages_for(cast, inventory, is_sandboxed=is_sandboxed, only_lines=only_lines)
    for file in files:
        if not any(stage.is_for(file.project) for stage in stages):
            stages.append(Stage(file.project, inventory, is_sandboxed))
    return stages


def _uncopied(stage: Stage) -> dict[str, str]:
    """Return the files whose copy is not like them, and those of the cast that rest on such a file."""
    copy = stage.copy
    found = {file: why_unfaithful(file, copy.frontmatter_of(file)) for file in copy.originals if not file.is_built_in}
    for file in (member.file for member in stage.cast):
        helpers = [stage.inventory.skill(name, file) for name in file.names_in("skills")]
        if file.is_forked:
            helpers.append(stage.inventory.agent(file.text("agent"), file))
        if not found.get(file) and any(helper and found.get(helper) for helper in helpers):
            found[file] = "a file that it names can't be copied"
    return {file.path: why for file, why in found.items() if why}


def _key(file: Definition) -> _FileKey:
    return file.path, file.project.homes


def _is_loadable(file: Definition) -> bool:
    return not (file.is_unreadable or file.is_documentation or file.location.is_undeclared or file.project.refusal)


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
    if any(layer.has_hooks for layer in file.project.layers):
        names.insert(0, "what `hooks` in the settings run")
    if "hooks" in file.fields and file.fields["hooks"].has_mapping:
        names.append("what the `hooks` of agents and skills run")
    if file.location.plugin and plugin_hooks(file.location.plugin):
        names.append("what the `hooks` of plugins run")
    if (file.project.default_mode or ["auto"])[0] == "auto" or file.text("permissionMode") == "auto":
        names.append(_AUTO_MODE)
    return names
