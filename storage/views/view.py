"""The rules at one point, and what they rest on."""

from __future__ import annotations

from dataclasses import dataclass, field

from scrapers.facts import Observation
from scrapers.release.measurement import Measurement
from storage.history.versions import History
from storage.views.basis import Basis


@dataclass(frozen=True)
class View:
    """The rules at a point. For a rule that is `unknown`, the snapshot has the nearest value there is."""

    basis: Basis
    snapshot: Observation
    unknown: frozenset[str] = frozenset()
    # Members of a set of which it can't be told whether they belong.
    uncertain: dict[str, list[str]] = field(default_factory=dict)
    # For a release: what was measured, what the page alone says of it, and where each value comes from.
    measurement: Measurement | None = None
    documented: Observation | None = None
    origins: dict[str, str] = field(default_factory=dict)
    # For a release that came out while the page was not read: the last page before that. `documented` is the next.
    before_gap: Observation | None = None
    # Whether the point is a time, or a release, after the page was last read.
    is_unread: bool = False
    # The newest release that had been measured by this point, and the tools that were gone by then, with when.
    nearest: Measurement | None = None
    retired: dict[str, str] = field(default_factory=dict)
    # The releases up to this point that have a recording, oldest first.
    recorded: tuple[Measurement, ...] = ()
    # For rules that the page gives in words that can't be read: what stands in for their value.
    stand_ins: dict[str, str] = field(default_factory=dict)

    @property
    def page(self) -> Observation:
        return self.documented or self.snapshot

    @property
    def is_recorded(self) -> bool:
        return self.measurement is not None and self.measurement.is_whole

    def is_measured(self, key: str) -> bool:
        return self.measurement is not None and key in self.measurement.rules


def newest_basis(store: History) -> Basis:
    """Also for a page with no history."""
    latest = store.latest()
    return Basis(store.page.address, latest, latest.last_seen_at if latest else None)
