"""A POINT in the history: `latest`, a date or time, a Claude Code version, or a stored version's id."""

import re
from dataclasses import dataclass

from scrapers.errors import NoSuchVersionError, RuledriftError, UsageError
from scrapers.release_number import Release
from storage.db.schema import versions
from storage.history.page_version import Version
from storage.history.versions import History
from storage.times import parse_time, to_minute


class NoHistoryError(RuledriftError):
    """Nothing is stored for the page yet."""


@dataclass(frozen=True)
class Point:
    version: Version
    # How the version was inferred, if it was.
    note: str | None = None


def spelled_in_full(store: History, text: str, *, may_be_id: bool) -> str:
    """Return `v2.1.218` for `218`, and any other point as it is. Where it `may_be_id`, a stored page's id wins."""
    newest = store.releases.newest() if re.fullmatch(r"[vV]?[0-9]{1,6}", text := text.strip()) else None
    if newest is None or (may_be_id and text.isdigit() and store.get(int(text))):
        return text
    return f"v{newest.release.rpartition('.')[0]}.{int(text.lstrip('vV'))}"


def resolve(store: History, text: str) -> Point:
    """Return the stored page that a point stands for."""
    text = text.strip()
    first, latest = store.first(), store.latest()
    if first is None or latest is None:
        raise NoHistoryError(f"no version of {store.page.address} is stored yet; run `ruledrift check` or `import`")
    if text.lower() == "latest":
        return Point(latest)
    if release := Release.parse(text):
        return _at_release(store, f"v{release}", latest)
    if moment := parse_time(text, end_of_day=True):
        if version := store.at(moment):
            return Point(version)
        raise NoSuchVersionError(f"{text} is before the history starts, on {to_minute(first.seen_at)}")
    if re.fullmatch(r"#?[0-9]{1,12}", text):
        if version := store.get(int(text.lstrip("#"))):
            return Point(version)
        raise NoSuchVersionError(f"no stored version has the id {text}")
    raise UsageError(
        f"{text[:80]!r} is not a point: use latest, today, a date (2026-07-23), a Claude Code version (v2.1.215) or a "
        "stored page's id"
    )


def _at_release(store: History, release: str, latest: Version) -> Point:
    """Return the page as it stood before it first cited a newer release. It prunes old citations, so firsts count."""
    cited = sorted(store.citations(), key=Release)
    newer = [name for name in cited if Release(name) > release]
    if not cited:
        raise NoSuchVersionError("no stored page cites a Claude Code version; use a date")
    if not newer:
        return Point(latest, f"{release} is inferred: the page has cited nothing newer than {cited[-1]}")

    overtaking = store.first(versions.c.cites.in_(newer))
    assert overtaking is not None
    version = store.before(overtaking)
    reached = (name for name in reversed(cited[: -len(newer)]) if _cited_before(store, name, overtaking))
    highest = next(reached, None)
    if version is None or highest is None:
        raise NoSuchVersionError(f"{release} is older than any version that the page cites, from {overtaking.cites} on")
    return Point(
        version,
        f"{release} is inferred: this is the page after it cited {highest}, and before it first cited "
        f"{overtaking.cites} on {overtaking.seen_at:%Y-%m-%d}",
    )


def _cited_before(store: History, release: str, version: Version) -> bool:
    return store.first(versions.c.cites == release, versions.c.seen_at <= version.seen_at) is not None
