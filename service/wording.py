"""Phrases that the terminal, the pages and the chat messages share."""

from scrapers.rules import RULES
from storage.changes import Change, Kind


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def before_and_after(change: Change) -> str:
    """A rule's two values; for a long set, only the members that came or went."""
    rule = RULES.get(change.rule or "")
    if rule is None or change.before is None:
        return ""
    if change.kind in {Kind.UNREADABLE, Kind.UNDOCUMENTED}:
        return f"{rule.key} was last read as: {rule.show(change.before)}"
    before, after = rule.show(change.before), rule.show(change.after)
    if len(before + after) > 140 and isinstance(change.before, list) and isinstance(change.after, list):
        moves = [f"+{name}" for name in change.added] + [f"−{name}" for name in change.removed]
        if moves:
            return f"{rule.key}: {len(change.before)} → {len(change.after)} ({', '.join(moves)})"
    return f"{rule.key}: {before} → {after}"


def telling_quote(change: Change) -> str:
    """The page's words on one line; of a long list, the lead-in and the items that came or went."""
    lead, *items = (change.source.quote or "").split("\n") if change.source else [""]
    if len(lead) + sum(map(len, items)) > 300:
        names = [name.replace("_", " ").lower() for name in change.added + change.removed]
        if telling := [item for item in items if any(name in item[:60].lower() for name in names)]:
            return " … ".join([lead, *telling])
    return f"{lead} {'; '.join(items)}".strip()
