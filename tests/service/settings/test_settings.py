import re
from datetime import timedelta

import pytest

from service.settings import load_settings
from service.settings.destinations import format_of
from tests.support.pages import ROOT


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("INTERVAL", "soon"),
        ("INTERVAL", "0"),
        ("SETTLE", "-1h"),
        ("URL", "ftp://example.com/hunter2"),
        ("DATABASE_URL", "mysql://me:hunter2@example.com/db"),
        ("DATABASE_URL", "sqlite://"),
        ("WEBHOOK_URLS", "hooks.example.com/hunter2"),
        ("WEBHOOK_URLS", "https://:99999/hunter2"),
        ("WEBHOOK_URLS", "nosuchservice://hunter2"),
        ("WEBHOOK_URLS", "http://127.0.0.1:9/a;http://127.0.0.1:9/hunter2"),
        ("DATABASE_URL", "postgres://me:p@hunter2@127.0.0.1:9/db"),
        ("WEBHOOK_SECRET", "hunter2!"),
        ("WEBHOOK_SECRET_FILE", "missing"),
        ("MIN_SEVERITY", "urgent"),
        ("PORT", "70000"),
        ("CONFIG", "missing.toml"),
    ],
)
def test_a_bad_setting_exits_2_naming_it_and_not_its_secret(site, cli, env, name, value):
    env(**{name: value})
    run = cli("check")
    assert run.code == 2
    assert f"RULEDRIFT_{name}" in run.err
    assert "hunter2" not in run.err


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ('intervall = "1h"', "intervall: unknown setting; did you mean interval?"),
        ('[destinations.a]\nurl = "https://example.com"\nsecrets = "x"', "destinations.a.secrets: unknown setting"),
        ('[destinations.a]\nformat = "slack"', "destinations.a.url: missing"),
        ('[destinations.a]\nurl = "https://example.com"\nrules = ["tool.*"]', "no rule matches 'tool.*'"),
        ('[[destinations]]\nurl = "https://example.com"', "[destinations.NAME]"),
        ("interval = ", "line 1"),
    ],
)
def test_a_bad_settings_file_is_refused(cli, write, toml, complaint):
    run = cli("status", "--config", write("c.toml", toml + "\n"))
    assert run.code == 2
    assert complaint in run.err


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("15M", 900), ("1d", 86400), ("1h30m", 5400), ("2 hours", 7200), ("45", 45)]
)
def test_lengths_of_time(text, seconds):
    assert load_settings({"RULEDRIFT_INTERVAL": text}).interval == timedelta(seconds=seconds)


def test_variables_win_over_the_file_and_secrets_come_from_files(write, secret):
    write("secret", f"\ufeff{secret}\r\n")
    write("url", "https://hooks.slack.com/services/a\n")
    lines = ['\ufeffinterval = "2h"', "port = 1", "[destinations.team]", 'url_file = "url"', 'secret_file = "secret"']
    settings = load_settings({"RULEDRIFT_PORT": "2", "RULEDRIFT_CONFIG": str(write("c.toml", "\r\n".join(lines)))})
    (team,) = settings.destinations
    assert (settings.interval, settings.port) == (timedelta(hours=2), 2)
    assert (team.name, team.format, team.keys) == ("team", "slack", (bytes(range(32)),))
    assert "hooks.slack" not in repr(settings)


def test_a_misspelt_variable_is_pointed_out_and_kubernetes_own_are_not():
    settings = load_settings(
        {"RULEDRIFT_WEBHOOK_URL": "x", "RULEDRIFT_SERVICE_PORT": "1", "RULEDRIFT_PORT": "tcp://a:1"}
    )
    assert settings.warnings == ("RULEDRIFT_WEBHOOK_URL is not a setting; did you mean RULEDRIFT_WEBHOOK_URLS?",)


def test_a_list_of_urls_keeps_the_commas_inside_one():
    settings = load_settings({"RULEDRIFT_WEBHOOK_URLS": "mailto://example.com?to=a,b, https://example.com/x"})
    assert [destination.url for destination in settings.destinations] == [
        "mailto://example.com?to=a,b",
        "https://example.com/x",
    ]


@pytest.mark.parametrize(
    ("url", "format_"),
    [
        ("https://hooks.slack.com/services/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x", "teams"),
        ("https://x.environment.api.powerplatform.com/powerautomate/x", "teams"),
        ("https://hooks.slack.com.example.com/x", "json"),
        ("tgram://token/chat", "apprise"),
    ],
)
def test_the_format_follows_from_the_url(url, format_):
    assert format_of(url) == format_


def test_the_images_defaults_override_nothing(write):
    image = dict(re.findall(r"(RULEDRIFT_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))
    assert load_settings(image).database_url == "sqlite:////data/ruledrift.db"
    secret = {"RULEDRIFT_DATABASE_URL_FILE": str(write("secret", "sqlite:///from-a-secret"))}
    assert load_settings(image | secret).database_url == "sqlite:///from-a-secret"
    settings = load_settings(image, str(write("c.toml", 'database_url = "sqlite:///from-the-file"\nhost = "::1"')))
    assert (settings.database_url, settings.host, settings.warnings) == ("sqlite:///from-the-file", "::1", ())


@pytest.mark.parametrize(
    "host",
    [
        "a.api.gov.powerplatform.microsoft.us",
        "a.api.appsplatform.us",
        "a.logic.azure.cn",
        "a.api.powerplatform.partner.microsoftonline.cn",
    ],
)
def test_teams_is_known_on_all_its_hosts(host):
    assert load_settings({"RULEDRIFT_WEBHOOK_URLS": f"https://{host}/workflows/1"}).destinations[0].format == "teams"


@pytest.mark.parametrize(
    "url",
    [
        "https://chat.googleapis.com/v1/spaces/A/messages?key=hunter2",
        f"https://chat.example.com/hooks/{'a1' * 13}",
        f"https://chat.example.com/hooks/{'a1' * 12}/{'Zz' * 24}",
    ],
)
def test_google_chat_mattermost_and_rocket_chat_get_text(url):
    settings = load_settings({"RULEDRIFT_WEBHOOK_URLS": url})
    assert (settings.destinations[0].format, settings.warnings) == ("text", ())


def test_a_service_that_can_show_no_format_gets_a_warning():
    (warning,) = load_settings({"RULEDRIFT_WEBHOOK_URLS": "https://hooks.slack.com/triggers/T1/2/hunter2"}).warnings
    assert "incoming webhook" in warning
    assert "hunter2" not in warning


@pytest.mark.parametrize(
    "urls",
    [
        ["ntfy://host/topic?actions=view,Open,https://example.com/page", "https://example.com/hook"],
        ["ntfy://host/topic?priority=high", "https://example.com/hook"],
        ["46elks://user:word@123/456"],
    ],
)
def test_a_comma_splits_urls_but_not_a_list_inside_one(urls):
    assert [d.url for d in load_settings({"RULEDRIFT_WEBHOOK_URLS": ",".join(urls)}).destinations] == urls
