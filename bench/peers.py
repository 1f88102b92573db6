"""The programs that ruledrift is held against. Each has its own environment, so that none slows another."""

import json
import re
import subprocess
import sys
from pathlib import Path

from bench.harness import Site

REQUIREMENTS = {"urlwatch": "urlwatch==2.29", "changedetection": "changedetection.io==0.60.*", "agnix": "agnix"}
# ruledrift 1.2.
PREVIOUS_COMMIT = "946a893"
# How often the watchers check, when their memory is compared.
CHECK_SECONDS = 5


def install(folder: Path, peer: str) -> Path:
    """Install a peer, or `previous` for ruledrift's last release, and return the folder of its commands."""
    own = folder.absolute() / peer
    if not (own / "installed").exists():
        requirement = REQUIREMENTS.get(peer, f"git+{Path.cwd().as_uri()}@{PREVIOUS_COMMIT}")
        subprocess.run([sys.executable, "-m", "venv", own], check=True)
        subprocess.run(
            [own / "bin/pip", "install", "--quiet", "--constraint", _pins(own, peer), requirement], check=True
        )
        (own / "installed").touch()
    return own / "bin"


def _pins(folder: Path, peer: str) -> Path:
    """Write the constraints for a peer. The last release gets the libraries that this one runs with."""
    locked = re.findall(r"(?m)^[\w.-]+==[\w.]+(?: ;.*(?= \\$))?", Path("requirements.lock").read_text())
    (path := folder / "constraints.txt").write_text("" if peer in REQUIREMENTS else "\n".join(locked))
    return path


def offline(command: list[str]) -> list[str]:
    """Return the command in a sandbox with no network."""
    return ["bwrap", "--unshare-net", "--dev-bind", "/", "/", *command]


def urlwatch(commands: Path, folder: Path, site: Site) -> list[str]:
    folder.mkdir()
    # Long enough that it sends each report whole.
    slack = {"enabled": True, "webhook_url": f"{site.url}/hook", "max_message_length": 10**7}
    report = {"stdout": {"enabled": False}, "slack": slack}
    (folder / "config.yaml").write_text(json.dumps({"report": report}))
    (folder / "urls.yaml").write_text(json.dumps({"url": f"{site.url}/page.md"}))
    files = {"--urls": "urls.yaml", "--config": "config.yaml", "--cache": "cache.db", "--hooks": "hooks.py"}
    return [str(commands / "urlwatch"), *(f"{flag}={folder / name}" for flag, name in files.items())]


def changedetection(commands: Path, folder: Path, site: Site, port: str) -> tuple[list[str], dict[str, str]]:
    """Return its command and variables. Its store is made first, without the watches that would go to the internet."""
    folder.mkdir()
    variables = {"HOME": str(folder), "DISABLE_VERSION_CHECK": "true", "ALLOW_IANA_RESTRICTED_ADDRESSES": "true"}
    watch = {
        "time_between_check": {"seconds": CHECK_SECONDS},
        "time_between_check_use_default": False,
        "notification_urls": [f"json://127.0.0.1:{site.server_port}/hook"],
    }
    prepare = (
        "import json, sys; from changedetectionio.store import ChangeDetectionStore as Store;"
        "store = Store(datastore_path=sys.argv[1], include_default_watches=False); "
        "store.add_watch(url=sys.argv[2], extras=json.loads(sys.argv[3]));"
        "store.commit(); import os; os._exit(0)"
    )
    subprocess.run(
        [commands / "python", "-c", prepare, folder, f"{site.url}/page.md", json.dumps(watch)],
        env=variables,
        capture_output=True,
        check=True,
    )
    return [str(commands / "changedetection.io"), "-d", str(folder), "-h", "127.0.0.1", "-p", port], variables
