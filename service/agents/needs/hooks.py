"""A hook needs to fire, and to get each field of its input that its script names."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scrapers.text.phrasing import series
from service.agents.files.hooks import Hook
from service.agents.hit import Hit
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import Profile
from service.agents.terms import RENAMED, Aspect
from service.settings.audit import SessionKind
from storage.grounds import Case, Column, Grounds

_WORK_WITHOUT = "Make its script work without that field."


@dataclass(frozen=True)
class HookFires(Need):
    """One hook fires when it is due, with the fields that it reads."""

    kind = Aspect.HOOKS

    hook: Hook

    @property
    def subject(self) -> str:
        return f"its {self.hook.event} hook"

    @property
    def as_unmet(self) -> str:
        return f"has a {self.hook.event} hook that doesn't work"

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.kind, self.hook.event, self.hook.matcher, self.hook.text)

    @property
    def as_untried(self) -> str:
        return f"has a {self.hook.event} hook, whose script ruledrift never runs"

    @property
    def never_tried(self) -> str:
        return f"What the script of this {self.hook.event} hook decides is never tried"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        firing = profile.hook(self.hook)
        # Reading its script takes time, so that waits until a field is missing.
        may_miss_a_field = firing.withheld and "Agent" in self._tools_meant(firing.fields)
        if may_miss_a_field and (withheld := firing.withheld & self.hook.named_fields):
            return False, f"It fires, but never gets {_quoted(withheld)}, which its script names"
        return firing.fires, firing.reason.words

    def grounds(self, profile: Profile) -> Grounds:
        return profile.hook(self.hook).reason.grounds

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        old, new = before.hook(self.hook), after.hook(self.hook)
        if (old.fires and new.fires is False) or self._lost_fields(before, after):
            return self.loss(before, after)
        advice = f"Try the hook on the new release. {self.remedy(after)}"
        if old.fires is None and new.fires is False:
            effect = f"has a {self.hook.event} hook that doesn't fire, and may have fired before"
        elif old.fires and new.fires is None and after.rehearsed:
            effect = f"has a {self.hook.event} hook that fired, and now had no occasion to"
        elif old.fires is False and new.fires:
            effect = f"has a {self.hook.event} hook that now fires"
            advice = "Check that its script still does what you want."
        else:
            return None
        return Hit(self.line, effect, advice, field=Aspect.HOOKS, grounds=old.reason.grounds | new.reason.grounds)

    def loss(self, before: Profile, after: Profile) -> Hit:
        opening, grounds = f"has a {self.hook.event} hook that", after.hook(self.hook).reason.grounds
        if lost := self._lost_fields(before, after):
            session = "interactive" if after.session is SessionKind.INTERACTIVE else "sdk"
            grounds = frozenset(Case(Column.PARAMETERS, own, name) for name in lost for own in (session, "sdk"))
            effect = f"{opening} no longer gets {_quoted(lost)}"
            return Hit(self.line, effect, _WORK_WITHOUT, breaks=True, field=Aspect.HOOKS, grounds=grounds)
        effect, advice = f"{opening} no longer fires", self.remedy(after)
        return Hit(
            self.line, effect, advice, breaks=True, field=Aspect.HOOKS, before=True, after=False, grounds=grounds
        )

    def remedy(self, profile: Profile) -> str:
        if profile.hook(self.hook).fires:
            return _WORK_WITHOUT
        if profile.is_in_plugin and not profile.is_main:
            return "Move the hook to the plugin's `hooks/hooks.json`."
        if profile.session is SessionKind.UNTRUSTED:
            return "Move the hook to `.claude/settings.json`, or have the folder trusted."
        return "Check its event and its matcher against this release."

    def is_named_in(self, note: str) -> bool:
        # "Stop" and "Setup" are words too.
        return re.search(rf"`{self.hook.event}`|\b{self.hook.event}(?:\W+\w+){{0,2}}\W+hooks?\b", note) is not None

    def _lost_fields(self, before: Profile, after: Profile) -> frozenset[str]:
        """Return the fields that its script names, and that it got for some tool and no longer gets for that."""
        old, new = before.hook(self.hook).fields, after.hook(self.hook).fields
        if old == new:
            return frozenset()
        lost = frozenset[str]().union(*(old[tool] - new[tool] for tool in self._tools_meant(old) & new.keys()))
        return lost & self.hook.named_fields

    def _tools_meant(self, fired_for: Collection[str]) -> set[str]:
        """Return the tools whose input its script reads: those that it picks out by name, or else all."""
        named = {RENAMED.get(word, word) for word in self.hook.named_fields}
        return named.intersection(fired_for) or set(fired_for)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    for hook in profiled.reliance.hooks:
        # The audit has a check of its own for the hooks of a plugin's agent.
        yield HookFires(hook.line, hook, is_implied=profiled.file.is_agent and bool(profiled.file.location.plugin))


def _quoted(names: frozenset[str]) -> str:
    return series([f"`{name}`" for name in sorted(names)])
