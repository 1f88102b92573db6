"""The answer of `audit --at OLD..NEW`, for people and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from scrapers.facts import Json
from scrapers.release_number import Release
from scrapers.text.phrasing import counted, series
from service.agents.finding import Finding, Level
from service.agents.impact import short_name
from service.agents.ranges.verdicts import RangeVerdicts, ReleaseVerdict
from service.cli.terminal import say
from storage.records import to_json

_MAX_NAMED = 3
_MAX_UNTRIED = 10


def as_json(verdicts: RangeVerdicts, findings: Sequence[Finding]) -> Json:
    spans = [
        {"from": span.releases[0], "to": span.releases[-1], "verdict": span.verdict, "reasons": span.reasons}
        for span in verdicts.spans
    ]
    return {
        "summary": summary(verdicts, findings),
        "spans": spans,
        "failures": to_json(verdicts.failures),
        "needs": verdicts.needs,
        "tried": verdicts.tried,
        "untried": to_json(verdicts.untried),
    }


def summary(verdicts: RangeVerdicts, findings: Sequence[Finding]) -> str:
    """Return the answer in a sentence, such as a README would promise it. `findings` are the usual audit's."""
    faults = sum(finding.level is not Level.NOTE for finding in findings)
    subject = f"Apart from {counted(faults, 'finding')}, it" if faults else "It"
    clauses = [f"{subject} {_where_it_works(verdicts)}", *_where_it_fails(verdicts)]
    if unknown := verdicts.releases_with(ReleaseVerdict.UNKNOWN):
        clauses.append(f"unknown on {verdicts.range.in_words(unknown)}")
    return f"{'; '.join(clauses)}."


def show_range(verdicts: RangeVerdicts, findings: Sequence[Finding], *, lists_all: bool) -> None:
    """Print what was not tried, and then the answer, which is last so that it stays on the screen."""
    say()
    untried = verdicts.untried if lists_all else verdicts.untried[:_MAX_UNTRIED]
    if untried:
        say(("Not tried", "bold"))
        for need in untried:
            say(f"{need.path}:{need.line}: {need.reason}", indent=2)
        if more := len(verdicts.untried) - len(untried):
            say(f"And {more} more (--notes lists them).", indent=2)
        say()
    say((summary(verdicts, findings), "bold green" if verdicts.works_on_all else "bold red"))
    unknown = (span for span in verdicts.spans if span.verdict is ReleaseVerdict.UNKNOWN)
    if reasons := list(dict.fromkeys(reason for span in unknown for reason in span.reasons)):
        say(f"Where it is unknown, {', or '.join(reasons)}.")
    tried = f"{verdicts.tried} of {counted(verdicts.needs, 'need')} could be tried on every recorded release."
    say((f"{tried} Predicted from the recordings, without running your agents.", "dim"))


def _where_it_works(verdicts: RangeVerdicts) -> str:
    working = verdicts.releases_with(ReleaseVerdict.WORKS)
    if not working:
        return "is not shown to work on any release of the range"
    last_run = verdicts.range.runs_of(working)[-1]
    is_open_ended = len(last_run) > 1 and last_run[-1] == verdicts.range.releases[-1] == verdicts.range.newest_known
    if not is_open_ended:
        return f"works on {verdicts.range.in_words(working)}"
    if earlier := working[: -len(last_run)]:
        return f"works on {verdicts.range.in_words(earlier)}, and from {last_run[0]}"
    return f"works from {last_run[0]}"


def _where_it_fails(verdicts: RangeVerdicts) -> Iterator[str]:
    """Yield a clause for each set of releases on which some lines fail. The report above has every one."""
    namesakes = Counter(map(short_name, {failure.path for failure in verdicts.failures}))
    releases_of: dict[str, set[Release]] = {}
    for failure in verdicts.failures:
        name = short_name(failure.path) if namesakes[short_name(failure.path)] == 1 else failure.path
        releases_of.setdefault(f"`{name}:{failure.line}` {failure.effect}", set()).update(failure.releases)
    by_releases: dict[tuple[Release, ...], list[str]] = {}
    for words, releases in releases_of.items():
        by_releases.setdefault(tuple(sorted(releases)), []).append(words)
    # The newest releases are those that people run.
    newest_first = sorted(by_releases, key=max, reverse=True)
    for some in sorted(newest_first[:_MAX_NAMED]):
        yield f"on {verdicts.range.in_words(some)}, {series(by_releases[some], _MAX_NAMED)}"
    if others := newest_first[_MAX_NAMED:]:
        where = verdicts.range.in_words({release for some in others for release in some})
        yield f"on {where}, more lines fail"
