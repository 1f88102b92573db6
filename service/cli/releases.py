"""`measure` and `drift`."""

from argparse import Namespace

from scrapers.facts import Json
from scrapers.release.measurement import Measurement, partial_error
from scrapers.rules import RULES
from service.answers import drift as drifts
from service.cli.common import installation_for, program_for, warn
from service.cli.terminal import Part, say, table
from storage.history.upkeep import save_recording
from storage.records import dumps


def measure(arguments: Namespace) -> int:
    with installation_for(arguments) as installation:
        program = program_for(arguments.program, installation.settings, arguments)
        with program.fetched() as path:
            found = program.record(path)
        with installation.history() as store:
            lost = store.releases.lost_by(found)
        with installation.writing() as store:
            save_recording(store, found)
    warn(str(program.sandbox))
    if arguments.json:
        print(
            dumps(
                _as_json(found)
                | {"sandboxed": bool(program.sandbox), "confined": program.sandbox.confined, "lost": lost}
            )
        )
    else:
        _show_measurement(found)
    if lost:
        raise partial_error(found, lost)
    return 0


def _as_json(found: Measurement) -> Json:
    own = ("release", "published_at", "follows", "unmeasured", "varies", "offered_tools", "sandbox", "host")
    return {name: getattr(found, name) for name in own} | {
        "rules": {key: {"value": f.value, "evidence": f.evidence, "since": f.since} for key, f in found.rules.items()},
        "tried": {key: fact.tried for key, fact in found.rules.items() if fact.tried is not None},
        "scenarios": len(found.recording.cells.get("declared", ())) if found.recording else 0,
    }


def _show_measurement(found: Measurement) -> None:
    published = f", published {found.published_at:%Y-%m-%d}" if found.published_at else ""
    say((f"Claude Code v{found.release}{published}", "bold"))
    for key, reading in found.rules.items():
        say((key, "bold"), f" = {RULES[key].show(reading.value)}")
        say((f"{reading.evidence[0].quote}{_varies(found.varies.get(key))}", "dim"), indent=2)
    for key, reason in found.unmeasured.items():
        say((key, "bold"), f" is unmeasured: {reason}")
    say()
    say(f"Offered to the main conversation: {', '.join(found.offered_tools)}. A recording speaks of no other tool.")


def drift(arguments: Namespace) -> int:
    with installation_for(arguments) as installation, installation.history() as store:
        answer = drifts.drift(store)
    if arguments.json:
        print(dumps(answer))
        return 0
    if answer.release is None or answer.basis.version is None:
        say("Nothing can be compared yet: this needs both `ruledrift measure` and `ruledrift check`.")
        return 0
    say(
        (
            f"The page and v{answer.release} agree on {len(answer.agreed)} measured rules, and differ on "
            f"{len(answer.disagreements)}.",
            "bold",
        )
    )
    for found in answer.disagreements:
        stated = "can't be read" if found.unreadable else "is silent"
        lacking = f"the page {stated}, and the program has {RULES[found.rule].show(found.measured)}"
        say((found.rule, "bold"), f": {found.summary or lacking}", indent=2)
        say((found.seen + _varies(found.varies), "dim"), indent=4)
    if answer.page_is_newer:
        say(f"The page has changed since, so it can't be compared on {', '.join(answer.page_is_newer)}.")
    say()
    rows: list[list[Part]] = [
        [
            f"{'' if lag.exact else '≤ '}v{lag.release}",
            f"{lag.published_at:%Y-%m-%d}" if lag.published_at else "",
            lag.summary,
            lag.lateness,
        ]
        for lag in answer.changes
    ]
    table(("Release", "Published", "Change", "The page"), rows, wrapping={"Change"})
    say()
    say((f"≤ means at or before. {answer.basis.freshness}", "dim"))
    return 0


def _varies(on: str | None) -> str:
    return f" It depends on {on}." if on else ""
