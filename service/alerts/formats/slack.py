"""Slack incoming webhooks. The page's words go in `plain_text`, which Slack does not format."""

import re
from collections.abc import Sequence
from html import escape

from scrapers.facts import Json
from service.alerts.events import MAX_BYTES, encode
from service.alerts.message import Link, Message

MAX_BLOCKS = 50
MAX_HEADER_CHARACTERS = 150
MAX_SECTION_CHARACTERS = 3000


def payload(message: Message) -> Json:
    return message.fitted(_lay_out, lambda body: len(body["blocks"]) <= MAX_BLOCKS and len(encode(body)) <= MAX_BYTES)


def _lay_out(message: Message) -> Json:
    blocks = [{"type": "header", "text": _plain(message.title, MAX_HEADER_CHARACTERS)}, _section(*message.notes)]
    for group, items in message.groups:
        blocks.append({"type": "section", "text": _markup(f"*{group}*")})
        for item in items:
            blocks.append(_section(item.headline, *item.lines))
            if item.link:
                blocks.append(_context([item.link]))
    blocks.append(_context(message.links, message.footer))
    return {"text": escape(message.title, quote=False), "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _section(*lines: str) -> Json:
    return {"type": "section", "text": _plain("\n".join(lines), MAX_SECTION_CHARACTERS)}


def _context(links: Sequence[Link], before: str = "") -> Json:
    return {"type": "context", "elements": [_markup(f"{before} {' · '.join(map(_link, links))}".strip())]}


def _link(link: Link) -> str:
    target, label = (escape(part, quote=False) for part in (link.url, re.sub(r"[|*_~`]", " ", link.label)))
    return f"<{target}|{label}>"


def _plain(text: str, limit: int) -> Json:
    whole_entities = re.sub(r"&\w*$", "", escape(text, quote=False)[:limit])
    return {"type": "plain_text", "text": whole_entities, "emoji": False}


def _markup(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}
