"""Judges a project on one move, by the same function as `diff`. Where no rehearsal can be had, it predicts."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from scrapers.deadline import bounded
from scrapers.errors import MeasureError, UsageError
from scrapers.release_number import Release
from service.agents.impact import Impact
from service.agents.move import Move
from service.agents.workspace import Workspace
from service.answers.comparison import Comparison, compare_points
from service.answers.upgrade import Programs, judge_upgrade
from service.answers.verdict import DiffAnswer, judged, move_of
from service.installation import Installation
from service.watcher.projects.alert_impact import without_text
from service.watcher.projects.reading import MAX_SECONDS
from storage.standings import Verdict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judgement:
    """What one move does to one project. Its impact has none of the files' text."""

    workspace: Workspace
    comparison: Comparison
    impact: Impact
    # Whether it is a prediction that stands in for a rehearsal.
    lacks_rehearsal: bool

    def answer(self, impact: Impact) -> DiffAnswer:
        """Return the verdict that this move would have with that impact."""
        return judged(self.comparison, impact, self.workspace.settings.accept)

    @cached_property
    def is_whole(self) -> bool:
        """Whether nothing was left unknown, so that there are no more breaks than it shows."""
        return self.answer(replace(self.impact, hits=[])).verdict is not Verdict.UNKNOWN


@dataclass
class Judge:
    """Judges projects on one release. What they share, the comparisons and the downloads, is got once."""

    installation: Installation
    release: Release
    # Whether verdicts should be rehearsed, and what to do it with. Without programs, each rehearsal counts as failed.
    should_rehearse: bool = False
    programs: Programs | None = None
    _moves: dict[Release, tuple[Comparison, Move]] = field(default_factory=dict)

    def judge(self, workspace: Workspace, start: Release) -> Judgement:
        comparison, move = self._move_from(start)
        judge_with = partial(judge_upgrade, [workspace], comparison, move)
        should_rehearse = self.should_rehearse and start != self.release and bool(workspace.files)
        rehearsed = None
        if should_rehearse and self._ready_programs is not None:
            try:
                rehearsed = judge_with(self._ready_programs)
            except (MeasureError, UsageError) as error:
                log.warning("could not rehearse a project from v%s to v%s: %s", start, self.release, error)
        answer = rehearsed or bounded(partial(judge_with, None), MAX_SECONDS)
        assert answer.agents is not None
        impact = without_text(answer.agents, workspace)
        return Judgement(workspace, comparison, impact, lacks_rehearsal=should_rehearse and rehearsed is None)

    def _move_from(self, start: Release) -> tuple[Comparison, Move]:
        if start not in self._moves:
            with self.installation.history() as store:
                comparison = compare_points(store, f"v{start}", f"v{self.release}")
                self._moves[start] = comparison, move_of(store, comparison)
        return self._moves[start]

    @cached_property
    def _ready_programs(self) -> Programs | None:
        """The programs, once the watched one stands for its own release. None if that one can't be run."""
        if self.programs is None:
            return None
        try:
            self.programs.release_of(self.installation.settings.measure or "")
        except (MeasureError, UsageError) as error:
            log.warning("could not rehearse the projects: %s", error)
            return None
        return self.programs
