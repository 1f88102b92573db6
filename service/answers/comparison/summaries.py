"""What each release changed, in short."""

from collections import defaultdict
from collections.abc import Sequence

from scrapers.facts import Witness
from scrapers.release_number import Release
from scrapers.text.phrasing import counted
from service.answers.comparison.of_releases import compare_releases
from service.answers.comparison.result import ReleaseSummary
from storage.changes import Change, Severity
from storage.history import log
from storage.history.known_releases import release_dates, releases_before
from storage.history.notes import noted_releases, notes_of
from storage.history.versions import History
from storage.views.by_release import view_of_release


def summaries(store: History, names: Sequence[Release]) -> list[ReleaseSummary]:
    """Return what each of these releases changed, with its notes."""
    if not names:
        return []
    recorded, noted = [own.release for own in store.releases.all], set(noted_releases(store))
    dates, named = release_dates(store), _named_by_the_page(store)
    logged: dict[tuple[str | None, Witness], list[Change]] = defaultdict(list)
    for entry in (*log.at(store.connection, *(f"v{name}" for name in names)), *notes_of(store, names)):
        logged[entry.release, entry.witness].append(entry)

    def changes_of(name: Release, before: Release) -> list[Change]:
        if not any(before < release <= name for release in named):
            # The log has all that its comparison would find, and is far quicker to ask.
            return logged[name, Witness.RELEASE]
        comparison = compare_releases(view_of_release(store, before), view_of_release(store, name), store)
        return [change for change in comparison.changes if change.release]

    def summary(name: Release, before: Release) -> ReleaseSummary:
        changes = changes_of(name, before)
        news = [*(change for change in changes if change.is_material), *logged[name, Witness.NOTES]]
        news.sort(key=lambda change: (change.severity is not Severity.BREAKING, not change.takes_away))
        if news:
            line = _opening(news[0]) + news[0].summary + (f" (and {len(news) - 1} more)" if news[1:] else "")
        elif name not in recorded:
            line = "Not recorded, and no note on delegation." if name in noted else "Not recorded."
        elif name == recorded[0]:
            line = "The first release that is recorded."
        else:
            line = f"Only wording: {counted(len(changes), 'change')}." if changes else "Its recording shows no change."
        return ReleaseSummary(name, before, dates.get(name), news[0].severity if news else None, line, name in noted)

    return [summary(name, before) for name, before in releases_before(store, names).items()]


def _named_by_the_page(store: History) -> set[Release]:
    """Return the releases to which the page has put down a change of a rule."""
    named = {change.claude_code_version for change in log.naming_a_release(store.connection, store.page)}
    if latest := store.latest():
        for fact in store.snapshot(latest).rules.values():
            named |= {*fact.since.values(), *(passage.claude_code_version for passage in fact.evidence)}
    return {Release(name) for name in named if name}


def _opening(change: Change) -> str:
    """Say how far it is known that this very release made the change."""
    if change.witness is Witness.PAGE:
        return "By the page: "
    if earlier := change.between.get(change.release or ""):
        return f"Between v{earlier} and this release: "
    return "" if change.claude_code_version else "In this release or earlier: "
