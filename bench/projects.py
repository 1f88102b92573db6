"""The measurements of the commands that read a project."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import peers
from bench.harness import RULEDRIFT, Environment, Row, Site, cpu_seconds, environment, ratio_row, side_by_side, timed
from scrapers.page.address import DEFAULT_URL
from scrapers.release.npm import PACKAGE
from scrapers.release.program import Program
from storage.history.recordings import read_bundle

RUNS = 9
SMALL = 12
# Two runs fill the database and the caches.
_WARM_UP = 2
_UPGRADE = ("v2.1.299", "v2.1.358")
_PLUGIN_SCRIPT = Path(__file__).parents[1] / "plugin/hooks/run.sh"
_PROGRAMS = ("ls", "cat", "git log", "npm run", "make", "mkdir", "pytest -k")


@dataclass(frozen=True)
class ProjectBench:
    agents: list[Path]
    peers_folder: Path
    scratch: Path
    site: Site

    def audits(self) -> Iterator[Row]:
        ours, theirs = (environment(self.scratch / name, self.site) for name in ("audits", "previous"))
        large = self._project(len(self.agents))
        mine, peer = _medians([([RULEDRIFT, "audit"], ours), (self._agnix(), theirs)], large)
        yield ratio_row(f"`audit` of {len(self.agents)} agents", mine, "agnix", peer, 0.5)

        previous, small = str(peers.install(self.peers_folder, "previous") / "ruledrift"), self._project(SMALL)
        event = json.dumps({"tool_input": {"file_path": str(min(small.rglob("*.md")))}}).encode()
        for work, command in ((f"`audit` of {SMALL} agents", "audit"), ("`hook` on an agent", "hook")):
            mine, peer = _medians([([RULEDRIFT, command], ours), ([previous, command], theirs)], small, event)
            yield ratio_row(work, mine, "release 1.2", peer, 0.5)

    def first_runs(self) -> Iterator[Row]:
        """An audit with no database or cache, as in CI and on a newcomer's machine."""
        later = self._as_installed("later-runs")
        for size, peer, command, target in (
            (SMALL, "a later one", [RULEDRIFT, "audit"], 3),
            (len(self.agents), "agnix", self._agnix(), 0.5),
        ):
            project, rounds = self._project(size), []
            for run in range(_WARM_UP + RUNS):
                fresh = self._as_installed(f"first-run-{size}-{run}")
                first = cpu_seconds([RULEDRIFT, "audit"], fresh, folder=project)
                rounds.append([first, cpu_seconds(command, later, folder=project)])
            mine, theirs = side_by_side(rounds[_WARM_UP:])
            yield ratio_row(f"A first `audit` of {size} agents", mine, peer, theirs, target)

    def upgrades(self) -> Iterator[Row]:
        variables = self._as_installed("upgrades")
        commands = ([RULEDRIFT, "diff", *_UPGRADE, "--agents", "."], [RULEDRIFT, "audit"])
        diff, audit = _medians([(command, variables) for command in commands], self._project(len(self.agents)))
        yield ratio_row(f"Offline `diff` of {len(self.agents)} agents", diff, "`audit`", audit, 1.5)

    def session_starts(self) -> Iterator[Row]:
        """The plugin's script, as Claude Code runs it at a start on the release that the project last saw."""
        project = self._project(len(self.agents))
        variables = self._as_installed("session-starts")
        variables["PATH"] = f"{Path(RULEDRIFT).parent}:{variables['PATH']}"
        variables["AI_AGENT"] = f"claude-code_{read_bundle().measurements[-1].release.replace('.', '-')}_harness"
        event = json.dumps({"hook_event_name": "SessionStart", "source": "startup", "cwd": str(project)}).encode()
        (seconds,) = _medians([(["sh", str(_PLUGIN_SCRIPT)], variables)], project, event)
        yield "The plugin, at a start with nothing new", f"{seconds:.2f} s", "", "0.15 s", seconds <= 0.15

    def scaling(self) -> Iterator[Row]:
        """Each command on a project of ten times the usual size."""
        variables = environment(self.scratch / "scaling", self.site)
        for command in (["diff", *_UPGRADE, "--agents", "."], ["audit", "--diff"], ["explain", "Explore"]):
            usual, large = (
                _medians([([RULEDRIFT, *command], variables)], self._project(size))[0] for size in (40, 400)
            )
            yield ratio_row(f"`{' '.join(command[:2])}`, 400 agents", large, "40 agents", usual, 10)

    def ranges(self) -> Iterator[Row]:
        command = [RULEDRIFT, "audit", "--at", f"{read_bundle().measurements[0].release}..latest"]
        (seconds,) = _medians([(command, environment(self.scratch / "ranges", self.site))], self._project(50))
        yield "`audit` of 50 agents on all bundled releases", f"{seconds:.1f} s", "", "3 s", seconds <= 3

    def gating(self) -> Iterator[Row]:
        """`diff --base` on a pull request that moves another package, in a repository of ten times the usual size."""
        command = [RULEDRIFT, "diff", "--base", "HEAD", "--fail-on", "breaking"]
        variables = environment(self.scratch / "gating", self.site)
        usual, large = (_medians([(command, variables)], self._repository(size))[0] for size in (2_000, 20_000))
        yield ratio_row("`diff --base`, 20,000 files and packages", large, "2,000", usual, 10)

    def _agnix(self) -> list[str]:
        return peers.offline([str(peers.install(self.peers_folder, "agnix") / "agnix"), "."])

    def _as_installed(self, name: str) -> Environment:
        """Return settings with the real page's address, which brings its bundled history. Nothing may fetch it."""
        return environment(self.scratch / name, self.site, URL=DEFAULT_URL) | {"ALL_PROXY": self.site.url}

    def _repository(self, size: int) -> Path:
        """Return a repository with a pin and so many source files and locked packages, one of which has moved."""
        root = shutil.copytree(self._project(SMALL), self.scratch / f"repository-{size}")
        for number in range(size):
            (source := root / f"src/{number % 100}/{number}.js").parent.mkdir(parents=True, exist_ok=True)
            source.write_text(f"export const number = {number};\n")
        versions = {PACKAGE: "2.1.299"} | {f"package-{number}": f"1.{number % 100}.0" for number in range(size)}
        (root / "package.json").write_text(json.dumps({"dependencies": {PACKAGE: "^2.1.0"}}))
        lock = {"packages": {f"node_modules/{name}": {"version": version} for name, version in versions.items()}}
        (root / "package-lock.json").write_text(text := json.dumps(lock, indent=2))
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]
        for step in (["init"], ["add", "--all"], ["commit", "--message=base"]):
            subprocess.run([*git, *step], cwd=root, capture_output=True, check=True)
        (root / "package-lock.json").write_text(text.replace('"1.0.0"', '"1.0.1"', 1))
        return Path(root)

    def rehearsing(self) -> Iterator[Row]:
        """The downloads need a registry, and are not timed."""
        with ExitStack() as downloads:
            paths = [downloads.enter_context(Program(release).fetched()) for release in _UPGRADE]
            variables, project = environment(self.scratch / "rehearsing", self.site), str(self._project_with_calls())
            command = [RULEDRIFT, "audit", project, "--fail-on", "never", "--measure"]
            took = median(sum(timed([*command, str(path)], variables) for path in paths) for _ in range(3))
        yield "Rehearsing 20 agents with 200 calls on two releases", f"{took:.0f} s", "", "30 s", took <= 30

    def _project_with_calls(self) -> Path:
        """Return a project of 20 agents, each of which spells out seven commands and three writes."""
        folder = self.scratch / "project-with-calls/.claude/agents"
        folder.mkdir(parents=True)
        for name in (f"agent-{number}" for number in range(20)):
            steps = [f"Run `{program} {name}`." for program in _PROGRAMS]
            steps += [f"Write it to `out/{name}.{ending}`." for ending in ("txt", "json", "csv")]
            head = f"---\nname: {name}\ndescription: Does its steps.\ntools: Read, Write, Bash\n---\n"
            (folder / f"{name}.md").write_text(head + "\n".join(steps))
        return folder.parents[1]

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
