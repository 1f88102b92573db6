"""A file needs its subagents to run where it asks and within the limits, and their results to reach it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapers.facts import UNLIMITED
from scrapers.release.scenarios import MAX_LAYERS
from service.agents.files.inventory import GENERAL_PURPOSE
from service.agents.files.project import boolean_in
from service.agents.hit import Hit
from service.agents.needs.need import Need, grounds_of
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import FOREGROUND, Profile
from service.agents.terms import Aspect
from storage.grounds import Case, Column, Grounds, RulePart

DEPTH = "nesting.max_depth"
# The limits on how many subagents are started, each with when.
FAN_OUT_LIMITS = {"limits.concurrent": "at once", "limits.per_session": "in a session"}
_RESULT_COMES_LATER = (
    "Leave these files as they are. If a prompt of yours delegates to one and uses the result at once, tell it to go "
    "on only when the result has arrived, which is now in a later turn."
)
_TO_KEEP_WAITING = "Or set `CLAUDE_CODE_FORK_SUBAGENT` to `0` under `env` in the settings."
_OF_WAITING: Grounds = frozenset({RulePart("background.can_wait"), Case(Column.OUTCOME, "foreground")})


@dataclass(frozen=True)
class CallerWaits(Need):
    """The caller of a forked skill gets its result in the same turn, and goes on with it."""

    kind = Aspect.PLACE

    @property
    def subject(self) -> str:
        return "its caller to wait for it"

    @property
    def as_unmet(self) -> str:
        return "is not waited for by its caller"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return profile.place.can_wait, profile.place.in_words

    def loss(self, before: Profile, after: Profile) -> Hit:
        hit = move_of_place(self.line, before, after, is_forked=True)
        assert hit is not None
        return replace(hit, breaks=True, advice=self.remedy(after))

    def remedy(self, profile: Profile) -> str:
        return "Add `background: false`, so that its caller gets the result in the same turn."


@dataclass(frozen=True)
class Foreground(Need):
    """It can wait for an agent that it launches, and so has the result in the same turn."""

    kind = Aspect.PLACE
    is_of_a_launch = True

    agent: str

    @property
    def subject(self) -> str:
        return "a subagent in the foreground"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        can_wait = profile.launching.agent(self.agent).place.can_wait
        if not profile.is_main and profile.launching.can_wait is not None:
            # A subagent's own launches may go otherwise than the main conversation's.
            can_wait = profile.launching.can_wait
        reasons = {True: "It can wait for the subagent", False: "It can't wait: the result comes in a later turn"}
        return can_wait, "Nothing shows whether it can wait" if can_wait is None else reasons[can_wait]

    def doubt(self, profile: Profile) -> str | None:
        return super().doubt(profile.launching.agent(self.agent))

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect = "asks for a subagent in the foreground, and can no longer wait for it"
        return Hit(self.line, effect, self.remedy(after), breaks=True, grounds=_OF_WAITING)

    def remedy(self, profile: Profile) -> str:
        rewrite = "Don't ask for the foreground, and have it go on once the result has come, in a later turn."
        if profile.is_in_plugin:
            return rewrite
        return f"{rewrite} {_TO_KEEP_WAITING}"


@dataclass(frozen=True)
class ResultArrives(Need):
    """What it launches reports back to it: in the same turn, or in a later one."""

    kind = Aspect.PLACE
    is_of_a_launch = True

    # Whether it asks for the background, so that waiting is no way out.
    is_in_background: bool = False

    @property
    def subject(self) -> str:
        return "the result of a subagent in the background" if self.is_in_background else "its subagent's result"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        launching = profile.launching
        if launching.hears_later:
            return True, "The result reaches it, in a later turn if the subagent runs in the background"
        if launching.can_wait and not self.is_in_background:
            return True, "The result reaches it if it launches the subagent in the foreground"
        if launching.hears_later is False and (self.is_in_background or launching.can_wait is False):
            return False, "The result of a subagent in the background never reaches it"
        return None, "Nothing shows whether the result reaches it" + (
            "" if profile.rehearsed else "; `--measure` can tell"
        )

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        if hit := super().hit(before, after):
            return hit
        if before.launching.hears_later and after.launching.hears_later is False:
            effect = "now gets a subagent's result only if it launches that in the foreground"
            return Hit(self.line, effect, self.remedy(after))
        return None

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect = "no longer gets the result of the subagent that it launches"
        grounds = _OF_WAITING | {RulePart("background.results")}
        return Hit(self.line, effect, self.remedy(after), breaks=True, grounds=grounds)

    def remedy(self, profile: Profile) -> str:
        return "Launch the subagent in the foreground, or from the main conversation."


@dataclass(frozen=True)
class WithinLimit(Need):
    """It may start this many subagents, or nest this deep. `rule` is the limit's."""

    kind = Aspect.PLACE
    is_of_a_launch = True

    rule: str
    count: int

    @property
    def subject(self) -> str:
        if self.rule == DEPTH:
            return f"to nest {self.count} layers deep"
        return f"{self.count} subagents {FAN_OUT_LIMITS[self.rule]}"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        limit = profile.launching.limits.get(self.rule)
        if isinstance(limit, int):
            return self.count <= limit, f"The limit is {limit}"
        return True, "No limit is known"

    def doubt(self, profile: Profile) -> str | None:
        """Return none. A limit is measured when its release is recorded, and a rehearsal adds nothing to that."""
        return None

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        # With nesting off, the agent that loses its tool has the hit.
        is_nesting_off = self.rule == DEPTH and after.launching.limits.get(DEPTH) == 1
        return None if is_nesting_off else super().hit(before, after)

    def loss(self, before: Profile, after: Profile) -> Hit:
        old, new = (side.launching.limits.get(self.rule, UNLIMITED) for side in (before, after))
        if self.rule == DEPTH:
            effect = f"nests {self.count} layers deep, where {new} are allowed"
        else:
            effect = f"starts {self.count} subagents, of which {new} may run {FAN_OUT_LIMITS[self.rule]}"
        grounds = frozenset({RulePart(self.rule)})
        return Hit(self.line, effect, self.remedy(after), breaks=True, before=old, after=new, grounds=grounds)

    def remedy(self, profile: Profile) -> str:
        if self.rule == DEPTH:
            return f"Nest at most {profile.launching.limits[DEPTH]} deep: start the innermost agents from further up."
        return f"Start at most {profile.launching.limits[self.rule]} {FAN_OUT_LIMITS[self.rule]}."


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance = profiled.file, profiled.reliance
    if file.is_forked and boolean_in(file.text("background")) is not True:
        yield CallerWaits(file.line_for("background"), is_implied="background" not in file.fields)
    for spot, agent, waits in reliance.placed_launches:
        line = reliance.line_of(spot)
        yield Foreground(line, agent) if waits else ResultArrives(line, is_in_background=True)
    if not any(waits for _, _, waits in reliance.placed_launches):
        yield from (Foreground(line, GENERAL_PURPOSE) for line in reliance.waiting_lines)
    for line, count in reliance.fan_outs:
        yield from (WithinLimit(line, rule, count) for rule in FAN_OUT_LIMITS if count)
    if reliance.delegating_line:
        yield ResultArrives(reliance.delegating_line)
        depth = _layers_below(profiled, set()) + (0 if profiled.profile.is_main else 1)
        if depth > 1:
            # The audit has a check of its own for an agent that delegates while nesting is off.
            yield WithinLimit(reliance.delegating_line, DEPTH, depth, is_implied=True)


def move_of_place(line: int, before: Profile, after: Profile, *, is_forked: bool) -> Hit | None:
    """Return the hit of a file that runs elsewhere, or that can no longer be waited for."""
    old, new, said = before.place, after.place, []
    grounds = grounds_of_move(before, after)
    if old.runs and new.runs and old.runs != new.runs:
        said.append("now runs where Claude decides" if new.runs == "claude_decides" else f"now runs in the {new.runs}")
    if old.can_wait and new.can_wait is False and not (is_forked and said):
        said.append("now always reports back in a later turn")
        grounds |= _OF_WAITING
    if not said:
        return None
    advice = "Nothing, unless you count on working while it runs." if new.runs == FOREGROUND else _RESULT_COMES_LATER
    if is_forked and new.runs != FOREGROUND:
        advice = "If its caller needs the result in the same turn, write `background: false`."
    elif old.runs == new.runs and not after.is_in_plugin:
        advice += f" {_TO_KEEP_WAITING}"
    return Hit(line, ", and ".join(said), advice, field=Aspect.PLACE, before=old, after=new, grounds=grounds)


def grounds_of_move(before: Profile, after: Profile) -> Grounds:
    """Return what moved a file from one place to the other, if it moved."""
    return (
        grounds_of(Aspect.PLACE, before, after) - _OF_WAITING if before.place.runs != after.place.runs else frozenset()
    )


def _layers_below(profiled: ProfiledFile, above: set[str]) -> int:
    """Return how many layers of subagents lie below a file, as far as their names can be followed."""
    reliance = profiled.reliance
    names = {launch.agent for _, launch in reliance.launches if launch.column} - above
    if len(above) > MAX_LAYERS or not names:
        return int(reliance.delegating_line is not None and not reliance.launches)
    return 1 + max(_layers_below(profiled.launched(name), above | names) for name in names)
