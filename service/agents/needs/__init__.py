"""What a file counts on. Each kind of need has a module, with a function `read` that finds those of a file."""

from __future__ import annotations

from collections.abc import Collection

from service.agents.needs import calls, context, effort, hooks, loads, model, person, place, tools
from service.agents.needs.need import Need
from service.agents.profile.profiled import ProfiledFile
from service.agents.terms import Aspect

_READERS = {
    Aspect.LOADS: loads.read,
    Aspect.MODEL: model.read,
    Aspect.EFFORT: effort.read,
    Aspect.TOOLS: tools.read,
    Aspect.PLACE: place.read,
    Aspect.CALLS: calls.read,
    Aspect.CONTEXT: context.read,
    Aspect.HOOKS: hooks.read,
    Aspect.PERSON: person.read,
}


def needs_of(profiled: ProfiledFile, kinds: Collection[Aspect] = _READERS) -> list[Need]:
    """Return a file's needs of these kinds. One that Claude Code never reads has none."""
    if not profiled.is_read or profiled.file.is_unreadable:
        return []
    needs = list(dict.fromkeys(need for kind in kinds for need in _READERS[kind](profiled)))
    if profiled.reliance.rules_out_launches:
        return [need for need in needs if not need.is_of_a_launch]
    return needs
