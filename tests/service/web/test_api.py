import subprocess
import sys
from xml.etree import ElementTree

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.pages import small
from tests.support.servers import eventually

ATOM = "{http://www.w3.org/2005/Atom}"


def test_a_new_install_answers_from_the_bundled_history(serve):
    get = serve("--no-checks").get
    depths = [get(f"/api/v1/rules?at=v2.1.{n}").json()["rules"]["nesting.max_depth"]["value"] for n in (215, 218, 219)]
    assert depths == [5, 1, 3]
    changes = get("/api/v1/diff?from=2026-07-20&to=2026-07-23").json()["changes"]
    assert ("nesting.max_depth", 5, 1) in [(change["rule"], change["before"], change["after"]) for change in changes]
    found = get("/api/v1/changes?search=AskUserQuestion").json()
    assert (found["changes"][0]["seen_at"][:10], found["basis"]["last_read_at"][:10]) == ("2026-05-26", "2026-11-25")

    for route in ("changes", "versions"):
        whole, paged, offset = get(f"/api/v1/{route}?limit=500").json()[route], [], 0
        while offset is not None:
            page = get(f"/api/v1/{route}?limit=37&offset={offset}").json()
            paged, offset = paged + page[route], page["next_offset"]
        assert paged == whole != []

    feed = ElementTree.fromstring(get("/feed.atom?rule=nesting.max_depth&severity=breaking").content)
    assert all(feed.find(ATOM + tag) is not None for tag in ("id", "title", "updated", "author"))
    assert [entry.findtext(ATOM + "title") for entry in feed.iter(ATOM + "entry")] == [
        "Breaking: Subagents can no longer spawn subagents by default: depth 5 → 1 (the page)",
        "Breaking: Subagents can no longer spawn subagents by default: depth 5 → 1 (recorded in v2.1.217)",
        "Breaking: Subagents can nest less deeply: depth unlimited → 5 (recorded in v2.1.181)",
    ]

    refusals = {
        "rules?at=/etc/hostname": (400, "is not a point"),
        "rules?at=installed": (400, "is not a point"),
        "rules?at=v1.0.0": (404, "older than any"),
        "changes?severity=loud": (400, "severity"),
        "changes?limit=0": (422, "limit"),
        "diff": (422, "from"),
        "versions/1/raw": (404, "bundled"),
        "deliveries": (403, "RULEDRIFT_API_TOKEN"),
    }
    for path, (status, cause) in refusals.items():
        response = get(f"/api/v1/{path}")
        assert response.status_code == status, path
        assert cause in response.text, path


def test_head_and_a_trailing_slash_are_answered(serve):
    url = serve("--no-checks").url
    head = httpx.head(f"{url}/feed.atom")
    assert (head.status_code, head.content, head.headers["content-type"]) == (200, b"", "application/atom+xml")
    drift = httpx.get(f"{url}/api/v1/drift/?x=1", follow_redirects=True)
    assert (str(drift.url), drift.status_code) == (f"{url}/api/v1/drift?x=1", 200)


def test_the_operators_routes_need_the_token(database_url, site, receiver, serve, env):
    env(API_TOKEN="sesame")
    site.serve(small(5))
    receiver.serve(status=410)
    service = serve()
    eventually(lambda: service.get("/api/v1/status").json()["deliveries"]["failed"])
    routes = [("POST", "check"), ("GET", "deliveries"), ("POST", "deliveries/retry")]

    def call(method, path, token="sesame"):
        return httpx.request(
            method, f"{service.url}/api/v1/{path}", headers={"authorization": f"Bearer {token}".encode()}, timeout=60
        )

    assert [call(*route, token).status_code for route in routes for token in ("sesam", "sésame")] == [401] * 6
    samples = {
        (s.name, *s.labels.values()): s.value
        for f in text_string_to_metric_families(service.get("/metrics").text)
        for s in f.samples
    }
    assert (samples["ruledrift_checks_total", "baseline"], samples["ruledrift_deliveries_failed",]) == (1, 1)
    assert samples["ruledrift_last_success_timestamp_seconds",] > 0

    receiver.serve("ok")
    assert call(*routes[1]).json()["alerts"][0]["deliveries"][0]["detail"] == "HTTP 410 Gone"
    assert call(*routes[2]).json() == {"requeued": 1}
    site.serve(small(1, "<script>alert(1)</script> & more"))
    assert call(*routes[0]).json()["outcome"] == "changed"
    eventually(lambda: receiver.types == ["watcher.started", "rules.changed"])

    raw = service.get("/api/v1/versions/2/raw")
    assert "<script>" in raw.text
    assert raw.headers["content-type"] == "text/plain; charset=utf-8"
    feed = service.get("/feed.atom?severity=info&witness=page").content
    assert len(ElementTree.fromstring(feed).findall(ATOM + "entry")) == 2


@pytest.mark.journey
def test_schemathesis_finds_no_server_error(database_url, serve, env):
    env(API_TOKEN="sesame")
    command = [sys.executable, "-m", "schemathesis.cli", "run", serve("--no-checks").url + "/openapi.json"]
    options = (
        "--checks not_a_server_error,response_schema_conformance --max-examples 15 --seed 1 --phases coverage,fuzzing"
    )
    run = subprocess.run(
        [*command, *options.split(), "-H", "Authorization: Bearer sesame"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout
    assert "generated" in run.stdout, run.stdout
