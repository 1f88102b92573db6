"""What a run of steps comes to: each of their changes that lasts, and each break that came and went."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from scrapers.facts import Value
from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from scrapers.rules.rule import within
from storage.change_key import ChangeKey
from storage.changes import Change, Severity, most_severe_first
from storage.diff.recorded.pair import is_loss, value_in
from storage.diff.rules import rule_change
from storage.diff.steps import Step
from storage.grounds import Case


class _Move(NamedTuple):
    """What one step does to a rule."""

    step: Step
    change: Change

    def values(self, member: str) -> tuple[Value, Value]:
        """Return the value before and after: of one member, or with "" of the whole rule."""
        before, after, names = self.change.before, self.change.after, [member] if member else None
        assert before is not None and after is not None
        return within(before, names), within(after, names)


def lasting_changes(steps: Sequence[Step]) -> list[Change]:
    """Return the changes of the steps that no later one undoes, most severe first.

    A rule changes once, from end to end, under the key of each release that moved it. A statement is one release's.
    """
    if len(steps) < 2:
        return [change for step in steps for change in step.changes]
    ends = steps[0].start, steps[-1].end
    changes = [change for key in RULES for change in _of_rule(key, _moves_of(key, steps))]
    moved_before: set[Case] = set()
    for step in steps:
        for statement in step.statements:
            if cases := [case for case in statement.cases if _lasts(case, step, *ends, moved_before)]:
                changes.append(step.of_cases(statement, cases))
            moved_before.update(statement.cases)
        changes += step.texts(ends)
    return most_severe_first(changes)


def passing_breaks(steps: Sequence[Step]) -> list[Change]:
    """Return the breaking changes that a later step takes back or eases, each with the release that does."""
    return [change for index, step in enumerate(steps) for change in _taken_back(step, steps[index + 1 :])]


def is_taken_back(key: str, step: Step, later: Sequence[Step]) -> bool:
    """Whether the later steps leave nothing of what the step's change with this key breaks."""
    change = next(change for change in step.changes if change.key == key)
    if change.rule:
        move, moves = _Move(step, change), _moves_of(change.rule, later)
        return all(_end_of_member(move, member, moves) for member in _breaking_members(move))
    return all(_end_of_case(case, step, later) for case in _losses(change, step))


def _moves_of(key: str, steps: Sequence[Step]) -> list[_Move]:
    return [_Move(step, change) for step in steps for change in step.rule_changes if change.rule == key]


def _of_rule(key: str, moves: list[_Move]) -> Iterator[Change]:
    """Yield a rule's change from before its first move to after its last, and the moves that this can't show."""
    if not moves:
        return
    lasting = {member: _since_last_return(member, moves) for move in moves for member in move.change.members or [""]}
    # The moves show that releases changed the value, so its two ends may well be from different hosts.
    end = moves[-1].step.end
    end = replace(end, rules=end.rules | {key: replace(end.rules[key], hosts=())})
    whole = rule_change(RULES[key], moves[0].step.start, end)
    shown = (whole.members or ("",)) if whole else ()
    own = [move.change for move in moves if any(move.step is it.step for name in shown for it in lasting.get(name, ()))]
    if whole:
        yield _made_by(whole, own or [move.change for move in moves])
    for move in moves:
        # A member that was not tried at both ends, such as a tool that is newer than the first release.
        left = [name for name, its in lasting.items() if name not in shown and any(move.step is it.step for it in its)]
        if left:
            yield move.step.of_members(move.change, left)


def _since_last_return(member: str, moves: list[_Move]) -> list[_Move]:
    """Return the moves of a member since it last had the value that it began with."""
    own = [move for move in moves if not member or member in move.change.members]
    lasting: list[_Move] = []
    for move in own:
        lasting = [] if move.values(member)[1] == own[0].values(member)[0] else [*lasting, move]
    return lasting


def _made_by(change: Change, moves: list[Change]) -> Change:
    """Return the change with the releases that made it."""
    moves = sorted(moves, key=lambda move: move.release or "")
    return replace(
        change,
        key=ChangeKey.at(change.rule or "", *(move.release or "" for move in moves)),
        release=moves[-1].release,
        claude_code_version=moves[-1].claude_code_version,
        between={release: earlier for move in moves for release, earlier in move.between.items()},
    )


def _lasts(case: Case, step: Step, first: Measurement, last: Measurement, moved_before: set[Case]) -> bool:
    """Whether no later step undoes this one's move of the case, and it doesn't only undo an earlier statement's."""
    before, after = step.pair.values(case)
    at_first = value_in(first.last_known or step.pair.old, case)
    at_last = value_in(last.last_known or step.pair.new, case)
    is_mended = is_loss(case, before, after) and not is_loss(case, before, at_last)
    is_back_at_the_start = case in moved_before and at_last == at_first
    return at_last != before and not (is_mended or is_back_at_the_start)


def _taken_back(step: Step, later: Sequence[Step]) -> Iterator[Change]:
    """Yield the parts of a step's breaking changes that the later steps end."""
    for change in (*step.rule_changes, *step.statements):
        if change.severity is not Severity.BREAKING:
            continue
        members: dict[str | None, list[str]] = defaultdict(list)
        cases: dict[str | None, list[Case]] = defaultdict(list)
        if change.rule:
            move, moves = _Move(step, change), _moves_of(change.rule, later)
            for member in _breaking_members(move):
                members[_end_of_member(move, member, moves)].append(member)
        for case in _losses(change, step):
            cases[_end_of_case(case, step, later)].append(case)
        yield from (replace(step.of_members(change, own), ended_in=end) for end, own in members.items() if end)
        yield from (replace(step.of_cases(change, own), ended_in=end) for end, own in cases.items() if end)


def _breaking_members(move: _Move) -> list[str]:
    """Return the members whose move breaks something, or "" for a rule that breaks as a whole."""
    breaks = RULES[move.change.rule or ""].breaks
    return [member for member in move.change.members if breaks(*move.values(member))] or [""]


def _end_of_member(move: _Move, member: str, later: list[_Move]) -> str | None:
    """Return the release since which the member is as before the move, or is better off than after it."""
    breaks, (before, after), end = RULES[move.change.rule or ""].breaks, move.values(member), None
    for other in later:
        if not member or member in other.change.members:
            now = other.values(member)[1]
            is_over = now == before or (now != after and not breaks(after, now))
            end = (end or other.change.release) if is_over else None
    return end


def _losses(statement: Change, step: Step) -> list[Case]:
    return [case for case in statement.cases if is_loss(case, *step.pair.values(case))]


def _end_of_case(case: Case, step: Step, later: Sequence[Step]) -> str | None:
    """Return the release since which a case that the step lost works again."""
    before, end = step.pair.values(case)[0], None
    for other in reversed(later):
        if is_loss(case, before, value_in(other.end.last_known or step.pair.new, case)):
            break
        end = other.new.release
    return end
