"""What one release was seen to do: its recording, and the rules that are read from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import ClassVar

from scrapers.errors import MeasureError
from scrapers.facts import Evidence, Fact, Observation, Witness
from scrapers.release.readers import Trial, UndecidedError
from scrapers.release.recording import Recording, main_of
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.text.phrasing import counted, first_few


@dataclass(frozen=True, kw_only=True)
class Measurement(Observation):
    """What one release was seen to do. The oldest stored ones have the values of rules, but no recording."""

    witness: ClassVar[Witness] = Witness.RELEASE

    release: Release
    recording: Recording | None = None
    # Why the recording gives no value for each of the other rules, and what else some of its values depend on.
    unmeasured: dict[str, str] = field(default_factory=dict)
    varies: dict[str, str] = field(default_factory=dict)
    # By rule: the cells, as pairs of an aspect and a scenario, that it was read from.
    grounds: dict[str, set[tuple[str, str]]] = field(default_factory=dict, repr=False)
    offered_tools: list[str] = field(default_factory=list)
    published_at: datetime | None = None
    recorded_at: datetime | None = None
    # The release that was published before it, if that is known.
    follows: Release | None = None
    sandbox: str = "bubblewrap"
    # Its system and its size, such as `linux, 2 cores, 24 GB`.
    host: str = ""
    # The recording, with each value that it lacks from the last release that has one. The next is compared with this.
    last_seen: Recording | None = field(default=None, repr=False)
    # The scenarios that worked on an earlier release, and whose session failed in this recording.
    lost: tuple[str, ...] = ()

    @property
    def date(self) -> datetime | None:
        return self.published_at or self.recorded_at

    @property
    def system(self) -> str:
        return self.host.partition(",")[0]

    @property
    def size(self) -> int:
        """How many values its recording has."""
        return self.recording.size if self.recording else 0

    @property
    def last_known(self) -> Recording | None:
        """Its recording, filled from earlier releases if it has been set after them."""
        return self.last_seen or self.recording

    @property
    def is_whole(self) -> bool:
        """Whether it has a recording that lost nothing."""
        return self.recording is not None and not self.lost

    def after(self, earlier: Measurement) -> Measurement:
        """Return it with what an earlier release showed of the rules and scenarios that it has no value for."""
        found, seen_before = self.following(earlier), earlier.last_known
        if self.recording is None or seen_before is None:
            return replace(found, last_seen=seen_before)
        last_seen = self.recording.filled_from(seen_before) if self.system == earlier.system else self.recording
        return replace(found, last_seen=last_seen, lost=tuple(self.recording.lost_since(seen_before)))

    def with_recording(self, recording: Recording, like: Measurement | None = None) -> Measurement:
        """Return it with this recording, and the rules that it shows.

        Where a rule's cells are as in the release that it is `like`, the two share one fact, to save time and memory.
        """
        rules, unmeasured, varies, grounds = {}, {}, {}, {}
        for key, rule in RULES.items():
            if rule.recorded is None:
                continue
            if like and like.host == self.host and like._would_read_the_same(key, recording):
                rules[key], grounds[key] = like.rules[key], like.grounds[key]
                if key in like.varies:
                    varies[key] = like.varies[key]
                continue
            try:
                shown = rule.recorded(trial := Trial(recording))
            except UndecidedError as reason:
                unmeasured[key] = str(reason)
                continue
            tried = None if shown.tried is None else sorted(shown.tried)
            hosts = (self.host,) if rule.depends_on_host else ()
            rules[key] = Fact(shown.value, (Evidence(shown.seen, rule.title, ""),), tried=tried, hosts=hosts)
            grounds[key] = trial.looked_at
            if rule.depends_on_host or shown.varies:
                varies[key] = shown.varies or f"the host ({self.host})"
        mains = (recording.get("tools", main_of(session)) or () for session in ("sdk", "interactive"))
        return replace(
            self,
            recording=recording,
            rules=rules,
            unmeasured=unmeasured,
            varies=varies,
            grounds=grounds,
            offered_tools=sorted({tool for tools in mains for tool in tools}),
        )

    def _would_read_the_same(self, key: str, other: Recording) -> bool:
        own = self.recording
        return (
            own is not None and key in self.grounds and all(own.get(*at) == other.get(*at) for at in self.grounds[key])
        )


def partial_error(found: Measurement, lost: Sequence[str]) -> MeasureError:
    """Return the error for a recording that has lost these scenarios."""
    sessions = sorted({found.recording.get("lost", name) for name in lost}) if found.recording else []
    return MeasureError(
        f"the recording of v{found.release} is partial. It lost {counted(len(lost), 'scenario')} "
        f"({first_few(lost, 12)}), because these sessions failed or timed out: {', '.join(sessions)}"
    )
