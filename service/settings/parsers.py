"""Readers for the values of settings. Each raises UsageError, and none repeats a value that could be a secret."""

import re
import tomllib
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapers.encoding import decode
from scrapers.errors import PageError, UsageError, suggestion
from scrapers.release_number import Release
from storage.changes import Severity

Reader = Callable[[object], object]

MAX_SETTINGS_BYTES = 1024 * 1024

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LENGTH = r"(\d{1,9}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"


def text(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise UsageError("expected a single value")
    return str(value).strip()


def texts(value: object, separator: str = r"[\s,]+") -> tuple[str, ...]:
    parts = map(text, value) if isinstance(value, list) else re.split(separator, text(value))
    return tuple(part.strip() for part in parts if part.strip())


def duration(value: object) -> timedelta:
    written = text(value).lower()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", written):
        written += "s"
    if not re.fullmatch(f"(?:{_LENGTH})+", written):
        raise UsageError(f"expected a length of time such as 90s, 15m, 1h or 1d, not {written[:40]!r}")
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_LENGTH, written))
    if seconds > 366 * 86400:
        raise UsageError("must be a year or less")
    return timedelta(seconds=seconds)


def positive_duration(value: object) -> timedelta:
    if length := duration(value):
        return length
    raise UsageError("must be longer than 0")


def one_of(options: Iterable[str]) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (chosen := text(value).lower()) not in options:
            raise UsageError(f"expected one of {', '.join(options)}{suggestion(chosen, options)}")
        return chosen

    return read


def severity(value: object) -> Severity:
    return Severity(one_of(list(Severity))(value))


def boolean(value: object) -> bool:
    return one_of(("true", "false", "yes", "no", "on", "off", "1", "0"))(value) in {"true", "yes", "on", "1"}


def release(value: object) -> Release:
    if found := Release.parse(text(value)):
        return found
    raise UsageError('expected a version number in quotes, such as "2.1.340"')


def toml(path: object) -> dict[str, Any]:
    try:
        return {key.lower(): value for key, value in tomllib.loads(file_text(path)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(str(error)) from None


def port(value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text(value)) or int(text(value)) > 65535:
        raise UsageError("expected a port number from 0 to 65535")
    return int(text(value))


def http_url(value: object) -> str:
    url = text(value)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in {"http", "https"} and parts.port != 0 and (parts.hostname or "").encode("idna")
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise UsageError("expected an http:// or https:// URL")
    return url


def file_text(path: object, limit: int = MAX_SETTINGS_BYTES) -> str:
    try:
        with Path(text(path)).expanduser().open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise UsageError(f"the file is larger than {limit // 2**20} MB")
        return decode(content)
    except (OSError, ValueError, PageError) as error:
        raise UsageError(f"the file can't be read: {getattr(error, 'strerror', None) or error}") from None


class Table:
    """Settings from one source. Any of them may instead be named `…_file`, and give a file that holds the value."""

    def __init__(self, values: object, label: Callable[[str], str]) -> None:
        if not isinstance(values, dict):
            raise UsageError(f"{label('').rstrip('.')}: expected a table")
        self._values = {str(key).lower().replace("-", "_"): value for key, value in values.items() if value != ""}
        self._label = label

    def read(self, readers: dict[str, Reader]) -> dict[str, object]:
        found = {}
        for key, reader in readers.items():
            given = [name for name in (key, f"{key}_file") if name in self._values]
            if len(given) == 2:
                raise UsageError(f"{self._label(key)}: set this or {self._label(given[1])}, not both")
            for name in given:
                try:
                    found[key] = reader(self._values[name] if name == key else _secret_file(self._values[name]))
                except UsageError as error:
                    raise UsageError(f"{self._label(name)}: {error}") from None
        return found

    def unknown(self, known: Iterable[str]) -> list[str]:
        return [key for key in self._values if key.removesuffix("_file") not in known]

    def refuse_unknown(self, known: Iterable[str]) -> None:
        for key in self.unknown(known):
            raise UsageError(f"{self._label(shown_key(key))}: unknown setting{suggestion(key, known)}")


def shown_key(key: str) -> str:
    """Return a key as an error may show it. A URL that was put where a key belongs is still a secret."""
    return key if re.fullmatch(r"[\w .-]{1,60}", key) else "(a key)"


def _secret_file(path: object) -> str:
    if content := file_text(path).strip():
        return content
    raise UsageError("the file is empty")
