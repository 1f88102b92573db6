"""Times, as people write them and as ruledrift shows them. All are UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone

from scrapers.text.phrasing import counted

_STAMP = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_./]?)(?P<month>\d\d|(?<!\d)\d)(?P=dash)(?P<day>\d\d|(?<!\d)\d)"
    r"(?:(?:[T _-]| at )?(?P<hour>\d\d)[-:._]?(?P<minute>\d\d)(?:[-:._]?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?:Z|UTC|GMT)| ?(?P<sign>[-+ ])(?P<hours>\d\d):?(?P<minutes>\d\d))?)?(?!\d)",
    re.IGNORECASE | re.ASCII,
)
_SPELLED_OUT = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def to_minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def parse_time(text: str, *, end_of_day: bool) -> datetime | None:
    """Read a date or a time. Orders such as 07/03/2026 are refused, because they read two ways."""
    if (days_ago := {"today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        text = f"{now() - timedelta(days=days_ago):%Y-%m-%d}"
    match = _STAMP.fullmatch(text.strip())
    if match:
        return _from_stamp(match, end_of_day)
    for layout in _SPELLED_OUT:
        with suppress(ValueError):
            day = datetime.strptime(re.sub(r"[-,_ ]+", " ", text.strip()), layout).replace(tzinfo=UTC)
            return datetime.combine(day, time.max if end_of_day else time.min, UTC)
    return None


def find_time(name: str) -> datetime | None:
    """Return the date or time in a file's name."""
    found = (_from_stamp(match, end_of_day=False) for match in _STAMP.finditer(name))
    return next(filter(None, found), None) or parse_time(name.rpartition(".")[0], end_of_day=False)


def _from_stamp(match: re.Match[str], end_of_day: bool) -> datetime | None:
    year, month, day, hour, minute, second, hours, minutes = (
        int(match[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second", "hours", "minutes")
    )
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if match["sign"] == "-" else 1)
    try:
        micro = int((match["fraction"] or "")[:6].ljust(6, "0"))
        moment = datetime(year, month, day, hour, minute, second, micro, timezone(offset)).astimezone(UTC)
    except ValueError:
        return None
    return datetime.combine(moment, time.max, UTC) if end_of_day and match["hour"] is None else moment


def span(length: timedelta) -> str:
    """Put a length of time into words, in its largest unit."""
    seconds = max(length.total_seconds(), 0)
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next((unit for unit in units if seconds >= unit[1]), ("second", 1))
    return counted(int(seconds // size), unit)
