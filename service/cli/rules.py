"""`rules` and `extract`."""

from argparse import Namespace
from pathlib import Path

from scrapers.errors import PageError, UsageError
from scrapers.facts import Evidence
from scrapers.rules import RULES
from scrapers.text.phrasing import clip, counted, first_few
from service.answers.rules import MeasuredValue, RulesAnswer, RuleValue, rules_at, rules_of
from service.cli.common import Points, is_saved_page, settings_for, spelled_out, warn
from service.cli.terminal import Part, say, table
from service.text.quoting import quote_naming
from storage.records import dumps


def rules(arguments: Namespace) -> int:
    with Points(settings_for(arguments)) as points:
        if is_saved_page(arguments.at):
            answer = rules_of(points.saved_page(Path(arguments.at)), arguments.key)
        else:
            answer = rules_at(points.store, spelled_out(arguments.at), arguments.key)
    _show(answer, arguments.json, in_detail=bool(arguments.key))
    return 0


def extract(arguments: Namespace) -> int:
    """Print the rules of each file. One that can't be read gets its line too, so lines and files stay paired."""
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
    if answer.basis.warning:
        say((answer.basis.warning, "yellow"))
    if in_detail:
        for key, found in answer.rules.items():
            _show_rule(key, found)
    elif answer.rules:
        headers = ["Rule", "Value"]
        if answer.basis.release or answer.basis.version:
            headers.append("From" if answer.basis.release else "Last changed")
        rows: list[list[Part]] = [
            [(key, "bold"), _value(key, found), (f"{found.since:%Y-%m-%d}" if found.since else _sources(found), "dim")]
            for key, found in answer.rules.items()
        ]
        table(headers, [row[: len(headers)] for row in rows], wrapping={"Value"})
        say()
    for key, stale in answer.stale.items():
        last = "" if stale.last_value is None else f" Last value, now stale: {RULES[key].show(stale.last_value)}"
        say((f"{key} is unreadable.", "bold red"), last, _measured(key, stale.measured))
        _quote(stale.passages)
    for key, found in answer.partly_known.items():
        say((key, "bold"), f" = {_value(key, found)}", (f" ({found.origin})", "yellow"))
    for key, measured in answer.measured.items():
        say(
            (key, "bold"),
            f" = {RULES[key].show(measured.value)}",
            (f" (not on the page; measured in v{measured.release})", "dim"),
        )
    silent, unknown = (
        [key for key in keys if key not in answer.measured and key not in answer.partly_known]
        for keys in (answer.undocumented, answer.unknown)
    )
    if silent:
        say(f"Undocumented: {', '.join(silent)}")
    if unknown:
        say(
            f"Can't be told for {counted(len(unknown), 'rule')}: {first_few([RULES[key].title for key in unknown], 3)}."
        )
    say((answer.basis.describe(), "dim"))


def _show_rule(key: str, found: RuleValue) -> None:
    say((key, "bold"), f" = {_value(key, found)}")
    say(f"{found.summary} ({f'first seen {found.since:%Y-%m-%d}' if found.since else found.origin})", indent=2)
    for day in sorted({moment.date() for moment in found.members_since.values()}):
        names = [name for name, moment in found.members_since.items() if moment.date() == day]
        say((f"Listed since {day}: {', '.join(names)}", "dim"), indent=2)
    _quote(found.evidence)


def _sources(found: RuleValue) -> str:
    """Name the witness of a value, or `both`."""
    return "both" if found.has_page_members else found.source


def _value(key: str, found: RuleValue) -> str:
    uncertain = f" (can't be told: {', '.join(found.uncertain)})" if found.uncertain else ""
    return RULES[key].show(found.value) + uncertain + _measured(key, found.measured)


def _measured(key: str, measured: MeasuredValue | None) -> str:
    return f" (measured in v{measured.release}: {RULES[key].show(measured.value)})" if measured else ""


def _quote(evidence: tuple[Evidence, ...]) -> None:
    for item in evidence[:2]:
        if item.quote:
            say(f"“{clip(quote_naming(item.quote, ()), 700)}”", indent=2)
        say((f"{item.section}: {item.url}" if item.url else "From a recording", "dim"), indent=2)
    say()
