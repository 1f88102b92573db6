"""The rules that a project is judged by. A check must not pass for want of a value, so each gets the best there is."""

from dataclasses import replace
from datetime import datetime

from scrapers.facts import Witness
from scrapers.rules import PAGE_RULES, RULES
from storage.history import log
from storage.history.page_version import Version
from storage.history.versions import History
from storage.views.by_date import beside, view_at
from storage.views.ruling import Ruling, decide
from storage.views.view import View, newest_basis


def view_to_judge(store: History, point: str) -> View:
    """Return the view at a point, with the best value there is for each rule."""
    if point.strip().lower() != "latest":
        return as_project_rules(store, view_at(store, point))
    if store.latest() is None and (newest := store.releases.newest()):
        return view_at(store, newest.release)
    return _with_stand_ins(store, _under_newest_recording(store, view_at(store, point)))


def as_project_rules(store: History, view: View) -> View:
    """Fill a view's gaps: for a release with no recording, and for rules that the page gives unreadably."""
    if view.basis.release and view.measurement is None:
        view = _under_newest_recording(store, view)
    return _with_stand_ins(store, view)


def documented_since(store: History, version: Version) -> dict[str, datetime]:
    """Return when the page came to say what it does in this version, for each rule that it was seen to change.

    The first reading has no date here: the page may have said so for years.
    """
    first = store.first() or version
    return log.last_changed(store.connection, store.page, version.seen_at, store.snapshot(first).rules)


def rulings(store: History, view: View) -> dict[str, Ruling]:
    """Decide each rule between the view's page and the newest recording by then."""
    since = documented_since(store, view.basis.version) if view.basis.version else {}
    return {key: decide(key, view.page.rules.get(key), view.nearest, documented_since=since.get(key)) for key in RULES}


def _under_newest_recording(store: History, view: View) -> View:
    if view.nearest is None or view.basis.version is None:
        return view
    rules = {key: ruling.fact for key, ruling in rulings(store, view).items() if ruling.fact}
    note = f"If the page and the recording of v{view.nearest.release} disagree, the newer one counts"
    basis = replace(view.basis, note=". ".join(filter(None, [view.basis.note, note])))
    return replace(view, basis=basis, snapshot=replace(view.page, rules=rules), documented=view.page)


def _with_stand_ins(store: History, view: View) -> View:
    """Give each rule that the page can't give its recorded value, or else the last one that was read."""
    view = beside(store, view, store.releases.newest()) if view.basis.file else view
    page, nearest = view.page, view.nearest
    latest = newest_basis(store).version if view.basis.file else None
    stored = store.snapshot(latest) if latest else page
    last_read = stored.last_read | stored.rules | page.last_read
    rules, stand_ins = dict(view.snapshot.rules), {}
    if nearest:
        rules = {key: fact for key, fact in nearest.rules.items() if key not in PAGE_RULES} | rules
    for key in page.unreadable:
        ruling = decide(key, last_read.get(key), nearest)
        if ruling.fact:
            is_recorded = ruling.source is Witness.RELEASE
            stand_ins[key] = f"its value in v{nearest.release}" if nearest and is_recorded else "its last known value"
            rules[key] = ruling.fact
    unreadable = {key: passages for key, passages in view.snapshot.unreadable.items() if key not in rules}
    return replace(view, snapshot=replace(view.snapshot, rules=rules, unreadable=unreadable), stand_ins=stand_ins)
