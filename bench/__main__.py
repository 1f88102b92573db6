"""`make bench CAPTURES=FOLDER CHANGELOG=FILE AGENTS=FOLDER` prints the table in docs/measurements.md."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness import Site
from bench.measures import Bench
from bench.projects import ProjectBench

PROJECT_MEASURES = ("audits", "first_runs", "upgrades", "session_starts", "scaling", "ranges", "gating", "rehearsing")
MEASURES = (*PROJECT_MEASURES, "checks", "memory", "leaks", "replay", "web", "measuring", "growth")


def main() -> int:
    parser = ArgumentParser(prog="bench")
    parser.add_argument("captures", type=Path, help="a folder of dated captures of the page")
    parser.add_argument("changelog", type=Path, help="Claude Code's changelog")
    parser.add_argument("agents", type=Path, help="a folder with a folder of agent files for each collection")
    parser.add_argument("--only", action="append", choices=MEASURES)
    parser.add_argument("--peers", type=Path, default=Path(".venv/peers"), help="where the peers are installed")
    arguments = parser.parse_args()
    captures = sorted(arguments.captures.glob("*.md"))
    if not captures:
        parser.error(f"{arguments.captures} holds no .md captures")

    all_met = True
    with TemporaryDirectory() as scratch, Site() as site:
        bench = Bench(captures, arguments.changelog.read_bytes(), arguments.peers, Path(scratch), site)
        projects = ProjectBench(sorted(arguments.agents.glob("*/*.md")), arguments.peers, Path(scratch), site)
        print("| Work | ruledrift | Against | Target | Met |\n|---|---|---|---|---|")
        for measure in arguments.only or MEASURES:
            for *cells, met in getattr(projects if measure in PROJECT_MEASURES else bench, measure)():
                print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |", flush=True)
                all_met &= met
    return 0 if all_met else 1


sys.exit(main())
