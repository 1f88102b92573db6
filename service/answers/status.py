"""Whether the watcher can see, and whether anyone would hear from it."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from scrapers.facts import Witness
from scrapers.rules import RULES
from scrapers.text.phrasing import counted
from service.answers.blindness import blind_witnesses
from service.answers.projects import ProjectList, project_list
from service.installation import Installation
from service.settings import Settings
from service.settings.destinations import NO_DESTINATION
from storage import listeners, outbox, times
from storage.db import marks
from storage.history import pages
from storage.history.page_version import Version
from storage.history.pages import PageCheck
from storage.outbox import Delivery, State
from storage.standings import Verdict
from storage.watch import (
    RECORDING,
    Hold,
    News,
    NotesState,
    Outage,
    ReleaseState,
    WatchState,
    begun_mark,
    load_mark,
    load_state,
)

_SEE_PROJECTS = "The list of projects in `ruledrift status` says which, and why."


@dataclass(frozen=True)
class Status:
    """How the watcher is doing. `ok` is false while there is any problem, and `notes` need no action."""

    page: str
    ok: bool
    problems: list[str]
    notes: list[str]
    last_check: PageCheck | None
    last_success_at: datetime | None
    failures_in_a_row: int
    checks_by_outcome: dict[str, int]
    version: Version | None
    rules_age_seconds: int | None
    rules_read: int
    unreadable: list[str]
    held: Hold | None
    from_html_address: bool
    destinations: list[str]
    deliveries: dict[State, int]
    undelivered: int = 0
    # The release that the watcher last measured.
    release: str | None = None
    measure_failures_in_a_row: int = 0
    notes_failures_in_a_row: int = 0
    # The witnesses whose failures have lasted.
    blind: list[Witness] = field(default_factory=list)


@dataclass(frozen=True)
class DeliverySummary:
    destination: str
    state: State
    attempts: int
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None
    detail: str


@dataclass(frozen=True)
class AlertSummary:
    id: str
    type: str
    created_at: datetime
    deliveries: list[DeliverySummary]


def alert_summaries(installation: Installation, limit: int | None, offset: int = 0) -> list[AlertSummary]:
    with installation.database.read() as connection:
        alerts = outbox.list_alerts(connection, None, limit, offset)
    return [AlertSummary(a.id, a.event["type"], a.created_at, list(map(_summary, a.deliveries))) for a in alerts]


def _summary(delivery: Delivery) -> DeliverySummary:
    return DeliverySummary(*(getattr(delivery, field.name) for field in fields(DeliverySummary)))


def status_of(installation: Installation, now: datetime | None = None, *, is_starting: bool = False) -> Status:
    """Return the status. While the first check `is_starting`, the lack of a recent one is not yet a problem."""
    now = now or times.now()
    settings, page = installation.settings, installation.page
    with installation.history() as store:
        memory, version = load_state(store.connection, page), store.latest()
        snapshot = store.snapshot(version) if version else None
        last_check = next(iter(pages.recent_checks(store.connection, page, 1)), None)
        deliveries = outbox.count_by_state(store.connection, None)
        undelivered = outbox.undelivered(store.connection, [d.name for d in settings.destinations])
        measuring = load_mark(store.connection, ReleaseState, ReleaseState.mark())
        reading = load_mark(store.connection, NotesState, NotesState.mark(page))
        waiting = load_mark(store.connection, News, News.mark(page)).waiting
        is_begun = marks.load(store.connection, begun_mark(RECORDING))
        newest = store.releases.newest() if snapshot and snapshot.unreadable else None
        hosts = {listener.name: listener.host for listener in listeners.known(store.connection, page)}

    unreadable = list(snapshot.unreadable) if snapshot else []
    problems = _check_problems(memory, settings.interval, now) if memory.outage or not is_starting else []
    notes = _notes(memory, settings.digest)
    if is_starting:
        notes.insert(0, "The first check of the page is under way.")
    recorded = [key for key in unreadable if newest and key in newest.rules]
    if blind := [key for key in unreadable if key not in recorded]:
        problems.append(
            f"Unreadable, so the last value may be out of date: {', '.join(blind)}. Read the passage with "
            f"`ruledrift rules {blind[0]}`, and look for a newer ruledrift."
        )
    if newest and recorded:
        does = " ".join(f"{RULES[key].state(newest.rules[key].value)} ({key})." for key in recorded)
        said = f"Unreadable on the page, but recorded. In v{newest.release}: {does}"
        if settings.measure:
            notes.append(said)
        else:
            problems.append(f"{said} To hear of the next change, set RULEDRIFT_MEASURE=latest.")
    if waiting:
        notes.append(
            f"Lesser news of releases waits for the digest of {times.to_minute(waiting[0].since + settings.digest)}."
        )
    if snapshot and len(silent := snapshot.last_read.keys() - snapshot.unreadable.keys()) > len(snapshot.rules):
        problems.append(
            f"The page no longer states {len(silent)} of its rules, so those are not watched. If they have moved to "
            "another page, set RULEDRIFT_URL."
        )
    if settings.measure and (outage := measuring.outage):
        problems.append(f"Measuring is {_failing(outage)} Run `ruledrift measure` with the same release to see more.")
    elif settings.measure and is_begun and not installation.database.is_locked(RECORDING) and _is_begun(installation):
        problems.append("Measuring was cut short: its process was killed, perhaps for lack of memory.")
    if settings.changelog and reading.outage and reading.outage.is_lasting:
        problems.append(
            f"Reading the release notes is {_failing(reading.outage)} RULEDRIFT_CHANGELOG_URL=off ends this."
        )
    if not settings.destinations:
        problems.append(NO_DESTINATION)
    projects = project_list(installation)
    problems += _project_problems(projects, settings)
    notes += _project_notes(projects)
    for name in dict.fromkeys(delivery.destination for delivery in undelivered):
        problems.append(_delivery_problem([d for d in undelivered if d.destination == name], hosts.get(name), settings))
    return Status(
        page=page.address,
        ok=not problems,
        problems=problems,
        notes=notes,
        last_check=last_check,
        last_success_at=memory.last_success_at,
        failures_in_a_row=memory.outage.failures if memory.outage else 0,
        checks_by_outcome=memory.checks_by_outcome,
        version=version,
        rules_age_seconds=int((now - version.last_seen_at).total_seconds()) if version else None,
        rules_read=len(snapshot.rules) if snapshot else 0,
        unreadable=unreadable,
        held=memory.flapping.hold,
        from_html_address=memory.from_html_address,
        destinations=[destination.name for destination in settings.destinations],
        deliveries=deliveries,
        undelivered=len(undelivered),
        release=measuring.release,
        measure_failures_in_a_row=measuring.outage.failures if measuring.outage else 0,
        notes_failures_in_a_row=reading.outage.failures if reading.outage else 0,
        blind=blind_witnesses(installation),
    )


def _project_problems(projects: ProjectList, settings: Settings) -> list[str]:
    """Say whether a project goes unjudged. The status is open to anyone, so it names none."""
    if not all(map(os.path.exists, settings.agents)):
        return ["RULEDRIFT_AGENTS names a folder that is not there, so alerts can't say which agents they hit."]
    if failing := sum(bool(standing.failure) for standing in projects.standings):
        return [f"{counted(failing, 'project')} could not be checked, so a break would go untold. {_SEE_PROJECTS}"]
    return []


def _project_notes(projects: ProjectList) -> list[str]:
    notes = []
    judged = [standing for standing in projects.standings if not standing.failure]
    if unknown := sum(standing.verdict is Verdict.UNKNOWN for standing in judged):
        notes.append(f"What v{projects.release} does to {counted(unknown, 'project')} is not known. {_SEE_PROJECTS}")
    if predicted := sum(standing.failed_rehearsals > 0 for standing in judged):
        notes.append(
            f"The rehearsal of {counted(predicted, 'project')} failed, so a prediction stands in. The log says why."
        )
    return notes


def _is_begun(installation: Installation) -> bool:
    """Whether a recording has begun. It is asked again once the lock is free, since a turn may have ended between."""
    with installation.database.read() as connection:
        return bool(marks.load(connection, begun_mark(RECORDING)))


def _failing(outage: Outage) -> str:
    return f"failing, {outage.failures} in a row since {times.to_minute(outage.since)}: {outage.cause}."


def _check_problems(memory: WatchState, interval: timedelta, now: datetime) -> list[str]:
    """Say whether checks of the page are failing, overdue, or were never made."""
    if memory.last_check_at is None:
        return ["The page has never been checked from here, so the rules may be out of date. Run `ruledrift check`."]
    problems = []
    if outage := memory.outage:
        if until := memory.paused_until(now):
            next_try = f"The site asked for a pause, so nothing is fetched before {times.to_minute(until)}."
        else:
            due_at = memory.recheck_at or memory.last_check_at + interval
            next_try = f"The next try is at {times.to_minute(max(due_at, now))}; `ruledrift check` tries now."
        problems.append(f"Checks are {_failing(outage)} {next_try}")
    if memory.last_check_at > now + timedelta(minutes=2):
        problems.append("The last check is dated in the future, so a clock is or was wrong. Run `ruledrift check`.")
    if (silence := now - memory.last_check_at) > 2 * interval + timedelta(minutes=2):
        problems.append(
            f"Checks are overdue: the last was {times.span(silence)} ago, and the interval is {times.span(interval)}. "
            "Start `ruledrift serve`, or run `ruledrift check`."
        )
    return problems


def _delivery_problem(missed: list[Delivery], host: str | None, settings: Settings) -> str:
    """Say what one destination has missed, with the command that ends the problem."""
    name, own = missed[0].destination, [destination.name for destination in settings.destinations]
    waiting = next((delivery for delivery in missed if delivery.state is State.WAITING), None)
    opening = f"{counted(len(missed), 'alert has', 'alerts have')} not reached {f'{host} ({name})' if host else name}"
    target = shlex.quote(name if name in own else own[0]) if own else "DESTINATION"
    if name not in own:
        state = ", which is not configured here"
    elif waiting and waiting.next_attempt_at:
        state = f": {waiting.detail}. The next try is at {times.to_minute(waiting.next_attempt_at)}"
    else:
        state = " yet" if waiting else f", and failed for good: {missed[-1].detail}"
    return f"{opening}{state}. Run `ruledrift alerts retry --to {target}`, or `ruledrift alerts dismiss`."


def _notes(memory: WatchState, digest: timedelta) -> list[str]:
    notes = []
    if hold := memory.flapping.hold:
        held = "; ".join(hold.summaries)
        notes.append(f"Held until {times.to_minute(hold.until)}, because the page is flapping between states: {held}")
    if memory.doubt:
        notes.append(
            f"Since {times.to_minute(memory.doubt.since)} the site has shown an earlier page, not yet confirmed."
        )
    if memory.digest_since:
        notes.append(f"Changes to sentences wait for the digest of {times.to_minute(memory.digest_since + digest)}.")
    if memory.from_html_address:
        notes.append("The .md address is gone, so the page is read from its HTML address.")
    return notes
