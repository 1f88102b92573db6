"""What httpx leaves to its caller: a total deadline, and errors that don't hold the URL."""

import logging
import ssl
import threading
from collections.abc import Callable
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TypeVar

import httpx

from scrapers import __version__
from scrapers._proxies import ProxyTransport, UnusableProxyError
from scrapers.deadline import bounded
from scrapers.errors import NoAnswerError

T = TypeVar("T")

USER_AGENT = f"ruledrift/{__version__} (documentation change monitor)"

# Both log each request's URL, which for a webhook is the secret.
for _name in ("httpx", "httpcore"):
    logging.getLogger(_name).setLevel(logging.WARNING)


def exchange(talk: Callable[[httpx.Client], T], seconds: float, stop: threading.Event | None = None) -> T:
    """Let `talk` use a client that honours the proxy variables. httpx's own timeouts are per read, not in total."""
    try:
        client = httpx.Client(
            transport=ProxyTransport(_trust()), timeout=seconds + 1, headers={"User-Agent": USER_AGENT}
        )
    except OSError:
        raise NoAnswerError("SSL_CERT_FILE is not usable") from None
    try:
        with client:
            return bounded(lambda: talk(client), seconds, stop)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise NoAnswerError(_cause(error)) from None


def retry_after(response: httpx.Response) -> float | None:
    """Return the seconds that Retry-After asks for. A date counts from the answer's own, because clocks differ."""
    text = response.headers.get("retry-after", "").strip()
    try:
        if text.replace(".", "", 1).isdigit():
            return float(text[:12])
        then = parsedate_to_datetime(text)
        sent = response.headers.get("date")
        return max((then - (parsedate_to_datetime(sent) if sent else datetime.now(then.tzinfo))).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def status_line(response: httpx.Response) -> str:
    """Return the status with its standard phrase, since the server's own could say anything."""
    return f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _cause(error: Exception) -> str:
    """Say why a request failed, without its URL."""
    text = str(error).lower()
    if isinstance(error, UnusableProxyError):
        return "a proxy variable is not usable: it needs an http://, https:// or socks5:// URL"
    if isinstance(error, httpx.ProxyError):
        return "the proxy refused the request"
    if isinstance(error, httpx.TimeoutException):
        return "the connection timed out"
    if "certificate" in text:
        return "the TLS certificate is not trusted (a private CA goes in SSL_CERT_FILE)"
    if isinstance(error, httpx.ConnectError):
        causes = {"refused": "connection refused", "name": "host name not found", "ssl": "TLS handshake failed"}
        return next(
            (f"could not connect: {cause}" for word, cause in causes.items() if word in text), "could not connect"
        )
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol | UnicodeError):
        return "the address, or one that it redirects to, is not a valid http(s) URL"
    return "the connection broke before the answer was complete"
