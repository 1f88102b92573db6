"""Sends one event to one destination, once."""

from __future__ import annotations

import base64
import hmac
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

import httpx

from scrapers.errors import NoAnswerError, UsageError
from scrapers.facts import Json
from scrapers.http import exchange, retry_after, status_line
from service.alerts import events
from service.settings import Settings
from service.settings.destinations import Destination
from storage import times

# A receiver of your own may answer 401 or 404 in the middle of a deploy; a chat service means it.
_PERMANENT_FOR_JSON = {400, 410, 413, 415, 422}
_TEMPORARY_FOR_CHAT = {408, 425, 429}
# Discord's code for a post to a forum channel that names no thread.
_FORUM_CODE = r'"code"\s*:\s*220001\b'
_FORUM_ADVICE = "a Discord forum needs a thread; make a post for the alerts, and add `?thread_id=ITS_ID` to the URL"


@dataclass(frozen=True)
class Reply:
    """How a destination took an event. `detail` never holds the URL or a secret."""

    accepted: bool
    detail: str
    permanent: bool = False
    wait_seconds: float | None = None


def send(
    destination: Destination, alert_id: str, event: Json, seconds: float, stop: threading.Event | None = None
) -> Reply:
    try:
        if destination.format == "apprise":
            from service.alerts.through_apprise import notify

            return Reply(*notify(destination, event, seconds, stop))
        body = events.encode(_payload(destination, event))
        private = _private_words(destination, event)
        return exchange(partial(_post, destination, alert_id, body, private), seconds, stop)
    except NoAnswerError as error:
        return Reply(accepted=False, detail=str(error))


def verify_destinations(settings: Settings) -> None:
    """Refuse at start the URLs that only Apprise can judge."""
    for destination in settings.destinations:
        if destination.format == "apprise":
            from service.alerts.through_apprise import notifier

            notifier(destination)


def send_samples(settings: Settings) -> dict[str, Reply]:
    """Send a `watcher.test` to each destination. It is not stored, and not retried."""
    if not settings.destinations:
        raise UsageError("no destination is configured; set RULEDRIFT_WEBHOOK_URLS")
    ref = events.new_alert_ref(times.now())
    event = events.event(settings, "watcher.test", ref.timestamp)
    seconds = settings.timeout.total_seconds()
    with ThreadPoolExecutor(len(settings.destinations)) as pool:
        answers = pool.map(lambda destination: send(destination, ref.id, event, seconds), settings.destinations)
        return {destination.name: answer for destination, answer in zip(settings.destinations, answers, strict=True)}


def signature(keys: tuple[bytes, ...], alert_id: str, timestamp: int, body: bytes) -> str:
    """Return the signature header, as Standard Webhooks defines it."""
    digests = (hmac.digest(key, f"{alert_id}.{timestamp}.".encode() + body, "sha256") for key in keys)
    return " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests)


def _payload(destination: Destination, event: Json) -> Json:
    if destination.format == "json":
        return event
    from service.alerts.event_wording import message_for
    from service.alerts.formats import CHAT_FORMATS

    return CHAT_FORMATS[destination.format](message_for(event))


def _post(destination: Destination, alert_id: str, body: bytes, private: list[str], client: httpx.Client) -> Reply:
    timestamp = int(time.time())
    headers = {"content-type": "application/json", "webhook-id": alert_id, "webhook-timestamp": str(timestamp)}
    # A refusal is read as it comes, so that a packed one can't unpack without a limit.
    headers["accept-encoding"] = "identity"
    if destination.keys:
        headers["webhook-signature"] = signature(destination.keys, alert_id, timestamp, body)
    url = httpx.URL(destination.url)
    if destination.format == "discord":
        # Without this, Discord answers 204 even for a message that it did not save.
        url = url.copy_set_param("wait", "true")
    with client.stream("POST", url, content=body, headers=headers) as response:
        if response.is_success:
            return Reply(accepted=True, detail=status_line(response))
        return _refusal(destination, response, private)


def _refusal(destination: Destination, response: httpx.Response, private: list[str]) -> Reply:
    """Read a response that refuses an alert: why, whether for good, and how long to wait."""
    status, detail, wait = response.status_code, status_line(response), retry_after(response)
    if response.is_redirect:
        detail += " (redirects are not followed; use the final URL)"
    body = next(response.iter_raw(), b"")[:2000].decode(errors="replace") if response.is_client_error else ""
    is_chat = destination.format != "json"
    if destination.format == "discord" and re.search(_FORUM_CODE, body):
        detail += f": {_FORUM_ADVICE}"
    # A receiver of your own may say anything, so it is quoted only where it finds fault with our request.
    elif (is_chat or status == 400) and (reason := _reason(body, private)):
        detail += f": {reason}"
    if not is_chat:
        return Reply(accepted=False, detail=detail, permanent=status in _PERMANENT_FOR_JSON, wait_seconds=wait)
    if wait is None and (asked := re.search(r'"retry_after":\s*(\d{1,9}(?:\.\d+)?)', body)):
        wait = float(asked[1])
    is_permanent = response.is_client_error and status not in _TEMPORARY_FOR_CHAT
    return Reply(accepted=False, detail=detail, permanent=is_permanent, wait_seconds=wait)


def _private_words(destination: Destination, event: Json) -> list[str]:
    """Return what a refusal must not be quoted with, since logs and open routes show it."""
    data = event["data"]
    addresses = f"{unquote(destination.url).replace('/webhooks/', '/')} {data.get('projects_url') or ''}"
    return [*re.findall(r"[\w.-]{6,}", addresses), *(project["name"] for project in data.get("projects", ()))]


def _reason(body: str, private: list[str]) -> str:
    """Return the service's own words, if they are short and plain, and repeat nothing private."""
    in_json = re.search(r'"(?:message|error|description)"\s*:\s*("(?:[^"\\]|\\["\\])*")', body)
    reason: str = (json.loads(in_json[1], strict=False) if in_json else body).strip()
    is_plain = 0 < len(reason) <= 200 and reason.isprintable() and not re.search(r"://|[<{]|whsec_|v1,", reason)
    return reason if is_plain and not any(word in reason for word in private) else ""
