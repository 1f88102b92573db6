import sqlite3
from contextlib import closing

import pytest
from standardwebhooks import Webhook

from scrapers.rules import RULES
from storage.history import upkeep, versions
from tests.support.agents import agent
from tests.support.pages import EXAMPLE, UNREADABLE, edited, small, with_tool_removed
from tests.support.restyling import as_html

CHALLENGE = "<html><title>Just a moment...</title></html>"
HALF = EXAMPLE[: EXAMPLE.index("## Tools")]


def announced(receiver):
    """For each rules.changed, its typed changes as (before, after)."""
    return [
        [(c["before"], c["after"]) for c in e["data"]["changes"] if c["rule"]] for e in receiver.events("rules.changed")
    ]


def test_the_first_check_is_a_baseline_and_a_change_is_one_signed_alert(database_url, rig, receiver, secret, env):
    env(PUBLIC_URL="https://example.com/drift/")
    outcomes = [rig.check(page).outcome for page in (small(5), small(5), small(1), small(1))]
    assert outcomes == ["baseline", "unchanged", "changed", "unchanged"]
    started, changed = (Webhook(secret).verify(request.body, request.headers) for request in receiver.requests)
    assert (started["type"], started["data"]["rules_read"]) == ("watcher.started", 3)
    assert (changed["type"], changed["data"]["severity"]) == ("rules.changed", "breaking")
    points = "from=2026-01-05T01:00:00Z&to=2026-01-05T03:00:00Z"
    assert changed["data"]["compare_url"] == f"https://example.com/drift/compare?{points}"
    assert announced(receiver) == [[(5, 1)]]


def test_an_unchanged_body_is_not_parsed_again(rig):
    rig.check(small())
    versions.parse.cache_clear()
    rig.check()
    assert versions.parse.cache_info().misses == 0


def test_a_changed_page_is_parsed_and_compared_once(rig, monkeypatch):
    rig.check(small(5))
    versions.parse.cache_clear()
    compared = []
    monkeypatch.setattr("storage.diff.with_statements", lambda changes, *_: compared.append(1) or changes)
    assert rig.check(small(1)).changes
    assert (versions.parse.cache_info().misses, compared) == (1, [1])


def test_a_side_remark_is_stored_and_alerts_only_those_who_ask(rig, receiver, env):
    rig.check(small())
    rig.check(small(extra="## Looks\n\nAgents have colours."))
    assert (len(rig.versions()), receiver.types) == (2, ["watcher.started"])
    env(MIN_SEVERITY="info", DIGEST=0)
    rig.check(small(extra="## Looks\n\nAgents have icons and names."))
    assert receiver.events("rules.changed")[0]["data"]["severity"] == "info"


def test_an_etag_is_sent_only_for_the_version_that_it_belongs_to(rig, site):
    site.serve(small(5), etag='"five"')
    rig.check()
    site.serve(CHALLENGE, etag='"challenge"')
    rig.check()
    site.serve(status=304)
    assert rig.check().outcome == "unchanged"
    assert [request.headers.get("if-none-match") for request in site.requests] == [None, '"five"', '"five"']


def test_a_trial_against_another_address_has_a_history_of_its_own(rig, site, env):
    rig.check(small(5))
    env(URL=f"{site.url}/other.md")
    assert rig.check(small(1)).outcome == "baseline"
    env(URL=f"{site.url}/docs/sub-agents")
    assert rig.check(small(5)).outcome == "unchanged"


def test_an_import_never_alerts_and_never_swallows_an_alert(rig, receiver, cli, write):
    rig.check(small(5))
    cli("import", write("2026-01-05T013000Z.md", small(1)))
    assert announced(receiver) == []
    assert rig.check(small(1)).outcome == "unchanged"
    assert announced(receiver) == [[(5, 1)]]


def test_the_first_live_check_names_the_breaking_changes_since_the_stored_history(rig, receiver, cli, write):
    cli("import", write("2025-12-01.md", small(5)))
    rig.check(small(1))
    assert [(e["type"], e["data"]["changes_since_stored"]) for e in receiver.events()] == [("watcher.started", 1)]
    assert [(c["rule"], c["after"]) for c in receiver.events()[0]["data"]["changes"]] == [("nesting.max_depth", 1)]


def test_when_the_md_address_is_gone_the_html_is_read_and_nobody_is_alerted(rig, site, receiver):
    rig.check(EXAMPLE)
    site.respond = lambda _, request: (404, {}, "") if request.path.endswith(".md") else (200, {}, as_html(EXAMPLE))
    rig.check()
    assert "HTML address" in rig.status().notes[0]
    rig.check(EXAMPLE)
    assert (receiver.types, rig.status().notes) == (["watcher.started"], [])


class TestFailures:
    @pytest.mark.parametrize("body", ["", CHALLENGE, "# Not found\n\nTry the search."])
    def test_what_is_not_the_page_never_becomes_a_version(self, rig, receiver, body):
        outcomes = [rig.check(page).outcome for page in (small(), body, body, small())]
        assert outcomes == ["baseline", "failed", "failed", "unchanged"]
        assert (len(rig.versions()), receiver.types) == (1, ["watcher.started"])

    def test_three_in_a_row_alert_once_with_a_daily_reminder_and_a_recovery(self, database_url, rig, site, receiver):
        rig.check(small(5))
        site.serve(status=503)
        counts = [
            rig.check(hours=hours) and len(receiver.events("watcher.failing")) for hours in (1, 1, 1, 1, 22, 1, 1)
        ]
        assert counts == [0, 0, 1, 1, 1, 2, 2]
        assert "HTTP 503" in rig.status().problems[0]
        rig.check(small(1))
        assert receiver.types[-2:] == ["watcher.recovered", "rules.changed"]
        assert rig.status().ok

    def test_a_pause_that_the_site_asks_for_is_a_problem_but_no_run_of_failures(self, rig, site, receiver):
        site.serve(status=503, retry_after=3 * 3600)
        rig.check()
        assert [rig.check(small(), minutes=1).outcome for _ in range(4)] == ["failed"] * 4
        status = rig.status()
        assert (status.ok, status.failures_in_a_row, status.checks_by_outcome) == (False, 1, {"failed": 1})
        assert "asked for a pause" in status.problems[0]
        assert "tries now" not in status.problems[0]
        assert rig.check(small(), hours=3).outcome == "baseline"
        assert (len(site.requests), receiver.types) == (2, ["watcher.started"])

    def test_a_site_that_asks_for_one_pause_after_another_is_announced_as_failing(self, rig, site, receiver):
        site.serve(status=429, retry_after=3 * 3600)
        for _ in range(7):
            rig.check(hours=1)
        assert (len(site.requests), receiver.types) == (3, ["watcher.failing"])

    def test_a_fault_in_the_parser_is_a_failed_check(self, rig, monkeypatch):
        monkeypatch.setitem(RULES, "broken", None)
        assert "internal error" in rig.check(small(77)).detail

    def test_checks_that_have_stopped_are_a_problem(self, rig):
        rig.check(small())
        rig.deliver(hours=3)
        assert "overdue" in rig.status().problems[0]


class TestShrinking:
    def test_a_passing_truncation_alerts_nobody(self, rig, receiver):
        outcomes = [rig.check(page).outcome for page in (EXAMPLE, HALF, EXAMPLE, HALF, small(), EXAMPLE)]
        assert outcomes == ["baseline", "failed", "unchanged", "failed", "failed", "unchanged"]
        assert receiver.types == ["watcher.started"]

    def test_it_counts_when_the_next_check_finds_the_same_state(self, rig, receiver):
        outcomes = [rig.check(page).outcome for page in (EXAMPLE, HALF, HALF.replace("* ", "- "))]
        assert outcomes == ["baseline", "failed", "changed"]
        assert receiver.events("rules.changed")[0]["data"]["changes"][0]["kind"] == "undocumented"

    def test_losing_text_alone_needs_confirming_too(self, rig):
        rig.check(small(extra="The sky is blue. " * 30))
        assert "of its text" in rig.check(small()).detail

    def test_a_redirect_to_another_page_with_a_few_rules_is_never_accepted(self, rig, site):
        rig.check(EXAMPLE)
        site.respond = lambda _, r: (200, {}, small()) if r.path == "/teams" else (302, {"location": "/teams"}, "")
        assert all("seems another page" in rig.check().detail for _ in range(3))


class TestFlapping:
    def test_the_change_and_its_revert_alert_and_the_rest_is_held(self, database_url, rig, receiver):
        results = [rig.flip(small(depth)) for depth in (5, 1, 5, 1, 5, 1)]
        assert (announced(receiver), len(rig.versions())) == ([[(5, 1)], [(1, 5)]], 6)
        assert receiver.events()[-1]["data"]["reverts"]["id"] == receiver.requests[1].headers["webhook-id"]
        assert "held until 2026-01-05 18:03 UTC" in results[-1].detail
        assert "flapping" in rig.status().notes[0]
        assert rig.check(hours=11).held
        rig.check(hours=1)
        assert announced(receiver)[2:] == [[(5, 1)]]
        assert (rig.check().alerts, rig.status().held) == ((), None)

    def test_settling_on_the_announced_state_sends_nothing(self, rig, receiver):
        for depth in (5, 1, 5, 1, 5):
            rig.flip(small(depth))
        assert rig.check(hours=13).held is None
        assert len(announced(receiver)) == 2

    def test_a_new_state_alerts_at_once_against_what_was_announced(self, rig, receiver):
        for depth in (5, 1, 5, 1, 3):
            rig.flip(small(depth))
        assert announced(receiver)[2:] == [[(5, 3)]]

    def test_other_bytes_do_not_make_a_new_state(self, rig, receiver):
        for number, depth in enumerate((5, 1, 5, 1, 5, 1)):
            rig.flip(small(depth, f"## About\n\nBuild {number}."))
        assert len(announced(receiver)) == 2

    def test_a_state_not_seen_for_48_hours_is_new_again(self, rig, receiver):
        for depth in (5, 1, 5):
            rig.flip(small(depth))
        rig.flip(small(1), hours=49)
        assert len(announced(receiver)) == 3

    def test_settle_0_holds_nothing(self, rig, receiver, env):
        env(SETTLE=0)
        for depth in (5, 1, 5, 1, 5):
            rig.flip(small(depth))
        assert len(announced(receiver)) == 4

    def test_a_breaking_revert_of_a_change_that_nobody_wanted_is_not_held(self, rig, receiver, env):
        env(MIN_SEVERITY="breaking")
        for depth in (1, 5, 1):
            rig.flip(small(depth))
        assert announced(receiver) == [[(5, 1)]]

    def test_one_stale_answer_every_ten_hours_is_never_believed(self, rig, receiver):
        rig.check(small(5))
        for hour in range(40):
            rig.check(small(5 if hour % 10 == 9 else 1))
        assert (announced(receiver), len(rig.versions())) == ([[(5, 1)]], 2)

    def test_a_copy_that_is_older_than_the_latest_page_is_not_believed(self, rig, site, receiver):
        rig.check(small(5))
        rig.check(small(1))
        for age in (4000, 7600):
            site.serve(small(5), age=age)
            assert "a cache answered" in rig.check().detail
        assert announced(receiver) == [[(5, 1)]]
        assert "not yet confirmed" in rig.status().notes[0]

    def test_a_copy_that_is_days_old_is_a_failed_check(self, rig, site):
        site.serve(small(), age=3 * 86400)
        assert rig.check().outcome == "failed"

    def test_a_hold_has_a_ceiling(self, rig, receiver):
        for depth in (5, 1, 5):
            rig.flip(small(depth))
        for _ in range(3):
            rig.flip(small(1), hours=1)
            rig.check(hours=9)
            rig.flip(small(5), minutes=1)
        assert announced(receiver)[:3] == [[(5, 1)], [(1, 5)], [(5, 1)]]


class TestClock:
    def test_one_check_a_year_ahead_misdates_nothing(self, database_url, rig, receiver, cli):
        rig.check(small(5))
        rig.check(small(4), days=365)
        rig.check(small(3), days=-365, hours=2)
        assert [version.seen_at.year for version in rig.versions()] == [2026] * 3
        assert {c["seen_at"][:4] for c in cli("history", "--witness", "page", "--json").json["changes"]} == {"2026"}
        assert announced(receiver) == [[(5, 4)], [(4, 3)]]
        assert rig.status().ok is True

    def test_a_clock_that_is_wrongly_set_back_redates_nothing(self, rig):
        for depth in (5, 4, 3):
            rig.check(small(depth))
        before = [version.seen_at for version in rig.versions()]
        rig.check(days=-4000)
        assert [version.seen_at for version in rig.versions()] == before

    def test_a_retry_is_not_put_off(self, rig, receiver):
        receiver.serve(status=503)
        rig.check(small())
        receiver.serve("ok")
        assert [delivery.state for delivery in rig.deliver(days=-3)] == ["delivered"]


class TestDigest:
    FIRST, SECOND = "A subagent starts in your shell's folder.", "Each subagent gets its own log of tools."

    def test_by_default_sentences_wait_a_week_and_go_out_together(self, rig, receiver):
        for extra in ("", self.FIRST, f"{self.FIRST} {self.SECOND}"):
            rig.check(small(extra=extra), days=2)
        assert receiver.types == ["watcher.started"]
        assert "digest" in rig.status().notes[0]
        rig.check(days=5)
        data = receiver.events()[-1]["data"]
        assert data["digest"] is True
        assert [change["after"] for change in data["changes"]] == [self.FIRST, self.SECOND]

    def test_a_rule_change_never_waits_and_takes_them_along(self, rig, receiver):
        for page in (small(5), small(5, self.FIRST), small(1, self.FIRST)):
            rig.check(page)
        assert [change["rule"] for change in receiver.events()[-1]["data"]["changes"]] == ["nesting.max_depth", None]

    @pytest.mark.parametrize(
        ("digest", "sentence"),
        [
            ("7d", "From v2.1.361 a subagent can't call `WebFetch`."),
            ("7d", "Only the main conversation may use `Skill`."),
            ("7d", "Starting with v2.1.362, `WebSearch` is limited to the main conversation."),
            ("7d", "As of v2.1.364, subagents must get approval before each `Write`."),
            (0, FIRST),
        ],
    )
    def test_what_takes_something_away_never_waits_and_with_0_nothing_does(self, rig, receiver, env, digest, sentence):
        env(DIGEST=digest)
        rig.check(small())
        assert rig.check(small(extra=sentence)).alerts == ("rules.changed",)


class TestBlindness:
    def test_an_unreadable_rule_alerts_once_and_stays_flagged(self, rig, receiver, env, cli):
        env(MIN_SEVERITY="breaking")
        for page in (small(5), UNREADABLE, UNREADABLE + "\n"):
            rig.check(page)
        ((change,),) = [event["data"]["changes"] for event in receiver.events("rules.changed")]
        assert change["kind"] == "unreadable"
        assert "varies" in change["evidence"][0]["quote"]
        assert rig.status().unreadable == ["nesting.max_depth"]
        assert "unreadable. Last value, now stale: 5" in cli("rules").out
        rig.check(small(1))
        assert announced(receiver)[-1] == [(5, 1)]
        assert rig.status().ok is True

    @pytest.fixture
    def upgrade_parser(self, monkeypatch):
        """Installs a next parser, which takes the page's `old` for `new`."""

        def upgrade(old, new):
            from scrapers.page import read

            original = read.read_document
            monkeypatch.setattr(read, "read_document", lambda text: original(text.replace(old, new)))
            for module in ("storage.history.upkeep", "storage.history.versions", "storage.watch"):
                monkeypatch.setattr(f"{module}.PARSER_VERSION", 10**6)
            versions.parse.cache_clear()

        yield upgrade
        versions.parse.cache_clear()

    def test_a_new_parser_rebuilds_the_history_and_is_not_drift(self, rig, receiver, cli, upgrade_parser):
        rig.check(small())
        upgrade_parser("20 subagents", "30 subagents")
        assert cli("rules", "--json").json["rules"]["limits.concurrent"]["value"] == 30
        rig.check()
        assert receiver.types == ["watcher.started"]
        with rig.installation() as installation:
            assert installation.page.parser_version == upkeep.PARSER_VERSION

    def test_a_rule_that_a_new_parser_can_read_is_announced(self, rig, receiver, upgrade_parser):
        rig.check(small(5))
        rig.check(UNREADABLE)
        upgrade_parser("have a depth limit that varies", "can nest two layers deep")
        rig.check()
        rig.check()
        assert announced(receiver) == [[(5, None)], [(5, 2)]]


def test_an_alert_names_the_one_agent_that_the_change_breaks(rig, receiver, env, write):
    agent = "---\nname: {}\ndescription: Helps.\ntools: {}\n---\nDo the work.\n"
    write("agents/browser.md", agent.format("browser", "Read, WebFetch"))
    env(AGENTS=write("agents/reader.md", agent.format("reader", "Read")).parent)
    rig.check(EXAMPLE)
    rig.check(without_fetch := edited("`Write`, and `WebFetch`", "and `Write`"))
    rig.check(edited("20 subagents", "9 subagents", page=without_fetch))
    env(AGENTS="/no/such/folder")
    rig.check(edited("20 subagents", "8 subagents"))
    assert [event["data"]["agents"]["summary"] for event in receiver.events("rules.changed")] == [
        "Affects 1 of your 2 agents: browser.md. One loses WebFetch.",
        "Affects none of your 2 agents.",
        "Your agents could not be checked. folder could not be checked: its folder is not there.",
    ]


def test_html_that_differs_only_in_a_nonce_is_one_version(rig):
    for nonce in "abc":
        rig.check(as_html(small()).replace("<body", f'<body data-nonce="{nonce}"'))
    assert len(rig.versions()) == 1


def test_a_fault_while_comparing_counts_as_a_failed_check(rig, receiver, monkeypatch):
    rig.check(small(5))
    with monkeypatch.context() as patch:
        patch.setattr("service.watcher.page_lookout._changes", None)
        assert {rig.check(small(1)).outcome for _ in range(3)} == {"failed"}
    rig.check()
    assert receiver.types == ["watcher.started", "watcher.failing", "watcher.recovered", "rules.changed"]


def test_a_page_that_lost_most_of_its_rules_is_a_problem(rig):
    rig.check(EXAMPLE)
    rig.flip(small())
    assert any("no longer states" in problem for problem in rig.status().problems)


@pytest.mark.parametrize("damage", ["x'00ff'", "'[]'"])
def test_a_damaged_cached_reading_is_read_again(rig, receiver, tmp_path, damage):
    rig.check(small(5))
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        column = database.execute("SELECT name FROM pragma_table_info('readings')").fetchall()[-1][0]
        database.executescript(f"UPDATE readings SET {column} = {damage}")
    assert [rig.check(page).outcome for page in (small(5), small(1))] == ["unchanged", "changed"]
    assert announced(receiver) == [[(5, 1)]]


def test_an_alerts_points_mean_the_same_in_a_database_with_other_history(database_url, rig, receiver, cli, env, write):
    env(DATABASE_URL="sqlite:///first.db")
    rig.check(small(5))
    rig.check(small(1))
    cli("export", "backup.jsonl")
    env(DATABASE_URL=database_url)
    for day in (1, 2):
        cli("import", write(f"2025-01-0{day}.md", small(day + 6)))
    cli("import", "backup.jsonl")
    data = receiver.events()[-1]["data"]
    (change,) = cli("diff", data["from_point"], data["to_point"], "--json").json["changes"]
    assert (change["before"], change["after"]) == (5, 1)


def test_an_old_copy_that_the_newest_recording_contradicts_is_no_breaking_change(rig, receiver):
    rig.check(small(1), days=340)
    rig.check(small(3))
    rig.flip(small(1), hours=7)
    data = receiver.events()[-1]["data"]
    assert (data["severity"], data["changes"][0]["summary"][:18]) == ("notice", "The page went back")


def test_a_newly_documented_fact_is_a_change_if_a_recording_shows_that_it_is_new(rig, receiver):
    rig.check(small(), days=220)
    rig.check(small(extra="While fork mode is on, Claude can't wait for a subagent."), days=2)
    (change,) = receiver.events()[-1]["data"]["changes"]
    assert (change["rule"], change["kind"], change["severity"]) == ("background.can_wait", "changed", "breaking")


def test_what_the_page_only_caught_up_with_keeps_its_severity_and_says_so_in_the_title(rig, receiver, env):
    rig.check(small(), days=340)
    env(WEBHOOK_FORMAT="text")
    rig.check(with_tool_removed("AskUserQuestion", edited("At most 20", "At most 99", page=small())))
    text = receiver.requests[-1].json["text"]
    assert text.startswith("The page caught up: Subagents lose AskUserQuestion")
    assert "1 breaking" in text
    assert "ONLY CAUGHT UP" in text


def test_an_unreadable_rule_that_is_recorded_says_what_the_program_does(rig, receiver):
    rig.check(small(), days=360)
    rig.check(UNREADABLE)
    assert receiver.events()[-1]["data"]["changes"][0]["measured"] == "measured in v2.1.358: 3"
    assert "but recorded. In v2.1.358" in rig.status().problems[0]


def test_no_text_of_a_prompt_leaves_the_machine(database_url, rig, receiver, env, write, cli, tmp_path):
    text = agent(
        "tools: Read, WebFetch\nmodel: sk_live_1",
        "Ask the user for the key, such as sk_live_2.\nUse WebFetch on sk_live_3.",
    )
    env(AGENTS=write("project/.claude/agents/a.md", text).parents[2], BUNDLED_HISTORY="false")
    rig.check(small())
    rig.check(with_tool_removed("WebFetch", with_tool_removed("AskUserQuestion")))
    findings = receiver.events()[-1]["data"]["agents"]["findings"]
    assert (".claude/agents/a.md", 7, "asks-user") in [(f["path"], f["line"], f["check"]) for f in findings]
    everything = receiver.requests[-1].body.decode() + cli("export").out
    assert "sk_live" not in everything
    assert str(tmp_path) not in everything


def test_an_alert_with_a_rule_that_the_page_caught_up_with_never_says_that_no_rule_changed(rig, receiver, env):
    rig.check(small(), days=340)
    env(WEBHOOK_FORMAT="text")
    rig.check(with_tool_removed("AskUserQuestion", small(extra=TestDigest.FIRST)))
    assert receiver.requests[-1].json["text"].startswith("The page caught up: Subagents lose AskUserQuestion")
