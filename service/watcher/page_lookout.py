"""The page's turn: load, fetch, read, compare, decide, and work out the impact."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from scrapers.encoding import decode
from scrapers.errors import PageError, RuledriftError
from scrapers.facts import Observation
from scrapers.fetch import Fetched, fetch
from service.alerts import audience, events
from service.watcher.decide import Decision, SeenPage, Stored, after_failure, decide
from service.watcher.runner import Lookout, Turn
from storage import times
from storage.changes import Change
from storage.db.database import OvertakenError, next_id
from storage.db.schema import versions
from storage.history import merging, pages
from storage.history.page_version import Source, Version
from storage.history.pages import CheckOutcome, PageCheck
from storage.history.versions import History, digest_of, parse
from storage.outbox import Alert
from storage.watch import AlertRef, News, WatchState, load_mark, load_state, save_state


@dataclass(frozen=True, kw_only=True)
class PageTurn(Turn[WatchState]):
    check: PageCheck
    version_id: int | None = None
    # What was announced.
    changes: tuple[Change, ...] = ()


@dataclass
class PageLookout(Lookout[WatchState]):
    """Watches the page. A check that `is_scheduled` puts off the next, and one from a shell doesn't."""

    is_scheduled: bool = False
    _began: float = field(default_factory=time.monotonic)

    failing = "watcher.failing"

    @property
    def name(self) -> str:
        return f"check {self.installation.page.id}"

    def load(self, connection: Connection) -> WatchState:
        return load_state(connection, self.installation.page)

    def save(self, connection: Connection, state: WatchState) -> None:
        save_state(connection, self.installation.page, state)

    def look(self, state: WatchState, now: datetime) -> PageTurn:
        self._began, alert = time.monotonic(), events.new_alert_ref(now)
        if until := state.on_clock(now).paused_until(now):
            return self._paused(state.on_clock(now), until, now)
        with self.installation.history() as store:
            stored, is_damaged = self._stored(store, state.on_clock(now)), store.has_damaged_reading
        seen = self._weighed(stored, _compare(stored, self._fetch(stored)), now)
        decision = decide(stored, seen, alert)
        notices = decision.notices.items()
        alerts = [events.watcher_alert(stored.settings, events.new_alert_ref(now), k, **data) for k, data in notices]
        if decision.changes:
            alerts.append(self._alert(stored, seen, decision, alert))
        turn = self._turn(decision.state, decision.outcome, decision.detail, now)

        def write(store: History) -> None:
            if (store.latest(), next_id(store.connection, versions)) != (stored.latest, stored.next_version_id):
                raise OvertakenError("an import overtook this check, which was discarded")
            if decision.version_id:
                _record(store, seen, decision, now, anew=is_damaged)
            turn.write(store)

        changes = decision.changes or tuple(decision.notices.get("watcher.started", {}).get("changes", ()))
        return replace(turn, alerts=alerts, write=write, version_id=decision.version_id, changes=changes)

    def failed(self, state: WatchState, error: RuledriftError, now: datetime) -> PageTurn:
        return self._turn(after_failure(state.on_clock(now), error, now), CheckOutcome.FAILED, str(error), now)

    def _paused(self, state: WatchState, until: datetime, now: datetime) -> PageTurn:
        """Return the turn that leaves the site alone. Nothing was tried, so it counts as no further failure."""
        detail = f"not fetched: the site asked for a pause until {times.to_minute(until)}"
        state = replace(self._checked(state, now), recheck_at=until)
        return PageTurn(state, detail, check=PageCheck(now, CheckOutcome.FAILED, detail, 0))

    def _turn(self, state: WatchState, outcome: CheckOutcome, detail: str, now: datetime) -> PageTurn:
        totals = state.checks_by_outcome | {outcome: state.checks_by_outcome.get(outcome, 0) + 1}
        state = replace(self._checked(state, now), checks_by_outcome=totals)
        check = PageCheck(now, outcome, detail, round(time.monotonic() - self._began, 3))
        return PageTurn(state, detail, write=lambda s: pages.record_check(s.connection, s.page, check), check=check)

    def _checked(self, state: WatchState, now: datetime) -> WatchState:
        scheduled_at = now if self.is_scheduled else state.last_scheduled_at
        return replace(state, last_check_at=now, last_scheduled_at=scheduled_at)

    def _stored(self, store: History, state: WatchState) -> Stored:
        latest, announced = store.latest(), state.announced
        return Stored(
            settings=audience.with_everyone(self.installation.settings, store.connection, store.page),
            state=state,
            latest=latest,
            latest_page=store.with_statements(latest) if latest else None,
            announced_page=announced.snapshot(store.reread(announced.digest)) if announced else None,
            next_version_id=next_id(store.connection, versions),
            announced_version=store.find(announced.version_id, announced.digest) if announced else None,
        )

    def _fetch(self, stored: Stored) -> Fetched:
        latest, settings = stored.latest, stored.settings
        etag = stored.state.etag.get(latest.digest) if latest and _is_whole(stored) else None
        return fetch(settings.url, etag, seconds=settings.timeout.total_seconds(), stop=self.stop)

    def _weighed(self, stored: Stored, seen: SeenPage, now: datetime) -> SeenPage:
        """Give the changes that were seen the severity that the recordings show, before any filter goes by it."""
        if not any(change.rule for change in (*seen.since_latest, *seen.since_announced)):
            return seen
        from storage.history.corroboration import with_measured

        with self.installation.history() as store:

            def weigh(changes: list[Change], earlier: Version | None) -> list[Change]:
                return merging.weighed(store, changes, earlier, seen.digest, now) if earlier else changes

            told = load_mark(store.connection, News, News.mark(store.page)).told
            measured = partial(with_measured, releases=store.releases, seen_at=now, announced=told)
            since_announced = list(map(measured, weigh(seen.since_announced, stored.announced_version)))
            return replace(seen, since_latest=weigh(seen.since_latest, stored.latest), since_announced=since_announced)

    def _alert(self, stored: Stored, seen: SeenPage, decision: Decision, alert: AlertRef) -> Alert:
        old, latest, impact = stored.announced_version, stored.latest, None
        is_latest = latest is not None and latest.id == decision.version_id
        seen_at = latest.seen_at if latest and is_latest else merging.next_moment(latest, alert.timestamp)
        if stored.settings.agents and stored.announced_page:
            from service.watcher.projects.of_page import impact_of_page

            impact = impact_of_page(self.installation, seen.page, decision.changes)
        about = events.between(stored.settings, times.iso(old.seen_at if old else seen_at), times.iso(seen_at))
        about |= {"from_version": old and old.id, "to_version": decision.version_id, **decision.about_changes}
        return events.changes_alert(stored.settings, alert, decision.changes, **about, agents=impact)


def _record(store: History, seen: SeenPage, decision: Decision, now: datetime, *, anew: bool) -> None:
    """Store the page that was seen. `anew` replaces the kept readings, one of which is damaged."""
    merging.undo_clock_jump(store, now)
    if seen.is_new:
        capture = merging.Capture(now, now, Source.LIVE, seen.digest, seen.page, seen.fetched.body)
        merging.append(store, capture, seen.since_latest)
    elif latest := store.latest():
        merging.see_again(store, latest, now)
    assert decision.state.announced is not None
    announced = decision.state.announced.digest
    kept = {announced: None if announced == seen.digest else store.reread(announced), seen.digest: seen.page}
    store.keep_readings(
        {digest: page for digest, page in kept.items() if page and page.statements is not None}, anew=anew
    )


def _is_whole(stored: Stored) -> bool:
    """Whether the latest version has its page's text. One that is bundled or damaged has to be fetched."""
    has_text = stored.latest_page is not None and stored.latest_page.statements is not None
    return has_text and stored.latest is not None and stored.latest.source is not Source.BUNDLED


def _compare(stored: Stored, fetched: Fetched) -> SeenPage:
    """Compare the page with the latest and the announced one, which differ only while changes are held back."""
    latest, old, announced = stored.latest, stored.latest_page, stored.announced_page
    digest = latest.digest if latest and fetched.body is None else digest_of(fetched.body or b"")
    if latest and old and _is_whole(stored) and digest == latest.digest:
        page, is_new = old, False
    else:
        page = _read(fetched, stored.settings.address).following(old)
        is_new = not (old and _is_same_html(old, page, fetched.body or b""))
    since_latest = since_announced = _changes(old, page) if old and is_new else []
    if announced is not None and announced != old:
        since_announced = _changes(announced, page.following(announced))
    return SeenPage(
        fetched, latest.digest if latest and not is_new else digest, page, is_new, since_latest, since_announced
    )


def _changes(old: Observation, new: Observation) -> list[Change]:
    # Imported here, because the check of an unchanged page loads no rule.
    from storage.diff import diff

    return diff(old, new)


def _read(fetched: Fetched, address: str) -> Observation:
    try:
        return parse(fetched.body or b"", address)
    except PageError as error:
        raise PageError(f"redirected to {fetched.moved_to[:200]}: {error}") if fetched.moved_to else error from None


def _is_same_html(old: Observation, new: Observation, body: bytes) -> bool:
    """Whether it is HTML that reads as before. Its nonces and build ids may differ at every request."""
    from scrapers.page.read import is_html

    return old == new and is_html(decode(body))
