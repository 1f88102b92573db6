"""What `diff` has to answer: pairs of points to compare, and pins for which there is no such pair."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from scrapers.text.phrasing import counted, series
from service.agents.files.paths import shown
from service.agents.workspace import Workspace
from storage.changes import Severity
from storage.standings import Verdict


@dataclass(frozen=True)
class Question:
    """Two points to compare for some projects. `origins` say where the points come from, if not from the command."""

    old: str
    new: str
    workspaces: list[Workspace] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)

    @property
    def origin(self) -> str:
        return series(self.origins, 3)


@dataclass(frozen=True)
class PinNotice:
    """A line that installs Claude Code, and that gives no two releases to compare. `reason` goes on from its place."""

    path: str
    line: int
    verdict: Verdict
    reason: str
    remedy: str = ""

    @classmethod
    def at(cls, file: Path, line: int, verdict: Verdict, reason: str, remedy: str = "") -> PinNotice:
        return cls(shown(file), line, verdict, reason, remedy)


@dataclass
class Agenda:
    """`remarks` go into every answer. `nothing_to_judge` says why, if there is neither a question nor a notice."""

    questions: list[Question] = field(default_factory=list)
    notices: list[PinNotice] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    nothing_to_judge: str = ""
    # The source files that define agents.
    code_files: list[str] = field(default_factory=list)

    def ask(self, old: str, new: str, workspaces: list[Workspace], origin: str) -> None:
        """Add a question. Those that have the same two points become one."""
        for index, asked in enumerate(self.questions):
            if (asked.old, asked.new) == (old, new):
                others = [own for own in workspaces if not any(own is known for known in asked.workspaces)]
                origins = list(dict.fromkeys([*asked.origins, origin]))
                self.questions[index] = replace(asked, workspaces=[*asked.workspaces, *others], origins=origins)
                return
        self.questions.append(Question(old, new, workspaces, [origin]))

    def note(self, notice: PinNotice) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def remark(self, remark: str) -> None:
        if remark not in self.remarks:
            self.remarks.append(remark)

    def fails(self, minimum: Severity) -> bool:
        """Whether the notices make `--fail-on` with this severity exit 1."""
        if self.verdict is Verdict.REVIEW:
            return minimum is not Severity.BREAKING
        return self.verdict is Verdict.UNKNOWN

    @property
    def verdict(self) -> Verdict | None:
        """The worst of the notices' verdicts."""
        return min((notice.verdict for notice in self.notices), key=lambda verdict: verdict.rank, default=None)

    @property
    def reason(self) -> str:
        places = counted(sum(notice.verdict is self.verdict for notice in self.notices), "place")
        if self.verdict is Verdict.UNKNOWN:
            return f"What is installed can't be told in {places}."
        if self.verdict is Verdict.REVIEW:
            return f"{places.capitalize()} to look at, with no two releases to compare."
        if self.verdict is Verdict.CLEAR:
            return f"The release stays the same in {places}."
        return self.nothing_to_judge
