import base64
import logging
import threading
import time

import pytest
from standardwebhooks import Webhook

from service.alerts.sending import signature
from service.settings.destinations import FORMATS
from tests.support.pages import UNREADABLE, small, with_tool_removed
from tests.support.servers import eventually


def states(cli):
    """Oldest first."""
    alerts = cli("alerts", "list", "--json").json["alerts"]
    return [delivery["state"] for alert in reversed(alerts) for delivery in alert["deliveries"]]


def test_the_signature_matches_the_published_vector():
    expected = "v1,fhksJF5ElKjlPoT/jtefCO5XjQPvhf7Dhf/8R1ad9yU="
    assert signature((bytes(range(32)),), "msg_1", 1700000000, b"{}") == expected


def test_during_a_rotation_both_secrets_verify(receiver, cli, env, secret):
    new = "whsec_" + base64.b64encode(b"n" * 24).decode()
    env(WEBHOOK_SECRET=f"{new} {secret}")
    assert cli("alerts", "test").code == 0
    (request,) = receiver.requests
    assert [Webhook(key).verify(request.body, request.headers)["type"] for key in (new, secret)] == ["watcher.test"] * 2


def test_alerts_wait_in_order_for_a_receiver_that_is_down(database_url, rig, receiver, cli):
    receiver.serve(status=503)
    for depth in (5, 1, 3):
        rig.check(small(depth))
    assert states(cli) == ["waiting"] * 3
    receiver.serve("ok")
    rig.deliver(hours=1)
    assert [event["data"].get("to_version") for event in receiver.events()] == [None, 2, 3]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 3


def test_retries_follow_the_schedule_then_give_up_visibly_and_can_be_sent_again(database_url, rig, receiver, cli):
    receiver.serve(status=500)
    rig.check(small())
    for gap in (5, 300, 1800, 7200, 18000, 36000, 50400, 72000, 86400):
        assert rig.deliver(seconds=gap * 0.85) == []
        assert len(rig.deliver(seconds=gap * 0.3)) == 1
    assert (states(cli), rig.deliver(days=9)) == (["failed"], [])
    assert "failed for good" in cli("status").out
    receiver.serve("ok")
    assert cli("alerts", "retry").code == 0
    assert (states(cli), len({request.headers["webhook-id"] for request in receiver.requests})) == (["delivered"], 1)


def test_retry_after_lengthens_the_gap(rig, receiver):
    receiver.serve(status=429, retry_after=600)
    rig.check(small())
    assert [len(rig.deliver(seconds=seconds)) for seconds in (590, 20)] == [0, 1]


def test_discords_retry_after_is_read_from_its_body(rig, receiver, env):
    env(WEBHOOK_FORMAT="discord")
    receiver.serve('{"retry_after": 64.5}', status=429)
    rig.check(small())
    assert [len(rig.deliver(seconds=seconds)) for seconds in (60, 5)] == [0, 1]


def test_a_discord_forum_is_said_to_need_a_thread(rig, receiver, env):
    env(WEBHOOK_FORMAT="discord")
    receiver.serve('{"message": "Name a thread", "code": 220001}', status=400)
    rig.check(small())
    assert "needs a thread" in rig.status().problems[0]
    assert "?thread_id=" in rig.status().problems[0]


@pytest.mark.parametrize(
    ("format_", "status", "state"),
    [
        ("json", 410, "failed"),
        ("json", 404, "waiting"),
        ("json", 302, "waiting"),
        ("slack", 404, "failed"),
        ("teams", 502, "waiting"),
    ],
)
def test_only_a_permanent_refusal_fails_at_once_and_unblocks_the_queue(rig, receiver, cli, env, format_, status, state):
    env(WEBHOOK_FORMAT=format_)
    receiver.serve(status=status, location="/elsewhere")
    rig.check(small(5))
    receiver.serve("ok")
    rig.check(small(1), seconds=1)
    assert states(cli) == [state, "delivered" if state == "failed" else "waiting"]


@pytest.mark.journey
def test_a_hanging_destination_holds_up_neither_the_others_nor_the_checks(site, receiver, new_server, env, serve):
    hanging, release = new_server(), threading.Event()
    hanging.respond = lambda handler, request: release.wait() and None
    env(WEBHOOK_URLS=f"{hanging.url},{receiver.url}", INTERVAL="0.1s", TIMEOUT="1h")
    site.serve(small(5))
    service = serve()
    eventually(lambda: hanging.requests and receiver.events())
    site.serve(small(1))
    eventually(lambda: receiver.events("rules.changed"))
    assert (service.stop(), len(hanging.requests)) == (0, 1)
    release.set()


def test_each_destination_has_its_own_filters(rig, new_server, env, write):
    tools, urgent = new_server(), new_server()
    config = f'[destinations.tools]\nurl = "{tools.url}"\nrules = ["tools.*"]\n'
    env(CONFIG=write("c.toml", f'{config}[destinations.urgent]\nurl = "{urgent.url}"\nmin_severity = "breaking"'))
    sentence = "Subagents can't use tools that need a display."
    for page in (
        small(3),
        small(5),
        with_tool_removed("Workflow", small(5, sentence)),
        with_tool_removed("Workflow", UNREADABLE + sentence),
    ):
        rig.check(page)

    def rules(server):
        return [[change["rule"] for change in event["data"]["changes"]] for event in server.events("rules.changed")]

    assert rules(tools) == [["tools.removed", None]]
    assert rules(urgent) == [["tools.removed"], ["nesting.max_depth"]]
    assert tools.types[0] == urgent.types[0] == "watcher.started"


def test_the_heartbeat_follows_good_checks_only(site, new_server, cli, env):
    monitor = new_server()
    env(HEARTBEAT_URL=f"{monitor.url}/ping")
    codes = [site.serve(page) or cli("check").code for page in (small(), "", small())]
    assert (codes, len(monitor.requests)) == ([0, 1, 0], 2)


def test_apprise_delivers_plain_text(receiver, cli, env):
    env(WEBHOOK_URLS=receiver.url.replace("http", "json"))
    assert cli("alerts", "test").code == 0
    assert receiver.requests[0].json["title"] == "Test alert from ruledrift"


@pytest.mark.parametrize("failure", ["refuses", "redirects", "hangs up", "is down"])
@pytest.mark.parametrize("format_", FORMATS)
def test_no_sender_leaks_its_url_or_secret(format_, failure, site, receiver, cli, env, secret, tmp_path):
    url = receiver.url.replace("//", "//user:hunter2@") + "/hunter2?sig=hunter2"
    env(WEBHOOK_URLS=url.replace("http", "json") if format_ == "apprise" else url, WEBHOOK_FORMAT=format_)
    env(HEARTBEAT_URL=url, LOG_FORMAT="json")
    site.serve(small())
    receiver.serve(f"no route for {url}", status=302 if failure == "redirects" else 400, location=url)
    if failure == "hangs up":
        receiver.respond = lambda handler, request: None
    elif failure == "is down":
        receiver.close()
    runs = [
        cli(*command.split())
        for command in ("check", "alerts test", "alerts retry", "alerts list", "status --json", "export")
    ]
    assert [run.code for run in runs] == [3, 3, 3, 0, 0, 0]
    everything = "".join(run.out + run.err for run in runs) + (tmp_path / "test.db").read_text("latin-1")
    assert [hidden for hidden in ("hunter2", secret[6:], receiver.url[7:]) if hidden in everything] == []
    assert not logging.getLogger("httpx").isEnabledFor(logging.INFO)


@pytest.mark.journey
def test_a_slow_receiver_gets_an_apprise_alert_once_and_its_url_may_have_commas(receiver, new_server, cli, env):
    other = new_server()
    receiver.respond = lambda handler, request: time.sleep(4.5) or (200, {}, "ok")
    env(WEBHOOK_URLS=f"{receiver.url.replace('http', 'ntfy')}/topic?actions=view,Open,{other.url}/page")
    assert cli("alerts", "test").code == 0
    assert (len(receiver.requests), other.requests) == (1, [])


@pytest.mark.parametrize("body", ["too many blocks", '{"code": 5, "message": "too many blocks"}'])
def test_the_reason_for_a_400_is_passed_on(receiver, cli, body):
    receiver.serve(body, status=400)
    assert "HTTP 400 Bad Request: too many blocks" in cli("alerts", "test").out


@pytest.mark.parametrize(
    "variables",
    [
        {"NO_PROXY": "[::1],fd07:b51a::/64,127.0.0.0/8", "HTTP_PROXY": "http://127.0.0.1:9"},
        {"NO_PROXY": "127.0.0.1", "ALL_PROXY": "socks5://127.0.0.1:9"},
    ],
)
def test_unusual_proxy_variables_stop_nothing(site, receiver, cli, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    site.serve(small())
    assert (cli("check").code, receiver.types) == (0, ["watcher.started"])
