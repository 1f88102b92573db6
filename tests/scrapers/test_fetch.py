import gzip
import time
from email.utils import formatdate

import pytest

from scrapers.encoding import MAX_PAGE_BYTES
from scrapers.fetch import FetchError, fetch

PAGE = "Subagents can’t spawn other subagents.".encode()


def test_it_says_who_it_is_and_unpacks_gzip(site):
    site.serve(gzip.compress(PAGE[:9]) + gzip.compress(PAGE[9:]), content_encoding="gzip")
    assert fetch(site.url).body == PAGE
    assert site.requests[0].headers["user-agent"].startswith("ruledrift/")


def test_the_declared_charset_is_honoured(site):
    site.serve("Caffè, città".encode("cp850"), content_type="text/plain; charset=cp850")
    assert fetch(site.url).body.decode() == "Caffè, città"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 503}, "HTTP 503"),
        ({"status": 404}, "may have moved"),
        ({"status": 304}, "HTTP 304"),
        ({"status": 206, "body": PAGE}, "not a whole page"),
        ({"status": 403, "cf_mitigated": "challenge"}, "bot challenge"),
        ({"status": 302, "location": "/again"}, "redirects"),
        ({"status": 302, "location": "file:///page.md"}, "not a valid http"),
        ({"body": PAGE, "content_length": 9000}, "broke"),
        ({"body": gzip.compress(PAGE)[:-6], "content_encoding": "gzip"}, "truncated"),
        ({"body": PAGE, "content_encoding": "gzip"}, "damaged"),
        ({"body": PAGE, "content_encoding": "br"}, "not asked for"),
        ({"body": b"a" * (MAX_PAGE_BYTES + 1)}, "limit of 5 MB"),
        ({"body": gzip.compress(gzip.compress(bytes(6 << 20))), "content_encoding": "gzip, gzip"}, "limit of 5 MB"),
    ],
)
def test_a_bad_answer_fails_with_its_cause(site, answer, cause):
    site.serve(**answer)
    with pytest.raises(FetchError, match=cause):
        fetch(f"{site.url}/page.md")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nx-slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_trickle_meets_the_total_deadline(site, start):
    def trickle(handler, request):
        handler.wfile.write(start)
        for _ in range(400):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    site.respond = trickle
    with pytest.raises(FetchError, match=r"within 0\.3 seconds"):
        fetch(site.url, seconds=0.3)


def test_an_unreachable_site_is_named_without_its_password(site):
    site.close()
    with pytest.raises(FetchError) as caught:
        fetch(site.url.replace("//", "//me:hunter2@"))
    assert str(caught.value) == "could not connect: connection refused"


def test_retry_after_may_be_a_date(site):
    site.serve(status=429, retry_after=formatdate(time.time() + 600, usegmt=True))
    with pytest.raises(FetchError) as caught:
        fetch(site.url)
    assert caught.value.wait_seconds == pytest.approx(600, abs=30)


def test_redirects_are_followed_and_reported(site):
    site.respond = lambda _, request: (301, {"location": "/new.md"}, "") if "old" in request.path else (200, {}, PAGE)
    fetched = fetch(f"{site.url}/old.md")
    assert (fetched.body, fetched.moved_to) == (PAGE, f"{site.url}/new")


def test_the_proxy_variable_is_honoured(site, new_server, monkeypatch):
    proxy = new_server()
    proxy.serve(PAGE)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert fetch(f"{site.url}/page.md").body == PAGE
    assert ([request.path for request in proxy.requests], site.requests) == ([f"{site.url}/page.md"], [])
