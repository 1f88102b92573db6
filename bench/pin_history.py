"""`python -m bench.pin_history CLONE…` runs `diff --base` on each commit of a repository, as if it were a pull request.

It prints a line for each commit that got a verdict, and for each that passed although its diff has "claude" near a
version number. Those lines are what a reader labels. Nothing of the repository is run.
"""

import io
import json
import os
import re
import subprocess
from argparse import ArgumentParser
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from service.cli import main as ruledrift

_CHANGED_VERSION = re.compile(r"[+-].*(?:\d\.\d+\.\d|@[0-9a-f]{40})")
_NAME = re.compile(r"(?i)claude[-_.]?(?:code|agent|cli|sdk|ai/|\w*ver)|claude[\"']?\s*[:=@]")


def replay(source: Path, scratch: Path, most: int) -> Counter[str]:
    """Return how many commits of the main line had each outcome."""
    _git(scratch, "clone", "--quiet", "--shared", "--no-checkout", str(source.absolute()), "clone")
    clone = scratch / "clone"
    _leave_out_missing_files(clone)
    commits = _git(clone, "rev-list", "--first-parent", "--min-parents=1", f"--max-count={most}", "HEAD").split()
    outcomes: Counter[str] = Counter()
    for commit in reversed(commits):
        _git(clone, "reset", "--quiet", "--hard", commit)
        # So that a commit with no agent of its own still has something to check.
        (clone / "CLAUDE.local.md").write_text("Be brief.")
        outcome, details = _judged(clone)
        outcomes[outcome] += 1
        if details := details or _suspect_line(clone):
            print(commit[:10], outcome, _git(clone, "log", "-1", "--format=%cs %s").strip()[:90], details, sep=" | ")
    return outcomes


def _leave_out_missing_files(clone: Path) -> None:
    """Let a copy that lacks its largest files be checked out."""
    rows = _git(clone, "rev-list", "--objects", "--missing=print", "--first-parent", "HEAD").splitlines()
    missing = {row[1:] for row in rows if row.startswith("?")}
    changes = _git(clone, "log", "--first-parent", "--raw", "--no-renames", "--no-abbrev", "--format=").splitlines()
    names = {change.partition("\t")[2] for change in changes if change and change.split()[3] in missing}
    if names:
        _git(clone, "sparse-checkout", "set", "--no-cone", "/*", *(f"!/{name}" for name in names))


def _judged(clone: Path) -> tuple[str, str]:
    """Return what became of the checked-out commit, and the releases or the places that were named."""
    printed, errors = io.StringIO(), io.StringIO()
    with chdir(clone), redirect_stdout(printed), redirect_stderr(errors):
        if ruledrift(["diff", "--base", "HEAD^", "--agents", ".", "--json"]):
            return "error", errors.getvalue().strip()
    answers = list(map(json.loads, printed.getvalue().splitlines()))
    moves = [f"{own['old']['release']} to {own['new']['release']}" for own in answers if "old" in own]
    pins = [pin for own in answers for pin in own.get("pins", ())]
    details = "; ".join([*moves, *(f"{pin['path']}:{pin['line']} {pin['reason']}" for pin in pins)])
    if any(pin["verdict"] == "unknown" for pin in pins):
        return "unknown", details
    if moves:
        return "judged", details
    return "review" if pins else "passed", details


def _suspect_line(clone: Path) -> str:
    """Return a changed line that has a version near the name. This is far wider than the product's net."""
    try:
        lines = _git(clone, "diff", "--no-renames", "--unified=2", "HEAD^", "HEAD", "--", ".", ":!*.md").splitlines()
    except subprocess.CalledProcessError:
        return "its diff can't be read"
    for row, line in enumerate(lines):
        if _CHANGED_VERSION.match(line) and any(map(_NAME.search, lines[max(0, row - 3) : row + 1])):
            return " ".join(line.split())[:120]
    return ""


def _git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout.decode(
        errors="replace"
    )


def main() -> None:
    parser = ArgumentParser(prog="bench.pin_history")
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--most", type=int, default=1000, help="how many of the newest commits to replay")
    arguments = parser.parse_args()
    for source in arguments.clones:
        with TemporaryDirectory() as scratch:
            os.environ["RULEDRIFT_DATABASE_URL"] = f"sqlite:///{scratch}/history.db"
            print(source, dict(replay(source, Path(scratch), arguments.most)), flush=True)


if __name__ == "__main__":
    main()
