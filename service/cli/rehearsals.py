"""`--measure`: fetches real releases, and has them launch a project's agents."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.rehearsed import Observed, Rehearsal
from service.agents.profile.types import BACKGROUND, FOREGROUND, LoadFailureKind
from service.agents.reliance import covers
from service.agents.workspace import Workspace
from service.cli.common import program_for, warn
from service.cli.terminal import say
from service.settings import Settings


@dataclass(frozen=True)
class MeasuredAgent:
    """What one agent got. `outcome` is `runs`, `refused`, `skipped` or `untried`."""

    path: str
    outcome: str
    # Its tools, in each place in which it started.
    foreground: list[str] | None
    background: list[str] | None
    # By place: the tools that it lists and did not get.
    missing: dict[str, list[str]]
    # What it got although it has a list without them, and where its launch was refused.
    unlisted: list[str]
    refused_in: tuple[str, ...]
    model: str | None = None
    effort: str | None = None


@dataclass(frozen=True)
class Measured:
    """What a real release did with the audited agents."""

    release: str
    sandboxed: bool
    agents: list[MeasuredAgent]
    sandbox: str
    left_out: list[str]


def rehearse_each(workspaces: Sequence[Workspace], settings: Settings, arguments: Namespace) -> list[Rehearsal]:
    """Rehearse each project on the release that `--measure` names."""
    program = program_for(arguments.measure, settings, arguments)
    with program.fetched() as path:
        rehearsals = [workspace.rehearsal(program, path) for workspace in workspaces]
    warn(str(program.sandbox))
    return rehearsals


def measured(rehearsals: Sequence[Rehearsal], profiled_files: Sequence[ProfiledFile]) -> Measured:
    agents = []
    for profiled in profiled_files:
        rehearsal = profiled.profiler.rehearsal
        if rehearsal and not profiled.profile.is_main:
            seen = list(rehearsal.seen_of(profiled.file).values())
            if seen or profiled.file.path in rehearsal.uncopied:
                agents.append(_measured_agent(profiled, seen))
    left_out = list(dict.fromkeys(name for rehearsal in rehearsals for name in rehearsal.left_out))
    return Measured(rehearsals[0].release, rehearsals[0].sandbox != "none", agents, rehearsals[0].sandbox, left_out)


def _measured_agent(profiled: ProfiledFile, seen: list[Observed]) -> MeasuredAgent:
    """Sum up what one agent got in the sessions of a rehearsal."""
    profile, reliance = profiled.profile, profiled.reliance
    tools = {place: names for session in reversed(seen) for place, names in session.tools.items()}
    failure = seen[-1].failure if seen else None
    listed = [name for name in reliance.listed if name != "*"]
    # Only the project's own MCP servers have stand-ins.
    expected = [name for name in listed if profile.fate(name).foreground is not None or not name.startswith("mcp__")]
    missing = {
        place: [name for name in expected if not any(covers([name], tool) for tool in tools[place])]
        for place in (FOREGROUND, BACKGROUND)
        if place in tools
    }
    if tools:
        outcome = "runs"
    elif profile.loads is False and failure:
        outcome = "refused" if failure is LoadFailureKind.NO_TOOLS else "skipped"
    else:
        outcome = "untried"
    got = sorted(frozenset().union(*tools.values()))
    return MeasuredAgent(
        path=profiled.file.path,
        outcome=outcome,
        foreground=sorted(tools[FOREGROUND]) if FOREGROUND in tools else None,
        background=sorted(tools[BACKGROUND]) if BACKGROUND in tools else None,
        missing=missing,
        unlisted=[] if reliance.inherits_all_tools else [tool for tool in got if not covers(listed, tool)],
        refused_in=seen[-1].refused_in if outcome != "untried" else (),
        model=next((session.model for session in seen if session.model), None),
        effort=next((session.effort for session in seen if session.effort not in {None, "none"}), None),
    )


def show_measured(found: Measured) -> None:
    outcomes = Counter(agent.outcome for agent in found.agents)
    totals = f"{outcomes['runs']} ran, {outcomes['refused']} refused, {outcomes['skipped']} skipped"
    say((f"Tried in Claude Code v{found.release}: {totals}.", "bold"))
    for agent in found.agents:
        say(f"{agent.path}: {_what_it_got(agent)}", indent=2)
    if found.left_out:
        say((f"Left out of the rehearsal: {'; '.join(found.left_out)}.", "dim"))
    say()


def _what_it_got(agent: MeasuredAgent) -> str:
    if agent.outcome != "runs":
        return "could not be tried" if agent.outcome == "untried" else agent.outcome
    said = [f"refused in the {place}" for place in agent.refused_in]
    said += [f"in the {place} it lacks {', '.join(tools)}" for place, tools in agent.missing.items() if tools]
    if agent.unlisted:
        said.append(f"it also gets {', '.join(agent.unlisted)}")
    return "; ".join(said) or f"gets {', '.join(agent.foreground or agent.background or ['no tool'])}"
