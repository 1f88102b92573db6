"""Each format against a receiver that refuses what the real service documents that it refuses."""

import json
import re

import pytest

from tests.support.pages import EXAMPLE, edited, small, with_tool_removed


def strings(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in strings(item)]
    return [value] if isinstance(value, str) else []


def slack_accepts(request):
    body = request.json
    texts = [(block["type"], text) for block in body["blocks"] for text in block.get("elements") or [block["text"]]]
    return (
        0 < len(body["text"]) <= 4000
        and len(body["blocks"]) <= 50
        and all(0 < len(text["text"]) <= (150 if kind == "header" else 3000) for kind, text in texts)
        and all(text["type"] == "plain_text" or text["verbatim"] for _, text in texts)
        and body["unfurl_links"] is body["unfurl_media"] is False
    )


def discord_accepts(request):
    (embed,) = request.json["embeds"]
    lengths = [(embed["title"], 256), (embed["description"], 4096)]
    lengths += [pair for field in embed["fields"] for pair in ((field["name"], 256), (field["value"], 1024))]
    return (
        request.path.endswith("wait=true")
        and request.json["allowed_mentions"] == {"parse": []}
        and len(embed["fields"]) <= 25
        and all(0 < len(text) <= limit for text, limit in lengths)
        and sum(len(text) for text, _ in lengths) <= 6000
    )


def teams_accepts(request):
    (attachment,) = request.json["attachments"]
    is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    return is_card and attachment["content"]["type"] == "AdaptiveCard" and len(request.body) < 20_000


ACCEPTS = {
    "json": lambda request: len(request.body) < 20_000,
    "slack": slack_accepts,
    "discord": discord_accepts,
    "teams": teams_accepts,
    "text": lambda request: list(request.json) == ["text"] and 0 < len(request.json["text"]) <= 4000,
    "apprise": lambda request: len(request.json["message"]) <= 32_768,
}
CHAT = [name for name in ACCEPTS if name != "json"]


@pytest.fixture
def message(rig, receiver, env):
    """The words of the alert for a change from one page to another."""

    def send(format_, before, after):
        env(
            WEBHOOK_FORMAT=format_,
            WEBHOOK_URLS=receiver.url.replace("http", "json" if format_ == "apprise" else "http"),
        )
        receiver.respond = lambda handler, request: (200 if ACCEPTS[format_](request) else 400, {}, "")
        rig.check(before)
        rig.check(after)
        assert [request.status for request in receiver.requests] == [200, 200]
        return "\n".join(strings(receiver.requests[1].json)).replace("\\_", "_").replace("\\`", "`")

    return send


@pytest.mark.parametrize("format_", CHAT)
def test_a_message_leads_with_the_worst_and_keeps_changed_apart_from_new(message, env, format_):
    env(BUNDLED_HISTORY="false")
    text = message(format_, small(5), small(2, "Subagents don't inherit the extended thinking setting."))
    parts = [
        "Breaking: Subagents can nest less deeply",
        "Nesting depth: 5 → 2",
        "up to 2 layers",
        "What to do",
        "#limits",
        "newly documented",
    ]
    places = [text.lower().index(part.lower()) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("format_", ACCEPTS)
def test_a_flood_is_cut_to_whole_items_and_counted(message, receiver, format_):
    flood = "".join(f"\n\nSubagents can't use tool {n} & {'<to é> and_ ' * 120}." for n in range(60))
    text = message(format_, small(5), edited("three layers", "one layer") + flood)
    assert "depth 5 → 1" in text
    if format_ == "json":
        data = receiver.events()[1]["data"]
        assert data["changes"][0]["severity"] == "breaking"
        assert len(data["changes"]) + data["omitted"] > 85
    else:
        assert int(re.search(r"(\d+) more changes not shown", text)[1]) > 57


@pytest.mark.parametrize("format_", ACCEPTS)
def test_one_huge_change_still_arrives(message, format_):
    tools = [f"Tool{number}WithANameThatGoesOnAndOnForAVeryLongTime" for number in range(300)]
    assert "Subagents lose Tool0" in message(format_, small(), with_tool_removed("`\n* `".join(tools)))


@pytest.mark.parametrize("format_", CHAT)
def test_the_page_can_never_ping_anyone(message, format_):
    text = message(format_, EXAMPLE, EXAMPLE + "\nSubagents can't use tools of `<!channel>` @everyone @here `<@U1>`.")
    assert "everyone" in text
    assert not re.search(r"<!|@\w", text)


def test_the_generic_body_has_the_documented_shape(message, receiver):
    message("json", small(), with_tool_removed("Workflow"))
    event = json.loads(receiver.requests[1].body)
    assert (list(event), event["timestamp"]) == (["type", "timestamp", "data"], "2026-01-05T02:00:00Z")
    (change,) = event["data"]["changes"]
    assert (change["rule"], change["kind"], change["added"]) == ("tools.removed", "changed", ["Workflow"])
    assert change["evidence"][0]["url"].endswith("/docs/sub-agents#tools")


def test_an_alert_of_sentences_alone_says_so_and_shows_the_changed_words(message, env):
    env(DIGEST=0)
    sentence = "A subagent that was stopped by hand can't be resumed from the panel {}, whatever its settings say."
    rows = "| Field | Use |\n|---|---|\n| `retries` | How often it starts again. It is ignored after {} tries. |"
    before, after = (
        small(extra=f"## Resuming\n\n{sentence.format(when)}\n\n## Fields\n\n{rows.format(tries)}")
        for when, tries in (("on Monday", 2), ("on Friday", 3))
    )
    text = message("slack", before, after)
    assert "No tracked rule changed: 2 edited sentences about subagents" in text
    assert all(words in text for words in ("“Resuming”", "“Fields”", "Monday", "Friday", "retries"))
    assert not re.search(r"stopped by hand|\[-|\{\+", text)


def test_the_quote_of_a_long_list_is_the_item_that_changed(message):
    page = with_tool_removed("Filler`, " + "which has a note that is long " * 20 + "about `it")
    assert "… `open_tab`”" in message(
        "slack", page, edited("* `ScheduleWakeup`", "* `ScheduleWakeup`\n* `open_tab`", page=page)
    )


def test_what_is_left_out_has_a_command_that_shows_it(message, cli):
    sentences = "\n\n".join(f"Subagents can't open port {number}." for number in range(8))
    command = re.search(r"`ruledrift (.*?)`", message("slack", small(), small(extra=f"## More\n\n{sentences}")))[1]
    assert "port 7" in cli(*command.split()).out


@pytest.mark.parametrize("format_", CHAT)
def test_a_message_has_words_and_no_codes(message, format_):
    text = message(
        format_, small(), edited("`EnterPlanMode`", "`EnterPlanMode`\n* `Bash`, at the depth limit", page=small())
    )
    assert "at the depth limit" in text
    assert "at_depth_limit" not in text


def test_a_change_that_the_program_contradicts_leads_with_the_program(message):
    assert message("text", small(5), small(2)).startswith("Only on the page, and not true of v2.0.60: ")
