"""Stand-ins for a Claude Code release and for npm, so that `make test` needs neither."""

import sys
import tarfile
from pathlib import Path

SHEBANG = f"#!{Path(sys.executable).resolve()} -S\n"
_USUAL = {
    "depth": 2,
    "removed": ["AskUserQuestion"],
    "skips": "hooks: []",
    "says": "",
    "fault": "",
    "tries": {},
    "exits_in": [],
}
_NPM = """
import json, shutil, sys
from pathlib import Path
registry, (verb, package, *options) = Path(__file__).parent, sys.argv[1:]
(registry / "was-run-in").write_text(" ".join(sorted(path.name for path in Path().iterdir())))
versions = sorted(path.stem for path in registry.glob("*.tgz"))
if verb == "pack":
    shutil.copy(registry / f"{package.rpartition('@')[2]}.tgz", options[options.index("--pack-destination") + 1])
dates = {path.stem: path.read_text() for path in registry.glob("*.date")}
times = dict.fromkeys(versions, "2026-12-30T00:00:00Z") | dates
print(json.dumps({"versions": versions, "time": times, "dist-tags": {"latest": versions[-1], "stable": versions[0]}}))
"""


def executable(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(SHEBANG + source)
    path.chmod(0o755)
    return path


def stand_in(path, version="9.0.0", **does):
    """With a `depth` of None, that rule can't be measured."""
    source = Path(__file__).with_name("stand_in.py").read_text()
    return executable(path, source.replace("DOES = {}", f"DOES = { ({'version': version} | _USUAL | does)!r}"))


def publish(folder, version, date=None, **does):
    """Adds a release to the registry of the `npm` in that folder."""
    executable(folder / "npm", _NPM)
    if date:
        (folder / f"{version}.date").write_text(date.isoformat())
    with tarfile.open(folder / f"{version}.tgz", "w:gz") as package:
        package.add(stand_in(folder / "packed", version, **does), "package/claude")
