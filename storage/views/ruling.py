"""The one place that decides between the page and a recording."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from scrapers.facts import UNLIMITED, Fact, Value, Witness, bound_in
from scrapers.release.measurement import Measurement
from scrapers.rules import RULES
from scrapers.rules.rule import members, within

# The page tells apart two things that look the same to a mock, which never decides to launch in the background.
_LOOKS_LIKE: dict[tuple[str, object], Value] = {("background.default", "claude_decides"): "foreground"}


@dataclass(frozen=True)
class Ruling:
    """A rule's value, and whose it is. Both are None if neither witness has one."""

    fact: Fact | None
    source: Witness | None
    # Whether the two agree. None if one is silent, nothing that the page names was tried, or the page is the newer.
    agree: bool | None = None
    # For a set: the members on which they disagree, and whether the page has added others that were not tried.
    disputed: tuple[str, ...] = ()
    has_untried: bool = False


def decide(
    key: str,
    documented: Fact | Value | None,
    measurement: Measurement | None,
    *,
    documented_since: datetime | None = None,
    about: Collection[str] | None = None,
) -> Ruling:
    """Decide a rule's value. The recording wins, on what it tried, unless the page has changed since its release.

    Without `documented_since`, the page is taken to speak of that very release. `about` narrows a set to some members.
    """
    page = documented if documented is None or isinstance(documented, Fact) else Fact(documented, ())
    recorded = measurement.rules.get(key) if measurement else None
    if measurement is None or recorded is None:
        return Ruling(page, Witness.PAGE if page else None)
    if page is None:
        return Ruling(recorded, Witness.RELEASE)
    if documented_since and measurement.date and documented_since > measurement.date:
        return Ruling(page, Witness.PAGE)

    tried = recorded.tried
    if tried is not None and about is not None:
        tried = [name for name in tried if name in about]
    disputed = tuple(name for name in tried or () if within(page.value, [name]) != within(recorded.value, [name]))
    fact = _overlaid(page, recorded, spoken_for(key, measurement))
    agree = None if tried == [] else _are_alike(key, within(page.value, tried), within(recorded.value, tried))
    return Ruling(fact, Witness.RELEASE, agree, disputed, fact.value != recorded.value)


def spoken_for(key: str, measurement: Measurement) -> list[str] | None:
    """Return the members that were tried, for this rule or for the milder one that takes some over from it."""
    facts = measurement.rules
    if key not in facts or (tried := facts[key].tried) is None:
        return None
    milder = (facts[rule.key] for rule in RULES.values() if rule.milder_than == key and rule.key in facts)
    return [*tried, *(name for fact in milder for name in fact.tried or ())]


def _are_alike(key: str, documented: Value, recorded: Value) -> bool:
    if documented == recorded:
        return True
    if (bound := bound_in(recorded)) is not None:
        return documented == UNLIMITED or (isinstance(documented, int) and documented > bound)
    return isinstance(documented, str) and _LOOKS_LIKE.get((key, documented)) == recorded


def _overlaid(page: Fact, recorded: Fact, tried: list[str] | None) -> Fact:
    """Return the recorded fact, with the page's word on the members of a set that were not tried."""
    named, evidence = set(members(page.value)), recorded.evidence + page.evidence
    untried = set() if tried is None else named - set(tried)
    if not untried:
        is_borne_out = page.value == recorded.value or named.intersection(members(recorded.value))
        return replace(recorded, evidence=evidence) if is_borne_out else recorded
    if isinstance(recorded.value, dict) and isinstance(rest := within(page.value, untried), dict):
        return Fact(dict(sorted((rest | recorded.value).items())), evidence)
    return Fact(sorted({*untried, *members(recorded.value)}), evidence)
