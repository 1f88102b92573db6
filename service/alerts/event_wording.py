"""An event in words. What hits the user's files leads, and what is no news comes last."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from urllib.parse import quote

from scrapers.facts import Json, Witness
from scrapers.notes.delegation import is_fix
from scrapers.rules import FAMILIES, RULES
from scrapers.text.phrasing import clip, counted, first_few
from service.alerts.events import interrupts
from service.alerts.message import Link, Message, Paragraph
from service.alerts.project_wording import project_lines, title_of_projects
from service.text.wording import worded
from storage.change_key import single_keys
from storage.changes import Change, Kind, Severity
from storage.records import from_json
from storage.times import to_minute

MAX_TITLE = 140
# More sentences than this would bury the rules above them.
MAX_STATEMENTS = 3
# A digest fits one screen.
MAX_TOPICS = 6
MAX_IN_TOPIC = 2

_GROUPS = {
    Kind.CHANGED: "Changed",
    Kind.UNREADABLE: "Can't be read any more",
    Kind.UNDOCUMENTED: "No longer documented",
    Kind.DOCUMENTED: "Newly documented (may have been true before)",
}
_STATEMENTS = {Witness.PAGE: "Other sentences", Witness.RELEASE: "Also recorded", Witness.NOTES: "Release notes"}
_NOUNS = {Witness.PAGE: "edited sentence", Witness.RELEASE: "recorded difference", Witness.NOTES: "release note"}


def message_for(event: Json) -> Message:
    data = event["data"]
    page = _link("The page", data["page"])
    if event["type"] in {"rules.changed", "release.changed"}:
        return _of_changes(data, _link("Full comparison", data["compare_url"]) if data.get("compare_url") else page)
    title, *notes = _WATCHER_TEXT[event["type"]](data)
    items = tuple(_item(from_json(Change, change)) for change in data.get("changes", ()))
    lines = tuple(_plain(note, 400) for note in notes if note)
    is_urgent = "cause" in data or bool(items)
    return Message(
        _plain(title, MAX_TITLE), lines, (page,), is_urgent, items, data.get("omitted", 0), "ruledrift history"
    )


def _of_changes(data: Json, link: Link) -> Message:
    """Make the message for an alert of changes, to the page or between releases."""
    address = data.get("projects_url") or ""
    links = (_link("Your projects", address), link) if "://" in address else (link,)
    agents, projects = data.get("agents") or {}, data.get("projects", [])
    changes = [from_json(Change, item) for item in data["changes"]]
    hit = [change for change in changes if any(_is_cause(change, found) for found in agents.get("hits", ()))]
    # What is cut for length is cut from the end, and that must not be a breaking change.
    changes.sort(key=lambda change: (change.severity is not Severity.BREAKING, change not in hit, *_rank(change)))
    tally = _tally(data, changes)
    notes = [agents.get("summary", "") if not projects else "", tally, *_remarks(data)]
    if data.get("digest"):
        title, items = f"Digest: {tally.partition(': ')[2]}", _by_topic(changes)
        notes[1] = f"{tally.partition(': ')[0]}. No tracked rule changed."
    else:
        beside = {note for change in changes for note in change.notes}
        changes = [change for change in changes if change.summary not in beside]
        statements = [change for change in changes if change.rule is None and _is_worth_a_line(change, changes)]
        title = title_of_projects(data) or _title(changes, data["omitted"])
        items = [_item(change) for change in changes if change.rule or change in statements[:MAX_STATEMENTS]]
    is_urgent = any(
        c.severity is Severity.BREAKING and not c.contradicted_by and (not c.caught_up or c in hit) for c in changes
    )
    return Message(
        title=_plain(title.rstrip("."), MAX_TITLE),
        notes=(*map(_without_mentions, project_lines(data)), *(_plain(note, 720) for note in notes if note)),
        links=links,
        is_urgent=is_urgent or any(project["newly_broken"] for project in projects),
        items=tuple(items),
        omitted=data["omitted"] + len(changes) - len(items),
        command=f"ruledrift diff {data['from_point']} {data['to_point']}",
    )


def _is_cause(change: Change, hit: Json) -> bool:
    if change.key and hit["key"]:
        return not single_keys([change.key]).isdisjoint(single_keys([hit["key"]]))
    return change.rule is not None and change.rule == hit["rule"]


def _is_worth_a_line(statement: Change, changes: list[Change]) -> bool:
    """Whether a statement belongs in the message. An edited sentence does if it takes away, or is all there is."""
    return statement.witness is not Witness.PAGE or statement.takes_away or not any(map(interrupts, changes))


def _rank(change: Change) -> tuple[bool, ...]:
    """Order changes: news, then what the page caught up with, then mere sentences. A limit comes before its effect."""
    is_lesser = not interrupts(change)
    is_milder = change.rule in RULES and bool(RULES[change.rule].milder_than)
    return is_lesser, change.caught_up, bool(change.contradicted_by), change.rule is None, is_milder


def _tally(data: Json, changes: list[Change]) -> str:
    rules = [change for change in changes if change.rule]
    breaking = sum(change.severity is Severity.BREAKING for change in rules)
    parts = [f"{counted(len(rules), 'rule change')}, {breaking or 'none'} breaking"] if rules else []
    others = Counter(change.witness for change in changes if change.rule is None)
    others[changes[-1].witness if changes else Witness.PAGE] += data["omitted"]
    parts += [counted(count, _NOUNS[witness]) for witness, count in others.items() if count]
    subject = (
        f"Claude Code v{data['from_release']} to v{data['to_release']}"
        if "to_release" in data
        else "The page on subagents"
    )
    # An alert about a project may come long after that about the release's changes, and has none of them.
    return f"{subject}: {'; '.join(parts)}." if parts else ""


def _remarks(data: Json) -> list[str]:
    remarks = []
    if reverts := data.get("reverts"):
        remarks.append(f"This undoes the alert of {_when(reverts['timestamp'])} ({reverts['id']}).")
    if data.get("reversed"):
        remarks.append("This is a downgrade: the changes go from the later release back to the earlier.")
    if (data.get("projects_url") or "").startswith("/"):
        remarks.append(f"Your projects are listed at {data['projects_url']} on ruledrift's site.")
    if data.get("settled"):
        remarks.append("The page was flipping between versions, and has settled on this one.")
    return remarks


def _title(changes: list[Change], omitted: int) -> str:
    """Return the reason for the alert. A sentence is that only if it takes away: alone, it reads like a new rule."""
    first = next(iter(changes), None)
    if first and (first.rule or (first.witness is Witness.RELEASE and first.is_material)):
        return _headline(first, MAX_TITLE)
    if first and interrupts(first):
        return f"{'The page now says' if first.witness is Witness.PAGE else 'Release note'}: {first.after}"
    noun = _NOUNS[first.witness if first else Witness.PAGE]
    return f"No tracked rule changed: {counted(len(changes) + omitted, noun)} about subagents"


def _headline(change: Change, limit: int) -> str:
    """Return the change's summary if it fits whole, or else the rule's name."""
    summary = worded(change).headline
    if change.contradicted_by and change.rule in RULES:
        said = summary.removeprefix("Now documented: ")
        return f"Only on the page, and not true of v{change.contradicted_by}: {said}"
    opening = "Breaking: " if change.severity is Severity.BREAKING else ""
    if change.caught_up and change.rule:
        opening, summary = "The page caught up: ", summary.removeprefix("Now documented: ")
    if change.kind is Kind.UNREADABLE and change.measured and change.rule in RULES:
        return f"{RULES[change.rule].title} can't be read on the page; {change.measured}"
    if len(opening + summary) <= limit or change.rule not in RULES:
        return opening + summary
    if change.went_back:
        return summary.partition(". ")[0]
    state = change.kind if change.kind is Kind.CHANGED else f"now {change.kind}"
    return f"{opening}{RULES[change.rule].title}: {state}"


def _item(change: Change) -> Paragraph:
    words, source = worded(change), change.source
    headline = _headline(change, 210).removeprefix("Now documented: ").removeprefix("The page caught up: ")
    lines = words.lines(with_before=False)
    if len(words.headline) > 210:
        lines.insert(0, words.headline)
    headline = f"{clip(headline, 210)} ({words.source})" if change.release else headline
    group = "The page only caught up" if change.caught_up else _GROUPS.get(change.kind) or _STATEMENTS[change.witness]
    link = _link(source.section or "The page", source.url) if source and source.url else None
    return Paragraph(group, _plain(headline, 256), tuple(_plain(line, 420) for line in lines), link)


def _by_topic(changes: list[Change]) -> list[Paragraph]:
    topics: dict[str, list[Change]] = {}
    for change in sorted(changes, key=lambda change: is_fix(change.summary)):
        other = "Release notes" if change.witness is Witness.NOTES else "Other topics"
        topics.setdefault(FAMILIES.get(change.family or "", other), []).append(change)
    return [
        Paragraph(f"{topic} ({len(own)})", _plain(_in_a_line(change), 150), (), None)
        for topic, own in list(topics.items())[:MAX_TOPICS]
        for change in own[: max(MAX_IN_TOPIC, MAX_TOPICS * MAX_IN_TOPIC // len(topics) // 2)]
    ]


def _in_a_line(change: Change) -> str:
    words = worded(change)
    if change.witness is not Witness.PAGE:
        return f"v{change.release}: {words.headline}"
    if change.after is None:
        return f"Dropped: “{words.was}”"
    return f"{'Now' if change.before else 'New'}: “{words.now}”"


def _started(data: Json) -> list[str]:
    since = data["changes_since_stored"]
    return [
        "ruledrift is watching the Claude Code subagent rules",
        f"Read {counted(data['rules_read'], 'rule')} from {data['page']}.",
        f"Can't read: {first_few([RULES[key].title if key in RULES else key for key in data['unreadable']], 8)}."
        if data["unreadable"]
        else "",
        f"{counted(since, 'change')} since the stored history ended; see `ruledrift history`." if since else "",
    ]


def _failing(data: Json) -> list[str]:
    last = data["last_success_at"]
    return [
        "ruledrift can't read the page, so rule changes would go unseen",
        f"{counted(data['failures'], 'check')} in a row failed since {_when(data['since'])}: {data['cause']}.",
        f"The last good check was at {_when(last)}." if last else "No check has succeeded yet.",
    ]


_WATCHER_TEXT: dict[str, Callable[[Json], list[str]]] = {
    "watcher.started": _started,
    "watcher.failing": _failing,
    "watcher.recovered": lambda data: [
        "ruledrift can read the page again",
        f"{counted(data['failures'], 'check')} had failed since {_when(data['since'])}.",
    ],
    "release.failing": lambda data: [
        "ruledrift can't record Claude Code, so a release's changes would go unseen",
        f"{counted(data['failures'], 'try', 'tries')} in a row failed since {_when(data['since'])}: {data['cause']}.",
        "The page is still being watched. Run `ruledrift measure` with the same release to see more.",
    ],
    "release.recovered": lambda data: [
        "ruledrift can record Claude Code again",
        f"{counted(data['failures'], 'try', 'tries')} had failed since {_when(data['since'])}.",
    ],
    "notes.failing": lambda data: [
        "ruledrift can't read the release notes, so what they tell would go unseen",
        f"{counted(data['failures'], 'try', 'tries')} in a row failed since {_when(data['since'])}: {data['cause']}.",
        "The page is still being watched. RULEDRIFT_CHANGELOG_URL names the changelog, and `off` ends this.",
    ],
    "notes.recovered": lambda data: [
        "ruledrift can read the release notes again",
        f"{counted(data['failures'], 'try', 'tries')} had failed since {_when(data['since'])}.",
    ],
    "watcher.test": lambda _: ["Test alert from ruledrift", "Rule changes will arrive here. Nothing has changed."],
}


def _when(timestamp: str) -> str:
    return to_minute(datetime.fromisoformat(timestamp))


def _plain(text: str, limit: int) -> str:
    return clip(_without_mentions(text), limit)


def _without_mentions(text: str) -> str:
    """Put an invisible space after `@` and `<!`, which stops any service from reading a mention."""
    return text.replace("@", "@\u200b").replace("<!", "<\u200b!")


def _link(label: str, url: str) -> Link:
    return Link(_plain(label, 80), quote(url, safe="/:#?&=%~+,;")[:500])
