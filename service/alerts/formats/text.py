"""Google Chat, Mattermost and Rocket.Chat: one text, within the smallest of their limits."""

from scrapers.facts import Json
from scrapers.text.phrasing import clip
from service.alerts.message import Message

MAX_CHARACTERS = 4000


def payload(message: Message) -> Json:
    return {"text": clip(message.fitted(_lay_out, lambda text: len(text) <= MAX_CHARACTERS), MAX_CHARACTERS)}


def _lay_out(message: Message) -> str:
    """Join the message into one text in which nothing is markup.

    No escape works in all three, but an invisible space breaks a mention or a link.
    """
    return f"{message.title}\n{message.as_text()}".replace("<", "<\u200b").replace("](", "]\u200b(")
