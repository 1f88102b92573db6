"""The pages in Chromium, behind a proxy that serves them under a sub-path."""

import re
import shutil
import threading

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from storage.history.recordings import read_bundle
from tests.support.notes import changelog
from tests.support.pages import UNREADABLE, small
from tests.support.projects import BROKEN, SOUND

pytestmark = pytest.mark.browser

NEWEST = read_bundle().measurements[-1].release
PAGES = [
    *("", "?at=2.1.999", "rules", "releases", "timeline", "drift", "changes", "docs"),
    *("compare?from=v2.1.215&to=v2.1.219", "rules/frontmatter.fields"),
]
PHONE = {"width": 360, "height": 740}
on_both_widths = pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def size():
    return {"width": 1280, "height": 720}


@pytest.fixture
def visit(browser, serve, new_server, size):
    page, faults, proxy = browser.new_page(viewport=size), [], new_server()
    page.on("dialog", lambda dialog: faults.append("a script ran") or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith(f"{proxy.url}/sub/") or faults.append(request.url))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    services = []

    def forward(handler, request):
        answer = httpx.get(
            services[0].url + request.path.removeprefix("/sub"), headers={"accept": request.headers["accept"]}
        )
        return answer.status_code, {k: v for k, v in answer.headers.items() if k.startswith("content-")}, answer.content

    def open_(path):
        services.extend([] if services else [serve("--no-checks")])
        proxy.respond = forward
        page.goto(f"{proxy.url}/sub/{path}")
        return page

    yield open_
    page.close()
    assert faults == []


def test_from_todays_rules_to_one_rule_and_its_change(visit):
    page = visit("rules")
    expect(page.get_by_role("alert")).to_contain_text("No destination is configured")
    assert page.locator("h2").all_inner_texts()[:3] == ["Removed tools", "Background runs", "What a subagent inherits"]
    page.get_by_label("At a version or date").fill("v2.1.218")
    page.keyboard.press("Enter")
    expect(page.locator('[id="nesting.max_depth"] .scalar')).to_have_text("1")
    page.get_by_role("link", name="Nesting depth").click()
    expect(page.get_by_role("heading", name="At v2.1.218")).to_be_visible()
    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("link", name="nesting.max_depth").click()
    expect(page.locator(".scalar").first).to_have_text("1")
    page.get_by_role("link", name="23 Jul 2026", exact=True).click()
    expect(page.get_by_role("heading", name="Subagents lose TaskOutput and Workflow")).to_be_visible()
    expect(page.get_by_label("From")).to_have_value("2026-07-21")
    assert not re.search(r"(?i)version \d", page.locator("main").inner_text())


@on_both_widths
def test_the_gap_is_drawn_and_warned_of(visit):
    expect(visit("timeline").locator("main")).to_contain_text("not read from 22 Aug 2026 to 18 Nov 2026")
    assert visit("timeline").locator("rect.gap").count() == 1
    page = visit("?at=2026-10-15")
    expect(page.get_by_role("note")).to_contain_text("not read between 2026-08-22 and 2026-11-18")
    for words in ("AskUserQuestion", "Can't be told: TaskOutput"):
        expect(page.locator('[id="tools.removed"]')).to_contain_text(words)


def test_members_are_dated_and_a_lost_tool_has_the_colour_of_a_loss(visit):
    page = visit("rules/tools.removed")
    expect(page.locator(".dated", has_text="AskUserQuestion")).to_contain_text("since 26 May 2026")
    colours = page.locator("ins:text('propose_skills'), .badge.breaking").evaluate_all(
        "found => found.map(element => getComputedStyle(element).color)"
    )
    assert len(colours) > 1
    assert len(set(colours)) == 1


def test_a_comparison_is_headed_by_what_was_asked_and_back_restores_its_form(visit):
    page = visit("compare?from=2.1.197 (Claude Code)&to=v2.1.198")
    expect(page.locator("h1")).to_have_text("v2.1.197 → v2.1.198")
    page.get_by_label("To", exact=True).fill("soon")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("'soon' is not a point")
    expect(page.get_by_label("To", exact=True)).to_have_value("soon")
    page.go_back()
    expect(page.get_by_label("To", exact=True)).to_have_value("v2.1.198")


def test_filters_from_a_link_show_and_stay(visit):
    page = visit("changes?rule=tools&kind=changed&since=2026-07-01T10:00Z&severity=Breaking")
    shown = page.locator(".change").count()
    page.get_by_role("button", name="Filter").click()
    assert all(part in page.url for part in ("rule=tools&", "kind=changed", "T10", "severity=breaking"))
    expect(page.locator(".change")).to_have_count(shown)
    visit("changes?search=nesting+depth&severity=breaking").get_by_role("link", name="at a lower severity").click()
    expect(page.get_by_label("At least")).to_have_value("info")


def test_on_a_phone_and_by_keyboard_the_timeline_gives_its_dates(visit):
    page = visit("timeline")
    page.set_viewport_size(PHONE)
    expect(page.locator(".track", has_text="nesting.max_depth").get_by_role("link", name="23 Jul 2026")).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("v2.1.353 → v2.1.354")


def test_the_drift_is_drawn_with_the_page_above_the_program(visit):
    track = visit("drift").locator(".track", has_text="context.skips_claude_md")
    silent, measured = (track.locator(part).bounding_box() for part in (".silent", ".measured:has-text('Explore')"))
    assert silent["y"] < measured["y"]
    assert silent["x"] < measured["x"] < silent["x"] + silent["width"]


@on_both_widths
def test_the_api_page_has_an_example_that_works_under_the_sub_path_and_the_defaults(visit):
    page = visit("docs")
    example = page.locator("pre").inner_text().split("'")[1]
    assert "/sub/api/v1/" in example
    assert httpx.get(example).json()["changes"]
    expect(page.locator("main")).to_contain_text("(default: latest)")


def test_a_mark_on_the_timeline_leads_to_its_change(visit):
    page = visit("timeline")
    page.get_by_role("group", name="Changes to nesting.max_depth").locator("a.breaking use").first.click()
    expect(page.locator(":target")).to_contain_text(re.compile(r"depth \w+ → \d"))


def test_changes_can_be_filtered_and_paged_by_keyboard(visit):
    page = visit("changes")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.get_by_role("link", name="Older").press("Enter")
    expect(page.get_by_role("link", name="Newer")).to_be_visible()
    page.get_by_label("Search").fill("AskUserQuestion")
    page.keyboard.press("Enter")
    expect(page.locator(".change")).to_have_count(1)


def test_every_page_fits_a_phone_in_light_and_dark(visit):
    for path in PAGES:
        page, colours = visit(path), set()
        page.set_viewport_size(PHONE)
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))
        assert len(colours) == 2, path


@on_both_widths
def test_a_script_in_the_page_stays_text_and_blindness_shows(rig, site, visit):
    script = "<script>alert(1)</script>"
    rig.check(small(extra=f"Subagents can't use `{script}` tools on Monday."))
    rig.check(
        UNREADABLE.replace("varies", f"varies with `{script}`") + f"Subagents can't use `{script}` tools on Friday."
    )
    rig.check("")
    for path in ("", "changes?witness=page", "compare?to=%232", "rules/nesting.max_depth", f"?at={script}"):
        expect(visit(path).locator("main")).to_contain_text(script)
    expect(visit("changes?witness=page").locator("main")).not_to_contain_text(re.compile(r"\[-|\{\+"))
    page = visit("compare?to=%232")
    expect(page.locator(".words ins", has_text="Friday")).to_have_text("Friday.")
    expect(page.get_by_role("alert")).to_contain_text("Checks are failing")
    expect(page.get_by_role("alert")).to_contain_text("Unreadable")


@on_both_widths
def test_the_front_page_says_what_matters_today(visit, size, receiver):
    page = visit("")
    matters = ("Newest release: v2.1.358", "tell it to stop and report", "the page says 20, but v2.1.358 has 64")
    for words in matters:
        found = page.get_by_text(words)
        expect(found).to_be_visible() if size == PHONE else expect(found).to_be_in_viewport()
    expect(page.get_by_label("The version I use")).to_be_in_viewport()


@on_both_widths
def test_a_visitors_version_gives_its_verdict_and_stays_chosen(visit):
    page = visit("")
    page.get_by_label("The version I use").fill("2.1.218")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("Breaks")
    page.get_by_role("link", name="Nesting depth").click()
    page.get_by_role("link", name="All its changes").click()
    page.get_by_role("link", name="Rules", exact=True).click()
    expect(page.locator('[id="nesting.max_depth"] .scalar')).to_have_text("1")


@on_both_widths
def test_a_release_newer_than_any_known_gets_the_last_known_values(visit):
    page = visit("?at=2.1.999")
    expect(page.locator(".verdict")).to_contain_text("last values that are known")
    expect(page.locator('[id="nesting.max_depth"]')).to_contain_text(re.compile(r"last known.*3", re.I | re.S))


@on_both_widths
def test_from_the_list_of_releases_to_one_upgrade_with_its_verdict_and_notes(visit, site, cli):
    site.serve(small())
    site.changelog = changelog({"2.1.354": ["Added a queue for subagents"]})
    cli("check")
    page = visit("releases")
    expect(page.locator(".release", has_text="v2.1.354")).to_contain_text(
        re.compile(r"21 Dec 2026.*claude-opus-5-6", re.S)
    )
    page.get_by_role("link", name="v2.1.354").click()
    expect(page).to_have_title("v2.1.353 → v2.1.354: breaks · ruledrift")
    for words in ("Breaks", "claude-opus-5-6", "Added a queue for subagents"):
        expect(page.locator("main")).to_contain_text(words)


@on_both_widths
def test_a_time_in_which_the_page_was_not_read_is_named_and_its_changes_have_a_span(visit):
    page = visit("changes?witness=page&since=2026-09-01&until=2026-09-30")
    expect(page.get_by_role("note")).to_contain_text("not read between 22 Aug 2026 and 18 Nov 2026")
    page.get_by_role("link", name="What changed on it in that time").click()
    expect(page.get_by_role("heading", name=re.compile("22 Aug 2026.*18 Nov 2026"))).to_be_visible()


@on_both_widths
def test_a_condition_is_dated_by_its_last_change(visit):
    expect(visit("rules/tools.removed_conditionally").locator(".dated", has_text="depth")).to_contain_text(
        "26 Jul 2026"
    )


@on_both_widths
def test_what_can_not_be_told_is_counted_and_folded_away(visit):
    page = visit("compare?from=2026-09-01&to=2026-10-15")
    title = page.locator("details").get_by_role("link", name="Which source of a model wins")
    expect(title).to_be_hidden()
    page.get_by_text(re.compile(r"^\d+ rules whose value is not known")).click()
    expect(title).to_be_visible()


@pytest.mark.parametrize("size", [PHONE])
def test_on_a_phone_the_drift_is_a_list(visit):
    page = visit("drift")
    expect(page.locator(".track").first).to_be_hidden()
    expect(page.get_by_text("172 days").first).to_be_visible()


@on_both_widths
def test_while_the_first_check_is_under_way_no_banner_says_otherwise(browser, site, receiver, serve, size):
    answer = threading.Event()
    site.respond = lambda handler, request: answer.wait() and (200, {}, small())
    with browser.new_page(viewport=size) as page:
        page.goto(serve().url)
        expect(page.get_by_role("status")).to_contain_text("under way")
        expect(page.get_by_role("alert")).to_have_count(0)
    answer.set()


class TestTheDayAfterTheNextRelease:
    """The page and the notes are newer than the newest recording, as on any install that records nothing."""

    NEXT = ".".join(map(str, (*NEWEST.parts[:2], NEWEST.parts[2] + 1)))

    @pytest.fixture(autouse=True)
    def watched(self, site, receiver, cli):
        notes = {release: ["Added a theme"] for release in (NEWEST, "2.1.197", "2.1.196")}
        notes |= {"1.0.60": ["Added custom subagents"], "1.0.59": ["Added a font"]}
        for depth, newest in ((3, {}), (2, {self.NEXT: ["Added a colour"]})):
            site.serve(small(depth))
            site.changelog = changelog(newest | notes)
            cli("check")

    def test_the_front_page_follows_the_page_and_does_not_call_it_wrong(self, visit):
        main = visit("").locator("main")
        expect(main).to_contain_text(f"Newest release: v{self.NEXT}")
        expect(main).to_contain_text(re.compile(r"last breaking.*depth 3 → 2", re.S))
        expect(main).to_contain_text("nest to a depth of 2")
        expect(main).not_to_contain_text("the page says 2,")

    def test_a_comparison_goes_as_far_as_the_recordings_do(self, visit):
        main = visit("compare?from=v2.1.340&to=latest").locator("main")
        expect(main).to_contain_text("claude-opus-5-6")
        expect(main).to_contain_text(f"between v{NEWEST} and v{self.NEXT}, which has no recording")
        expect(main).not_to_contain_text(re.compile(r"published releases|--\w"))

    def test_a_last_known_value_keeps_its_source_and_its_caveat(self, visit):
        card = visit(f"rules?at={self.NEXT}").locator('[id="background.default"]')
        expect(card).to_contain_text(f"Last known, in v{NEWEST}")

    def test_a_bare_number_is_a_release(self, visit):
        expect(visit("rules?at=218").locator('[id="nesting.max_depth"] .scalar')).to_have_text("1")

    def test_the_release_that_brought_subagents_shows_its_notes(self, visit):
        expect(visit("compare?to=v1.0.60").locator("main")).to_contain_text("Added custom subagents")


def test_no_mark_on_the_timeline_lies_under_another(visit):
    page = visit("timeline")
    page.set_viewport_size({"width": 1280, "height": 4000})
    hidden = page.locator("a:has(use)").evaluate_all(
        """marks => marks.filter(mark => {
            const box = mark.querySelector("use").getBoundingClientRect();
            const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return box.width && top.closest("a") !== mark;
        }).map(mark => mark.getAttribute("href"))"""
    )
    assert hidden == []


@on_both_widths
def test_thirty_projects_are_listed_worst_first_without_javascript(
    browser, size, site, receiver, env, cli, write, serve, new_server
):
    names = [f"project-{number}-{'with_a_long_name' * 3}" for number in range(28)]
    for number, name in enumerate([*names, "<b>shop"]):
        write(f"{name}/.ruledrift.toml", f'[audit]\nat = "{NEWEST if number % 2 else "2.1.197"}"')
        write(f"{name}/.claude/agents/{'lead' * 20}.md", BROKEN + "The secret plan." if number % 4 == 0 else SOUND)
    site.serve(small())
    env(AGENTS=",".join([*names, "<b>shop", "missing"]))
    cli("check")
    path, service, proxy = cli("status", "--json").json["projects_url"], serve("--no-checks"), new_server()

    def forward(_handler, request):
        answer = httpx.get(service.url + request.path.removeprefix("/sub"))
        return answer.status_code, dict(answer.headers), answer.content

    proxy.respond = forward
    with browser.new_context(viewport=size, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{proxy.url}/sub{path}")
        verdicts = page.locator(".project .badge").all_inner_texts()
        assert verdicts == ["Breaks"] * 8 + ["Unknown"] + ["Review"] * 7 + ["Clear"] * 14
        for words in (
            "<b>shop",
            "Pinned to v2.1.197",
            "lead.md:4 loses CronCreate",
            "What to do:",
            "background.default",
        ):
            expect(page.locator(".project").first).to_contain_text(words)
        assert "secret plan" not in page.content()
        assert page.locator("html").evaluate("html => html.scrollWidth") == size["width"]
        page.get_by_role("link", name=f"from v2.1.197 to v{NEWEST}").first.click()
        expect(page.locator("h1")).to_have_text(f"v2.1.197 → v{NEWEST}")
    assert all(request.path.startswith("/sub/") for request in proxy.requests)
    assert not any(path in request.headers.get("referer", "") for request in proxy.requests)
