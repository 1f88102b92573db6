"""`history`."""

import sys
from argparse import Namespace
from itertools import groupby

from scrapers.facts import Witness
from service.answers.changes import ChangesAnswer, list_changes, read_filter
from service.cli.common import installation_for
from service.cli.tabular import write_csv, write_markdown
from service.cli.terminal import level, say
from service.text.wording import counterpart_line, worded
from storage.changes import Change
from storage.history.log import Entry
from storage.records import dumps

TEXT_LIMIT = 50
_INDENT = 12


def history(arguments: Namespace) -> int:
    layout = "json" if arguments.json else arguments.format
    names = ("key", "since", "until", "severity", "kind", "search", "witness")
    wanted = read_filter(*(getattr(arguments, name) for name in names))
    with installation_for(arguments) as installation, installation.history() as store:
        answer = list_changes(store, wanted, arguments.limit or (TEXT_LIMIT if layout == "text" else None))
    if layout == "json":
        print(dumps(answer))
    elif layout == "text":
        _show_history(answer, in_detail=bool(arguments.key or arguments.search))
        if wanted.since or wanted.until:
            for gap in answer.gaps:
                say((f"The page was not read from {gap.start:%Y-%m-%d} to {gap.end:%Y-%m-%d}.", "yellow"))
    else:
        (write_csv if layout == "csv" else write_markdown)(answer, sys.stdout)
    return 0


def _show_history(answer: ChangesAnswer, *, in_detail: bool) -> None:
    for (when, what), entries in groupby(answer.changes, _heading):
        say((when, "bold"), (f"  {what}", "dim"))
        for entry in entries:
            show_change(entry, in_detail=in_detail)
            for other in entry.same_as:
                say((counterpart_line(other), "dim"), indent=_INDENT)
        say()
    if not answer.changes:
        say("No changes match.")
    if answer.less_severe:
        say(f"{answer.less_severe} more match at a lower severity; leave out --severity to see them.")
    if answer.next_offset:
        say(f"These are the newest {len(answer.changes)}; use --limit, --until or --severity for others.")
    say((f"Dates are in UTC: when a release was published, or the page first seen. {answer.basis.describe()}", "dim"))


def _heading(entry: Entry) -> tuple[str, str]:
    when = f"{entry.seen_at:%Y-%m-%d %H:%M}"
    if entry.witness is not Witness.PAGE:
        return when, worded(entry).source
    return f"{entry.not_before:%Y-%m-%d} to {when}" if entry.not_before else when, f"the page, id {entry.version_id}"


def show_change(change: Change, *, in_detail: bool) -> None:
    words, is_dated = worded(change), change.witness is Witness.PAGE and change.release
    headline = words.headline if in_detail else change.summary
    say(
        level(change.severity, 10), headline, (f" (Claude Code v{change.release})" if is_dated else "", "dim"), indent=2
    )
    measured = words.beside[-1] if change.measured else ""
    details = [*words.lines(), words.url] if in_detail else [words.values, measured]
    for detail in filter(None, details):
        say((detail, "dim"), indent=_INDENT)
