"""The projects as an alert carries them. Each that newly breaks is named, in a further alert if need be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scrapers.text.phrasing import clip
from service.agents.impact import Impact
from service.alerts.events import encode
from service.watcher.projects.alert_impact import short, whole_impact
from service.watcher.projects.standing import Outcome
from storage.changes import Change
from storage.records import to_json
from storage.standings import Verdict

_MAX_FILES = 2
# The projects and their impact share this much of an alert's body, which leaves room for the changes.
_MAX_BYTES = 15_000
_MIN_BYTES = 4_000
# The names that a chat message has room for.
_MAX_CHARACTERS_OF_NAMES = 1_400


@dataclass(frozen=True)
class ProjectVerdict:
    """What one release means for one project."""

    name: str
    verdict: Verdict
    reason: str
    from_release: str | None = None
    rehearsed: bool = False
    # How many files break that nobody was told of, and the first of those as `path:line effect`.
    newly_broken: int = 0
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ProjectsInAlert:
    """The fields of one alert. `projects` come worst first, and `projects_omitted` counts the others."""

    agents: Impact | None = None
    projects: list[ProjectVerdict] = field(default_factory=list)
    projects_omitted: int = 0

    @property
    def newly_breaks(self) -> bool:
        return any(project.newly_broken for project in self.projects)


def for_alerts(outcomes: Sequence[Outcome], changes: Sequence[Change]) -> list[ProjectsInAlert]:
    """Return the projects of an alert, and then those of any further ones, which hold only what newly breaks."""
    left = sorted(map(_verdict_of, outcomes), key=lambda one: (not one.newly_broken, one.verdict.rank, one.name))
    agents, parts = _impact_of(outcomes, changes), list[ProjectsInAlert]()
    while not parts or left:
        count = _how_many_fit(left, max(_MAX_BYTES - len(encode(to_json(agents))), _MIN_BYTES))
        parts.append(ProjectsInAlert(agents, left[:count], len(outcomes) - count))
        agents, left = None, [project for project in left[count:] if project.newly_broken]
    return parts


def _how_many_fit(projects: Sequence[ProjectVerdict], room: int) -> int:
    room_for_names = _MAX_CHARACTERS_OF_NAMES
    for count, project in enumerate(projects):
        room -= len(encode(to_json(project))) + 1
        if project.newly_broken:
            room_for_names -= len(project.name) + 2
        if count and min(room, room_for_names) < 0:
            return count
    return len(projects)


def _verdict_of(outcome: Outcome) -> ProjectVerdict:
    standing = outcome.standing
    if standing.failure:
        return ProjectVerdict(standing.name, Verdict.UNKNOWN, standing.reason_now)
    reason = clip(standing.reason, 160)
    if standing.verdict is Verdict.BREAKS and not outcome.untold and not outcome.is_preview:
        reason = "Nothing new: it breaks as an earlier alert told."
    files = [short(f"{hit.path}:{hit.line} {hit.effect}") for hit in outcome.untold[:_MAX_FILES]]
    newly_broken = len({hit.path for hit in outcome.untold})
    return ProjectVerdict(
        standing.name, standing.verdict, reason, standing.start, standing.rehearsed, newly_broken, files
    )


def _impact_of(outcomes: Sequence[Outcome], changes: Sequence[Change]) -> Impact | None:
    """Return one impact for all that were judged just now. None where there was nothing to judge."""
    impacts, failures = [], {}
    for outcome in outcomes:
        if outcome.standing.failure:
            failures[outcome.standing.name] = outcome.standing.failure
        elif outcome.impact:
            # What was told before leads no message again.
            hits = [hit for hit in outcome.impact.hits if not hit.breaks or hit in outcome.untold]
            impacts.append(replace(outcome.impact, hits=hits))
    return whole_impact(impacts, changes, failures) if impacts or failures else None
