"""What there is to know about a rule: how each witness shows it, when a change breaks things, and how to say so."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from scrapers.facts import Value
from scrapers.page.reading.remarks import PageReader
from scrapers.release import readers
from scrapers.text.patterns import NEVER

CONDITIONS = {
    "unless_plan_mode": "outside plan mode",
    "nesting_off": "while nesting is off",
    "at_depth_limit": "at the depth limit",
    "other": "in some cases",
}

LIMIT_TOOLS = "Agents with no `tools` list can now do more. Give a list to those that should not."


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One rule of delegation: how it is read, when a change of it breaks things, and its words."""

    key: str
    title: str
    # How the page states it, and how a recording shows it. A rule has one or both.
    read: PageReader | None = None
    recorded: readers.Reader | None = None
    breaks: Callable[[Value, Value], bool]
    # What to do. A limit's has `{}` for its number.
    advice: str
    # How a person would state a value: a template with `{}`, or a sentence for each value.
    says: str | Mapping[Value, str]
    # For sets: how a person would say that members came or went.
    gained: str = ""
    lost: str = ""
    # For mappings: how a person would say that a member's value went from `then` to `now`.
    moves: str = "{name} is now removed {now} (before: {then})"
    # A summary for changes that the templates put badly; None falls back on them.
    summary: Callable[[Value, Value], str | None] = lambda before, after: None
    member_advice: Mapping[str, str] = field(default_factory=dict)
    ordered: bool = False
    # Whether its values are codes of ours, such as `later_turn`, and not Claude Code's own names.
    is_coded: bool = False
    # Whether the size of the machine decides the value too.
    depends_on_host: bool = False
    # The key of a stricter rule: a member that moves here from there breaks nothing.
    milder_than: str = ""
    # Words that make the rule unreadable, rather than undocumented, where no value is found.
    mentioned: str = NEVER
    # The advice for a change that breaks nothing, but gives agents a power that they lacked.
    caution: str = ""

    @property
    def family(self) -> str:
        return self.key.partition(".")[0]

    def word(self, name: str) -> str:
        return name.replace("claude_md", "CLAUDE.md").replace("_", " ") if self.is_coded else name

    def show(self, value: Value | None) -> str:
        """Put a value into a few words."""
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict):
            return ", ".join(f"{name} ({CONDITIONS.get(when, when)})" for name, when in value.items()) or "none"
        if isinstance(value, list):
            return (" > " if self.ordered else ", ").join(map(self.word, value)) or "none"
        return "not stated" if value is None else self.word(str(value))

    def can_state(self, value: Value) -> bool:
        """Whether the value has this rule's shape, and is one that it has words for."""
        if isinstance(value, list | dict):
            return bool(self.gained or self.ordered) and all(isinstance(name, str) for name in value)
        return not (self.gained or self.ordered) and (isinstance(self.says, str) or value in self.says)

    def advice_at(self, value: Value | None) -> str:
        """Say what to do where the rule has this value. Without a limit, there is nothing to keep within."""
        if "{}" not in self.advice:
            return self.advice
        return self.advice.format(value) if isinstance(value, int) else ""

    def state(self, value: Value) -> str:
        """Put a value into a sentence."""
        return self.says.format(self.show(value)) if isinstance(self.says, str) else self.says[value]


def members(value: Value | None) -> list[str]:
    """Return the members of a set, or the keys of a mapping."""
    return list(value) if isinstance(value, list | dict) else []


def moved(before: Value | None, after: Value | None) -> list[str]:
    """Return the keys that two mappings both have, with different values."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return []
    return [name for name in after if before.get(name, after[name]) != after[name]]


def within(value: Value, names: Collection[str] | None) -> Value:
    """Return a set's members among `names`, and any other value as it is."""
    if isinstance(value, dict) and names is not None:
        return {name: condition for name, condition in value.items() if name in names}
    return [name for name in value if name in names] if isinstance(value, list) and names is not None else value


def always(_before: Value, _after: Value) -> bool:
    return True


def gains(before: Value, after: Value) -> bool:
    return not set(members(after)) <= set(members(before))


def loses(before: Value, after: Value) -> bool:
    return gains(after, before)


def falls(before: Value, after: Value) -> bool:
    """Whether a limit gets lower, or a yes becomes a no."""
    return isinstance(after, int) and (not isinstance(before, int) or after < before)
