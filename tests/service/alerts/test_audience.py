"""No process harms an alert because of settings that it lacks."""

import re
import shlex
import subprocess

import pytest

from tests.support.pages import small
from tests.support.processes import COMMAND
from tests.support.servers import eventually


def check():
    return subprocess.run([*COMMAND, "check"], capture_output=True).returncode


def problems(cli):
    return [problem for problem in cli("status", "--json").json["problems"] if "not reached" in problem]


def test_a_check_from_a_bare_shell_cancels_and_swallows_nothing(database_url, site, receiver, cli, env):
    env(WEBHOOK_URLS="")
    site.serve(small(5))
    check()
    env(WEBHOOK_URLS=receiver.url)
    receiver.serve(status=503)
    site.serve(small(1))
    assert check() == 3
    env(WEBHOOK_URLS="")
    for page in ("", "", "", small(3)):
        site.serve(page)
        cli("check")
    assert problems(cli)[0].startswith("5 alerts have not reached 127.0.0.1")

    env(WEBHOOK_URLS=receiver.url)
    receiver.serve("ok")
    assert cli("alerts", "retry").code == 0
    assert receiver.types == [
        "watcher.started",
        "rules.changed",
        "watcher.failing",
        "watcher.recovered",
        "rules.changed",
    ]
    assert problems(cli) == []


def test_checks_from_a_shell_do_not_put_off_those_of_serve(site, receiver, serve, cli, env):
    site.serve(small())
    env(INTERVAL="1s")
    service = serve()
    eventually(lambda: cli("check").code == 0 and service.log.count("check unchanged") >= 2)


def test_what_a_revoked_url_missed_goes_to_its_replacement(database_url, rig, receiver, new_server, cli, env, serve):
    rig.check(small(5))
    receiver.serve(status=410)
    rig.check(small(1))
    env(WEBHOOK_URLS=(replacement := new_server()).url)
    service = serve("--no-checks")
    assert "alerts dismiss" in service.get("/").text
    assert "ruledrift_deliveries_undelivered 1.0" in service.get("/metrics").text
    assert service.stop() == 0

    command = re.search(r"`ruledrift (alerts retry --to .*?)`", problems(cli)[0])[1]
    assert cli(*shlex.split(command)).code == 0
    assert replacement.requests[0].headers["webhook-id"] == receiver.requests[-1].headers["webhook-id"]
    rig.check(small(2))
    assert (replacement.types, rig.status().problems) == (["rules.changed"] * 2, [])


def test_a_dismissed_alert_is_no_problem_and_comes_back_only_by_its_id(database_url, rig, receiver, cli):
    receiver.serve(status=503)
    rig.check(small())
    assert "HTTP 503 Service Unavailable. The next try is at 2026-01-05 01:00 UTC" in problems(cli)[0]
    assert (cli("alerts", "dismiss", "--json").json, problems(cli)) == ({"dismissed": 1}, [])
    receiver.serve("ok")
    assert cli("alerts", "retry", "--json").json["requeued"] == 0
    cli("alerts", "retry", receiver.requests[0].headers["webhook-id"])
    assert receiver.types == ["watcher.started"]


def test_an_unknown_destination_is_refused_with_the_known_ones(receiver, cli):
    run = cli("alerts", "retry", "--to", "nowhere")
    assert run.code == 2
    assert "json-" in run.err


def test_alerts_of_another_address_are_still_shown_and_delivered(database_url, rig, site, receiver, cli, env):
    receiver.serve(status=503)
    rig.check(small())
    env(URL=f"{site.url}/moved.md")
    assert (len(problems(cli)), len(cli("alerts", "list", "--json").json["alerts"])) == (1, 1)
    receiver.serve("ok")
    rig.check()
    assert [event["data"]["page"].rpartition("/")[2] for event in receiver.events()] == ["sub-agents", "moved"]


@pytest.mark.journey
def test_a_destination_that_a_rolling_deploy_adds_gets_every_alert(
    database_url, site, receiver, new_server, serve, env
):
    site.serve(small(9))
    env(INTERVAL="0.2s")
    serve()
    eventually(receiver.events)
    env(WEBHOOK_URLS=f"{receiver.url}/hook,{(added := new_server()).url}")
    assert serve("--no-checks").get("/healthz").is_success
    for count, depth in enumerate((8, 7, 6, 5), 1):
        site.serve(small(depth))
        eventually(lambda count=count: len(added.events()) == len(receiver.events("rules.changed")) == count)


def test_a_destination_that_was_simply_replaced_is_no_problem(rig, new_server, env):
    rig.check(small(5))
    env(WEBHOOK_URLS=new_server().url)
    rig.check(small(1))
    assert rig.status().ok
