"""What follows from one look at the page. Pure: everything that it needs was loaded, fetched and compared before."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from scrapers.errors import PageError
from scrapers.facts import Json, Observation
from scrapers.fetch import Fetched, FetchError
from scrapers.text.phrasing import counted
from service.alerts import events
from service.settings import Settings
from service.watcher import flapping
from storage import times
from storage.changes import Change, Severity
from storage.history.page_version import Version
from storage.history.pages import CheckOutcome
from storage.watch import AlertRef, Announced, Doubt, Flapping, PageSighting, WatchState

CONFIRM_AFTER = timedelta(seconds=30)
MAX_RETRY_AFTER = timedelta(hours=6)
# A page that has been doubted for this long is believed, and a cached copy that is this old is no reading.
MAX_DOUBT = timedelta(hours=6)
MAX_AGE = timedelta(days=2)


class ShrunkenPageError(PageError):
    def __init__(self, lost: str, fingerprint: str) -> None:
        super().__init__(f"the page lost {lost}; that counts only if the next check finds the same")
        self.fingerprint = fingerprint


@dataclass(frozen=True)
class Stored:
    """What a check starts from. `settings` has the destinations of every process that watches this page."""

    settings: Settings
    state: WatchState
    latest: Version | None
    latest_page: Observation | None
    announced_page: Observation | None
    next_version_id: int
    announced_version: Version | None = None


@dataclass(frozen=True)
class SeenPage:
    """The page as this check found it. `is_new` is false if it is the latest stored one."""

    fetched: Fetched
    digest: str
    page: Observation
    is_new: bool
    since_latest: list[Change]
    since_announced: list[Change]


@dataclass(frozen=True)
class Decision:
    state: WatchState
    outcome: CheckOutcome
    detail: str
    # None if the page is not to be stored.
    version_id: int | None = None
    # The `watcher.*` events to send, each with its data.
    notices: dict[str, Json] = field(default_factory=dict)
    # The changes to announce, and what else their alert says.
    changes: tuple[Change, ...] = ()
    about_changes: Json = field(default_factory=dict)


def decide(stored: Stored, seen: SeenPage, alert: AlertRef) -> Decision:
    """Decide what to store and to announce of the page that was seen. Raises PageError if it is refused.

    `alert` has the time of the check, and the id that an alert of changes would get.
    """
    now, state = alert.timestamp, replace(stored.state, recheck_at=None)
    if refusal := _refusal(stored, seen):
        raise refusal
    sighting = flapping.sighting_of(state.flapping, seen.digest, seen.page, now)
    if doubted := _doubted(stored, seen, sighting):
        return doubted

    outage, etag = state.outage, {seen.digest: seen.fetched.etag} if seen.fetched.etag else {}
    recovered = {"failures": outage.failures, "since": outage.since} if outage and outage.announced_at else None
    state = replace(
        state, outage=None, doubt=None, last_success_at=now, etag=etag, from_html_address=seen.fetched.from_html_address
    )
    is_same = stored.latest is not None and stored.latest.digest == seen.digest
    version_id = stored.latest.id if stored.latest and is_same else stored.next_version_id
    if state.announced is None:
        decision = _baseline(state, seen, sighting, version_id)
    else:
        decision = _compared(stored.settings, state, seen, sighting, version_id, alert)
    return replace(decision, notices={"watcher.recovered": recovered, **decision.notices}) if recovered else decision


def after_failure(state: WatchState, error: Exception, now: datetime) -> WatchState:
    """Note the pause that the site asks for, and a shrunken page that the next check has to confirm."""
    assert state.outage is not None
    wait = error.wait_seconds if isinstance(error, FetchError) else None
    outage = replace(
        state.outage,
        no_fetch_before=now + min(timedelta(seconds=wait), MAX_RETRY_AFTER) if wait else None,
        shrunken=error.fingerprint if isinstance(error, ShrunkenPageError) else None,
    )
    recheck_at = now + CONFIRM_AFTER if outage.shrunken and not state.outage.shrunken else None
    return replace(state, outage=outage, recheck_at=recheck_at)


def _refusal(stored: Stored, seen: SeenPage) -> PageError | None:
    """Return why what was seen can't be taken for today's page, if it can't."""
    if (age := timedelta(seconds=seen.fetched.age_seconds)) > MAX_AGE:
        return PageError(f"a cache answered with a copy that is {times.span(age)} old")
    lost = shrinkage(stored.latest_page, seen.page) if stored.latest_page and seen.is_new else None
    if lost is None:
        return None
    moved_to = seen.fetched.moved_to
    if moved_to and moved_to.rpartition("/")[2] != stored.settings.address.rpartition("/")[2]:
        return PageError(
            f"redirected to {moved_to[:200]}, which seems another page: it lacks {lost}; check RULEDRIFT_URL"
        )
    outage, fingerprint = stored.state.outage, flapping.fingerprint(seen.page)
    return None if outage and outage.shrunken == fingerprint else ShrunkenPageError(lost, fingerprint)


def shrinkage(old: Observation, new: Observation) -> str | None:
    """Say what the new page has lost more than a third of, if anything."""
    old_rules, new_rules = (len(side.rules) + len(side.unreadable) for side in (old, new))
    if new_rules * 3 < old_rules * 2:
        return f"{old_rules - new_rules} of its {old_rules} rules"
    old_text, new_text = (sum(len(statement.text) for statement in side.statements or ()) for side in (old, new))
    return f"{1 - new_text / old_text:.0%} of its text" if new_text * 3 < old_text * 2 else None


def _doubted(stored: Stored, seen: SeenPage, sighting: PageSighting) -> Decision | None:
    """Return the decision to wait, if the page may be a stale copy.

    A return to an earlier state counts once a second copy shows it. A copy older than the latest page never does.
    """
    state, now = stored.state, sighting.at
    if stored.latest is None or state.announced is None or not seen.since_latest:
        return None
    doubt = state.doubt if state.doubt and state.doubt.fingerprint == sighting.fingerprint else None
    age = timedelta(seconds=seen.fetched.age_seconds)
    is_return = stored.settings.settle and flapping.earlier_sighting(state.flapping, sighting)
    if age and now - age < stored.latest.seen_at:
        reason = f"a cache answered with an earlier copy, {times.span(age)} old"
    elif is_return and not (doubt and now - age >= doubt.since):
        reason = "the page went back to an earlier state, which counts only if the next check finds the same"
    else:
        return None
    if state.doubt and now - state.doubt.since >= MAX_DOUBT:
        return None
    since = state.doubt.since if state.doubt else now
    recheck_at = None if doubt else now + CONFIRM_AFTER
    state = replace(state, doubt=Doubt(sighting.fingerprint, since), recheck_at=recheck_at)
    return Decision(state, CheckOutcome.UNCHANGED, f"still version {stored.latest.id}; {reason}")


def _baseline(state: WatchState, seen: SeenPage, sighting: PageSighting, version_id: int) -> Decision:
    """Return the decision for the first check, which announces that watching has started."""
    page, since = seen.page, sum(change.is_material for change in seen.since_latest)
    started = {
        "rules_read": len(page.rules),
        "unreadable": list(page.unreadable),
        "changes_since_stored": since,
        "version_id": version_id,
        "changes": [change for change in seen.since_latest if change.severity is Severity.BREAKING],
    }
    state = replace(state, announced=Announced.of(version_id, seen.digest, page), flapping=Flapping((sighting,)))
    detail = f"version {version_id}, with {counted(len(page.rules), 'rule')} read"
    if page.unreadable:
        detail += f" and {len(page.unreadable)} unreadable"
    if since:
        detail += f"; {counted(since, 'change')} since the stored history ended"
    return Decision(state, CheckOutcome.BASELINE, detail, version_id, {"watcher.started": started})


def _compared(
    settings: Settings, state: WatchState, seen: SeenPage, sighting: PageSighting, version_id: int, alert: AlertRef
) -> Decision:
    """Return the decision for a page that is believed: hold its changes, keep them for the digest, or announce them."""
    assert state.announced is not None
    now = alert.timestamp
    wanted = tuple(change for change in seen.since_announced if events.is_wanted(settings, change))
    weighing = flapping.weigh(state.flapping, sighting, seen.since_announced, wanted, alert, settings.settle)
    hold, digest_since = weighing.flapping.hold, state.digest_since or now
    is_digest = bool(wanted and settings.digest) and not any(map(events.interrupts, wanted))
    waits = is_digest and now < digest_since + settings.digest

    detail = f"still version {version_id}"
    if seen.is_new:
        count, material = len(seen.since_latest), sum(change.is_material for change in seen.since_latest)
        detail = f"version {version_id}, with {counted(count, 'change')} ({material} above info)"
    outcome = CheckOutcome.CHANGED if seen.is_new else CheckOutcome.UNCHANGED
    if hold:
        detail += f"; held until {times.to_minute(hold.until)}, because the page is flapping"
        return Decision(replace(state, flapping=weighing.flapping), outcome, detail, version_id)
    if waits:
        detail += f"; {counted(len(wanted), 'sentence')} kept for the digest"
        unsent = replace(weighing.flapping, undoable=state.flapping.undoable)
        return Decision(replace(state, flapping=unsent, digest_since=digest_since), outcome, detail, version_id)

    announced = Announced.of(version_id, seen.digest, seen.page)
    state = replace(state, announced=announced, flapping=weighing.flapping, digest_since=None)
    if wanted:
        detail += f"; announced {counted(len(wanted), 'change')}"
    about = {"reverts": weighing.reverts, "settled": weighing.settled, "digest": is_digest}
    return Decision(state, outcome, detail, version_id, {}, wanted, about)
