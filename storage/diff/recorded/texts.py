"""The lines of text that differ between two recordings: what a subagent is told, and what comes back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from scrapers.release.measurement import Measurement
from scrapers.release.recording import Recording, main_of
from scrapers.release.scenarios import SESSIONS
from scrapers.text.phrasing import counted, series
from storage.changes import Change, Severity
from storage.diff.recorded.pair import Pair
from storage.diff.recorded.wording import each_of, statement

MAX_QUOTE = 2000

_MAINS = [main_of(session) for session in SESSIONS]


def text_statements(
    old: Measurement, new: Measurement, ends: tuple[Measurement, Measurement] | None = None
) -> list[Change]:
    """Return the changes of text. Where this is one step on the way between `ends`, what another undoes is none."""
    pair = Pair.of(old, new)
    if pair is None:
        return []
    first, last = (side.last_known for side in ends or (old, new))
    return list(_Texts(pair, first or pair.old, last or pair.new, new.release).statements())


@dataclass
class _Lines:
    """Lines of text that went and came, by digest, and the scenarios or tools that show it."""

    went: set[str] = field(default_factory=set)
    came: set[str] = field(default_factory=set)
    where: list[str] = field(default_factory=list)

    def add(self, where: str, went: set[str], came: set[str]) -> None:
        self.went |= went
        self.came |= came
        if (went or came) and where not in self.where:
            self.where.append(where)


@dataclass(frozen=True)
class _Texts:
    pair: Pair
    first: Recording
    last: Recording
    release: str

    def statements(self) -> Iterator[Change]:
        yield from self._tool_texts()
        yield from self._instructions()
        for aspect, name, words in (
            ("errors", "text.errors", "The error of a call changed for {}"),
            ("returned", "text.results", "The result changed for {}"),
        ):
            lines = self._lines(aspect, [own for own in self.pair.alike if own not in self._acts_differently])
            if lines.where:
                yield self._quoting(name, words.format(each_of(lines.where)), lines)

    @cached_property
    def _acts_differently(self) -> set[str]:
        changed = {name for aspect in ("calls", "model", "marks", "skills") for name in self.pair.unlike(aspect)}
        return changed | {name for name, before, after in self.pair.differing("tools") if before.keys() != after.keys()}

    def _tool_texts(self) -> Iterator[Change]:
        pair, reworded = self.pair, _Lines()
        for name, before, after in pair.differing("tools", [*pair.alike, *_MAINS]):
            if pair.old.get("model", name) != pair.new.get("model", name):
                # Another model gets other descriptions.
                continue
            for tool in after:
                if before.get(tool) and after[tool] and before[tool] != after[tool]:
                    ends = ((side.get("tools", name) or {}).get(tool) or {} for side in (self.first, self.last))
                    reworded.add(tool, *_went_and_came(*map(_lines_of_tool, (before[tool], after[tool], *ends))))
        if reworded.where:
            words = f"The description of {series(sorted(reworded.where))} changed"
            yield replace(self._quoting("text.tools", words, reworded), family="tools", scenarios=())

    def _instructions(self) -> Iterator[Change]:
        sides, lines = (self.pair.old, self.pair.new), self._lines("instructions", self.pair.alike)
        mains = (side.get("instructions", main) or () for side in sides for main in _MAINS)
        shared = {line for main in mains for line in main}
        own, common = _Lines(), _Lines()
        for name in lines.where:
            before, after = (set(side.get("instructions", name)) for side in sides)
            went, came = (before - after) & lines.went, (after - before) & lines.came
            own.add(name, went - shared, came - shared)
            common.add(name, went & shared, came & shared)
        if own.where:
            change = self._quoting("text.instructions", f"The instructions changed for {each_of(own.where)}", own)
            # The bundle has no text, and a change that can't be read can't be reviewed.
            yield replace(change, severity=Severity.NOTICE) if change.before or change.after else change
        if common.where:
            yield self._quoting("text.shared", "Text that subagents share with the main conversation changed", common)

    def _lines(self, aspect: str, names: Sequence[str]) -> _Lines:
        """Collect the lines that went and came. Text that an agent gets for having changed otherwise is no news."""
        lines = _Lines()
        old, new = (side.cells.get(aspect, {}).values() for side in (self.pair.old, self.pair.new))
        anywhere: list[set[str]] = []
        for name, before, after in self.pair.differing(aspect, names):
            ends = (set(side.get(aspect, name) or ()) for side in (self.first, self.last))
            went, came = _went_and_came(set(before), set(after), *ends)
            if name in self._acts_differently:
                anywhere = anywhere or [set().union(*old), set().union(*new)]
                went, came = went - anywhere[1], came - anywhere[0]
            lines.add(name, went, came)
        return lines

    def _quoting(self, name: str, what: str, lines: _Lines) -> Change:
        counts = [
            f"{counted(len(own), 'line')} {word}" for own, word in ((lines.came, "new"), (lines.went, "gone")) if own
        ]
        change = statement(f"{what}: {', '.join(counts)}", name, self.release, lines.where)
        before, after = self._text_of(lines.went), self._text_of(lines.came)
        return replace(change, family="context", severity=Severity.INFO, before=before, after=after)

    def _text_of(self, digests: set[str]) -> str | None:
        texts = (self.first.texts.get(digest) or self.last.texts.get(digest) for digest in digests)
        return " ".join(sorted(filter(None, texts)))[:MAX_QUOTE] or None


def _went_and_came(old: set[str], new: set[str], first: set[str], last: set[str]) -> tuple[set[str], set[str]]:
    """Return what went and came in one step, unless another step between `first` and `last` undoes that."""
    return (old - new - last) & first, (new - old - first) & last


def _lines_of_tool(tool: dict[str, Any]) -> set[str]:
    return {*tool.get("description", ()), *tool.get("parameters", {}).values()}
