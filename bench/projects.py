"""The measurements of the commands that read a project."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import peers
from bench.harness import RULEDRIFT, Environment, Row, Site, cpu_seconds, environment, ratio_row, side_by_side, timed
from scrapers.release.program import Program

RUNS = 9
SMALL = 12
# Two runs fill the database and the caches.
_WARM_UP = 2
_UPGRADE = ("v2.1.299", "v2.1.358")


@dataclass(frozen=True)
class ProjectBench:
    agents: list[Path]
    peers_folder: Path
    scratch: Path
    site: Site

    def audits(self) -> Iterator[Row]:
        ours, theirs = (environment(self.scratch / name, self.site) for name in ("audits", "previous"))
        agnix = peers.offline([str(peers.install(self.peers_folder, "agnix") / "agnix"), "."])
        large = self._project(len(self.agents))
        mine, peer = _medians([([RULEDRIFT, "audit"], ours), (agnix, theirs)], large)
        yield ratio_row(f"`audit` of {len(self.agents)} agents", mine, "agnix", peer, 0.5)

        previous, small = str(peers.install(self.peers_folder, "previous") / "ruledrift"), self._project(SMALL)
        event = json.dumps({"tool_input": {"file_path": str(min(small.rglob("*.md")))}}).encode()
        for work, command in ((f"`audit` of {SMALL} agents", "audit"), ("`hook` on an agent", "hook")):
            mine, peer = _medians([([RULEDRIFT, command], ours), ([previous, command], theirs)], small, event)
            yield ratio_row(work, mine, "release 1.2", peer, 0.5)

    def scaling(self) -> Iterator[Row]:
        """Each command on a project of ten times the usual size."""
        variables = environment(self.scratch / "scaling", self.site)
        for command in (["diff", *_UPGRADE, "--agents", "."], ["audit", "--diff"], ["explain", "Explore"]):
            usual, large = (
                _medians([([RULEDRIFT, *command], variables)], self._project(size))[0] for size in (40, 400)
            )
            yield ratio_row(f"`{' '.join(command[:2])}`, 400 agents", large, "40 agents", usual, 10)

    def rehearsing(self) -> Iterator[Row]:
        """The downloads need a registry, and are not timed."""
        with ExitStack() as downloads:
            paths = [downloads.enter_context(Program(release).at_hand()) for release in _UPGRADE]
            variables, project = environment(self.scratch / "rehearsing", self.site), str(self._project(20))
            command = [RULEDRIFT, "audit", project, "--fail-on", "never", "--measure"]
            took = median(sum(timed([*command, str(path)], variables) for path in paths) for _ in range(3))
        yield "Rehearsing 20 agents on two releases", f"{took:.0f} s", "", "30 s", took <= 30

    def _project(self, size: int) -> Path:
        """Return a project with so many of the agents, evenly picked, in one `.claude/agents`."""
        folder = self.scratch / f"project-{size}" / ".claude/agents"
        if not folder.exists():
            folder.mkdir(parents=True)
            for path in (self.agents[index * len(self.agents) // size] for index in range(size)):
                shutil.copy(path, folder / f"{path.parent.name}-{path.name}")
        return folder.parents[1]


def _medians(programs: Sequence[tuple[list[str], Environment]], folder: Path, given: bytes = b"") -> list[float]:
    rounds = [
        [cpu_seconds(command, variables, folder=folder, given=given) for command, variables in programs]
        for _ in range(_WARM_UP + RUNS)
    ]
    return side_by_side(rounds[_WARM_UP:])
