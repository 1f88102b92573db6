"""One bounded GET of the page or the changelog: the only place that interprets its response."""

import threading
import zlib
from contextlib import closing
from dataclasses import dataclass, replace

import httpx

from scrapers.encoding import MAX_PAGE_BYTES, decode, too_large
from scrapers.errors import NoAnswerError, PageError
from scrapers.http import exchange, retry_after, status_line
from scrapers.page.address import html_twin, page_address

DEADLINE_SECONDS = 30.0
MAX_REDIRECTS = 5

_HEADERS = {"Accept": "text/markdown, text/plain;q=0.9, text/html;q=0.8, */*;q=0.1", "Accept-Encoding": "gzip"}
_MOVED = {404, 410}
_HINTS = {
    401: "the site or a proxy wants a login",
    403: "the site or a proxy refuses this client",
    404: "the page may have moved",
    407: "the proxy wants a login",
    410: "the page is gone",
    429: "the site asks for fewer requests; raise RULEDRIFT_INTERVAL",
}


class FetchError(PageError):
    def __init__(self, message: str, *, status: int | None = None, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait_seconds = wait_seconds


@dataclass(frozen=True)
class Fetched:
    # None if the server says that the ETag still holds.
    body: bytes | None
    etag: str | None = None
    # Where a redirect ended, if not at this page's address.
    moved_to: str | None = None
    from_html_address: bool = False
    # How long a cache has had this answer.
    age_seconds: int = 0


def fetch(
    url: str,
    etag: str | None = None,
    *,
    seconds: float = DEADLINE_SECONDS,
    stop: threading.Event | None = None,
    limit: int = MAX_PAGE_BYTES,
    has_twin: bool = True,
    setting: str = "RULEDRIFT_URL",
) -> Fetched:
    """Get a page, or learn that its ETag still holds. With `has_twin`, its HTML address is tried if that fails.

    `setting` is the variable that names this address.
    """
    try:
        return exchange(
            lambda client: (_get_with_fallback if has_twin else _get)(client, url, etag, limit), seconds, stop
        )
    except NoAnswerError as error:
        raise FetchError(str(error)) from None
    except FetchError as error:
        if error.status not in _MOVED:
            raise
        raise FetchError(f"{error}; check {setting}", status=error.status, wait_seconds=error.wait_seconds) from None


def _get_with_fallback(client: httpx.Client, url: str, etag: str | None, limit: int) -> Fetched:
    """Get the page, and if its `.md` address is gone or broken, its HTML twin."""
    try:
        return _get(client, url, etag, limit)
    except FetchError as error:
        twin = html_twin(url)
        # The `.md` of a moved page has answered 500 while its HTML address redirected.
        if twin is None or error.status not in {*_MOVED, 500} or error.wait_seconds:
            raise
        try:
            return replace(_get(client, twin, None, limit), etag=None, from_html_address=True)
        except FetchError:
            raise error from None


def _get(client: httpx.Client, url: str, etag: str | None, limit: int) -> Fetched:
    request = client.build_request("GET", url, headers=_HEADERS | ({"If-None-Match": etag} if etag else {}))
    for _ in range(MAX_REDIRECTS + 1):
        # Redirects are followed here, because httpx would read each one's body without a limit.
        with closing(client.send(request, stream=True)) as response:
            if response.next_request is None:
                landed = page_address(str(response.url))
                moved_to = landed if landed != page_address(str(httpx.URL(url))) else None
                age = response.headers.get("age", "")[:9]
                return replace(
                    _interpret(response, etag, limit), moved_to=moved_to, age_seconds=int(age) if age.isdecimal() else 0
                )
            request = response.next_request
    raise FetchError(f"more than {MAX_REDIRECTS} redirects")


def _interpret(response: httpx.Response, etag: str | None, limit: int) -> Fetched:
    """Return what the last response of a request gives, or raise FetchError with its cause."""
    status = response.status_code
    if response.headers.get("cf-mitigated") == "challenge":
        raise FetchError("Cloudflare answered with a bot challenge; try from another network or through a proxy")
    if status == 304 and etag:
        return Fetched(None, etag)
    if status not in {200, 203}:
        hint = _HINTS.get(status) or ("the site is in trouble" if status >= 500 else "that is not a whole page")
        raise FetchError(f"{status_line(response)}: {hint}", status=status, wait_seconds=retry_after(response))
    body = _read(response, limit)
    if response.charset_encoding not in {None, "utf-8"}:
        # The stored page has to be readable without its headers.
        body = decode(body, response.charset_encoding).encode()
    tag = response.headers.get("etag", "")
    return Fetched(body, tag if tag.isascii() and 0 < len(tag) < 500 else None)


def _read(response: httpx.Response, limit: int) -> bytes:
    """Read and unpack the body, up to the limit.

    httpx would decompress without a limit, and would pass a truncated stream as whole.
    """
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise FetchError(too_large(limit))
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > limit:
            raise FetchError(too_large(limit))
    content = bytes(body)
    for encoding in reversed(response.headers.get_list("content-encoding", split_commas=True)):
        if encoding.lower() in {"gzip", "x-gzip", "deflate"}:
            content = _inflate(content, limit)
        elif encoding.lower() not in {"identity", ""}:
            raise FetchError("the page came in a content encoding that was not asked for")
    return content


def _inflate(packed: bytes, limit: int) -> bytes:
    content = bytearray()
    while packed:
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            content += stream.decompress(packed, limit + 1 - len(content))
        except zlib.error:
            raise FetchError("the compressed page is damaged") from None
        if len(content) > limit:
            raise FetchError(too_large(limit))
        if not stream.eof:
            raise FetchError("the compressed page is truncated")
        packed = stream.unused_data.lstrip(b"\0")
    return bytes(content)
