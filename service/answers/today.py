"""What matters today, for someone who has just arrived."""

from dataclasses import dataclass

from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.rules.advice import advice_on
from scrapers.rules.rule import members
from service.answers.comparison import ReleaseSummary, compare_points, summaries
from service.answers.drift import Disagreement, agreed_rules, disagreements
from service.answers.last_breaking import LastBreaking, last_breaking
from service.answers.verdict import DiffAnswer, judged
from storage.history.known_releases import known_releases
from storage.history.versions import History
from storage.views.by_date import view_at
from storage.views.project_rules import rulings, view_to_judge
from storage.views.view import View

# The rules that people most often build on without knowing them. Their values are read like any other's.
_BITING = ("tools.removed", "background.can_wait", "nesting.max_depth")


@dataclass(frozen=True)
class Bite:
    """A rule that people trip over, with what to do."""

    rule: str
    statement: str
    advice: str


@dataclass(frozen=True)
class Today:
    """What the front page leads with."""

    newest: ReleaseSummary | None
    last_breaking: LastBreaking | None
    bites: list[Bite]
    # The newest recording; where the page contradicts it; and on how many rules the two agree.
    recorded: str | None
    wrong: list[Disagreement]
    agreed: int
    # From the visitor's release to the newest.
    upgrade: DiffAnswer | None


def today(store: History, point: str) -> Today:
    newest = next(iter(summaries(store, known_releases(store)[:1])), None)
    own, recorded = Release.parse(point), store.releases.newest()
    is_behind = own and newest and own < newest.release
    latest = view_at(store) if store.latest() else None
    decided = rulings(store, latest) if latest else {}
    wrong = disagreements(latest, decided) if latest else []
    return Today(
        newest,
        last_breaking(store),
        _bites(view_to_judge(store, point)),
        recorded.release if recorded and latest else None,
        [found for found in wrong if found.documented is not None],
        len(agreed_rules(decided)),
        judged(compare_points(store, point, "latest")) if is_behind else None,
    )


def advice_at(store: History, point: str, key: str) -> str:
    """Return what to do about a rule, as far as that can be done at the point."""
    view = view_to_judge(store, point)
    return advice_on(RULES[key].advice_at(view.snapshot.value(key)), view.snapshot, view.nearest)


def _bites(view: View) -> list[Bite]:
    rules, bites = view.snapshot, []
    for rule in (RULES[key] for key in _BITING if key in rules.rules):
        value = rules.rules[rule.key].value
        if named := [name for name in members(value) if name in rule.member_advice]:
            bites += [Bite(rule.key, rule.state([name]), rule.member_advice[name]) for name in named]
        elif value is not True:
            bites.append(Bite(rule.key, rule.state(value), advice_on(rule.advice_at(value), rules, view.nearest)))
    return bites
