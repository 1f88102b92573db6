"""Puts the cases of one cause into a statement. Its words claim no more than its scenarios show."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scrapers.facts import Witness
from scrapers.release.recording import Outcome, Result
from scrapers.release.scenario import NAME, Scenario
from scrapers.release.scenarios import HOOK_SCENARIOS, SCENARIOS, SESSIONS, TAG, UNCOMMITTED, WRITE
from scrapers.text.phrasing import counted, series
from storage.change_key import ChangeKey
from storage.changes import Change, Kind, Severity
from storage.diff.recorded.advice import advice_for
from storage.diff.recorded.pair import NOT_RUN, OF_MEMBERS, Pair, is_loss
from storage.grounds import INLINE_SERVER, OTHER_SERVER, OWN_SERVER, Case, Column

_FAMILIES = {
    **dict.fromkeys((Column.MODEL, Column.EFFORT, Column.THINKING, Column.CACHE), "model"),
    **dict.fromkeys((Column.SKILLS, Column.MARKS), "context"),
    **dict.fromkeys((Column.TOOLS, Column.PARAMETERS), "tools"),
    Column.CALLS: "permissions",
}
_OUTCOMES = {
    Outcome.SKIPPED: "no longer loads",
    Outcome.REFUSED: "is now refused at its launch",
    Outcome.FOREGROUND: "now runs in the foreground",
    Outcome.BACKGROUND: "now runs in the background",
    Outcome.INLINE: "now runs in the conversation that calls it",
    Outcome.UNREACHABLE: "can no longer be launched",
}
_SETTINGS = {
    Column.MODEL: "runs on {}",
    Column.EFFORT: "runs at effort {}",
    Column.THINKING: "has thinking {}",
    Column.CACHE: "has the cache lifetime {}",
    Column.SKILLS: "has {} skills preloaded",
}
_MEMBERS = {
    "Agent": "the `Agent` tool",
    "claude_md": "CLAUDE.md",
    "agents_md": "AGENTS.md",
    "git_status": "the main checkout's git status in its opening context",
    "system_prompt": "its own prompt",
    "last_twin": "its prompt from the last of them by path",
    OWN_SERVER: "the server's tools",
    INLINE_SERVER: "the server's tools",
    OTHER_SERVER: "the tools of another server, named like `NAME__more`",
}
# A call's own words are part of its recordings, and so can't be reworded. These say what is special about it.
_CALLS = {
    Case(Column.CALLS, "worktree", WRITE.does): "write a file in the main checkout, outside its own worktree",
    Case(Column.CALLS, "worktree", UNCOMMITTED.does): "see the files that are not committed in the main checkout",
    Case(Column.CALLS, "worktree", TAG.does): "run git on the main checkout, as with `git -C`",
}


def statement_of(cases: Sequence[Case], pair: Pair, release: str) -> Change:
    """Return the statement for cases that have one cause. It is named after the first."""
    first, (before, after) = cases[0], pair.values(cases[0])
    losses = [case for case in cases if is_loss(case, *pair.values(case))]
    is_of_scenarios = first.column not in {Column.AGENTS, Column.PARAMETERS}
    scenarios = _once(case.scenario for case in cases) if is_of_scenarios else ()
    change = replace(
        statement(_summary(cases, scenarios, pair), first.name, release, scenarios),
        family=_FAMILIES.get(first.column),
        severity=Severity.BREAKING if losses else Severity.NOTICE,
        takes_away=bool(losses),
        advice=_advice(losses, pair),
        cases=tuple(cases),
    )
    if first.column in {Column.TOOLS, Column.MARKS}:
        members = _once(case.member for case in cases)
        return replace(change, added=members) if after else replace(change, removed=members)
    if first.column is Column.OUTCOME:
        change = replace(change, family="frontmatter" if NOT_RUN & {before, after} else "background")
    if first.column is Column.OUTCOME or (first.column in _SETTINGS and _move_alike(cases, pair)):
        return replace(change, before=before, after=after)
    return change


def statement(summary: str, name: str, release: str, scenarios: Sequence[str]) -> Change:
    return Change(
        rule=None,
        family=None,
        kind=Kind.STATEMENT,
        severity=Severity.NOTICE,
        summary=summary[0].upper() + summary[1:],
        witness=Witness.RELEASE,
        release=release,
        key=ChangeKey.at(name, release),
        scenarios=tuple(scenarios),
    )


def outcome_words(scenario: Scenario, before: Outcome, after: Outcome) -> str:
    has_file = NAME in (scenario.agent or "")
    if before in NOT_RUN and after not in NOT_RUN:
        if before == Outcome.REFUSED:
            return "is no longer refused"
        return "now loads" if has_file and before == Outcome.SKIPPED else "can now be launched"
    if before == Outcome.INLINE and after not in NOT_RUN:
        return f"now runs in a subagent, in the {after}"
    return _OUTCOMES[Outcome.UNREACHABLE if after == Outcome.SKIPPED and not has_file else after]


def each_of(names: Sequence[str]) -> str:
    """Name each of some scenarios."""
    return "every subagent" if _are_most(names, SCENARIOS) else series([SCENARIOS[name].subject for name in names], 3)


def _summary(cases: Sequence[Case], scenarios: Sequence[str], pair: Pair) -> str:
    first, (before, after) = cases[0], pair.values(cases[0])
    if first.column in OF_MEMBERS:
        return _of_members(cases, scenarios, is_gain=after)
    subject = _subject(scenarios)
    if first.column is Column.OUTCOME:
        return f"{subject} {outcome_words(SCENARIOS[first.scenario], before, after)}"
    if first.column is Column.CALLS:
        return f"{subject} {_of_calls([case for case in cases if case.scenario == first.scenario], pair)}"
    if not _move_alike(cases, pair):
        return f"Another {first.column} is now sent for {each_of(scenarios)}"
    if first.column is Column.EFFORT and after == "none":
        return f"{subject} now gets no effort level (before: {before})"
    earlier = "no level was sent" if first.column is Column.EFFORT and before == "none" else before
    return f"{subject} now {_SETTINGS[first.column].format(after)} (before: {earlier})"


def _advice(losses: Sequence[Case], pair: Pair) -> str | None:
    """Join the advice for the first two kinds of loss, and say no sentence twice."""
    kinds = _once(advice_for(case, pair.values(case)[1]) for case in losses)[:2]
    return " ".join(_once(sentence for advice in kinds for sentence in re.split(r"(?<=\.) ", advice))) or None


def _move_alike(cases: Sequence[Case], pair: Pair) -> bool:
    return len(set(map(pair.values, cases))) == 1


def _of_members(cases: Sequence[Case], scenarios: Sequence[str], *, is_gain: bool) -> str:
    first, members = cases[0], _once(case.member for case in cases)
    if first.column is Column.AGENTS:
        agents = f"{'agent' if len(members) == 1 else 'agents'} {series([f'`{name}`' for name in members])}"
        return f"Claude Code {'now has' if is_gain else 'no longer has'} the built-in {agents}"
    now = "now" if is_gain else "no longer"
    if first.column is Column.PARAMETERS:
        launch = f"A launch {SESSIONS[first.scenario].words}".strip()
        return f"{launch} can {now} set {series([f'`{name}`' for name in members])}"
    return f"{_subject(scenarios)} {now} gets {series([_MEMBERS.get(member, member) for member in members])}"


def _of_calls(cases: Sequence[Case], pair: Pair) -> str:
    """Say how the calls of one scenario now go."""
    if cases[0].scenario in HOOK_SCENARIOS:
        return "now runs that hook" if pair.values(cases[0])[1] == Result.FAILS else "no longer runs that hook"
    by_words: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        by_words[_result_words(*pair.values(case))].append(_CALLS.get(case, case.member))
    return ", and ".join(words.format(" or ".join(calls)) for words, calls in by_words.items())


def _result_words(before: Result | None, after: Result | None) -> str:
    if after is None:
        return "is now stopped early, with work left to do"
    if after == Result.WORKS:
        return "can now {} without asking"
    if after == Result.ASKS:
        return "now asks before it may {}" if before == Result.WORKS else "can now ask to {}, which it could not do"
    return "can no longer {}"


def _subject(names: Sequence[str]) -> str:
    """Name some scenarios by what they have in common, or else by the most basic of them."""
    if _are_most(names, SCENARIOS):
        return "a subagent"
    session = SCENARIOS[names[0]].session
    in_session = [name for name, scenario in SCENARIOS.items() if scenario.session == session]
    if len(names) > 2 and SESSIONS[session].words and set(names) <= set(in_session) and _are_most(names, in_session):
        return f"a subagent {SESSIONS[session].words}"
    subject, others = SCENARIOS[names[0]].subject, len(names) - 1
    return f"{subject} (and {counted(others, 'more case')})" if others else subject


def _are_most(names: Sequence[str], among: Iterable[str]) -> bool:
    whole = [name for name in among if not SCENARIOS[name].is_brief]
    return len(set(names).intersection(whole)) > len(whole) / 2


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
