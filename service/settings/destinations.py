"""Where alerts go, and which of them each place wants."""

from __future__ import annotations

import base64
import hashlib
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from scrapers.errors import UsageError
from service.settings import parsers
from storage.changes import Change, Kind, Severity, selection

FORMATS = ("json", "slack", "discord", "teams", "text", "apprise")
NO_DESTINATION = "No destination is configured, so nobody is alerted. Set RULEDRIFT_WEBHOOK_URLS."

_HOSTS = {
    "slack": r"hooks\.slack(-gov)?\.com",
    "discord": r"(\w+\.)?discord(app)?\.com",
    "teams": r".+\.(logic\.azure\.[a-z]{2,12}|api\.(\w+\.)?(power|apps)platform(\.[\w-]+){1,3})",
}
# Google Chat, Mattermost and Rocket.Chat, by their host and path.
_TAKE_TEXT = (r"chat\.googleapis\.com/.*", r".*/hooks/[a-z0-9]{26}/?", r".*/hooks/\w{17,24}/\w{40,}/?")
_SLACK_WORKFLOW = r"hooks\.slack(-gov)?\.com/(triggers|workflows)/.*"


@dataclass(frozen=True)
class Destination:
    name: str
    url: str = field(repr=False)
    format: str = "json"
    # Every key signs, so that a receiver can move from one to the next.
    keys: tuple[bytes, ...] = field(default=(), repr=False)
    min_severity: Severity = Severity.NOTICE
    rules: tuple[str, ...] = ()

    @property
    def host(self) -> str:
        """Its host, which is safe to show. In an Apprise URL that may be a token, so the scheme stands for it."""
        parts = urlsplit(self.url if _is_http(self.url) else "")
        return parts.hostname or self.url.partition(":")[0]

    def wants(self, change: Change) -> bool:
        selected = (
            change.rule in keys if change.rule else (change.family or "") in families
            for keys, families in map(selection, self.rules)
        )
        return is_announced(change, self.min_severity) and (not self.rules or any(selected))


def is_announced(change: Change, minimum: Severity) -> bool:
    """Whether a change passes the minimum. No minimum hides that a rule can no longer be watched."""
    return change.severity.reaches(minimum) or change.kind in {Kind.UNREADABLE, Kind.UNDOCUMENTED}


def unnamed(url: str, chosen_format: str | None, keys: tuple[bytes, ...], min_severity: Severity) -> Destination:
    """Make the destination for a URL of RULEDRIFT_WEBHOOK_URLS."""
    # Stored deliveries know a destination by this name, which was `json-…` for every URL that now gets text.
    name = f"{format_of(url).replace('text', 'json')}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    return Destination(
        name, url, chosen_format if chosen_format and _is_http(url) else format_of(url), keys, min_severity
    )


def named(name: str, table: object, keys: tuple[bytes, ...], min_severity: Severity) -> Destination:
    """Read a `[destinations.NAME]` table. `keys` and `min_severity` are the defaults."""
    if not re.fullmatch(r"[\w .-]{1,60}", name):
        raise UsageError("destinations: a name is up to 60 letters, digits, spaces, dots and dashes")
    source = parsers.Table(table, lambda key: f"destinations.{name}.{key}")
    source.refuse_unknown(DESTINATION_KEYS)
    given: dict[str, Any] = source.read(DESTINATION_KEYS)
    if "url" not in given:
        raise UsageError(f"destinations.{name}.url: missing")
    chosen = given.get("format", format_of(given["url"]))
    if chosen != "apprise" and not _is_http(given["url"]):
        raise UsageError(f"destinations.{name}.format: {chosen} needs an http(s) URL")
    minimum = given.get("min_severity", min_severity)
    return Destination(name, given["url"], chosen, given.get("secret", keys), minimum, given.get("rules", ()))


def format_of(url: str) -> str:
    """Return the format that the service at this URL takes."""
    if not _is_http(url):
        return "apprise"
    host = urlsplit(url).hostname or ""
    otherwise = "text" if re.fullmatch("|".join(_TAKE_TEXT), host + urlsplit(url).path) else "json"
    return next((name for name, hosts in _HOSTS.items() if re.fullmatch(hosts, host)), otherwise)


def format_warning(destination: Destination) -> str | None:
    """Return a warning if the destination is of a kind that takes none of our formats."""
    if destination.format == "apprise":
        return None
    if not re.fullmatch(_SLACK_WORKFLOW, destination.host + urlsplit(destination.url).path):
        return None
    advice = "it looks like a Slack workflow; use an incoming webhook (…/services/…)"
    return f"destination {destination.name} can't show these alerts: {advice}"


def read_format(value: object) -> str:
    return "json" if parsers.text(value).lower() == "generic" else parsers.one_of(FORMATS)(value)


def read_url(value: object) -> str:
    url = parsers.text(value)
    if _is_http(url) and re.search(r"[;,|](?:\w+://|[\w-]+(?:\.[\w-]+)+/)", url):
        # Sent as one, it would hand the second URL, which is a secret, to the first host.
        raise UsageError("this looks like two URLs; give each its https://, and put a comma between them")
    if _is_http(url) or not re.fullmatch(r"[\w+]+://\S.*", url):
        return parsers.http_url(url)
    return url


def read_urls(value: object) -> tuple[str, ...]:
    """Split a list of URLs. A comma inside the list of an Apprise parameter separates nothing."""
    # An Apprise URL may have commas of its own.
    urls: list[str] = []
    for part in parsers.texts(value, r"\s*,\s+(?=[\w+]+://)|\s*,\s*$|(?<!,)\s+"):
        first, *rest = [part] if isinstance(value, list) else re.split(r"\s*,(?=[\w+]+://)", part)
        urls.append(first)
        for piece in rest:
            ends_in_list = not _is_http(urls[-1]) and re.search(
                r"[?&][\w-]+=[^&]*,(?![^&,]*://[^&,;]*$)[^&,]*$", urls[-1]
            )
            if ends_in_list:
                urls[-1] += f",{piece}"
            else:
                urls.append(piece)
    return tuple(dict.fromkeys(map(read_url, urls)))


def read_keys(value: object) -> tuple[bytes, ...]:
    try:
        encoded = [secret.removeprefix("whsec_").rstrip("=") for secret in parsers.texts(value)]
        keys = tuple(base64.b64decode(key + "=" * (-len(key) % 4), validate=True) for key in encoded)
    except ValueError:
        keys = ()
    if not keys or not all(keys):
        raise UsageError("expected whsec_ and base64; make one with: echo whsec_$(openssl rand -base64 32)")
    return keys


def _read_rules(value: object) -> tuple[str, ...]:
    patterns = parsers.texts(value)
    for pattern in patterns:
        selection(pattern)
    return patterns


def _is_http(url: str) -> bool:
    return url.lower().startswith(("http:", "https:"))


DESTINATION_KEYS: dict[str, parsers.Reader] = {
    "url": read_url,
    "format": read_format,
    "secret": read_keys,
    "min_severity": parsers.severity,
    "rules": _read_rules,
}
