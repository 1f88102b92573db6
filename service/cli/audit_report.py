"""An audit's findings, for people."""

from collections import Counter
from collections.abc import Sequence

from scrapers.text.phrasing import counted, first_few, series
from service.agents.audit import Report
from service.agents.finding import Finding, Level
from service.cli.terminal import level, say

MAX_PLACES = 10


def show_findings(findings: Sequence[Finding]) -> None:
    """Print the findings, errors first. Those with one fix give it once, and those with one message give that once."""
    groups: dict[tuple[object, ...], dict[str, list[Finding]]] = {}
    for found in sorted(findings, key=lambda finding: list(Level).index(finding.level)):
        by_message = groups.setdefault((found.level, found.fix, found.url, _what_fix_does(found)), {})
        by_message.setdefault(found.message, []).append(found)
    for by_message in groups.values():
        for first, *others in by_message.values():
            say((f"{first.path}:{first.line}: ", "bold"), level(first.level), f" [{first.check}] {first.message}")
            if others:
                places = first_few([f"{other.path}:{other.line}" for other in others], MAX_PLACES)
                say(f"Also at {places}", " (--json has all)" if others[MAX_PLACES:] else "", indent=4)
        say(f"Fix: {first.fix}", (_what_fix_does(first), "green"), indent=4)
        if first.url:
            say((f"Rule {first.rule}: {first.url}", "dim"), indent=4)
        if first.quote:
            say((f"“{first.quote}”", "dim"), indent=4)
        say()


def _what_fix_does(finding: Finding) -> str:
    if not finding.edits:
        return ""
    return f" With `ruledrift audit --fix`, {series([edit.in_words for edit in finding.edits])}."


def show_totals(report: Report, *, has_listed_notes: bool) -> None:
    counts = Counter(finding.level for finding in report.findings)
    found = ", ".join(counted(counts[name], name) for name in Level if counts[name]) or "no findings"
    if counts[Level.NOTE] and not has_listed_notes:
        found += " (--notes lists them)"
    if report.suppressed:
        found += f" ({report.suppressed} suppressed)"
    if report.in_baseline:
        found += f" ({report.in_baseline} in the baseline)"
    if report.files:
        say((f"{counted(report.files, 'file')} checked: {found}.", "bold"))
    elif not report.not_checked:
        say(("No agent definitions were found. Name a file, a folder or a repository.", "bold"))
    if report.not_checked:
        say(
            (
                f"Not checked: the agents that are defined in code, in {first_few(report.not_checked, MAX_PLACES)}.",
                "yellow",
            )
        )
    for check, why in report.skipped.items():
        say(f"Skipped {check}: {why}.")
    for note in report.notes:
        say((note, "yellow"))
    if report.settings_files:
        say((f"Settings: {first_few(report.settings_files, MAX_PLACES)}.", "dim"))
    if report.basis.warning and not report.basis.release:
        say((report.basis.warning, "yellow"))
    say((report.basis.describe(), "dim"))
