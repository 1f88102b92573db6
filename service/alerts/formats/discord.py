"""Discord webhooks: one embed, with a field for each change."""

import re

from scrapers.facts import Json
from service.alerts.message import Link, Message, Paragraph

MAX_TITLE = 256
MAX_DESCRIPTION = 4096
MAX_FIELDS = 25
MAX_FIELD_VALUE = 1024
MAX_TOTAL = 6000

_RED, _BLUE = 0xC62828, 0x1565C0


def payload(message: Message) -> Json:
    return {"embeds": [message.fitted(_embed, _fits)], "allowed_mentions": {"parse": []}}


def _embed(message: Message) -> Json:
    fields = [_field(group, item) for group, items in message.groups for item in items]
    closing = f"\n{message.footer} {' · '.join(map(_link, message.links))}".replace("\n ", "\n")
    return {
        "title": _escaped(message.title, MAX_TITLE),
        "description": _escaped("\n".join(message.notes), MAX_DESCRIPTION - _length(closing)) + closing,
        "color": _RED if message.is_urgent else _BLUE,
        "fields": fields,
    }


def _field(group: str, item: Paragraph) -> Json:
    link = f"\n{_link(item.link)}" if item.link else ""
    room = MAX_FIELD_VALUE - _length(link)
    lines = [_escaped(line, room) for line in item.lines]
    if _length("\n".join(lines)) > room:
        lines = [_escaped(line, room // len(lines) - 1) for line in item.lines]
    return {"name": _escaped(f"{group} · {item.headline}", MAX_TITLE), "value": "\n".join(lines) + link or "-"}


def _fits(embed: Json) -> bool:
    texts = [embed["title"], embed["description"], *(field["name"] + field["value"] for field in embed["fields"])]
    return len(embed["fields"]) <= MAX_FIELDS and _length("".join(texts)) <= MAX_TOTAL


def _link(link: Link) -> str:
    return f"[{_escaped(link.label, 100)}]({link.url})"


def _escaped(text: str, limit: int) -> str:
    escaped = re.sub(r"[\\*_~`|<>\[\]#]|(?m:^-)", r"\\\g<0>", text)
    if _length(escaped) <= limit:
        return escaped
    return escaped.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore").rstrip("\\") + "…"


def _length(text: str) -> int:
    """Count UTF-16 units, the stricter of the ways to count characters."""
    return len(text.encode("utf-16-le")) // 2
