"""What one check writes, all inside its transaction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from scrapers.errors import PageError
from scrapers.fetch import Fetched, FetchError
from scrapers.snapshot import PARSER_VERSION, Snapshot
from service.alerts import deciding, events
from service.memory import Announced, Flapping, Hold, Memory, Outage, Sighting, save_memory
from service.settings import Settings
from storage import outbox, pages, recording, times
from storage.changes import Change
from storage.database import StorageError
from storage.outbox import Alert
from storage.pages import Check, Outcome
from storage.versions import Version, Versions

CONFIRM_AFTER = timedelta(seconds=30)
MAX_RETRY_AFTER = timedelta(hours=6)


@dataclass(frozen=True)
class CheckResult:
    page: str
    outcome: Outcome
    detail: str
    version_id: int | None = None
    # What was announced.
    changes: tuple[Change, ...] = ()
    alerts: tuple[str, ...] = ()
    held: Hold | None = None


class ShrunkenPageError(PageError):
    def __init__(self, lost: str, fingerprint: str) -> None:
        super().__init__(f"the page lost {lost}; that counts only if the next check finds the same")
        self.fingerprint = fingerprint


@dataclass(frozen=True)
class PageRead:
    """`capture` is None if the page is the latest stored one."""

    fetched: Fetched
    digest: str
    capture: recording.Capture | None


class Ledger:
    def __init__(self, settings: Settings, store: Versions, memory: Memory, now: datetime) -> None:
        self._settings = settings
        self._store = store
        self._memory = replace(memory, has_audience=memory.has_audience or bool(settings.destinations))
        # A `check` from a shell that lacks the service's settings must leave the announcing to the service.
        self._is_mute = memory.has_audience and not settings.destinations
        self._now = now
        self._alerts: list[Alert] = []

    def failure(self, error: PageError) -> CheckResult:
        before = self._memory.outage or Outage(self._now, 0, "")
        wait = error.wait_seconds if isinstance(error, FetchError) else None
        outage = replace(
            before,
            failures=before.failures + 1,
            cause=str(error),
            no_fetch_before=self._now + min(timedelta(seconds=wait), MAX_RETRY_AFTER) if wait else None,
            shrunken=error.fingerprint if isinstance(error, ShrunkenPageError) else None,
        )
        if deciding.is_failure_due(outage, self._now) and not self._is_mute:
            facts = {"failures": outage.failures, "since": outage.since, "cause": outage.cause}
            self._announce("watcher.failing", **facts, last_success_at=self._memory.last_success_at)
            outage = replace(outage, announced_at=self._now)
        recheck_at = self._now + CONFIRM_AFTER if outage.shrunken and not before.shrunken else None
        self._memory = replace(self._memory, outage=outage, recheck_at=recheck_at)
        return self._result(Outcome.FAILED, outage.cause)

    def success(self, read: PageRead) -> CheckResult:
        if (outage := self._memory.outage) and outage.announced_at:
            self._announce("watcher.recovered", failures=outage.failures, since=outage.since)
        self._memory = replace(
            self._memory,
            outage=None,
            last_success_at=self._now,
            etag={read.digest: read.fetched.etag} if read.fetched.etag else {},
            from_html_address=read.fetched.from_html_address,
        )
        version, stored_changes = self._record(read)
        material = sum(change.is_material for change in stored_changes)
        if self._memory.announced is None:
            return self._start(version, material)
        announced = () if self._is_mute else self._weigh(self._memory.announced, version)

        detail = f"still version {version.id}"
        if read.capture:
            detail = (
                f"version {version.id}, with {times.counted(len(stored_changes), 'change')} ({material} above info)"
            )
        if announced:
            detail += f"; announced {times.counted(len(announced), 'change')}"
        if self._is_mute and material:
            detail += "; left for a check that has a destination to announce"
        if hold := self._memory.flapping.hold:
            detail += f"; held until {times.to_minute(hold.until)}, because the page is flapping"
        return self._result(Outcome.CHANGED if read.capture else Outcome.UNCHANGED, detail, version, announced)

    def finish(self, check: Check) -> None:
        connection, page = self._store.connection, self._store.page
        totals = self._memory.checks_by_outcome
        totals = totals | {check.outcome: totals.get(check.outcome, 0) + 1}
        save_memory(connection, page, replace(self._memory, last_check_at=self._now, checks_by_outcome=totals))
        pages.record_check(connection, page, check)
        for position, alert in enumerate(self._alerts):
            # Alerts are listed by time, and those of one check have an order too.
            outbox.enqueue(connection, page, replace(alert, created_at=self._now + timedelta(microseconds=position)))

    def _record(self, read: PageRead) -> tuple[Version, list[Change]]:
        if read.capture:
            return recording.append(self._store, read.capture)
        latest = self._store.latest()
        if latest is None or latest.digest != read.digest:
            raise StorageError("an import overtook this check, which was discarded")
        recording.see_again(self._store, latest, self._now)
        return latest, []

    def _start(self, version: Version, since: int) -> CheckResult:
        """`since` counts the material changes since the stored history ended."""
        snapshot = self._store.with_statements(version)
        facts = {"rules_read": len(snapshot.rules), "unreadable": list(snapshot.unreadable)}
        self._announce("watcher.started", **facts, changes_since_stored=since, version_id=version.id)
        flapping = Flapping((Sighting(version.digest, self._now, deciding.fingerprint(snapshot)),))
        self._memory = replace(
            self._memory, announced=Announced.of(version.id, version.digest, snapshot), flapping=flapping
        )
        detail = f"version {version.id}, with {times.counted(len(snapshot.rules), 'rule')} read"
        detail += f" and {len(snapshot.unreadable)} unreadable" if snapshot.unreadable else ""
        detail += f"; {times.counted(since, 'change')} since the stored history ended" if since else ""
        return self._result(Outcome.BASELINE, detail, version)

    def _weigh(self, announced: Announced, version: Version) -> tuple[Change, ...]:
        """Compare the page with what was last announced. Returns the changes that are announced now."""
        flapping = self._memory.flapping
        if flapping.hold and not self._settings.settle:
            flapping = replace(flapping, hold=None)
        is_told = (announced.digest, announced.parser_version) == (version.digest, PARSER_VERSION)
        if flapping.recent[-1].digest == version.digest and (
            is_told or (flapping.hold and self._now < flapping.hold.until)
        ):
            recent = (*flapping.recent[:-1], replace(flapping.recent[-1], at=self._now))
            self._memory = replace(self._memory, flapping=replace(flapping, recent=recent))
            return ()

        old = announced.snapshot(self._store.reread(announced.digest))
        new = self._store.with_statements(version).following(old)
        seen = Sighting(version.digest, self._now, deciding.fingerprint(new))
        ref = events.new_alert_ref(self._now)
        wants = partial(events.is_wanted, self._settings)
        verdict = deciding.Judge(self._settings.settle, self._store.reread, wants).weigh(flapping, old, new, seen, ref)
        self._memory = replace(self._memory, flapping=verdict.flapping)
        if verdict.flapping.hold is None:
            self._memory = replace(self._memory, announced=Announced.of(version.id, version.digest, new))
        wanted = tuple(filter(wants, verdict.changes))
        if wanted:
            public = self._settings.public_url
            alert = events.changes_alert(
                self._settings,
                ref,
                wanted,
                from_version=announced.version_id,
                to_version=version.id,
                compare_url=f"{public}/compare?from={announced.version_id}&to={version.id}" if public else None,
                reverts=verdict.reverts,
                settled=verdict.settled,
                agents=self._impact(old, new),
            )
            self._alerts.append(alert)
        return wanted

    def _impact(self, old: Snapshot, new: Snapshot) -> object:
        if not self._settings.agents:
            return None
        from service.audit.impact import impact_for_alert

        return impact_for_alert(self._settings, self._store, old, new)

    def _announce(self, kind: str, **data: object) -> None:
        self._alerts.append(events.watcher_alert(self._settings, events.new_alert_ref(self._now), kind, **data))

    def _result(
        self, outcome: Outcome, detail: str, version: Version | None = None, changes: tuple[Change, ...] = ()
    ) -> CheckResult:
        alerts = tuple(alert.event["type"] for alert in self._alerts)
        version_id = version.id if version else None
        return CheckResult(
            self._settings.address, outcome, detail, version_id, changes, alerts, self._memory.flapping.hold
        )
