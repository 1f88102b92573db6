"""The name by which a change between releases is accepted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

# Between the keys of something that has several causes.
_SEPARATOR = ","


@dataclass(frozen=True)
class ChangeKey:
    """What changed, and at which releases. It is written `model.targets@2.1.280+2.1.284`."""

    name: str
    releases: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> ChangeKey:
        name, _, releases = text.strip().partition("@")
        return cls(name, tuple(release.removeprefix("v") for release in releases.split("+")))

    @classmethod
    def at(cls, name: str, *releases: str) -> str:
        """Write the key of a change at these releases."""
        return str(cls(name, releases))

    def __str__(self) -> str:
        return f"{self.name}@{'+'.join(self.releases)}"


def joined(keys: Iterable[str]) -> str:
    """Write several keys as one, which is accepted only when all of them are."""
    return _SEPARATOR.join(dict.fromkeys(keys))


def single_keys(written: Iterable[str]) -> set[ChangeKey]:
    """Split written keys into keys of one change at one release each."""
    keys = (ChangeKey.parse(part) for text in written for part in text.split(_SEPARATOR))
    return {ChangeKey(key.name, (release,)) for key in keys for release in key.releases}


def is_among(key: str | None, keys: set[ChangeKey]) -> bool:
    """Whether every part of a written key is one of these single keys."""
    return bool(key) and keys >= single_keys([key or ""])
