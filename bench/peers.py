"""urlwatch and changedetection.io, set up to watch the loopback site and nothing else."""

import json
import subprocess
import sys
from pathlib import Path

from bench.harness import Site

REQUIREMENTS = ("urlwatch==2.29", "changedetection.io==0.60.*")


def install(folder: Path) -> Path:
    """Returns the folder of their commands."""
    if not (folder / "bin/changedetection.io").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *REQUIREMENTS], check=True)
    return folder.absolute() / "bin"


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
    """Its store is made first, without the default watches that it would fetch from the internet."""
    folder.mkdir()
    variables = {"HOME": str(folder), "DISABLE_VERSION_CHECK": "true", "ALLOW_IANA_RESTRICTED_ADDRESSES": "true"}
    watch = {
        "time_between_check": {"seconds": 5},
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
