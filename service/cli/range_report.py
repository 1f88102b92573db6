"""The answer of `audit --at OLD..NEW`, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator

from scrapers.facts import Json
from scrapers.release_number import Release
from scrapers.text.phrasing import counted, series
from service.agents.impact import short_name
from service.agents.ranges.stretches import names_of_run
from service.agents.ranges.verdicts import RangeVerdicts, ReleaseVerdict
from service.cli.terminal import say
from storage.records import to_json

_MAX_NAMED = 3
_MAX_UNTRIED = 10


def as_json(verdicts: RangeVerdicts) -> Json:
    spans = [
        {"from": span.releases[0], "to": span.releases[-1], "verdict": span.verdict, "reasons": span.reasons}
        for span in verdicts.spans
    ]
    return {
        "summary": summary(verdicts),
        "spans": spans,
        "failures": to_json(verdicts.failures),
        "needs": verdicts.needs,
        "tried": verdicts.tried,
        "untried": to_json(verdicts.untried),
    }


def summary(verdicts: RangeVerdicts) -> str:
    """Return the answer in a sentence, such as a README would promise it."""
    clauses = [_where_it_works(verdicts), *_where_it_fails(verdicts)]
    if unknown := verdicts.releases_with(ReleaseVerdict.UNKNOWN):
        clauses.append(f"unknown on {verdicts.range.in_words(unknown)}")
    return f"{'; '.join(clauses)}."


def show_range(verdicts: RangeVerdicts, *, has_findings: bool, lists_all: bool) -> None:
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
    say((summary(verdicts), "bold green" if verdicts.works_on_all else "bold red"))
    unknown = (span for span in verdicts.spans if span.verdict is ReleaseVerdict.UNKNOWN)
    if reasons := list(dict.fromkeys(reason for span in unknown for reason in span.reasons)):
        say(f"Where it is unknown, {', or '.join(reasons)}.")
    if has_findings:
        say("That leaves out the findings that name no release: choosing another release doesn't mend those.")
    tried = f"{verdicts.tried} of {counted(verdicts.needs, 'need')} could be tried on every recorded release."
    say((f"{tried} Predicted from the recordings, without running your agents.", "dim"))


def _where_it_works(verdicts: RangeVerdicts) -> str:
    runs = verdicts.range.runs_of(verdicts.releases_with(ReleaseVerdict.WORKS))
    if not runs:
        return "Not shown to work on any release of the range"
    is_open_ended = runs[-1][-1] == verdicts.range.newest_known and len(runs[-1]) > 1
    names = [name for run in (runs[:-1] if is_open_ended else runs) for name in names_of_run(run)]
    parts = [f"on {series(names, len(names))}"] if names else []
    if is_open_ended:
        parts.append(f"from {runs[-1][0]}")
    return f"Works {', and '.join(parts)}"


def _where_it_fails(verdicts: RangeVerdicts) -> Iterator[str]:
    by_releases: dict[tuple[Release, ...], list[str]] = {}
    for failure in sorted(verdicts.failures, key=lambda failure: failure.releases):
        words = f"`{short_name(failure.path)}:{failure.line}` {failure.effect}"
        by_releases.setdefault(tuple(failure.releases), []).append(words)
    for releases, failures in by_releases.items():
        yield f"on {verdicts.range.in_words(releases)}, {series(failures, _MAX_NAMED)}"
