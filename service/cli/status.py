"""`status`."""

from argparse import Namespace
from datetime import datetime

from scrapers.facts import Json
from service.answers.projects import ProjectList, project_list, projects_url
from service.answers.status import status_of
from service.cli.common import installation_for
from service.cli.terminal import VERDICT_STYLES, labelled, say
from storage import times
from storage.records import dumps, to_json
from storage.standings import Standing, Verdict

_MOST_HITS = 3


def status(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        found = status_of(installation)
        projects, address = project_list(installation), projects_url(installation)
    if arguments.json:
        listed = list(map(_project_json, projects.standings))
        print(dumps({**to_json(found), "projects": listed, "projects_url": address}))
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
    if address:
        _show_projects(projects, address)
    for problem in found.problems:
        say(("Problem: ", "bold red"), problem)
    for note in found.notes:
        say(("Note: ", "yellow"), note)
    if found.ok:
        say(("No problems.", "green"))
    return 0


def _project_json(standing: Standing) -> Json:
    return {
        "name": standing.name,
        "verdict": standing.verdict_now,
        "reason": standing.reason_now,
        "pin": standing.pin,
        "from_release": standing.start if standing.release else None,
        "release": standing.release,
        "judged_at": standing.judged_at,
        "rehearsed": standing.rehearsed,
        "hits": standing.hits,
    }


def _show_projects(projects: ProjectList, address: str) -> None:
    """Give each project a line, worst first, and the first lines of its files that break."""
    heading = f"Projects on v{projects.release}" if projects.standings else "Projects, none of them judged yet"
    say((f"{heading}: ", "bold"), address)
    for standing in projects.standings:
        verdict = (f"{standing.verdict_now:<9}", VERDICT_STYLES[standing.verdict_now])
        pin = f" (pinned to v{standing.pin})" if standing.pin else ""
        reason = "" if standing.verdict_now is Verdict.CLEAR else f": {standing.reason_now}"
        say(verdict, f"{standing.name}{pin}{reason}", indent=2)
        breaking = [hit for hit in standing.hits if hit.breaks]
        for hit in breaking[:_MOST_HITS]:
            say(f"{hit.path}:{hit.line} {hit.effect}", indent=11)
        if more := len(breaking[_MOST_HITS:]):
            say(f"and {more} more, on the page and in --json", indent=11)
    if projects.gone:
        say((f"No longer found: {', '.join(projects.gone)}.", "dim"), indent=2)
    say()


def _ago(moment: datetime) -> str:
    return f"{times.to_minute(moment)} ({times.span(times.now() - moment)} ago)"
