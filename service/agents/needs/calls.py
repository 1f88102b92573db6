"""A file needs its calls to go through: those that it spells out, or else a general one of each kind."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from scrapers.release.recording import Result
from scrapers.release.scenarios import RUN, WRITE
from scrapers.rules import RULES
from scrapers.rules.rule import members
from scrapers.text.phrasing import clip
from scrapers.text.spelling import tidy
from service.agents.hit import Hit
from service.agents.needs import loose_calls
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.profile.types import REPORT_RULE, Action, Decision, Profile, Reason
from service.agents.prompts.orders import is_report_file
from service.agents.reliance import CallKind, OwnCall
from service.agents.terms import Aspect
from service.settings.audit import SessionKind
from storage.grounds import Case, Column, Grounds, RulePart, narrowed

_ACTIONS = {Action.WRITE: "write a file", Action.COMMAND: "run a command", Action.REPORT: "write its report file"}
_KINDS = {Action.WRITE: CallKind.WRITE, Action.COMMAND: CallKind.COMMAND}
_RECORDED_AS = {Action.WRITE: WRITE.does, Action.COMMAND: RUN.does}
_VERBS = {
    CallKind.COMMAND: ("run", "a command"),
    CallKind.WRITE: ("write", "a file"),
    CallKind.MCP: ("call", "a tool"),
    CallKind.INLINE: ("start with", "an inline command"),
}
_RESULTS = {Result.WORKS: "It goes through", Result.ASKS: "It needs approval", Result.FAILS: "It is refused"}
_RENAME_REPORT = RULES[REPORT_RULE].advice


@dataclass(frozen=True)
class _Call(Need):
    kind = Aspect.CALLS

    @abstractmethod
    def decision(self, profile: Profile) -> Decision:
        """Return how the call goes."""

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        result, reason = self.decision(profile)
        return (result is Result.WORKS, _RESULTS[result]) if result else (None, reason.words)

    def grounds(self, profile: Profile) -> Grounds:
        return self.decision(profile).reason.grounds

    def hit(self, before: Profile, after: Profile) -> Hit | None:
        """Return a hit for any change. It breaks if the call worked, or if it asked and now goes through unasked."""
        old, new = self.decision(before).result, self.decision(after).result
        if old is None or new is None or old is new:
            return None
        return replace(
            self.loss(before, after), breaks=old is Result.WORKS or (old, new) == (Result.ASKS, Result.WORKS)
        )

    def _hit(self, doing: str, before: Profile, after: Profile) -> Hit:
        """Return the hit of a call that goes otherwise. `doing` goes on from "to"."""
        old, new = self.decision(before), self.decision(after)
        if new.result is Result.WORKS:
            was_asking = old.result is Result.ASKS
            effect = f"can now {doing} unasked" if was_asking else f"can now {doing}"
            advice = "If it must not, take the tool out of its `tools`, or name it in `permissions.ask`."
        else:
            effect = f"must now ask to {doing}" if new.result is Result.ASKS else f"can no longer {doing}"
            advice = self.remedy(after) if old.result is Result.WORKS else ""
        grounds = old.reason.grounds | new.reason.grounds
        return Hit(self.line, effect, advice, field=Aspect.CALLS, before=old.result, after=new.result, grounds=grounds)

    def remedy(self, profile: Profile) -> str:
        if profile.session is SessionKind.UNTRUSTED:
            # An untrusted folder's `permissions.allow` is ignored.
            allow = "Allow it with `--allowedTools` where you start Claude Code"
            if not profile.bypass_refused_since:
                return f"{allow}. ruledrift doesn't see that flag, so then accept this key."
        elif profile.is_in_plugin:
            return "Tell the plugin's users to allow the edits and commands that it needs in their `permissions.allow`."
        else:
            allow = "Allow the edits and commands that it needs in `permissions.allow`"
        return f"{allow}, and delete its `permissionMode`." if profile.bypass_refused_since else f"{allow}."


@dataclass(frozen=True)
class SpelledCall(_Call):
    """A command, a write or a call of an MCP tool that its text spells out."""

    call: OwnCall

    @property
    def subject(self) -> str:
        return f"to {_VERBS[self.call.kind][0]} `{clip(tidy(self.call.target), 100)}`"

    def decision(self, profile: Profile) -> Decision:
        return profile.own_call(self.call)

    def loss(self, before: Profile, after: Profile) -> Hit:
        verb, thing = _VERBS[self.call.kind]
        unquoted = self._hit(f"{verb} {thing} that it names", before, after).effect
        return replace(self._hit(self.subject.removeprefix("to "), before, after), unquoted=unquoted)

    def is_named_in(self, note: str) -> bool:
        """Whether the note quotes words of the command, or its path or tool."""
        quotations = (quotation.strip() for quotation in re.findall(r"`([^`]{2,80})`", note))
        words = re.compile(r"[\w./-]+")
        own = f" {' '.join(words.findall(self.call.target))} "
        return any(
            f" {' '.join(words.findall(quotation))} " in own for quotation in quotations if words.match(quotation)
        )

    def remedy(self, profile: Profile) -> str:
        if self.decision(profile).result is not Result.FAILS:
            return super().remedy(profile)
        if self.call.kind is CallKind.WRITE and is_report_file(PurePosixPath(self.call.target).name):
            return _RENAME_REPORT
        if profile.frontmatter.get("isolation") == "worktree":
            return "It is refused in a worktree. Write that step in another way, or delete the agent's `isolation`."
        if self.call.kind is CallKind.WRITE:
            return (
                "Write elsewhere, or narrow the rule in `permissions.deny` that covers the path. One for `Read` counts."
            )
        return "Check the project's `permissions` and the agent's `permissionMode`, or write that step in another way."


@dataclass(frozen=True)
class GeneralCall(_Call):
    """Any write, or any command, where the file spells out none of that kind."""

    action: Action

    @property
    def subject(self) -> str:
        return f"to {_ACTIONS[self.action]}"

    def decision(self, profile: Profile) -> Decision:
        reason = profile.reasons[Aspect.CALLS]
        grounds = narrowed(reason.grounds, _RECORDED_AS[self.action])
        return Decision(profile.calls.get(self.action), Reason(reason.words, grounds))

    def loss(self, before: Profile, after: Profile) -> Hit:
        return replace(self._hit(_ACTIONS[self.action], before, after), before=before.calls, after=after.calls)


@dataclass(frozen=True)
class ReportFile(_Call):
    """A subagent may write a file whose name is a report's. A rule of its own decides that."""

    check = "report-file"

    @property
    def subject(self) -> str:
        return f"to {_ACTIONS[Action.REPORT]}"

    def decision(self, profile: Profile) -> Decision:
        reason = Reason(profile.subagent.reasons[Aspect.CALLS].words, frozenset({RulePart(REPORT_RULE)}))
        return Decision(profile.subagent.calls.get(Action.REPORT), reason)

    def doubt(self, profile: Profile) -> str | None:
        return super().doubt(profile.subagent)

    def loss(self, before: Profile, after: Profile) -> Hit:
        hit = self._hit(_ACTIONS[Action.REPORT], before, after)
        return replace(hit, field=None) if after.is_main else replace(hit, before=before.calls, after=after.calls)

    def remedy(self, profile: Profile) -> str:
        return _RENAME_REPORT


@dataclass(frozen=True)
class LaunchMode(Need):
    """An agent that it launches with a `mode` runs in that mode."""

    kind = Aspect.CALLS
    check = "launch-mode"
    is_of_a_launch = True

    mode: str

    @property
    def subject(self) -> str:
        return f"a launch in {self.mode} mode"

    def held_by(self, profile: Profile) -> tuple[bool | None, str]:
        return profile.launching.takes_mode, "By the recording of a launch with a `mode`"

    def doubt(self, profile: Profile) -> str | None:
        return None

    def loss(self, before: Profile, after: Profile) -> Hit:
        effect = f"launches an agent with `mode: {self.mode}`, which is now ignored"
        advice = "Launch an agent whose own file has the tools or the `permissionMode` that it should have."
        grounds = frozenset({Case(Column.CALLS, "launch-mode"), Case(Column.PARAMETERS, "sdk", "mode")})
        return Hit(self.line, effect, advice, breaks=self.mode != "default", grounds=grounds)


def read(profiled: ProfiledFile) -> Iterator[Need]:
    file, reliance, profile = profiled.file, profiled.reliance, profiled.profile
    modes = members(profiled.rules.value("permissions.modes"))
    for spot, argument in reliance.launch_arguments("mode"):
        if argument.value in modes:
            yield LaunchMode(reliance.line_of(spot), argument.value)
    if file.is_agent and profile.is_main:
        return
    yield from (SpelledCall(reliance.line_of(spot), call) for call, spot in reliance.calls.items())
    written = {PurePosixPath(call.target).name for call in reliance.calls if call.kind is CallKind.WRITE}
    yield from (ReportFile(reliance.line_of(spot)) for spot, name in reliance.report_files if name not in written)
    for action, kind in _KINDS.items():
        if action in profile.calls and all(call.kind is not kind for call in reliance.calls):
            yield GeneralCall(file.line_for("permissionMode"), action, is_implied=True)
    yield from loose_calls.read(profiled)


def general_calls_for_review(profiled: ProfiledFile) -> Iterator[GeneralCall]:
    """Yield the general calls of the kinds that the file spells out. Its own decide, so these are no needs."""
    for action, kind in _KINDS.items():
        if any(call.kind is kind for call in profiled.reliance.calls):
            yield GeneralCall(profiled.file.line_for("permissionMode"), action)
