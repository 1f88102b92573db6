"""Predicts whether a hook fires."""

from scrapers.release.recording import Result
from scrapers.release.scenarios import READ
from service.agents.files.hooks import Hook
from service.agents.files.paths import absolute, user_home
from service.agents.profile.predicted.setup import Setup
from service.agents.profile.types import Firing, Reason
from service.settings.audit import SessionKind
from storage.grounds import Case, Column, Grounds, RulePart

# The only hook that is recorded is an agent's own, on this event. It refuses the agent's read.
_RECORDED_EVENT = "PreToolUse"


def predict_firing(setup: Setup, session: SessionKind, hook: Hook) -> Firing:
    """Predict whether one of the file's hooks fires. Which fields it gets is never predicted."""
    location = setup.file.location
    untried = Firing(None, Reason("No recording has such a hook; `--measure` can tell"))
    if not setup.file.is_agent or setup.is_main:
        return untried
    if location.plugin:
        scenario, rule, where = "plugin-hooks", "frontmatter.ignored_in_plugins", " in a plugin"
    elif session is SessionKind.UNTRUSTED and not absolute(location.scope).is_relative_to(user_home()):
        scenario, rule, where = "hooks-untrusted", "frontmatter.needs_trust", " in an untrusted folder"
    else:
        scenario, rule, where = "hooks", "", ""
    read = (setup.knowledge.cell("calls", scenario) or {}).get(READ.does)
    grounds: Grounds = frozenset({Case(Column.CALLS, scenario), RulePart(rule, "hooks")})
    if read == Result.WORKS:
        return Firing(fires=False, reason=Reason(f"An agent's own hooks are skipped{where}", grounds))
    if read == Result.FAILS and hook.event == _RECORDED_EVENT:
        return Firing(fires=True, reason=Reason(f"An agent's own hook on this event fires{where}", grounds))
    return untried
