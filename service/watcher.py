"""One check: fetch, read, compare, and commit the version, its changes and the alert together."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from scrapers.encoding import decode
from scrapers.errors import PageError
from scrapers.fetch import Fetched, FetchError, fetch
from scrapers.http import NetworkError, StoppingError, exchange, status_line
from scrapers.snapshot import Snapshot
from service.alerts import deciding
from service.installation import Installation
from service.ledger import CheckResult, Ledger, PageRead, ShrunkenPageError
from service.memory import Memory, Outage, load_memory
from service.settings import Settings
from storage import recording, times
from storage.database import StorageError
from storage.pages import Check, Outcome
from storage.versions import Source, Version, Versions, digest_of, parse

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Watcher:
    installation: Installation
    clock: Callable[[], datetime] = times.now
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def _settings(self) -> Settings:
        return self.installation.settings

    def check(self) -> CheckResult:
        result = self.check_if(lambda _: True)
        assert result is not None
        return result

    def check_if(self, is_due: Callable[[Memory], bool]) -> CheckResult | None:
        """Checks take turns, and `is_due` is asked when this one's turn has come."""
        database, page = self.installation.database, self.installation.page
        with database.exclusive(f"check {page.id}"):
            with self.installation.history() as store:
                memory, latest = load_memory(store.connection, page), store.latest()
            if not is_due(memory):
                return None
            now, began = self.clock(), time.monotonic()
            try:
                result, seconds = self._commit(self._read(memory, latest, now), memory, now, began)
            except (StorageError, StoppingError):
                raise
            except Exception as error:
                result, seconds = self._commit(_as_page_error(error), memory, now, began)
        level = logging.WARNING if result.outcome is Outcome.FAILED else logging.INFO
        fields = {
            "outcome": result.outcome,
            "version_id": result.version_id,
            "alerts": result.alerts,
            "seconds": seconds,
        }
        log.log(level, "check %s: %s", result.outcome, result.detail, extra={"fields": fields})
        return result

    def send_heartbeat(self) -> None:
        if url := self._settings.heartbeat_url:
            try:
                response = exchange(
                    lambda client: client.send(client.build_request("GET", url), stream=True), 10, self.stop
                )
                problem = None if response.is_success else status_line(response)
            except NetworkError as error:
                problem = str(error)
            if problem:
                log.warning("heartbeat failed: %s", problem)

    def _commit(
        self, read: PageRead | PageError, memory: Memory, now: datetime, began: float
    ) -> tuple[CheckResult, float]:
        """Returns the result, and how many seconds the check took."""
        page = self.installation.page
        with self.installation.database.write() as connection:
            if load_memory(connection, page) != memory:
                raise StorageError("another check overtook this one, which was discarded")
            ledger = Ledger(self._settings, Versions(connection, page), replace(memory, recheck_at=None), now)
            result = ledger.failure(read) if isinstance(read, PageError) else ledger.success(read)
            seconds = round(time.monotonic() - began, 3)
            ledger.finish(Check(now, result.outcome, result.detail, seconds))
        return result, seconds

    def _read(self, memory: Memory, latest: Version | None, now: datetime) -> PageRead:
        outage = memory.outage
        if outage and outage.no_fetch_before and now < outage.no_fetch_before:
            asked = f"not fetched: the site asked for a pause until {times.to_minute(outage.no_fetch_before)}"
            raise FetchError(asked, wait_seconds=(outage.no_fetch_before - now).total_seconds())
        stored = latest.digest if latest and latest.source is not Source.BUNDLED else ""
        seconds = self._settings.timeout.total_seconds()
        fetched = fetch(self._settings.url, memory.etag.get(stored), seconds=seconds, stop=self.stop)
        if fetched.body is None or (digest := digest_of(fetched.body)) == stored:
            return PageRead(fetched, stored, None)
        try:
            snapshot = parse(fetched.body, self._settings.address)
        except PageError as error:
            raise PageError(f"redirected to {fetched.moved_to[:200]}: {error}") if fetched.moved_to else error from None
        if latest:
            with self.installation.history() as store:
                old = store.with_statements(latest)
            self._refuse_shrunken(old, snapshot, fetched, outage)
            if _is_same_html(old, snapshot, fetched.body):
                return PageRead(fetched, stored, None)
        return PageRead(fetched, digest, recording.Capture(now, now, Source.LIVE, digest, snapshot, fetched.body))

    def _refuse_shrunken(self, old: Snapshot, new: Snapshot, fetched: Fetched, outage: Outage | None) -> None:
        if (lost := deciding.shrinkage(old, new)) is None:
            return
        if fetched.moved_to and fetched.moved_to.rpartition("/")[2] != self._settings.address.rpartition("/")[2]:
            raise PageError(
                f"redirected to {fetched.moved_to[:200]}, which seems another page: it lacks {lost}; check "
                "RULEDRIFT_URL"
            )
        fingerprint = deciding.fingerprint(new)
        if outage is None or outage.shrunken != fingerprint:
            raise ShrunkenPageError(lost, fingerprint)


def _is_same_html(old: Snapshot, new: Snapshot, body: bytes) -> bool:
    """HTML may differ at every request, in nonces and build ids, and each would become a version."""
    from scrapers.page import is_html

    return replace(old, last_read={}) == new and is_html(decode(body))


def _as_page_error(error: Exception) -> PageError:
    """A fault of ours blinds the watcher as surely as an outage, so it too is counted and announced."""
    if isinstance(error, PageError):
        return error
    log.error("reading the page failed", exc_info=error)
    return PageError(f"internal error ({type(error).__name__}) while reading the page; see the log")
