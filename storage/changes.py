"""One difference between two states of the page."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from scrapers.snapshot import Evidence, Json, Value


class Kind(StrEnum):
    CHANGED = "changed"
    UNREADABLE = "unreadable"
    UNDOCUMENTED = "undocumented"
    DOCUMENTED = "documented"
    STATEMENT = "statement"


class Severity(StrEnum):
    BREAKING = "breaking"
    NOTICE = "notice"
    INFO = "info"

    def reaches(self, minimum: Severity) -> bool:
        order = list(Severity)
        return order.index(self) <= order.index(minimum)


@dataclass(frozen=True)
class Change:
    """For a statement, `rule` is None and `before` and `after` are sentences."""

    rule: str | None
    family: str | None
    kind: Kind
    severity: Severity
    summary: str
    before: Value | None = None
    after: Value | None = None
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    claude_code_version: str | None = None
    advice: str | None = None
    evidence: tuple[Evidence, ...] = ()
    evidence_before: tuple[Evidence, ...] = ()

    @property
    def is_material(self) -> bool:
        return self.severity is not Severity.INFO

    @property
    def source(self) -> Evidence | None:
        """The passage to show: the new one, or the old one if the page has dropped it."""
        return next(iter(self.evidence or self.evidence_before), None)

    def to_json(self) -> Json:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}

    @classmethod
    def from_json(cls, data: Json) -> Change:
        converted: Json = {
            "kind": Kind(data["kind"]),
            "severity": Severity(data["severity"]),
            **{name: tuple(data[name]) for name in ("added", "removed")},
            **{name: tuple(Evidence(**item) for item in data[name]) for name in ("evidence", "evidence_before")},
        }
        return cls(**data | converted)


def most_severe_first(changes: Iterable[Change]) -> list[Change]:
    """Within one severity, values that changed come before those newly documented, and statements come last."""
    severities, kinds = list(Severity), list(Kind)
    return sorted(changes, key=lambda change: (severities.index(change.severity), kinds.index(change.kind)))


def selects(pattern: str, rule: str | None, family: str | None) -> bool:
    """Whether a filter such as `nesting.max_depth` or `tools.*` selects a rule, or a statement of a family."""
    wanted = pattern.lower()
    if "." not in wanted and "*" not in wanted:
        wanted += ".*"
    return fnmatchcase(rule or f"{family or ''}.", wanted)
