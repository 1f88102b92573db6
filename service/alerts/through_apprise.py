"""Email, Telegram and the rest. Apprise is an extra, and slow to import, so it is imported only here."""

from __future__ import annotations

import logging
import threading
from typing import TYPE_CHECKING

from scrapers.deadline import bounded
from scrapers.errors import UsageError
from scrapers.facts import Json
from scrapers.text.phrasing import clip
from service.alerts.event_wording import message_for
from service.alerts.message import Message
from service.settings.destinations import Destination

if TYPE_CHECKING:
    from apprise import Apprise


def notifier(destination: Destination) -> Apprise:
    setting = f"destination {destination.name} (RULEDRIFT_WEBHOOK_URLS or the settings file)"
    try:
        from apprise import Apprise
    except ImportError:
        raise UsageError(f"{setting}: a URL that is not http(s) needs ruledrift[apprise]") from None
    for name in ("apprise", "urllib3"):
        # Their warnings hold URLs.
        logging.getLogger(name).propagate = False
        logging.getLogger(name).handlers = [logging.NullHandler()]
    # Given as text, Apprise would split the URL at its commas.
    if (service := Apprise.instantiate(destination.url)) is None:
        raise UsageError(f"{setting}: not a URL that Apprise understands")
    return Apprise(service)


def notify(destination: Destination, event: Json, seconds: float, stop: threading.Event | None) -> tuple[bool, str]:
    apprise = notifier(destination)
    for service in apprise:
        # The timeout of `notify` leaves these at 4 seconds, and a slower receiver would get each retry too.
        service.socket_connect_timeout = service.socket_read_timeout = seconds
    message = message_for(event)
    # Apprise sends a long body uncut, and puts the title into it where a service has none.
    room = max(min(service.body_maxlen for service in apprise) - len(message.title) - 20, 40)
    body = clip(message.fitted(Message.as_text, lambda text: len(text) <= room), room)
    kind = "warning" if message.is_urgent else "info"
    sent = bounded(
        lambda: bool(apprise.notify(body, message.title, kind, body_format="text", timeout=seconds)), seconds + 1, stop
    )
    return sent, "accepted" if sent else "Apprise could not send it; try the URL with `apprise -vv`"
