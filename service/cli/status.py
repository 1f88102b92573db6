"""`status`."""

from argparse import Namespace
from datetime import datetime

from service.answers.status import status_of
from service.cli.common import installation_for
from service.cli.terminal import labelled, say
from storage import times
from storage.records import dumps


def status(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        found = status_of(installation)
    if arguments.json:
        print(dumps(found))
        return 0
    check, version = found.last_check, found.version
    rules = "none stored"
    if version:
        rules = (
            f"{found.rules_read} read, {len(found.unreadable)} unreadable, from {version.source} version {version.id}"
        )
    rows = {
        "Page": found.page,
        "Last check": f"{_ago(check.at)}: {check.outcome}, {check.detail}" if check else "never",
        "Last success": _ago(found.last_success_at) if found.last_success_at else "never",
        "Rules": rules,
        "Rules as of": _ago(version.last_seen_at) if version else "-",
        "Release": f"v{found.release}, the last that was measured" if found.release else "",
        "Destinations": ", ".join(found.destinations) or "none",
        "Deliveries": ", ".join(f"{count} {state}" for state, count in found.deliveries.items()),
    }
    labelled(rows)
    say()
    for problem in found.problems:
        say(("Problem: ", "bold red"), problem)
    for note in found.notes:
        say(("Note: ", "yellow"), note)
    if found.ok:
        say(("No problems.", "green"))
    return 0


def _ago(moment: datetime) -> str:
    return f"{times.to_minute(moment)} ({times.span(times.now() - moment)} ago)"
