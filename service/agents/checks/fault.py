"""What a check has to say, before it gets the check's name, its file and the page's words."""

from dataclasses import dataclass

from service.agents.checks.finding import Edit, Level
from service.agents.files.definition import Definition
from service.agents.reliance import Spot

STOP_AND_REPORT = "Tell it to stop and report the open question, so that the main conversation can ask."


@dataclass(frozen=True)
class Fault:
    """One thing that a check has found."""

    line: int
    subject: str
    message: str
    # By default, the check's own.
    fix: str = ""
    rule: str | None = None
    level: Level = Level.WARNING
    excerpt: str = ""
    # The file that it is in, if that is one which the checked file includes.
    source: Definition | None = None
    # The scenario of the recording that it rests on.
    scenario: str | None = None
    edits: tuple[Edit, ...] = ()


def fault_at(spot: Spot, subject: str, message: str) -> Fault:
    """Return a fault in a prompt, whose message ends with the words of its line."""
    return Fault(spot.line, subject, f"{message}: “{spot.words}”", excerpt=spot.words, source=spot.text)
