"""`rules` and `extract`."""

from argparse import Namespace
from pathlib import Path

from scrapers.errors import PageError, UsageError
from scrapers.rules import RULES
from scrapers.snapshot import Evidence
from service.answers import RulesAnswer, rules_at, rules_of
from service.answers.wording import clip, quote_naming
from service.cli.common import Points, is_saved_page, settings_for, warn
from service.cli.terminal import Part, say, table
from storage.records import dumps


def rules(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        if is_saved_page(arguments.at):
            answer = rules_of(points.saved_page(Path(arguments.at)), arguments.key)
        else:
            answer = rules_at(points.store, arguments.at, arguments.key)
    _show(answer, arguments.json, in_detail=bool(arguments.key))
    return 0


def extract(arguments: Namespace) -> int:
    """A file that can't be read still gets its line, so that lines and files stay paired."""
    points, code = Points(settings_for(arguments)), 0
    for path in arguments.files:
        try:
            _show(rules_of(points.saved_page(path)), arguments.json, in_detail=False)
        except (PageError, UsageError) as error:
            warn(str(error))
            code = max(code, 2 if isinstance(error, UsageError) else 1)
            if arguments.json and len(arguments.files) > 1:
                print(dumps({"rules": {}, "unreadable": [], "error": str(error)}))
    return code


def _show(answer: RulesAnswer, as_json: bool, *, in_detail: bool) -> None:
    if as_json:
        print(dumps(answer))
        return
    if in_detail:
        for key, found in answer.rules.items():
            say((key, "bold"), f" = {RULES[key].show(found.value)}")
            say(found.summary + (f" (first seen {found.since:%Y-%m-%d})" if found.since else ""), indent=2)
            _quote(found.evidence)
    elif answer.rules:
        rows: list[list[Part]] = [
            [(key, "bold"), RULES[key].show(found.value), (f"{found.since:%Y-%m-%d}" if found.since else "", "dim")]
            for key, found in answer.rules.items()
        ]
        headers = ("Rule", "Value", "First seen")[: 3 if answer.basis.version else 2]
        table(headers, [row[: len(headers)] for row in rows], wrapping="Value")
        say()
    for key, stale in answer.stale.items():
        last = "" if stale.last_value is None else f" Last value, now stale: {RULES[key].show(stale.last_value)}"
        say((f"{key} is unreadable.", "bold red"), last)
        _quote(stale.passages)
    if answer.undocumented:
        say(f"Undocumented: {', '.join(answer.undocumented)}")
    say((answer.basis.describe(), "dim"))


def _quote(evidence: tuple[Evidence, ...]) -> None:
    for item in evidence[:2]:
        if item.quote:
            say(f"“{clip(quote_naming(item.quote, ()), 700)}”", indent=2)
        say((f"{item.section}: {item.url}", "dim"), indent=2)
    say()
