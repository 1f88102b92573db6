"""Settings: `RULEDRIFT_…` variables, over an optional TOML file, over the defaults."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from scrapers.errors import UsageError, closest
from scrapers.page.address import DEFAULT_URL, page_address
from service.settings import destinations, parsers
from service.settings.audit import AUDIT_KEYS, AuditSettings
from service.settings.destinations import Destination
from storage.changes import Severity

PREFIX = "RULEDRIFT_"


def _default_database() -> str:
    from platformdirs import user_data_path

    return f"sqlite:///{user_data_path('ruledrift', appauthor=False) / 'ruledrift.db'}"


@dataclass(frozen=True)
class Settings:
    url: str = field(default=DEFAULT_URL, repr=False)
    database_url: str = field(default_factory=_default_database, repr=False)
    interval: timedelta = timedelta(hours=1)
    settle: timedelta = timedelta(hours=12)
    timeout: timedelta = timedelta(seconds=30)
    min_severity: Severity = Severity.NOTICE
    destinations: tuple[Destination, ...] = ()
    heartbeat_url: str | None = field(default=None, repr=False)
    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str | None = None
    api_token: str | None = field(default=None, repr=False)
    agents: tuple[Path, ...] = ()
    log_format: str = "text"
    bundled_history: bool = True
    audit: AuditSettings = field(default_factory=AuditSettings)
    # Settings that are accepted, but are probably not what was meant.
    warnings: tuple[str, ...] = ()
    digest: timedelta = timedelta(days=7)
    measure: str | None = None
    sandbox: bool = True
    # `off`, or else by default the one beside the page.
    changelog_url: str | None = field(default=None, repr=False)

    @property
    def changelog(self) -> str | None:
        if self.changelog_url == "off":
            return None
        return self.changelog_url or urljoin(self.url, "changelog.md")

    @property
    def expects_changelog(self) -> bool:
        """Whether a missing changelog is a fault. Beside a page other than the default, there may well be none."""
        return self.changelog_url is not None or self.address == page_address(DEFAULT_URL)

    @property
    def address(self) -> str:
        return page_address(self.url)


READERS: dict[str, parsers.Reader] = {
    "url": parsers.http_url,
    "database_url": parsers.text,
    "interval": parsers.positive_duration,
    "settle": parsers.duration,
    "timeout": parsers.positive_duration,
    "webhook_urls": destinations.read_urls,
    "webhook_secret": destinations.read_keys,
    "webhook_format": destinations.read_format,
    "min_severity": parsers.severity,
    "heartbeat_url": parsers.http_url,
    "host": parsers.text,
    "port": parsers.port,
    "public_url": lambda value: parsers.http_url(value).rstrip("/"),
    "api_token": parsers.text,
    "agents": lambda value: tuple(Path(path).expanduser() for path in parsers.texts(value, f"[,\n{os.pathsep}]")),
    "log_format": parsers.one_of(("text", "json")),
    "bundled_history": parsers.boolean,
    "digest": parsers.duration,
    "measure": parsers.text,
    "sandbox": parsers.boolean,
    "changelog_url": lambda value: "off" if parsers.text(value).lower() == "off" else parsers.http_url(value),
}


def load_settings(environment: Mapping[str, str] = os.environ, config: str | None = None) -> Settings:
    """Read the settings. Raises UsageError, which names the setting, for a bad value."""
    own = {name.removeprefix(PREFIX): value.strip() for name, value in environment.items() if name.startswith(PREFIX)}
    if own.get("PORT", "").startswith("tcp://"):
        # Kubernetes sets this in every pod beside a Service named ruledrift.
        del own["PORT"]
    variables = parsers.Table(own, lambda key: PREFIX + key.upper())
    path = config or own.get("CONFIG") or own.get("CONFIG_FILE")
    document = _read_toml(path, "--config" if config else f"{PREFIX}CONFIG") if path else {}

    named, audit_table = document.pop("destinations", {}), document.pop("audit", {})
    file = parsers.Table(document, lambda key: f"{path}: {key}")
    file.refuse_unknown([*READERS, "destinations", "audit"])
    audit = parsers.Table(audit_table, lambda key: f"audit.{key}")
    audit.refuse_unknown(AUDIT_KEYS)
    audit_values: dict[str, Any] = audit.read(AUDIT_KEYS)

    # The container image sets its defaults this way, so that they override nothing.
    image = {key.removeprefix("DEFAULT_"): value for key, value in own.items() if key.startswith("DEFAULT_")}
    defaults = parsers.Table(image, lambda key: f"{PREFIX}DEFAULT_{key.upper()}")
    given: dict[str, Any] = defaults.read(READERS) | file.read(READERS) | variables.read(READERS)
    found = _destinations(given, named)
    warnings = [
        f"{PREFIX}{key.upper()} is not a setting; did you mean {PREFIX}{meant.upper()}?"
        for key in variables.unknown([*READERS, "config"])
        if not key.startswith("default_") and (meant := closest(key, READERS))
    ]
    warnings += [f"the secret of {d.name} is shorter than 24 bytes" for d in found if any(len(k) < 24 for k in d.keys)]
    warnings += filter(None, map(destinations.format_warning, found))
    return Settings(**given, destinations=found, audit=AuditSettings(**audit_values), warnings=tuple(warnings))


def _destinations(given: dict[str, Any], named: object) -> tuple[Destination, ...]:
    """Make the destinations, and take the `webhook_…` settings out of `given`."""
    if not isinstance(named, dict):
        raise UsageError("destinations: expected one [destinations.NAME] table for each")
    urls, keys, chosen = (
        given.pop("webhook_urls", ()),
        given.pop("webhook_secret", ()),
        given.pop("webhook_format", None),
    )
    minimum = given.get("min_severity", Settings.min_severity)
    return (
        *(destinations.unnamed(url, chosen, keys, minimum) for url in urls),
        *(destinations.named(name, table, keys, minimum) for name, table in named.items()),
    )


def _read_toml(path: str, label: str) -> dict[str, Any]:
    try:
        return parsers.toml(path)
    except UsageError as error:
        raise UsageError(f"{label}: {path}: {error}") from None
