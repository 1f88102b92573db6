"""A rule's advice, as far as it can be followed on one release."""

import re
from collections.abc import Callable

from scrapers.facts import Observation
from scrapers.release.measurement import Measurement
from scrapers.release.scenarios import takes_depth


def _takes_depth(release: Measurement) -> bool:
    return release.recording is not None and takes_depth(release.recording.cells)


# By variable: whether a release's recording shows that it has it, or has what it switches.
_HAS_VARIABLE: dict[str, Callable[[Measurement], bool]] = {
    "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": _takes_depth,
    "CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS": lambda release: isinstance(release.value("limits.concurrent"), int),
    "CLAUDE_CODE_FORK_SUBAGENT": lambda release: release.value("forks.on_by_default") is True,
}


def advice_on(advice: str, rules: Observation, release: Measurement | None) -> str:
    """Return the advice without its sentences about variables that the release lacks."""
    lacking = [name for name, has in _HAS_VARIABLE.items() if release and not has(release)]
    sentences = re.split(r"(?<=\.) ", with_way_to_foreground(advice, rules))
    return " ".join(sentence for sentence in sentences if not any(name in sentence for name in lacking))


def with_way_to_foreground(advice: str, snapshot: Observation) -> str:
    """Add how to get the foreground to advice that names it, where Claude can't wait for a subagent."""
    needs_setting = "in the foreground" in advice and snapshot.value("background.can_wait") is False
    return f"{advice} In an interactive session, that needs `CLAUDE_CODE_FORK_SUBAGENT=0`." if needs_setting else advice
