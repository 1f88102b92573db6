"""Teams Workflows: an Adaptive Card of text runs, in which Markdown means nothing."""

from scrapers.facts import Json
from service.alerts.events import MAX_BYTES, encode
from service.alerts.message import Link, Message


def payload(message: Message) -> Json:
    # Teams allows 28 kB, but counts after it has expanded the card.
    return message.fitted(_lay_out, lambda body: len(encode(body)) <= MAX_BYTES)


def _lay_out(message: Message) -> Json:
    color = "Attention" if message.is_urgent else "Default"
    body = [_line(message.title, size="Large", weight="Bolder", color=color), *map(_line, message.notes)]
    for group, items in message.groups:
        body.append(_line(group, size="Medium", weight="Bolder") | {"separator": True})
        for item in items:
            details = [_line(line) for line in item.lines]
            if item.link:
                details.append(_link(item.link))
            body += [_line(item.headline, weight="Bolder"), *(line | {"spacing": "Small"} for line in details)]
    if message.footer:
        body.append(_line(message.footer))
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "msteams": {"width": "Full"},
        "body": [*body, *map(_link, message.links)],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _line(text: str, **style: object) -> Json:
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}


def _link(link: Link) -> Json:
    return _line(link.label, selectAction={"type": "Action.OpenUrl", "url": link.url})
